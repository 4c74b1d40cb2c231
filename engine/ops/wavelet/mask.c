/* NAME.kasane-mask.tif has a page for each plane, or for each band of each plane if the bands are
 * masked separately. The note of the coefficients holds the checksum of those pages. */
#include "ops/wavelet/mask.h"
#include "io/samples.h"
#include "io/stack/pages.h"
#include "ops/task/runner.h"
#include "ops/wavelet/dwt.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define SUFFIX ".kasane-mask.tif"
#define KEY " mask="

typedef struct masking {
    ks_stack *source;
    char path[PATH_MAX + sizeof SUFFIX];
    char checksum[sizeof "01234567"];
    ks_frame_source *pages; /* of a saved mask */
    ks_image page;
    int pages_per_plane;
} masking;

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    const masking *state = stack->state;
    KS_TRY(ks_stack_seek(state->source, plane, exists));
    stack->shape = state->source->shape;
    stack->shape.masked = true;
    stack->shape.planar |= state->pages_per_plane > 1;
    stack->path = state->source->path;
    return KS_OK;
}

static ks_status close_view(ks_stack *stack, ks_status status)
{
    masking *state = stack->state;
    ks_frame_source_close(state->pages);
    ks_image_destroy(&state->page);
    return status;
}

static ks_status make_view(ks_stack *source, const ks_stack_methods *methods, ks_stack **view)
{
    KS_TRY(ks_stack_make(source->context, methods, sizeof(masking), view));
    ((masking *)(*view)->state)->source = source;
    (*view)->parent = source;
    return seek(*view, 0, &(bool){false});
}

static void add_to_checksum(masking *state, uint64_t *hash, const ks_image *page)
{
    for (int y = 0; y < page->shape.height; y++)
        *hash = ks_hash(*hash, ks_image_row(page, y), page->shape.width);
    snprintf(state->checksum, sizeof state->checksum, "%08x", (unsigned)*hash);
}

typedef struct statistics {
    double lowest, highest, sum, count;
} statistics;

static void *sample_at(const ks_image *image, int y, int index)
{
    return (char *)ks_image_row(image, y) + index * ks_type_size(image->shape.type);
}

static double value_at(const ks_image *image, int y, int index)
{
    double value;
    ks_samples_load(image->shape.type, sample_at(image, y, index), 1, &value);
    return value;
}

static bool is_missing(const ks_image *image, int y, int index)
{
    return !image->mask[y * image->mask_stride + index / image->shape.channels];
}

static statistics measure_valid(const ks_image *image)
{
    statistics valid = {.lowest = INFINITY, .highest = -INFINITY};
    for (int y = 0; y < image->shape.height; y++)
        for (int i = 0; i < image->shape.width * image->shape.channels; i++) {
            const double value = value_at(image, y, i);
            if (!is_missing(image, y, i) && isfinite(value))
                valid = (statistics){fmin(valid.lowest, value), fmax(valid.highest, value),
                                     valid.sum + value, valid.count + 1};
        }
    return valid;
}

/* A missing sample outside the range of the others, such as NaN or -9999, would swamp its
 * neighbours. It is replaced by their mean. */
static ks_status read_filled(ks_stack *stack, ks_part part, const ks_image *image)
{
    KS_TRY(ks_stack_read(((masking *)stack->state)->source, part, image));
    if (!ks_has_missing_pixels(image))
        return KS_OK;
    const statistics valid = measure_valid(image);
    const double mean = valid.sum / fmax(valid.count, 1);
    for (int y = 0; y < image->shape.height; y++)
        for (int i = 0; i < image->shape.width * image->shape.channels; i++) {
            const double value = value_at(image, y, i);
            if (is_missing(image, y, i) && !(value >= valid.lowest && value <= valid.highest))
                ks_samples_store(image->shape.type, &mean, 1, sample_at(image, y, i));
        }
    return KS_OK;
}

static ks_status write_pages(ks_stack *view, ks_frame_sink *sink)
{
    uint64_t hash = KS_HASH_SEED;
    for (int plane = 0; plane < ks_stack_planes(view); plane++) {
        KS_TRY(ks_stack_seek(view, plane, &(bool){false}));
        const bool is_shared = ks_stack_group(view, plane, 0).bands == view->shape.bands;
        for (int band = 0; band < view->shape.bands;) {
            const ks_part part = ks_stack_group(view, plane, band);
            ks_image image;
            KS_TRY(ks_stack_borrow(view, part, &image));
            const ks_image page = ks_image_mask(&image);
            for (int i = 0; i < (is_shared ? 1 : part.bands); i++) {
                add_to_checksum(view->state, &hash, &page);
                KS_TRY(ks_frame_sink_write(sink, &page));
            }
            band += part.bands;
        }
    }
    return KS_OK;
}

static bool is_one_file(const ks_stack *stack)
{
    const ks_frame_sink *sink = ks_pages_sink(stack);
    struct stat file;
    return sink && !sink->numbered && (stat(stack->path, &file) != 0 || S_ISREG(file.st_mode));
}

ks_status ks_save_mask(ks_task *task, ks_stack **view)
{
    static const ks_stack_methods methods = {seek, .read = read_filled, .close = close_view};
    KS_TRY(ks_stack_seek(task->read[0], 0, &(bool){false}));
    if (!task->read[0]->shape.masked)
        return KS_OK;
    const ks_stack *coefficients = task->runner->adopts ? NULL : task->results[0].sink;
    if (coefficients && !is_one_file(coefficients)) {
        ks_warn_of_mask(task->context);
        return KS_OK;
    }
    KS_TRY(make_view(task->read[0], &methods, view));
    task->read[0] = *view;
    if (!coefficients)
        return KS_OK;
    masking *state = (*view)->state;
    snprintf(state->path, sizeof state->path, "%s" SUFFIX, coefficients->path);
    ks_frame_sink *sink;
    KS_TRY(ks_frame_sink_open(task->context, state->path, NULL, &sink));
    return ks_frame_sink_close(sink, write_pages(*view, sink));
}

const char *ks_mask_checksum(const ks_stack *view)
{
    const masking *state = view ? view->state : NULL;
    return state && *state->checksum ? state->checksum : NULL;
}

static ks_status read_masked(ks_stack *stack, ks_part part, const ks_image *target)
{
    masking *state = stack->state;
    KS_TRY(ks_stack_read(state->source, part, target));
    KS_TRY(ks_frame_source_seek(state->pages, part.plane * state->pages_per_plane +
                                                  part.band % state->pages_per_plane));
    KS_TRY(ks_frame_source_next(state->pages, &state->page));
    ks_image masked = *target;
    return masked.mask ? ks_image_mask_by(stack->context, &masked, &state->page) : KS_OK;
}

static bool has_checksum(masking *state, const char *noted)
{
    uint64_t hash = KS_HASH_SEED;
    while (ks_frame_source_next(state->pages, &state->page) == KS_OK && state->page.data)
        add_to_checksum(state, &hash, &state->page);
    return strncmp(noted, state->checksum, sizeof state->checksum - 1) == 0;
}

ks_status ks_restore_mask(ks_task *task, ks_stack **view)
{
    static const ks_stack_methods methods = {seek, .read = read_masked, .close = close_view};
    ks_stack *file = task->inputs[0];
    KS_TRY(ks_stack_seek(task->read[0], 0, &(bool){false}));
    const char *noted = file->note && file->path ? strstr(file->note, KEY) : NULL;
    if (!noted)
        return KS_OK;
    KS_TRY(make_view(task->read[0], &methods, view));
    masking *state = (*view)->state;
    snprintf(state->path, sizeof state->path, "%s" SUFFIX, file->path);
    const bool is_found =
        ks_frame_source_open(task->context, state->path, &state->pages) == KS_OK &&
        has_checksum(state, noted + strlen(KEY));
    if (is_found)
        state->pages_per_plane =
            ks_frame_source_count(state->pages) / ks_max(ks_stack_planes(*view), 1);
    if (state->pages_per_plane)
        task->read[0] = *view;
    else
        ks_log(task->context, KS_LOG_WARNING,
               "%s is missing or belongs to other coefficients, so missing pixels are not marked",
               state->path);
    return KS_OK;
}

void ks_close_held_stack(ks_task *task)
{
    ks_stack_close(task->held, KS_OK);
}
