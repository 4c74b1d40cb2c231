/* The GLFW window. It sleeps until an event, a result, a saved file or the next frame wakes it. */
#include "viewer/compute/worker.h"
#include "viewer/events.h"
#include "viewer/session.h"
#include "viewer/watcher.h"

#include <GLFW/glfw3.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHUTDOWN_SECONDS 0.5

typedef struct desktop {
    session *run;
    GLFWwindow *window;
    worker worker;
    watcher watcher;
} desktop;

static void draw(desktop *desk)
{
    app *viewer = &desk->run->app;
    canvas *sheet = &viewer->canvas;
    glfwGetFramebufferSize(desk->window, &sheet->width, &sheet->height);
    glfwGetWindowContentScale(desk->window, &sheet->scale, NULL);
    if (!isnan(desk->run->options->scale))
        sheet->scale = (float)desk->run->options->scale;
    if (viewer->wants_screenshot) {
        viewer->notice_until = 0;
        draw_app(viewer);
        notify_failure(viewer, save_screenshot(viewer, NULL));
    }
    if (viewer->wants_copy) {
        const char *line = describe_command(viewer, false);
        glfwSetClipboardString(desk->window, line);
        fprintf(stderr, "%s\n", line);
        notify(viewer, "Copied the command line");
    }
    viewer->wants_screenshot = viewer->wants_copy = viewer->changed = false;
    draw_app(viewer);
    glfwSwapBuffers(desk->window);
}

static ks_status fail_in_glfw(invocation *call, const char *problem)
{
    const char *cause = "";
    glfwGetError(&cause);
    return fail(call, KS_ERROR_DEVICE,
                "%s (%s): to render without a window, give --frames N --screenshot FILE", problem,
                cause ? cause : "no cause given");
}

static void fit_to_screen(GLFWwindow *window)
{
    GLFWmonitor *screen = glfwGetPrimaryMonitor();
    int size[2];
    int space[2] = {0};
    glfwGetWindowSize(window, &size[0], &size[1]);
    if (screen)
        glfwGetMonitorWorkarea(screen, NULL, NULL, &space[0], &space[1]);
    for (int axis = 0; axis < 2; axis++)
        size[axis] = space[axis] > 0 && space[axis] < size[axis] ? space[axis] : size[axis];
    glfwSetWindowSize(window, size[0], size[1]);
}

static ks_status create_windows(desktop *desk)
{
    const session *run = desk->run;
    const bool by_screen = isnan(run->options->scale);
    const double scale = by_screen ? 1 : run->options->scale;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_CONTEXT_ROBUSTNESS, GLFW_LOSE_CONTEXT_ON_RESET);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, by_screen);
    desk->window = glfwCreateWindow((int)lround(run->width * scale),
                                    (int)lround(run->height * scale), "Kasane", NULL, NULL);
    if (desk->window)
        desk->worker.window = glfwCreateWindow(1, 1, "", NULL, desk->window);
    if (!desk->worker.window)
        return fail_in_glfw(run->app.call, "cannot open a window with OpenGL 4.3");
    if (!run->options->size)
        fit_to_screen(desk->window);
    listen_to(desk->window, &desk->run->app);
    return KS_OK;
}

static void notice_edits(desktop *desk)
{
    app *viewer = &desk->run->app;
    const settings *chosen = current_settings(viewer);
    const bool runs_program = chosen->mode->runs_program;
    if (runs_program && !watch_program(&desk->watcher, chosen->operands[0]))
        notify(viewer, "cannot watch the program for changes: %s", strerror(errno));
    const int shaders = desk->run->options->shaders ? atomic_load(&desk->watcher.shader_edits) : 0;
    const int programs = atomic_load(&desk->watcher.program_edits);
    if (shaders != viewer->job.shader_edits ||
        (runs_program && programs != viewer->job.program_edits))
        revise(viewer);
    viewer->job.shader_edits = shaders;
    viewer->job.program_edits = programs;
}

/* Files that were named but cannot be read end the program. Later failures are only shown. */
static ks_status serve(desktop *desk)
{
    app *viewer = &desk->run->app;
    const int first_revision = viewer->job.revision;
    double due = 0;
    while (!glfwWindowShouldClose(desk->window) && !viewer->wants_to_close) {
        viewer->now = glfwGetTime();
        const result *made = take_result(&desk->worker);
        if (made && made->error.in_input && made->revision == first_revision && !viewer->latest)
            return fail_with(viewer->call, &made->error);
        if (made)
            receive_result(viewer, made);
        KS_TRY(apply_flags(viewer));
        notice_edits(desk);
        if (viewer->wants_save && !viewer->busy && viewer->answered == viewer->job.revision) {
            notify_failure(viewer, ask_to_save(viewer, current_settings(viewer)->output));
            viewer->wants_save = false;
            viewer->changed = true;
        }
        const job *wanted = next_job(viewer);
        if (wanted)
            give_job(&desk->worker, wanted);
        /* A frame that falls due changes nothing until its result has come. */
        if (made || viewer->changed || (viewer->now >= due && !wanted))
            draw(desk);

        due = next_change(viewer);
        if (isinf(due))
            glfwWaitEvents();
        else
            glfwWaitEventsTimeout(fmax(due - glfwGetTime(), 1e-4));
    }
    return KS_OK;
}

/* A job cannot be interrupted, and may be waiting on a pipe for ever. Unless it writes a file, the
 * program can end without it. */
static void finish_work(desktop *desk)
{
    app *viewer = &desk->run->app;
    glfwHideWindow(desk->window);
    const double limit = glfwGetTime() + SHUTDOWN_SECONDS;
    while (desk->worker.busy && (glfwGetTime() < limit || *viewer->saving.target)) {
        const result *made = take_result(&desk->worker);
        if (made)
            receive_result(viewer, made);
        else
            glfwWaitEventsTimeout(SHUTDOWN_SECONDS / 10);
    }
    if (desk->worker.busy) {
        report_command(viewer);
        _Exit(print_report(viewer->call) == KS_OK ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    stop_worker(&desk->worker);
}

static ks_status run_threads(desktop *desk)
{
    invocation *call = desk->run->app.call;
    const char *shaders = desk->run->options->shaders;
    if (!start_watcher(&desk->watcher))
        return fail(call, KS_ERROR_MEMORY, "cannot start a thread");
    ks_status status = KS_OK;
    if (shaders && !watch_shaders(&desk->watcher, shaders))
        status = fail(call, KS_ERROR_IO, "cannot watch the folders of shaders in %s", shaders);
    else if (!start_worker(&desk->worker))
        status = fail(call, KS_ERROR_MEMORY, "cannot start a thread");
    if (status == KS_OK) {
        glfwShowWindow(desk->window);
        status = serve(desk);
        finish_work(desk);
    }
    stop_watcher(&desk->watcher);
    return status;
}

static ks_status run_windows(desktop *desk)
{
    session *run = desk->run;
    KS_TRY(create_windows(desk));
    glfwMakeContextCurrent(desk->worker.window);
    ks_status status = open_computing(run);
    if (status == KS_OK) {
        glfwMakeContextCurrent(desk->window);
        glfwSwapInterval(1);
        status = open_drawing(run);
        if (status == KS_OK)
            status = run_threads(desk);
        close_drawing(run);
        glfwMakeContextCurrent(desk->worker.window);
    }
    return close_computing(run, status);
}

ks_status show_window(session *run)
{
    if (!glfwInit())
        return fail_in_glfw(run->app.call, "there is no display");
    desktop desk = {run, .worker.bench = &run->bench};
    const ks_status status = run_windows(&desk);
    /* glfwTerminate() would also unload the driver, and all that it keeps would look leaked. */
    glfwDestroyWindow(desk.worker.window);
    glfwDestroyWindow(desk.window);
    return status;
}
