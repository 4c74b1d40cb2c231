/* Estimates the noise. The median magnitude of the finest diagonal detail gives white noise, and a
 * grid of patches then tells whether it grows with the signal or with the scale. */
#include "ops/denoise/denoise.h"

#include <math.h>

enum {
    PROBE_SIDE = 3,
    PROBES = 1 << 14, /* roughly, which puts the median within about 1% */
    PATCHES = 1 << 10,
    LEAST_PATCH_STEP = 9 /* patches that overlap more tell little more */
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

static void patches_on_gl(ks_gl_pass *pass)
{
    enum {
        GROUP = KS_PATCH_SIDE * KS_PATCH_SIDE
    };
    const ks_patch_params *params = pass->params;
    const ks_shape table = pass->outputs[0].shape;
    const ks_step step = {
        .compute = "denoise/patches.comp",
        .uniforms = {KS_UNIFORM("spacing", params->step)},
        .group = {GROUP},
        .invocations = {GROUP * params->columns, table.width / params->columns,
                        table.height / KS_PATCH_ROWS},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel patches_kernel = {
    .name = "noise patches",
    .inputs = {{"image", KS_ANY_TYPE},
               {"mask", KS_TYPE(KS_U8), .optional = true},
               {"basis", KS_TYPE(KS_F32)}},
    .outputs = {{"patches", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_patch_params),
    .cpu = KS_CPU_VARIANTS(noise_patches),
    .gl = patches_on_gl,
};

static void fit_on_gl(ks_gl_pass *pass)
{
    enum {
        GROUP = 64
    };
    const ks_fit_params *params = pass->params;
    const ks_step step = {
        .compute = "denoise/fit.comp",
        .uniforms = {KS_UNIFORM("has_colour", params->colour), KS_UNIFORM("forced", params->forced),
                     KS_UNIFORM("invocations", GROUP), KS_UNIFORM("turns", KS_FIT_TURNS)},
        .group = {GROUP},
        .invocations = {GROUP * pass->outputs[0].shape.width},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel fit_kernel = {
    .name = "noise fit",
    .inputs = {{"patches", KS_TYPE(KS_F32)}, {"sigmas", KS_TYPE(KS_F32)}},
    .outputs = {{"model", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_fit_params),
    .cpu = KS_CPU_VARIANTS(noise_fit),
    .gl = fit_on_gl,
};

/* Squares of a side, a step apart in an image. */
typedef struct sampling {
    ks_resource image;
    int side, step;
} sampling;

static int count_along(int length, sampling grid)
{
    return ks_divide_up(length >= grid.side ? length - grid.side + 1 : length, grid.step);
}

/* Steps are odd, so as not to keep in with JPEG's blocks or a sensor's mosaic. */
static sampling probes_of(ks_resource image)
{
    return (sampling){image, PROBE_SIDE, (int)sqrt(ks_shape_pixels(image.shape) / PROBES) | 1};
}

static sampling patches_of(ks_resource image)
{
    const double longer = ks_max(image.shape.width, image.shape.height);
    const double step = fmax(sqrt(ks_shape_pixels(image.shape) / PATCHES), longer / PATCHES);
    return (sampling){image, KS_PATCH_SIDE, ks_max((int)step, LEAST_PATCH_STEP) | 1};
}

static ks_resource add_white_noise(ks_graph *graph, sampling probes)
{
    const ks_shape shape = probes.image.shape;
    const int planes = ks_shape_bands(shape);
    const ks_shape grid = {count_along(shape.width, probes),
                           planes * count_along(shape.height, probes), 1, KS_F32};
    const ks_pass pass = {
        .kernel = &probe_kernel,
        .inputs = {probes.image, ks_graph_mask(graph, probes.image)},
        .params = &(ks_probe_params){probes.step},
        .cpu_nanoseconds = (double)grid.height * shape.width,
    };
    const ks_resource magnitudes = ks_graph_apply(graph, &pass, grid);
    return ks_graph_rank(graph, magnitudes, planes, (ks_rank_params){0.5, .without_zeros = true});
}

static void fill_basis(const ks_image *table, const void *key)
{
    (void)key;
    for (int x = 0; x < KS_PATCH_SIDE; x++)
        for (int u = 0; u < KS_PATCH_SIDE; u++)
            ((float *)ks_image_row(table, x))[u] = (float)ks_dct_basis(KS_PATCH_SIDE, u, x);
}

static bool needs_patches(ks_shape shape, ks_noise_kind kind)
{
    return kind != KS_NOISE_GAUSSIAN && ks_min(shape.width, shape.height) >= KS_PATCH_SIDE;
}

static ks_resource add_model(ks_graph *graph, sampling probes, sampling patches, ks_noise_kind kind)
{
    const ks_resource sigmas = add_white_noise(graph, probes);
    const ks_shape shape = patches.image.shape;
    if (!needs_patches(shape, kind))
        return sigmas;
    const int planes = ks_shape_bands(shape);
    const ks_patch_params params = {patches.step, count_along(shape.width, patches)};
    const int count = params.columns * count_along(shape.height, patches);
    const ks_table basis = {"DCT", {KS_PATCH_SIDE, KS_PATCH_SIDE, 1, KS_F32}, .fill = fill_basis};
    const ks_pass measure = {
        .kernel = &patches_kernel,
        .inputs = {patches.image, ks_graph_mask(graph, patches.image),
                   ks_graph_table(graph, &basis)},
        .params = &params,
        .cpu_nanoseconds = 200.0 * count * planes,
    };
    const ks_shape table = {count, planes * KS_PATCH_ROWS, 1, KS_F32};
    const ks_pass fit = {
        .kernel = &fit_kernel,
        .inputs = {ks_graph_apply(graph, &measure, table), sigmas},
        .params = &(ks_fit_params){ks_shape_is_colour(shape), kind == KS_NOISE_POISSON},
        .cpu_nanoseconds = 50.0 * count * planes,
    };
    return ks_graph_apply(graph, &fit, (ks_shape){planes, KS_MODEL_ROWS, 1, KS_F32});
}

ks_resource ks_graph_noise_model(ks_graph *graph, ks_resource image, ks_noise_kind kind)
{
    return add_model(graph, probes_of(image), patches_of(image), kind);
}

/* Runs the graph, and reads the model into all the rows that it has, or that its one stands for. */
static ks_status finish(ks_graph *graph, ks_resource found, ks_noise_model *model)
{
    *model = (ks_noise_model){0};
    ks_image rows = ks_model_image(model, found.shape.width);
    rows.shape.height = found.shape.height;
    ks_graph_output(graph, found, &rows);
    KS_TRY(ks_graph_finish(graph));
    for (int plane = 0; found.shape.height == 1 && plane < found.shape.width; plane++) {
        for (int scale = 1; scale < KS_NOISE_SCALES; scale++)
            model->rows[scale][plane] = model->rows[0][plane];
        model->rows[KS_MODEL_UNIT][plane] = 1;
    }
    return KS_OK;
}

/* It reads a few of the rows, which costs less than uploading them all. */
static ks_status estimate(ks_context *context, const ks_image *image, ks_noise_kind kind,
                          ks_noise_model *model)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    return finish(graph, ks_graph_noise_model(graph, ks_graph_input(graph, "image", image), kind),
                  model);
}

ks_status ks_estimate_noise(ks_context *context, const ks_image *image, ks_noise *noise)
{
    ks_noise_model model;
    KS_TRY(estimate(context, image, KS_NOISE_GAUSSIAN, &model));
    *noise = (ks_noise){ks_shape_bands(image->shape)};
    for (int plane = 0; plane < noise->planes; plane++)
        noise->sigma[plane] = model.rows[KS_MODEL_SIGMAS][plane];
    return KS_OK;
}

/* Sets the pixels of all the squares side by side, and makes the sampling one of that. */
static ks_status gather(ks_graph *graph, ks_stack *stack, ks_part part, ks_buffer *buffer,
                        sampling *grid)
{
    const int side = grid->side;
    const ks_shape shape = grid->image.shape;
    ks_image squares;
    KS_TRY(ks_buffer_view(stack->context, buffer,
                          ks_shape_resized(shape, side * count_along(shape.width, *grid),
                                           side * count_along(shape.height, *grid)),
                          true, &squares));
    for (int y = 0; y < squares.shape.height; y += side) {
        ks_image rows;
        part.area.y = y / side * grid->step;
        part.area.height = side;
        KS_TRY(ks_stack_borrow(stack, part, &rows));
        for (int x = 0; x < squares.shape.width; x += side) {
            const ks_image from = ks_image_crop(&rows, x / side * grid->step, 0, side, side);
            const ks_image to = ks_image_crop(&squares, x, y, side, side);
            ks_image_transfer(&from, &to);
        }
    }
    *grid = (sampling){ks_graph_input(graph, "squares", &squares), side, side};
    return KS_OK;
}

ks_status ks_survey_noise(ks_stack *stack, ks_part part, ks_noise_kind kind, ks_noise_model *model)
{
    const ks_resource whole = {.shape = ks_part_shape(stack, part)};
    sampling probes = probes_of(whole);
    sampling patches = patches_of(whole);
    if (probes.step <= PROBE_SIDE || ks_min(whole.shape.width, whole.shape.height) < PROBE_SIDE ||
        ks_stack_can_hold(stack, part)) {
        ks_image image;
        KS_TRY(ks_stack_borrow(stack, part, &image));
        return estimate(stack->context, &image, kind, model);
    }
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(stack->context, &graph));
    ks_buffer buffers[2] = {0};
    ks_status status = gather(graph, stack, part, &buffers[0], &probes);
    if (status == KS_OK && needs_patches(whole.shape, kind))
        status = gather(graph, stack, part, &buffers[1], &patches);
    ks_graph_check(graph, status);
    status = finish(graph, add_model(graph, probes, patches, kind), model);
    ks_buffer_release(&buffers[0]);
    ks_buffer_release(&buffers[1]);
    return status;
}
