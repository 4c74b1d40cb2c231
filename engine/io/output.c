/* Outputs that appear whole. The bytes go to a draft in the target's folder, which is renamed over
 * the target at the end. Where the file system allows, the draft has no name until then, so that
 * even a killed process leaves nothing behind. */
#include "core/numbers.h"
#include "io/files.h"
#include "io/sidecars.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40 /* as in the kernel */
};

struct ks_output {
    ks_context *context;
    FILE *stream;
    bool to_device; /* the target cannot be replaced, and is sent a copy of the draft */
    bool draft_has_name;
    char path[PATH_MAX];   /* as the caller gave it */
    char target[PATH_MAX]; /* where its links lead */
    char draft[PATH_MAX + 32];
};

/* Names such as /dev/stdout lead here: to a descriptor, whatever file is behind it. */
static bool is_descriptor(const char *path)
{
    return strncmp(path, "/proc/self/fd/", 14) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static bool follow_links(char *path)
{
    for (int hop = 0; hop < MAX_LINKS; hop++) {
        char link[PATH_MAX];
        const ssize_t length = is_descriptor(path) ? -1 : readlink(path, link, sizeof link);
        if (length <= 0)
            return true;
        const int start = link[0] == '/' ? 0 : ks_folder_length(path);
        if (start + length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(path + start, link, length);
        path[start + length] = '\0';
    }
    errno = ELOOP;
    return false;
}

static int create_draft(ks_output *output, mode_t mode)
{
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return -1;
    char folder[PATH_MAX];
    ks_folder_of(output->target, folder);
    snprintf(output->draft, sizeof output->draft, "%skasane-%016" PRIx64, folder, unique);

    int descriptor = -1;
    if (access("/proc/self/fd", X_OK) == 0)
        descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (descriptor < 0) {
        descriptor = open(output->draft, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        output->draft_has_name = descriptor >= 0;
    }
    return descriptor;
}

/* As far as this user and this file system may. */
static void inherit_permissions(int descriptor, const struct stat *earlier)
{
    mode_t mode = earlier->st_mode & ACCESSPERMS;
    if (fchown(descriptor, earlier->st_uid, earlier->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, earlier->st_gid) != 0)
        mode &= ~S_IRWXG | (mode & S_IRWXO) << 3; /* another group gets what everyone had */
    fchmod(descriptor, mode);
}

/* NULL, with errno set, on failure. */
static FILE *open_draft(ks_output *output)
{
    if (!follow_links(output->target))
        return NULL;
    struct stat earlier;
    const bool exists = stat(output->target, &earlier) == 0;
    if (exists ? access(output->target, W_OK) != 0 : errno != ENOENT)
        return NULL;
    if (exists && S_ISDIR(earlier.st_mode)) {
        errno = EISDIR;
        return NULL;
    }
    output->to_device = exists && (!S_ISREG(earlier.st_mode) || is_descriptor(output->target));
    if (output->to_device)
        return tmpfile();

    const int descriptor = create_draft(output, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (descriptor < 0)
        return NULL;
    if (exists)
        inherit_permissions(descriptor, &earlier);
    FILE *stream = fdopen(descriptor, "w+b");
    if (!stream)
        close(descriptor);
    return stream;
}

ks_status ks_output_open(ks_context *context, const char *path, ks_output **output)
{
    *output = NULL;
    ks_output *opened = ks_alloc_zeroed(context, 1, sizeof *opened);
    if (!opened)
        return KS_ERROR_MEMORY;
    opened->context = context;
    ks_status status = ks_keep_path(context, path, opened->path);
    if (status == KS_OK) {
        snprintf(opened->target, PATH_MAX, "%s",
                 ks_is_standard_stream(path) ? "/dev/stdout" : path);
        opened->stream = open_draft(opened);
        if (!opened->stream)
            status = ks_fail_system(context, "write", path);
    }
    if (status != KS_OK)
        return ks_output_close(opened, status);
    *output = opened;
    return KS_OK;
}

FILE *ks_output_stream(ks_output *output)
{
    return output->stream;
}

const char *ks_output_divert(ks_output *output)
{
    const char *suffix = strrchr(basename(output->target), '.');
    const int stem = suffix ? (int)(suffix - output->target) : (int)strlen(output->target);
    for (int number = 1; number == 1 || access(output->path, F_OK) == 0; number++)
        snprintf(output->path, PATH_MAX, "%.*s.partial%.0d%.16s", ks_min(stem, PATH_MAX - 64),
                 output->target, number > 1 ? number : 0, output->target + stem);
    return memcpy(output->target, output->path, PATH_MAX);
}

static bool send_to_device(ks_output *output)
{
    FILE *device = fopen(output->target, "abe");
    if (!device)
        return false;
    const bool sent =
        fseeko(output->stream, 0, SEEK_SET) == 0 && ks_copy_stream(output->stream, device);
    return fclose(device) == 0 && sent;
}

static bool replace_target(ks_output *output)
{
    if (!output->draft_has_name) {
        char unnamed[32];
        snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", fileno(output->stream));
        if (linkat(AT_FDCWD, unnamed, AT_FDCWD, output->draft, AT_SYMLINK_FOLLOW) != 0)
            return false;
        output->draft_has_name = true;
    }
    /* A network file system may report a full disk only on closing. */
    const bool closed = fclose(output->stream) == 0;
    output->stream = NULL;
    if (!closed || !ks_remove_sidecars(output->path) || !ks_remove_sidecars(output->target) ||
        rename(output->draft, output->target) != 0)
        return false;
    output->draft_has_name = false;
    return true;
}

static bool commit(ks_output *output)
{
    if (fflush(output->stream) != 0)
        return false;
    if (ferror(output->stream)) {
        errno = EIO; /* the first cause is no longer known */
        return false;
    }
    return output->to_device ? send_to_device(output) : replace_target(output);
}

ks_status ks_output_close(ks_output *output, ks_status status)
{
    if (!output)
        return status;
    if (status == KS_OK && !commit(output))
        status = ks_fail_system(output->context, "write", output->path);
    if (output->stream)
        fclose(output->stream);
    if (output->draft_has_name)
        unlink(output->draft);
    ks_free(output);
    return status;
}
