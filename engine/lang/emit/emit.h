/* The emitters: a plan as C, or as code that stands alone. Compute shaders are in glsl.h. */
#ifndef KS_LANG_EMIT_H
#define KS_LANG_EMIT_H

#include "lang/emit/code.h"
#include "lang/values/lowering.h"

/* Emitted C starts no threads itself: its compiler's OpenMP may be another than the engine's. These
 * two mirror support/head.c.in. */
typedef void ir_team_member(void *work, int number, int size);
typedef struct ir_host {
    int threads;
    void (*run_team)(int size, ir_team_member *member, void *work);
    bool (*stop)(const void *job);
    const void *job;
} ir_host;

/* The function `run_program` that emitted C ends with. It returns the bytes of scratch that it
 * needs, and runs if it is given them. For MEX, each slot of a port is a port of its own. */
typedef size_t ir_entry(void *const ports[], const ptrdiff_t strides[], const double values[],
                        const ir_host *host, char *scratch);

/* c_program.c. `linkage` stands before the entry's definition. */
const char *ks_emit_c(ir_plan *plan, const char *linkage);

/* A little less than the scratch memory that this code will ask for, if all sizes are known. */
size_t ks_c_least_scratch(ir_plan *plan);

/* c_storage.c */
ir_code ks_c_code(ir_plan *plan, unsigned *needs); /* for a function that has `const frame *f` */
const char *ks_c_field(ir_plan *plan, const ir_stage *stage, int slot);
bool ks_c_has_field(const ir_plan *plan, const ir_stage *stage, int slot);
size_t ks_c_ring_stride(const ir_plan *plan, const ir_placed *placed, int slot);
const char *ks_c_element(ir_code *code, code_scope *where, ir_stage *stage, int slot,
                         ir_expr *at[]);

/* c_stores.c. Stores values[column][slot] in `period` adjacent columns, of which `at` is the first.
 */
void ks_c_store(ir_code *code, code_scope *body, ir_stage *stage, ir_expr *at[],
                ir_expr **const values[], int period);

/* c_stages.c */
const char *ks_c_sweep(ir_code *code, const ir_placed *placed); /* the body for one row */

/* c_scatter.c */
int ks_c_scatter_copies(const ir_stage *stage);
const char *ks_c_scatter(ir_code *code, const ir_placed *placed); /* the body for one task */

/* standalone.c */
typedef struct ir_product {
    const ks_program_info *info;
    const char *function, *header_name;
    ks_emitted emitted;
} ir_product;

void ks_emit_standalone(ir_plan *plan, ir_product *product);
const char *ks_emit_formula(ir_unit *unit, const ir_expr *expr);
unsigned ks_open_sizes(const ir_plan *plan); /* bit `axis`: that extent is given at run time */

/* mex.c: the gateway, to follow the plan's C. */
const char *ks_emit_gateway(ir_plan *plan, const ir_product *product);

#endif
