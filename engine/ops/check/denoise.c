/* The check of denoising at the best quality, which needs the operation's own recipe. */
#include "ops/denoise/denoise.h"
#include "ops/check/check.h"

/* The scene's rows stand for three slices. */
void ks_check_denoised_volume(ks_check_graph *s, const void *unused)
{
    (void)unused;
    ks_denoise_options options = ks_denoise_defaults();
    options.quality = KS_DENOISE_BEST;
    const ks_denoising job = {&options, s->second.shape, .frames = 3, .is_volume = true,
                              .model =
                                  ks_graph_noise_model(s->graph, s->second, KS_NOISE_GAUSSIAN)};
    s->results[s->result_count++] = ks_graph_denoise_part(s->graph, s->second, KS_F32, &job);
}
