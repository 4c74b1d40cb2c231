/* What most tests need: contexts, images, and assertions on statuses and numbers. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "core/context.h"
#include "core/image.h"
#include "core/numbers.h"
#include "tests/oracles/samples.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The program's shared context for KS_DEVICE_CPU or KS_DEVICE_GL. It poisons storage, and any
 * complaint from the GL driver fails the program. Without OpenGL the test is skipped, unless CI
 * or KASANE_REQUIRE_GL is set: then it fails. */
ks_context *test_context(ks_device device);

/* The same, but new and the test's to destroy. */
ks_context *new_test_context(ks_device device);

/* The context that owns the images made here. */
ks_context *image_context(void);

bool device_is_wanted(ks_device device); /* by the build and KASANE_TEST_DEVICE */
void skip_test(void);
/* Under KASANE_GL_LIMITS=compute. Such a form is left out, and assert_ok() skips its test. */
bool was_refused_a_draw(const ks_context *context, ks_status status);
bool gl_is_usable(void); /* wanted and present; fails where it is required */

/* For cmocka: a test that runs once on each device and takes its context from state_context(). */
#define ON_BOTH_DEVICES(test)                                      \
    {#test " on cpu", test, NULL, NULL, (void *)&test_devices[0]}, \
    {                                                              \
#test " on gl", test, NULL, NULL, (void *)&test_devices[1] \
    }
extern const ks_device test_devices[2];
ks_context *state_context(void **state);

/* Runs an array of cmocka tests, narrowed by KASANE_TEST_FILTER. Fails if an image was leaked. */
#define RUN_TESTS(tests) run_tests_counted(tests, KS_COUNT(tests))
int run_tests_counted(const struct CMUnitTest tests[], int count);

#define assert_ok(context, call) expect_status(context, call, KS_OK, "", __FILE__, __LINE__)
/* The call fails with `status`, and the message contains `words`. */
#define assert_fails(context, call, status, words) \
    expect_status(context, call, status, words, __FILE__, __LINE__)
#define assert_near(actual, expected, tolerance) \
    expect_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
/* Equal sizes and channels, and samples within the tolerance. NaN matches only NaN. */
#define assert_images_near(actual, expected, tolerance) \
    expect_images_near(actual, expected, tolerance, __FILE__, __LINE__)

void expect_status(ks_context *context, ks_status actual, ks_status expected, const char *words,
                   const char *file, int line);
void expect_near(double actual, double expected, double tolerance, const char *what,
                 const char *file, int line);
void expect_images_near(const ks_image *actual, const ks_image *expected, double tolerance,
                        const char *file, int line);

typedef struct image_difference {
    long count;
    char first[128];
} image_difference;

image_difference compare_images(const ks_image *actual, const ks_image *expected, double tolerance);

/* Images to release with ks_image_destroy(). The same seed gives the same pixels. */
ks_image test_image(ks_shape shape); /* zeroed */
ks_image noise_image(ks_shape shape, double low, double high, uint32_t seed);
ks_image asset_image(const char *name); /* a file in assets/ */

/* Marks about this share of the pixels as missing, in a new mask. */
void add_random_mask(ks_image *image, double share, uint32_t seed);

/* Uniform in [0, 1). */
double next_random(uint32_t *state);

typedef struct test_path {
    char text[512];
} test_path;

test_path asset_path(const char *name);
test_path scratch_path(const char *name); /* in a private folder that is removed at exit */

#endif
