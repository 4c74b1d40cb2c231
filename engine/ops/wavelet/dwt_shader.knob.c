/* Which form `auto` takes for the CDF wavelets. */
#include "ops/wavelet/dwt.h"

/* In the order of ks_dwt_shader. */
static const char *const forms[] = {"compute", "split", "lut", NULL};

static ks_resource round_trip(ks_graph *graph, ks_resource sample)
{
    return ks_graph_idwt(graph, ks_graph_dwt(graph, sample, NULL), KS_F32, NULL);
}

const ks_knob ks_knob_dwt_shader = {"dwt_shader", forms, round_trip};
