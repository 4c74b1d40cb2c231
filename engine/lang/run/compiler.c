/* Builds emitted C with the system's compiler, and keeps the result under a hash of all that went
 * into it. A library is built in a folder of its own and renamed into place, so concurrent runs
 * see it whole or not at all. */
#include "core/cache.h"
#include "core/process.h"
#include "core/text.h"
#include "io/files.h"
#include "lang/run/program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_WORDS = 64
};

#define COMMON_FLAGS \
    "-O2 -fopenmp -fPIC -shared -pipe -w -ffp-contract=off -fno-math-errno -fno-trapping-math"
#define AVX2_FLAGS "-mavx2 -mfma -mbmi -mbmi2"

static const char *const isa_flags[KS_ISA_COUNT] = {
    [KS_ISA_PORTABLE] = "",
    [KS_ISA_SSE42] = "-msse4.2",
    [KS_ISA_AVX2] = AVX2_FLAGS " -mtune=haswell",
    [KS_ISA_AVX512] = AVX2_FLAGS " -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi "
                                 "-mtune=icelake-server -mprefer-vector-width=512",
};

/* Code is loaded from here, so a folder that others could write to is not used. */
bool ks_private_path(const char *name, char *path)
{
    if (!ks_cache_path("programs/", path, PATH_MAX - NAME_MAX))
        return false;
    ks_make_parents(path);
    if (!ks_is_private(path, S_IFDIR) || access(path, W_OK) != 0)
        return false;
    ks_format(path + strlen(path), NAME_MAX, "%s", name);
    return true;
}

typedef struct build {
    ks_context *context;
    char command[1024];
    char folder[PATH_MAX], source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
} build;

static ks_status fail_compiling(const build *job, const char *compiler)
{
    char *log = NULL;
    ks_read_text(job->context, job->log, 1 << 20, &log);
    const char *cause = log && strstr(log, "error") ? strstr(log, "error") : log ? log : "";
    const ks_status status =
        ks_fail(job->context, KS_ERROR_UNSUPPORTED,
                "the C compiler '%s' failed; it must accept GCC's options and OpenMP: %.*s",
                compiler, (int)strcspn(cause, "\n"), cause);
    ks_free(log);
    return status;
}

static ks_status run_compiler(build *job)
{
    char *const tail[] = {job->source, "-o", job->library, "-lm", NULL};
    char *words[MOST_WORDS + sizeof tail / sizeof *tail];
    memcpy(words + ks_split_words(job->command, words, MOST_WORDS), tail, sizeof tail);

    const int log = open(job->log, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (log < 0)
        return ks_fail_system(job->context, "write", job->log);
    bool built;
    const int error = ks_run_tool(words, log, &built);
    close(log);
    if (error)
        return ks_fail(job->context, KS_ERROR_UNSUPPORTED,
                       "a program needs a C compiler to run on the CPU, but '%s' cannot be started "
                       "(%s): install GCC, set CC, or use --interpret or the gl device",
                       words[0], strerror(error));
    return built && chmod(job->library, S_IRWXU) == 0 ? KS_OK : fail_compiling(job, words[0]);
}

static ks_status compile(build *job, const char *source)
{
    FILE *file = fopen(job->source, "we");
    const bool written = file && fputs(source, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return ks_fail_system(job->context, "write", job->source);
    return run_compiler(job);
}

/* A library ends with a hash of itself: loading one that a crash has cut off would be fatal. */
static bool check_seal(const char *path, bool add)
{
    FILE *file = fopen(path, add ? "r+e" : "re");
    struct stat found;
    if (!file)
        return false;
    uint64_t hash = KS_HASH_SEED;
    uint64_t seal = 0;
    char block[4096];
    off_t left =
        fstat(fileno(file), &found) == 0 ? found.st_size - (add ? 0 : (off_t)sizeof seal) : 0;
    for (size_t got = 1; left > 0 && got; left -= (off_t)got) {
        got = fread(block, 1, left < (off_t)sizeof block ? (size_t)left : sizeof block, file);
        hash = ks_hash(hash, block, got);
    }
    const bool sound =
        add ? fseek(file, 0, SEEK_END) == 0 && fwrite(&hash, sizeof hash, 1, file) == 1
            : fread(&seal, sizeof seal, 1, file) == 1 && seal == hash;
    return fclose(file) == 0 && sound;
}

static ks_status build_and_load(build *job, const char *source, const char *kept, void **library)
{
    const char *temporary = getenv("TMPDIR");
    if (kept)
        ks_format(job->folder, PATH_MAX, "%s.XXXXXX", kept);
    else
        ks_format(job->folder, PATH_MAX, "%s/kasane.XXXXXX",
                  temporary && *temporary == '/' ? temporary : "/tmp");
    if (!mkdtemp(job->folder))
        return ks_fail_system(job->context, "create", job->folder);
    ks_format(job->source, PATH_MAX, "%s/program.c", job->folder);
    ks_format(job->library, PATH_MAX, "%s/program.so", job->folder);
    ks_format(job->log, PATH_MAX, "%s/log", job->folder);
    ks_status status = compile(job, source);
    if (status == KS_OK && !(*library = dlopen(job->library, RTLD_NOW | RTLD_LOCAL)))
        status =
            ks_fail(job->context, KS_ERROR_IO, "cannot load the compiled program: %s", dlerror());
    if (status != KS_OK || !kept || !check_seal(job->library, true) ||
        rename(job->library, kept) != 0)
        unlink(job->library);
    unlink(job->source);
    unlink(job->log);
    rmdir(job->folder);
    return status;
}

ks_status ks_build_library(ks_context *context, const char *source, ks_isa isa, void **library,
                           bool *cached)
{
    const char *compiler = getenv("CC");
    build job = {context};
    ks_format(job.command, sizeof job.command, "%.512s " COMMON_FLAGS " %s",
              compiler && compiler[strspn(compiler, " \t")] ? compiler : "cc", isa_flags[isa]);
    const uint64_t of_command = ks_hash(KS_HASH_SEED, job.command, strlen(job.command));
    char name[64];
    ks_format(name, sizeof name, "%016llx-%zx-%016llx.so",
              (unsigned long long)ks_hash(KS_HASH_SEED, source, strlen(source)), strlen(source),
              (unsigned long long)of_command);
    char path[PATH_MAX];
    const bool has_cache = ks_private_path(name, path);
    *library = has_cache && ks_is_private(path, S_IFREG) && check_seal(path, false)
                   ? dlopen(path, RTLD_NOW | RTLD_LOCAL)
                   : NULL;
    *cached = *library != NULL;
    return *cached ? KS_OK : build_and_load(&job, source, has_cache ? path : NULL, library);
}
