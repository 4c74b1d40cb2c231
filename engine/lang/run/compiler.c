/* Builds emitted C with the system's compiler, in a temporary folder. The result is cached under a
 * hash of all that went into it. */
#include "core/process.h"
#include "core/text.h"
#include "io/files.h"
#include "lang/run/libraries.h"
#include "lang/run/program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_WORDS = 64
};

#define COMMON_FLAGS                                                              \
    "-O2 -fopenmp-simd -fPIC -shared -pipe -w -ffp-contract=off -fno-math-errno " \
    "-fno-trapping-math"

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
                "the C compiler '%s' failed; it must accept GCC's options: %.*s", compiler,
                (int)strcspn(cause, "\n"), cause);
    ks_free(log);
    return status;
}

static ks_status run_compiler(build *job)
{
    char *const tail[] = {job->source, "-o", job->library, "-lm", NULL};
    char *words[MAX_WORDS + sizeof tail / sizeof *tail];
    memcpy(words + ks_split_words(job->command, words, MAX_WORDS), tail, sizeof tail);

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
    return built ? KS_OK : fail_compiling(job, words[0]);
}

static ks_status compile(build *job, const char *source)
{
    FILE *file = fopen(job->source, "we");
    const bool written = file && fputs(source, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return ks_fail_system(job->context, "write", job->source);
    return run_compiler(job);
}

/* Where the compiler puts its own files, or else in the cache. */
static ks_status make_folder(build *job)
{
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary == '/' ? temporary : "/tmp";
    ks_format(job->folder, PATH_MAX, "%s/kasane.XXXXXX", temporary);
    if (!mkdtemp(job->folder) && !(ks_private_path("XXXXXX", job->folder) && mkdtemp(job->folder)))
        return ks_fail_system(job->context, "create a folder in", temporary);
    ks_format(job->source, PATH_MAX, "%s/program.c", job->folder);
    ks_format(job->library, PATH_MAX, "%s/program.so", job->folder);
    ks_format(job->log, PATH_MAX, "%s/log", job->folder);
    return KS_OK;
}

static ks_status build_and_load(build *job, const char *source, const char *name, void **library)
{
    KS_TRY(make_folder(job));
    ks_status status = compile(job, source);
    if (status == KS_OK && !(*library = ks_load_library(job->library)))
        status =
            ks_fail(job->context, KS_ERROR_IO, "cannot load the compiled program: %s", dlerror());
    if (status == KS_OK)
        ks_cache_library(job->library, name);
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
              compiler && compiler[strspn(compiler, " \t")] ? compiler : "cc",
              ks_isas[isa].compiler_flags);
    char name[64];
    ks_format(name, sizeof name, "%016llx-%zx-%016llx.so",
              (unsigned long long)ks_hash(KS_HASH_SEED, source, strlen(source)), strlen(source),
              (unsigned long long)ks_hash(KS_HASH_SEED, job.command, strlen(job.command)));
    *library = ks_load_cached_library(name);
    *cached = *library != NULL;
    return *cached ? KS_OK : build_and_load(&job, source, name, library);
}
