#include "ops/stabilize/spectra.h"

#include "cpu_ref/stabilize/flatten.h"
#include "graph/recipe.h"

#include <kasane/fft.h>
#include <kasane/warp.h>

#include <math.h>
#include <string.h>

enum {
    SMALLEST_SIDE = 32,
    MOST_PIXELS = 1200000, /* larger frames are binned */
    BYTES_PER_PIXEL = 200, /* of the budget: twice what a template and its opening take */
    MOST_SAMPLES = 4096,   /* of each zone */
};

/* Rings of the whole spectrum, in cycles per pixel. */
enum {
    MIDDLE,
    HIGH,
    HIGHEST,
    ZONES
};

static const float zone_radii[ZONES][2] = {{0.1f, 0.2f}, {0.28f, 0.38f}, {0.42f, 0.6f}};

typedef struct zone {
    int count;
    int bins[MOST_SAMPLES];
    float earlier[MOST_SAMPLES][2]; /* the values of the frame before */
    double power;                   /* of the latest frame */
    double shared;                  /* summed over pairs of successive frames */
} zone;

/* A graph that is planned when it is first needed. */
typedef struct lazy_graph {
    ks_graph *graph;
    ks_resource end; /* that is bound anew for each run */
} lazy_graph;

struct ks_spectra {
    ks_context *context;
    ks_passband band;
    ks_flatten_params flatten;
    lazy_graph take, draw, warp;
    bool masked;
    ks_image whole, packed; /* complex: a frame's spectrum, and its band */
    float matrix[9];
    int frames;
    zone zones[ZONES];
};

static const ks_kernel flatten_kernel = {
    .name = "flatten",
    .inputs = {{"frame", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), true}},
    .outputs = {{"flat", KS_TYPE(KS_F32)}},
    .params_size = sizeof(ks_flatten_params),
    .cpu = KS_CPU_VARIANTS(flatten),
};

static ks_shape floats(int width, int height)
{
    return (ks_shape){width, height, 1, KS_F32};
}

/* Even steps through the spectrum, but for the axes, which the stripes were taken from. */
static void choose_bins(const ks_shape whole, const float radii[2], zone *ring)
{
    const double area = M_PI * (radii[1] * radii[1] - radii[0] * radii[0]);
    const int step = (int)ceil(sqrt(area * whole.width * whole.height / MOST_SAMPLES));
    for (int row = 2; row < whole.height - 1; row += step) {
        const float down = (float)ks_min(row, whole.height - row) / whole.height;
        for (int column = 2; column < whole.width && ring->count < MOST_SAMPLES; column += step) {
            const float across = 0.5f * column / (whole.width - 1);
            const float radius = sqrtf(across * across + down * down);
            if (radius >= radii[0] && radius < radii[1])
                ring->bins[ring->count++] = row * whole.width + column;
        }
    }
}

static void transform_taper(int size, int period, float power[KS_TAPER_TERMS])
{
    for (int term = 0; term < KS_TAPER_TERMS; term++) {
        const float frequency = 2 * (float)M_PI * term / period;
        float sum = 0;
        for (int x = 0; x < size; x++)
            sum += ks_flatten_taper(x, size) * cosf(frequency * (x - (size - 1) / 2.0f));
        power[term] = sum * sum;
    }
}

static ks_status lay_out(ks_spectra *spectra, ks_shape frame)
{
    const int bin = spectra->flatten.bin;
    const int width = 2 * ks_fft_fast_size(ks_divide_up(frame.width / bin, 4));
    const int height = 2 * ks_fft_fast_size(ks_divide_up(frame.height / bin, 4));
    const ks_shape packed = ks_rfft_shape(floats(width, height));
    const ks_shape whole = ks_rfft_shape(floats(2 * width, 2 * height));
    spectra->band =
        (ks_passband){width, height, packed.width, packed.width * height, 2 * bin, (bin - 1) / 2.0};
    transform_taper(frame.width / bin, 2 * width, spectra->band.taper[0]);
    transform_taper(frame.height / bin, 2 * height, spectra->band.taper[1]);
    for (int i = 0; i < ZONES; i++)
        choose_bins(whole, zone_radii[i], &spectra->zones[i]);
    KS_TRY(ks_image_create(spectra->context, whole, &spectra->whole));
    return ks_image_create(spectra->context, packed, &spectra->packed);
}

ks_status ks_spectra_create(ks_context *context, const ks_image *frame, ks_spectra **spectra)
{
    *spectra = NULL;
    const size_t budget = context->options.max_memory;
    const double pixels =
        budget ? fmin(MOST_PIXELS, (double)budget / BYTES_PER_PIXEL) : MOST_PIXELS;
    const int bin = (int)ceil(sqrt(ks_shape_pixels(frame->shape) / pixels));
    if (ks_min(frame->shape.width, frame->shape.height) / bin < SMALLEST_SIDE)
        return KS_OK;
    *spectra = ks_alloc_zeroed(context, 1, sizeof **spectra);
    if (!*spectra)
        return KS_ERROR_MEMORY;
    (*spectra)->context = context;
    (*spectra)->flatten.bin = bin;
    return lay_out(*spectra, frame->shape);
}

void ks_spectra_destroy(ks_spectra *spectra)
{
    if (!spectra)
        return;
    ks_graph_destroy(spectra->take.graph);
    ks_graph_destroy(spectra->draw.graph);
    ks_graph_destroy(spectra->warp.graph);
    ks_image_destroy(&spectra->whole);
    ks_image_destroy(&spectra->packed);
    ks_free(spectra);
}

const ks_passband *ks_spectra_band(const ks_spectra *spectra)
{
    return &spectra->band;
}

static ks_status plan_taking(ks_spectra *spectra, const ks_image *frame)
{
    ks_graph_destroy(spectra->take.graph);
    KS_TRY(ks_graph_create_on_host(spectra->context, &spectra->take.graph));
    ks_graph *graph = spectra->take.graph;
    const ks_resource source = spectra->take.end = ks_graph_input(graph, "frame", frame);
    const ks_pass pass = {
        .kernel = &flatten_kernel,
        .inputs = {source, ks_graph_mask(graph, source)},
        .params = &spectra->flatten,
    };
    const ks_resource flat =
        ks_graph_apply(graph, &pass, floats(2 * spectra->band.width, 2 * spectra->band.height));
    ks_graph_output(graph, ks_graph_rfft(graph, flat), &spectra->whole);
    spectra->masked = frame->mask != NULL;
    return ks_graph_status(graph);
}

static void measure_zone(zone *ring, const float *whole, float scale)
{
    double power = 0;
    double shared = 0;
    for (int i = 0; i < ring->count; i++) {
        const float re = scale * whole[2 * ring->bins[i]];
        const float im = scale * whole[2 * ring->bins[i] + 1];
        power += re * re + im * im;
        shared += re * ring->earlier[i][0] + im * ring->earlier[i][1];
        ring->earlier[i][0] = re;
        ring->earlier[i][1] = im;
    }
    ring->power = power / ring->count;
    ring->shared += shared / ring->count;
}

/* Where a row of the band lies in a complex image that has at least its frequencies. */
static float *row_in(const ks_passband *band, const ks_image *image, int row)
{
    return ks_image_row(image,
                        2 * row < band->height ? row : row + image->shape.height - band->height);
}

static void unpack(const ks_passband *band, const ks_image *image, float scale, float *spectrum)
{
    for (int row = 0; row < band->height; row++) {
        const float *pairs = row_in(band, image, row);
        float *re = spectrum + row * band->columns;
        for (int column = 0; column < band->columns; column++) {
            re[column] = scale * pairs[2 * column];
            re[column + band->count] = scale * pairs[2 * column + 1];
        }
    }
}

static void pack(const ks_passband *band, const float *spectrum, const ks_image *image)
{
    for (int row = 0; row < band->height; row++) {
        float *pairs = row_in(band, image, row);
        const float *re = spectrum + row * band->columns;
        for (int column = 0; column < band->columns; column++) {
            pairs[2 * column] = re[column];
            pairs[2 * column + 1] = re[column + band->count];
        }
    }
}

/* It keeps the power of white noise. */
static float scale_of(const ks_passband *band)
{
    return 0.5f / sqrtf((float)band->width * band->height);
}

ks_status ks_spectra_take_aside(ks_spectra *spectra, const ks_image *image, float *spectrum)
{
    const lazy_graph *take = &spectra->take;
    const bool planned = take->graph && ks_shape_identical(take->end.shape, image->shape) &&
                         spectra->masked == (image->mask != NULL);
    KS_TRY(planned ? ks_graph_rebind(take->graph, take->end, image) : plan_taking(spectra, image));
    KS_TRY(ks_graph_run(take->graph));
    unpack(&spectra->band, &spectra->whole, scale_of(&spectra->band), spectrum);
    return KS_OK;
}

ks_status ks_spectra_take(ks_spectra *spectra, const ks_image *frame, float *spectrum)
{
    KS_TRY(ks_spectra_take_aside(spectra, frame, spectrum));
    for (int i = 0; i < ZONES; i++)
        measure_zone(&spectra->zones[i], spectra->whole.data, scale_of(&spectra->band));
    spectra->frames++;
    return KS_OK;
}

double ks_spectra_slope(const ks_spectra *spectra)
{
    return spectra->zones[MIDDLE].power / spectra->zones[HIGH].power;
}

/* A sharp scene at rest is shared too, but falls off from one zone to the next. */
double ks_spectra_pattern(const ks_spectra *spectra)
{
    const double highest = spectra->zones[HIGHEST].shared;
    const double fall = fmax(spectra->zones[HIGH].shared - highest, 0);
    return fmax(highest - 0.75 * fall, 0) / ks_max(spectra->frames - 1, 1);
}

double ks_spectra_pattern_share(const ks_spectra *spectra)
{
    return ks_spectra_pattern(spectra) / spectra->zones[HIGHEST].power;
}

static ks_resource add_picture(ks_graph *graph, const ks_image *spectrum)
{
    return ks_graph_irfft(graph, ks_graph_input(graph, "spectrum", spectrum),
                          2 * (spectrum->shape.width - 1));
}

ks_status ks_spectra_draw(ks_spectra *spectra, const float *spectrum, float *picture)
{
    lazy_graph *draw = &spectra->draw;
    const ks_image target =
        ks_image_wrap(picture, floats(spectra->band.width, spectra->band.height));
    if (!draw->graph) {
        KS_TRY(ks_graph_create_on_host(spectra->context, &draw->graph));
        draw->end = add_picture(draw->graph, &spectra->packed);
        ks_graph_output(draw->graph, draw->end, &target);
    }
    pack(&spectra->band, spectrum, &spectra->packed);
    KS_TRY(ks_graph_rebind(draw->graph, draw->end, &target));
    return ks_graph_run(draw->graph);
}

/* From a picture of twice the size, since interpolation moves the finest detail too little. */
static ks_status plan_warping(ks_spectra *spectra)
{
    KS_TRY(ks_graph_create_on_host(spectra->context, &spectra->warp.graph));
    ks_graph *graph = spectra->warp.graph;
    const ks_image matrix = ks_image_wrap(spectra->matrix, floats(9, 1));
    const ks_warp_options options = {KS_INTERPOLATION_CUBIC, .fill = 0};
    const ks_resource picture = add_picture(graph, &spectra->whole);
    const ks_resource warped =
        ks_graph_warp_perspective(graph, picture, ks_graph_input(graph, "matrix", &matrix),
                                  spectra->band.width, spectra->band.height, &options);
    ks_graph_output(graph, ks_graph_rfft(graph, warped), &spectra->packed);
    return ks_graph_status(graph);
}

ks_status ks_spectra_warp(ks_spectra *spectra, const float *spectrum, const ks_move *map,
                          float *warped)
{
    if (!spectra->warp.graph)
        KS_TRY(plan_warping(spectra));
    for (int i = 0; i < 9; i++)
        spectra->matrix[i] = (float)map->plane.m[i] * (i < 6 ? 2 : 1);
    memset(spectra->whole.data, 0, spectra->whole.stride * spectra->whole.shape.height);
    pack(&spectra->band, spectrum, &spectra->whole);
    KS_TRY(ks_graph_run(spectra->warp.graph));
    unpack(&spectra->band, &spectra->packed, 4, warped);
    return KS_OK;
}
