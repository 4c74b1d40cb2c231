#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void expect_status(ks_context *context, ks_status actual, ks_status expected, const char *words,
                   const char *file, int line)
{
    const char *message = actual == KS_OK ? "" : ks_context_message(context);
    if (actual == expected && strstr(message, words))
        return;
    if (was_refused_a_draw(context, actual))
        skip_test();
    print_error("expected status %d with '%s', got %d: %s\n", expected, words, actual, message);
    _fail(file, line);
}

static bool is_near(double actual, double expected, double tolerance)
{
    return actual == expected || fabs(actual - expected) <= tolerance ||
           (isnan(actual) && isnan(expected));
}

void expect_near(double actual, double expected, double tolerance, const char *what,
                 const char *file, int line)
{
    if (is_near(actual, expected, tolerance))
        return;
    print_error("%s is %.9g, not within %g of %.9g\n", what, actual, tolerance, expected);
    _fail(file, line);
}

image_difference compare_images(const ks_image *actual, const ks_image *expected, double tolerance)
{
    image_difference found = {0};
    for (int y = 0; y < actual->shape.height; y++) {
        for (int x = 0; x < actual->shape.width; x++) {
            for (int c = 0; c < actual->shape.channels; c++) {
                const double got = sample(actual, x, y, c);
                const double wanted = sample(expected, x, y, c);
                if (!is_near(got, wanted, tolerance) && found.count++ == 0)
                    snprintf(found.first, sizeof found.first,
                             "(%d, %d) channel %d is %.9g, not within %g of %.9g", x, y, c, got,
                             tolerance, wanted);
            }
        }
    }
    return found;
}

void expect_images_near(const ks_image *actual, const ks_image *expected, double tolerance,
                        const char *file, int line)
{
    if (!ks_shape_same_size(actual->shape, expected->shape) ||
        actual->shape.channels != expected->shape.channels) {
        print_error("the image is %s, not %s\n", ks_shape_describe(actual->shape).text,
                    ks_shape_describe(expected->shape).text);
        _fail(file, line);
    }
    const image_difference found = compare_images(actual, expected, tolerance);
    if (found.count) {
        print_error("%ld samples differ; %s\n", found.count, found.first);
        _fail(file, line);
    }
}
