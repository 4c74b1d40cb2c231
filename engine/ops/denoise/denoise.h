/* What the files of denoising share. The headers in cpu_ref/denoise/ define its kernels. */
#ifndef KS_OPS_DENOISE_DENOISE_H
#define KS_OPS_DENOISE_DENOISE_H

#include "cpu_ref/denoise/denoise.h"
#include "ops/task/operation.h"
#include "ops/wavelet/dwt.h"

#include <math.h>

enum {
    KS_USUAL_NOISE_LEVELS = 7 /* coarser bands hold too little of the noise to matter */
};

/* Of the orthonormal DCT. */
static inline double ks_dct_basis(int length, int frequency, int place)
{
    return cos(M_PI * (place + 0.5) * frequency / length) * sqrt((frequency ? 2.0 : 1.0) / length);
}

/* A noise model on the host: see shaders/denoise/layout.glsl. */
typedef struct ks_noise_model {
    float rows[KS_MODEL_ROWS][KS_MAX_CHANNELS];
} ks_noise_model;

static inline ks_image ks_model_image(ks_noise_model *model, int planes)
{
    return (ks_image){{planes, KS_MODEL_ROWS, 1, KS_F32}, model->rows, sizeof model->rows[0]};
}

/* Refuses options that contradict each other. */
ks_status ks_denoise_check(ks_context *context, const ks_denoise_options *options);

/* Whether the options give the model, which is then filled in. */
bool ks_given_noise(const ks_denoise_options *options, ks_noise_model *model);

/* The image's noise model. It has only one row for white noise, or if no patch fits the image. */
ks_resource ks_graph_noise_model(ks_graph *graph, ks_resource image, ks_noise_kind kind);

/* The same on the host. Of a part too large to hold, it reads only the rows that it samples. */
ks_status ks_survey_noise(ks_stack *stack, ks_part part, ks_noise_kind kind, ks_noise_model *model);

typedef struct ks_denoising {
    const ks_denoise_options *options;
    ks_shape whole; /* of which the image may be a tile; it sets the levels and the thresholds */
    int frames;     /* whose rows are interleaved in the input. The first is denoised. */
    ks_resource model;
    bool stabilises; /* whether the model may have a gain */
    bool is_volume;  /* the frames are slices */
    int place;       /* of the first among the others, which are in order */
} ks_denoising;

ks_resource ks_graph_denoise_part(ks_graph *graph, ks_resource frames, ks_type type,
                                  const ks_denoising *job);

/* Its steps. */
ks_resource ks_graph_first_frame(ks_graph *graph, ks_resource frames, int count);
ks_resource ks_graph_stabilise_noise(ks_graph *graph, ks_resource image, ks_resource model);
ks_resource ks_graph_unstabilise_noise(ks_graph *graph, ks_resource image, ks_resource model,
                                       ks_resource even, ks_resource denoised, ks_type type);
ks_resource ks_graph_shrink_wavelets(ks_graph *graph, ks_resource image, ks_resource model,
                                     ks_type type, ks_shape whole,
                                     const ks_denoise_options *options);
ks_resource ks_graph_filter_groups(ks_graph *graph, ks_resource image, ks_resource frames,
                                   ks_resource model);
ks_resource ks_graph_add_change(ks_graph *graph, ks_resource total, float weight, ks_resource to,
                                ks_resource from, ks_type type);

/* The mean of `grouped` and of a second estimate, by a DCT along z and wavelets in the plane.
 * Groups are better at sharp edges, that on what is smooth, and the mean is mostly better than
 * both. */
ks_resource ks_graph_blend_volume(ks_graph *graph, ks_resource grouped, ks_resource image,
                                  ks_resource slices, ks_type type, const ks_denoising *job);

void ks_denoise_on_gl(ks_gl_pass *pass);

#endif
