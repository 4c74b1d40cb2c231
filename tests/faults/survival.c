/* What every operation survives: failing allocations, other threads, and extreme inputs. */
#include "tests/support/operations.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    THREADS = 8
};

static void each_allocation_fails_in_turn(void **state)
{
    ks_context *context = state_context(state);
    long faults = 0;
    EACH_OPERATION (kind, context->options.device) {
        faults += sweep_faults(kind, context, fail_allocation, KS_ERROR_MEMORY);
    }
    print_message("%ld allocations failed\n", faults);
    assert_true(faults > 0);
}

typedef struct worker {
    pthread_t thread;
    const operation *kind;
    trial job;
    ks_status status;
} worker;

static void *work(void *argument)
{
    worker *own = argument;
    own->status = run_trial(own->kind, &own->job);
    return NULL;
}

/* The threads also open OpenGL, and every operation then finds its contexts on new threads. */
static void eight_contexts_work_at_once(void **state)
{
    ks_context *usual = state_context(state);
    ks_context *contexts[THREADS];
    for (int i = 0; i < THREADS; i++) {
        contexts[i] = ks_context_create();
        contexts[i]->options = usual->options;
    }
    EACH_OPERATION (kind, usual->options.device) {
        trial alone = usual_trial(kind, usual);
        worker workers[THREADS];
        assert_ok(usual, run_trial(kind, &alone));
        for (int i = 0; i < THREADS; i++)
            workers[i] = (worker){.kind = kind, .job = usual_trial(kind, contexts[i])};
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(workers[i].thread, NULL);
        for (int i = 0; i < THREADS; i++) {
            assert_ok(contexts[i], workers[i].status);
            if (workers[i].job.digest != alone.digest)
                fail_msg("%s gives another result beside other threads", kind->name);
            destroy_trial(&workers[i].job);
        }
        destroy_trial(&alone);
    }
    for (int i = 0; i < THREADS; i++)
        ks_context_destroy(contexts[i]);
}

/* Any verdict will do, but for one that blames the machine. Destroys the trial. */
static void expect_verdict(const operation *kind, trial *job)
{
    const ks_status status = run_trial(kind, job);
    const char *message = job->context->message;
    if (status == KS_ERROR_DEVICE || status == KS_ERROR_MEMORY || (status && strchr(message, '\n')))
        fail_msg("%s on %s: %s", kind->name, ks_shape_describe(job->images->shape).text, message);
    destroy_trial(job);
}

static void thin_images_bring_nothing_down(void **state)
{
    static const int sizes[][2] = {{1, 1}, {1, 67}, {67, 1}};
    if (*(const ks_device *)*state == KS_DEVICE_GL && !is_thorough())
        skip(); /* each size has shaders of its own */
    ks_context *context = state_context(state);
    EACH_OPERATION (kind, context->options.device) {
        for (int i = 0; i < KS_COUNT(sizes); i++) {
            trial job = make_trial(kind, context, sizes[i][0], sizes[i][1], 2);
            expect_verdict(kind, &job);
        }
    }
}

static void extreme_values_bring_nothing_down(void **state)
{
    static const double values[] = {NAN, INFINITY, -FLT_MAX, 1e20, FLT_TRUE_MIN, 0};
    ks_context *context = state_context(state);
    EACH_OPERATION (kind, context->options.device) {
        for (int i = 0; i < 2 * KS_COUNT(values); i++) {
            trial job = usual_trial(kind, context);
            uint32_t random = i;
            EACH_PIXEL (&job.scene, x, y) {
                if (i % 2 || next_random(&random) < 0.05)
                    set_sample(&job.scene, x, y, 0, values[i / 2]);
            }
            expect_verdict(kind, &job);
        }
    }
}

/* The images claim far more pixels than they have, so reading them would crash. */
static void sizes_past_the_limits_are_refused_at_once(void **state)
{
    static const int sizes[][2] = {{KS_MAX_SIDE + 1, 2}, {2, KS_MAX_SIDE + 1}, {70000, 70000}};
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    EACH_OPERATION (kind, KS_DEVICE_CPU) {
        for (int i = 0; i < KS_COUNT(sizes); i++) {
            trial job = usual_trial(kind, context);
            job.lacks_pixels = true;
            job.scene.shape.width = job.scene.shape.height = INT_MAX;
            for (ks_image *image = job.images; image < job.images + 2; image++) {
                image->shape = (ks_shape){sizes[i][0], sizes[i][1], kind->channels, KS_F32};
                job.scene.stride = image->stride = (ptrdiff_t)ks_shape_row_bytes(image->shape);
            }
            if (run_trial(kind, &job) != KS_ERROR_LIMIT && strcmp(kind->name, "emit") != 0)
                fail_msg("%s: '%s'", kind->name, context->message);
            destroy_trial(&job);
        }
    }
    assert_true(ks_context_peak_memory(context) < 4 << 20);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(each_allocation_fails_in_turn),
        ON_BOTH_DEVICES(eight_contexts_work_at_once),
        ON_BOTH_DEVICES(thin_images_bring_nothing_down),
        ON_BOTH_DEVICES(extreme_values_bring_nothing_down),
        cmocka_unit_test(sizes_past_the_limits_are_refused_at_once),
    };
    return RUN_TESTS(tests);
}
