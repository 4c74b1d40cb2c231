/* Linked programs in the user's cache, so that a new process compiles nothing. The folder cannot
 * grow without end: a program's key chooses a set of files, and it replaces the oldest of those. */
#include "core/cache.h"
#include "gl/driver/driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SETS = 512,
    WAYS = 4,
    LARGEST_BINARY = 16 << 20
};

typedef struct binary {
    uint64_t key;
    uint64_t seal; /* a hash of the rest: a driver may crash on a damaged binary */
    uint32_t format, length;
    char bytes[];
} binary;

typedef struct place {
    char name[32];
    char path[PATH_MAX];
} place;

static bool find_place(uint64_t key, int way, place *found)
{
    snprintf(found->name, sizeof found->name, "shaders/%03x-%d", (unsigned)(key >> 32) % SETS, way);
    return ks_cache_path(found->name, found->path, sizeof found->path);
}

static uint64_t key_of(const ks_context *context, uint64_t text_hash)
{
    return ks_hash(context->gl->fingerprint, &text_hash, sizeof text_hash);
}

static uint64_t seal_of(const binary *kept)
{
    return ks_hash(KS_HASH_SEED, &kept->format, 2 * sizeof(uint32_t) + kept->length);
}

/* NULL unless the file holds this key, intact. */
static binary *read_binary(ks_context *context, int file, uint64_t key)
{
    binary head;
    if (pread(file, &head, sizeof head, 0) != sizeof head || head.key != key ||
        head.length > LARGEST_BINARY)
        return NULL;
    const ssize_t size = (ssize_t)sizeof head + head.length;
    binary *kept = ks_alloc(context, 1, size);
    if (kept && pread(file, kept, size, 0) == size && kept->seal == seal_of(kept))
        return kept;
    ks_free(kept);
    return NULL;
}

static bool load_from(ks_context *context, const char *path, uint64_t key, GLuint program)
{
    const int file = ks_is_private(path, S_IFREG) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    binary *kept = read_binary(context, file, key);
    close(file);
    GLint linked = GL_FALSE;
    if (kept) {
        glProgramBinary(program, kept->format, kept->bytes, (GLsizei)kept->length);
        /* A driver may have changed without saying so, and then refuses it. */
        if (glGetError() == GL_NO_ERROR)
            glGetProgramiv(program, GL_LINK_STATUS, &linked);
    }
    ks_free(kept);
    return linked;
}

bool ks_gl_load_binary(ks_context *context, GLuint program, uint64_t text_hash)
{
    const uint64_t key = key_of(context, text_hash);
    place each;
    for (int way = 0;
         context->gl->features.program_binaries && way < WAYS && find_place(key, way, &each); way++)
        if (load_from(context, each.path, key, program))
            return true;
    return false;
}

static bool find_oldest_place(uint64_t key, place *oldest)
{
    time_t earliest = 0;
    for (int way = 0; way < WAYS; way++) {
        place each;
        struct stat found;
        if (!find_place(key, way, &each))
            return false;
        const time_t written = stat(each.path, &found) == 0 ? found.st_mtime : 0;
        if (way == 0 || written < earliest) {
            earliest = written;
            *oldest = each;
        }
    }
    return true;
}

void ks_gl_save_binary(ks_context *context, GLuint program, uint64_t text_hash)
{
    const uint64_t key = key_of(context, text_hash);
    GLint length = 0;
    place oldest;
    if (context->gl->features.program_binaries && find_oldest_place(key, &oldest))
        glGetProgramiv(program, GL_PROGRAM_BINARY_LENGTH, &length);
    binary *kept =
        length > 0 && length <= LARGEST_BINARY ? ks_alloc(context, 1, sizeof *kept + length) : NULL;
    if (!kept)
        return;
    GLenum format = 0;
    glGetProgramBinary(program, length, &length, &format, kept->bytes);
    *kept = (binary){key, .format = format, .length = length};
    kept->seal = seal_of(kept);
    ks_cache_save(oldest.name, kept, sizeof *kept + length);
    ks_free(kept);
}
