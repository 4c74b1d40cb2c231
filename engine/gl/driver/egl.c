/* Headless contexts: EGL's device platform, with no display server, configuration or surface. */
#include "gl/driver/driver.h"

#include <pthread.h>
#include <string.h>

enum {
    MAX_DEVICES = 64
};

typedef struct platform {
    PFNEGLQUERYDEVICESTRINGEXTPROC device_string;
    PFNEGLGETPLATFORMDISPLAYEXTPROC display_of;
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count;
} platform;

static bool inherited;

static void note_fork(void)
{
    inherited = true;
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

bool ks_egl_is_inherited(void)
{
    return inherited;
}

static bool list_devices(platform *egl)
{
    PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    egl->device_string =
        (PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
    egl->display_of =
        (PFNEGLGETPLATFORMDISPLAYEXTPROC)eglGetProcAddress("eglGetPlatformDisplayEXT");
    return query && egl->device_string && egl->display_of &&
           query(MAX_DEVICES, egl->devices, &egl->count) && egl->count > 0;
}

static bool declares_software(const platform *egl, int device)
{
    const char *extensions = egl->device_string(egl->devices[device], EGL_EXTENSIONS);
    return extensions && strstr(extensions, "EGL_MESA_device_software");
}

bool ks_renderer_is_software(const char *renderer)
{
    return strstr(renderer, "llvmpipe") || strstr(renderer, "softpipe") ||
           strstr(renderer, "SwiftShader");
}

/* In the terms of EGL_KHR_create_context: EGL 1.4 refuses the attributes that 1.5 added. */
static EGLContext create_context(EGLDisplay display, bool debug, bool told_of_resets)
{
    // clang-format off
    const EGLint attributes[] = {
        EGL_CONTEXT_MAJOR_VERSION_KHR, 4,
        EGL_CONTEXT_MINOR_VERSION_KHR, 3,
        EGL_CONTEXT_OPENGL_PROFILE_MASK_KHR, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT_KHR,
        EGL_CONTEXT_FLAGS_KHR, debug ? EGL_CONTEXT_OPENGL_DEBUG_BIT_KHR : 0,
        told_of_resets ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_KHR : EGL_NONE,
            EGL_LOSE_CONTEXT_ON_RESET_KHR,
        EGL_NONE,
    };
    // clang-format on
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
}

/* The display is never terminated: EGL shares it with every other user in the process. Unless it
 * is asked to tell of a reset, a driver carries on with garbage or ends the process. */
static bool create_on(const platform *egl, int device, bool debug, ks_egl_binding *created)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    EGLDisplay display = egl->display_of(EGL_PLATFORM_DEVICE_EXT, egl->devices[device], NULL);
    if (display == EGL_NO_DISPLAY || !eglInitialize(display, NULL, NULL))
        return false;
    const EGLenum callers_api = eglQueryAPI();
    eglBindAPI(EGL_OPENGL_API);
    EGLContext context = create_context(display, debug, true);
    if (context == EGL_NO_CONTEXT)
        context = create_context(display, debug, false);
    eglBindAPI(callers_api);
    *created = (ks_egl_binding){display, context};
    return context != EGL_NO_CONTEXT;
}

/* Mesa falls back to software on a display-only card without saying so beforehand. */
static bool renders_in_hardware(const ks_egl_binding *created)
{
    ks_egl_binding previous;
    if (!ks_egl_push(created, &previous))
        return false;
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    const bool hardware = renderer && !ks_renderer_is_software(renderer);
    ks_egl_pop(created, &previous);
    return hardware;
}

ks_status ks_egl_create(ks_context *context, bool hardware_only, ks_egl_binding *created)
{
    KS_TRY(ks_gl_check_installed(context, true));
    platform egl;
    if (!list_devices(&egl))
        return ks_fail(context, KS_ERROR_DEVICE,
                       "EGL finds no OpenGL device: install a GPU driver, or Mesa for software");
    const int chosen = context->options.gpu;
    if (chosen != KS_AUTO && chosen >= egl.count)
        return ks_fail(context, KS_ERROR_DEVICE,
                       "there is no gpu %d: EGL lists %d, numbered from 0", chosen, egl.count);

    for (int software_will_do = 0; software_will_do <= !hardware_only; software_will_do++) {
        for (int device = 0; device < egl.count; device++) {
            if ((chosen != KS_AUTO && device != chosen) ||
                (!software_will_do && declares_software(&egl, device)) ||
                !create_on(&egl, device, context->checks.gl_debug, created))
                continue;
            if (software_will_do || renders_in_hardware(created))
                return KS_OK;
            ks_egl_destroy(created);
        }
    }
    return ks_fail(context, KS_ERROR_DEVICE, "no %sdevice offers OpenGL 4.3",
                   hardware_only ? "hardware " : "");
}

void ks_egl_destroy(const ks_egl_binding *created)
{
    eglDestroyContext(created->display, created->context);
}

bool ks_egl_push(const ks_egl_binding *own, ks_egl_binding *previous)
{
    *previous = (ks_egl_binding){eglGetCurrentDisplay(), eglGetCurrentContext(),
                                 eglGetCurrentSurface(EGL_DRAW), eglGetCurrentSurface(EGL_READ),
                                 eglQueryAPI()};
    eglBindAPI(EGL_OPENGL_API);
    if (eglMakeCurrent(own->display, EGL_NO_SURFACE, EGL_NO_SURFACE, own->context))
        return true;
    eglBindAPI(previous->api);
    return false;
}

/* Releasing the context lets another thread make the next call. */
void ks_egl_pop(const ks_egl_binding *own, const ks_egl_binding *previous)
{
    eglMakeCurrent(own->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglBindAPI(previous->api);
    if (previous->context != EGL_NO_CONTEXT)
        eglMakeCurrent(previous->display, previous->draw, previous->read, previous->context);
}
