#ifndef KS_OPS_IMAGE_CONVERT_H
#define KS_OPS_IMAGE_CONVERT_H

#include "graph/recipe.h"

/* The resource itself if it has this type, else a converted one. */
static inline ks_resource ks_graph_as_type(ks_graph *graph, ks_resource source, ks_type type)
{
    return source.shape.type == type ? source : ks_graph_convert(graph, source, type);
}

#endif
