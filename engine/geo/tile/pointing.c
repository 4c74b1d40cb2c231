/* The pointing error: by how much the camera models disagree across the epipolar line. With the
 * guide's terrain taken out, phase correlation finds each patch's shift, and the patches vote. */
#include "core/quantile.h"
#include "geo/tile/tile.h"

#include <kasane/register.h>

#define AGREEMENT 0.75    /* pixels */
#define LEAST_SUPPORT 0.5 /* one patch that is ok, or several that nearly are */
#define RELIEF 4.0        /* pixels of parallax that the guide may have left in a patch */

enum {
    PATCH = 64,
};

/* The sum of the confidence of the patches that agree with a shift. */
static double support(const ks_registration patches[], int count, double rows)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += fabs(patches[i].dy - rows) <= AGREEMENT ? patches[i].confidence : 0;
    return sum;
}

/* The median of the best supported group, or NaN. If some of it are ok, only they count. */
static double vote(const ks_registration patches[], int count, double farthest, float shifts[])
{
    double winner = NAN;
    double most = LEAST_SUPPORT;
    for (int i = 0; i < count; i++) {
        const double votes = fabs(patches[i].dy) <= farthest && patches[i].confidence > 0
                                 ? support(patches, count, patches[i].dy)
                                 : 0;
        winner = votes > most ? patches[i].dy : winner;
        most = fmax(most, votes);
    }
    int agreeing = 0;
    for (int strict = 1; strict >= 0 && !agreeing; strict--)
        for (int i = 0; i < count; i++)
            if (fabs(patches[i].dy - winner) <= AGREEMENT &&
                (strict ? patches[i].ok : patches[i].confidence > 0))
                shifts[agreeing++] = (float)patches[i].dy;
    return ks_median(shifts, agreeing);
}

/* The survey's rows are too far apart to tell one period from the next. */
ks_status ks_look_past_pattern(ks_tile_work *work)
{
    if (!ks_is_patterned(work))
        return KS_OK;
    ks_image blurred[2] = {0};
    int step;
    ks_registration found;
    ks_status status = ks_blur_pair(work, blurred, &step);
    if (status == KS_OK)
        status = ks_register(work->context, &blurred[KS_FIRST], &blurred[KS_SECOND], NULL, &found);
    ks_image_destroy(&blurred[KS_FIRST]);
    ks_image_destroy(&blurred[KS_SECOND]);
    if (status != KS_OK || fabs(found.dy * step) > 2 * work->survey_window.step)
        return status;
    work->pointing_error += found.dy * step * work->parallax.across_per_row;
    return ks_rectify_pair(work);
}

ks_status ks_measure_pointing(ks_tile_work *work)
{
    const ks_shape shape = work->rectified.images[KS_FIRST].shape;
    const int width = ks_min(PATCH, shape.width);
    const int height = ks_min(PATCH, shape.height);
    const int count = (shape.width / width) * (shape.height / height);
    ks_registration *patches = ks_alloc(work->context, count, sizeof *patches + sizeof(float));
    if (!patches)
        return KS_ERROR_MEMORY;
    ks_register_options options = ks_register_defaults();
    options.max_residual = RELIEF;
    if (ks_is_patterned(work))
        options.max_shift = work->pattern.period / 2;
    const ks_status status =
        ks_register_patches(work->context, &work->rectified.images[KS_FIRST],
                            &work->rectified.images[KS_SECOND], width, height, &options, patches);
    if (status == KS_OK) {
        const double farthest = 2 * work->survey_window.step + AGREEMENT;
        const double rows = vote(patches, count, farthest, (float *)(patches + count));
        work->lost = isnan(rows);
        work->pointing_error += rows * work->parallax.across_per_row;
    }
    ks_free(patches);
    return status;
}
