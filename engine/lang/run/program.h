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
    ks_program *masks; /* for missing.c, which loads it when it is first needed */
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
    ks_resource values; /* the parameters, for OpenGL */
    bool may_transpose; /* its kernel can do that for it */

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

/* The parts of such a pass, for one with a kernel of its own. */
ir_module *ks_module_create(ir_instance *instance, const ir_list *outputs);
void ks_module_add_values(ir_module *module, ks_kernel *kernel, ks_pass *pass, int port);
ir_plan ks_module_plan(const ir_module *module, ir_target target, ks_isa isa);

/* kernel_cpu.c */
void ks_module_run_on_cpu(ks_job *job);
double ks_module_nanoseconds(ir_module *module); /* on one core */
bool ks_module_compile(ir_module *module);       /* for the CPU; a failure is the graph's */

/* Returns the bytes of scratch that it needs, and runs if it is given them. */
size_t ks_module_call(const ir_module *module, const ks_job *job, char *scratch);

/* kernel_gl.c */
typedef struct ir_dispatches ir_dispatches;

void ks_module_run_on_gl(ks_gl_pass *pass);

/* Adding binds the resources that the ports have at that time, and returns the number of steps. */
ir_dispatches *ks_module_dispatches(ir_module *module);
int ks_dispatches_add(ir_dispatches *dispatches, ks_gl_pass *pass);

/* export.c. The types of the inputs by the source alone; a size that it leaves open is 0. */
ks_status ks_program_input_types(ks_program *program, ks_array_type types[]);

/* compiler.c. Builds the source, unless the cache has it, and loads it. */
ks_status ks_build_library(ks_context *context, const char *source, ks_isa isa, void **library,
                           bool *cached);

/* tune/schedule.c */
ir_schedule ks_schedule_for(ks_program *program, ks_device device, bool *tuned);
ks_status ks_schedule_save(ks_program *program, ks_device device, const ir_schedule *schedule);

#endif
