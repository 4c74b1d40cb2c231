/* Lowers the array language by running it on symbols. An array is one number as a function of its
 * indices, so that extracting, mapping and transposing are substitutions, and copy nothing. */
#ifndef KS_LANG_ARRAY_H
#define KS_LANG_ARRAY_H

#include "lang/syntax/syntax.h"
#include "lang/values/lowering.h"

typedef enum term_kind {
    TERM_ARRAY,
    TERM_TEXT,
    TERM_CELL,
    TERM_FUNCTION,
} term_kind;

/* The value of an expression. Terms are never changed once made. */
typedef struct term {
    term_kind kind;
    int rank; /* 0 for a scalar, 1 for a row; of an array of arrays, all levels together */
    ir_expr *index[IR_MAX_LOOPS];
    unsigned levels; /* bit k: an inner array starts at axis k */
    ir_number element;
    bool starred, is_cast;
    ks_element cast; /* the type that it was last given by name */

    bool sees_inputs;     /* a function that was made in the entry */
    const syntax *source; /* of a text or a function */
    ir_list items;        /* of a cell; of a function, the bindings that it sees */
} term;

typedef struct binding {
    const char *name;
    const term *value; /* NULL if it may have none */
} binding;

typedef struct scope {
    ir_lowering *lowering;
    ir_unit *unit;
    const syntax *functions, *function;
    bool is_entry;
    int calls;        /* that are open */
    ir_list bindings; /* the latest of a name counts */
    ir_list declared; /* the cell that Type() gave for each output */
    ir_expr *guard;
    ir_expr *end; /* inside an index */
} scope;

/* terms.c */
term *ks_term_copy(scope *s, const term *original);
term *ks_term_scalar(scope *s, ir_number number);
term *ks_term_shaped(scope *s, int rank, ir_expr *const extents[]); /* without its element */
term *ks_term_list(scope *s, const ir_number items[], int count);
int ks_term_outer_rank(const term *array);
const term *ks_term_plain(scope *s, const term *any); /* insists on an array of numbers */
ir_number ks_term_number(scope *s, const term *any);  /* insists on one element */
ir_number ks_term_at(scope *s, const term *array, ir_expr *const at[]); /* clamped */
const term *ks_term_element(scope *s, const term *array, int axes, ir_expr *const at[]);
const term *ks_term_with_rank(scope *s, const term *array, int rank); /* NULL if it cannot be */
int ks_term_numbers(scope *s, const term *array, ir_number items[], int most);
const char *ks_term_size(scope *s, const term *array);
const term *ks_term_stored(scope *s, const char *name, const term *any);

/* The result's shape, with each operand's element at its index. */
term *ks_term_broadcast(scope *s, const term *const operands[], int count, ir_number elements[]);

/* matrices.c */
const term *ks_array_operator(scope *s, const char *symbol, const term *const x[], int count);
const term *ks_array_range(scope *s, const term *const x[], int count);
const term *ks_array_join(scope *s, const term *const parts[], int count, bool vertically);
const term *ks_array_index(scope *s, const term *array, const term *const indices[], int count);

/* functions.c and folds.c */
const term *ks_array_builtin(scope *s, const char *name, const term *const x[], int count);
const term *ks_array_fold(scope *s, const term *const x[], int count, int keeps_prefixes);

/* evaluate.c */
const term *ks_array_evaluate(scope *s, const syntax *node);
const term *ks_array_apply(scope *s, const term *function, const term *const x[], int count);
void ks_array_bind(scope *s, const char *name, const term *value);
const term *ks_array_variable(scope *s, const char *name); /* or NULL */

/* statements.c. The list holds the results. */
ir_list ks_array_call(scope *caller, const syntax *function, const term *const x[], int count);
ir_list ks_array_run_body(scope *s);

/* types.c */
void ks_array_declare(scope *s, const syntax *call);
const term *ks_array_conform(scope *s, const term *cell, const term *result);
const term *ks_array_input(scope *s, const char *name, const ks_array_type *declared);
void ks_array_lower(ir_lowering *lowering, const syntax *functions);

#endif
