/* A plan is a copy of a program's stages, rewritten for one target, with the schedule that says
 * where each is kept and how it is swept. */
#ifndef KS_LANG_PLAN_H
#define KS_LANG_PLAN_H

#include "lang/ir/ir.h"

enum {
    IR_MICROSECONDS_PER_THREAD = 15, /* the least work that repays waking one */
    IR_WIDEST_HALO = 64,
    IR_LONGEST_PERIOD = 4,
};

#define IR_NANOSECONDS_PER_OPERATION 0.15
#define IR_NANOSECONDS_PER_BYTE 0.02

/* What `kasane tune` searches. KS_AUTO leaves a choice to the cost model. */
typedef struct ir_schedule {
    int unroll;     /* the most operations that a window may unroll into */
    int store_cost; /* of keeping a byte, against one operation on it; higher inlines more */
    int lanes, tile_width, range_rows, threads, pinned;
    int group_width, group_height; /* on OpenGL */
} ir_schedule;

extern const ks_option_table ks_schedule_table;

typedef enum ir_target {
    IR_FOR_C,
    IR_FOR_MEX, /* column-major, with a plane for each channel */
    IR_FOR_GL,
} ir_target;

typedef struct ir_span {
    int low, high;
} ir_span;

/* Stages that one task computes together, row by row. The last is stored whole; each of the others
 * keeps a ring of the few rows that are still needed. On OpenGL they are one dispatch, and each of
 * the others is a tile in shared memory. */
typedef struct ir_group {
    ir_list members; /* ir_placed, producers first */
    bool in_order;   /* a scan runs down the rows */
    bool whole_rows; /* a scan runs along them */
    int tile_width, range_rows;
    ir_span columns;    /* that any member needs, beyond a tile */
    double nanoseconds; /* for each element, on one core */
    bool pinned;
    ir_list reads; /* on OpenGL: the stages that its members read */
} ir_group;

typedef struct ir_placed {
    ir_stage *stage;
    const char *name; /* unique, and safe in C and GLSL */
    ir_group *group;
    int lanes;             /* 1: scalar code */
    int ring_rows;         /* 0: stored whole */
    int tile[2];           /* on OpenGL, its width and height in shared memory; 0: stored whole */
    ir_span rows, columns; /* that it must have, around the row and the tile of the group's last */
} ir_placed;

typedef struct ir_plan {
    ir_unit *unit;
    ir_target target;
    ks_program_options options;
    ir_schedule schedule;
    int vector_bytes;

    ir_list ports;  /* stages: the inputs, then the outputs */
    ir_list stages; /* producers first */
    ir_list groups;
    ir_map placed; /* by stage */
    ir_map verified;
    ir_text explanation;
    bool transposes_narrow; /* stages, and so ports: see cpu_ref/image/narrow.h */
    const char *rough_glsl; /* stands for emit/support/rough.glsl.in, unless NULL */
} ir_plan;

/* plan.c. Fill in the plan's first five fields beforehand. */
void ks_plan_make(ir_plan *plan, const ir_list *ports);
ir_placed *ks_plan_place(ir_plan *plan, ir_stage *stage);
bool ks_plan_should_transpose(ir_unit *unit, const ir_list *ports, const ir_list *stages);
void ks_plan_explain(ir_plan *plan, const ir_stage *stage, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline ir_placed *ks_placed(const ir_plan *plan, const ir_stage *stage)
{
    return ks_map_get(&plan->placed, stage);
}

/* How many of the stage's slots are interleaved in memory, on the CPU. */
static inline int ks_plan_channels(const ir_plan *plan, const ir_stage *stage)
{
    return stage->buffer && plan->target != IR_FOR_MEX ? stage->slots : 1;
}

/* rewrites.c, which lists those below. */
void ks_plan_rewrite_stage(ir_plan *plan, ir_stage *stage);
void ks_plan_rewrite_program(ir_plan *plan);
void ks_plan_verify(ir_plan *plan, const ir_list *stages, const char *after); /* only in tests */

void ks_plan_gather(ir_plan *plan, ir_stage *stage);
void ks_plan_use_sad(ir_plan *plan, ir_stage *stage);
void ks_plan_deinterleave(ir_plan *plan, ir_stage *stage);
void ks_plan_convert_once(ir_plan *plan, ir_stage *stage);
void ks_plan_unroll(ir_plan *plan, ir_stage *stage);
bool ks_plan_separate(ir_plan *plan, ir_stage *stage); /* whether it split a window */
void ks_plan_hoist(ir_plan *plan, ir_stage *stage);
void ks_plan_inline(ir_plan *plan);

/* The schedules. */
void ks_plan_group(ir_plan *plan); /* for the CPU */
void ks_plan_tile(ir_plan *plan);  /* for OpenGL */

/* interior.c: a stage's values where no edge is near, for each place in their period. */
typedef struct ir_row_phase {
    ir_expr *x, *y;                      /* variables that count periods */
    ir_expr **values[IR_LONGEST_PERIOD]; /* by column, then by slot */
} ir_row_phase;

typedef struct ir_interior {
    int rows, columns; /* of a period */
    int lanes;         /* periods in a block */
    ir_integer first;  /* period of a row */
    ir_expr *end;
    ir_row_phase phases[IR_LONGEST_PERIOD];
    ir_map word_loads; /* by load: the bytes of the word that each lane may read instead */
} ir_interior;

ir_interior *ks_plan_interior(ir_plan *plan, const ir_placed *placed, ir_expr *const values[]);

/* Whether `count` adjacent values make a word of 16 or 32 bits. */
static inline bool ks_type_packs(ir_type type, ir_integer count)
{
    return (count == 2 || count == 4) && ks_type_bytes(type) * count <= 4;
}

/* tiles.c. `flat`: the invocations are one row. */
void ks_plan_work_group(const ir_plan *plan, bool flat, int size[2]);

/* demand.c: what the stages that have been placed need of one that has not. */
typedef struct ir_demand {
    ir_group *group;
    bool whole; /* it cannot live in a ring or a tile */
    ir_span rows, columns;
    int oldest_row; /* that is still needed when its newest is computed */
} ir_demand;

void ks_plan_add_demands(ir_plan *plan, const ir_placed *consumer, ir_map *demands); /* by stage */
void ks_span_widen(ir_span *span, ir_span base, ir_range offsets);

/* cost.c */
ir_type ks_plan_work_type(const ir_plan *plan, const ir_expr *expr); /* holds its operands too */
ir_type ks_plan_value_type(const ir_plan *plan, const ir_expr *expr);
ir_type ks_plan_stored_type(const ir_plan *plan, const ir_stage *stage, int slot);
ir_integer ks_slope_through_clamps(const ir_expr *index, const ir_expr *variable); /* or 0 */
bool ks_plan_suits_lanes(ir_plan *plan, const ir_stage *stage);
ir_expr *ks_plan_summed_term(ir_plan *plan, const ir_stage *stage); /* of a 32-bit sum along x */
double ks_plan_evaluations(const ir_stage *stage);                  /* of its values */

/* How often a node of the stage is computed for each of those, inside its folds. */
double ks_plan_repeats(const ir_stage *stage, const ir_expr *expr);

/* Operations for each evaluation; weighed by their bytes, if `in_lanes`. */
double ks_plan_cost(ir_plan *plan, const ir_stage *stage, bool in_lanes);

/* The same with every step of every fold, whether or not a node uses the fold's index. */
typedef struct ir_work {
    double operations, operand_bytes, loop_steps;
} ir_work;

ir_work ks_plan_work(ir_plan *plan, const ir_stage *stage);
double ks_plan_nanoseconds(ir_plan *plan, const ir_stage *stage); /* of all of it, on one core */

/* The member that is stored, and that the others feed. */
static inline const ir_placed *ks_group_last(const ir_group *group)
{
    return group->members.items[group->members.count - 1];
}

#endif
