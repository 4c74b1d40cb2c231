#include "geo/gdal/load.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    OLDEST_SONAME = 30, /* GDAL 3.4; each minor version adds one */
    NEWEST_SONAME = 64,
};

#define DEFINE(name) __typeof__(ks_gdal_##name) ks_gdal_##name;
#define LOOK_UP(name) found = found && (*(void **)&ks_gdal_##name = dlsym(library, #name));

KS_EACH_GDAL_FUNCTION(DEFINE)

/* The builder's version first, which is usually the one that is there. */
static void *open_library(const char *path)
{
    if (path && *path)
        return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    void *library = dlopen(KS_GDAL_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    for (int number = NEWEST_SONAME; !library && number >= OLDEST_SONAME; number--) {
        char name[32];
        snprintf(name, sizeof name, "libgdal.so.%d", number);
        library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    }
    return library;
}

const char *ks_load_gdal(const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool loaded;
    static _Thread_local char failure[256];
    path = path ? path : getenv("KASANE_GDAL_LIBRARY");
    pthread_mutex_lock(&lock);
    if (!loaded) {
        void *library = open_library(path);
        bool found = library != NULL;
        KS_EACH_GDAL_FUNCTION(LOOK_UP)
        if (!found)
            snprintf(failure, sizeof failure, "%s",
                     library || (path && *path) ? dlerror() : "no GDAL 3.4 or later is installed");
        loaded = found;
    }
    const char *reason = loaded ? NULL : failure;
    pthread_mutex_unlock(&lock);
    return reason;
}
