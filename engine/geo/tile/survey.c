/* A first look at a tile: reduced copies are matched over all heights. The second image's strip
 * follows the epipolar curve of the tile's centre. It is also tried some rows up and down, which
 * finds a pointing error of any size to about one reduced pixel. */
#include "geo/tile/tile.h"

#define GOOD_SHARE 0.5 /* of the pixels, confident: nothing better need be looked for */

enum {
    USUAL_STEP = 8,
    LEAST_SIDE = 56, /* of a reduced image, and of a reduced window */
    MARGIN = 16,     /* reduced pixels around the tile */
    SPARE_DISPARITIES = 4,
    MOST_DISPARITIES = 448,
    LEAST_MATCHES = 40,
    NODE_SPACING = 16,
};

/* One search. The first image has `disparities` empty columns at its left, and the second
 * `spare_rows` more at its top and at its bottom. */
typedef struct sweep {
    ks_window window;
    double lowest, metres_per_disparity;
    int disparities, spare_rows;
    ks_image images[2];
    ks_image disparity, confidence;
} sweep;

typedef struct finding {
    ks_window window;
    ks_image heights;
    double pointing_error;
    int matches, at_the_ends, pixels;
} finding;

static int choose_step(const ks_tile_work *work, double disparities)
{
    const ks_box first = work->tile->pair->views[KS_FIRST]->source.box;
    const ks_box second = work->tile->pair->views[KS_SECOND]->source.box;
    const double side = fmin(ks_min(first.width, first.height),
                             ks_min(second.width, second.height) / work->parallax.scale);
    int step = USUAL_STEP;
    while (step > 1 && side / step < LEAST_SIDE)
        step /= 2;
    while (disparities / step > MOST_DISPARITIES)
        step *= 2;
    return step;
}

static sweep plan_sweep(const ks_tile_work *work, ks_span heights)
{
    const double disparities = (heights.high - heights.low) * work->parallax.pixels_per_metre;
    const int step = choose_step(work, disparities);
    const int width = ks_max(2 * ((int)work->reach.x / step + MARGIN), LEAST_SIDE);
    const int height = ks_max(2 * ((int)work->reach.y / step + MARGIN), LEAST_SIDE);
    const double metres = step / work->parallax.pixels_per_metre;
    const double pixels_per_row = step * fabs(work->parallax.across_per_row);
    return (sweep){
        .window = {{-step * (width - 1) / 2.0, -step * (height - 1) / 2.0}, width, height, step},
        .lowest = heights.low - SPARE_DISPARITIES * metres,
        .metres_per_disparity = metres,
        .disparities = (int)ceil(disparities / step) + 2 * SPARE_DISPARITIES,
        .spare_rows = (int)ceil(work->job->options.max_pointing_error / pixels_per_row),
    };
}

/* Each column shows the ground of the window's centre column at one height. Past the ends of the
 * heights, it shows the window's other columns instead. */
static ks_status rectify_strip(const ks_tile_work *work, sweep *s)
{
    ks_window strip = s->window;
    strip.width += s->disparities;
    strip.height += 2 * s->spare_rows;
    ks_mesh positions;
    KS_TRY(ks_mesh_create(work->context, strip.width, strip.height, NODE_SPACING, 2, &positions));
    for (int j = 0; j < positions.rows; j++) {
        for (int i = 0; i < positions.columns; i++) {
            const int x = i * NODE_SPACING - s->disparities;
            const int disparity = ks_clamp(s->window.width / 2 - x, 0, s->disparities);
            *(ks_point *)ks_mesh_node(&positions, i, j) =
                ks_window_transfer(work, s->window, x + disparity, j * NODE_SPACING - s->spare_rows,
                                   s->lowest + disparity * s->metres_per_disparity);
        }
    }
    const ks_status status = ks_rectify_second(work, strip, &positions, &s->images[KS_SECOND]);
    ks_free(positions.values);
    return status;
}

static ks_image own_columns(const sweep *s, const ks_image *image)
{
    return ks_image_crop(image, s->disparities, 0, s->window.width, s->window.height);
}

static ks_status prepare_sweep(const ks_tile_work *work, sweep *s)
{
    const ks_shape shape = {s->window.width + s->disparities, s->window.height, 1, KS_F32};
    ks_image *padded = &s->images[KS_FIRST];
    KS_TRY(ks_image_create(work->context, shape, &s->disparity));
    KS_TRY(ks_image_create(work->context, shape, &s->confidence));
    KS_TRY(ks_image_create(work->context, shape, padded));
    for (int i = 0; i < shape.width * shape.height; i++)
        ((float *)padded->data)[i] = NAN;
    ks_image own = own_columns(s, padded);
    KS_TRY(ks_rectify_first(work, s->window, &own));
    return rectify_strip(work, s);
}

/* Turns the disparities into heights where they stand, and counts them. */
static finding read_heights(const sweep *s)
{
    finding found = {s->window, own_columns(s, &s->disparity)};
    const ks_image confidences = own_columns(s, &s->confidence);
    const ks_image greys = own_columns(s, &s->images[KS_FIRST]);
    for (int y = 0; y < s->window.height; y++) {
        float *values = ks_image_row(&found.heights, y);
        const float *confidence = ks_image_row(&confidences, y);
        const float *grey = ks_image_row(&greys, y);
        for (int x = 0; x < s->window.width; x++) {
            const double disparity = confidence[x] >= KS_CONFIDENT ? values[x] : NAN;
            found.pixels += !isnan(grey[x]);
            found.matches += !isnan(disparity);
            found.at_the_ends +=
                disparity < SPARE_DISPARITIES || disparity > s->disparities - SPARE_DISPARITIES;
            values[x] = (float)(s->lowest + disparity * s->metres_per_disparity);
        }
    }
    return found;
}

/* Matches with the second image this many rows lower, and keeps the better finding. */
static ks_status try_rows(const ks_tile_work *work, const sweep *s, int rows, finding *best)
{
    ks_stereo_options options = ks_stereo_defaults();
    options.cell_size = 1;
    options.max_disparity = s->disparities;
    options.vertical_offset = 0;
    options.fill = false;
    const ks_shape shape = s->disparity.shape;
    const ks_image second =
        ks_image_crop(&s->images[KS_SECOND], 0, s->spare_rows + rows, shape.width, shape.height);
    KS_TRY(ks_stereo_match(work->context, &(ks_stereo_pair){&s->images[KS_FIRST], &second},
                           &(ks_stereo_outputs){&s->disparity, &s->confidence}, &options, NULL));
    finding found = read_heights(s);
    if (best->heights.data && found.matches <= best->matches)
        return KS_OK;
    const ks_image heights = found.heights;
    KS_TRY(ks_image_create(work->context, heights.shape, &found.heights));
    found.pointing_error = rows * s->window.step * work->parallax.across_per_row;
    ks_image_destroy(&best->heights);
    *best = found;
    return ks_image_convert(work->context, &heights, &best->heights);
}

static bool is_good(const finding *found)
{
    return found->heights.data && found->matches >= GOOD_SHARE * found->pixels;
}

static ks_status search(const ks_tile_work *work, ks_span heights, finding *best)
{
    if (ks_span_is_empty(heights))
        return KS_OK;
    sweep s = plan_sweep(work, heights);
    ks_status status = prepare_sweep(work, &s);
    for (int i = 0; status == KS_OK && i <= 2 * s.spare_rows && !is_good(best); i++)
        status = try_rows(work, &s, i % 2 ? (i + 1) / 2 : -i / 2, best);
    ks_image_destroy(&s.images[KS_FIRST]);
    ks_image_destroy(&s.images[KS_SECOND]);
    ks_image_destroy(&s.disparity);
    ks_image_destroy(&s.confidence);
    return status;
}

static double matched_share(const finding *found)
{
    return (double)found->matches / ks_max(found->pixels, 1);
}

ks_status ks_survey_tile(ks_tile_work *work)
{
    const ks_span possible = work->tile->heights;
    const ks_span likely = ks_span_overlap(possible, work->tile->pair->likely_heights);
    finding usual = {0};
    finding wider = {0};
    ks_status status = search(work, likely, &usual);
    const bool has_more = possible.low < likely.low || possible.high > likely.high;
    if (status == KS_OK && has_more && (!is_good(&usual) || usual.at_the_ends > 0))
        status = search(work, possible, &wider);

    finding *best = matched_share(&wider) > matched_share(&usual) ? &wider : &usual;
    work->lost = best->matches < LEAST_MATCHES;
    work->survey_window = best->window;
    work->pointing_error = best->pointing_error;
    work->survey = best->heights;
    ks_image_destroy(best == &usual ? &wider.heights : &usual.heights);
    return status;
}
