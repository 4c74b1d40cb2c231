/* Memory for many small things that are freed together, and text that grows in it. A failure is
 * remembered, so that a long parse is checked once, at its end. */
#ifndef KS_IO_METADATA_ARENA_H
#define KS_IO_METADATA_ARENA_H

#include "core/context.h"

typedef struct ks_arena {
    ks_context *context;
    void *blocks; /* each starts with a pointer to the one before */
    char *next;
    size_t left;
    bool failed;
} ks_arena;

/* These return NULL once the arena has failed. */
void *ks_arena_alloc(ks_arena *arena, size_t count, size_t size);     /* zeroed */
void *ks_arena_copy(ks_arena *arena, const void *bytes, size_t size); /* and a null after them */
const char *ks_arena_text(ks_arena *arena, const char *text);         /* NULL for an empty one */
void ks_arena_release(ks_arena *arena);

static inline ks_status ks_arena_status(const ks_arena *arena)
{
    return arena->failed ? KS_ERROR_MEMORY : KS_OK;
}

typedef struct ks_blob {
    char *bytes; /* followed by a null */
    size_t size;
} ks_blob;

typedef struct ks_builder {
    ks_arena *arena;
    ks_blob made;
    size_t capacity;
} ks_builder;

void ks_append(ks_builder *builder, const void *bytes, size_t size);
void ks_append_text(ks_builder *builder, const char *text);

/* For short texts without real numbers, which would follow the locale. */
void ks_append_format(ks_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* With the fewest digits that give it back. */
void ks_append_number(ks_builder *builder, double number);

/* Takes the next character of UTF-8 from the text. A stray byte is taken for Latin-1. */
uint32_t ks_take_character(const char **text);
void ks_append_character(ks_builder *builder, uint32_t character);

#endif
