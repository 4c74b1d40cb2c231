#include "io/files.h"

#include <limits.h>
#include <string.h>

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
