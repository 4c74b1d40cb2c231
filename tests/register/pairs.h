/* Pairs of scenes, and what a registration of them must give. */
#ifndef TESTS_REGISTER_PAIRS_H
#define TESTS_REGISTER_PAIRS_H

#include "tests/oracles/register.h"
#include "tests/support/support.h"

#include <kasane/register.h>

#include <math.h>

typedef struct pair {
    ks_image reference, moving;
} pair;

/* Most tests keep to one size, because each new one compiles shaders. */
static const scene usual = {128, 96, 1, 1.3};

static inline ks_image drawn(const scene *spots, motion moved, ks_shape shape)
{
    ks_image image = test_image(shape);
    draw_scene(spots, moved, &image);
    return image;
}

static inline pair make_pair(const scene *spots, motion moved)
{
    const ks_shape shape = {spots->width, spots->height, 1, KS_F32};
    return (pair){drawn(spots, STILL, shape), drawn(spots, moved, shape)};
}

static inline ks_register_options with_model(ks_model model)
{
    ks_register_options options = ks_register_defaults();
    options.model = model;
    return options;
}

/* Destroys the pair. */
static inline ks_registration registered(ks_context *context, pair images,
                                         ks_register_options options)
{
    ks_registration found;
    assert_ok(context, ks_register(context, &images.reference, &images.moving, &options, &found));
    ks_image_destroy(&images.reference);
    ks_image_destroy(&images.moving);
    assert_true(isfinite(found.dx + found.dy + found.angle + found.scale + found.uncertainty));
    assert_true(found.confidence >= 0 && found.confidence <= 1);
    return found;
}

/* `pixels` also bounds what the errors of angle and scale do 50 pixels from the centre. */
static inline void assert_motion(ks_registration found, motion truth, double pixels)
{
    if (!found.ok)
        fail_msg("no match for (%g, %g), %g degrees, scale %g: confidence %g", truth.dx, truth.dy,
                 truth.angle, truth.scale, found.confidence);
    assert_near(found.dx, truth.dx, pixels);
    assert_near(found.dy, truth.dy, pixels);
    assert_near(remainder(found.angle - truth.angle, 360) * M_PI / 180, 0, pixels / 50);
    assert_near(found.scale / truth.scale, 1, pixels / 50);
}

#endif
