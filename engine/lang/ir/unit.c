#include "lang/ir/unit.h"
#include "core/text_file.h"

#include <stdio.h>
#include <string.h>

/* The fuzzers make it 0, so that the sanitizer sees where each allocation ends. */
#ifndef IR_BLOCK_BYTES
#define IR_BLOCK_BYTES (1 << 16)
#endif

enum {
    EXCERPT_SIDE = 100, /* bytes of a long line that are shown on each side of the caret */
};

struct ir_block {
    struct ir_block *next;
    size_t used, size;
    _Alignas(16) char bytes[];
};

ks_status ks_unit_attempt(ir_unit *unit, void (*work)(void *argument), void *argument)
{
    jmp_buf trap;
    jmp_buf *const outer = unit->trap;
    unit->trap = &trap;
    unit->status = KS_OK;
    if (!setjmp(trap))
        work(argument);
    unit->trap = outer;
    return unit->status;
}

void ks_unit_clear_error(ir_unit *unit)
{
    unit->status = KS_OK;
    unit->source->diagnostic.line = 0;
}

void ks_unit_check(ir_unit *unit, ks_status status)
{
    if (status == KS_OK)
        return;
    unit->status = status;
    longjmp(*unit->trap, 1);
}

void ks_unit_free(ir_unit *unit)
{
    while (unit->blocks) {
        struct ir_block *block = unit->blocks;
        unit->blocks = block->next;
        ks_free(block);
    }
}

int ks_unit_line(const ir_unit *unit, int position)
{
    return 1 + ks_count_lines(unit->source->text, unit->source->text + position);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void locate(const ir_unit *unit, ks_diagnostic *diagnostic)
{
    const char *at = unit->source->text + unit->position;
    const char *first = at;
    diagnostic->line = ks_unit_line(unit, unit->position);
    diagnostic->column = 1;
    for (; first > unit->source->text && !strchr("\r\n", first[-1]); first--)
        diagnostic->column += !continues_character(first[-1]);
    if (at - first > EXCERPT_SIDE)
        first = at - EXCERPT_SIDE;
    const char *last = at + ks_min((int)strcspn(at, "\r\n"), EXCERPT_SIDE);

    char *next = diagnostic->excerpt;
    for (const char *byte = first; byte < last; byte++)
        *next++ = (unsigned char)*byte < ' ' && *byte != '\t' ? '?' : *byte;
    *next++ = '\n';
    for (const char *byte = first; byte < at; byte++)
        if (!continues_character(*byte))
            *next++ = *byte == '\t' ? '\t' : ' ';
    memcpy(next, "^\n", sizeof "^\n");
}

void ks_unit_error(ir_unit *unit, const char *format, ...)
{
    ks_diagnostic *diagnostic = &unit->source->diagnostic;
    va_list values;
    va_start(values, format);
    vsnprintf(diagnostic->message, sizeof diagnostic->message, format, values);
    va_end(values);
    diagnostic->file = unit->source->path;
    locate(unit, diagnostic);
    unit->status = ks_fail(unit->context, KS_ERROR_FORMAT, "%s:%d:%d: %s", diagnostic->file,
                           diagnostic->line, diagnostic->column, diagnostic->message);
    longjmp(*unit->trap, 1);
}

void ks_unit_step(ir_unit *unit)
{
    if (++unit->steps > IR_MAX_STEPS)
        ks_unit_error(unit, "the program is too large: compiling it takes over %d steps",
                      IR_MAX_STEPS);
}

void *ks_unit_alloc(ir_unit *unit, size_t count, size_t size)
{
    const size_t bytes = ks_round_up(count * size, 16);
    struct ir_block *block = unit->blocks;
    if (!block || block->size - block->used < bytes) {
        const size_t capacity = bytes > IR_BLOCK_BYTES ? bytes : IR_BLOCK_BYTES;
        unit->bytes += capacity;
        if (unit->bytes > IR_MAX_ARENA_BYTES)
            ks_unit_error(unit, "the program is too large: compiling it takes over %d MiB",
                          IR_MAX_ARENA_BYTES >> 20);
        block = ks_alloc(unit->context, 1, sizeof *block + capacity);
        if (!block) {
            unit->status = KS_ERROR_MEMORY;
            longjmp(*unit->trap, 1);
        }
        *block = (struct ir_block){unit->blocks, .size = capacity};
        unit->blocks = block;
    }
    block->used += bytes;
    return memset(block->bytes + block->used - bytes, 0, bytes);
}
