/* A function that is applied to its own results until they no longer change, as one pass. */
#ifndef KS_LANG_RUN_CONVERGE_H
#define KS_LANG_RUN_CONVERGE_H

#include "lang/run/program.h"

enum {
    IR_MAX_STATES = KS_MAX_PORTS / 2
};

/* The function, lowered for images of one size. Its outputs replace its first inputs. */
typedef struct ir_round {
    ir_stage *inputs[KS_MAX_PORTS];
    ir_list outputs;
} ir_round;

typedef struct ir_convergence {
    const char *name;
    int count; /* of the images, which have one size */
    ks_resource images[KS_MAX_PORTS];
    ir_round whole, window;

    /* Columns, and rows. The CPU recomputes only the tiles near a change, each from a window that
     * has the function's reach around it. A function that is not local has a single tile. */
    int reach[2], tile_size[2], window_size[2];
} ir_convergence;

/* Gives a result for each output of the function. */
void ks_add_convergence(ir_lowering *lowering, const ir_convergence *described,
                        ks_resource results[]);

/* The pass. Its `params` point to one. */
typedef struct ir_converging {
    ir_convergence described;
    int states, most_rounds;
    const char *failure;
    ir_module *whole, *window;
    ir_module *middle; /* of a window, which is all that most tiles need; NULL if none does */
    double window_nanoseconds;
    ks_kernel kernel;
} ir_converging;

/* converge_tiles.c */
void ks_converge_on_cpu(ks_job *job);

#endif
