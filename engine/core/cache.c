#include "core/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

bool ks_cache_path(const char *name, char *path, size_t size)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const bool has_cache = cache && *cache == '/';
    const char *root = has_cache ? cache : getenv("HOME");
    return root && *root &&
           snprintf(path, size, "%s%s/kasane/%s", root, has_cache ? "" : "/.cache", name) <
               (int)size;
}

void ks_make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

void ks_cache_save(const char *name, const void *bytes, size_t size)
{
    char path[PATH_MAX];
    char temporary[PATH_MAX + 8];
    if (!ks_cache_path(name, path, sizeof path))
        return;
    ks_make_parents(path);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    const bool written = write(file, bytes, size) == (ssize_t)size;
    if (close(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
}

bool ks_is_private(const char *path, mode_t kind)
{
    struct stat found;
    return stat(path, &found) == 0 && (found.st_mode & S_IFMT) == kind &&
           found.st_uid == geteuid() && !(found.st_mode & (S_IWGRP | S_IWOTH));
}

int ks_cache_lock(const char *name)
{
    char path[PATH_MAX];
    if (!ks_cache_path(name, path, sizeof path))
        return -1;
    ks_make_parents(path);
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    while (file >= 0 && flock(file, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return file;
}
