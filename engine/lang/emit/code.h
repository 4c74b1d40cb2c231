/* Writes expressions as statements of C or GLSL.
 *
 * Each node goes into the outermost scope that has its variables, so nothing is computed in a loop
 * that does not change it. In C a variable may be *varying*: it has a value for each lane of a
 * block. What depends on one goes into a loop over the lanes, which the C compiler vectorises. A
 * fold or a gather ends that loop, and values that outlive it are kept in arrays. */
#ifndef KS_LANG_CODE_H
#define KS_LANG_CODE_H

#include "lang/plan/plan.h"

/* Statements, then a loop over the lanes. */
typedef struct code_segment {
    ir_text before, lanes;
} code_segment;

typedef struct code_scope {
    struct code_scope *parent;
    int depth;
    ir_list segments;
    bool has_loop;
} code_scope;

/* The head of a loop over an int. Only `index` and `end` must be given. */
typedef struct code_loop {
    const char *index, *end;
    const char *first; /* else 0 */
    const char *next;  /* the index of the following step; else one more */
    const char *guard; /* without which the loop does not run */
    const char *pragma;
} code_loop;

typedef struct code_value {
    const char *text;
    ir_type type;
    code_scope *scope;
    code_segment *segment; /* whose lane loop declares it; or NULL */
    bool varying, is_kept;
} code_value;

enum {
    AVX2_BYTES = 32
};

/* The support code in C that has been called for. */
enum {
    NEEDS_MATH = 1,
    NEEDS_SAD = 2,
    NEEDS_LOOKUP = 4,
    NEEDS_SUMS = 8,
    NEEDS_LOADS = 16,
};

typedef struct ir_code {
    ir_plan *plan;
    ir_unit *unit;
    bool glsl;
    int lanes;
    const ir_expr *lane_index; /* the x of a block */
    code_scope *root;
    ir_map values;
    int names;
    unsigned *needs;
    ir_list calls; /* in GLSL: the names of the functions that have been called */

    /* The text of a parameter, a load or a row, and its type. Its operands are ready. */
    const char *(*access)(struct ir_code *code, code_scope *where, ir_expr *expr, ir_type *type);
    void *user;
} ir_code;

/* code.c */
code_scope *ks_code_open(ir_code *code, code_scope *parent);
const char *ks_code_text(ir_code *code, const code_scope *scope);

/* These add a finished scope to its parent. */
void ks_code_close_loop(ir_code *code, code_scope *body, code_loop loop);
void ks_code_close_if(ir_code *code, code_scope *body, const char *condition);

void ks_code_if(ir_code *code, code_scope *scope, const char *condition, const char *statement);
void ks_code_end_lanes(ir_code *code, code_scope *scope); /* what follows runs after all lanes */
void ks_code_line(ir_code *code, code_scope *scope, bool in_lanes, const char *text);
void ks_code_bind(ir_code *code, const ir_expr *variable, code_value value);
const char *ks_code_name(ir_code *code, const char *stem);

/* Prepare every operand of a statement first; then take their texts, which add no loops. */
void ks_code_prepare(ir_code *code, ir_expr *expr);
const char *ks_code_use(ir_code *code, code_scope *where, ir_expr *expr, ir_type type);
const char *ks_code_integer(ir_code *code, code_scope *where, ir_expr *expr); /* does both */

/* Declares variables with starting values in `scope`, and binds them inside `body`. */
void ks_code_start_totals(ir_code *code, code_scope *body, const ir_loop *loop, bool varying);
void ks_code_advance_totals(ir_code *code, code_scope *body, const ir_loop *loop, bool varying);

/* operations.c */
const char *ks_code_type(const ir_code *code, ir_type type);
const char *ks_code_cast(ir_code *code, const char *text, ir_type from, ir_type to);
const char *ks_code_literal(ir_code *code, const ir_expr *constant, ir_type type);
const char *ks_code_operation(ir_code *code, code_scope *where, ir_expr *expr);
const char *ks_code_infix(const ir_code *code, ir_op op, ir_type type); /* or NULL */
bool ks_code_has_lane_function(ir_op op);
const char *ks_code_combine(ir_code *code, ir_op op, const char *a, const char *b);
void ks_code_table(ir_code *code, const ir_placed *table, ir_text *text); /* in C */

/* glsl_arithmetic.c */
const char *ks_glsl_call(ir_code *code, const char *function, const char *arguments);
const char *ks_glsl_definitions(ir_code *code); /* of what has been called, and no more */
const char *ks_glsl_wide_cast(ir_code *code, const char *text, ir_type from, ir_type to);
const char *ks_glsl_wide_operation(ir_code *code, const ir_expr *expr, const char *a,
                                   const char *b);
const char *ks_glsl_real_division(ir_code *code, const ir_expr *expr, const char *a, const char *b);

/* The files of emit/support/, embedded by the build. */
const char *ks_code_support(const char *name);

#define TEXT(code, ...) ks_unit_format((code)->unit, __VA_ARGS__)
#define CALL(code, function, ...) ks_glsl_call(code, function, TEXT(code, __VA_ARGS__))
#define LINE(code, scope, ...) ks_code_line(code, scope, false, TEXT(code, __VA_ARGS__))

#endif
