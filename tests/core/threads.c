/* A process that may have few threads, and one whose threads queue for a core. */
#include "tests/support/operations.h"

#include "core/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int most_threads = INT_MAX;

static int count_threads(void)
{
    struct stat folder;
    return stat("/proc/self/task", &folder) == 0 ? (int)folder.st_nlink - 2 : 0;
}

/* As under a limit on processes, which would not hold for root. libgomp calls this one too. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
KS_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument)
{
    __typeof__(pthread_create) *create;
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    return count_threads() < most_threads ? create(thread, attributes, start, argument) : EAGAIN;
}

static void end_team(void)
{
    omp_pause_resource_all(omp_pause_soft);
    while (count_threads() > 1)
        sched_yield();
}

static void operations_make_do_with_the_threads_there_are(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_set_callbacks(context, &(ks_callbacks){0});
    EACH_OPERATION (kind, KS_DEVICE_CPU) {
        trial job = make_trial(kind, context, 301, 210, 2);
        context->options.threads = 1;
        assert_ok(context, run_trial(kind, &job));
        const uint64_t alone = job.digest;
        context->options.threads = 16;
        for (most_threads = 7; most_threads > 0; most_threads -= 6) {
            end_team();
            const ks_status status = run_trial(kind, &job);
            if (status != KS_OK && most_threads == 1) {
                /* A stream's reader and writer have threads of their own. */
                assert_fails(context, status, KS_ERROR_MEMORY, "cannot start a thread");
                continue;
            }
            assert_ok(context, status);
            if (job.digest != alone)
                fail_msg("%s gives another result within %d threads", kind->name, most_threads);
        }
        most_threads = INT_MAX;
        destroy_trial(&job);
    }
    ks_context_destroy(context);
}

static int size_of_team(int wanted)
{
    int size = 0;
#pragma omp parallel num_threads(wanted) reduction(+ : size)
    size++;
    return size;
}

static void *ask_for_teams(void *argument)
{
    int *sizes = argument;
    sizes[0] = size_of_team(6);
    omp_pause_resource_all(omp_pause_soft);
    while (count_threads() > 2)
        sched_yield();
    most_threads = 8;
    sizes[1] = size_of_team(30);
    most_threads = INT_MAX;
    return NULL;
}

/* On a new thread, which remembers no trial. */
static void a_team_is_whole_or_takes_half_of_what_is_left(void **state)
{
    int sizes[2] = {0};
    pthread_t thread = 0;
    end_team();
    assert_int_equal(pthread_create(&thread, NULL, ask_for_teams, sizes), 0);
    pthread_join(thread, NULL);
    assert_int_equal(sizes[0], 6);
    assert_int_equal(sizes[1], 1 + 6 / 2);
}

/* Whether the second thread goes to sleep while it waits a tenth of a millisecond for the first. */
static bool sleeps_at_a_barrier(void)
{
    struct rusage before;
    struct rusage after;
    atomic_bool is_waiting = false;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1) {
            getrusage(RUSAGE_THREAD, &before);
            is_waiting = true;
        }
        while (omp_get_thread_num() == 0 && (!is_waiting || usleep(100)))
            sched_yield();
#pragma omp barrier
        if (omp_get_thread_num() == 1)
            getrusage(RUSAGE_THREAD, &after);
    }
    return after.ru_nvcsw > before.ru_nvcsw;
}

/* Runs in a process that has no settings for OpenMP. Spinning threads may sleep too in the end, but
 * not time after time. */
static bool two_threads_on_one_core_stop_spinning(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    int naps = 0;
    for (int i = 0; i < 2000 && naps < 20; i++)
        naps = sleeps_at_a_barrier() && ks_is_spinning_curbed() ? naps + 1 : 0;
    ks_prepare_for_forks();
    const pid_t child = fork();
    if (child == 0)
        _exit(ks_is_spinning_curbed() || size_of_team(2) != 2);
    return naps == 20 && ks_reap(child) == 0;
}

static void a_busy_machine_needs_no_setting(void **state)
{
    if (omp_get_num_procs() < 2 || access("/proc/thread-self/schedstat", R_OK) != 0)
        skip_test();
    unsetenv("OMP_WAIT_POLICY");
    unsetenv("GOMP_SPINCOUNT");
    bool succeeded;
    ks_run_tool((char *[]){"/proc/self/exe", "busy", NULL}, STDERR_FILENO, &succeeded);
    assert_true(succeeded);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return !two_threads_on_one_core_stop_spinning();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_team_is_whole_or_takes_half_of_what_is_left),
        cmocka_unit_test(operations_make_do_with_the_threads_there_are),
        cmocka_unit_test(a_busy_machine_needs_no_setting),
    };
    return RUN_TESTS(tests);
}
