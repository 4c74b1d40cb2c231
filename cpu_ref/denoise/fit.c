/* The fit of shaders/denoise/fit_*.glsl, with a patch in each lane of a vector. */
#include "cpu_ref/denoise/denoise.h"
#include "cpu_ref/simd.h"

typedef vf32 Lanes;
typedef ks_image Table;

#define TURNS KS_FIT_TURNS
#define FUNCTION static inline
#define STRUCT(name, ...) \
    typedef struct name { \
        __VA_ARGS__       \
    } name;
#define EACH_PATCH(table) for (int i = 0; i < (table).shape.width; i += LANES32)
#define entry(table, row, i) \
    vf32_load_part((const float *)ks_image_row(&(table), row) + (i), (table).shape.width - (i))
#define lanes vf32_splat
#define larger vf32_max
#define sum_of vf32_sum
#define sqrt sqrtf
#define min fminf
#define max fmaxf

static float largest_of(vf32 values)
{
    float largest = values[0];
    for (int i = 1; i < LANES32; i++)
        largest = fmaxf(largest, values[i]);
    return largest;
}

// clang-format off
#include "shaders/denoise/fit_sums.glsl"
#include "shaders/denoise/fit_grain.glsl"
#include "shaders/denoise/fit_shot.glsl"
#include "shaders/denoise/fit_model.glsl"
// clang-format on

static Table rows_of(const ks_image *patches, int plane)
{
    return ks_image_crop(patches, 0, plane * KS_PATCH_ROWS, patches->shape.width, KS_PATCH_ROWS);
}

KS_CPU_KERNEL(noise_fit)
{
    const ks_fit_params *params = job->params;
    const float *sigmas = job->inputs[1].data;
    for (int plane = 0; !job->planning && plane < job->outputs[0].shape.width; plane++) {
        const bool colour = params->colour && plane < 3;
        const int first = colour ? 0 : plane;
        const Model model = fit_model(rows_of(&job->inputs[0], first), sigmas[first],
                                      rows_of(&job->inputs[0], colour ? ks_max(plane, 1) : plane),
                                      sigmas[plane], plane != first, params->forced);
        for (int row = 0; row < KS_MODEL_ROWS; row++)
            ((float *)ks_image_row(&job->outputs[0], row))[plane] = model_row(model, row, colour);
    }
}
