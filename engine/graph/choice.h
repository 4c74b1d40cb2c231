/* How `auto` chooses a device, from what it has measured.
 *
 * The GPU is taken when it is the faster for a job, and the time that the context has already
 * forgone, with what the job's expected runs will save, covers the start-up. So a caller who stops
 * just then has lost at most the start-up once more than one who knew the future. */
#ifndef KS_GRAPH_CHOICE_H
#define KS_GRAPH_CHOICE_H

#include <kasane/graph.h>

enum {
    KS_KINDS = 64
};

/* Jobs of the same passes and, within a factor of two, the same size. Rates are seconds for each
 * second that the passes estimate for one core; 0 until they are measured. */
typedef struct ks_kind {
    uint64_t key;
    double cpu_rate; /* times the threads */
    double gl_rate;  /* without the transfers */
    int gl_runs;     /* in this context */
    bool on_gl;      /* the latest run was */
} ks_kind;

/* What a context has learnt. */
typedef struct ks_experience {
    ks_kind kinds[KS_KINDS];
    int kind_count; /* that it has met; the oldest make way */
    double forgone; /* seconds, since the last start-up */
    bool recalled;  /* the driver's record has been read, for a guess at the costs */
    bool measured;  /* the costs are those of the open device */
    bool no_gpu;    /* it has looked, and need not look again */
    double open_seconds, trip_seconds, seconds_per_byte;
} ks_experience;

/* What one graph asks of either device. */
typedef struct ks_estimate {
    uint64_t kind;   /* 0 for a graph that stays where it is */
    double work;     /* seconds on one core */
    double bytes;    /* to transfer */
    double planning; /* seconds on OpenGL, until the first run is counted */
    int runs, expected_runs;
} ks_estimate;

/* Makes the graph one that `auto` places, unless it is too small for any GPU. */
void ks_choice_estimate(ks_graph *graph);

/* May open OpenGL, to find what it offers. */
bool ks_choice_takes_gl(ks_graph *graph);

void ks_choice_planned(ks_graph *graph, bool on_gl, double seconds);
void ks_choice_learn(ks_graph *graph, double seconds);

#endif
