/* What `auto` chooses, on a driver that reports as hardware. The software renderer gives the pixels
 * under another name, and the test says what each run took, so nothing depends on a clock. */
#include "gl/driver/driver.h"
#include "graph/record.h"
#include "tests/gl/intercept.h"
#include "tests/support/support.h"

#include <kasane/kasane.h>

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WIDTH = 96,
    HEIGHT = 64,
    CRASH_STATUS = 99,
    RUNS_FOR_A_START_UP = 13, /* 250 ms, at the 20 ms that a run forgoes below */
};

static struct world {
    double cpu_seconds, gl_seconds;
    enum {
        SOUND,
        IDLE,    /* it drops its dispatches */
        CRASHING /* in the first of them */
    } driver;
    int dispatches, binds, warnings;
    char warning[KS_MESSAGE_SIZE];
    char devices[256]; /* a letter for each run */
    ks_image left, right, disparity;
    ks_program *delay;
} world;

static PFNEGLGETPROCADDRESSPROC real_address_of;

static const GLubyte *GLAPIENTRY get_string(GLenum name)
{
    return name == GL_RENDERER ? (const GLubyte *)"A card" : REAL(glGetString)(name);
}

static const char *no_device_string(EGLDeviceEXT device, EGLint name)
{
    return "";
}

static __eglMustCastToProperFunctionPointerType address_of(const char *name)
{
    return strcmp(name, "eglQueryDeviceStringEXT") == 0
               ? (__eglMustCastToProperFunctionPointerType)no_device_string
               : real_address_of(name);
}

static EGLBoolean make_current(EGLDisplay display, EGLSurface draw, EGLSurface read,
                               EGLContext context)
{
    world.binds += context != EGL_NO_CONTEXT;
    return REAL(eglMakeCurrent)(display, draw, read, context);
}

static void GLAPIENTRY dispatch(GLuint x, GLuint y, GLuint z)
{
    world.dispatches++;
    if (world.driver == SOUND)
        REAL(glDispatchCompute)(x, y, z);
    if (world.driver == CRASHING)
        _exit(CRASH_STATUS);
}

/* The engine calls OpenGL and EGL through libepoxy's pointers, which a first call resolves. */
static void intercept_calls(void)
{
    eglGetProcAddress("glGetString");
    real_address_of = eglGetProcAddress;
    eglGetProcAddress = address_of;
    eglMakeCurrent = make_current;
    glGetString = get_string;
    glDispatchCompute = dispatch;
}

static double run_seconds(const ks_graph *graph)
{
    return ks_graph_device(graph) == KS_DEVICE_GL ? world.gl_seconds : world.cpu_seconds;
}

static void note_run(void *user, const ks_graph *graph)
{
    world.devices[strlen(world.devices)] = ks_graph_device(graph) == KS_DEVICE_GL ? 'g' : 'c';
}

static void note_warning(void *user, ks_log_level level, const char *message)
{
    if (level == KS_LOG_WARNING) {
        world.warnings++;
        snprintf(world.warning, sizeof world.warning, "%s", message);
    }
}

static ks_context *new_context(void)
{
    ks_context *context = ks_context_create();
    context->options.threads = 1;
    context->checks.run_seconds = run_seconds;
    ks_context_set_callbacks(context, &(ks_callbacks){note_warning, .graph_ran = note_run});
    memset(world.devices, 0, sizeof world.devices);
    world.dispatches = world.warnings = 0;
    return context;
}

/* A new cache, which knows only that this card's bus is fast. */
static void meet_card(double seconds_per_byte)
{
    static int caches;
    char name[32];
    snprintf(name, sizeof name, "cache%d", caches++);
    setenv("XDG_CACHE_HOME", scratch_path(name).text, 1);
    ks_context *context = new_test_context(KS_DEVICE_GL);
    ks_record_keep_figure(context, "trip", 1e-6);
    ks_record_keep_figure(context, "byte", seconds_per_byte);
    ks_record_make_latest(context);
    ks_context_destroy(context);
    world.cpu_seconds = 20e-3;
    world.gl_seconds = 1e-4;
    world.driver = SOUND;
}

static ks_stereo_options stereo_options(void)
{
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 127;
    options.vertical_offset = 0;
    return options;
}

static void match(ks_context *context, int calls)
{
    const ks_stereo_options options = stereo_options();
    for (int i = 0; i < calls; i++) {
        ks_image_fill_bytes(&world.disparity, 0);
        assert_ok(context,
                  ks_stereo(context, &world.left, &world.right, &world.disparity, &options));
        assert_near(sample(&world.disparity, WIDTH / 2, HEIGHT / 2, 0), 7, 0.3);
    }
}

/* The runs so far were so many on the CPU, so many on OpenGL, and so many on the CPU again. */
static void assert_runs(int before, int on_gl, int after)
{
    char expected[sizeof world.devices] = "";
    memset(expected, 'c', before + on_gl + after);
    memset(expected + before, 'g', on_gl);
    assert_string_equal(world.devices, expected);
}

static void a_single_call_leaves_opengl_closed(void **state)
{
    meet_card(1e-12);
    ks_context *context = new_context();
    match(context, 1);
    assert_runs(1, 0, 0);
    assert_null(context->gl);
    ks_context_destroy(context);
}

/* An image that has not moved gets a retry, which is another graph. */
static void a_call_of_several_graphs_binds_once(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    ks_context_set_callbacks(context, &(ks_callbacks){.graph_ran = note_run});
    memset(world.devices, 0, sizeof world.devices);
    world.driver = SOUND;
    world.binds = 0;
    ks_registration found;
    assert_ok(context, ks_register(context, &world.left, &world.left, NULL, &found));
    assert_runs(0, 2, 0);
    assert_int_equal(world.binds, 1);
    ks_context_destroy(context);
}

static void a_loop_moves_once_it_has_forgone_the_start_up(void **state)
{
    meet_card(1e-12);
    ks_context *context = new_context();
    match(context, RUNS_FOR_A_START_UP + 2);
    assert_runs(RUNS_FOR_A_START_UP - 1, 3, 0);
    assert_int_equal(world.warnings, 0);

    world.binds = world.dispatches = 0;
    match(context, 1);
    assert_int_equal(world.binds, 1);
    const int dispatches_of_a_call = world.dispatches;
    ks_context_destroy(context);

    /* The check is remembered. */
    context = new_context();
    match(context, RUNS_FOR_A_START_UP);
    const char *on_gl = strchr(world.devices, 'g');
    assert_non_null(on_gl);
    assert_int_equal(world.dispatches, dispatches_of_a_call * strlen(on_gl));
    ks_context_destroy(context);
}

static void a_job_that_is_mostly_transfer_stays(void **state)
{
    meet_card(20e-3 / (6 * WIDTH * HEIGHT)); /* as long as the CPU takes for the whole job */
    ks_context *context = new_context();
    match(context, 100);
    assert_runs(100, 0, 0);
    assert_null(context->gl);
    ks_context_destroy(context);
}

static void a_slower_gpu_is_left_and_remembered(void **state)
{
    meet_card(1e-12);
    world.gl_seconds = 30e-3;
    ks_context *context = new_context();
    match(context, 50);
    assert_runs(RUNS_FOR_A_START_UP - 1, 2, 49 - RUNS_FOR_A_START_UP);
    ks_context_destroy(context);

    context = new_context();
    match(context, 50);
    assert_runs(50, 0, 0);
    assert_null(context->gl);
    ks_context_destroy(context);
}

static void a_long_stream_starts_on_the_gpu(void **state)
{
    meet_card(1e-12);
    const ks_stereo_options options = stereo_options();
    for (int frames = 10; frames <= 10000; frames *= 1000) {
        ks_context *context = new_context();
        ks_graph *graph;
        assert_ok(context, ks_graph_create(context, &graph));
        ks_graph_expect_runs(graph, frames);
        const ks_resource left = ks_graph_input(graph, "left", &world.left);
        const ks_resource right = ks_graph_input(graph, "right", &world.right);
        ks_graph_output(graph, ks_graph_stereo(graph, left, right, &options).disparity,
                        &world.disparity);
        assert_ok(context, ks_graph_finish(graph));
        assert_runs(frames == 10, frames != 10, 0);
        ks_context_destroy(context);
    }
}

enum {
    FRAMES = 24,
    FRAME_SIDE = 400
};

static ks_status delay(void *user, ks_graph *graph, const ks_image frames[],
                       const ks_resource inputs[], ks_resource results[])
{
    results[0] = ks_graph_program(graph, world.delay, inputs);
    return KS_OK;
}

static void review(void *user, int frame, const ks_image results[])
{
    assert_int_equal(frame, (*(int *)user)++);
    assert_near(sample(results, 1, 1, 0), frame, 0);
    world.gl_seconds = frame < FRAMES / 2 ? 1e-4 : 1;
}

/* The CPU turns out slower than it was taken for, and later the GPU gets busy. */
static void a_stream_moves_there_and_back_and_loses_nothing(void **state)
{
    meet_card(1e-12);
    ks_context *context = new_context();
    ks_image frame = test_image((ks_shape){FRAME_SIDE, FRAME_SIDE, 1, KS_U8});
    for (int i = 0; i < FRAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "frame%02d.png", i);
        ks_image_fill_bytes(&frame, i + 1);
        assert_ok(context, ks_image_write(context, scratch_path(name).text, &frame));
    }
    ks_image_destroy(&frame);

    assert_ok(context, ks_program_parse(context, "delay.ksn",
                                        "(stream)in > Delay > (stream)out{ (image)frame@in{"
                                        " (image)last = previous(frame); (pixel)p@frame{"
                                        " p = median(around(last[p], 5, 5)); } } }",
                                        NULL, &world.delay));
    int reviewed = 0;
    int frames;
    ks_stream_job job = {.task = "delaying", .recipe = delay, .review = review, .user = &reviewed};
    assert_ok(context,
              ks_frame_source_open(context, scratch_path("frame%02d.png").text, &job.sources[0]));
    assert_ok(context, ks_stream_run(context, &job, &frames));
    assert_int_equal(reviewed, FRAMES);
    assert_runs(1, FRAMES / 2 + 2, FRAMES / 2 - 3); /* frames are reviewed one run late */
    ks_frame_source_close(job.sources[0]);
    ks_program_destroy(world.delay);
    ks_context_destroy(context);
}

static void a_driver_that_fails_its_check_is_not_used(void **state)
{
    meet_card(1e-12);
    world.driver = IDLE;
    for (int process = 0; process < 2; process++) {
        ks_context *context = new_context();
        match(context, 3 * RUNS_FOR_A_START_UP);
        assert_runs(3 * RUNS_FOR_A_START_UP, 0, 0);
        assert_int_equal(world.warnings, 1);
        assert_non_null(strstr(world.warning, "fails the check 'stereo: sgm"));
        assert_true((world.dispatches > 0) == (process == 0));
        ks_context_destroy(context);
    }
}

static void ignore_outcome(void *user, const ks_check_outcome *outcome)
{
}

static ks_device warp_guarded(void)
{
    ks_context *context = new_context();
    context->options.device = KS_DEVICE_GL;
    ks_context_guard_gl(context);
    ks_image moved = test_image(world.left.shape);
    assert_ok(context, ks_warp(context, &world.left, (double[]){1, 0, 7, 0, 1, 0}, &moved, NULL));
    assert_near(sample(&moved, 9, 9, 0), sample(&world.right, 9, 9, 0), 0);
    ks_image_destroy(&moved);
    ks_context_destroy(context);
    return *world.devices == 'g' ? KS_DEVICE_GL : KS_DEVICE_CPU;
}

static void a_full_check_replaces_what_is_remembered(void **state)
{
    meet_card(1e-12);
    world.driver = IDLE;
    assert_int_equal(warp_guarded(), KS_DEVICE_CPU);
    for (int round = 0; round < 2; round++) {
        world.driver = round == 0 ? SOUND : IDLE;
        ks_context *context = new_context();
        assert_ok(context, ks_check_gl(context, "warp", ignore_outcome, NULL));
        ks_context_destroy(context);
        world.driver = SOUND;
        assert_int_equal(warp_guarded(), round == 0 ? KS_DEVICE_GL : KS_DEVICE_CPU);
    }
}

static const char *own_path;

static int warp_in_a_process_that_crashes(void)
{
    const pid_t child = fork();
    if (child == 0) {
        execl(own_path, own_path, "crash", NULL);
        _exit(EXIT_FAILURE);
    }
    int outcome;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    return WEXITSTATUS(outcome);
}

static void a_driver_that_crashes_twice_is_not_met_again(void **state)
{
    for (int crashes = 1; crashes <= 2; crashes++) {
        meet_card(1e-12);
        for (int i = 0; i < crashes; i++)
            assert_int_equal(warp_in_a_process_that_crashes(), CRASH_STATUS);
        assert_int_equal(warp_guarded(), crashes == 1 ? KS_DEVICE_GL : KS_DEVICE_CPU);
        assert_int_equal(world.warnings, crashes - 1);
    }
}

static int make_images(void **state)
{
    world.left = test_image((ks_shape){WIDTH, HEIGHT, 1, KS_U8});
    world.right = test_image(world.left.shape);
    world.disparity = test_image((ks_shape){WIDTH, HEIGHT, 1, KS_F32});
    return ks_test_scene(image_context(), 0, 0, &world.left) != KS_OK ||
           ks_test_scene(image_context(), 7, 0, &world.right) != KS_OK;
}

static int destroy_images(void **state)
{
    ks_image_destroy(&world.left);
    ks_image_destroy(&world.right);
    ks_image_destroy(&world.disparity);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_images, destroy_images)

int main(int argc, char **argv)
{
    own_path = argv[0];
    intercept_calls();
    if (argc > 1) {
        make_images(NULL);
        test_context(KS_DEVICE_GL);
        world.driver = CRASHING;
        return warp_guarded();
    }
    const struct CMUnitTest tests[] = {
        TEST(a_single_call_leaves_opengl_closed),
        TEST(a_call_of_several_graphs_binds_once),
        TEST(a_loop_moves_once_it_has_forgone_the_start_up),
        TEST(a_job_that_is_mostly_transfer_stays),
        TEST(a_slower_gpu_is_left_and_remembered),
        TEST(a_long_stream_starts_on_the_gpu),
        TEST(a_stream_moves_there_and_back_and_loses_nothing),
        TEST(a_driver_that_fails_its_check_is_not_used),
        TEST(a_full_check_replaces_what_is_remembered),
        TEST(a_driver_that_crashes_twice_is_not_met_again),
    };
    return RUN_TESTS(tests);
}
