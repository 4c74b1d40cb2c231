/* llvmpipe runs every command to its end, so pixels cannot show a missing barrier. These tests look
 * at the barriers themselves. */
#include "gl/driver/driver.h"
#include "graph/gl_pass.h"
#include "tests/gl/intercept.h"
#include "tests/support/support.h"

#define BIT(route) (1u << (route))

static unsigned before(ks_barriers *barriers, ks_object_history *object, ks_route route,
                       bool writes)
{
    return ks_barriers_before(barriers, &(ks_use){object, route, writes}, 1);
}

static void a_store_needs_the_barrier_of_the_next_use_once(void **state)
{
    for (ks_route route = 0; route < KS_ROUTE_COUNT; route++) {
        ks_barriers barriers = {0};
        ks_object_history object = {0};
        assert_int_equal(before(&barriers, &object, KS_VIA_IMAGE, true), 0);
        assert_int_equal(before(&barriers, &object, route, false), BIT(route));
        assert_int_equal(before(&barriers, &object, route, false), 0);
    }
}

static void draws_and_uploads_are_ordered_by_opengl(void **state)
{
    ks_barriers barriers = {0};
    ks_object_history object = {0};
    assert_int_equal(before(&barriers, &object, KS_VIA_TEXTURE_TRANSFER, true), 0);
    assert_int_equal(before(&barriers, &object, KS_VIA_SAMPLER, false), 0);
    assert_int_equal(before(&barriers, &object, KS_VIA_FRAMEBUFFER, true), 0);
    assert_int_equal(before(&barriers, &object, KS_VIA_SAMPLER, false), 0);
}

static void a_store_waits_for_earlier_readers(void **state)
{
    ks_barriers barriers = {0};
    ks_object_history recycled = {0};
    assert_int_equal(before(&barriers, &recycled, KS_VIA_SAMPLER, false), 0);
    assert_int_equal(before(&barriers, &recycled, KS_VIA_IMAGE, true), BIT(KS_VIA_IMAGE));
}

static void a_barrier_covers_all_earlier_stores_and_no_later_one(void **state)
{
    ks_barriers barriers = {0};
    ks_object_history objects[3] = {0};
    before(&barriers, &objects[0], KS_VIA_IMAGE, true);
    before(&barriers, &objects[1], KS_VIA_IMAGE, true);
    const ks_use read_one_write_another[] = {{&objects[0], KS_VIA_SAMPLER},
                                             {&objects[2], KS_VIA_IMAGE, true}};
    assert_int_equal(ks_barriers_before(&barriers, read_one_write_another, 2), BIT(KS_VIA_SAMPLER));
    assert_int_equal(before(&barriers, &objects[1], KS_VIA_SAMPLER, false), 0);
    assert_int_equal(before(&barriers, &objects[2], KS_VIA_SAMPLER, false), BIT(KS_VIA_SAMPLER));
    ks_barriers_distrust(&barriers, &objects[0]);
    assert_int_equal(before(&barriers, &objects[0], KS_VIA_SAMPLER, false), BIT(KS_VIA_SAMPLER));
}

static GLbitfield issued[16];
static int issued_count;

static void GLAPIENTRY note_barrier(GLbitfield bits)
{
    issued[issued_count++ % KS_COUNT(issued)] = bits;
}

static void assert_issued(const GLbitfield expected[], int count)
{
    assert_int_equal(issued_count, count);
    assert_memory_equal(issued, expected, count * sizeof *expected);
    issued_count = 0;
}

static void a_graph_issues_exactly_the_barriers_that_it_needs(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    context->checks.poison = false;
    ks_image source = noise_image((ks_shape){8, 8, 1, KS_F32}, 0, 1, 1);
    ks_image result = test_image(source.shape);
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource between =
        ks_graph_convert(graph, ks_graph_input(graph, "source", &source), KS_F32);
    ks_graph_output(graph, ks_graph_convert(graph, between, KS_F32), &result);

    /* The second pass writes the texture that the first has read, and the readback attaches it. */
    const PFNGLMEMORYBARRIERPROC real = REAL(glMemoryBarrier);
    glMemoryBarrier = note_barrier;
    const GLbitfield between_passes =
        GL_TEXTURE_FETCH_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT;
    assert_ok(context, ks_graph_run(graph));
    assert_issued((const GLbitfield[]){between_passes, GL_FRAMEBUFFER_BARRIER_BIT}, 2);
    /* In the next run, the upload and the first pass meet what the last one left. */
    assert_ok(context, ks_graph_run(graph));
    assert_issued((const GLbitfield[]){GL_TEXTURE_UPDATE_BARRIER_BIT, between_passes,
                                       between_passes, GL_FRAMEBUFFER_BARRIER_BIT},
                  4);
    glMemoryBarrier = real;

    ks_graph_destroy(graph);
    ks_context_destroy(context);
    ks_image_destroy(&source);
    ks_image_destroy(&result);
}

static void add_faulty_step(ks_gl_pass *pass)
{
    const int fault = *(const int *)pass->params;
    const ks_step step = {
        .compute = "stereo/depth.comp",
        .bindings = {{"disparities", fault == 0 ? pass->outputs[0] : pass->inputs[0], KS_READ},
                     {"depths", fault == 1 ? pass->inputs[0] : pass->outputs[0], KS_WRITE}},
        .uniforms = {KS_UNIFORM("product", 1)},
    };
    ks_gl_add_step(pass, &step);
}

static void steps_that_a_real_gpu_would_not_forgive_are_refused(void **state)
{
    static const char *const complaints[] = {"feedback loop", "not the pass's to write",
                                             "uniform 'offset'"};
    static const ks_kernel faulty = {"faulty",
                                     {{"in", KS_ANY_TYPE}},
                                     {{"out", KS_ANY_TYPE}},
                                     sizeof(int),
                                     .gl = add_faulty_step};
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_image images[2] = {test_image((ks_shape){4, 4, 1, KS_F32}),
                          test_image((ks_shape){4, 4, 1, KS_F32})};
    for (int fault = 0; fault < KS_COUNT(complaints); fault++) {
        ks_graph *graph;
        assert_ok(context, ks_graph_create(context, &graph));
        const ks_pass pass = {&faulty, .inputs = {ks_graph_input(graph, "in", &images[0])},
                              .params = &fault};
        ks_graph_output(graph, ks_graph_apply(graph, &pass, images[1].shape), &images[1]);
        assert_fails(context, ks_graph_finish(graph), KS_ERROR_ARGUMENT, complaints[fault]);
    }
    ks_image_destroy(&images[0]);
    ks_image_destroy(&images[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_needs_the_barrier_of_the_next_use_once),
        cmocka_unit_test(draws_and_uploads_are_ordered_by_opengl),
        cmocka_unit_test(a_store_waits_for_earlier_readers),
        cmocka_unit_test(a_barrier_covers_all_earlier_stores_and_no_later_one),
        cmocka_unit_test(a_graph_issues_exactly_the_barriers_that_it_needs),
        cmocka_unit_test(steps_that_a_real_gpu_would_not_forgive_are_refused),
    };
    return RUN_TESTS(tests);
}
