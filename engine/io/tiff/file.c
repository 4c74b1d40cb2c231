#include "io/tiff/file.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static tmsize_t transfer(ks_tiff_file *file, char *bytes, tmsize_t size, bool writing)
{
    tmsize_t done = 0;
    while (done < size) {
        const off_t position = (off_t)file->position;
        const ssize_t count = writing
                                  ? pwrite(file->descriptor, bytes + done, size - done, position)
                                  : pread(file->descriptor, bytes + done, size - done, position);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0) {
            file->cut_off = !writing;
            file->system_error = count < 0 ? errno : 0;
            break;
        }
        done += count;
        file->position += count;
    }
    return done;
}

static tmsize_t on_read(thandle_t handle, void *bytes, tmsize_t size)
{
    return transfer(handle, bytes, size, false);
}

bool ks_tiff_read_bytes(ks_tiff_file *file, uint64_t offset, void *bytes, size_t size)
{
    file->position = offset;
    return transfer(file, bytes, (tmsize_t)size, false) == (tmsize_t)size;
}

bool ks_tiff_set_error(ks_tiff_file *file, const char *reason)
{
    snprintf(file->reason, sizeof file->reason, "%s", reason);
    return false;
}

static tmsize_t on_write(thandle_t handle, void *bytes, tmsize_t size)
{
    return transfer(handle, bytes, size, true);
}

static toff_t on_size(thandle_t handle)
{
    const ks_tiff_file *file = handle;
    struct stat facts;
    return fstat(file->descriptor, &facts) == 0 ? facts.st_size : 0;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    ks_tiff_file *file = handle;
    const uint64_t origin = whence == SEEK_END ? on_size(file) : file->position;
    file->position = whence == SEEK_SET ? offset : origin + offset;
    return file->position;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

static int on_map(thandle_t handle, void **base, toff_t *size)
{
    ks_tiff_file *file = handle;
    *size = file->map_size = on_size(file);
    *base = mmap(NULL, file->map_size, PROT_READ, MAP_SHARED, file->descriptor, 0);
    file->map = *base == MAP_FAILED ? NULL : *base;
    return file->map != NULL;
}

static void on_unmap(thandle_t handle, void *base, toff_t size)
{
    ((ks_tiff_file *)handle)->map = NULL;
    munmap(base, size);
}

void ks_tiff_forget_pages(const ks_tiff_file *file)
{
    if (file->map)
        madvise(file->map, file->map_size, MADV_DONTNEED);
}

/* Returning 1 keeps a message from libtiff's global handlers, which print. */
static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list arguments)
{
    (void)tiff;
    (void)module;
    ks_tiff_file *file = user;
    vsnprintf(file->reason, sizeof file->reason, format, arguments);
    return 1;
}

static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments)
{
    ks_tiff_file *file = user;
    const bool in_codec = module && (strcmp(module, "JPEGLib") == 0 || strstr(module, "Fax"));
    const bool chunks_unlisted = module && strcmp(module, "TIFFFetchStripThing") == 0;
    if (!file->corrupt && (in_codec || chunks_unlisted)) {
        on_error(tiff, user, module, format, arguments);
        const char *said = file->reason;
        file->corrupt = chunks_unlisted || strcasestr(said, "premature") ||
                        (strstr(said, "Corrupt JPEG") && !strstr(said, "extraneous"));
    }
    return 1;
}

#ifdef TIFFLIB_AT_LEAST /* since 4.5 */

static TIFF *open_with_handlers(ks_tiff_file *file, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        file->system_error = ENOMEM;
        return NULL;
    }
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    TIFF *tiff = TIFFClientOpenExt("TIFF", mode, file, on_read, on_write, on_seek, on_close,
                                   on_size, on_map, on_unmap, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else

/* Before that, as on Ubuntu 22.04, the handlers are the process's, so each message is routed by its
 * file. */
static struct {
    pthread_mutex_t lock;
    ks_tiff_file *open;
} files = {PTHREAD_MUTEX_INITIALIZER};

static bool is_ours(thandle_t handle)
{
    pthread_mutex_lock(&files.lock);
    const ks_tiff_file *file = files.open;
    while (file && file != handle)
        file = file->next;
    pthread_mutex_unlock(&files.lock);
    return file != NULL;
}

static void route_error(thandle_t handle, const char *module, const char *format, va_list arguments)
{
    if (is_ours(handle))
        on_error(NULL, handle, module, format, arguments);
}

static void route_warning(thandle_t handle, const char *module, const char *format,
                          va_list arguments)
{
    if (is_ours(handle))
        on_warning(NULL, handle, module, format, arguments);
}

static void forget(const ks_tiff_file *file)
{
    pthread_mutex_lock(&files.lock);
    ks_tiff_file **link = &files.open;
    while (*link && *link != file)
        link = &(*link)->next;
    if (*link)
        *link = file->next;
    pthread_mutex_unlock(&files.lock);
}

static TIFF *open_with_handlers(ks_tiff_file *file, const char *mode)
{
    pthread_mutex_lock(&files.lock);
    if (TIFFSetErrorHandlerExt(route_error) != route_error) {
        TIFFSetWarningHandlerExt(route_warning);
        TIFFSetErrorHandler(NULL);
        TIFFSetWarningHandler(NULL);
    }
    file->next = files.open;
    files.open = file;
    pthread_mutex_unlock(&files.lock);
    TIFF *tiff = TIFFClientOpen("TIFF", mode, file, on_read, on_write, on_seek, on_close, on_size,
                                on_map, on_unmap);
    if (!tiff)
        forget(file);
    return tiff;
}

#endif

bool ks_tiff_open(ks_tiff_file *file, int descriptor, const char *mode)
{
    *file = (ks_tiff_file){.descriptor = descriptor, .reason = "its structure is not sound"};
    file->tiff = open_with_handlers(file, mode);
    return file->tiff != NULL;
}

void ks_tiff_close(ks_tiff_file *file)
{
    file->descriptor = -1; /* libtiff would try to finish an abandoned directory */
    if (file->tiff)
        TIFFClose(file->tiff);
#ifndef TIFFLIB_AT_LEAST
    forget(file);
#endif
    file->tiff = NULL;
}
