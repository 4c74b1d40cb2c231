/* The noise estimate: the median magnitude of the finest diagonal detail. */
#include "ops/denoise/denoise.h"

#include <math.h>

enum {
    PROBE_SIDE = 3,
    PROBES = 1 << 14 /* roughly, which puts the median within about 1% */
};

static void probe_on_gl(ks_gl_pass *pass)
{
    const ks_probe_params *params = pass->params;
    const ks_step step = {
        .compute = "denoise/noise.comp",
        .uniforms = {KS_UNIFORM("spacing", params->step)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel probe_kernel = {
    .name = "noise probe",
    .inputs = {{"image", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), .optional = true}},
    .outputs = {{"magnitudes", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_probe_params),
    .cpu = KS_CPU_VARIANTS(noise_probe),
    .gl = probe_on_gl,
};

static int probes_along(int length, int step)
{
    return ks_divide_up(length >= PROBE_SIDE ? length - PROBE_SIDE + 1 : length, step);
}

/* Odd, so as not to keep step with JPEG's blocks or a sensor's mosaic. */
static int step_for(ks_shape shape)
{
    return (int)sqrt(ks_shape_pixels(shape) / PROBES) | 1;
}

static ks_resource add_estimate(ks_graph *graph, ks_resource image, int step)
{
    const int planes = ks_shape_bands(image.shape);
    const ks_shape grid = {probes_along(image.shape.width, step),
                           planes * probes_along(image.shape.height, step), 1, KS_F32};
    const ks_pass pass = {
        .kernel = &probe_kernel,
        .inputs = {image, ks_graph_mask(graph, image)},
        .params = &(ks_probe_params){step},
        .cpu_nanoseconds = (double)grid.height * image.shape.width,
    };
    const ks_resource magnitudes = ks_graph_apply(graph, &pass, grid);
    return ks_graph_rank(graph, magnitudes, planes, (ks_rank_params){0.5, .without_zeros = true});
}

ks_resource ks_graph_noise(ks_graph *graph, ks_resource image)
{
    return add_estimate(graph, image, step_for(image.shape));
}

static ks_status estimate_with_step(ks_context *context, const ks_image *image, int step,
                                    ks_noise *noise)
{
    *noise = (ks_noise){ks_shape_bands(image->shape)};
    const ks_image sigmas = ks_image_wrap(noise->sigma, (ks_shape){noise->planes, 1, 1, KS_F64});
    /* It reads a few of the rows, which costs less than uploading them all. */
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    const ks_resource estimate = add_estimate(graph, ks_graph_input(graph, "image", image), step);
    ks_graph_output(graph, ks_graph_convert(graph, estimate, KS_F64), &sigmas);
    return ks_graph_finish(graph);
}

ks_status ks_estimate_noise(ks_context *context, const ks_image *image, ks_noise *noise)
{
    return estimate_with_step(context, image, step_for(image->shape), noise);
}

/* Sets the pixels of all the probes side by side. */
static ks_status gather_probes(ks_stack *stack, ks_part part, int step, const ks_image *probes)
{
    for (int y = 0; y < probes->shape.height; y += PROBE_SIDE) {
        ks_image rows;
        part.area.y = y / PROBE_SIDE * step;
        part.area.height = PROBE_SIDE;
        KS_TRY(ks_stack_borrow(stack, part, &rows));
        for (int x = 0; x < probes->shape.width; x += PROBE_SIDE) {
            const ks_image from =
                ks_image_crop(&rows, x / PROBE_SIDE * step, 0, PROBE_SIDE, PROBE_SIDE);
            const ks_image to = ks_image_crop(probes, x, y, PROBE_SIDE, PROBE_SIDE);
            ks_image_transfer(&from, &to);
        }
    }
    return KS_OK;
}

ks_status ks_estimate_noise_in(ks_stack *stack, ks_part part, ks_noise *noise)
{
    const ks_shape shape = ks_part_shape(stack, part);
    const int step = step_for(shape);
    ks_image image;
    if (step <= PROBE_SIDE || ks_min(shape.width, shape.height) < PROBE_SIDE ||
        ks_stack_can_hold(stack, part)) {
        KS_TRY(ks_stack_borrow(stack, part, &image));
        return ks_estimate_noise(stack->context, &image, noise);
    }
    ks_buffer buffer = {0};
    const ks_shape gathered = ks_shape_resized(shape, PROBE_SIDE * probes_along(shape.width, step),
                                               PROBE_SIDE * probes_along(shape.height, step));
    ks_status status = ks_buffer_view(stack->context, &buffer, gathered, true, &image);
    if (status == KS_OK)
        status = gather_probes(stack, part, step, &image);
    if (status == KS_OK)
        status = estimate_with_step(stack->context, &image, PROBE_SIDE, noise);
    ks_buffer_release(&buffer);
    return status;
}
