/* Pictures of measurements. */
#ifndef KASANE_COLOUR_H
#define KASANE_COLOUR_H

#include <kasane/graph.h>

/* One float32 channel as uint8 RGB, from dark blue at `low` through magenta and orange to pale
 * yellow at `high`. Lightness rises steadily, so the order survives colour blindness and grey
 * print. NaN is black. */
KS_API ks_resource ks_graph_colourise(ks_graph *graph, ks_resource values, double low, double high);
KS_API ks_status ks_colourise(ks_context *context, const ks_image *values, double low, double high,
                              const ks_image *picture);

#endif
