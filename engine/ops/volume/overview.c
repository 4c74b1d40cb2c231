/* The detail of a binned volume: a smoothed Laplacian of each slice, without the pattern that all
 * slices share, and with its few brightest features dimmed. */
#include "ops/volume/volume.h"

#include <kasane/fft.h>

#include <math.h>
#include <string.h>

#define ROUNDING 1e-6  /* of the voxels' values: detail below it is that of float32 */
#define MOST_DIMMED 16 /* beyond this, the skirt of one blob would pass for a scene */

enum {
    REACH = 2, /* of the Laplacian */
    CELL = 8,  /* the side of the columns in which one feature is counted */
    DIMMED_FEATURES = 4,
};

/* [1 2 1] along x and y, with NaN around the edge. Returns the largest magnitude. */
static float smooth(const float *restrict slice, int width, int height, float *restrict smoothed)
{
    float largest = 0;
    for (int y = 0; y < height; y++) {
        float *to = smoothed + (size_t)y * width;
        const bool is_edge = y == 0 || y == height - 1;
        for (int x = 0; x < width; x += is_edge ? 1 : ks_max(width - 1, 1))
            to[x] = NAN;
        if (is_edge)
            continue;
        const float *row = slice + (size_t)y * width;
        const float *up = row - width;
        const float *down = row + width;
#pragma omp simd reduction(max : largest)
        for (int x = 1; x < width - 1; x++) {
            const float corners = (up[x - 1] + up[x + 1]) + (down[x - 1] + down[x + 1]);
            const float sides = (up[x] + down[x]) + (row[x - 1] + row[x + 1]);
            to[x] = 0.0625f * corners + 0.125f * sides + 0.25f * row[x];
            const float magnitude = to[x] == to[x] ? fabsf(to[x]) : 0;
            largest = magnitude > largest ? magnitude : largest;
        }
    }
    return largest;
}

static void take_laplacian(const float *restrict smoothed, const ks_overview *overview, int z)
{
    const int *size = overview->binning.size;
    for (int y = REACH; y < size[1] - REACH; y++) {
        const float *row = smoothed + (size_t)y * size[0];
        const float *up = row - REACH * size[0];
        const float *down = row + REACH * size[0];
        float *restrict detail = ks_detail_row(overview, y, z);
#pragma omp simd
        for (int x = REACH; x < size[0] - REACH; x++) {
            const float value =
                row[x] - 0.25f * ((row[x - REACH] + row[x + REACH]) + (up[x] + down[x]));
            detail[x] = value == value ? value : 0;
        }
    }
}

static double dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* Dust and a sensor's pattern grow with a slice's brightness, so each slice loses its own multiple
 * of their sum. `largest` gets the greatest magnitude that is left in each column. */
static void remove_pattern(const ks_overview *overview, float *restrict pattern,
                           float *restrict largest)
{
    const ks_binning *binning = &overview->binning;
    const size_t area = (size_t)binning->padded[0] * binning->padded[1];
    memset(pattern, 0, area * sizeof *pattern);
    memset(largest, 0, area * sizeof *largest);
    for (int z = 0; z < binning->size[2]; z++) {
        const float *slice = ks_detail_row(overview, 0, z);
#pragma omp simd
        for (size_t i = 0; i < area; i++)
            pattern[i] += slice[i];
    }
    const double energy = dot(pattern, pattern, area);
    for (int z = 0; z < binning->size[2]; z++) {
        float *slice = ks_detail_row(overview, 0, z);
        const float share = energy > 0 ? (float)(dot(slice, pattern, area) / energy) : 0;
#pragma omp simd
        for (size_t i = 0; i < area; i++) {
            slice[i] -= slice[i] != 0 ? share * pattern[i] : 0;
            largest[i] = fabsf(slice[i]) > largest[i] ? fabsf(slice[i]) : largest[i];
        }
    }
}

ks_plane_peak ks_take_peak(float *plane, int width, int height, const int radii[2])
{
    size_t best = 0;
    for (size_t i = 0; i < (size_t)width * height; i++)
        best = plane[i] > plane[best] ? i : best;
    ks_plane_peak peak = {plane[best]};
    const int column = (int)(best % width);
    const int row = (int)(best / width);
    for (int y = ks_max(row - radii[1], 0); y <= ks_min(row + radii[1], height - 1); y++) {
        for (int x = ks_max(column - radii[0], 0); x <= ks_min(column + radii[0], width - 1); x++) {
            peak.sum += plane[(size_t)y * width + x];
            plane[(size_t)y * width + x] = 0;
        }
    }
    return peak;
}

/* A bright bead or a cosmic ray would otherwise outweigh all the rest. */
static void clip_and_scale(ks_overview *overview, float *largest, double least_detail)
{
    const int *padded = overview->binning.padded;
    const int radii[] = {CELL / 2, CELL / 2};
    const float brightest = ks_take_peak(largest, padded[0], padded[1], radii).height;
    float limit = brightest;
    for (int i = 0; i < DIMMED_FEATURES; i++)
        limit = fmaxf(ks_take_peak(largest, padded[0], padded[1], radii).height,
                      brightest / MOST_DIMMED);
    overview->scale = brightest > least_detail && isfinite(1 / limit) ? 1 / limit : 0;
    const float scale = (float)overview->scale;
    float *detail = overview->detail;
    const size_t count = ks_voxel_count(padded);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float scaled = detail[i] * scale;
        const float capped = scaled < 1 ? scaled : 1;
        detail[i] = capped > -1 ? capped : -1;
    }
}

static ks_status find_detail(ks_context *context, ks_overview *overview)
{
    const int *size = overview->binning.size;
    const size_t area = (size_t)overview->binning.padded[0] * overview->binning.padded[1];
    float *planes = ks_alloc(context, 2 * area, sizeof *planes);
    if (!planes)
        return KS_ERROR_MEMORY;
    float largest = 0;
    for (int z = 0; z < size[2]; z++) {
        const float *slice = overview->voxels + (size_t)z * size[0] * size[1];
        largest = fmaxf(largest, smooth(slice, size[0], size[1], planes));
        take_laplacian(planes, overview, z);
    }
    remove_pattern(overview, planes, planes + area);
    clip_and_scale(overview, planes + area, ROUNDING * largest);
    ks_free(planes);
    return KS_OK;
}

static ks_status fill_overview(ks_volume volume, ks_overview *overview)
{
    ks_context *context = volume.stack->context;
    ks_binning *binning = &overview->binning;
    const int *padded = binning->padded;
    if ((double)padded[1] * padded[2] > KS_MAX_SIDE)
        return ks_fail(context, KS_ERROR_LIMIT,
                       "volumes of these sizes are too unlike to be searched");
    if (!(overview->voxels = ks_alloc(context, ks_voxel_count(binning->size), sizeof(float))) ||
        !(overview->detail = ks_alloc_zeroed(context, ks_voxel_count(padded), sizeof(float))))
        return KS_ERROR_MEMORY;
    ks_windows whole = {1, &binning->corner, .voxels = overview->voxels};
    memcpy(whole.size, binning->size, sizeof whole.size);
    memcpy(whole.bins, binning->bins, sizeof whole.bins);
    KS_TRY(ks_read_windows(volume, &whole));
    KS_TRY(find_detail(context, overview));
    const ks_image detail =
        ks_image_wrap(overview->detail, (ks_shape){padded[0], padded[1] * padded[2], 1, KS_F32});
    KS_TRY(ks_image_create(context, ks_rfft_shape(detail.shape), &overview->spectrum));
    return ks_rfftn(context, &detail, padded[2], &overview->spectrum);
}

ks_status ks_make_overview(ks_volume volume, const ks_binning *binning, ks_overview *overview)
{
    if (memcmp(&overview->binning, binning, sizeof *binning) == 0)
        return KS_OK;
    ks_release_overview(overview);
    overview->binning = *binning;
    const ks_status status = fill_overview(volume, overview);
    if (status != KS_OK)
        ks_release_overview(overview);
    return status;
}

void ks_release_overview(ks_overview *overview)
{
    ks_free(overview->voxels);
    ks_free(overview->detail);
    ks_image_destroy(&overview->spectrum);
    *overview = (ks_overview){0};
}
