/* The invocations in a work group of paths.comp. More lines share a barrier in a larger one. */
#include "ops/stereo/volume.h"

static ks_resource workload(ks_graph *graph, ks_resource sample)
{
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 127;
    return ks_graph_stereo(graph, sample, sample, &options).disparity;
}

const ks_knob ks_knob_stereo_paths = {
    .name = "stereo_paths",
    .candidates = (const char *const[]){"32", "64", "128", "256", NULL},
    .workload = workload,
};
