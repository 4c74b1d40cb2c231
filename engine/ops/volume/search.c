/* Finds the whole shift between two overviews as the peak of their circular correlation, and tests
 * the evidence for it. A place on that surface stands for up to two shifts along each axis. */
#include "core/highest.h"
#include "ops/fft/fftn.h"
#include "ops/volume/volume.h"

#include <math.h>
#include <string.h>

/* What a match needs. */
#define OVER_RIVAL 2.5     /* times the highest other peak */
#define OVER_SURFACE 3.0   /* times the RMS of the surface */
#define OVER_CHANCE 6.0    /* standard deviations of the correlation of unrelated detail */
#define LEAST_REST 0.05    /* of its strength, without its strongest features */
#define MOST_EXCEEDED 1.5  /* by a peak that lies outside the search */
#define FEATURE_RADIUS 3.0 /* in half widths of the peak */

enum {
    STRONGEST_FEATURES = 2 /* so many may coincide by chance */
};

typedef struct surface {
    float *values;
    int size[3];
    int least[3], most[3]; /* the lags that are searched */
} surface;

static int wrapped(int lag, int length)
{
    return (lag % length + length) % length;
}

static float *row_at(const surface *all, int y, int z)
{
    const int *size = all->size;
    return all->values + ((size_t)wrapped(z, size[2]) * size[1] + wrapped(y, size[1])) * size[0];
}

static float *value_at(const surface *all, const int lag[3])
{
    return row_at(all, lag[1], lag[2]) + wrapped(lag[0], all->size[0]);
}

static ks_status correlate(ks_context *context, const ks_volume_match *match, const surface *all)
{
    const ks_image *reference = &match->overviews[0]->spectrum;
    const ks_image *moving = &match->overviews[1]->spectrum;
    for (int y = 0; y < moving->shape.height; y++) {
        const float *r = ks_image_row(reference, y);
        float *m = ks_image_row(moving, y);
#pragma omp simd
        for (int i = 0; i < 2 * moving->shape.width; i += 2) {
            const float real = r[i] * m[i] + r[i + 1] * m[i + 1];
            m[i + 1] = r[i] * m[i + 1] - r[i + 1] * m[i];
            m[i] = real;
        }
    }
    const ks_image values =
        ks_image_wrap(all->values, (ks_shape){all->size[0], moving->shape.height, 1, KS_F32});
    return ks_irfftn_overwriting(context, moving, all->size[2], &values);
}

static double root_mean_square(const float *values, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += (double)values[i] * values[i];
    return sqrt(sum / (double)count);
}

/* The highest place that is searched, as the least lag that it stands for. */
static float find_peak(const surface *all, int lag[3])
{
    int last[3];
    for (int axis = 0; axis < 3; axis++)
        last[axis] = ks_min(all->most[axis], all->least[axis] + all->size[axis] - 1);
    float peak = -INFINITY;
    memcpy(lag, all->least, sizeof all->least);
    for (int z = all->least[2]; z <= last[2]; z++) {
        for (int y = all->least[1]; y <= last[1]; y++) {
            const float *row = row_at(all, y, z);
            if (ks_highest_of(row, all->size[0]) <= peak)
                continue;
            for (int x = all->least[0]; x <= last[0]; x++) {
                if (row[wrapped(x, all->size[0])] > peak) {
                    peak = row[wrapped(x, all->size[0])];
                    memcpy(lag, (int[]){x, y, z}, sizeof all->least);
                }
            }
        }
    }
    return peak;
}

/* At half its height, as the mean of its two sides. */
static double half_width(const surface *all, const int peak[3], int axis)
{
    const double half = *value_at(all, peak) / 2;
    double sum = 0;
    for (int step = -1; step <= 1; step += 2) {
        int lag[] = {peak[0], peak[1], peak[2]};
        double before = 2 * half;
        for (int distance = 1; distance <= all->size[axis] / 2 && before > half; distance++) {
            lag[axis] += step;
            const double value = *value_at(all, lag);
            sum += value > half ? 1 : (before - half) / (before - value);
            before = value;
        }
    }
    return fmax(sum / 2, 0.5);
}

/* The highest value beyond the peak's own slopes, which are cleared. Their rim counts even where it
 * is not searched, since the peak may be a part of a ridge. */
static double find_rival(const surface *all, const int peak[3], const double widths[3])
{
    surface around = *all;
    for (int axis = 0; axis < 3; axis++) {
        around.least[axis] = peak[axis] - (int)ceil(2 * widths[axis]) - 1;
        around.most[axis] = peak[axis] + (int)ceil(2 * widths[axis]) + 1;
    }
    for (int z = around.least[2] + 1; z < around.most[2]; z++)
        for (int y = around.least[1] + 1; y < around.most[1]; y++)
            for (int x = around.least[0] + 1; x < around.most[0]; x++)
                *value_at(all, (int[]){x, y, z}) = 0;
    int lag[3];
    return fmaxf(fmaxf(find_peak(all, lag), find_peak(&around, lag)), 0);
}

static ks_box overlap_of(const ks_volume_match *match)
{
    ks_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] = ks_max(0, -match->lag[axis]);
        box.end[axis] = ks_min(match->overviews[0]->binning.size[axis],
                               match->overviews[1]->binning.size[axis] - match->lag[axis]);
    }
    return box;
}

double ks_agreement(const ks_volume_match *match, ks_box box)
{
    const ks_box overlap = overlap_of(match);
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] = ks_max(box.first[axis], overlap.first[axis]);
        box.end[axis] = ks_min(box.end[axis], overlap.end[axis]);
    }
    const int *lag = match->lag;
    double total = 0;
    for (int z = box.first[2]; z < box.end[2]; z++) {
        for (int y = box.first[1]; y < box.end[1]; y++) {
            const float *reference = ks_detail_row(match->overviews[0], y, z);
            const float *moving = ks_detail_row(match->overviews[1], y + lag[1], z + lag[2]);
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int x = box.first[0]; x < box.end[0]; x++)
                sum += reference[x] * moving[x + lag[0]];
            total += sum;
        }
    }
    return total;
}

/* Of the shifts that the peak stands for, takes the one whose overlap says most. */
static void unwrap(const surface *all, const int peak[3], ks_volume_match *match)
{
    double best = -INFINITY;
    for (int turns = 0; turns < 8; turns++) {
        ks_volume_match tried = *match;
        bool is_searched = true;
        for (int axis = 0; axis < 3; axis++) {
            tried.lag[axis] = peak[axis] + (turns >> axis & 1) * all->size[axis];
            is_searched &= tried.lag[axis] <= all->most[axis];
        }
        const double agreement = is_searched ? ks_agreement(&tried, overlap_of(&tried)) : -INFINITY;
        if (agreement > best) {
            best = agreement;
            *match = tried;
        }
    }
}

typedef struct evidence {
    double shared, energies[2];
    double voxels;  /* that both have */
    float *columns; /* what each column of the overlap adds to `shared` */
    int width, height;
} evidence;

static void add_row(const float *reference, const float *moving, float *restrict columns,
                    evidence *found)
{
    float shared = 0;
    float first = 0;
    float second = 0;
    float voxels = 0;
#pragma omp simd reduction(+ : shared, first, second, voxels)
    for (int x = 0; x < found->width; x++) {
        const float product = reference[x] * moving[x];
        columns[x] += product;
        shared += product;
        first += reference[x] * reference[x];
        second += moving[x] * moving[x];
        voxels += product != 0 ? 1.0f : 0.0f;
    }
    found->shared += shared;
    found->energies[0] += first;
    found->energies[1] += second;
    found->voxels += voxels;
}

static evidence gather_evidence(const ks_volume_match *match, float *columns)
{
    const ks_box box = overlap_of(match);
    const int *lag = match->lag;
    evidence found = {.columns = columns,
                      .width = box.end[0] - box.first[0],
                      .height = box.end[1] - box.first[1]};
    memset(columns, 0, (size_t)found.width * found.height * sizeof *columns);
    for (int z = box.first[2]; z < box.end[2]; z++)
        for (int y = box.first[1]; y < box.end[1]; y++)
            add_row(ks_detail_row(match->overviews[0], y, z) + box.first[0],
                    ks_detail_row(match->overviews[1], y + lag[1], z + lag[2]) + box.first[0] +
                        lag[0],
                    columns + (size_t)(y - box.first[1]) * found.width, &found);
    return found;
}

static void judge(const surface *all, ks_volume_match *match)
{
    const size_t count = ks_voxel_count(all->size);
    const double highest = ks_highest_of(all->values, count);
    const double spread = root_mean_square(all->values, count);
    int place[3];
    const double peak = find_peak(all, place);
    if (!(peak > 0))
        return;
    unwrap(all, place, match);
    double widths[3];
    double voxels_per_sample = 1;
    for (int axis = 0; axis < 3; axis++) {
        widths[axis] = half_width(all, place, axis);
        voxels_per_sample *= 2 * widths[axis];
    }
    const double rival = fmax(find_rival(all, place, widths), spread);
    const evidence found = gather_evidence(match, all->values);
    if (!(found.shared > 0))
        return;
    const int radii[] = {(int)ceil(FEATURE_RADIUS * widths[0]),
                         (int)ceil(FEATURE_RADIUS * widths[1])};
    double rest = found.shared;
    for (int i = 0; i < STRONGEST_FEATURES; i++)
        rest -= ks_take_peak(found.columns, found.width, found.height, radii).sum;
    match->correlation = fmin(found.shared / sqrt(found.energies[0] * found.energies[1]), 1);
    const double margins[] = {
        fmax(peak, found.shared) / (OVER_RIVAL * rival),
        peak / (OVER_SURFACE * spread),
        match->correlation * sqrt(found.voxels / voxels_per_sample) / OVER_CHANCE,
        rest / fmax(rival, LEAST_REST * found.shared),
        highest > peak ? MOST_EXCEEDED * peak / highest : INFINITY,
    };
    match->margin = INFINITY;
    for (int i = 0; i < KS_COUNT(margins); i++)
        match->margin = fmin(match->margin, fmax(margins[i], 0));
}

ks_status ks_search_volumes(ks_context *context, const double least[3], const double most[3],
                            ks_volume_match *match)
{
    const ks_binning *reference = &match->overviews[0]->binning;
    const ks_binning *moving = &match->overviews[1]->binning;
    surface all;
    match->correlation = match->margin = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double apart = moving->corner[axis] - reference->corner[axis];
        const double lowest = 1 - reference->size[axis];
        const double highest = moving->size[axis] - 1;
        all.size[axis] = reference->padded[axis];
        all.least[axis] =
            (int)fmin(fmax(floor((least[axis] - apart) / reference->bins[axis]), lowest), highest);
        all.most[axis] =
            (int)fmin(fmax(ceil((most[axis] - apart) / reference->bins[axis]), lowest), highest);
        match->lag[axis] = ks_clamp(0, all.least[axis], all.most[axis]);
    }
    if (match->overviews[0]->scale == 0 || match->overviews[1]->scale == 0)
        return KS_OK;
    if (!(all.values = ks_alloc(context, ks_voxel_count(all.size), sizeof *all.values)))
        return KS_ERROR_MEMORY;
    const ks_status status = correlate(context, match, &all);
    if (status == KS_OK)
        judge(&all, match);
    ks_free(all.values);
    return status;
}

ks_volume_shift ks_shift_of_match(const ks_volume_match *match)
{
    const ks_binning *reference = &match->overviews[0]->binning;
    const ks_binning *moving = &match->overviews[1]->binning;
    ks_volume_shift found = {.residual = 0};
    for (int axis = 0; axis < 3; axis++) {
        const double bin = reference->bins[axis];
        found.shift[axis] = moving->corner[axis] - reference->corner[axis] + match->lag[axis] * bin;
        found.variances[axis] = bin * bin;
    }
    return found;
}
