/* Programs through the C API: in a graph with other passes, and when memory runs out. */
#include "tests/support/support.h"

#include <kasane/program.h>

static const char scaled[] = "gain = 2 in 0..9;\n"
                             "side = 1 in 1..5;\n"
                             "(image)in > Scale > (image)out{\n"
                             "    (pixel)p@in{ p.V = gain * max(around(p, side, side)); }\n"
                             "}\n";

static ks_status build(ks_context *context, ks_program *program, const ks_image *source,
                       const ks_image *result, ks_graph **graph)
{
    KS_TRY(ks_graph_create(context, graph));
    const ks_resource wide =
        ks_graph_convert(*graph, ks_graph_input(*graph, "source", source), KS_U16);
    ks_graph_output(*graph, ks_graph_program(*graph, program, &wide), result);
    return ks_graph_run(*graph);
}

static void a_parameter_changes_between_runs(void **state)
{
    ks_context *context = state_context(state);
    ks_image source = noise_image((ks_shape){70, 5, 1, KS_U8}, 0, 255, 1);
    ks_image result = test_image((ks_shape){70, 5, 1, KS_U16});
    ks_program *program;
    ks_graph *graph = NULL;
    assert_ok(context, ks_program_parse(context, "scale.ksn", scaled, NULL, &program));
    assert_ok(context, build(context, program, &source, &result, &graph));
    const ks_program_info *info = ks_program_describe(program);
    assert_string_equal(info->inputs[0], "in");
    assert_false(info->parameters[0].fixed);
    assert_true(info->parameters[1].fixed);

    assert_ok(context, ks_program_set(program, "gain", 7));
    assert_fails(context, ks_program_set(program, "gain", 10), KS_ERROR_OPTION, "0 to 9");
    assert_ok(context, ks_graph_run(graph));
    for (int x = 0; x < 70; x++)
        assert_int_equal(((uint16_t *)ks_image_row(&result, 4))[x],
                         7 * ((uint8_t *)ks_image_row(&source, 4))[x]);
    ks_graph_destroy(graph);
    ks_program_destroy(program);
    ks_image_destroy(&source);
    ks_image_destroy(&result);
}

static ks_status raise_parameters(ks_task *task, ks_part part, const ks_image results[])
{
    return ks_program_set(task->user, part.plane ? "side" : "gain", 3);
}

/* One is read at run time, and the other is compiled in. */
static void parameters_change_between_planes(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    uint8_t given[3][2] = {{1, 5}, {1, 5}, {1, 5}};
    uint8_t made[3][2];
    const ks_stack_shape shape = {2, 1, 1, 1, 3, KS_U8};
    const ks_samples samples[] = {{given, {2, 0, 0, 2, 1}}, {made, {2, 0, 0, 2, 1}}};
    ks_stack *stacks[2];
    ks_program *program;
    ks_task *task;
    for (int i = 0; i < 2; i++)
        assert_ok(context, ks_stack_wrap(context, shape, &samples[i], &stacks[i]));
    assert_ok(context, ks_program_parse(context, "scale.ksn", scaled, NULL, &program));
    assert_ok(context, ks_task_create(context, ks_program_operation(program), NULL, &task));
    task->inputs[0] = stacks[0];
    task->results[0].sink = stacks[1];
    task->user = program;
    task->computed = raise_parameters;
    assert_ok(context, ks_task_run(task));
    assert_memory_equal(made, ((uint8_t[]){2, 10, 3, 15, 15, 15}), sizeof made);
    assert_true(*ks_program_explanation(program));
    ks_task_destroy(task);
    ks_program_destroy(program);
    for (int i = 0; i < 2; i++)
        ks_stack_close(stacks[i], KS_OK);
}

static ks_status add_masked(ks_context *context, const ks_image *const inputs[],
                            const ks_image *result)
{
    static const char text[] = "(image)a, (image)b > F > (image)out{\n"
                               "    (pixel)p@a{ p = p[1, 1] / 2 + b[p] / 2; }\n"
                               "}\n";
    ks_program_options options = ks_program_defaults();
    options.interpret = true;
    ks_program *program;
    ks_task *task = NULL;
    ks_status status = ks_program_parse(context, "add.ksn", text, &options, &program);
    if (status == KS_OK)
        status = ks_task_create(context, ks_program_operation(program), NULL, &task);
    if (status == KS_OK)
        status = ks_task_run_images(task, inputs, &result);
    ks_task_destroy(task);
    ks_program_destroy(program);
    return status;
}

/* A task may get by with tiles, and must then give the same. */
static void any_allocation_may_fail(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_image images[4];
    for (int i = 0; i < 4; i++) {
        images[i] = noise_image((ks_shape){30, 20, 1, KS_U8}, 0, 255, i + 1);
        add_random_mask(&images[i], 0.3, i + 1);
    }
    const ks_image *const inputs[] = {&images[0], &images[1]};
    assert_ok(context, add_masked(context, inputs, &images[2]));
    ks_context_release_cache(context);
    const size_t idle = context->memory.used;
    for (long request = 1; context->memory.allocations >= context->memory.failing_request;) {
        context->memory.failing_request = context->memory.allocations + request++;
        const ks_status status = add_masked(context, inputs, &images[3]);
        if (status == KS_OK)
            assert_images_near(&images[3], &images[2], 0);
        else
            assert_int_equal(status, KS_ERROR_MEMORY);
        ks_context_release_cache(context);
        assert_int_equal(context->memory.used, idle);
    }
    ks_context_destroy(context);
    for (int i = 0; i < 4; i++)
        ks_image_destroy(&images[i]);
}

static void an_error_has_its_place(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_program *program;
    assert_fails(
        context,
        ks_program_parse(context, "f.m", "function r = f(a)\n r = a + * 2;", NULL, &program),
        KS_ERROR_FORMAT, "f.m:2:10: expected a value");
    assert_string_equal(ks_program_diagnostic(program)->excerpt, " r = a + * 2;\n         ^\n");
    ks_program_destroy(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(a_parameter_changes_between_runs),
        cmocka_unit_test(parameters_change_between_planes),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(an_error_has_its_place),
    };
    return RUN_TESTS(tests);
}
