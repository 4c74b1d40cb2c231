/* Hot pixels, dust and the rim of a round field stay where they are while the scene moves. If they
 * are the stronger they match at no motion, or drown the match. The cells of a grid decide between
 * that and what a muted attempt finds. */
#include "ops/register/retries.h"

#include <math.h>

#define LEAST_CHANGE 0.05    /* pixels */
#define FEWEST_MOVED_CELLS 3 /* cells that moved, to speak for an attempt when only one is ok */
#define MOST_SPREAD 3.0      /* cells that one which moved can stand for */
#define LEAST_CELL_VOTE 9.0  /* significance: some three times what chance gives */

/* The area that moved, as a share of that which stayed. Between these, neither attempt is believed.
 */
#define CLEARLY_MOVED 0.8
#define CLEARLY_STILL 0.5

typedef struct count {
    int alike, faintly_alike, moved;
    double still_area, moved_area; /* in cells */
} count;

/* The area of the rectangle with these sums of 1, x, y, x^2 and y^2 over its cells. */
static double spanned_area(const double sums[5])
{
    double area = 1;
    for (int axis = 0; axis < 2; axis++) {
        const double mean = sums[1 + axis] / sums[0];
        area *= sqrt(12 * (sums[3 + axis] / sums[0] - mean * mean) + 1);
    }
    return area;
}

/* Specks and rims cross many cells but cover little of them, so they count by what they cover.
 * A sparse scene shows its motion in few cells, so those count by what they span. */
static count count_votes(const ks_image *votes)
{
    count cells = {0};
    double sums[5] = {0};
    for (int y = 0; y < votes->shape.height; y++) {
        const ks_vote *row = ks_image_row(votes, y);
        for (int x = 0; x < votes->shape.width / (int)(sizeof *row / sizeof(float)); x++) {
            cells.alike += row[x].alike > 2 * LEAST_CELL_VOTE;
            cells.faintly_alike += row[x].alike > LEAST_CELL_VOTE;
            cells.still_area += row[x].still > LEAST_CELL_VOTE ? 1 : row[x].muted;
            for (int i = 0; row[x].moved > LEAST_CELL_VOTE && i < 5; i++)
                sums[i] += (int[]){1, x, y, x * x, y * y}[i];
        }
    }
    cells.moved = (int)sums[0];
    cells.moved_area = cells.moved ? fmin(spanned_area(sums), MOST_SPREAD * cells.moved) : 0;
    return cells;
}

/* The second attempt also finds a car that drives past a camera at rest, so the areas decide. */
ks_registration ks_choose_by_votes(ks_registration first, ks_registration second, ks_shape shape,
                                   const ks_register_options *options, const ks_image *votes)
{
    const count cells = count_votes(votes);
    if (!second.ok && !first.ok)
        return first;
    if (!second.ok && cells.alike == 0) /* the first attempt matched hot pixels alone */
        return second;
    if (first.ok != second.ok && cells.moved < FEWEST_MOVED_CELLS)
        return first;
    /* Muting costs accuracy, and the camera can only have made the motion seem smaller. */
    const double tolerance = fmax(3 * hypot(first.uncertainty, second.uncertainty), LEAST_CHANGE);
    if (first.ok &&
        ks_rms_displacement(&second, shape) < ks_rms_displacement(&first, shape) + tolerance)
        return first;
    if (cells.moved_area <= CLEARLY_STILL * cells.still_area)
        return first;
    if (cells.moved_area < CLEARLY_MOVED * cells.still_area)
        ks_limit_confidence(&second, cells.moved_area / (CLEARLY_MOVED * cells.still_area),
                            options);
    return second;
}

double ks_share_alike(const ks_image *votes)
{
    return count_votes(votes).faintly_alike * sizeof(ks_vote) /
           (double)ks_shape_bytes(votes->shape);
}
