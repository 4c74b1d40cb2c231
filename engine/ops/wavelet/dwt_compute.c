/* The compute form: one dispatch of wavelet/tile.comp for each level. */
#include "ops/wavelet/dwt.h"

enum {
    WARP = 32
};

typedef struct tiling {
    int width, height;
    int halo; /* even, so that a tile starts on a low coefficient */
    int run;  /* the samples that one invocation filters */
    int invocations;
} tiling;

static size_t shared_bytes(tiling tile, int channels)
{
    const size_t columns = tile.width + 2 * tile.halo;
    const size_t rows = tile.height + 2 * tile.halo;
    const size_t sample_bytes = sizeof(float) * (channels == 3 ? 4 : channels);
    return (columns + 1) * rows * sample_bytes + (columns + rows) * sizeof(int);
}

static tiling choose_tiling(ks_gl_pass *pass, int channels)
{
    const ks_filter_pair *filters = &((const ks_transform *)pass->params)->filters;
    const int reach = ks_max(-filters->first, filters->first + filters->taps - 2);
    const ks_gl_size size = ks_gl_tuned_size(pass, &ks_knob_dwt_tile);
    /* Long runs repeat less of their neighbours' work, but each channel takes a register. */
    tiling tile = {.width = size.width,
                   .height = size.height,
                   .halo = (int)ks_round_up(reach, 2),
                   .run = channels == 1 ? 16 : 8};
    while (shared_bytes(tile, channels) > KS_SHARED_BYTES)
        *(tile.width > tile.height ? &tile.width : &tile.height) /= 2;
    /* An invocation for every run of the first axis, which has the halo's lines too. */
    const int samples = tile.width * tile.height + 2 * tile.halo * ks_max(tile.width, tile.height);
    tile.invocations = (int)ks_round_up(samples / tile.run, WARP);
    return tile;
}

static int tiles_along(const ks_transform *transform, int length, int tile_length)
{
    const int filtered = ks_filtered_length(length, transform->periodic);
    return ks_divide_up(filtered, tile_length) + (filtered < length);
}

/* `low` is unused at the last level of analysis. */
static void add_level(ks_gl_pass *pass, tiling tile, int level, ks_resource image, ks_resource low,
                      ks_resource bands)
{
    const ks_transform *transform = pass->params;
    const ks_wavelet_family *family = &ks_wavelet_families[transform->wavelet];
    const ks_filter_pair *filters = &transform->filters;
    const ks_shape shape = ks_low_shape(bands.shape, level - 1);
    const bool inverse = transform->inverse;
    const double scale = family->lift_count == 0 ? 1 : inverse ? 1 / family->scale : family->scale;
    double even_weights[KS_MAX_TAPS];
    double odd_weights[KS_MAX_TAPS];
    for (int t = 0; t < family->length; t++) {
        even_weights[t] = filters->even[t];
        odd_weights[t] = filters->odd[filters->odd_start + t];
    }
    const double pixels = ks_shape_pixels(shape);
    const double low_pixels = ks_shape_pixels(ks_low_shape(shape, 1));
    const ks_step step = {
        .name = level == 1 ? "level 1" : "coarser levels",
        .compute = "wavelet/tile.comp",
        .bindings = {{"image", image, inverse ? KS_WRITE : KS_READ, pixels},
                     {"low", low, inverse ? KS_READ : KS_WRITE, low_pixels},
                     {"bands", bands, inverse ? KS_READ : KS_WRITE, pixels - low_pixels}},
        .defines = {{"INVERSE", inverse},
                    {"INTEGER", transform->integer},
                    {"CHANNELS", shape.channels},
                    {"LIFTS", family->lift_count},
                    {"TAPS", family->length},
                    {"EVEN_REACH", -filters->first},
                    {"ODD_REACH", -filters->first - filters->odd_start},
                    {"TILE_X", tile.width},
                    {"TILE_Y", tile.height},
                    {"HALO", tile.halo},
                    {"RUN", tile.run}},
        .uniforms = {KS_UNIFORM("size", shape.width, shape.height),
                     KS_UNIFORM("origin", level == 1 ? transform->origin_x : 0,
                                level == 1 ? transform->origin_y : 0),
                     KS_UNIFORM("last", level == transform->levels),
                     KS_UNIFORM("periodic", transform->periodic),
                     KS_UNIFORM("leftover_gains", ks_leftover_gain(transform, shape.width),
                                ks_leftover_gain(transform, shape.height)),
                     KS_UNIFORM("scales", 1 / scale, scale),
                     {"lifts", family->lifts, family->lift_count},
                     {"even_weights", even_weights, family->length},
                     {"odd_weights", odd_weights, family->length}},
        .group = {tile.invocations},
        .invocations = {tiles_along(transform, shape.width, tile.width) * tile.invocations,
                        tiles_along(transform, shape.height, tile.height)},
    };
    ks_gl_add_step(pass, &step);
}

void ks_transform_by_tiles(ks_gl_pass *pass)
{
    const ks_transform *transform = pass->params;
    const ks_resource bands = transform->inverse ? pass->inputs[0] : pass->outputs[0];
    const ks_resource image = transform->inverse ? pass->outputs[0] : pass->inputs[0];
    const tiling tile = choose_tiling(pass, bands.shape.channels);
    /* The low bands between levels alternate. The last level binds one too, to share a program;
     * if no other level has written that one, a texel will do. */
    ks_resource lows[2] = {KS_NO_RESOURCE, KS_NO_RESOURCE};
    for (int level = 1; level <= ks_min(2, transform->levels); level++) {
        ks_shape shape = ks_low_shape(bands.shape, level);
        if (level == transform->levels)
            shape.width = shape.height = 1;
        lows[level % 2] = ks_gl_texture(pass, "low band", shape);
    }
    for (int step = 0; step < transform->levels; step++) {
        const int level = transform->inverse ? transform->levels - step : step + 1;
        add_level(pass, tile, level, level == 1 ? image : lows[(level - 1) % 2],
                  transform->inverse && step == 0 ? bands : lows[level % 2], bands);
    }
}
