/* Measures patches for the noise model: the energies of their DCT, and their moments. */
#include "cpu_ref/denoise/model.h"
#include "cpu_ref/denoise/planes.h"
#include "cpu_ref/simd.h"

enum {
    SIDE = KS_PATCH_SIDE,
    PARTS = SIDE / LANES32 /* vectors in a row */
};

typedef union patch {
    float values[SIDE][SIDE];
    vf32 vectors[SIDE][PARTS];
} patch;

/* product[i][j] = the sum of left(i, k) * right[k][j], where left's steps are given. */
KS_INLINE void multiply(const float *left, int row_step, int column_step, const float *right,
                        patch *product)
{
    for (int part = 0; part < PARTS; part++) {
        vf32 sums[SIDE] = {0};
        for (int k = 0; k < SIDE; k++) {
            const vf32 row = vf32_load(right + k * SIDE + part * LANES32);
#pragma GCC unroll 16
            for (int i = 0; i < SIDE; i++)
                sums[i] = vf32_fma(vf32_splat(left[i * row_step + k * column_step]), row, sums[i]);
        }
        for (int i = 0; i < SIDE; i++)
            product->vectors[i][part] = sums[i];
    }
}

/* Which energy each coefficient adds to. */
static void classify(patch *classes)
{
    for (int v = 0; v < SIDE; v++)
        for (int u = 0; u < SIDE; u++)
            classes->values[v][u] = KS_PATCH_ENERGY(ks_min(u, v), ks_max(u, v));
}

/* Takes the mean out of the samples, and gives the rows of the table that need no DCT. */
static void centre(const float *corner, size_t pitch, patch *centred, float entries[KS_PATCH_ROWS])
{
    vf32 sum = {0};
    vf32 least = vf32_splat(corner[0]);
    vf32 most = least;
    for (int i = 0; i < SIDE * PARTS; i++) {
        const vf32 values = vf32_load(corner + i / PARTS * pitch + i % PARTS * LANES32);
        sum += centred->vectors[i / PARTS][i % PARTS] = values - corner[0];
        least = vf32_min(least, values);
        most = vf32_max(most, values);
    }
    const float shift = vf32_sum(sum) / (SIDE * SIDE);
    entries[KS_PATCH_MEAN] = entries[KS_PATCH_LEAST] = entries[KS_PATCH_MOST] = corner[0] + shift;
    for (int i = 0; i < SIDE * PARTS; i++)
        centred->vectors[i / PARTS][i % PARTS] -= shift;
    for (int i = 0; i < LANES32; i++) {
        entries[KS_PATCH_LEAST] =
            least[i] < entries[KS_PATCH_LEAST] ? least[i] : entries[KS_PATCH_LEAST];
        entries[KS_PATCH_MOST] =
            most[i] > entries[KS_PATCH_MOST] ? most[i] : entries[KS_PATCH_MOST];
    }
}

static float skew_of(const patch *samples, float scale)
{
    vf32 cubes = {0};
    for (int i = SIDE; i < SIDE * (SIDE - 1); i += LANES32) {
        const float *at = (const float *)samples + i;
        const vf32 peak = vf32_load(at) - 0.25f * (vf32_load(at - 1) + vf32_load(at + 1) +
                                                   vf32_load(at - SIDE) + vf32_load(at + SIDE));
        const vi32 x = vi32_iota() + i % SIDE;
        cubes += vf32_select((x > 0) & (x < SIDE - 1), peak * peak * scale * peak, (vf32){0});
    }
    return vf32_sum(cubes) / KS_PATCH_SKEW_COUNT;
}

static void measure(const float *basis, const patch *classes, const float *corner, size_t pitch,
                    float entries[KS_PATCH_ROWS])
{
    static const float counts[] = {KS_PATCH_COUNTS};
    patch centred;
    patch columns;
    patch spectrum;
    centre(corner, pitch, &centred, entries);
    multiply(basis, 1, SIDE, centred.values[0], &columns);
    multiply(columns.values[0], SIDE, 1, basis, &spectrum);
    vf32 energies[KS_PATCH_ENERGIES] = {0};
    for (int i = 0; i < SIDE * PARTS; i++) {
        const vf32 value = spectrum.vectors[i / PARTS][i % PARTS];
#pragma GCC unroll 5
        for (int kind = 0; kind < KS_PATCH_ENERGIES; kind++)
            energies[kind] += vf32_select(classes->vectors[i / PARTS][i % PARTS] == (float)kind,
                                          value * value, (vf32){0});
    }
    for (int kind = 0; kind < KS_PATCH_ENERGIES; kind++)
        entries[kind] = vf32_sum(energies[kind]) / counts[kind];
    entries[KS_PATCH_SKEW] =
        skew_of(&centred, 1 / (entries[KS_PATCH_FINEST] + KS_PATCH_LEAST_ENERGY));
    entries[KS_PATCH_USABLE] = entries[KS_PATCH_MOST] > entries[KS_PATCH_LEAST] &&
                               isfinite(entries[KS_PATCH_SKEW] + entries[KS_PATCH_TEXTURE]);
}

KS_CPU_KERNEL(noise_patches)
{
    const ks_patch_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const ks_image *table = &job->outputs[0];
    const int rows = table->shape.width / params->columns;
    const int strips = rows * ks_shape_bands(shape);
    const int threads = ks_job_threads(job, (double)strips * SIDE * shape.width);
    const size_t pitch = shape.width;
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, SIDE * sizeof(float) * pitch);
    if (job->planning)
        return;
    patch classes;
    classify(&classes);
#pragma omp parallel for num_threads(threads)
    for (int strip = 0; strip < strips; strip++) {
        float *samples = ks_mine(scratch);
        const int plane = strip / rows;
        for (int y = 0; y < SIDE; y++)
            ks_load_plane(job, plane, 0, strip % rows * params->step + y, shape.width,
                          samples + y * pitch);
        for (int column = 0; column < params->columns; column++) {
            float entries[KS_PATCH_ROWS];
            measure(job->inputs[2].data, &classes, samples + column * params->step, pitch, entries);
            for (int row = 0; row < KS_PATCH_ROWS; row++) {
                float *all = ks_image_row(table, plane * KS_PATCH_ROWS + row);
                all[strip % rows * params->columns + column] =
                    entries[KS_PATCH_USABLE] ? entries[row] : 0;
            }
        }
    }
}
