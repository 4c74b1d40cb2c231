/* A program as an operation: operation.c declares it, probe.c learns what the runner must know
 * beforehand, missing.c holds the rule for missing pixels, and bands.c gathers a pixel's bands. */
#ifndef KS_LANG_RUN_OPERATION_H
#define KS_LANG_RUN_OPERATION_H

#include "io/stack/stack.h"
#include "lang/run/program.h"
#include "ops/image/mask.h"

/* What a program does with inputs of these types. */
typedef struct ir_probe {
    ks_array_type inputs[KS_PROGRAM_MAX_PORTS], outputs[KS_PROGRAM_MAX_PORTS];
    bool remembers;
    bool is_local;
    int reach[2];       /* if it is: columns, and rows */
    char obstacle[160]; /* if it is not: why */
} ir_probe;

/* A task's `found`. */
typedef struct ir_findings {
    bool is_array[KS_PROGRAM_MAX_PORTS];
    ks_array_type arrays[KS_PROGRAM_MAX_PORTS]; /* that those inputs carry */
    ir_probe probe;
    int edition; /* of the program when it was probed; 0 before that */
} ir_findings;

/* A task's `held`: the stacks through which it reads its inputs. Each may be NULL. */
typedef struct ir_views {
    ks_stack *filled[KS_MAX_OPERANDS], *banded[KS_MAX_OPERANDS];
} ir_views;

/* probe.c. Completes a probe that has its inputs. Those of the size of `image` may be cut. */
ks_status ks_program_probe(ks_program *program, ks_shape image, ir_probe *probe);

/* missing.c */

/* Has the task read its inputs with their missing pixels filled. */
ks_status ks_missing_start(ks_task *task, ks_stack *views[]);

/* What that adds to a tile's halo, or KS_ANY_STEPS. */
int ks_missing_margin(const ks_task *task);

/* Whether the missing pixels of an input are missing in an output. */
bool ks_missing_marks(const ks_task *task, int input, int output);

/* Gives each result the masks of those inputs. */
void ks_missing_mark(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                     ks_resource results[]);

/* bands.c */

/* Has the task read all the bands of its inputs at once, if the program names bands. */
ks_status ks_bands_start(ks_task *task, ks_stack *views[]);
ks_status ks_bands_footprint(ks_task *task, ks_footprint *tile);
int ks_bands_in_rows(const ks_task *task, int port);    /* as in ks_array_type */
ks_shape ks_bands_plane(const ks_task *task, int port); /* the input's shape without those */

static inline ks_program *ks_task_program(const ks_task *task)
{
    return (ks_program *)task->operation->definition;
}

#endif
