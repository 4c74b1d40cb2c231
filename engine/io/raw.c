/* An area is walked in the file's order, as three nested loops over items. An item is a pixel where
 * its bands lie together, and otherwise a sample. */
#include "io/raw.h"
#include "core/image.h"
#include "core/numbers.h"
#include "io/files.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 64 << 10,
    DIRECT_BYTES = 1 << 20, /* that one call moves straight to or from the image */
    LINES = 32,             /* that are transposed together, so as to fill cache lines */
};

typedef struct loop {
    int64_t count, file_step, image_step;
} loop;

typedef struct walk {
    const ks_raw *raw;
    int64_t start;
    char *data;
    loop run, line, sheet;
    int64_t samples;                /* in an item */
    int64_t stored_size, item_size; /* of one, in the file and in the image */
    bool direct;                    /* a run is the same bytes in both, but for their order */
    int64_t most_items, most_lines; /* in a block */
    int64_t runs, bundles;          /* blocks along a line, and across the lines */
} walk;

static bool continues(loop inner, loop outer)
{
    return outer.file_step == inner.count * inner.file_step &&
           outer.image_step == inner.count * inner.image_step;
}

static void sort_loops(loop loops[3])
{
    for (int i = 0; i < 3; i++) {
        loop *pair = loops + i % 2;
        if (pair[1].count > 1 && (pair[0].count == 1 || pair[1].file_step < pair[0].file_step)) {
            const loop first = pair[1];
            pair[1] = pair[0];
            pair[0] = first;
        }
    }
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void size_blocks(walk *w)
{
    const int64_t widest = w->stored_size > w->item_size ? w->stored_size : w->item_size;
    const bool transposed = w->line.count > 1 && llabs(w->line.image_step) < w->run.image_step;
    w->most_lines = transposed && LINES * widest <= BUFFER_BYTES ? LINES : 1;
    w->most_items = w->direct ? DIRECT_BYTES / widest
                              : least(BUFFER_BYTES / widest / w->most_lines,
                                      (BUFFER_BYTES - widest) / w->run.file_step + 1);
    w->runs = (w->run.count + w->most_items - 1) / w->most_items;
    w->bundles = (w->line.count + w->most_lines - 1) / w->most_lines;
}

static walk plan_walk(const ks_raw *raw, int band, int x, int y, const ks_image *image)
{
    const ks_shape shape = image->shape;
    const int64_t stored = raw->encoding.bits / 8;
    const int64_t size = (int64_t)ks_type_size(shape.type);
    const bool whole_pixels =
        raw->band_step == stored && shape.channels * sizeof(double) <= BUFFER_BYTES;
    const int64_t samples = whole_pixels ? shape.channels : 1;
    loop loops[] = {{shape.width, raw->column_step, size * shape.channels},
                    {shape.height, raw->row_step, image->stride},
                    {shape.channels / samples, raw->band_step, size}};
    sort_loops(loops);
    if (continues(loops[0], loops[1])) {
        loops[0].count *= loops[1].count;
        loops[1].count = 1;
    }
    walk w = {raw,
              raw->offset + band * raw->band_step + y * raw->row_step + x * raw->column_step,
              image->data,
              loops[0],
              loops[1],
              loops[2],
              samples,
              samples * stored,
              samples * size};
    w.direct = ks_encoding_is_native(raw->encoding) && w.run.file_step == w.item_size &&
               w.run.image_step == w.item_size;
    size_blocks(&w);
    return w;
}

typedef struct block {
    int64_t position;
    char *data;
    int64_t items, lines;
} block;

static block find_block(const walk *w, int64_t index)
{
    const int64_t item = index % w->runs * w->most_items;
    const int64_t line = index / w->runs % w->bundles * w->most_lines;
    const int64_t sheet = index / w->runs / w->bundles;
    return (block){
        w->start + item * w->run.file_step + line * w->line.file_step + sheet * w->sheet.file_step,
        w->data + item * w->run.image_step + line * w->line.image_step +
            sheet * w->sheet.image_step,
        least(w->most_items, w->run.count - item),
        least(w->most_lines, w->line.count - line),
    };
}

static int transfer(const ks_raw *raw, int64_t position, char *bytes, size_t size, bool writing)
{
    if (raw->memory) {
        memcpy(writing ? raw->memory + position : bytes, writing ? bytes : raw->memory + position,
               size);
        return 0;
    }
    return ks_transfer_at(raw->descriptor, position, bytes, size, writing);
}

static size_t span_of(const walk *w, block part)
{
    return (part.items - 1) * w->run.file_step + w->stored_size;
}

static int read_run(const walk *w, block part, int64_t position, char *items)
{
    const ks_raw *raw = w->raw;
    _Alignas(double) char span[BUFFER_BYTES];
    _Alignas(double) char packed[BUFFER_BYTES];
    const bool is_dense = w->run.file_step == w->stored_size;
    const bool is_native = ks_encoding_is_native(raw->encoding);
    char *stored = is_native ? items : packed;
    const int error = transfer(raw, position, is_dense ? stored : span, span_of(w, part), false);
    if (error)
        return error;
    if (!is_dense)
        ks_copy_strided(span, w->run.file_step, stored, w->stored_size, part.items, w->stored_size);
    if (raw->swapped)
        ks_samples_swap_bytes(stored, part.items * w->samples, raw->encoding.bits / 8);
    return is_native || ks_samples_unpack(raw->encoding, stored, part.items * w->samples, items)
               ? 0
               : KS_RAW_INEXACT;
}

static int read_block(const walk *w, block part)
{
    if (w->direct)
        return read_run(w, part, part.position, part.data);
    _Alignas(double) char items[BUFFER_BYTES];
    const int64_t run_size = part.items * w->item_size;
    for (int64_t line = 0; line < part.lines; line++) {
        const int error =
            read_run(w, part, part.position + line * w->line.file_step, items + line * run_size);
        if (error)
            return error;
    }
    if (part.lines == 1)
        ks_copy_strided(items, w->item_size, part.data, w->run.image_step, part.items,
                        w->item_size);
    for (int64_t i = 0; part.lines > 1 && i < part.items; i++)
        ks_copy_strided(items + i * w->item_size, run_size, part.data + i * w->run.image_step,
                        w->line.image_step, part.lines, w->item_size);
    return 0;
}

int ks_raw_read(ks_context *context, const ks_raw *raw, int band, int x, int y,
                const ks_image *target)
{
    const walk w = plan_walk(raw, band, x, y, target);
    const int64_t blocks = w.runs * w.bundles * w.sheet.count;
    int failure = INT_MAX;
#pragma omp parallel for num_threads(ks_coding_threads(                                     \
    context, ks_shape_bytes(target->shape))) if (blocks > 1) schedule(static) reduction(min \
                                                                                        : failure)
    for (int64_t index = 0; index < blocks; index++) {
        const int error = failure == INT_MAX ? read_block(&w, find_block(&w, index)) : 0;
        failure = error ? error : failure;
    }
    return failure == INT_MAX ? 0 : failure;
}

/* What lies between the items is read first. Past the end of the file, it is yet to be written. */
static int write_run(const walk *w, block part, int64_t position, char *items)
{
    const ks_raw *raw = w->raw;
    if (w->direct)
        return transfer(raw, position, items, span_of(w, part), true);
    char buffer[BUFFER_BYTES];
    char *span = raw->memory ? raw->memory + position : buffer;
    if (!raw->memory && w->run.file_step != w->stored_size) {
        memset(span, 0, span_of(w, part));
        const int error = transfer(raw, position, span, span_of(w, part), false);
        if (error > 0)
            return error;
    }
    ks_copy_strided(items, w->run.image_step, span, w->run.file_step, part.items, w->item_size);
    return raw->memory ? 0 : transfer(raw, position, span, span_of(w, part), true);
}

int ks_raw_write(const ks_raw *raw, int band, int x, int y, const ks_image *source)
{
    const walk w = plan_walk(raw, band, x, y, source);
    int error = 0;
    for (int64_t index = 0; index < w.runs * w.bundles * w.sheet.count && !error; index++) {
        const block part = find_block(&w, index);
        for (int64_t line = 0; line < part.lines && !error; line++)
            error = write_run(&w, part, part.position + line * w.line.file_step,
                              part.data + line * w.line.image_step);
    }
    return error;
}
