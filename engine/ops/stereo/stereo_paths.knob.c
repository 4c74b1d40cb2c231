/* The invocations in a work group of paths.comp, times the disparities that each holds along a row.
 * A large GPU wants many short invocations, since each line is serial; on a small one, long ones do
 * less work.
 */
#include "ops/stereo/volume.h"

static ks_resource workload(ks_graph *graph, ks_resource sample)
{
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 127;
    return ks_graph_stereo(graph, sample, sample, &options).disparity;
}

const ks_knob ks_knob_stereo_paths = {
    .name = "stereo_paths",
    .candidates = (const char *const[]){"32x8", "64x8", "128x8", "32x16", "64x16", "128x16", NULL},
    .workload = workload,
};
