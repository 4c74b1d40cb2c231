/* libFuzzer's entry, for scripts/fuzz. FUZZ_TARGET names the target, and FUZZ_SECONDS is how much
 * processor time it gets: libFuzzer's own limits go by the clock, which a busy machine cheats. */
#include "tests/fuzz/targets.h"

#include <signal.h>
#include <time.h>

enum {
    MOST_SECONDS_AN_INPUT = 5
};

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const fuzz_target *chosen;
static timer_t patience;

static timer_t processor_timer(int signal_number)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal_number};
    timer_t timer;
    REQUIRE(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
    return timer;
}

static void start(timer_t timer, long seconds)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    const char *seconds = getenv("FUZZ_SECONDS");
    for (int i = 0; name && i < KS_COUNT(fuzz_targets); i++)
        if (strcmp(name, fuzz_targets[i].name) == 0)
            chosen = &fuzz_targets[i];
    REQUIRE(chosen);
    patience = processor_timer(SIGABRT);
    if (seconds) /* libFuzzer takes this signal as a request to finish */
        start(processor_timer(SIGUSR1), strtol(seconds, NULL, 10));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    start(patience, MOST_SECONDS_AN_INPUT);
    fuzz(chosen, bytes, size);
    return 0;
}
