/* Volumes of Gaussian blobs, which can be drawn at any shift without interpolation. */
#include "cpu_ref/volume/gather.h"
#include "tests/support/support.h"

#include <kasane/kasane.h>

#include <math.h>
#include <string.h>

typedef struct scene {
    int size[3]; /* x, y and z, like all triples here */
    int blobs;
    double widths[3];
    double shift[3];
    double noise;
    double stretch; /* of z */
    uint32_t seed;
} scene;

typedef struct volume {
    ks_image voxels; /* the slices, one below the other */
    ks_volume whole;
} volume;

static const scene usual = {{72, 64, 20}, 300, {1.6, 1.6, 1.1}, .seed = 1};

static float *voxel(const volume *made, int x, int y, int z)
{
    return (float *)ks_image_row(&made->voxels, z * made->whole.stack->shape.height + y) + x;
}

/* Blobs lie in the usual scene's box and a little around it, whatever the size. */
static void add_blob(const volume *made, const scene *kind, uint32_t *seed)
{
    double centre[3];
    int first[3];
    int last[3];
    for (int axis = 0; axis < 3; axis++) {
        centre[axis] =
            (1.2 * next_random(seed) - 0.1) * usual.size[axis] * (1 + kind->stretch * (axis == 2)) +
            kind->shift[axis];
        first[axis] = ks_max((int)(centre[axis] - 4 * kind->widths[axis]), 0);
        last[axis] = ks_min((int)(centre[axis] + 4 * kind->widths[axis]) + 1, kind->size[axis] - 1);
    }
    const double height = 50 + 100 * next_random(seed);
    for (int z = first[2]; z <= last[2]; z++) {
        for (int y = first[1]; y <= last[1]; y++) {
            for (int x = first[0]; x <= last[0]; x++) {
                const double apart[] = {(x - centre[0]) / kind->widths[0],
                                        (y - centre[1]) / kind->widths[1],
                                        (z - centre[2]) / kind->widths[2]};
                *voxel(made, x, y, z) +=
                    (float)(height *
                            exp(-(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]) /
                                2));
            }
        }
    }
}

static volume draw(ks_context *context, scene kind)
{
    const uint32_t noise_seed = kind.seed + (uint32_t)(100 * fabs(kind.shift[0]));
    const int *size = kind.size;
    volume made = {noise_image((ks_shape){size[0], size[1] * size[2], 1, KS_F32}, 100 - kind.noise,
                               100 + kind.noise, noise_seed)};
    const ptrdiff_t row = made.voxels.stride;
    const ks_samples samples = {made.voxels.data, {0, row * size[1], 0, row, sizeof(float)}};
    assert_ok(context,
              ks_stack_wrap(context, (ks_stack_shape){size[0], size[1], 1, size[2], 1, KS_F32},
                            &samples, &made.whole.stack));
    for (int i = 0; i < kind.blobs; i++)
        add_blob(&made, &kind, &kind.seed);
    return made;
}

static scene moved(scene kind, double dx, double dy, double dz)
{
    memcpy(kind.shift, (double[]){dx, dy, dz}, sizeof kind.shift);
    return kind;
}

static void release(volume *made)
{
    ks_stack_close(made->whole.stack, KS_OK);
    ks_image_destroy(&made->voxels);
}

/* Releases both. */
static ks_registration match(volume reference, volume moving, const ks_register_options *options)
{
    ks_context *context = reference.whole.stack->context;
    ks_registration found;
    assert_ok(context, ks_register_volume(context, reference.whole, moving.whole, options, &found));
    release(&reference);
    release(&moving);
    assert_true(isfinite(found.dx + found.dy + found.dz + found.confidence + found.uncertainty +
                         found.residual + found.correlation));
    return found;
}

static void assert_shift(ks_registration found, double dx, double dy, double dz, double tolerance)
{
    assert_true(found.ok);
    assert_near(found.dx, dx, tolerance);
    assert_near(found.dy, dy, tolerance);
    assert_near(found.dz, dz, tolerance);
    assert_true(hypot(hypot(found.dx - dx, found.dy - dy), found.dz - dz) <
                4 * found.uncertainty + 1e-3);
}

static void expect_shift(ks_context *context, scene reference, scene moving, double tolerance)
{
    const double *shift = moving.shift;
    assert_shift(match(draw(context, reference), draw(context, moving), NULL), shift[0], shift[1],
                 shift[2], tolerance);
}

static void finds_a_fraction(void **state)
{
    expect_shift(state_context(state), usual, moved(usual, 5.3, -7.75, 2.5), 0.003);
}

static void every_instruction_set_agrees(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    for (ks_isa isa = 0; isa < KS_ISA_COUNT; isa++) {
        context->isa = isa;
        if (ks_isa_usable(isa))
            expect_shift(context, usual, moved(usual, -1.4, 0.2, -3.3), 0.003);
    }
    ks_context_destroy(context);
}

static void takes_any_sizes(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    scene part = moved(usual, -30.2, -20.6, -8.4);
    memcpy(part.size, (int[]){37, 41, 11}, sizeof part.size);
    expect_shift(context, usual, part, 0.01);
    expect_shift(context, usual, moved(usual, 39.5, 1, 0), 0.01); /* past half the side */
    for (int slices = 3; slices <= 6; slices++) {
        scene thin = usual;
        thin.size[2] = slices;
        expect_shift(context, thin, moved(thin, 3.3, 2.1, 0.35), slices == 3 ? 0.15 : 0.03);
    }
    part.size[2] = 2;
    assert_false(match(draw(context, usual), draw(context, part), NULL).ok);
}

static void knows_its_error_under_noise(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    scene noisy = usual;
    noisy.noise = 60;
    double errors = 0;
    double variances = 0;
    for (noisy.seed = 1; noisy.seed <= 12; noisy.seed++) {
        const ks_registration found =
            match(draw(context, noisy), draw(context, moved(noisy, 1.2, -0.4, 0.7)), NULL);
        assert_true(found.ok && found.uncertainty < 0.15);
        errors += pow(found.dx - 1.2, 2) + pow(found.dy + 0.4, 2) + pow(found.dz - 0.7, 2);
        variances += pow(found.uncertainty, 2);
    }
    assert_near(sqrt(errors / variances), 1, 0.4);
}

static void sees_through_holes_and_the_camera(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    volume pair[] = {draw(context, usual), draw(context, moved(usual, 0.6, -0.3, 1.8))};
    ks_image pattern = noise_image((ks_shape){usual.size[0], usual.size[1], 1, KS_F32}, 0, 500, 7);
    uint32_t seed = 3;
    for (int side = 0; side < 2; side++) {
        EACH_PIXEL (&pair[side].voxels, x, row) {
            const int y = row % usual.size[1];
            float *value = voxel(&pair[side], x, y, row / usual.size[1]);
            *value =
                (side ? 1e-3f : 1) * *value + (side ? 1e-3f : 1) * (float)sample(&pattern, x, y, 0);
            if (x < 20 * side && y < 30)
                *value = -3.4e38f;
        }
        *voxel(&pair[side], 30 + 9 * side, 30, 5) *= 100;
        *voxel(&pair[side], (int)(40 * next_random(&seed)), 50, 9) = NAN;
    }
    ks_image_destroy(&pattern);
    assert_shift(match(pair[0], pair[1], NULL), 0.6, -0.3, 1.8, 0.02);

    for (int side = 0; side < 2; side++) {
        pair[side] = draw(context, moved(usual, 4.5 * side, 0, -0.3 * side));
        EACH_PIXEL (&pair[side].voxels, x, y)
            if (next_random(&seed) < 0.25)
                set_sample(&pair[side].voxels, x, y, 0, NAN);
    }
    assert_shift(match(pair[0], pair[1], NULL), 4.5, 0, -0.3, 0.02);
}

static void refuses_what_is_unrelated(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    for (int i = 0; i < 21; i++) {
        scene first = usual;
        first.blobs = (int[]){0, 1, 2, 3, 6, 20, 300}[i % 7];
        first.noise = i % 3;
        first.seed = 100 + i;
        scene second = first;
        second.seed = 7000 + 31 * i;
        assert_true(match(draw(context, first), draw(context, second), NULL).confidence < 0.4);
    }
}

static void refuses_two_blobs_that_coincide(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    volume pair[2];
    for (int side = 0; side < 2; side++) {
        scene own = moved(usual, 3 * side, side, side);
        own.blobs = 12;
        own.seed = 50 + 1000 * side;
        pair[side] = draw(context, own);
        for (int copy = 0; copy < 4; copy++) {
            uint32_t seed = 9;
            add_blob(&pair[side], &own, &seed);
            add_blob(&pair[side], &own, &seed);
        }
    }
    assert_false(match(pair[0], pair[1], NULL).ok);
}

/* A picture that is the same in every slice, or that slides from one to the next. */
static void refuses_what_has_no_depth(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    volume picture = draw(context, usual);
    const scene blank = {{44, 48, 20}, .noise = 0.5};
    for (int i = 0; i < 4; i++) {
        volume pair[] = {draw(context, blank), draw(context, moved(blank, 3, 0, 0))};
        for (int side = 0; side < 2; side++) {
            EACH_PIXEL (&pair[side].voxels, x, row) {
                const int z = row / blank.size[1];
                const int y = row % blank.size[1];
                *voxel(&pair[side], x, y, z) +=
                    *voxel(&picture, x + 3 * side + i % 2 * z, y, 10) * (1 - 0.02f * (float)z);
            }
        }
        ks_register_options options = ks_register_defaults();
        options.max_shift = i < 2 ? NAN : 4;
        assert_false(match(pair[0], pair[1], &options).ok);
    }
    release(&picture);
}

static void reports_a_stretch_as_misfit(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    scene stretched = usual;
    stretched.stretch = 0.15;
    const ks_registration found = match(draw(context, usual), draw(context, stretched), NULL);
    assert_false(found.ok);
    assert_near(found.residual, 0.6, 0.3);
    assert_true(found.uncertainty >= found.residual);
}

static void keeps_to_the_search(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_register_options options = ks_register_defaults();
    options.max_shift = 3;
    assert_false(match(draw(context, usual), draw(context, moved(usual, 0, 0, 4.2)), &options).ok);
    options.expected_dx = -47;
    assert_shift(match(draw(context, usual), draw(context, moved(usual, -48.4, 1, 2)), &options),
                 -48.4, 1, 2, 0.02);

    volume one = draw(context, usual);
    ks_registration found;
    assert_fails(
        context,
        ks_register_volume(context, one.whole, (ks_volume){one.whole.stack, 1}, NULL, &found),
        KS_ERROR_ARGUMENT, "no time 1");
    options.model = KS_MODEL_RIGID;
    assert_fails(context, ks_register_volume(context, one.whole, one.whole, &options, &found),
                 KS_ERROR_OPTION, "only by the model 'shift'");
    release(&one);
}

static void a_tracker_and_threads_change_nothing(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    volume reference = draw(context, usual);
    ks_volume_tracker *tracker;
    assert_ok(context, ks_volume_tracker_create(context, reference.whole, NULL, &tracker));
    for (int time = 0; time < 3; time++) {
        scene kind = moved(usual, time * 1.3, 0, -time * 0.4);
        kind.size[0] += time == 1 ? 40 : 0;
        volume moving = draw(context, kind);
        ks_registration found[2];
        context->options.threads = 1;
        assert_ok(context, ks_volume_tracker_register(tracker, moving.whole, &found[0]));
        context->options.threads = 3;
        assert_ok(context,
                  ks_register_volume(context, reference.whole, moving.whole, NULL, &found[1]));
        assert_shift(found[0], time * 1.3, 0, -time * 0.4, 0.003);
        assert_memory_equal(&found[0], &found[1], offsetof(ks_registration, ok));
        release(&moving);
    }
    ks_volume_tracker_destroy(tracker);
    release(&reference);
    ks_context_destroy(context);
}

/* The budget holds neither volume, and the bands of rows then cut through the bins. */
static void reads_in_bands_under_a_budget(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    scene wide = usual;
    memcpy(wide.size, (int[]){500, 450, 16}, sizeof wide.size);
    context->options.max_memory = 3 << 20;
    expect_shift(context, wide, moved(wide, 5.3, 7.75, -1.5), 0.003);
    ks_context_destroy(context);
}

static void survives_any_failed_allocation(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    volume pair[] = {draw(context, usual), draw(context, moved(usual, 2.5, 0, 1))};
    ks_registration found;
    const size_t used = context->memory.used;
    ks_status status = KS_ERROR_MEMORY;
    for (long skipped = 0; status != KS_OK; skipped++) {
        assert_int_equal(status, KS_ERROR_MEMORY);
        context->memory.failing_request = context->memory.allocations + 1 + skipped;
        status = ks_register_volume(context, pair[0].whole, pair[1].whole, NULL, &found);
        ks_context_release_cache(context);
        assert_true(context->memory.used - used < 4096); /* the pool's own lists */
    }
    assert_shift(found, 2.5, 0, 1, 0.003);
    release(&pair[0]);
    release(&pair[1]);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(finds_a_fraction),
        cmocka_unit_test(every_instruction_set_agrees),
        cmocka_unit_test(takes_any_sizes),
        cmocka_unit_test(knows_its_error_under_noise),
        cmocka_unit_test(sees_through_holes_and_the_camera),
        cmocka_unit_test(reads_in_bands_under_a_budget),
        cmocka_unit_test(refuses_what_is_unrelated),
        cmocka_unit_test(refuses_two_blobs_that_coincide),
        cmocka_unit_test(refuses_what_has_no_depth),
        cmocka_unit_test(reports_a_stretch_as_misfit),
        cmocka_unit_test(keeps_to_the_search),
        cmocka_unit_test(a_tracker_and_threads_change_nothing),
        cmocka_unit_test(survives_any_failed_allocation),
    };
    return RUN_TESTS(tests);
}
