/* The window's picture without a display: one headless context, and the jobs done in turn. */
#include "viewer/session.h"

#include <epoxy/egl.h>

#include <math.h>
#include <string.h>

enum {
    MAX_DEVICES = 64
};

static bool enter_device(EGLDeviceEXT device)
{
    /* The first pair is left out for a driver that cannot tell of a reset. */
    // clang-format off
    static const EGLint attributes[] = {
        EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_KHR, EGL_LOSE_CONTEXT_ON_RESET_KHR,
        EGL_CONTEXT_MAJOR_VERSION, 4,
        EGL_CONTEXT_MINOR_VERSION, 3,
        EGL_NONE,
    };
    // clang-format on
    EGLDisplay display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        return false;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    if (!context)
        context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes + 2);
    return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

/* EGL lists hardware before software. */
static ks_status enter_headless(invocation *call)
{
    const PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    const int chosen = call->state->settings.gpu;
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (query)
        query(MAX_DEVICES, devices, &count);
    for (int i = 0; i < count; i++)
        if ((chosen == KS_AUTO || chosen == i) && enter_device(devices[i]))
            return KS_OK;
    return fail(call, KS_ERROR_DEVICE, "%s OpenGL 4.3, which the viewer draws with",
                chosen == KS_AUTO ? "no EGL device offers" : "that gpu does not offer");
}

static void leave_headless(void)
{
    EGLDisplay display = eglGetCurrentDisplay();
    eglDestroyContext(display, eglGetCurrentContext());
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

static ks_status make_target(session *run)
{
    canvas *sheet = &run->app.canvas;
    sheet->scale = isnan(run->options->scale) ? 1 : (float)run->options->scale;
    sheet->width = (int)lroundf(run->width * sheet->scale);
    sheet->height = (int)lroundf(run->height * sheet->scale);
    GLuint pixels;
    glGenRenderbuffers(1, &pixels);
    glBindRenderbuffer(GL_RENDERBUFFER, pixels);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, sheet->width, sheet->height);
    glGenFramebuffers(1, &sheet->framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, sheet->framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, pixels);
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE)
        return KS_OK;
    return fail(run->app.call, KS_ERROR_LIMIT, "this GPU cannot draw a picture of %dx%d",
                sheet->width, sheet->height);
}

static ks_status render_frame(session *run)
{
    app *viewer = &run->app;
    viewer->playing = false;
    viewer->job_is_new = true;
    const result *made = do_job(&run->bench, next_job(viewer));
    if (made->error.status != KS_OK)
        return fail_with(viewer->call, &made->error);
    if (run->options->pass && !*made->probed.pass)
        return fail(viewer->call, KS_ERROR_OPTION, "no pass is called '%s'; --profile lists them",
                    run->options->pass);
    viewer->may_play = false;
    receive_result(viewer, made);
    KS_TRY(apply_flags(viewer));
    draw_app(viewer);
    return KS_OK;
}

/* A stream stays at its last frame, and ends the rendering. A stack that has only slices goes
 * through those. */
static ks_status render_frames(session *run)
{
    app *viewer = &run->app;
    const timeline *line = &viewer->timeline;
    KS_TRY(render_frame(run));
    const bool is_still = line->length == 1 && line->slices == 1;
    int *place = line->length == 1 ? &viewer->job.slice : &viewer->job.frame;
    for (int frame = 1; frame < run->options->frames; frame++) {
        const int length = line->length == 1 ? line->slices : line->length;
        if (!is_still && *place == length - 1)
            break;
        *place += !is_still;
        KS_TRY(render_frame(run));
    }
    return KS_OK;
}

/* As for the command, a result that is not reliable then makes the exit status 3. */
static ks_status save_result(session *run)
{
    app *viewer = &run->app;
    KS_TRY(ask_to_save(viewer, viewer->call->output));
    const result *saved = do_job(&run->bench, next_job(viewer));
    if (saved->error.status != KS_OK)
        return fail_with(viewer->call, &saved->error);
    receive_result(viewer, saved);
    if (*saved->error.message && strcmp(saved->error.message, viewer->error.message) != 0)
        warn(viewer->call, "%s", saved->error.message);
    viewer->call->unreliable = !saved->ok;
    return KS_OK;
}

static ks_status render(session *run)
{
    app *viewer = &run->app;
    KS_TRY(render_frames(run));
    if (*viewer->error.message)
        warn(viewer->call, "%s", viewer->error.message);
    if (viewer->call->output)
        KS_TRY(save_result(run));
    return run->options->screenshot ? save_screenshot(viewer, run->options->screenshot) : KS_OK;
}

static ks_status draw_offscreen(session *run)
{
    ks_status status = open_drawing(run);
    if (status == KS_OK)
        status = make_target(run);
    if (status == KS_OK)
        status = render(run);
    close_drawing(run);
    return status;
}

ks_status render_offscreen(session *run)
{
    KS_TRY(enter_headless(run->app.call));
    ks_status status = open_computing(run);
    if (status == KS_OK)
        status = draw_offscreen(run);
    status = close_computing(run, status);
    leave_headless();
    return status;
}
