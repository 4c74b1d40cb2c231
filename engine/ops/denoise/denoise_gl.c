/* Denoising on OpenGL. Each spin of each plane is a layer of a stack, and a dispatch serves all the
 * layers. The first level of the transform makes them from the image as it reads. */
#include "ops/denoise/denoise.h"

#include <math.h>

enum {
    MOST_LAYERS = 24, /* as in wavelet/spins.glsl */
    /* Work on this much hides the wait between dispatches many times over. */
    MOST_STACK_BYTES = 256 << 20,
    STACKS_IN_A_BUDGET = 8
};

typedef struct denoising {
    ks_gl_pass *pass;
    const ks_denoise_params *params;
    int planes;
    int all_layers; /* numbered by spin, and within that by plane */
    ks_resource source, bands, removed, statistics, total;
    ks_pyramid pyramid;

    /* The layers in hand. */
    ks_layers stack;
    int first;
    double layers[MOST_LAYERS][3];
} denoising;

static int layers_at_once(const denoising *d)
{
    const ks_shape window = d->params->window;
    const double budget = (double)ks_graph_context(d->pass->graph)->options.max_memory;
    const double bytes =
        fmin(MOST_STACK_BYTES, budget > 0 ? budget / STACKS_IN_A_BUDGET : INFINITY);
    const int by_memory = (int)(bytes / (double)ks_shape_bytes(window));
    const int by_texture = d->pass->device->max_texture_size / ks_min(window.width, window.height);
    return ks_clamp(ks_min(by_memory, by_texture), 1, ks_min(d->all_layers, MOST_LAYERS));
}

static void take_layers(denoising *d, int first)
{
    const ks_denoise_params *params = d->params;
    d->first = first;
    d->stack.count = ks_min(d->stack.count, d->all_layers - first);
    for (int i = 0; i < d->stack.count; i++) {
        const int *shift = params->shifts[(first + i) / d->planes];
        d->layers[i][0] = shift[0] - params->left;
        d->layers[i][1] = shift[1] - params->top;
        d->layers[i][2] = (first + i) % d->planes;
    }
}

static ks_uniform layers_uniform(const denoising *d)
{
    return (ks_uniform){"layers", &d->layers[0][0], 3 * MOST_LAYERS};
}

static double stack_pixels(const denoising *d)
{
    return ks_shape_pixels(d->stack.layer) * d->stack.count;
}

static double stack_nanoseconds(const denoising *d)
{
    return ks_band_pass_nanoseconds(d->stack.layer) * d->stack.count;
}

static ks_resource without_holes(const denoising *d)
{
    const ks_resource image = d->pass->inputs[0];
    const ks_resource mask = d->pass->inputs[1];
    if (!ks_may_have_holes(image.shape, mask.id))
        return image;
    ks_shape opaque = ks_shape_as(image.shape, d->planes, KS_F32);
    opaque.meaning = ks_meaning_of(ks_shape_is_colour(image.shape), false);
    const ks_resource filled = ks_gl_texture(d->pass, "filled", opaque);
    const ks_step step = {
        .name = "fill",
        .compute = "denoise/fill.comp",
        .bindings = {{"image", image, KS_READ},
                     {"mask", mask, KS_READ},
                     {"filled", filled, KS_WRITE}},
        KS_FOR_EACH_PIXEL(image.shape),
        .cpu_nanoseconds = ks_band_pass_nanoseconds(image.shape),
    };
    ks_gl_add_step(d->pass, &step);
    return filled;
}

static void analyse(const denoising *d)
{
    const ks_step of_spins = {.defines = {{"OF_SPINS", 1}}, .uniforms = {layers_uniform(d)}};
    const ks_gl_transform job = {
        .name = "dwt",
        .transform = &d->params->forward,
        .stack = d->stack,
        .pyramid = d->pyramid,
        .image = d->source,
        .bands = d->bands,
        .first_level = &of_spins,
    };
    ks_add_transform_steps(d->pass, &job);
}

/* Of each plane's first spin: a shift hardly changes a band's variance. */
static void measure_bands(const denoising *d)
{
    const ks_layers firsts = {d->stack.layer, ks_min(d->stack.count, d->planes - d->first)};
    if (d->statistics.id && firsts.count > 0)
        ks_add_statistics_steps(d->pass, firsts, d->params->shrink.levels, d->bands, d->statistics,
                                d->first);
}

static void shrink(const denoising *d)
{
    enum {
        GROUP_X = 32,
        GROUP_Y = 4,
        ROWS = 8,
        MOST_GROUPS_ACROSS = 1024 /* a dispatch is limited to 65535 each way */
    };
    const ks_shrink_params *params = &d->params->shrink;
    double gains[KS_MAX_BANDS] = {0};
    int blocks = 0;
    for (int i = 0; i < ks_band_count(params->levels); i++) {
        const ks_band_area area = ks_indexed_band(d->stack.layer, i, params->levels);
        blocks += ks_divide_up(area.width, GROUP_X) * ks_divide_up(area.height, GROUP_Y * ROWS);
        gains[i] = params->gains[i];
    }
    const int groups_down = 1 + blocks / MOST_GROUPS_ACROSS;
    const ks_step step = {
        .name = "shrink",
        .compute = "denoise/shrink.comp",
        .bindings = {{"coefficients", d->bands, KS_READ, stack_pixels(d)},
                     {"model", d->pass->inputs[2], KS_READ},
                     {"statistics", d->statistics, KS_READ},
                     {"removed", d->removed, KS_WRITE, stack_pixels(d)}},
        .defines = {{"ADAPTIVE", params->method == KS_DENOISE_ADAPTIVE}, {"ROWS", ROWS}},
        .uniforms = {KS_UNIFORM("levels", params->levels),
                     KS_UNIFORM("universal", params->universal),
                     KS_UNIFORM("hard", params->threshold == KS_DENOISE_HARD),
                     {"gains", gains, KS_MAX_BANDS},
                     layers_uniform(d)},
        .group = {GROUP_X, GROUP_Y},
        .invocations = {ks_divide_up(blocks, groups_down) * GROUP_X, groups_down * GROUP_Y},
        .cpu_nanoseconds = stack_nanoseconds(d),
    };
    ks_add_stacked_step(d->pass, d->stack, &step);
}

/* The noise takes the place of the coefficients. */
static void synthesise(const denoising *d)
{
    const ks_gl_transform job = {
        .name = "idwt",
        .transform = &d->params->inverse,
        .stack = d->stack,
        .pyramid = d->pyramid,
        .image = d->bands,
        .bands = d->removed,
    };
    ks_add_transform_steps(d->pass, &job);
}

static void subtract(const denoising *d)
{
    const ks_resource image = d->pass->inputs[0];
    const bool last = d->first + d->stack.count == d->all_layers;
    const ks_step step = {
        .name = "subtract",
        .compute = "denoise/subtract.comp",
        .bindings = {{"image", image, KS_READ},
                     {"mask", d->pass->inputs[1], KS_READ},
                     {"noise", d->bands, KS_READ, ks_shape_pixels(image.shape) * d->stack.count},
                     {"total", d->total, KS_UPDATE},
                     {"result", last ? d->pass->outputs[0] : KS_NO_RESOURCE, KS_WRITE}},
        .uniforms = {KS_UNIFORM("first", d->first == 0),
                     KS_UNIFORM("weight", 1.0 / d->params->spins),
                     KS_UNIFORM("layer_count", d->stack.count), layers_uniform(d)},
        KS_FOR_EACH_PIXEL(image.shape),
        .cpu_nanoseconds = stack_nanoseconds(d),
    };
    /* An invocation goes through the layers itself. */
    ks_add_stacked_step(d->pass, (ks_layers){d->stack.layer, 1}, &step);
}

static void take_scratch(denoising *d)
{
    ks_gl_pass *pass = d->pass;
    const ks_shrink_params *shrinking = &d->params->shrink;
    const ks_shape stacked = ks_stacked(d->stack, d->stack.layer);
    d->bands = ks_gl_texture(pass, "coefficients", stacked);
    d->removed = ks_gl_texture(pass, "removed", stacked);
    d->pyramid = ks_plan_pyramid(pass, &d->params->forward, d->stack, 1);
    if (shrinking->method == KS_DENOISE_BAYES) {
        ks_shape tables = ks_statistics_shape(stacked, shrinking->levels);
        tables.height *= d->planes;
        d->statistics = ks_gl_texture(pass, "statistics", tables);
    }
    if (d->stack.count < d->all_layers)
        d->total =
            ks_gl_texture(pass, "total", ks_shape_as(pass->inputs[0].shape, d->planes, KS_F32));
}

void ks_denoise_on_gl(ks_gl_pass *pass)
{
    denoising d = {pass, pass->params, ks_shape_bands(pass->inputs[0].shape)};
    d.all_layers = d.planes * d.params->spins;
    d.stack = (ks_layers){d.params->window, layers_at_once(&d)};
    take_scratch(&d);
    d.source = without_holes(&d);
    for (int first = 0; first < d.all_layers; first += d.stack.count) {
        take_layers(&d, first);
        analyse(&d);
        measure_bands(&d);
        shrink(&d);
        synthesise(&d);
        subtract(&d);
    }
}
