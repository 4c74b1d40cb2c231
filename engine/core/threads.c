/* How many threads a parallel region gets. libgomp ends the process if it cannot make one, so we
 * make them first, and ask it only for those that we could have twice over. It keeps the latest
 * team of each calling thread, so this is needed only when a team grows. */
#include "core/threads.h"

#include "core/cgroup.h"
#include "core/numbers.h"

#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define TRUSTED_SECONDS 1.0 /* for which the outcome of a trial stands */

typedef struct kept_team {
    int size;
    pid_t last_member; /* the first to be ended, also by a smaller team of the host's */
    int tried, granted;
    long trial; /* its number */
    double trial_time;
} kept_team;

typedef struct trial_thread {
    pthread_t thread;
    pid_t id;
} trial_thread;

static _Thread_local kept_team kept = {.size = 1};
static pthread_mutex_t growing = PTHREAD_MUTEX_INITIALIZER; /* no two teams count on one place */
static pthread_rwlock_t counting = PTHREAD_RWLOCK_INITIALIZER;
static long trial_count;

/* A team's last member leaves its id here as it ends. Asking the kernel would slow each region. */
static _Atomic pid_t ended[1024];
static pthread_key_t is_last_member;

static _Atomic pid_t *ended_slot(pid_t id)
{
    return &ended[id % KS_COUNT(ended)];
}

static void note_end(void *value)
{
    (void)value;
    *ended_slot(gettid()) = gettid();
}

__attribute__((constructor(101))) static void create_key(void)
{
    pthread_key_create(&is_last_member, note_end);
}

__attribute__((destructor(101))) static void delete_key(void)
{
    pthread_key_delete(is_last_member);
}

static void *wait_to_be_counted(void *argument)
{
    ((trial_thread *)argument)->id = gettid();
    pthread_rwlock_rdlock(&counting);
    pthread_rwlock_unlock(&counting);
    return NULL;
}

/* OMP_STACKSIZE is in KiB, unless a letter follows. */
static void use_openmp_stack(pthread_attr_t *attributes)
{
    static const char units[] = "bkmg";
    const char *setting = getenv("OMP_STACKSIZE");
    setting = setting ? setting : getenv("GOMP_STACKSIZE");
    if (!setting)
        return;
    char *rest;
    const size_t number = strtoul(setting, &rest, 10);
    const char *unit = strchrnul(units, tolower(rest[strspn(rest, " ")]));
    pthread_attr_setstacksize(attributes, number << 10 * (*unit ? unit - units : 1));
}

/* How many more threads can exist at once, up to `most`. */
static int count_possible_threads(int most)
{
    trial_thread *trials = calloc(most, sizeof *trials);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    use_openmp_stack(&attributes);
    int made = 0;
    pthread_rwlock_wrlock(&counting);
    while (trials && made < most &&
           !pthread_create(&trials[made].thread, &attributes, wait_to_be_counted, &trials[made]))
        made++;
    pthread_rwlock_unlock(&counting);
    for (int i = 0; i < made; i++) {
        pthread_join(trials[i].thread, NULL);
        /* Until it is gone, it counts against a limit on processes. */
        while (tgkill(getpid(), trials[i].id, 0) == 0)
            sched_yield();
    }
    pthread_attr_destroy(&attributes);
    free(trials);
    return made;
}

/* Taking only half leaves memory for the job, and threads for the host. */
static int affordable_team(int size, int wanted)
{
    trial_count++;
    return size + count_possible_threads(2 * (wanted - size)) / 2;
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* Teams of several sizes that take turns are not tried each time, unless something may have taken
 * their place: another thread's team, or images in a limited address space. */
static int grant(int wanted)
{
    const bool is_fresh = kept.trial && omp_get_wtime() - kept.trial_time < TRUSTED_SECONDS;
    if (is_fresh && kept.granted < kept.tried)
        wanted = ks_min(wanted, kept.granted);
    if (wanted <= kept.size || (is_fresh && wanted <= kept.granted && kept.trial == trial_count &&
                                !is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)))
        return wanted;
    kept.tried = wanted;
    kept.granted = affordable_team(kept.size, wanted);
    kept.trial = trial_count;
    kept.trial_time = omp_get_wtime();
    return kept.granted;
}

#undef num_threads

static void form_team(int size)
{
    pid_t last_member = 0;
#pragma omp parallel num_threads(size)
    if (omp_get_thread_num() == omp_get_num_threads() - 1) {
        last_member = gettid();
        *ended_slot(last_member) = 0; /* ids are used again */
        pthread_setspecific(is_last_member, ended);
    }
    kept.size = size;
    kept.last_member = last_member;
}

int ks_team(int wanted)
{
    if (wanted <= 1 || omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    const bool is_nested = omp_get_level() > 0; /* such a team is made anew each time */
    if (kept.size > 1 && *ended_slot(kept.last_member) == kept.last_member)
        kept = (kept_team){.size = 1};
    if (is_nested || wanted != kept.size) {
        pthread_mutex_lock(&growing);
        wanted = is_nested ? affordable_team(1, wanted) : grant(wanted);
        if (!is_nested && wanted > 1 && wanted != kept.size)
            form_team(wanted);
        pthread_mutex_unlock(&growing);
    }
    if (!is_nested && wanted > 1)
        ks_adapt_spinning(wanted);
    return wanted;
}

int ks_default_threads(void)
{
    const int threads = omp_get_max_threads();
    const int quota = ks_own_cgroup_limits().cores;
    const bool is_chosen = threads <= quota || getenv("OMP_NUM_THREADS");
    return is_chosen || threads != omp_get_num_procs() ? threads : quota;
}

/* A child forked while libgomp has idle threads hangs in its first parallel region. */
static void before_fork(void)
{
    ks_pause_adapting();
    pthread_mutex_lock(&growing);
    omp_pause_resource_all(omp_pause_soft);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&growing);
    ks_resume_adapting();
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

void ks_prepare_for_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}
