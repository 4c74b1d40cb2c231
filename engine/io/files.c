#include "io/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int ks_folder_length(const char *path)
{
    return (int)(basename(path) - path);
}

bool ks_has_suffix(const char *path, const char *suffix)
{
    if (!path || !suffix || strlen(path) < strlen(suffix))
        return false;
    return strcasecmp(path + strlen(path) - strlen(suffix), suffix) == 0;
}

bool ks_is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool ks_is_regular_file(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

void ks_folder_of(const char *path, char folder[PATH_MAX])
{
    snprintf(folder, PATH_MAX, "%.*s.", ks_folder_length(path), path);
}

int ks_transfer_at(int descriptor, int64_t position, void *bytes, size_t size, bool writing)
{
    for (size_t done = 0; done < size;) {
        char *rest = (char *)bytes + done;
        const off_t at = position + (off_t)done;
        const ssize_t count = writing ? pwrite(descriptor, rest, size - done, at)
                                      : pread(descriptor, rest, size - done, at);
        if (count == 0 || (count < 0 && errno != EINTR))
            return count ? errno : writing ? ENOSPC : KS_END_OF_FILE;
        done += count < 0 ? 0 : count;
    }
    return 0;
}

ks_status ks_check_written(ks_context *context, const char *path, int error)
{
    errno = error < 0 ? EIO : error;
    return error ? ks_fail_system(context, "write", path) : KS_OK;
}

long ks_integer_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? strtol(found + strlen(key), NULL, 10) : 0;
}

bool ks_copy_stream(FILE *source, FILE *target)
{
    char block[1 << 16];
    size_t size;
    while ((size = fread(block, 1, sizeof block, source)) > 0)
        if (fwrite(block, 1, size, target) != size)
            return false;
    return !ferror(source) && fflush(target) == 0;
}

int ks_coding_threads(const ks_context *context, size_t bytes)
{
    const size_t worth_waking = 128 << 10;
    return bytes < worth_waking ? 1 : ks_context_threads(context);
}
