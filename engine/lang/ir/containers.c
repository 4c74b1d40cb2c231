/* Text, lists and maps that grow in a unit's arena. */
#include "lang/ir/unit.h"

#include <stdio.h>
#include <string.h>

static void add_formatted(ir_unit *unit, ir_text *text, const char *format, va_list values)
{
    va_list again;
    va_copy(again, values);
    const size_t length = text->length + (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length >= text->capacity) {
        text->capacity = length + text->length + 1;
        text->bytes = memcpy(IR_NEW(unit, char, text->capacity), ks_text_of(text), text->length);
    }
    vsnprintf(text->bytes + text->length, text->capacity - text->length, format, values);
    text->length = length;
}

void ks_text_add(ir_unit *unit, ir_text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_formatted(unit, text, format, values);
    va_end(values);
}

const char *ks_unit_format(ir_unit *unit, const char *format, ...)
{
    ir_text text = {0};
    va_list values;
    va_start(values, format);
    add_formatted(unit, &text, format, values);
    va_end(values);
    return text.bytes;
}

void ks_list_add(ir_unit *unit, ir_list *list, void *item)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        void **items = IR_NEW(unit, void *, list->capacity);
        for (int i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = item;
}

int ks_list_find(const ir_list *list, const void *item)
{
    int index = list->count - 1;
    while (index >= 0 && list->items[index] != item)
        index--;
    return index;
}

static struct ir_pair *pair_for(const ir_map *map, const void *key)
{
    size_t slot = (size_t)((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    for (;; slot++) {
        struct ir_pair *pair = &map->pairs[slot & (map->capacity - 1)];
        if (!pair->key || pair->key == key)
            return pair;
    }
}

void *ks_map_get(const ir_map *map, const void *key)
{
    return map->count ? pair_for(map, key)->value : NULL;
}

void ks_map_put(ir_unit *unit, ir_map *map, const void *key, void *value)
{
    ks_unit_step(unit);
    if (2 * map->count >= map->capacity) {
        const ir_map old = *map;
        map->capacity = old.capacity ? 4 * old.capacity : 16;
        map->pairs = IR_NEW(unit, struct ir_pair, map->capacity);
        for (int i = 0; i < old.capacity; i++)
            if (old.pairs[i].key)
                *pair_for(map, old.pairs[i].key) = old.pairs[i];
    }
    struct ir_pair *pair = pair_for(map, key);
    map->count += !pair->key;
    *pair = (struct ir_pair){key, value};
}
