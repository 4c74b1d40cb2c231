#include "lang/run/libraries.h"

#include "core/cache.h"
#include "core/numbers.h"
#include "core/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FOLDER "programs/"

enum {
    MAX_CACHED_BYTES = 64 << 20
};

/* A cached library ends with a hash of itself: loading one that a crash has cut off would be fatal.
 */
typedef uint64_t checksum;

typedef struct contents {
    char *bytes; /* with space for a checksum after them; NULL if the file cannot be read */
    size_t size;
} contents;

static contents read_whole(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (contents){0};
    struct stat found;
    char *bytes = fstat(file, &found) == 0 ? malloc(found.st_size + sizeof(checksum)) : NULL;
    const bool is_whole = bytes && read(file, bytes, found.st_size) == found.st_size;
    close(file);
    if (is_whole)
        return (contents){bytes, found.st_size};
    free(bytes);
    return (contents){0};
}

/* Code is loaded from here, so a folder that others could write to is not used. */
bool ks_private_path(const char *name, char *path)
{
    if (!ks_cache_path(FOLDER, path, PATH_MAX - NAME_MAX))
        return false;
    ks_make_parents(path);
    if (!ks_is_private(path, S_IFDIR) || access(path, W_OK) != 0)
        return false;
    ks_format(path + strlen(path), NAME_MAX, "%s", name);
    return true;
}

/* dlopen() knows a library by its path, and descriptors are used again. So each load spells the
 * path in a way of its own. */
static void *load_descriptor(int file)
{
    static atomic_uint loads;
    char path[128] = "/proc/self/fd";
    char *end = path + strlen(path);
    for (unsigned bits = ++loads; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "/." : "/");
    ks_format(end, path + sizeof path - end, "/%d", file);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* The file itself is best, since profilers find its names. On a noexec mount it takes a copy. */
void *ks_load_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const int copy = library ? -1 : memfd_create("kasane-program", MFD_CLOEXEC);
    if (copy < 0)
        return library;
    const contents file = read_whole(path);
    if (file.bytes && write(copy, file.bytes, file.size) == (ssize_t)file.size)
        library = load_descriptor(copy);
    free(file.bytes);
    close(copy);
    return library;
}

static bool checksum_matches(const char *path)
{
    const contents file = read_whole(path);
    const size_t size = file.size - sizeof(checksum);
    const bool sound =
        file.size > sizeof(checksum) && memcmp(&(checksum){ks_hash(KS_HASH_SEED, file.bytes, size)},
                                               file.bytes + size, sizeof(checksum)) == 0;
    free(file.bytes);
    return sound;
}

void *ks_load_cached_library(const char *name)
{
    char path[PATH_MAX];
    if (!ks_private_path(name, path) || !ks_is_private(path, S_IFREG) || !checksum_matches(path))
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0); /* it is in use */
    return ks_load_library(path);
}

void ks_cache_library(const char *path, const char *name)
{
    char kept[PATH_MAX];
    if (!ks_private_path("", kept))
        return;
    const contents file = read_whole(path);
    if (!file.bytes)
        return;
    const size_t size = file.size + sizeof(checksum);
    memcpy(file.bytes + file.size, &(checksum){ks_hash(KS_HASH_SEED, file.bytes, file.size)},
           sizeof(checksum));
    ks_trim_folder(kept, "*.so*", MAX_CACHED_BYTES - (off_t)size);
    ks_format(kept, sizeof kept, FOLDER "%s", name);
    ks_cache_save(kept, file.bytes, size);
    free(file.bytes);
}
