/* The witness harness, against faults that are planted in a result. */
#include "tests/support/witness.h"

#include <math.h>

/* Whether a row of zeros passes, after `count` of its `width` samples have become `value`. */
static bool passes(int width, int count, double value)
{
    const witness_tolerance allowed = {.absolute = 0.1, .outliers = 0.01, .outlier_size = 1};
    ks_image expected = test_image((ks_shape){width, 1, 1, KS_F64});
    ks_image actual = test_image((ks_shape){width, 1, 1, KS_F32});
    for (int x = 0; x < count; x++)
        set_sample(&actual, x, 0, 0, value);
    const long violations = find_violations(&actual, &expected, &allowed).count;
    ks_image_destroy(&expected);
    ks_image_destroy(&actual);
    return violations == 0;
}

static void outliers_are_few(void **state)
{
    assert_true(passes(1, 1, 0.05));
    assert_false(passes(1, 1, 0.5));
    assert_false(passes(99, 1, 0.5));
    assert_true(passes(250, 2, 0.5));
    assert_false(passes(250, 3, 0.5));
}

static void outliers_are_small(void **state)
{
    assert_true(passes(1000, 1, -1));
    assert_false(passes(1000, 1, -1.5));
    assert_false(passes(1000, 1, INFINITY));
    assert_false(passes(1000, 1, NAN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outliers_are_few),
        cmocka_unit_test(outliers_are_small),
    };
    return RUN_TESTS(tests);
}
