/* Every public operation as a row of one table, for the tests that hold for all of them: failures,
 * threads, extreme inputs and growth. Each of ks_operations has a row made for it. */
#ifndef TESTS_SUPPORT_OPERATIONS_H
#define TESTS_SUPPORT_OPERATIONS_H

#include "tests/support/support.h"

enum {
    TRIAL_RESULTS = 4,
    TRIAL_SHIFT = 2, /* pixels to the left, from the first image to the second */
};

typedef struct trial {
    ks_context *context;
    const struct operation *kind;
    ks_image scene;     /* float32 */
    ks_image images[2]; /* views of it */
    int count;          /* of what the operation counts */
    test_path prefix;   /* of its files */
    ks_image results[TRIAL_RESULTS];
    int result_count;
    bool lacks_pixels; /* the images claim more pixels than they have, and so do the results */
    uint64_t digest;   /* of all that the latest run gave */
} trial;

typedef struct operation {
    const char *name;
    ks_status (*run)(trial *job);
    int channels;
    const char *counts;        /* "tiles", "frames" or "lines", if it has a number of them */
    ks_device only;            /* KS_DEVICE_AUTO: both */
    bool approximates;         /* when it is short of memory, its result may differ a little */
    bool slow_on_gl;           /* its shaders take seconds to compile in software */
    const char *declared;      /* the name of a ks_operation that `run_declared` runs */
    const char *options[4][2]; /* names and values */
} operation;

/* Each ends with a zeroed row. */
extern const operation image_operations[], file_operations[];
const operation *declared_operations(void);

/* Whether KASANE_TEST_THOROUGH asks for what is too slow for every day. */
bool is_thorough(void);

/* Those that run on the device, one after another; NULL starts and ends the list.
 * KASANE_TEST_OPERATION narrows it to the names that contain that. */
const operation *next_operation(const operation *previous, ks_device device);
#define EACH_OPERATION(each, device) \
    for (const operation *(each) = NULL; ((each) = next_operation(each, device));)

/* Textured inputs of this size. Only run_trial() may be called on another thread. */
trial make_trial(const operation *kind, ks_context *context, int width, int height, int count);
trial usual_trial(const operation *kind, ks_context *context);
ks_status run_trial(const operation *kind, trial *job);
void destroy_trial(trial *job);

/* For the rows. A result is the trial's, and joins the digest when the run ends. */
ks_status new_result(trial *job, ks_shape shape, ks_image **result);
void add_to_digest(trial *job, const void *bytes, size_t size);

/* Makes the nth event of some kind fail, or none for 0. Says whether the last one that was armed
 * has happened. */
typedef bool fault(ks_context *context, long nth);
fault fail_allocation;

/* Runs the operation with each event failing in turn. Every time it must find another way or
 * report `status` with a message, leak nothing, and work afterwards as it does with no fault.
 * Returns how many failed. */
long sweep_faults(const operation *kind, ks_context *context, fault *arm, ks_status status);

#endif
