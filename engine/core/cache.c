#include "core/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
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

typedef struct cached_file {
    const char *name;
    time_t changed;
    off_t bytes;
} cached_file;

static int newest_first(const void *a, const void *b)
{
    const time_t first = ((const cached_file *)a)->changed;
    const time_t second = ((const cached_file *)b)->changed;
    return (first < second) - (first > second);
}

static void trim_entries(int folder, struct dirent *entries[], int count, const char *pattern,
                         off_t most_bytes)
{
    cached_file *files = calloc(count, sizeof *files);
    if (!files)
        return;
    int matches = 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat found;
        if (fnmatch(pattern, name, 0) == 0 && fstatat(folder, name, &found, 0) == 0)
            files[matches++] = (cached_file){name, found.st_mtime, found.st_size};
    }
    qsort(files, matches, sizeof *files, newest_first);
    for (int i = 0; i < matches; i++)
        if ((most_bytes -= files[i].bytes) < 0)
            unlinkat(folder, files[i].name, 0);
    free(files);
}

void ks_trim_folder(const char *path, const char *pattern, off_t most_bytes)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    struct dirent **entries = NULL;
    const int count = scandirat(folder, ".", &entries, NULL, NULL);
    if (count > 0)
        trim_entries(folder, entries, count, pattern, most_bytes);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    close(folder);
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
