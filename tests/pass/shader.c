/* A user's own compute shader in a graph. */
#include "tests/support/support.h"

#include <kasane/pass.h>

static const char mixing[] = "\xef\xbb\xbf// As an editor saves it.\r\n"
                             "#version 430\r\n"
                             "INPUT(first); INPUT(second); OUTPUT(mixed); OUTPUT(place);\r\n"
                             "uniform vec2 weights;\r\n"
                             "uniform int offsets[3];\r\n"
                             "void main() {\r\n"
                             "    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);\r\n"
                             "    if (!inside(pixel, imageSize(mixed))) return;\r\n"
                             "    vec4 a = vec4(fetch(first, pixel)), b = fetch(second, pixel);\r\n"
                             "    store(mixed, pixel, weights.x * a + weights.y * b);\r\n"
                             "    store(place, pixel, ivec4(GROUP_X + offsets[pixel.x % 3]));\r\n"
                             "}\r\n";

static test_path save(const char *text)
{
    const test_path path = scratch_path("mine.comp");
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

/* With the default device, which would otherwise take the CPU for so small a job. */
static void mix(bool wants_places)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    context->options.device = KS_DEVICE_AUTO;
    ks_image first = noise_image((ks_shape){37, 11, 3, KS_U8}, 0, 255, 1);
    ks_image second = noise_image((ks_shape){37, 11, 3, KS_I16}, -999, 999, 2);
    ks_image mixed = test_image((ks_shape){37, 11, 3, KS_F32});
    ks_image places = test_image((ks_shape){37, 11, 1, KS_I32});
    const test_path path = save(mixing);

    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource floats = ks_graph_convert(graph, ks_graph_input(graph, "b", &second), KS_F32);
    const ks_shader_pass pass = {
        .path = path.text,
        .inputs = {{"first", ks_graph_input(graph, "a", &first)}, {"second", floats}},
        .outputs = {{"mixed", mixed.shape}, {"place", places.shape}},
        .uniforms = {{"weights", {2, -0.5}}, {"offsets", {-100, 7}}},
        .group = {16, 4},
    };
    ks_resource outputs[2];
    ks_graph_output(graph, ks_graph_shader(graph, &pass, outputs), &mixed);
    if (wants_places)
        ks_graph_output(graph, outputs[1], &places);
    assert_ok(context, ks_graph_run(graph));
    assert_int_equal(ks_graph_device(graph), KS_DEVICE_GL);

    for (int i = 0; i < 37 * 11 * 3; i++)
        assert_near(((float *)mixed.data)[i],
                    2 * ((uint8_t *)first.data)[i] - 0.5 * ((int16_t *)second.data)[i], 0);
    const int32_t *last_row = ks_image_row(&places, 10);
    for (int x = 0; wants_places && x < 37; x++)
        assert_int_equal(last_row[x], ((int[]){-84, 23, 16})[x % 3]);

    ks_graph_destroy(graph);
    ks_context_destroy(context);
    ks_image *images[] = {&first, &second, &mixed, &places};
    for (int i = 0; i < KS_COUNT(images); i++)
        ks_image_destroy(images[i]);
}

static void inputs_uniforms_and_outputs_reach_the_shader(void **state)
{
    mix(true);
}

static void an_output_may_go_unread(void **state)
{
    mix(false);
}

static void expect_failure(ks_context *context, const ks_shader_pass *pass, ks_status status,
                           const char *words)
{
    ks_image result = test_image((ks_shape){4, 4, 1, KS_F32});
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    ks_graph_output(graph, ks_graph_shader(graph, pass, NULL), &result);
    assert_fails(context, ks_graph_run(graph), status, words);
    ks_graph_destroy(graph);
    ks_image_destroy(&result);
}

static void mistakes_in_the_call_are_named(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    const test_path path = save("void main() {}");
    const ks_shader_output output = {"result", {4, 4, 1, KS_F32}};
    expect_failure(context, &(ks_shader_pass){path.text}, KS_ERROR_ARGUMENT, "an output");
    expect_failure(context, &(ks_shader_pass){"absent.comp", .outputs = {output}}, KS_ERROR_IO,
                   "absent.comp");
    expect_failure(context, &(ks_shader_pass){path.text, {{"source"}}, {output}}, KS_ERROR_ARGUMENT,
                   "'source'");
    expect_failure(context, &(ks_shader_pass){path.text, .outputs = {output}, .group = {8}},
                   KS_ERROR_ARGUMENT, "8x0");
    expect_failure(context, &(ks_shader_pass){path.text, .outputs = {output}}, KS_ERROR_ARGUMENT,
                   "mine.comp cannot run on the CPU");
}

static void mistakes_in_the_shader_are_named(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    ks_context_set_callbacks(context, &(ks_callbacks){0}); /* the driver is right to complain */
    context->checks.shader_compiled = NULL;
    const test_path path = save("OUTPUT(result);\nuniform float gain;\n"
                                "void main() { store(result, ivec2(0), vec4(gain)); }");
    const ks_shader_pass pass = {path.text, .outputs = {{"result", {4, 4, 1, KS_F32}}}};
    expect_failure(context, &pass, KS_ERROR_ARGUMENT, "'gain'");
    save("OUTPUT(result);\n\nvoid main() { misspelt(); }");
    expect_failure(context, &pass, KS_ERROR_DEVICE, "misspelt");
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_uniforms_and_outputs_reach_the_shader),
        cmocka_unit_test(an_output_may_go_unread),
        cmocka_unit_test(mistakes_in_the_call_are_named),
        cmocka_unit_test(mistakes_in_the_shader_are_named),
    };
    return RUN_TESTS(tests);
}
