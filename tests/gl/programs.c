/* Programs: how many a context keeps, their binaries in the cache, and the pieces they run in. */
#include "core/cache.h"
#include "gl/driver/driver.h"
#include "graph/gl_pass.h"
#include "tests/gl/intercept.h"
#include "tests/support/support.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct job {
    int number; /* each has a program of its own */
    int width;
    double cpu_nanoseconds;
    bool whole; /* the shader numbers its invocations as OpenGL does, as a user's may */
} job;

static void count_on_gl(ks_gl_pass *pass)
{
    const job *params = pass->params;
    const ks_step step = {
        .compute = "count.comp",
        .text = "OUTPUT_BUFFER(uint, counts);\n"
                "void main() {\n"
                "#if WHOLE\n"
                "    counts[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x + uint(NUMBER);\n"
                "#else\n"
                "    counts[GLOBAL_ID.x] = GLOBAL_ID.x + uint(NUMBER);\n"
                "#endif\n"
                "}\n",
        .defines = {{"NUMBER", params->number}, {"WHOLE", params->whole}},
        .group = {1},
        .invocations = {params->width},
    };
    ks_gl_add_sole_step(pass, &step);
}

static ks_status count(ks_context *context, job params)
{
    static const ks_kernel kernel = {"count", .outputs = {{"counts", KS_TYPE(KS_U32)}},
                                     sizeof params, .gl = count_on_gl};
    ks_image counts = test_image((ks_shape){params.width, 1, 1, KS_U32});
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_pass pass = {&kernel, .outputs = {ks_graph_buffer(graph, "counts", counts.shape)},
                          &params, params.cpu_nanoseconds};
    ks_graph_add_pass(graph, &pass);
    ks_graph_output(graph, pass.outputs[0], &counts);
    const ks_status status = ks_graph_finish(graph);
    for (int x = 0; status == KS_OK && x < params.width; x++)
        assert_int_equal(sample(&counts, x, 0, 0), x + params.number);
    ks_image_destroy(&counts);
    return status;
}

static PFNGLLINKPROGRAMPROC real_link;
static PFNGLDISPATCHCOMPUTEPROC real_dispatch;
static int links, dispatches;

static void GLAPIENTRY link_program(GLuint program)
{
    links++;
    real_link(program);
}

static void GLAPIENTRY dispatch(GLuint x, GLuint y, GLuint z)
{
    dispatches++;
    real_dispatch(x, y, z);
}

static ks_context *counting_context(void)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    if (!real_link) {
        real_link = REAL(glLinkProgram);
        real_dispatch = REAL(glDispatchCompute);
        glLinkProgram = link_program;
        glDispatchCompute = dispatch;
    }
    links = dispatches = 0;
    return context;
}

static void long_work_goes_in_pieces(void **state)
{
    ks_context *context = counting_context();
    assert_ok(context, count(context, (job){0, 1000, .cpu_nanoseconds = 1e6}));
    assert_int_equal(dispatches, 1);
    assert_ok(context, count(context, (job){0, 1000, .cpu_nanoseconds = 1e9}));
    assert_int_equal(dispatches, 1 + 50);
    assert_ok(context, count(context, (job){0, 70000}));
    assert_ok(context, count(context, (job){0, 1000, 1e9, .whole = true}));
    assert_fails(context, count(context, (job){0, 70000, .whole = true}), KS_ERROR_LIMIT,
                 "too large for one dispatch");
    ks_context_destroy(context);
}

static void idle_programs_are_bounded_and_the_usual_one_stays(void **state)
{
    ks_context *context = counting_context();
    context->options.max_memory = 160 << 20; /* for 20 */
    assert_ok(context, count(context, (job){0, 8}));
    const ks_gl_program *usual = context->gl->programs;
    const GLuint name = usual->name;
    for (int number = 1; number < 50; number++) {
        assert_ok(context, count(context, (job){number, 8}));
        assert_ok(context, count(context, (job){0, 8}));
    }
    int kept = 0;
    const ks_gl_program *oldest = NULL;
    for (const ks_gl_program *each = context->gl->programs; each; each = each->next, kept++)
        oldest = each;
    assert_int_equal(kept, 21);
    assert_true(oldest && oldest == usual && oldest->name == name);
    ks_context_destroy(context);
}

static int links_in_a_new_context(void)
{
    ks_context *context = counting_context();
    assert_ok(context, count(context, (job){1234, 8}));
    ks_context_destroy(context);
    return links;
}

static void a_binary_is_reused_unless_it_is_damaged(void **state)
{
    if (!ks_gl_features_of(test_context(KS_DEVICE_GL)).program_binaries)
        skip();
    setenv("XDG_CACHE_HOME", scratch_path("binaries").text, 1);
    assert_int_equal(links_in_a_new_context(), 1);
    assert_int_equal(links_in_a_new_context(), 0);

    glob_t files;
    assert_int_equal(glob(scratch_path("binaries/kasane/shaders/*").text, 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 1);
    FILE *file = fopen(files.gl_pathv[0], "r+");
    assert_true(file && fseek(file, -20, SEEK_END) == 0 && fputs("damage", file) >= 0);
    fclose(file);
    globfree(&files);
    assert_int_equal(links_in_a_new_context(), 1);
    assert_int_equal(links_in_a_new_context(), 0);

    setenv("XDG_CACHE_HOME", "/dev/null/cache", 1);
    assert_int_equal(links_in_a_new_context(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_work_goes_in_pieces),
        cmocka_unit_test(idle_programs_are_bounded_and_the_usual_one_stays),
        cmocka_unit_test(a_binary_is_reused_unless_it_is_damaged),
    };
    return RUN_TESTS(tests);
}
