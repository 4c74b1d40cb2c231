/* The checks of a driver: they leave no shader out, and none of them passes by default. */
#include "ops/check/check.h"
#include "gl/driver/driver.h"
#include "tests/gl/intercept.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

static bool is_covered(ks_context *context, const char *file)
{
    bool covers = false;
    for (const ks_case *kind = ks_cases; kind->operation && !covers; kind++)
        for (int i = 0; i < KS_CHECK_SHAPES && kind->shapes[i].width && !covers; i++)
            assert_ok(context,
                      ks_check_covers(context, (ks_check){kind, kind->shapes[i]}, file, &covers));
    return covers;
}

static void every_shader_is_covered(void **state)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    int uncovered = 0;
    for (const ks_shader_file *file = ks_shader_files; file->name; file++) {
        if ((strstr(file->name, ".comp") || strstr(file->name, ".frag")) &&
            !is_covered(context, file->name)) {
            print_error("no check runs %s\n", file->name);
            uncovered++;
        }
    }
    assert_int_equal(uncovered, 0);
    assert_true(is_covered(context, "program.comp"));
    assert_true(is_covered(context, "program_in_doubles.comp"));
    assert_false(is_covered(context, "unknown.comp"));
}

typedef struct tally {
    int checks, faults;
    bool speaks;
} tally;

static void count(void *user, const ks_check_outcome *outcome)
{
    tally *seen = user;
    seen->checks++;
    seen->faults += outcome->fault != NULL;
    if ((outcome->fault != NULL) == seen->speaks)
        print_error("%s: %s: %s\n", outcome->operation, outcome->name,
                    outcome->fault ? outcome->fault : "passed");
}

static void this_driver_passes(void **state)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    tally seen = {.speaks = true};
    assert_ok(context, ks_check_gl(context, NULL, count, &seen));
    assert_true(seen.checks > 0);
    assert_int_equal(seen.faults, 0);
    assert_fails(context, ks_check_gl(context, "stero", count, &seen), KS_ERROR_OPTION, " stereo ");
}

static PFNGLDISPATCHCOMPUTEPROC real_dispatch;
static PFNGLVIEWPORTINDEXEDFPROC real_viewport;

static void GLAPIENTRY dispatch_short(GLuint x, GLuint y, GLuint z)
{
    real_dispatch(x - 1, y, z);
}

static void GLAPIENTRY draw_short(GLuint index, GLfloat x, GLfloat y, GLfloat width, GLfloat height)
{
    real_viewport(index, x, y, width, height - 1);
}

static void a_driver_that_leaves_out_an_edge_fails_every_check(void **state)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    real_dispatch = REAL(glDispatchCompute);
    real_viewport = REAL(glViewportIndexedf);
    glDispatchCompute = dispatch_short;
    glViewportIndexedf = draw_short;
    tally seen = {0};
    const ks_status status = ks_check_gl(context, NULL, count, &seen);
    glDispatchCompute = real_dispatch;
    glViewportIndexedf = real_viewport;
    assert_ok(context, status);
    assert_int_equal(seen.faults, seen.checks);
}

int main(void)
{
    /* The outcomes must not reach the record that other tests share. */
    setenv("XDG_CACHE_HOME", scratch_path("cache").text, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shader_is_covered),
        cmocka_unit_test(this_driver_passes),
        cmocka_unit_test(a_driver_that_leaves_out_an_edge_fails_every_check),
    };
    return RUN_TESTS(tests);
}
