/* How processor time and peak memory grow with ten times the pixels, tiles, frames or lines. */
#include "tests/support/operations.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

/* Ten times the work leaves the caches, and the FFT's n log n alone makes it 12. Growth as n^1.5
 * would make it 32. */
#define MOST_TIME 25.0
#define MOST_MEMORY 11.0

typedef struct cost {
    double seconds, bytes;
} cost;

/* The least of three runs, each in a new context. A program's C is compiled in the first. */
static cost measure(const operation *kind, int width, int height, int count)
{
    cost least = {INFINITY};
    trial job = make_trial(kind, NULL, width, height, count);
    for (int run = 0; run < 3; run++) {
        job.context = ks_context_create();
        job.context->options.device = KS_DEVICE_CPU;
        job.context->options.threads = 1;
        const clock_t start = clock();
        assert_ok(job.context, run_trial(kind, &job));
        least.seconds = fmin(least.seconds, (double)(clock() - start) / CLOCKS_PER_SEC);
        least.bytes = (double)ks_context_peak_memory(job.context);
        ks_context_destroy(job.context);
    }
    destroy_trial(&job);
    return least;
}

static bool report(const operation *kind, const char *what, cost usual, cost tenfold)
{
    const double time = tenfold.seconds / usual.seconds;
    const double memory = tenfold.bytes / usual.bytes;
    const bool linear = time <= MOST_TIME && memory <= MOST_MEMORY;
    printf("%-30s %-7s %9.1f %6.1f %9.1f %6.1f%s\n", kind->name, what, 1e3 * usual.seconds, time,
           usual.bytes / (1 << 20), memory, linear ? "" : "  too steep");
    fflush(stdout);
    return linear;
}

static void everything_grows_linearly(void **state)
{
    bool linear = true;
    printf("%-30s %-7s %9s %6s %9s %6s\n", "operation", "10 times", "ms", "x", "MiB", "x");
    EACH_OPERATION (kind, KS_DEVICE_CPU) {
        linear &= report(kind, "pixels", measure(kind, 1200, 840, 2), measure(kind, 3840, 2625, 2));
        if (kind->counts)
            linear &=
                report(kind, kind->counts, measure(kind, 128, 96, 90), measure(kind, 128, 96, 900));
    }
    assert_true(linear);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(everything_grows_linearly)};
    return RUN_TESTS(tests);
}
