/* The three witnesses: a plain formula in double precision, the CPU kernels at every instruction
 * set, and the pixels read back from every shader form. One harness makes them agree.
 *
 * Each case runs on awkward sizes and strides with outputs and scratch poisoned first. The harness
 * also checks that inputs and the bytes between rows are untouched, that the number of threads
 * changes nothing, and that a second run of the plan allocates nothing and gives the same. */
#ifndef TESTS_SUPPORT_WITNESS_H
#define TESTS_SUPPORT_WITNESS_H

#include "graph/recipe.h"
#include "tests/support/support.h"

enum {
    WITNESS_PORTS = 6,
    WITNESS_FORMS = 4,
    WITNESS_SIZES = 10
};

typedef struct witness_size {
    int width, height;
} witness_size;

typedef struct witness_form {
    const char *name;
    int value; /* handed to `build` */
} witness_form;

typedef struct witness_tolerance {
    double absolute; /* 0: exact. NaN matches only NaN. */
    double relative; /* of the largest expected magnitude in the image; adds to `absolute` */
    /* Where a near tie decides, this share of the samples may differ by up to `outlier_size`. The
     * count is rounded down, so a small image may have none. */
    double outliers, outlier_size;
    /* How far a pixel is off, if its samples pack several numbers. */
    double (*outlier_error)(const ks_image *actual, const ks_image *expected, int x, int y);
} witness_tolerance;

typedef struct witness_case {
    const char *name;
    const void *params; /* handed to the three functions */
    /* Creates the inputs with test_image() and its kin. The harness frees them. */
    void (*make_inputs)(witness_size size, const void *params, ks_image inputs[]);
    /* Adds the passes under test, and sets the outputs to compare. */
    void (*build)(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[]);
    /* Fills `expected`, float64 images shaped like the outputs: use sample() and set_sample(). */
    void (*oracle)(const ks_image inputs[], const void *params, const ks_image expected[]);
    witness_tolerance tolerances[WITNESS_PORTS]; /* one for each output */
    witness_form forms[WITNESS_FORMS];           /* if none: one form, with the value 0 */
    witness_size sizes[WITNESS_SIZES]; /* if none: 1x1, 3x5, 64x1, 1x37, 257x131 and 1031x517 */
} witness_case;

/* The samples that break the tolerance; none if `actual` passes. `expected` is packed float64. */
image_difference find_violations(const ks_image *actual, const ks_image *expected,
                                 const witness_tolerance *allowed);

/* Runs each case as a cmocka test, and returns the exit status for main(). The environment can
 * narrow a run: KASANE_TEST_FILTER is a pattern of names, KASANE_TEST_DEVICE is cpu or gl. */
int run_witnesses(const witness_case cases[], int count);

#endif
