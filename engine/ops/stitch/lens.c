/* Radial distortion, from the overlaps. It bows an overlap one way in one tile and the other way in
 * the next, so that patches along it match at different offsets. What is left of it is measured
 * again on the corrected tiles, until nothing is. */
#include "ops/stitch/corrections.h"

enum {
    MOST_OVERLAPS = 24,
    PATCHES = 6,
    SHORTEST_PATCH = 12,
    MOST_ROUNDS = 6,
};

#define REACH 0.04   /* of a tile's radius */
#define SETTLED 0.02 /* pixels, at a corner */
#define LEAST_UNCERTAINTY 0.02

/* The line through an overlap's patches: offset = mean + distortion (bow - its mean). */
typedef struct regression {
    double weight;
    ks_offset offsets, bows; /* weighted sums, as are */
    double squares, products;
    double distortion, certainty; /* the slope, and its weight */
} regression;

/* How far a distortion of 1 moves the pixel. */
static ks_offset bow_at(ks_shape tile, ks_offset pixel)
{
    const ks_offset from_centre = pixel - ks_centre_of(tile);
    return from_centre * pow(cabs(from_centre) / ks_radius_of(tile), 2);
}

static ks_status add_patch(ks_mosaic *mosaic, const ks_overlap *overlap, ks_region patch,
                           regression *line)
{
    ks_image tiles[2];
    ks_image parts[2];
    ks_offset centres[2];
    for (int i = 0; i < 2; i++) {
        const int x = overlap->areas[i].x + patch.x;
        const int y = overlap->areas[i].y + patch.y;
        KS_TRY(ks_mosaic_fetch(mosaic, overlap->tiles[i], 1, &tiles[i]));
        parts[i] = ks_image_crop(&tiles[i], x, y, patch.width, patch.height);
        centres[i] = x + I * y + ks_centre_of(parts[i].shape);
    }
    ks_register_options options = ks_register_defaults();
    options.max_shift = fmax(REACH * ks_radius_of(tiles[0].shape), 4);
    options.max_residual = options.max_shift;
    ks_registration found;
    KS_TRY(ks_register_quietly(mosaic->context, &parts[0], &parts[1], &options, &found));
    if (!found.ok)
        return KS_OK;
    centres[1] += found.dx + I * found.dy;
    const ks_offset offset = centres[0] - centres[1];
    const ks_offset bow = bow_at(tiles[0].shape, centres[0]) - bow_at(tiles[1].shape, centres[1]);
    const double weight = pow(hypot(found.uncertainty, LEAST_UNCERTAINTY), -2);
    line->weight += weight;
    line->offsets += weight * offset;
    line->bows += weight * bow;
    line->squares += weight * creal(bow * conj(bow));
    line->products += weight * creal(bow * conj(offset));
    return KS_OK;
}

static ks_status measure(ks_mosaic *mosaic, const ks_overlap *overlap, regression *line)
{
    const ks_region area = overlap->areas[0];
    const bool upright = area.height > area.width;
    const int length = ks_max(area.width, area.height) / PATCHES;
    *line = (regression){0};
    if (length < SHORTEST_PATCH || ks_min(area.width, area.height) < SHORTEST_PATCH / 2)
        return KS_OK;
    for (int i = 0; i < PATCHES; i++)
        KS_TRY(add_patch(mosaic, overlap,
                         upright ? (ks_region){0, i * length, area.width, length}
                                 : (ks_region){i * length, 0, length, area.height},
                         line));
    if (line->weight == 0)
        return KS_OK;
    const double certainty = line->squares - creal(line->bows * conj(line->bows)) / line->weight;
    if (certainty > line->weight) { /* the patches differ by a pixel at a distortion of 1 */
        line->certainty = certainty;
        line->distortion =
            (line->products - creal(line->bows * conj(line->offsets)) / line->weight) / certainty;
    }
    return KS_OK;
}

/* The mean of those that agree with the weighted median; NaN if there are none. */
static double consensus(const regression lines[], int count)
{
    double median = NAN;
    double least = INFINITY;
    for (const regression *line = lines; line < lines + count; line++) {
        double distance = 0;
        for (const regression *other = lines; other < lines + count; other++)
            distance += sqrt(other->certainty) * fabs(other->distortion - line->distortion);
        if (line->certainty > 0 && distance < least) {
            least = distance;
            median = line->distortion;
        }
    }
    double sum = 0;
    double total = 0;
    for (const regression *line = lines; line < lines + count; line++) {
        const double weight =
            line->certainty / (1 + line->certainty * pow((line->distortion - median) / 2, 2));
        sum += weight * line->distortion;
        total += weight;
    }
    return sum / total;
}

static ks_status refine(ks_mosaic *mosaic, ks_overlap overlaps[], int count, double *step)
{
    regression lines[MOST_OVERLAPS];
    for (int i = 0; i < count; i++)
        KS_TRY(measure(mosaic, &overlaps[i], &lines[i]));
    *step = consensus(lines, count);
    if (isnan(*step))
        return KS_OK;
    for (int i = 0; i < count; i++) {
        if (lines[i].weight > 0)
            overlaps[i].offset = (lines[i].offsets - *step * lines[i].bows) / lines[i].weight;
        ks_find_areas(mosaic, &overlaps[i]);
    }
    mosaic->corrections.findings->distortion += *step;
    ks_forget_corrected(mosaic);
    return KS_OK;
}

ks_status ks_estimate_distortion(ks_mosaic *mosaic)
{
    ks_overlap *all;
    int count;
    KS_TRY(ks_list_overlaps(mosaic, &all, &count));
    int matched = 0;
    for (int i = 0; i < count; i++) { /* those of tiles that are ok move to the front */
        const ks_overlap overlap = all[i];
        if (mosaic->tiles[overlap.tiles[0]].ok && mosaic->tiles[overlap.tiles[1]].ok) {
            all[i] = all[matched];
            all[matched++] = overlap;
        }
    }
    ks_overlap overlaps[MOST_OVERLAPS];
    count = ks_pick_overlaps(all, ks_max(matched, ks_min(count, MOST_OVERLAPS)), MOST_OVERLAPS,
                             overlaps);
    ks_free(all);
    const double negligible = SETTLED / ks_radius_of(mosaic->slots[0].shape);
    double step = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && fabs(step) > negligible; round++)
        KS_TRY(refine(mosaic, overlaps, count, &step));
    if (isnan(step) || fabs(mosaic->corrections.findings->distortion) <= negligible)
        mosaic->corrections.findings->distortion = 0;
    ks_forget_corrected(mosaic);
    if (isnan(step))
        ks_log(mosaic->context, KS_LOG_WARNING,
               "the overlaps have too little detail to show the lens's distortion, which is left");
    return KS_OK;
}
