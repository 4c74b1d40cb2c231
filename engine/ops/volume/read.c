/* Reads windows of a volume, a band of rows of a slice at a time. */
#include "ops/volume/volume.h"

#include <math.h>
#include <string.h>

enum {
    BAND_SHARE = 16 /* of the memory: a stack may hold its part several times over, and as floats */
};

ks_status ks_run_on_host(ks_context *context, ks_cpu_function *const variants[KS_ISA_COUNT],
                         ks_job job)
{
    ks_isa isa;
    KS_TRY(ks_context_isa(context, &isa));
    job.threads = ks_context_threads(context);
    variants[isa](&job);
    return KS_OK;
}

/* Around the windows that reach into a slice. It has no width if none does. */
static ks_region area_needed(const ks_windows *windows, int z)
{
    int first[] = {INT_MAX, INT_MAX};
    int end[] = {0, 0};
    for (int i = 0; i < windows->count; i++) {
        const int *corner = windows->corners[i];
        const bool reaches = z >= corner[2] && z < corner[2] + windows->size[2] * windows->bins[2];
        for (int axis = 0; reaches && axis < 2; axis++) {
            first[axis] = ks_min(first[axis], corner[axis]);
            end[axis] = ks_max(end[axis], corner[axis] + windows->size[axis] * windows->bins[axis]);
        }
    }
    return end[0] ? (ks_region){first[0], first[1], end[0] - first[0], end[1] - first[1]}
                  : (ks_region){0};
}

static ks_status read_slice(ks_volume volume, int z, ks_gather_params params)
{
    static ks_cpu_function *const gather[] = KS_CPU_VARIANTS(gather_windows);
    ks_stack *stack = volume.stack;
    const ks_region area = area_needed(params.windows, z);
    ks_part part = ks_stack_group(stack, volume.time * stack->shape.slices + z, 0);
    const size_t row_bytes =
        (size_t)stack->shape.width * part.bands * ks_type_size(stack->shape.type);
    const int rows = (int)fmax(
        fmin((double)ks_stack_allowance(stack) / BAND_SHARE / (double)row_bytes, area.height), 1);
    for (int y = area.y; y < area.y + area.height; y += rows) {
        part.area = (ks_region){area.x, y, area.width, ks_min(rows, area.y + area.height - y)};
        ks_job job = {.params = &params};
        ks_image *image = &job.inputs[0];
        KS_TRY(ks_stack_borrow(stack, part, image));
        job.inputs[1] = ks_image_mask(image);
        memcpy(params.corner, (int[]){area.x, y, z}, sizeof params.corner);
        KS_TRY(ks_run_on_host(stack->context, gather, job));
    }
    return KS_OK;
}

static float voxel_or_nan(const float *slice, const int size[3], int x, int y)
{
    return x >= 0 && x < size[0] && y >= 0 && y < size[1] ? slice[(size_t)y * size[0] + x] : NAN;
}

/* The mean of the neighbours that lie opposite each other in the slice; else `between_slices`; else
 * the mean of any neighbours, if there are some. */
static float estimate(const float *slice, const int size[3], int x, int y, float between_slices)
{
    static const int directions[4][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    float sums[3] = {0}; /* by how many of the two there are */
    float counts[3] = {0};
    for (int i = 0; i < 4 && !(i == 2 && counts[2] > 0); i++) {
        const float a = voxel_or_nan(slice, size, x + directions[i][0], y + directions[i][1]);
        const float b = voxel_or_nan(slice, size, x - directions[i][0], y - directions[i][1]);
        const int present = !isnan(a) + !isnan(b);
        sums[present] += isnan(a) ? b : isnan(b) ? a : (a + b) / 2;
        counts[present]++;
    }
    return counts[2] > 0           ? sums[2] / counts[2]
           : isnan(between_slices) ? sums[1] / counts[1]
                                   : between_slices;
}

/* The filters that follow are wide, so that scattered holes would leave nothing of them. */
static void fill_holes(float *voxels, const int size[3], float *before)
{
    const size_t area = (size_t)size[0] * size[1];
    for (int z = 0; z < size[2]; z++) {
        float *voxel = voxels + z * area;
        memcpy(before, voxel, area * sizeof *before);
        const bool is_inner = z > 0 && z + 1 < size[2];
        for (int y = 0; y < size[1]; y++)
            for (int x = 0; x < size[0]; x++, voxel++)
                if (isnan(*voxel))
                    *voxel = estimate(before, size, x, y,
                                      is_inner ? (*(voxel - area) + voxel[area]) / 2 : NAN);
    }
}

ks_status ks_read_windows(ks_volume volume, const ks_windows *windows)
{
    const int *size = windows->size;
    const size_t slices = ks_windows_are_binned(windows) ? windows->count : 1;
    float *spare = ks_alloc(volume.stack->context, slices * size[0] * size[1], sizeof *spare);
    if (!spare)
        return KS_ERROR_MEMORY;
    atomic_bool has_holes = false;
    ks_status status = KS_OK;
    for (int z = 0; z < volume.stack->shape.slices && status == KS_OK; z++)
        status = read_slice(volume, z,
                            (ks_gather_params){windows, .counts = spare, .has_holes = &has_holes});
    for (int i = 0; i < windows->count && has_holes && status == KS_OK; i++)
        fill_holes(windows->voxels + i * ks_voxel_count(size), size, spare);
    ks_free(spare);
    return status;
}
