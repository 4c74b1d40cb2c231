/* The tile of the compute form. A larger one fetches less halo; a smaller one leaves room for more
 * work groups to hide each other's barriers. */
#include "ops/wavelet/dwt.h"

static const char *const tiles[] = {"64x32", "64x64", "32x32", NULL};

static ks_resource round_trip(ks_graph *graph, ks_resource sample)
{
    ks_dwt_options options = ks_dwt_defaults();
    options.shader = KS_DWT_SHADER_COMPUTE;
    return ks_graph_idwt(graph, ks_graph_dwt(graph, sample, &options), KS_F32, &options);
}

const ks_knob ks_knob_dwt_tile = {"dwt_tile", tiles, round_trip};
