/* The transform of a volume is that of each slice, and then that along z. For the second, a run of
 * pixels of every slice is seen as an image whose rows lie a slice apart.
 *
 * The first slice, or run, shows which device suits them. OpenGL goes on part by part, and the CPU
 * takes all the rest at once. */
#include "ops/fft/fftn.h"
#include "gl/gl.h"
#include "ops/fft/plan.h"

#include <kasane/fft.h>

enum {
    RUN_SAMPLES = 1 << 16, /* over all slices: with their transform, they stay in the cache */
    SHORTEST_RUN = 64,
    LONGEST_RUN = 8192, /* any GPU has textures this wide */
};

/* A graph that is run on one part after another, and planned again when their shape changes. */
typedef struct sweep {
    ks_context *context;
    ks_fft_kind kind;
    bool along_z;
    int runs;
    ks_graph *graph;
    ks_resource source, result;
} sweep;

static ks_resource add_transform(const sweep *each, ks_graph *graph, ks_resource source,
                                 ks_shape result, int slices)
{
    const ks_fft_kind kind = each->kind;
    return each->along_z
               ? ks_graph_fft_columns(graph, source, result, kind.inverse)
               : ks_graph_fft_slices(graph, source,
                                     kind.real && !kind.inverse ? source.shape.width : result.width,
                                     slices, kind.real, kind.inverse);
}

static ks_status transform_part(sweep *each, const ks_image *source, const ks_image *result)
{
    if (each->graph && ks_shape_equal(each->source.shape, source->shape)) {
        KS_TRY(ks_graph_rebind(each->graph, each->source, source));
        KS_TRY(ks_graph_rebind(each->graph, each->result, result));
        return ks_graph_run(each->graph);
    }
    ks_graph_destroy(each->graph);
    each->graph = NULL;
    KS_TRY(ks_graph_create(each->context, &each->graph));
    ks_graph_expect_runs(each->graph, each->runs);
    each->source = ks_graph_input(each->graph, "source", source);
    each->result = add_transform(each, each->graph, each->source, result->shape, 1);
    ks_graph_output(each->graph, each->result, result);
    return ks_graph_run(each->graph);
}

static bool chose_cpu(const sweep *each)
{
    return each->graph && ks_graph_device(each->graph) == KS_DEVICE_CPU;
}

/* Along z, `result` may be `source`. */
static ks_status transform_on_cpu(const sweep *each, const ks_image *source, int slices,
                                  const ks_image *result)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(each->context, &graph));
    const ks_resource input =
        source->data == result->data ? KS_NO_RESOURCE : ks_graph_input(graph, "source", source);
    ks_graph_output(graph, add_transform(each, graph, input, result->shape, slices), result);
    return ks_graph_finish(graph);
}

static ks_image slices_of(const ks_image *volume, int slices, int first, int count)
{
    const int height = volume->shape.height / slices;
    ks_image part = ks_image_crop(volume, 0, first * height, volume->shape.width, count * height);
    part.mask = NULL;
    return part;
}

static ks_status transform_slices(ks_context *context, ks_fft_kind kind, const ks_image *source,
                                  int slices, const ks_image *result)
{
    sweep each = {context, kind, .runs = slices};
    ks_status status = KS_OK;
    for (int z = 0, count; z < slices && status == KS_OK; z += count) {
        count = chose_cpu(&each) ? slices - z : 1;
        const ks_image parts[] = {slices_of(source, slices, z, count),
                                  slices_of(result, slices, z, count)};
        status = count > 1 ? transform_on_cpu(&each, &parts[0], count, &parts[1])
                           : transform_part(&each, &parts[0], &parts[1]);
    }
    ks_graph_destroy(each.graph);
    return status;
}

static bool is_packed(const ks_image *image)
{
    return image->stride == (ptrdiff_t)ks_shape_row_bytes(image->shape);
}

/* `length` pixels of every slice, from the pixel numbered `first`. */
static ks_image run_of(const ks_image *volume, int slices, int first, int length)
{
    const int width = volume->shape.width;
    ks_image run = ks_image_crop(volume, first % width, first / width, 1, 1);
    run.shape = ks_shape_resized(run.shape, length, slices);
    run.stride = volume->stride * (volume->shape.height / slices);
    run.mask = NULL;
    return run;
}

/* `result` may be `source`, because short runs go through a buffer. */
static ks_status transform_along_z(ks_context *context, ks_fft_kind kind, const ks_image *source,
                                   int slices, const ks_image *result)
{
    const int pixels = source->shape.width * (source->shape.height / slices);
    const int unbroken = is_packed(source) && is_packed(result) ? pixels : source->shape.width;
    const int longest = ks_min(ks_clamp(RUN_SAMPLES / slices, SHORTEST_RUN, LONGEST_RUN), unbroken);
    ks_image buffer;
    KS_TRY(ks_image_create(context, (ks_shape){longest, slices, 2, KS_F32}, &buffer));
    sweep each = {context, kind, true, ks_divide_up(pixels, longest)};
    ks_status status = KS_OK;
    for (int first = 0, length; first < pixels && status == KS_OK; first += length) {
        length = ks_min(chose_cpu(&each) ? KS_MAX_SIDE : longest, unbroken - first % unbroken);
        const ks_image runs[] = {run_of(source, slices, first, length),
                                 run_of(result, slices, first, length)};
        if (length > longest) {
            status = transform_on_cpu(&each, &runs[0], slices, &runs[1]);
            continue;
        }
        const ks_image part = ks_image_crop(&buffer, 0, 0, length, slices);
        status = transform_part(&each, &runs[0], &part);
        if (status == KS_OK)
            ks_image_copy(&part, &runs[1]);
    }
    ks_graph_destroy(each.graph);
    ks_image_destroy(&buffer);
    return status;
}

ks_status ks_invert_spent_spectrum(ks_context *context, const ks_image *spectrum, int slices,
                                   const ks_image *volume)
{
    const ks_fft_kind kind = {.real = true, .inverse = true};
    KS_TRY(transform_along_z(context, kind, spectrum, slices, spectrum));
    return transform_slices(context, kind, spectrum, slices, volume);
}

static ks_status transform(ks_context *context, ks_fft_kind kind, const ks_image *source,
                           int slices, const ks_image *result)
{
    if (!kind.real || !kind.inverse) {
        KS_TRY(transform_slices(context, kind, source, slices, result));
        return transform_along_z(context, kind, result, slices, result);
    }
    ks_image between;
    KS_TRY(ks_image_create(context, ks_shape_as(source->shape, 2, KS_F32), &between));
    ks_status status = transform_along_z(context, kind, source, slices, &between);
    if (status == KS_OK)
        status = transform_slices(context, kind, &between, slices, result);
    ks_image_destroy(&between);
    return status;
}

ks_status ks_transform_volume(ks_context *context, ks_fft_kind kind, const ks_image *source,
                              int slices, const ks_image *result)
{
    KS_TRY(ks_image_check(context, source, "source"));
    KS_TRY(ks_image_check(context, result, "result"));
    const int rows = source->shape.height;
    if (slices < 1 || rows % slices != 0)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%d rows do not make %d slices", rows, slices);
    if (result->shape.height != rows)
        return ks_fail(context, KS_ERROR_ARGUMENT, "the result has %d rows, but must have %d",
                       result->shape.height, rows);
    if (kind.inverse && source->shape.channels != 2)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "a spectrum has two channels, real and imaginary, not %s",
                       ks_shape_describe(source->shape).text);
    if (ks_images_overlap(source, result))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "the result overlaps the source: give it memory of its own");
    ks_gl_hold(context);
    const ks_status status = transform(context, kind, source, slices, result);
    ks_gl_let_go(context);
    return status;
}

ks_status ks_fftn(ks_context *context, const ks_image *volume, int slices, const ks_image *spectrum)
{
    return ks_transform_volume(context, (ks_fft_kind){0}, volume, slices, spectrum);
}

ks_status ks_ifftn(ks_context *context, const ks_image *spectrum, int slices,
                   const ks_image *volume)
{
    return ks_transform_volume(context, (ks_fft_kind){.inverse = true}, spectrum, slices, volume);
}

ks_status ks_rfftn(ks_context *context, const ks_image *volume, int slices,
                   const ks_image *spectrum)
{
    return ks_transform_volume(context, (ks_fft_kind){.real = true}, volume, slices, spectrum);
}

ks_status ks_irfftn(ks_context *context, const ks_image *spectrum, int slices,
                    const ks_image *volume)
{
    return ks_transform_volume(context, (ks_fft_kind){.real = true, .inverse = true}, spectrum,
                               slices, volume);
}
