/* One compilation: an arena that is freed at once, growing text, and errors. An error unwinds to
 * ks_unit_attempt(), so nothing that takes a unit returns a status or cleans up. */
#ifndef KS_LANG_UNIT_H
#define KS_LANG_UNIT_H

#include "core/context.h"
#include "core/numbers.h"

#include <kasane/program.h>

#include <setjmp.h>

enum {
    IR_MAX_SOURCE_BYTES = 1 << 18,
    IR_MAX_NESTING = 100,   /* of brackets, blocks and calls */
    IR_MAX_DEPTH = 2000,    /* of a chain of operations, each needing the last */
    IR_MAX_STEPS = 4000000, /* of work in the compiler */
    IR_MAX_ARENA_BYTES = 1 << 28,
};

typedef struct ir_source {
    const char *path, *text;
    ks_diagnostic diagnostic; /* its line is 0 without an error */
} ir_source;

typedef struct ir_unit {
    ks_context *context;
    ir_source *source;
    int position; /* the offset in the source that new nodes and errors belong to */

    jmp_buf *trap;
    ks_status status;
    struct ir_block *blocks;
    size_t bytes;
    long steps;

    struct ir_expr **nodes; /* a hash table, so that equal expressions are one node */
    int node_count, stage_count;
    bool declares_double;     /* the source or an input does, so every real is double */
    bool takes_any_size;      /* where one is left open; stand-alone code has a lower limit */
    bool overflows_to_double; /* else an integer that outgrows its limit is an error */
} ir_unit;

ks_status ks_unit_attempt(ir_unit *unit, void (*work)(void *argument), void *argument);
void ks_unit_clear_error(ir_unit *unit); /* after an attempt that was allowed to fail */
void ks_unit_free(ir_unit *unit);

/* An error in the source, at the unit's position. */
_Noreturn void ks_unit_error(ir_unit *unit, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Unwinds if a call of the engine has failed. */
void ks_unit_check(ir_unit *unit, ks_status status);

/* Counts work, so that no program keeps the compiler busy for long. */
void ks_unit_step(ir_unit *unit);

int ks_unit_line(const ir_unit *unit, int position);

void *ks_unit_alloc(ir_unit *unit, size_t count, size_t size); /* zeroed */
#define IR_NEW(unit, type, count) ((type *)ks_unit_alloc(unit, count, sizeof(type)))

const char *ks_unit_format(ir_unit *unit, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The containers are empty when zeroed. */
typedef struct ir_text {
    char *bytes;
    size_t length, capacity;
} ir_text;

void ks_text_add(ir_unit *unit, ir_text *text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline const char *ks_text_of(const ir_text *text)
{
    return text->bytes ? text->bytes : "";
}

typedef struct ir_list {
    void **items;
    int count, capacity;
} ir_list;

void ks_list_add(ir_unit *unit, ir_list *list, void *item);
int ks_list_find(const ir_list *list, const void *item); /* -1 if absent */

typedef struct ir_map {
    struct ir_pair {
        const void *key;
        void *value;
    } * pairs;
    int count, capacity;
} ir_map;

void *ks_map_get(const ir_map *map, const void *key);
void ks_map_put(ir_unit *unit, ir_map *map, const void *key, void *value);

#endif
