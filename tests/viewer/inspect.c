/* What the viewer asks of the engine: the results of passes, and edited shaders. */
#include "gl/shader.h"
#include "tests/support/support.h"

#include <kasane/inspect.h>

#include <string.h>
#include <sys/stat.h>

static const ks_shape shape = {9, 5, 1, KS_F32};

static void any_result_can_be_read(void **state)
{
    ks_context *context = state_context(state);
    ks_image source = noise_image(shape, 0, 200, 1);
    ks_image last = test_image(shape);
    ks_image between = test_image(ks_shape_as(shape, 1, KS_U8));
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource input = ks_graph_input(graph, "source", &source);
    ks_graph_convert(graph, input, KS_I16);
    ks_graph_output(graph, ks_graph_convert(graph, ks_graph_convert(graph, input, KS_U8), KS_F32),
                    &last);

    ks_pass_result results[4];
    assert_int_equal(ks_graph_results(graph, results, 1), 1);
    assert_int_equal(ks_graph_results(graph, results, 4), 3);
    assert_string_equal(results[1].pass, "convert");
    ks_graph_output(graph, results[1].resource, &between);
    assert_ok(context, ks_graph_run(graph));
    assert_images_near(&between, &source, 0.5);

    assert_int_equal(ks_graph_results(graph, results, 4), 2);
    assert_int_equal(results[0].resource.shape.type, KS_U8);
    ks_graph_destroy(graph);
    ks_image_destroy(&source);
    ks_image_destroy(&last);
    ks_image_destroy(&between);
}

static void write_file(const char *name, const char *text)
{
    FILE *file = fopen(scratch_path(name).text, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* Makes the conversion's shader store an expression. */
static void edit(ks_context *context, const char *expression)
{
    mkdir(scratch_path("common").text, 0700);
    mkdir(scratch_path("image").text, 0700);
    for (const ks_shader_file *file = ks_shader_files; file->name; file++)
        if (strcmp(file->name, "common/prelude.glsl") == 0)
            write_file(file->name, file->text);
    write_file("image/new.glsl", expression);
    write_file("image/convert.comp", "OUTPUT(result);\nconst float value =\n"
                                     "#include \"image/new.glsl\"\n"
                                     ";\nvoid main() { store(result, ivec2(0), vec4(value)); }\n");
    assert_ok(context, ks_context_reload_shaders(context, scratch_path("").text));
}

static float convert_five(ks_context *context)
{
    uint8_t five = 5;
    float result = 0;
    const ks_image source = ks_image_wrap(&five, (ks_shape){1, 1, 1, KS_U8});
    const ks_image target = ks_image_wrap(&result, (ks_shape){1, 1, 1, KS_F32});
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource input = ks_graph_input(graph, "five", &source);
    ks_graph_output(graph, ks_graph_convert(graph, input, KS_F32), &target);
    assert_ok(context, ks_graph_run(graph));
    ks_graph_destroy(graph);
    return result;
}

static void the_last_good_shader_serves(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_GL);
    /* These shaders are broken on purpose: keep them from the validator. */
    context->checks.shader_compiled = NULL;
    ks_context_set_callbacks(context, &(ks_callbacks){0});
    assert_fails(context, ks_context_reload_shaders(context, scratch_path("absent").text),
                 KS_ERROR_IO, "absent");

    edit(context, "nonsense");
    assert_near(convert_five(context), 5, 0);
    assert_non_null(strstr(ks_context_shader_error(context), "image/convert.comp"));
    edit(context, "7.0");
    assert_near(convert_five(context), 7, 0);
    assert_null(ks_context_shader_error(context));
    edit(context, "7.0 +");
    assert_near(convert_five(context), 7, 0);
    assert_non_null(ks_context_shader_error(context));
    edit(context, "8.0");
    assert_near(convert_five(context), 8, 0);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(any_result_can_be_read),
        cmocka_unit_test(the_last_good_shader_serves),
    };
    return RUN_TESTS(tests);
}
