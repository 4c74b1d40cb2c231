/* Running the table of operations, with faults or without. */
#include "tests/support/operations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool is_thorough(void)
{
    return getenv("KASANE_TEST_THOROUGH") != NULL;
}

static bool is_wanted(const operation *row, ks_device device)
{
    const char *words = getenv("KASANE_TEST_OPERATION");
    if ((row->only && row->only != device) || (words && !strstr(row->name, words)))
        return false;
    return device == KS_DEVICE_CPU || !row->slow_on_gl || is_thorough();
}

const operation *next_operation(const operation *previous, ks_device device)
{
    const operation *const tables[] = {declared_operations(), image_operations, file_operations};
    bool passed = !previous;
    for (int i = 0; i < KS_COUNT(tables); i++) {
        for (const operation *row = tables[i]; row->name; row++) {
            if (passed && is_wanted(row, device))
                return row;
            passed |= row == previous;
        }
    }
    return NULL;
}

trial make_trial(const operation *kind, ks_context *context, int width, int height, int count)
{
    static int made;
    char name[32];
    snprintf(name, sizeof name, "trial%d-", made++);
    /* Tiles and frames are cut from further down. */
    const int rows = kind->counts && strcmp(kind->counts, "lines") != 0 ? count : 1;
    const ks_shape shape = {width + TRIAL_SHIFT, height + (rows - 1) * (height / 2), kind->channels,
                            KS_F32};
    trial job = {context, kind, noise_image(shape, 1, 255, 1), .count = count,
                 .prefix = scratch_path(name)};
    for (int i = 0; i < 2; i++)
        job.images[i] = ks_image_crop(&job.scene, i * TRIAL_SHIFT, 0, width, height);
    return job;
}

trial usual_trial(const operation *kind, ks_context *context)
{
    return make_trial(kind, context, 48, 32, 2);
}

void destroy_trial(trial *job)
{
    ks_image_destroy(&job->scene);
}

ks_status new_result(trial *job, ks_shape shape, ks_image **result)
{
    *result = &job->results[job->result_count++];
    **result = ks_image_wrap(job->scene.data, shape);
    return job->lacks_pixels ? KS_OK : ks_image_create(job->context, shape, *result);
}

void add_to_digest(trial *job, const void *bytes, size_t size)
{
    job->digest = ks_hash(job->digest, bytes, size);
}

ks_status run_trial(const operation *kind, trial *job)
{
    job->digest = KS_HASH_SEED;
    job->result_count = 0;
    const ks_status status = kind->run(job);
    for (ks_image *result = job->results; result < job->results + TRIAL_RESULTS; result++) {
        if (status == KS_OK && result->data)
            add_to_digest(job, result->data, ks_shape_bytes(result->shape));
        ks_image_destroy(result);
    }
    return status;
}

bool fail_allocation(ks_context *context, long nth)
{
    ks_memory *memory = &context->memory;
    const bool happened = memory->failing_request && memory->allocations >= memory->failing_request;
    memory->failing_request = nth ? memory->allocations + nth : 0;
    return happened;
}

static size_t memory_at_rest(ks_context *context)
{
    ks_context_release_cache(context);
    return context->memory.used;
}

long sweep_faults(const operation *kind, ks_context *context, fault *arm, ks_status status)
{
    trial job = usual_trial(kind, context);
    assert_ok(context, run_trial(kind, &job));
    const uint64_t digest = job.digest;
    const size_t at_rest = memory_at_rest(context);
    long nth = 1;
    for (;; nth++) {
        *context->message = '\0';
        arm(context, nth);
        const ks_status reported = run_trial(kind, &job);
        if (!arm(context, 0))
            break;
        const bool recovered = reported == KS_OK && (job.digest == digest || kind->approximates);
        if (!recovered && (reported != status || !*context->message))
            fail_msg("%s, fault %ld: status %d, '%s'", kind->name, nth, reported, context->message);
        if (run_trial(kind, &job) != KS_OK || job.digest != digest)
            fail_msg("%s goes wrong after fault %ld: '%s'", kind->name, nth, context->message);
        if (memory_at_rest(context) != at_rest)
            fail_msg("%s leaks after fault %ld", kind->name, nth);
    }
    destroy_trial(&job);
    return nth - 1;
}
