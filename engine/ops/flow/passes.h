/* The passes of a displacement field. cpu_ref/flow/flow.h says what each computes. */
#ifndef KS_OPS_FLOW_PASSES_H
#define KS_OPS_FLOW_PASSES_H

#include "cpu_ref/flow/flow.h"
#include "graph/recipe.h"

#include <kasane/flow.h>

/* A level of the two pyramids. */
typedef struct ks_flow_level {
    ks_graph *graph;
    ks_flow_params params;
    ks_resource plane, reference; /* the reference's detail, and that as cells read it */
    ks_resource moving;
    ks_resource nodes, cells; /* the latest */
    ks_resource sides;        /* if the pixels have been divided */
} ks_flow_level;

ks_resource ks_flow_filtered(ks_graph *graph, ks_resource source, ks_flow_filter filter);
void ks_flow_describe(ks_flow_level *level);

/* Each of these replaces the level's nodes. `coarse` may be NULL, and `found` none. */
void ks_flow_inherit(ks_flow_level *level, const ks_flow_level *coarse);
void ks_flow_choose(ks_flow_level *level, ks_resource found, int stride);
void ks_flow_refine(ks_flow_level *level, bool is_last); /* measures, and fits */
void ks_flow_judge(ks_flow_level *level);
void ks_flow_confirm(ks_flow_level *level);

ks_resource ks_flow_search(ks_flow_level *level, int stride);
void ks_flow_divide(ks_flow_level *level);

/* The results before KS_FLOW_ALIGNED. */
void ks_flow_sample(const ks_flow_level *level, int width, int height, ks_resource results[]);

#endif
