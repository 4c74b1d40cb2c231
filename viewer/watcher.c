#include "viewer/watcher.h"
#include "viewer/settings.h"

#include <GLFW/glfw3.h>
#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    SAVED = IN_CLOSE_WRITE | IN_MOVED_TO
};

static void read_events(watcher *self)
{
    _Alignas(struct inotify_event) char bytes[4096];
    const ssize_t size = read(self->events, bytes, sizeof bytes);
    for (const char *next = bytes; next < bytes + (size > 0 ? size : 0);) {
        const struct inotify_event *event = (const void *)next;
        const char *name = event->len ? event->name : "";
        const bool is_shader = fnmatch("*.@(comp|frag|vert|glsl)", name, FNM_EXTMATCH) == 0;
        if (is_shader || is_program(name)) {
            atomic_fetch_add(is_shader ? &self->shader_edits : &self->program_edits, 1);
            glfwPostEmptyEvent();
        }
        next += sizeof *event + event->len;
    }
}

static void *watch(void *user)
{
    watcher *self = user;
    struct pollfd waits[] = {{self->stop, POLLIN}, {self->events, POLLIN}};
    while (!waits[0].revents)
        if (poll(waits, 2, -1) > 0 && waits[1].revents)
            read_events(self);
    return NULL;
}

bool start_watcher(watcher *self)
{
    self->events = inotify_init1(IN_CLOEXEC);
    self->stop = eventfd(0, EFD_CLOEXEC);
    return self->stop >= 0 && pthread_create(&self->thread, NULL, watch, self) == 0;
}

void stop_watcher(watcher *self)
{
    eventfd_write(self->stop, 1);
    pthread_join(self->thread, NULL);
    close(self->stop);
    close(self->events);
}

bool watch_shaders(watcher *self, const char *folder)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*/", folder);
    glob_t folders = {0};
    bool watching = glob(pattern, 0, NULL, &folders) == 0;
    for (size_t i = 0; i < folders.gl_pathc; i++)
        watching &= inotify_add_watch(self->events, folders.gl_pathv[i], SAVED) >= 0;
    globfree(&folders);
    return watching;
}

bool watch_program(watcher *self, const char *path)
{
    if (strcmp(self->program, path) == 0)
        return true;
    snprintf(self->program, sizeof self->program, "%s", path);
    char target[PATH_MAX];
    if (!realpath(path, target))
        memcpy(target, self->program, sizeof target);
    return inotify_add_watch(self->events, dirname(target), SAVED) >= 0;
}
