/* For a pass that repeats its work until its data says that it is done. */
#ifndef KS_GRAPH_LOOP_H
#define KS_GRAPH_LOOP_H

#include "graph/gl_pass.h"

typedef struct ks_gl_loop {
    int steps;           /* the last that the pass has added */
    ks_resource flag;    /* scratch of one uint32, which they leave at 0 when they are done */
    int most_turns;      /* after which the run fails */
    const char *failure; /* the message for that; borrowed */
} ks_gl_loop;

/* The host waits for the flag after each turn, so a turn should have plenty of work. */
void ks_gl_repeat(ks_gl_pass *pass, const ks_gl_loop *loop);

/* From a running pass: no later one runs, and this run alone fails with KS_ERROR_LIMIT. */
void ks_graph_abandon_run(ks_graph *graph, const char *message);

#endif
