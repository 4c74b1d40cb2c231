/* The checks. Those of an operation stand together, and its usual form comes first, because `auto`
 * runs the first one that covers a shader. A test sees that every shader is covered. */
#include "ops/check/check.h"
#include "ops/flow/field.h"
#include "ops/register/retries.h"
#include "ops/stitch/blend.h"
#include "ops/wavelet/dwtn.h"

#include <kasane/kasane.h>

#include <math.h>

/* Sides that fill no work group and no vector evenly. Most checks have them, and so share programs.
 */
enum {
    WIDTH = 157,
    HEIGHT = 99
};

static void expect(ks_check_graph *s, ks_resource result)
{
    s->results[s->result_count++] = result;
}

static void stereo(ks_check_graph *s, const void *variant)
{
    const ks_stereo_options *form = variant;
    ks_stereo_options options = ks_stereo_defaults();
    options.method = form->method;
    options.cost = form->cost;
    options.quality = form->quality;
    options.shader = form->shader;
    options.max_disparity = form->max_disparity;
    options.vertical_search = form->vertical_search;
    options.vertical_offset = form->vertical_offset;
    options.cell_size = form->cell_size ? form->cell_size : KS_AUTO;
    options.confidence = true;
    const ks_stereo_maps maps = ks_graph_stereo(s->graph, s->first, s->second, &options);
    expect(s, maps.disparity);
    expect(s, maps.confidence);
}

static void refinement(ks_check_graph *s, const void *variant)
{
    stereo(s, variant);
    const ks_refined_maps maps =
        ks_graph_refine_stereo(s->graph, s->first, s->second, s->results[0]);
    expect(s, maps.disparity);
    expect(s, maps.correlation);
}

static void depth(ks_check_graph *s, const void *unused)
{
    (void)unused;
    ks_camera_options camera = ks_camera_defaults();
    camera.focal_length = camera.baseline = 100;
    camera.min_depth = 50;
    expect(s, ks_graph_depth(s->graph, s->second, &camera));
}

static ks_dwt_options dwt_options(const ks_dwt_options *form)
{
    ks_dwt_options options = ks_dwt_defaults();
    options.wavelet = form->wavelet;
    options.shader = form->shader;
    options.levels = 4;
    return options;
}

static void dwt(ks_check_graph *s, const void *variant)
{
    const ks_dwt_options options = dwt_options(variant);
    const ks_resource bands = ks_graph_dwt(s->graph, s->first, &options);
    expect(s, bands);
    expect(s, ks_graph_idwt(s->graph, bands, s->first.shape.type, &options));
}

/* The first samples of the scene, as a volume and as its coefficients. */
static void dwtn(ks_check_graph *s, const void *variant)
{
    const ks_dwtn_spec *form = variant;
    ks_dwtn_spec spec = {s->first.shape.type,
                         3,
                         {5, 9, 13},
                         3,
                         {0, 1, 2},
                         {form->options.wavelet, 2},
                         .extension = form->extension,
                         .stationary = form->stationary};
    for (int inverse = 0; inverse < 2; inverse++)
        expect(s, ks_graph_dwtn(s->graph, (ks_flat){s->first}, &spec, inverse).rows);
}

static void bands(ks_check_graph *s, const void *variant)
{
    const ks_dwt_options options = dwt_options(variant);
    expect(s, ks_graph_dwt_statistics(s->graph, s->first, &options));
    expect(s, ks_graph_dwt_keep(s->graph, s->first, 0.3, &options));
}

static void picture(ks_check_graph *s, const void *variant)
{
    const ks_dwt_options options = dwt_options(variant);
    expect(s, ks_graph_dwt_picture(s->graph, s->first, 1, &options));
}

static void denoise(ks_check_graph *s, const void *variant)
{
    ks_denoise_options options = ks_denoise_defaults();
    options.method = *(const ks_denoise_method *)variant;
    expect(s, ks_graph_denoise(s->graph, s->second, KS_F32, &options));
    options.gain = 2;
    expect(s, ks_graph_denoise(s->graph, s->second, KS_F32, &options));
}

static ks_register_options register_options(const void *model)
{
    ks_register_options options = ks_register_defaults();
    options.model = *(const ks_model *)model;
    return options;
}

static void registration(ks_check_graph *s, const void *model)
{
    const ks_register_options options = register_options(model);
    expect(s, ks_graph_register(s->graph, s->first, s->second, &options));
}

static void flow(ks_check_graph *s, const void *unused)
{
    (void)unused;
    const ks_resource field = ks_graph_flow(s->graph, s->first, s->second, NULL);
    expect(s, field);
    expect(s,
           ks_graph_positions(s->graph, field, ks_dense_field((ks_region){0, 0, WIDTH, HEIGHT})));
}

static void near_a_guess(ks_check_graph *s, const void *model)
{
    ks_register_options options = register_options(model);
    options.max_shift = 12;
    expect(s, ks_graph_register(s->graph, s->first, s->second, &options));
}

static void patches(ks_check_graph *s, const void *model)
{
    const ks_register_options options = register_options(model);
    expect(s, ks_graph_register_patches(s->graph, s->first, s->second, WIDTH, HEIGHT, &options));
}

static void retry(ks_check_graph *s, const void *kind)
{
    const ks_register_options options = ks_register_defaults();
    const ks_attempt again = {*(const ks_attempt_kind *)kind, {0, NAN}};
    ks_resource votes;
    expect(s, ks_graph_attempt(s->graph, (ks_resource[]){s->first, s->second}, &options, &again,
                               &votes));
    if (votes.id)
        expect(s, votes);
}

static void fft(ks_check_graph *s, const void *unused)
{
    (void)unused;
    const bool real = s->first.shape.channels == 1;
    const ks_resource spectrum = (real ? ks_graph_rfft : ks_graph_fft)(s->graph, s->first);
    expect(s, spectrum);
    expect(s, real ? ks_graph_irfft(s->graph, spectrum, s->first.shape.width)
                   : ks_graph_ifft(s->graph, spectrum));
}

/* No position lies halfway between two pixels or on the edge, where rounding would decide. */
static void warp(ks_check_graph *s, const void *interpolation)
{
    static const float turn[] = {0.9f, 0.11f, 1.5337f, -0.11f, 0.9f, 2.0741f};
    const ks_shape shape = s->first.shape;
    const ks_image matrix = ks_image_wrap((void *)turn, (ks_shape){KS_COUNT(turn), 1, 1, KS_F32});
    const ks_warp_options options = {*(const ks_interpolation *)interpolation, NAN};
    expect(s, ks_graph_warp(s->graph, s->first, ks_graph_input(s->graph, "matrix", &matrix),
                            shape.width, shape.height, &options));
}

static void project(ks_check_graph *s, const void *unused)
{
    (void)unused;
    static const float tilt[] = {0.9f, 0.11f, 1.5337f, -0.11f, 0.9f, 2.0741f, 1e-3f, -2e-3f, 1};
    const ks_image matrix = ks_image_wrap((void *)tilt, (ks_shape){KS_COUNT(tilt), 1, 1, KS_F32});
    expect(s, ks_graph_warp_perspective(s->graph, s->first,
                                        ks_graph_input(s->graph, "matrix", &matrix),
                                        s->first.shape.width, s->first.shape.height, NULL));
}

static void remap(ks_check_graph *s, const void *unused)
{
    (void)unused;
    expect(s, ks_graph_remap(s->graph, s->first, s->second, NULL));
}

static void blend(ks_check_graph *s, const void *unused)
{
    (void)unused;
    const ks_shape shape = s->first.shape;
    ks_blend_params params = {shape, NAN, .count = 2};
    for (int i = 0; i < params.count; i++)
        params.layers[i] =
            (ks_layer){{ks_place_layer(40.3 * i - 20, shape.width, KS_INTERPOLATION_CUBIC),
                        ks_place_layer(9.6 * i - 5, shape.height, KS_INTERPOLATION_CUBIC)}};
    ks_resource carried;
    expect(s, ks_stage_blend(s->graph, (ks_resource[]){s->first, s->second}, KS_NO_RESOURCE,
                             &params, &carried));
}

static void correct(ks_check_graph *s, const void *unused)
{
    (void)unused;
    const ks_shape shape = s->first.shape;
    const ks_resource field = ks_graph_convert(s->graph, s->second, KS_F32);
    const ks_unshade_params levels = {{9, 8, 7, 6}, {0.004f, 0.003f, 0.002f, 0.001f}};
    expect(s, ks_stage_unshade(s->graph, s->first, field, field, &levels, shape.type));
    expect(s, ks_stage_lens_map(s->graph, shape,
                                &(ks_lens_params){{-78, -49}, {0.8f, 0.6f}, {78, 49}, 1e-6f}));
}

static void convert(ks_check_graph *s, const void *unused)
{
    (void)unused;
    expect(s, ks_graph_convert(s->graph, s->first, s->first.shape.type));
    expect(s, ks_graph_convert(s->graph, s->first, KS_I8));
}

static void colourise(ks_check_graph *s, const void *unused)
{
    (void)unused;
    expect(s, ks_graph_colourise(s->graph, s->second, 50, 200));
}

/* Between them, each kind of shader that the compiler writes. */
static const char *const usual_programs[] = {
    "(image)in > Arithmetic > (image single grey)out{ (pixel)p@in{ v = single(p.V);"
    " p.V = mod(v, 41) + floor(v / 7) + floor(sqrt(v)) + sin(v) + exp(-v); } }",

    "(image)in > Windows > (image single grey)out{ (pixel)p@in{"
    " p.V = sum(around(p, 5, 5)) / 25.0 + median(around(p, 3, 3)); } }",

    "(image)in > Counts > (array)counts[64]{ (array)bins = {3, 1, 60, 7, 22, 41, 9};"
    " (pixel)p@in{ v = uint8(p.V); counts[bins[v % 7]] += v * v * v * v * 1000 / (v + 1) % 3; } }",

    "(image)in > Sums > (array single)sums[16]{ (pixel)p@in{"
    " sums[p.x % 16] += single(p.V) / 4096; } }",

    "(image)in > Extremes > (array single)most[5000]{ (pixel)p@in{"
    " most[p.x * 31] = max(most[p.x * 31], single(p.V)); } }",

    "function sums = scan(image)\n sums = Scan(@plus, 0, single(image) / 256);\nend\n",
    NULL,
};

static const char *const programs_in_doubles[] = {
    "function out = roots(in)\n out = single(mod(sqrt(double(in) / 3) * 1e9, 1000));\nend\n",
    NULL,
};

/* On the CPU they are interpreted, which needs no C compiler. */
static void programs(ks_check_graph *s, const void *variant)
{
    const char *const *texts = variant;
    ks_program_options options = ks_program_defaults();
    options.interpret = true;
    for (int i = 0; texts[i]; i++)
        if (ks_graph_check(s->graph, ks_program_parse(ks_graph_context(s->graph), "check", texts[i],
                                                      &options, &s->programs[i])))
            expect(s, ks_graph_program(s->graph, s->programs[i], &s->first));
}

/* Disparities from 3 to 25, on a slanted plane; a shift; and a shift with a turn of 10 degrees. */
static const double slant[] = {1.1, 0.05, 3, 0, 1, 0};
static const double shift[] = {1, 0, 5.3, 0, 1, -3.6};
static const double turn[] = {0.9848, -0.1736, 14.2, 0.1736, 0.9848, -16.4};

// clang-format off
#define IMAGE(channels, type) {WIDTH, HEIGHT, channels, type}
#define EACH_DEPTH {IMAGE(3, KS_U8), IMAGE(1, KS_U16), IMAGE(1, KS_F32)}
#define GREY {IMAGE(1, KS_U8)}
#define FLOATS {IMAGE(1, KS_F32)}

#define EXACT {0}
#define ROUNDED {.relative = 1e-5}
#define ONE_LEVEL {.relative = 1e-4, .rounds = true}
/* A value between two steps of the palette may get either colour. */
#define COLOURS {.outliers = 1e-3, .outlier_size = 0.02}
/* A tie may choose any disparity in view, or decide whether the pixel is trusted. */
#define MATCHES {.absolute = 0.05, .outliers = 0.01, .outlier_size = 1, .may_be_unknown = true}
/* It may choose another window, or decide whether a vector is trusted. */
#define VECTORS {.absolute = 0.05, .outliers = 0.01, .outlier_size = 0.05, .may_be_unknown = true}
/* It may keep a coefficient, or choose another patch, which moves a pixel by a part of the noise. */
#define DENOISED(error, share) {.relative = (error), .outliers = (share), .outlier_size = 0.02}
#define MOTION {.absolute = 0.05, .relative = 1e-3}

#define STEREO(...) stereo, &(ks_stereo_options){__VA_ARGS__}, slant, MATCHES
#define DWT(...) dwt, &(ks_dwt_options){__VA_ARGS__}, NULL
#define DWTN(...) dwtn, &(ks_dwtn_spec){__VA_ARGS__}, NULL
#define MODEL(name)     \
    &(ks_model)         \
    {                   \
        KS_MODEL_##name \
    }
#define WARP(name) warp, &(ks_interpolation){KS_INTERPOLATION_##name}, NULL, ONE_LEVEL

const ks_case ks_cases[] = {
    {"convert", "transfers", convert, NULL, NULL, EXACT,
     {IMAGE(3, KS_U8), IMAGE(3, KS_I16), IMAGE(3, KS_F32), IMAGE(1, KS_U8), IMAGE(2, KS_U16), IMAGE(4, KS_I32)}},
    {"convert", "colourise", colourise, NULL, shift, COLOURS, FLOATS},

    {"warp", "cubic", WARP(CUBIC), EACH_DEPTH},
    {"warp", "linear", WARP(LINEAR), GREY},
    {"warp", "nearest", WARP(NEAREST), {IMAGE(1, KS_U8), IMAGE(1, KS_I32)}},
    {"warp", "perspective", project, NULL, NULL, ONE_LEVEL, GREY},
    {"warp", "remap", remap, NULL, shift, {.relative = 1e-4}, {IMAGE(2, KS_F32)}},

    {"stereo", "sgm", STEREO(.max_disparity = 127), EACH_DEPTH},
    {"stereo", "sgm, 24 disparities", STEREO(.max_disparity = 23), GREY},
    {"stereo", "sgm, 600 disparities", STEREO(.max_disparity = 599), {{610, 20, 1, KS_U8}}},
    {"stereo", "sgm, best", STEREO(.quality = KS_STEREO_BEST, .max_disparity = 63), {IMAGE(3, KS_U8)}},
    {"stereo", "sgm, single pixels", STEREO(.quality = KS_STEREO_BEST, .max_disparity = 63, .cell_size = 1), GREY},
    {"stereo", "sgm, rows off", STEREO(.max_disparity = 127, .vertical_offset = 0.4), GREY},
    {"stereo", "sgm, rows searched", STEREO(.max_disparity = 63, .vertical_search = 1), GREY},
    {"stereo", "sgm, template", STEREO(.cost = KS_COST_CENSUS_TEMPLATE, .max_disparity = 31), GREY},
    {"stereo", "block", STEREO(KS_STEREO_BLOCK, .max_disparity = 63, .vertical_search = 1), GREY},
    {"stereo", "block, zncc", STEREO(KS_STEREO_BLOCK, KS_COST_ZNCC, .max_disparity = 63), EACH_DEPTH},
    {"stereo", "sgm, zncc", STEREO(.cost = KS_COST_ZNCC, .max_disparity = 31), GREY},
    {"stereo", "block, fragment", STEREO(KS_STEREO_BLOCK, .max_disparity = 31, .shader = KS_STEREO_SHADER_FRAGMENT), GREY},
    {"stereo", "block, zncc, fragment", STEREO(KS_STEREO_BLOCK, KS_COST_ZNCC, .max_disparity = 31, .shader = KS_STEREO_SHADER_FRAGMENT), {IMAGE(1, KS_U16)}},
    {"stereo", "refinement", refinement, &(ks_stereo_options){.max_disparity = 127, .cell_size = 1}, slant, MATCHES, FLOATS},
    {"stereo", "depth", depth, NULL, shift, ROUNDED, FLOATS},

    {"dwt", "cdf97", DWT(KS_WAVELET_CDF97, .shader = KS_DWT_SHADER_COMPUTE), ROUNDED, EACH_DEPTH},
    {"dwt", "cdf97, large", DWT(KS_WAVELET_CDF97, .shader = KS_DWT_SHADER_COMPUTE), ROUNDED, {{701, 523, 1, KS_F32}}},
    {"dwt", "int53", DWT(KS_WAVELET_INT53, .shader = KS_DWT_SHADER_COMPUTE), EXACT, GREY},
    {"dwt", "db4", DWT(KS_WAVELET_DB4), ROUNDED, FLOATS},
    {"dwt", "cdf97, split", DWT(KS_WAVELET_CDF97, .shader = KS_DWT_SHADER_SPLIT), ROUNDED, FLOATS},
    {"dwt", "cdf53, lut", DWT(KS_WAVELET_CDF53, .shader = KS_DWT_SHADER_LUT), ROUNDED, GREY},
    {"dwt", "volume", DWTN(.options = {KS_WAVELET_DB2}), ROUNDED, FLOATS},
    {"dwt", "volume, int53", DWTN(.options = {KS_WAVELET_INT53}), EXACT, {IMAGE(1, KS_I32)}},
    {"dwt", "volume, stationary", DWTN(.stationary = true), ROUNDED, FLOATS},
    {"dwt", "volume, antireflect", DWTN(.options = {KS_WAVELET_DB2}, .extension = KS_EXTEND_ANTIREFLECT), ROUNDED, FLOATS},
    {"dwt", "statistics, keep", bands, &(ks_dwt_options){0}, NULL, {.relative = 1e-4}, FLOATS},
    {"dwt", "picture", picture, &(ks_dwt_options){0}, NULL, ONE_LEVEL, FLOATS},

    {"denoise", "adaptive", denoise, &(ks_denoise_method){KS_DENOISE_ADAPTIVE}, shift, DENOISED(2e-4, 1e-3), EACH_DEPTH},
    {"denoise", "bayes", denoise, &(ks_denoise_method){KS_DENOISE_BAYES}, shift, DENOISED(2e-4, 1e-3), GREY},
    {"denoise", "best", ks_check_denoised_volume, NULL, shift, DENOISED(1e-3, 0.01), EACH_DEPTH},

    {"fft", "real", fft, NULL, NULL, {.absolute = 1e-3, .relative = 2e-6},
     {{1024, 60, 1, KS_F32}, {8, 2400, 1, KS_F32}}},
    {"fft", "complex", fft, NULL, NULL, {.absolute = 1e-3, .relative = 2e-6}, {{140, 37, 2, KS_F32}}},

    {"register", "shift", registration, MODEL(SHIFT), shift, MOTION, EACH_DEPTH},
    {"register", "shift, near a guess", near_a_guess, MODEL(SHIFT), shift, MOTION, GREY},
    {"register", "rigid", registration, MODEL(RIGID), turn, MOTION, GREY},
    {"register", "similarity", registration, MODEL(SIMILARITY), turn, MOTION, GREY},
    {"register", "homography", registration, MODEL(HOMOGRAPHY), turn, MOTION, GREY},
    {"register", "patches", patches, MODEL(SHIFT), shift, MOTION, {{2 * WIDTH, 2 * HEIGHT, 1, KS_U8}}},
    {"register", "without the camera's pattern", retry, &(ks_attempt_kind){KS_ATTEMPT_MUTED}, shift, {0.05, 0.01}, GREY},
    {"register", "by edges", retry, &(ks_attempt_kind){KS_ATTEMPT_EDGES}, shift, MOTION, GREY},

    {"flow", "field", flow, NULL, turn, VECTORS, EACH_DEPTH},

    {"stitch", "blend", blend, NULL, shift, ONE_LEVEL, EACH_DEPTH},
    {"stitch", "corrections", correct, NULL, shift, ONE_LEVEL, EACH_DEPTH},

    {"run", "programs", programs, usual_programs, NULL, {.relative = 1e-4}, {IMAGE(1, KS_U8), IMAGE(1, KS_F32)}},
    {"run", "doubles", programs, programs_in_doubles, NULL, ROUNDED, GREY},
    {0},
};
// clang-format on
