/* What a CPU kernel sees: plain views, its parameters and scratch memory.
 *
 * A kernel is one function, compiled once for each instruction set. It is also called when the
 * graph is planned, with shapes but no pixels, so that its scratch is laid out in one place:
 *
 *     KS_CPU_KERNEL(blur)
 *     {
 *         const int threads = ks_job_threads(job, nanoseconds);
 *         const ks_per_thread rows = ks_scratch_per_thread(job, threads, row_bytes);
 *         if (job->planning)
 *             return;
 *         ...
 *
 * Any image may be the caller's, so its rows are neither aligned nor padded. The result must not
 * depend on the number of threads, and a region may get fewer than it asks for. */
#ifndef KS_CPU_REF_JOB_H
#define KS_CPU_REF_JOB_H

#include "core/image.h"
#include "core/isa.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/threads.h"

#include <stdatomic.h>

enum {
    KS_MAX_PORTS = 8
};

/* How a run learns that its caller wants it stopped. */
typedef struct ks_watch {
    bool (*interrupted)(void *user); /* or NULL */
    void *user;
    atomic_bool stopped;
} ks_watch;

static inline bool ks_interrupted(ks_watch *watch)
{
    if (watch->interrupted && !watch->stopped && watch->interrupted(watch->user))
        watch->stopped = true;
    return watch->stopped;
}

typedef struct ks_job {
    ks_image inputs[KS_MAX_PORTS]; /* masks arrive as inputs of their own */
    ks_image outputs[KS_MAX_PORTS];
    const void *params;
    int threads; /* the most that the kernel may use */
    bool planning;
    char *scratch;
    size_t scratch_used;
    ks_watch *watch; /* NULL while planning */
} ks_job;

typedef void ks_cpu_function(ks_job *job);

/* Whether an optional port is connected. This holds while planning too. */
static inline bool ks_present(const ks_image *port)
{
    return port->shape.width > 0;
}

/* How many threads repay waking, for work that takes about this long on one. It is all or one,
 * because OpenMP ends the threads that a smaller team leaves out, and the next pass would have to
 * start them again. */
static inline int ks_job_threads(const ks_job *job, double nanoseconds)
{
    const double worth_a_team = 30e3 + 0.5e3 * job->threads;
    return nanoseconds >= worth_a_team ? job->threads : 1;
}

/* Uninitialised memory for this run, aligned to KS_ALIGNMENT; NULL while planning. */
static inline void *ks_scratch(ks_job *job, size_t bytes)
{
    void *block = job->planning ? NULL : job->scratch + job->scratch_used;
    job->scratch_used += ks_round_up(bytes, KS_ALIGNMENT);
    return block;
}

typedef struct ks_per_thread {
    char *first;
    size_t stride;
} ks_per_thread;

static inline ks_per_thread ks_scratch_per_thread(ks_job *job, int threads, size_t bytes)
{
    const size_t stride = ks_round_up(bytes, KS_ALIGNMENT);
    return (ks_per_thread){ks_scratch(job, stride * threads), stride};
}

/* A kernel that can take seconds asks this before each task of its parallel region, and skips the
 * task. No later pass runs. Only the caller's own thread may make the callback. */
static inline bool ks_job_interrupted(const ks_job *job)
{
    return omp_get_thread_num() == 0 ? ks_interrupted(job->watch) : job->watch->stopped;
}

/* The calling thread's block. Call it inside the kernel's own parallel region. */
static inline void *ks_mine(ks_per_thread blocks)
{
    return blocks.first + blocks.stride * omp_get_thread_num();
}

/* Every external name in cpu_ref/ carries the instruction set that it was compiled for. A header
 * that shares a function between files says: #define ks_name KS_VARIANT(ks_name) */
#define KS_JOIN_(name, suffix) name##_##suffix
#define KS_JOIN(name, suffix) KS_JOIN_(name, suffix)
#define KS_VARIANT(name) KS_JOIN(name, KS_ISA_SUFFIX)

#define KS_CPU_KERNEL(name) void KS_VARIANT(ks_cpu_##name)(ks_job * job)

/* For the header beside the kernel, and for its ks_kernel descriptor. */
#define KS_DECLARE_VARIANT(name, suffix, ...) ks_cpu_function name##_##suffix;
#define KS_LIST_VARIANT(name, suffix, ...) name##_##suffix,
#define KS_CPU_DECLARE(name) KS_EACH_ISA(KS_DECLARE_VARIANT, ks_cpu_##name) _Static_assert(1, "")
#define KS_CPU_VARIANTS(name)                       \
    {                                               \
        KS_EACH_ISA(KS_LIST_VARIANT, ks_cpu_##name) \
    }

#endif
