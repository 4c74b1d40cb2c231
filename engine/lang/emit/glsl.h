/* A plan as compute shaders. */
#ifndef KS_LANG_GLSL_H
#define KS_LANG_GLSL_H

#include "lang/emit/code.h"
#include "lang/values/lowering.h"

enum {
    IR_LONGEST_INVOCATION = 60000, /* steps of its loops: drivers stop longer ones, some silently */
    IR_SUM_WORDS = 3, /* of a bin that sums floats; one more holds the size of its largest term */
};

/* While it is written, it is its ir_code's `user`. */
typedef struct ir_shader {
    const ir_placed *placed; /* what it writes */
    const char *name, *text;
    bool alone;    /* else it relies on the engine's prelude */
    ir_list reads; /* the stages that it binds for that */
    bool reads_values, updates;
    int group[3];
    ir_expr *invocations[3];
    double cpu_nanoseconds;

    const uint32_t *constants; /* its tables, one after another */
    int constant_count;
    bool binds_constants; /* else they are in its text */
    ir_map table_starts;
    ir_text shared; /* declarations */
} ir_shader;

/* glsl.c */
ir_list ks_emit_glsl(ir_plan *plan, bool alone); /* the dispatches, in order */

/* Makes `body` a loop in which a work group shares out every i below `count`. */
void ks_glsl_close_shared(ir_code *code, code_scope *body, int count);

/* glsl_storage.c. The first three homes take a binding for each stage. */
typedef enum ir_home {
    IR_IN_PORT,
    IR_IN_TEXTURE, /* with its planes one below another */
    IR_IN_BLOCK,
    IR_IN_TILE,
    IR_IN_CONSTANTS,
} ir_home;

typedef struct ir_layout {
    ir_home home;
    int words;      /* of an element, unless in a port */
    ks_shape texel; /* the channels and type of a port or a texture */
} ir_layout;

ir_layout ks_glsl_layout(const ir_plan *plan, const ir_stage *stage);
const char *ks_glsl_access(ir_code *code, code_scope *where, ir_expr *expr, ir_type *type);
void ks_glsl_store(ir_code *code, code_scope *where, const ir_stage *stage,
                   ir_expr *const values[]);

/* The words of an element that has these values. */
const char **ks_glsl_pack(ir_code *code, code_scope *where, const ir_stage *stage,
                          ir_expr *const values[]);

/* glsl_scatter.c */
void ks_glsl_scatter_sizes(ir_code *code, ir_shader *shader); /* comes first, in a sum of floats */
void ks_glsl_scatter(ir_code *code, ir_shader *shader);

static inline bool ks_glsl_sums_floats(const ir_stage *stage)
{
    return stage->kind == IR_SCATTER && stage->combine == IR_ADD &&
           stage->held[0]->kind == IR_SINGLE;
}

/* glsl_limits.c */
void ks_glsl_declare(ir_code *code, ir_shader *shader, ir_text *text);
double ks_glsl_loop_steps(ir_plan *plan, const ir_stage *stage); /* of one invocation */
const char *ks_glsl_obstacle(ir_plan *plan); /* why OpenGL cannot run the plan; or NULL */

#endif
