/* How OpenMP's threads wait, in a program that has not said.
 *
 * libgomp spins for milliseconds at each barrier. That is the fastest way on a quiet machine, and
 * several times slower than sleeping on a busy one, where the thread that is waited for has no
 * core. Its settings are read before any of our code runs, but it hardly spins while it has more
 * threads than there are cores. So when a team has had to queue for cores, a second team is put to
 * sleep beside it for a while, to tip that count. */
#include "core/threads.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_BETWEEN_CHECKS 0.01
#define BUSY_SHARE 0.25  /* of the time in which a thread could run */
#define LEAST_QUEUED 2e6 /* nanoseconds; waking a thread takes far less */

/* Seconds until spinning gets another try. They double while the machine stays busy, so a brief
 * disturbance costs little, and so do the tries. */
#define SHORTEST_CURB 0.03
#define LONGEST_CURB 1.0

static bool host_has_chosen;
static int cores;

static struct {
    pthread_mutex_t lock;
    pthread_t thread;
    bool joinable;
    sem_t dismissed;
    int size;
    double seconds, end;
    atomic_bool present;
} sleepers = {PTHREAD_MUTEX_INITIALIZER, .seconds = SHORTEST_CURB};

/* At the time when libgomp reads them. */
__attribute__((constructor)) static void read_settings(void)
{
    host_has_chosen = getenv("GOMP_SPINCOUNT") || getenv("OMP_WAIT_POLICY");
    cores = omp_get_num_procs();
}

/* Since this thread last asked. The kernel's schedstat has its time on a core, and in the queue. */
static bool has_queued_long(void)
{
    static _Thread_local int64_t ran;
    static _Thread_local int64_t queued;
    char text[64] = "";
    const int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool is_known = read(file, text, sizeof text - 1) > 0;
    close(file);
    char *rest;
    const int64_t ran_since = strtoll(text, &rest, 10) - ran;
    const int64_t queued_since = strtoll(rest, NULL, 10) - queued;
    ran += ran_since;
    queued += queued_since;
    return is_known && queued_since > LEAST_QUEUED &&
           queued_since > BUSY_SHARE * (ran_since + queued_since);
}

/* libgomp keeps the team until this thread ends. */
static void *keep_sleepers(void *unused)
{
#pragma omp parallel num_threads(sleepers.size)
    {
#pragma omp barrier
    }
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    const int64_t nanoseconds = end.tv_nsec + (int64_t)(1e9 * sleepers.seconds);
    end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    sem_clockwait(&sleepers.dismissed, CLOCK_MONOTONIC, &end);
    sleepers.present = false;
    return unused;
}

static void dismiss_sleepers(void)
{
    if (!sleepers.joinable)
        return;
    sem_post(&sleepers.dismissed);
    pthread_join(sleepers.thread, NULL);
    sleepers.joinable = false;
}

static void curb_spinning(int team)
{
    const int free_cores = cores - team;
    if (free_cores < 0 || pthread_mutex_trylock(&sleepers.lock) != 0)
        return;
    if (!sleepers.present) {
        dismiss_sleepers();
        sem_init(&sleepers.dismissed, 0, 0);
        sleepers.size = free_cores + 2; /* libgomp does not count the thread that starts a team */
        const double now = omp_get_wtime();
        const bool stays_busy = now < sleepers.end + sleepers.seconds + SHORTEST_CURB;
        sleepers.seconds = stays_busy ? fmin(2 * sleepers.seconds, LONGEST_CURB) : SHORTEST_CURB;
        sleepers.end = now + sleepers.seconds;
        sleepers.present = true;
        sleepers.joinable = pthread_create(&sleepers.thread, NULL, keep_sleepers, NULL) == 0;
        if (!sleepers.joinable)
            sleepers.present = false;
    }
    pthread_mutex_unlock(&sleepers.lock);
}

bool ks_is_spinning_curbed(void)
{
    return sleepers.present;
}

#undef num_threads /* ks_team() is the caller */

/* Threads that sleep also queue as they wake, so only a time of spinning is judged. */
void ks_adapt_spinning(int team)
{
    static _Thread_local double last_check;
    static _Thread_local bool was_spinning;
    if (host_has_chosen || omp_get_wtime() - last_check < SECONDS_BETWEEN_CHECKS)
        return;
    const bool is_spinning = !sleepers.present;
    bool is_busy = false;
    if (is_spinning) {
#pragma omp parallel num_threads(team) reduction(|| : is_busy)
        is_busy = has_queued_long();
    }
    if (is_busy && was_spinning)
        curb_spinning(team);
    was_spinning = !sleepers.present && is_spinning;
    last_check = omp_get_wtime();
}

void ks_pause_adapting(void)
{
    pthread_mutex_lock(&sleepers.lock);
    dismiss_sleepers();
}

void ks_resume_adapting(void)
{
    pthread_mutex_unlock(&sleepers.lock);
}

/* No thread may be in this code when it is unloaded. */
__attribute__((destructor)) static void stop_adapting(void)
{
    ks_pause_adapting();
    ks_resume_adapting();
}
