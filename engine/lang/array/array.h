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
    TERM_EMPTY, /* [], or a range without elements */
} term_kind;

/* MATLAB's classes. Of two operands, the later one decides the result's. */
typedef enum term_class {
    CLASS_LOGICAL = -1,
    CLASS_DOUBLE,
    CLASS_SINGLE,
    CLASS_UINT8,
    CLASS_INT8,
    CLASS_UINT16,
    CLASS_INT16,
    CLASS_UINT32,
    CLASS_INT32,
    CLASS_UINT64,
    CLASS_INT64,
    CLASS_UNDECIDED, /* an integer class or another, as an `if` on data went */
} term_class;

/* The value of an expression. Terms are never changed once made. */
typedef struct term {
    term_kind kind;
    int rank; /* 0 for a scalar, 1 for a row; of an array of arrays, all levels together */
    ir_expr *index[IR_MAX_LOOPS];
    unsigned levels; /* bit k: an inner array starts at axis k */
    ir_number element;
    term_class class;
    bool starred;
    bool is_cast; /* it has just been given its class by name */

    /* A(mask) has a length that only the data tells. It keeps the shape of A, and the mask. So
     * does a range such as max(i - 1, 1):i + 1, and what it indexes. */
    const struct term *mask;
    bool is_block; /* with a mask: a window that is cut off at an edge, and no list of elements */
    const struct term *whole; /* of A(:), A itself, over which totals need no division */

    bool sees_inputs;        /* a function that was made in the entry */
    const syntax *source;    /* of a text or a function */
    const syntax *functions; /* that a function can call */
    ir_list items;           /* of a cell; of a function, the bindings that it sees */
} term;

typedef struct binding {
    const char *name;
    const term *value; /* NULL if it may have none */
    bool is_carried;   /* because an earlier iteration would give it */
    bool is_omitted;   /* because the call has too few arguments */
} binding;

/* What all the calls of one program share. */
typedef struct array_program {
    bool has_doubles; /* else CLASS_DOUBLE is computed in singles, as the paper's language does */
    const syntax *library; /* parsed when it is first needed */
} array_program;

typedef struct scope {
    ir_lowering *lowering;
    ir_unit *unit;
    const syntax *functions, *function;
    bool is_entry;
    bool is_plain; /* it follows MATLAB's classes, not the paper's rules */
    array_program *program;
    int arguments, results; /* nargin and nargout */
    int calls;              /* that are open */
    ir_list bindings;       /* the latest of a name counts */
    ir_list declared;       /* the cell that Type() gave for each output */
    ir_expr *guard;
    ir_expr *end;        /* inside an index */
    struct sweep *sweep; /* the innermost loop whose iterations run at once */
    int unrolled;        /* the iterations of the other enclosing loops, multiplied; or 0 */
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
int ks_term_constant(scope *s, const term *any, const char *what); /* insists on an integer >= 1 */
term *ks_term_unmasked(scope *s, const term *any);
const term *ks_term_text(scope *s, const char *text);
bool ks_term_is_text(const term *any, const char *words);
const term *ks_term_simplest(scope *s, const term *array); /* 1 x n is a vector, and so on */
ir_expr *ks_term_count(scope *s, const term *array);

/* The elements down the columns, or NULL if there are too many, or for the second any that is not
 * constant. The third puts them back. */
ir_number *ks_term_elements(scope *s, const term *array, int most, int *count);
ir_number *ks_term_constants(scope *s, const term *array, int *count);
const term *ks_term_listed(scope *s, const term *shape, const ir_number items[], int count);

/* The first stores only what depends on no enclosing Map or loop. */
const term *ks_term_stored(scope *s, const char *name, const term *any);
const term *ks_term_stored_in_loop(scope *s, const char *name, const term *any);

/* The result's shape, with each operand's element at its index. */
term *ks_term_broadcast(scope *s, const term *const operands[], int count, ir_number elements[]);

static inline ir_expr *ks_term_extent(const term *array, int axis)
{
    return array->index[axis]->extent;
}

/* classes.c */
const char *ks_class_name(term_class class);
bool ks_class_named(const char *name, term_class *class);
term_class ks_class_of(ks_element element);
ks_element ks_class_element(term_class class);
void ks_class_compute_in(scope *s, term_class class); /* sets the precision of reals */
ir_number ks_class_operand(scope *s, ir_number number, term_class class);
ir_number ks_class_convert(scope *s, ir_number number, term_class class);
void ks_class_require_decided(scope *s, term_class class);

/* elements.c. `name` is an operator or one of the mathematical functions. */
const term *ks_array_elementwise(scope *s, const char *name, const term *const x[], int count);

/* matrices.c */
const term *ks_array_operator(scope *s, const char *symbol, const term *const x[], int count);
const term *ks_array_range(scope *s, const term *const x[], int count);
const term *ks_array_join(scope *s, const term *const parts[], int count, int along);

/* indexing.c */
bool ks_index_is_colon(const term *index);
const term *ks_index_positions(scope *s, const term *index); /* a row, counted from 0 */
ir_expr *ks_index_linear(scope *s, const term *array);       /* of the element at its index */
bool ks_index_is_exactly_bounded(const ir_expr *position);
void ks_index_check(scope *s, const term *positions, const ir_expr *extent); /* or NULL: any */
const term *ks_index_reshaped(scope *s, const term *array, int rank, ir_expr *const extents[]);
void ks_index_require_mask(scope *s, const term *array, const term *mask);
bool ks_index_same_mask(scope *s, const term *a, const term *b);
const term *ks_array_index(scope *s, const term *array, const term *const indices[], int count);

/* assignment.c: `array`, which may be NULL, with `value` at the indices. */
const term *ks_array_assigned(scope *s, const term *array, const term *const indices[], int count,
                              const term *value);

/* functions.c, and the files that hold its rows. A row's `variant` is passed last. */
typedef const term *array_function(scope *s, const term *const x[], int count, int variant);

ir_list ks_array_call_named(scope *s, const char *name, const term *const x[], int count,
                            int results);
bool ks_array_is_of_paper(const char *name);

array_function ks_array_extract, ks_array_map, ks_array_star; /* windows.c */
array_function ks_array_fold;                                 /* folds.c */
array_function ks_array_total, ks_array_position, ks_array_reduce, ks_array_reduce_to_index,
    ks_array_sort; /* totals.c */
array_function ks_array_size, ks_array_count, ks_array_cat, ks_array_permute,
    ks_array_reshape; /* shapes.c */
const term *ks_array_filled(scope *s, const term *value, const term *const x[], int count);

/* library.c */
const syntax *ks_array_library(scope *s);
ir_list ks_array_call_library(scope *s, const syntax *function, const term *const x[], int count,
                              int results);

/* parse.c */
const syntax *ks_array_parse(ir_unit *unit, const char *text);

/* evaluate.c */
const term *ks_array_evaluate(scope *s, const syntax *node);
const term **ks_array_arguments(scope *s, const syntax *call);
const term **ks_array_indices(scope *s, const term *array, const syntax *node); /* or of NULL */
const term *ks_array_apply(scope *s, const term *function, const term *const x[], int count);
binding *ks_array_bind(scope *s, const char *name, const term *value);
const binding *ks_array_binding(scope *s, const ir_list *bindings, const char *name); /* or NULL */
const term *ks_array_variable(scope *s, const char *name);                            /* or NULL */

/* statements.c. The list holds the results. */
void ks_array_execute(scope *s, const syntax *node);
void ks_array_choose(scope *s, ir_expr *condition, const syntax *yes, const syntax *no);
ir_list ks_array_call(scope *caller, const syntax *function, const term *const x[], int count,
                      int results);
ir_list ks_array_run_body(scope *s);

/* loops.c. Every use of a variable is noted, with no indices if it is used whole. */
void ks_array_loop(scope *s, const syntax *node);
const term *ks_array_note_assignment(scope *s, const char *name, const term *array);
void ks_array_note_use(scope *s, const char *name, const term *const indices[], int count);

/* types.c */
void ks_array_declare(scope *s, const syntax *call);
const term *ks_array_conform(scope *s, const term *cell, const term *result);
const term *ks_array_input(scope *s, const char *name, const ks_array_type *declared);
void ks_array_lower(ir_lowering *lowering, const syntax *functions);

#endif
