/* The work group of window_costs.comp: its invocations, which are the columns that it sums, times
 * the rows of its tile. Iwata et al. found that this shape has to be measured. */
#include "ops/stereo/volume.h"

static ks_resource workload(ks_graph *graph, ks_resource sample)
{
    ks_stereo_options options = ks_stereo_defaults();
    options.method = KS_STEREO_BLOCK;
    options.max_disparity = 127;
    options.coarse_levels = 0;
    return ks_graph_stereo(graph, sample, sample, &options).disparity;
}

const ks_knob ks_knob_stereo_tile = {
    .name = "stereo_tile",
    .candidates = (const char *const[]){"64x16", "64x8", "64x4", "128x8", "128x4", "256x4", NULL},
    .workload = workload,
};
