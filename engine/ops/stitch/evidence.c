/* What speaks for a match, from the detail a and b of its two parts. The controls a' and b' are the
 * same pixels of the camera over another scene, so whatever a' shares with b, or a with b', is dust
 * or a pattern. With s the rest of the sum of a b in each cell, the features that agree number
 *
 *     (sum s)^2 / sum (s times the s of the 3x3 cells around it)
 *
 * Cells grow with the grain of the detail, so that a bead of any size counts once. */
#include "graph/recipe.h"
#include "ops/register/stages.h"
#include "ops/stitch/overlap.h"

#include <float.h>
#include <stdlib.h>

enum {
    SMALLEST_CELL = 6,
    GRAIN_ROWS = 4, /* one in this many is read */
    CELL_ROWS = 2,
};

#define CELL_IN_GRAINS 5
#define MOSTLY_LINES 0.5
#define CLOSE_AGREEMENT 0.93

/* Index 1 is of the other part. */
typedef struct cell {
    float ab, own[2], control[2], crossed[2]; /* a b; a a; a' a'; a' b */
} cell;

/* Sums of the products of the two planes, and of their slopes. */
typedef struct moments {
    double ab, xx, xy, yy;
} moments;

static moments sum_moments(const ks_image planes[2])
{
    moments sums = {0};
    for (int y = 1; y + 1 < planes->shape.height; y += GRAIN_ROWS) {
        const ptrdiff_t down = planes->shape.width;
        const float *a = ks_image_row(&planes[0], y);
        const float *b = ks_image_row(&planes[1], y);
        float ab = 0;
        float xx = 0;
        float xy = 0;
        float yy = 0;
#pragma omp simd reduction(+ : ab, xx, xy, yy)
        for (ptrdiff_t x = 1; x < down - 1; x++) {
            ab += a[x] * b[x];
            xx += (a[x + 1] - a[x - 1]) * (b[x + 1] - b[x - 1]);
            xy += (a[x + 1] - a[x - 1]) * (b[x + down] - b[x - down]);
            yy += (a[x + down] - a[x - down]) * (b[x + down] - b[x - down]);
        }
        sums = (moments){sums.ab + ab, sums.xx + xx / 4, sums.xy + xy / 4, sums.yy + yy / 4};
    }
    return sums;
}

/* The distance over which the shared detail changes. */
static double grain_of(moments sums)
{
    return sums.ab > 0 ? sqrt(sums.ab / fmax(sums.xx + sums.yy, sums.ab / 16)) : 0;
}

/* Ruled lines and straight edges agree wherever they slide. If they prevail, each plane becomes its
 * slope along them, and loses two rows and columns. */
static void remove_lines(moments sums, ks_image planes[], int count)
{
    const double excess = hypot(sums.xx - sums.yy, 2 * sums.xy);
    if (!(excess > MOSTLY_LINES * (sums.xx + sums.yy)))
        return;
    const double across = atan2(2 * sums.xy, sums.xx - sums.yy) / 2;
    const float along[2] = {(float)-sin(across), (float)cos(across)};
    for (ks_image *plane = planes; plane < planes + count; plane++) {
        const ptrdiff_t down = plane->shape.width;
        plane->shape =
            ks_shape_resized(plane->shape, plane->shape.width - 2, plane->shape.height - 2);
        for (int y = 0; y < plane->shape.height; y++) {
            float *row = ks_image_row(plane, y);
            for (int x = 0; x < plane->shape.width; x++)
                row[x] = along[0] * (row[down + x + 2] - row[down + x]) +
                         along[1] * (row[2 * down + x + 1] - row[x + 1]);
        }
    }
}

static cell sum_cell(const ks_image planes[4], int left, int top, int side)
{
    const int width = ks_min(side, planes->shape.width - left);
    cell sums = {0};
    for (int y = top; y < ks_min(top + side, planes->shape.height); y += CELL_ROWS) {
        const float *rows[4];
        for (int i = 0; i < 4; i++)
            rows[i] = (const float *)ks_image_row(&planes[i], y) + left;
        for (int x = 0; x < width; x++) {
            sums.ab += rows[0][x] * rows[1][x];
            for (int i = 0; i < 2; i++) {
                sums.own[i] += rows[i][x] * rows[i][x];
                sums.control[i] += rows[2 + i][x] * rows[2 + i][x];
                sums.crossed[i] += rows[2 + i][x] * rows[!i][x];
            }
        }
    }
    /* A control with a stronger scene would agree more by chance. */
    for (int i = 0; i < 2; i++)
        sums.crossed[i] *= sums.control[i] > sums.own[i] ? sqrtf(sums.own[i] / sums.control[i]) : 1;
    return sums;
}

static double count_features(const cell cells[], int columns, int rows)
{
    double total = 0;
    double near = 0;
    double squares = 0;
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < columns; x++) {
            const double own = cells[y * columns + x].ab;
            total += own;
            squares += own * own;
            for (int v = ks_max(y - 1, 0); v < ks_min(y + 2, rows); v++)
                for (int u = ks_max(x - 1, 0); u < ks_min(x + 2, columns); u++)
                    near += own * cells[v * columns + u].ab;
        }
    }
    return total > 0 ? total * total / fmax(near, squares) : 0;
}

static double agreement_of(const cell cells[], int count, const double own[2])
{
    double sums[2] = {0, DBL_MIN};
    for (const cell *at = cells; at < cells + count; at++) {
        const double energy = (at->own[0] / own[0] + at->own[1] / own[1]) / 2;
        sums[0] += energy * at->ab / sqrt(own[0]) / sqrt(own[1]);
        sums[1] += energy * energy;
    }
    return sums[0] / sums[1];
}

/* Twice the log likelihood that one feature gives, by which a loose one counts less. */
static double worth(double agreement)
{
    const double square = pow(fmin(fmax(agreement, 0.01), CLOSE_AGREEMENT), 2);
    return -log(1 - square) * (1 + square) / square;
}

static ks_status measure_details(ks_context *context, ks_image planes[4], bool controlled,
                                 ks_evidence *evidence)
{
    const moments shared = sum_moments(planes);
    remove_lines(shared, planes, controlled ? 4 : 2);
    const int side = ks_max((int)lround(CELL_IN_GRAINS * grain_of(shared)), SMALLEST_CELL);
    const int columns = ks_divide_up(planes->shape.width, side);
    const int rows = ks_divide_up(planes->shape.height, side);
    cell *cells = ks_alloc(context, (size_t)columns * rows, sizeof *cells);
    if (!cells)
        return KS_ERROR_MEMORY;
    double ab = 0;
    double own[2] = {FLT_MIN, FLT_MIN};
    double crossed[2] = {0};
    for (int i = 0; i < columns * rows; i++) {
        cells[i] = sum_cell(planes, i % columns * side, i / columns * side, side);
        ab += cells[i].ab;
        for (int k = 0; k < 2; k++) {
            own[k] += cells[i].own[k];
            crossed[k] += controlled * cells[i].crossed[k];
        }
    }
    const double agreement = agreement_of(cells, columns * rows, own);
    const int worse = crossed[1] > crossed[0];
    const bool is_camera = crossed[worse] > 0.1 * ab;
    /* The root keeps one bright feature from hiding the others. */
    const cell *strongest = cells;
    for (cell *at = cells; at < cells + columns * rows; at++) {
        const float amplitude = sqrtf(sqrtf(at->own[0]) * sqrtf(at->own[1]));
        at->ab = amplitude > 0 ? (at->ab - is_camera * at->crossed[worse]) / amplitude : 0;
        strongest = at->ab > strongest->ab ? at : strongest;
    }
    const div_t spot = div((int)(strongest - cells), columns);
    *evidence =
        (ks_evidence){ab / sqrt(own[0] * own[1]), ab > 0 ? crossed[worse] / ab : 0, agreement,
                      count_features(cells, columns, rows) * worth(agreement) / worth(1),
                      side * (spot.rem + 0.5 + I * (spot.quot + 0.5))};
    ks_free(cells);
    return KS_OK;
}

ks_status ks_measure_evidence(ks_context *context, const ks_image parts[2],
                              const ks_image controls[2], int bin, ks_evidence *evidence)
{
    const ks_shape shape = parts->shape;
    const ks_detail_params params = {{shape.width, shape.height, 1, 1},
                                     .size = {shape.width, shape.height},
                                     .bin = {bin, bin},
                                     .planes = {shape.width / bin, shape.height / bin, 1, 1}};
    const int count = controls ? 4 : 2;
    const ks_shape one = ks_planes_shape(params.planes);
    ks_image all;
    ks_image planes[4];
    ks_graph *graph;
    KS_TRY(ks_image_create(context, ks_shape_resized(one, one.width, count * one.height), &all));
    for (int i = 0; i < 4; i++)
        planes[i] = ks_image_crop(&all, 0, i % count * one.height, one.width, one.height);
    ks_status status = ks_graph_create(context, &graph);
    for (int i = 0; status == KS_OK && i < count; i++) {
        const ks_resource part =
            ks_graph_input(graph, "overlap", i < 2 ? &parts[i] : &controls[i - 2]);
        ks_graph_output(graph, ks_stage_detail(graph, "detail", part, &params), &planes[i]);
    }
    if (status == KS_OK)
        status = ks_graph_finish(graph);
    if (status == KS_OK)
        status = measure_details(context, planes, controls, evidence);
    ks_image_destroy(&all);
    return status;
}
