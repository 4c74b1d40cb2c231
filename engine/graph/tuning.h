/* The remembered choice of each knob on each GPU. */
#ifndef KS_GRAPH_TUNING_H
#define KS_GRAPH_TUNING_H

#include "graph/gl_pass.h"

/* These need OpenGL open. A missing or damaged file, or a choice that no longer exists, means the
 * first candidate: a choice changes only speed. */
int ks_tuning_choice(ks_context *context, const ks_knob *knob);
ks_status ks_tuning_choose(ks_context *context, const ks_knob *knob, int candidate);

/* All the choices, as the content of the cache's tuning.json. */
ks_status ks_tuning_write(ks_context *context, FILE *stream);

void ks_tuning_destroy(struct json_t *tuning);

#endif
