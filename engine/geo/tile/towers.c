/* The survey is too coarse to see a tower. So the pair is matched at half size, up to the height of
 * the tallest buildings, and the range grows to hold what that finds. */
#include "geo/tile/tile.h"

#define TALLEST 400.0 /* metres */

enum {
    STEP = 2,
    MOST_DISPARITY = 384,
    SMALLEST_ROOF = 32, /* pixels at half size, that are confident */
    HEADROOM = 8,
};

/* The highest disparity that a roof has, in pixels of the reduced pair. */
static int highest_roof(const ks_image *disparity, const ks_image *confidence, ks_box core)
{
    int counts[MOST_DISPARITY / STEP + 2] = {0};
    for (int y = core.y; y < core.y + core.height; y++) {
        const float *disparities = ks_image_row(disparity, y);
        const float *confidences = ks_image_row(confidence, y);
        for (int x = core.x; x < core.x + core.width; x++)
            if (confidences[x] >= KS_CONFIDENT && disparities[x] > 0)
                counts[(int)disparities[x]]++;
    }
    int highest = MOST_DISPARITY / STEP + 1;
    while (highest > 0 && counts[highest] + counts[highest - 1] < SMALLEST_ROOF)
        highest--;
    return highest;
}

static ks_status search(ks_tile_work *work, const ks_rectified *reduced, int top)
{
    ks_shape both = reduced->images->shape;
    both.height *= 2;
    ks_image maps;
    KS_TRY(ks_image_create(work->context, both, &maps));
    const ks_image disparity = ks_image_crop(&maps, 0, 0, both.width, both.height / 2);
    const ks_image confidence =
        ks_image_crop(&maps, 0, both.height / 2, both.width, both.height / 2);
    ks_stereo_options options = ks_stereo_defaults();
    options.min_disparity = work->min_disparity / STEP;
    options.max_disparity = top / STEP;
    options.vertical_offset = 0;
    options.fill = false;
    options.speckle_size = SMALLEST_ROOF;
    const ks_status status = ks_stereo_match(
        work->context, &(ks_stereo_pair){&reduced->images[KS_FIRST], &reduced->images[KS_SECOND]},
        &(ks_stereo_outputs){&disparity, &confidence}, &options, NULL);
    if (status == KS_OK) {
        const int needed = STEP * highest_roof(&disparity, &confidence, reduced->core) + HEADROOM;
        work->tower_disparity +=
            (int)ks_round_up(ks_max(needed - work->max_disparity, 0), KS_LANES);
    }
    ks_image_destroy(&maps);
    return status;
}

ks_status ks_find_towers(ks_tile_work *work)
{
    const int top = (int)fmin(TALLEST * work->parallax.pixels_per_metre, MOST_DISPARITY);
    if (top <= work->max_disparity || ks_is_all_pattern(work))
        return KS_OK;
    ks_rectified reduced = {0};
    ks_status status = ks_rectify(work, STEP, top, &reduced);
    if (status == KS_OK)
        status = search(work, &reduced, top);
    ks_release_rectified(&reduced);
    return status;
}
