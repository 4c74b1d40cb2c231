#include "io/metadata/arena.h"
#include "core/numbers.h"
#include "core/text.h"

#include <stdio.h>
#include <string.h>

enum {
    BLOCK_BYTES = 4 << 10,
    GRAIN = 16,
};

void *ks_arena_alloc(ks_arena *arena, size_t count, size_t size)
{
    if (arena->failed)
        return NULL;
    const size_t bytes = ks_round_up(count * size + 1, GRAIN);
    if (bytes > arena->left) {
        const size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        void **block = ks_alloc_zeroed(arena->context, 1, GRAIN + capacity);
        arena->failed = !block;
        if (!block)
            return NULL;
        *block = arena->blocks;
        *arena = (ks_arena){arena->context, block, (char *)block + GRAIN, capacity};
    }
    arena->left -= bytes;
    arena->next += bytes;
    return arena->next - bytes;
}

void *ks_arena_copy(ks_arena *arena, const void *bytes, size_t size)
{
    void *copy = bytes ? ks_arena_alloc(arena, size, 1) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

const char *ks_arena_text(ks_arena *arena, const char *text)
{
    return text && *text ? ks_arena_copy(arena, text, strlen(text)) : NULL;
}

void ks_arena_release(ks_arena *arena)
{
    for (void **block = arena->blocks, **before; block; block = before) {
        before = *block;
        ks_free(block);
    }
    *arena = (ks_arena){arena->context};
}

void ks_append(ks_builder *builder, const void *bytes, size_t size)
{
    ks_blob *made = &builder->made;
    if (size == 0)
        return;
    if (made->size + size > builder->capacity) {
        const size_t capacity = 2 * made->size + size;
        char *larger = ks_arena_alloc(builder->arena, capacity, 1);
        if (!larger)
            return;
        made->bytes = made->size ? memcpy(larger, made->bytes, made->size) : larger;
        builder->capacity = capacity;
    }
    memcpy(made->bytes + made->size, bytes, size);
    made->size += size;
}

void ks_append_text(ks_builder *builder, const char *text)
{
    ks_append(builder, text, text ? strlen(text) : 0);
}

void ks_append_format(ks_builder *builder, const char *format, ...)
{
    char text[256];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    ks_append_text(builder, text);
}

void ks_append_number(ks_builder *builder, double number)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        ks_format(text, sizeof text, "%.*g", digits, number);
        if (ks_parse_real(text, &(char *){NULL}) == number)
            break;
    }
    ks_append_text(builder, text);
}

uint32_t ks_take_character(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    const int more = *bytes >= 0xf8 ? 0 : (*bytes >= 0xc0) + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    uint32_t character = more ? *bytes & 0x3f >> more : *bytes;
    for (int i = 1; i <= more; i++) {
        if (bytes[i] >> 6 != 2)
            return *bytes;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < least[more] || character > 0x10ffff)
        return *bytes;
    *text += more;
    return character;
}

void ks_append_character(ks_builder *builder, uint32_t character)
{
    if (character >= 0xd800 && character < 0xe000) /* half of a pair in UTF-16 */
        character = 0xfffd;
    const int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    uint8_t bytes[4] = {more ? 0xff80 >> more | character >> 6 * more : character};
    for (int i = 1; i <= more; i++)
        bytes[i] = 0x80 | (character >> 6 * (more - i) & 0x3f);
    ks_append(builder, bytes, more + 1);
}
