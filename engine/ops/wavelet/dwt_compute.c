/* The compute form: a dispatch of wavelet/tile.comp for each level, until the low band is so small
 * that one work group of wavelet/coarse.comp can do all the rest. */
#include "ops/wavelet/dwt.h"

enum {
    WARP = 32,
    COARSE_GROUP = 512 /* which leaves each invocation 128 registers on NVIDIA and Intel */
};

/* Even, so that a run starts on a low coefficient. */
static int halo_of(const ks_transform *transform)
{
    const ks_filter_pair *filters = &transform->filters;
    return (int)ks_round_up(ks_max(-filters->first, filters->first + filters->taps - 2), 2);
}

static int sample_bytes(ks_shape shape)
{
    return (int)sizeof(float) * (shape.channels == 3 ? 4 : shape.channels);
}

/* The samples that one invocation filters. Long runs repeat less of their neighbours' work, but
 * each channel takes a register. */
static int run_of(ks_shape shape)
{
    return shape.channels == 1 ? 16 : 8;
}

/* The rows of a tile that shared memory holds: analysis has used up the halo's before. */
static int held_rows(const ks_transform *transform, ks_gl_size tile)
{
    return tile.height + (transform->inverse ? 2 * halo_of(transform) : 0);
}

static ks_gl_size choose_tile(ks_gl_pass *pass, const ks_transform *transform, ks_shape shape)
{
    const int halos = 2 * halo_of(transform);
    ks_gl_size tile = ks_gl_tuned_size(pass, &ks_knob_dwt_tile);
    while ((tile.width + halos + 1) * held_rows(transform, tile) * sample_bytes(shape) +
               (tile.width + tile.height + 2 * halos) * (int)sizeof(int) >
           KS_SHARED_BYTES)
        *(tile.width > tile.height ? &tile.width : &tile.height) /= 2;
    return tile;
}

static int tiles_along(const ks_transform *transform, int length, int tile_length)
{
    const int filtered = ks_filtered_length(length, transform->periodic);
    return ks_divide_up(filtered, tile_length) + (filtered < length);
}

static int coarse_capacity(ks_shape shape)
{
    return (KS_SHARED_BYTES - COARSE_GROUP * (int)sizeof(int)) / sample_bytes(shape);
}

/* Whether one work group can hold a level, with an invocation for each run. That is also about as
 * far as it pays: the largest takes one multiprocessor some 2,000 cycles, which is less than the
 * wait between two dispatches, and the level above would take four times as long. */
static bool fits_one_group(const ks_transform *transform, ks_shape shape)
{
    const int run = run_of(shape);
    return ks_max(shape.width, shape.height) + run + 2 * halo_of(transform) <= COARSE_GROUP &&
           (shape.width | 1) * shape.height <= coarse_capacity(shape) &&
           shape.width * ks_divide_up(shape.height, run) <= COARSE_GROUP &&
           shape.height * ks_divide_up(shape.width, run) <= COARSE_GROUP;
}

/* A single level that is left over does better in tiles, and needs no second program. */
static int count_tiled_levels(const ks_transform *transform, ks_shape shape, int least)
{
    for (int tiled = least; tiled + 2 <= transform->levels; tiled++)
        if (fits_one_group(transform, ks_low_shape(shape, tiled)))
            return tiled;
    return transform->levels;
}

ks_pyramid ks_plan_pyramid(ks_gl_pass *pass, const ks_transform *transform, ks_layers stack,
                           int least_tiled)
{
    ks_pyramid pyramid = {count_tiled_levels(transform, stack.layer, least_tiled)};
    /* The last level binds a low band too, to share a program; if no other level has written that
     * one, a texel will do. */
    for (int level = 1; level <= ks_min(2, pyramid.tiled_levels); level++) {
        ks_shape shape = ks_stacked(stack, ks_low_shape(stack.layer, level));
        if (level == transform->levels)
            shape.width = shape.height = 1;
        pyramid.lows[level % 2] = ks_gl_texture(pass, "low band", shape);
    }
    return pyramid;
}

/* Adds a step that starts or ends at `level`, with what wavelet/line.glsl needs. */
static void add_filtering(ks_gl_pass *pass, const ks_gl_transform *job, int level, ks_step *step)
{
    const ks_transform *transform = job->transform;
    const ks_wavelet_family *family = &ks_wavelet_families[transform->wavelet];
    const ks_filter_pair *filters = &transform->filters;
    const ks_shape shape = ks_low_shape(job->stack.layer, level - 1);
    const bool inverse = transform->inverse;
    const double scale = family->lift_count == 0 ? 1 : inverse ? 1 / family->scale : family->scale;
    double even_weights[KS_MAX_TAPS];
    double odd_weights[KS_MAX_TAPS];
    for (int t = 0; t < family->length; t++) {
        even_weights[t] = filters->even[t];
        odd_weights[t] = filters->odd[filters->odd_start + t];
    }
    const ks_step filter = {
        .defines = {{"INVERSE", inverse},
                    {"INTEGER", transform->integer},
                    {"CHANNELS", shape.channels},
                    {"LIFTS", family->lift_count},
                    {"TAPS", family->length},
                    {"EVEN_REACH", -filters->first},
                    {"ODD_REACH", -filters->first - filters->odd_start},
                    {"HALO", halo_of(transform)},
                    {"RUN", run_of(shape)}},
        .uniforms = {KS_UNIFORM("size", shape.width, shape.height),
                     KS_UNIFORM("periodic", transform->periodic),
                     KS_UNIFORM("leftover_gain", transform->leftover_gain),
                     KS_UNIFORM("scales", 1 / scale, scale),
                     {"lifts", family->lifts, family->lift_count},
                     {"even_weights", even_weights, family->length},
                     {"odd_weights", odd_weights, family->length}},
    };
    ks_step_extend(step, &filter);
    step->name = job->name ? job->name : step->name;
    step->cpu_nanoseconds = ks_transform_nanoseconds(transform, shape) * job->stack.count;
    ks_add_stacked_step(pass, job->stack, step);
}

static double pixels_at(const ks_gl_transform *job, int level)
{
    return ks_shape_pixels(ks_low_shape(job->stack.layer, level - 1)) * job->stack.count;
}

/* What a level splits, or puts together. */
static ks_resource image_at(const ks_gl_transform *job, int level)
{
    return level == 1 ? job->image : job->pyramid.lows[(level - 1) % 2];
}

static void add_tiled_level(ks_gl_pass *pass, const ks_gl_transform *job, int level)
{
    const ks_transform *transform = job->transform;
    const ks_shape shape = ks_low_shape(job->stack.layer, level - 1);
    const ks_gl_size tile = choose_tile(pass, transform, shape);
    /* An invocation for every run of the first axis, which has the halo's lines too. */
    const int samples = transform->inverse ? tile.width * held_rows(transform, tile)
                                           : (tile.width + 2 * halo_of(transform)) * tile.height;
    const int group = (int)ks_round_up(samples / run_of(shape), WARP);
    const bool last = level == transform->levels;
    const ks_resource low = last && transform->inverse ? job->bands : image_at(job, level + 1);
    const ks_access to_bands = transform->inverse ? KS_READ : KS_WRITE;
    const double pixels = pixels_at(job, level);
    const double low_pixels = pixels_at(job, level + 1);
    ks_step step = {
        .name = level == 1 ? "level 1" : "coarser levels",
        .compute = "wavelet/tile.comp",
        .bindings = {{"image", image_at(job, level), transform->inverse ? KS_WRITE : KS_READ,
                      pixels},
                     {"low", low, to_bands, low_pixels},
                     {"bands", job->bands, to_bands, pixels - low_pixels}},
        .defines = {{"TILE_X", tile.width}, {"TILE_Y", tile.height}},
        .uniforms = {KS_UNIFORM("last", last)},
        .group = {group},
        .invocations = {tiles_along(transform, shape.width, tile.width) * group,
                        tiles_along(transform, shape.height, tile.height)},
    };
    if (level == 1 && job->first_level)
        ks_step_extend(&step, job->first_level);
    add_filtering(pass, job, level, &step);
}

static void add_coarse_levels(ks_gl_pass *pass, const ks_gl_transform *job, int first)
{
    const bool inverse = job->transform->inverse;
    const ks_resource image = image_at(job, first);
    ks_step step = {
        .name = first == 1 ? "all levels" : "coarser levels",
        .compute = "wavelet/coarse.comp",
        .bindings = {{"source", inverse ? job->bands : image, KS_READ, pixels_at(job, first)},
                     {"result", inverse ? image : job->bands, KS_WRITE, pixels_at(job, first)}},
        .defines = {{"CAPACITY", coarse_capacity(job->stack.layer)}},
        .uniforms = {KS_UNIFORM("levels", job->transform->levels - first + 1)},
        .group = {COARSE_GROUP},
        .invocations = {COARSE_GROUP},
    };
    add_filtering(pass, job, first, &step);
}

void ks_add_transform_steps(ks_gl_pass *pass, const ks_gl_transform *job)
{
    const int tiled = job->pyramid.tiled_levels;
    const int steps = ks_min(tiled + 1, job->transform->levels);
    for (int step = 0; step < steps; step++) {
        const int level = job->transform->inverse ? steps - step : step + 1;
        if (level <= tiled)
            add_tiled_level(pass, job, level);
        else
            add_coarse_levels(pass, job, level);
    }
}

void ks_transform_by_tiles(ks_gl_pass *pass)
{
    const ks_transform *transform = pass->params;
    ks_gl_transform job = {
        .transform = transform,
        .image = transform->inverse ? pass->outputs[0] : pass->inputs[0],
        .bands = transform->inverse ? pass->inputs[0] : pass->outputs[0],
    };
    job.stack = (ks_layers){job.bands.shape, 1};
    job.pyramid = ks_plan_pyramid(pass, transform, job.stack, 0);
    ks_add_transform_steps(pass, &job);
}
