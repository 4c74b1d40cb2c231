/* What the witnesses do not reach on OpenGL: the tuned forms, the longest walks, the choice of
 * arithmetic, and the mending of a GPU's division. */
#include "core/text.h"
#include "graph/tuning.h"
#include "ops/stereo/volume.h"
#include "tests/oracles/stereo.h"
#include "tests/support/support.h"

#include <string.h>

/* Texture with a slanted disparity, in a type's own range. */
static void make_pair(ks_shape shape, double low, double high, ks_image pair[2])
{
    pair[0] = noise_image(shape, low, high, 1);
    pair[1] = noise_image(shape, low, high, 2);
    EACH_PIXEL (pair, x, y)
        for (int c = 0; c < shape.channels && x + 5 + y / 4 < shape.width; c++)
            set_sample(&pair[1], x, y, c, sample(&pair[0], x + 5 + y / 4, y, c));
}

static void assert_devices_agree(ks_context *gl, const ks_image pair[2], ks_stereo_options options,
                                 double share_that_may_differ)
{
    ks_context *contexts[2] = {gl, ks_context_create()};
    assert_non_null(contexts[1]);
    contexts[1]->options.device = KS_DEVICE_CPU;
    ks_image results[2];
    options.vertical_offset = 0;
    for (int i = 0; i < 2; i++) {
        results[i] = test_image(ks_shape_as(pair->shape, 1, KS_F32));
        assert_ok(contexts[i], ks_stereo(contexts[i], &pair[0], &pair[1], &results[i], &options));
    }
    const image_difference difference = compare_images(&results[0], &results[1], 1e-4);
    if ((double)difference.count > share_that_may_differ * ks_shape_pixels(pair->shape))
        fail_msg("%ld pixels differ: %s", difference.count, difference.first);
    ks_image_destroy(&results[0]);
    ks_image_destroy(&results[1]);
    ks_context_destroy(contexts[1]);
}

static void every_choice_that_tuning_can_make_is_right(void **state)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    const ks_knob *const knobs[] = {
        [KS_STEREO_SGM] = &ks_knob_stereo_paths, [KS_STEREO_BLOCK] = &ks_knob_stereo_tile};
    ks_image pair[2];
    make_pair((ks_shape){131, 35, 1, KS_U8}, 0, 255, pair);
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 70;
    options.quality = KS_STEREO_BEST;
    for (int method = 0; method < KS_COUNT(knobs); method++) {
        options.method = method;
        for (int candidate = 1; knobs[method]->candidates[candidate]; candidate++) {
            assert_ok(context, ks_tuning_choose(context, knobs[method], candidate));
            assert_devices_agree(context, pair, options, 0);
        }
        assert_ok(context, ks_tuning_choose(context, knobs[method], 0));
    }
    ks_image_destroy(&pair[0]);
    ks_image_destroy(&pair[1]);
}

static void the_largest_team_walks_a_long_row(void **state)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_image pair[2];
    make_pair((ks_shape){KS_MAX_DISPARITIES / 2 + 1, 1, 1, KS_U8}, 0, 255, pair);
    ks_stereo_options options = ks_stereo_defaults();
    options.min_disparity = -KS_MAX_DISPARITIES / 2;
    options.max_disparity = KS_MAX_DISPARITIES / 2 - 1;
    assert_devices_agree(context, pair, options, 0);
    ks_image_destroy(&pair[0]);
    ks_image_destroy(&pair[1]);
}

static int shaders_with_doubles;

static void count_doubles(const char *file, const char *source)
{
    char define[32];
    ks_format(define, sizeof define, "#define MEASURE %d\n", KS_ZNCC_FLOATING);
    shaders_with_doubles += strstr(source, define) != NULL;
}

/* Colours, and the means of a coarser level, are not whole. */
static void only_samples_beyond_16_bits_take_doubles(void **state)
{
    static const struct {
        ks_type type;
        int window;
        double low, high;
    } sources[] = {{KS_U8, 5, 0, 255},
                   {KS_U8, 21, 0, 255},
                   {KS_U16, 5, 0, 65535},
                   {KS_I16, 5, -32768, 32767},
                   {KS_F32, 5, 0, 1e-3}};
    ks_context *context = new_test_context(KS_DEVICE_GL);
    context->checks.shader_compiled = count_doubles;
    ks_stereo_options options = ks_stereo_defaults();
    options.method = KS_STEREO_BLOCK;
    options.cost = KS_COST_ZNCC;
    options.max_disparity = 19;
    options.coarse_levels = 1;
    for (int i = 0; i < KS_COUNT(sources); i++) {
        ks_image pair[2];
        make_pair((ks_shape){90, 40, 3, sources[i].type}, sources[i].low, sources[i].high, pair);
        options.window = sources[i].window;
        assert_devices_agree(context, pair, options, 0.01); /* costs near a half round either way */
        assert_int_equal(shaders_with_doubles > 0, sources[i].type == KS_F32);
        ks_image_destroy(&pair[0]);
        ks_image_destroy(&pair[1]);
    }
    ks_context_destroy(context);
}

/* The drivers of the tests divide exactly, so this shader spoils the estimate by up to 3 ULP. */
static void divide_roughly(ks_gl_pass *pass)
{
    const ks_shader_file *file = ks_shader_files;
    while (strcmp(file->name, "stereo/quotient.glsl") != 0)
        file++;
    static char text[4096];
    ks_format(
        text, sizeof text,
        "%sINPUT(operands);\nOUTPUT(quotients);\n"
        "void main()\n"
        "{\n"
        "    ivec2 pixel = ivec2(GLOBAL_ID.xy);\n"
        "    vec2 both = fetch(operands, pixel).xy;\n"
        "    float rough = intBitsToFloat(floatBitsToInt(both.x / both.y) + pixel.x %% 7 - 3);\n"
        "    store(quotients, pixel, mend_quotient(rough, both.x, both.y));\n"
        "}\n",
        file->text);
    ks_gl_add_sole_step(pass, &(ks_step){.compute = "divide.comp", .text = text});
}

static void a_rough_quotient_is_mended_to_the_last_bit(void **state)
{
    static const ks_kernel kernel = {"divide",
                                     {{"operands", KS_TYPE(KS_F32)}},
                                     {{"quotients", KS_TYPE(KS_F32)}},
                                     .gl = divide_roughly};
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_image operands = noise_image((ks_shape){256, 64, 2, KS_F32}, -4096, 4096, 1);
    ks_image quotients = test_image(ks_shape_as(operands.shape, 1, KS_F32));
    ks_image expected = test_image(quotients.shape);
    uint32_t seed = 2;
    EACH_PIXEL (&operands, x, y) {
        const float divisor = (float)ceil(pow(65536, next_random(&seed)));
        set_sample(&operands, x, y, 1, divisor);
        set_sample(&expected, x, y, 0, (float)sample(&operands, x, y, 0) / divisor);
    }
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_pass pass = {&kernel, .inputs = {ks_graph_input(graph, "operands", &operands)}};
    ks_graph_output(graph, ks_graph_apply(graph, &pass, quotients.shape), &quotients);
    assert_ok(context, ks_graph_finish(graph));
    assert_images_near(&quotients, &expected, 0);
    ks_image_destroy(&operands);
    ks_image_destroy(&quotients);
    ks_image_destroy(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_choice_that_tuning_can_make_is_right),
        cmocka_unit_test(the_largest_team_walks_a_long_row),
        cmocka_unit_test(only_samples_beyond_16_bits_take_doubles),
        cmocka_unit_test(a_rough_quotient_is_mended_to_the_last_bit),
    };
    return RUN_TESTS(tests);
}
