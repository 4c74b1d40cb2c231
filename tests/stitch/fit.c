/* The global fit, on matches that are made up rather than measured. */
#include "ops/stitch/alignment.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

enum {
    SIDE = 100,
    STEP = 90
};

typedef struct survey {
    ks_alignment alignment;
    ks_tile *tiles;
    ks_offset *truth;
    ks_image image;
} survey;

static ks_offset jitter(double size, uint32_t *state)
{
    const double x = next_random(state) - 0.5;
    return 2 * size * (x + I * (next_random(state) - 0.5));
}

/* A stage that is turned against the camera. Every pair of neighbours is matched, to 0.02 px. */
static survey make_survey(int side)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    const int count = side * side;
    survey made = {{.options = {side, side},
                    .count = count,
                    .side = SIDE,
                    .nominal = ks_alloc(context, count, sizeof(ks_offset)),
                    .places = ks_alloc(context, count, sizeof(ks_offset)),
                    .groups = ks_alloc(context, count, sizeof(int))},
                   ks_alloc(context, count, sizeof(ks_tile)),
                   ks_alloc(context, count, sizeof(ks_offset)),
                   test_image((ks_shape){SIDE, SIDE, 1, KS_U8})};
    uint32_t state = 1;
    for (int i = 0; i < count; i++) {
        const div_t cell = div(i, side);
        made.tiles[i] = (ks_tile){.image = made.image};
        made.alignment.nominal[i] = made.alignment.places[i] =
            STEP * (cell.rem + I * (double)cell.quot);
        made.truth[i] = made.alignment.nominal[i] * cexp(0.03 * I) + jitter(1, &state);
    }
    assert_ok(context, ks_mosaic_create(context, made.tiles, count, &made.alignment.mosaic));
    assert_ok(context, ks_pair_neighbours(&made.alignment));
    assert_int_equal(made.alignment.pair_count, 2 * (side - 1) * (2 * side - 1));
    for (int i = 0; i < made.alignment.pair_count; i++) {
        ks_pair *pair = &made.alignment.pairs[i];
        if (!ks_meet_at_corner(&made.alignment, pair))
            pair->match =
                (ks_match){ks_pair_offset(made.truth, pair) + jitter(0.02, &state),
                           0.99,
                           0.01,
                           0.9,
                           true,
                           true,
                           .noise = 0.01,
                           .features = 1,
                           .spot = (SIDE + SIDE * I + ks_pair_offset(made.truth, pair)) / 2};
    }
    made.alignment.known[0] = made.alignment.known[1] = true;
    return made;
}

static void free_survey(survey *made)
{
    ks_mosaic_destroy(made->alignment.mosaic);
    ks_free(made->alignment.nominal);
    ks_free(made->alignment.places);
    ks_free(made->alignment.groups);
    ks_free(made->alignment.pairs);
    ks_free(made->tiles);
    ks_free(made->truth);
    ks_image_destroy(&made->image);
}

static double error_of(const survey *made, int tile)
{
    const ks_pair from_middle = {made->alignment.count / 2, tile};
    return cabs(ks_pair_offset(made->alignment.places, &from_middle) -
                ks_pair_offset(made->truth, &from_middle));
}

static void thousands_of_tiles_shed_confident_outliers(void **state)
{
    (void)state;
    survey made = make_survey(61);
    uint32_t random = 5;
    for (int i = 300; i < made.alignment.pair_count - 300; i += 53) {
        const double size = 1 + 20 * next_random(&random);
        made.alignment.pairs[i].match.offset += size * cexp(I * i);
    }
    assert_int_equal(ks_fit_places(&made.alignment), KS_OK);
    for (int i = 0; i < made.alignment.count; i++) {
        assert_near(error_of(&made, i), 0, 0.1);
        assert_int_equal(made.alignment.groups[i], made.alignment.groups[0]);
    }
    free_survey(&made);
}

static void unmatched_tiles_follow_the_turned_stage(void **state)
{
    (void)state;
    survey made = make_survey(7);
    for (int i = 0; i < made.alignment.pair_count; i++)
        if (made.alignment.pairs[i].first < 14)
            made.alignment.pairs[i].match = (ks_match){0};
    assert_int_equal(ks_fit_places(&made.alignment), KS_OK);
    /* The stage's own jitter is up to 1.4 px. Without the turn, the top row would be 5 px off. */
    for (int i = 0; i < made.alignment.count; i++)
        assert_near(error_of(&made, i), 0, i < 14 ? 2 : 0.1);
    free_survey(&made);
}

static void a_lone_doubtful_match_far_from_the_layout_is_dropped(void **state)
{
    (void)state;
    survey made = make_survey(5);
    for (int i = 0; i < made.alignment.pair_count; i++)
        if (made.alignment.pairs[i].first == 0)
            made.alignment.pairs[i].match =
                i == 0 ? (ks_match){STEP - 20, KS_PROBABLE, 0.1, 0.6, true} : (ks_match){0};
    assert_int_equal(ks_fit_places(&made.alignment), KS_OK);
    assert_int_not_equal(made.alignment.groups[0], made.alignment.groups[1]);
    assert_near(error_of(&made, 0), 0, 2);
    free_survey(&made);
}

static void a_doubtful_match_needs_a_loop_to_make_a_tile_ok(void **state)
{
    (void)state;
    for (int links = 1; links <= 2; links++) {
        survey made = make_survey(5);
        int left = links;
        for (ks_pair *pair = made.alignment.pairs;
             pair < made.alignment.pairs + made.alignment.pair_count; pair++)
            if (pair->first == 0 && pair->match.confidence > 0)
                pair->match.confidence = left-- > 0 ? KS_LIKELY : 0;
        assert_int_equal(ks_fit_places(&made.alignment), KS_OK);
        assert_int_equal(ks_group_by_trust(&made.alignment), KS_OK);
        assert_near(error_of(&made, 0), 0, 0.1);
        assert_int_equal(made.alignment.groups[0] == made.alignment.groups[1], links == 2);
        free_survey(&made);
    }
}

/* Tiles 0, 1, 5 and 6 meet at that corner. */
static void one_feature_closes_no_loop(void **state)
{
    (void)state;
    survey made = make_survey(5);
    for (int i = 0; i < made.alignment.pair_count; i++)
        if (made.alignment.pairs[i].first == 0)
            made.alignment.pairs[i].match.spot = (SIDE - 5) * (1 + I);
    assert_int_equal(ks_fit_places(&made.alignment), KS_OK);
    assert_int_equal(ks_group_by_trust(&made.alignment), KS_OK);
    assert_int_not_equal(made.alignment.groups[0], made.alignment.groups[1]);
    assert_int_equal(made.alignment.groups[1], made.alignment.groups[24]);
    free_survey(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_tiles_shed_confident_outliers),
        cmocka_unit_test(unmatched_tiles_follow_the_turned_stage),
        cmocka_unit_test(a_lone_doubtful_match_far_from_the_layout_is_dropped),
        cmocka_unit_test(a_doubtful_match_needs_a_loop_to_make_a_tile_ok),
        cmocka_unit_test(one_feature_closes_no_loop),
    };
    return RUN_TESTS(tests);
}
