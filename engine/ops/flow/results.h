/* What the operation "flow" says of its results: their unit, their metadata and the verdict. */
#ifndef KS_OPS_FLOW_RESULTS_H
#define KS_OPS_FLOW_RESULTS_H

#include "ops/flow/grid.h"

#include <kasane/flow.h>
#include <kasane/operation.h>

/* What the lineages point to. It starts zeroed, and the caller closes the grids. */
typedef struct ks_flow_lineages {
    ks_stack *grids[KS_FLOW_ALIGNED];
    char note[KS_NOTE_SIZE];
} ks_flow_lineages;

ks_status ks_flow_choose_unit(ks_task *task, const ks_flow_ground *ground, bool *is_on_map);
ks_status ks_flow_describe_results(ks_task *task, bool is_on_map, ks_flow_lineages *held);

void ks_flow_review(ks_task *task, const ks_image results[]);
ks_status ks_flow_verdict(ks_task *task);

#endif
