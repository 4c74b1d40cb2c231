/* A loaded program, and the passes that it has added to graphs. */
#ifndef KS_LANG_RUN_PROGRAM_H
#define KS_LANG_RUN_PROGRAM_H

#include "graph/recipe.h"
#include "lang/emit/emit.h"

struct ks_program {
    ir_unit unit; /* holds the source and its tree */
    ir_source source;
    const ir_language *language;
    const struct syntax *tree;
    ks_program_options options;
    ks_program_info info;

    /* The parameters as kernels read them; for OpenGL, as the bits of integers and floats. */
    double values[IR_VALUE_SLOTS];
    int32_t bits[KS_PROGRAM_MAX_PARAMETERS];

    ks_operation operation;
    int edition;       /* counts the changes that need a new graph, from 1 */
    ks_program *masks; /* intersects two; loaded when it is first needed */
    char *explanation; /* of the instance that was released last */

    struct ir_instance *instances; /* the latest first */
    const ir_schedule *trial;      /* while tuning */
    const char *rough_glsl;        /* only in tests: a worse driver's division and root */
};

/* The program as it was lowered for one graph. */
typedef struct ir_instance {
    ir_unit unit;
    ks_program *program;
    ks_graph *graph;
    ir_list modules;
    ir_text explanation;
    bool is_tile; /* if it does not fit, a smaller one will be tried */
    struct ir_instance *next;
} ir_instance;

/* The stages of one pass. */
typedef struct ir_module {
    ir_instance *instance;
    ir_list ports; /* stages: the inputs, then the outputs */
    int input_count;
    ks_kernel kernel;

    ir_list stages;   /* for the interpreter */
    ir_plan cpu_plan; /* its unit is NULL until it is made */
    void *library;
    ir_entry *entry;
} ir_module;

/* program.c. The lowering's `user` is an ir_instance. */
void ks_program_lower(ks_program *program, ir_lowering *lowering);
void ks_program_discard(ks_program *program, ir_instance *instance);
ir_unit ks_program_unit(ks_program *program);
void ks_program_check_widths(const ks_program *program, ir_unit *unit, const ir_list *stages);

/* kernel.c */
ir_instance *ks_instance_create(ks_program *program, ks_graph *graph); /* NULL without memory */
void ks_module_add_pass(ir_lowering *lowering, const ir_list *outputs);
void ks_instance_destroy(ir_instance *instance);

/* export.c. The types of the inputs by the source alone; a size that it leaves open is 0. */
ks_status ks_program_input_types(ks_program *program, ks_array_type types[]);

/* compiler.c. Builds the source, unless the cache has it, and loads it. */
ks_status ks_build_library(ks_context *context, const char *source, ks_isa isa, void **library,
                           bool *cached);

/* tune/schedule.c */
ir_schedule ks_schedule_for(ks_program *program, ks_device device, bool *tuned);
ks_status ks_schedule_save(ks_program *program, ks_device device, const ir_schedule *schedule);

#endif
