/* The intermediate representation that both languages lower to.
 *
 * A program is an acyclic graph of stages. A stage is an immutable array over the axes z, y and x,
 * with one or more values (slots) at each place; an array of lower rank has leading extents of 1.
 * Values are pure expressions. Equal expressions are one node, and nodes simplify as they are made.
 *
 * An exact node is a mathematical integer with a proven range, from which an emitter picks a type.
 * No operation can fail: an index is in range by construction, and x / 0 is 0 for integers. */
#ifndef KS_LANG_IR_H
#define KS_LANG_IR_H

#include "lang/ir/unit.h"

__extension__ typedef __int128 ir_integer;

#define IR_UNBOUNDED ((ir_integer)1 << 120) /* a range that reaches this has no known end */
#define IR_ANY_RANGE ((ir_range){-IR_UNBOUNDED, IR_UNBOUNDED})

enum {
    IR_Z,
    IR_Y,
    IR_X,
    IR_AXES,
    IR_MAX_LOOPS = 9, /* nested around one element */
    IR_MAX_SIDE = KS_MAX_SIDE,
    IR_LONGEST_TEXTURE = 16384, /* that OpenGL 4.3 promises */
};

typedef struct ir_range {
    ir_integer low, high;
} ir_range;

typedef enum ir_kind {
    IR_EXACT,
    IR_SINGLE,
    IR_DOUBLE,
} ir_kind;

typedef union ir_scalar {
    ir_integer integer;
    double real;
} ir_scalar;

/* How values are held. The first ten are ks_element's. */
typedef enum ir_type {
    IR_U8,
    IR_I8,
    IR_U16,
    IR_I16,
    IR_U32,
    IR_I32,
    IR_F32,
    IR_F64,
    IR_U64,
    IR_I64,
    IR_I128,
    IR_TRUTH, /* of a comparison, in emitted code */
} ir_type;

typedef enum ir_op {
    IR_CONSTANT,
    IR_VARIABLE,  /* an index, or the running total of a fold or a scan */
    IR_PARAMETER, /* number `slot` of the values given at run time */
    IR_LOAD,      /* (z, y, x): `slot` of `stage` */
    IR_FOLD,      /* see ir_loop */
    IR_RESULT,    /* (fold): its total number `slot` */

    IR_ADD,
    IR_SUBTRACT,
    IR_MULTIPLY,
    IR_DIVIDE,    /* integers truncate */
    IR_REMAINDER, /* of integers, with the dividend's sign */
    IR_DISTANCE,  /* of integers: abs(a - b) */
    IR_MIN,       /* a < b ? a : b */
    IR_MAX,       /* a > b ? a : b */
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_LESS,
    IR_AT_MOST,
    IR_EQUAL,
    IR_SELECT,  /* (condition, a, b); a fold under a condition has it as its guard */
    IR_CLAMP,   /* (index, extent): the nearest index inside */
    IR_CONVERT, /* to the node's kind; a real is truncated, and known to lie in the node's range */
    IR_ABS,
    IR_FLOOR,
    IR_SQRT,
    IR_EXP,
    IR_LOG,
    IR_SIN,
    IR_COS,
    IR_ATAN2,
    IR_POWER,

    /* Only in code for the CPU. */
    IR_ROW,   /* (z, y): the address of a row of `slot` of `stage` */
    IR_BYTES, /* (row, x)...: 16 bytes, gathered in equal pieces */
    IR_SAD,   /* (bytes, bytes)...: the sum of their absolute differences */
    IR_OP_COUNT,
} ir_op;

typedef enum ir_domain {
    IR_ON_ANY,
    IR_ON_INTEGERS,
    IR_ON_REALS,
} ir_domain;

enum {
    IR_VARIADIC = -1
};

typedef struct ir_op_traits {
    const char *name;
    int operands;       /* or IR_VARIADIC */
    ir_domain domain;   /* of its operands */
    bool is_arithmetic; /* its value follows from its operands' alone, by ks_ir_apply() */
    bool mixes_kinds;   /* else the operands of arithmetic are of one kind */
    bool commutes, compares, is_bitwise, is_transcendental;
    bool is_linear; /* in each operand */
    bool is_cpu_only;
} ir_op_traits;

extern const ir_op_traits ks_ops[IR_OP_COUNT]; /* traits.c */

typedef struct ir_expr ir_expr;
typedef struct ir_stage ir_stage;

struct ir_expr {
    ir_op op;
    ir_kind kind;
    ir_range range;
    ir_scalar value;
    ir_stage *stage;
    int slot;
    int count;
    ir_expr **args;

    ir_expr *extent; /* of an index */
    ir_expr **free;  /* the variables that it depends on, by id */
    int free_count;
    bool reads_data; /* else it comes from indices, parameters and tables alone */
    int id, depth, position;
    ir_expr *next_in_table;
};

/* A fold, taken apart: totals = starts; if guard, for index < count: totals = nexts. Where the
 * guard is false the results are not used, so an emitter may ignore it. */
typedef struct ir_loop {
    ir_expr *count, *guard, *index;
    int size;
    ir_expr **totals, **starts, **nexts;
} ir_loop;

/* Memory that the caller sees. */
typedef struct ir_buffer {
    ks_graph_array array; /* a size of 0 is known only at run time */
    ir_type sample;
    int rows_abreast; /* a tall volume lays this many rows side by side, to fit a texture */
} ir_buffer;

typedef enum ir_stage_kind {
    IR_INPUT,
    IR_TABLE,    /* constants along x */
    IR_GENERATE, /* values[] of index[] */
    IR_SCAN,    /* the same, also of totals[]: the values one step back along `axis`, or starts[] */
    IR_SCATTER, /* starts[0], combined at target[] with values[0] for all loops[] where `guard` */
} ir_stage_kind;

struct ir_stage {
    ir_stage_kind kind;
    const char *name;
    int id, position;
    int rank;
    ir_expr *extent[IR_AXES], *index[IR_AXES];
    int slots;
    ir_expr **values;
    ir_expr **held;    /* for each slot, a node with the kind and range of what is stored */
    ir_buffer *buffer; /* of an input or an output, whose slots are interleaved */
    ir_expr **table;
    bool is_hoisted; /* out of its consumer, so never to be inlined there again */

    int axis;
    ir_expr **totals, **starts;

    ir_op combine;
    int loop_count;
    ir_expr *loops[IR_MAX_LOOPS], *target[IR_AXES], *guard;
};

static inline bool ks_ir_is_computed(const ir_stage *stage)
{
    return stage->kind != IR_INPUT && stage->kind != IR_TABLE;
}

/* node.c */
ir_expr *ks_ir_intern(ir_unit *unit, const ir_expr *shape); /* without simplifying */
ir_expr *ks_ir_constant(ir_unit *unit, ir_kind kind, ir_scalar value);
ir_expr *ks_ir_integer(ir_unit *unit, ir_integer value);
ir_expr *ks_ir_real(ir_unit *unit, ir_kind kind, double value);
ir_expr *ks_ir_variable(ir_unit *unit, ir_kind kind, ir_range range);
ir_expr *ks_ir_index(ir_unit *unit, ir_expr *extent);
ir_expr *ks_ir_parameter(ir_unit *unit, int slot, ir_kind kind, ir_range range);
bool ks_ir_uses(const ir_expr *expr, const ir_expr *variable);

static inline bool ks_ir_is_constant(const ir_expr *expr)
{
    return expr->op == IR_CONSTANT;
}

static inline bool ks_ir_is(const ir_expr *expr, int value)
{
    return ks_ir_is_constant(expr) &&
           (expr->kind == IR_EXACT ? expr->value.integer == value : expr->value.real == value);
}

static inline bool ks_ir_is_truth(const ir_expr *expr)
{
    return expr->kind == IR_EXACT && expr->range.low >= 0 && expr->range.high <= 1;
}

/* simplify.c. The operands of an arithmetic operation are of one kind. */
ir_expr *ks_ir_remake(ir_unit *unit, const ir_expr *like, ir_expr *args[]);
ir_expr *ks_ir_unary(ir_unit *unit, ir_op op, ir_expr *a);
ir_expr *ks_ir_binary(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b);
ir_expr *ks_ir_with(ir_unit *unit, ir_op op, ir_expr *a, ir_integer b); /* b takes a's kind */
ir_expr *ks_ir_select(ir_unit *unit, ir_expr *condition, ir_expr *a, ir_expr *b);
ir_expr *ks_ir_convert(ir_unit *unit, ir_expr *a, ir_kind kind, ir_range range);
ir_expr *ks_ir_load(ir_unit *unit, ir_stage *stage, int slot, ir_expr *const at[IR_AXES]);

/* The IR_ROW that holds the place `at`, of which x is not read. */
ir_expr *ks_ir_row(ir_unit *unit, ir_stage *stage, int slot, ir_expr *at[]);

/* range.c */
ir_range ks_range_of(const ir_expr *expr); /* from its operands' */
ir_range ks_range_apply(ir_op op, ir_range a, ir_range b);
ir_range ks_range_hull(ir_range a, ir_range b);
bool ks_range_within(ir_range inner, ir_range outer);
bool ks_range_is_bounded(ir_range range);
ir_range ks_type_range(ir_type type);
ir_kind ks_type_kind(ir_type type);
int ks_type_bytes(ir_type type);
ir_type ks_type_holding(ir_kind kind, ir_range range); /* the narrowest */

static inline bool ks_type_is_signed(ir_type type)
{
    return type == IR_I8 || type == IR_I16 || type == IR_I32 || type == IR_I64 || type == IR_I128;
}

static inline bool ks_type_is_wide(ir_type type)
{
    return type == IR_U64 || type == IR_I64 || type == IR_I128;
}

/* apply.c: what an arithmetic node gives for these operands. */
ir_scalar ks_ir_apply(const ir_expr *expr, const ir_scalar operands[]);

/* rewrite.c. Without hooks, a rewriter only visits what depends on a replaced variable. */
typedef struct ir_rewriter {
    ir_unit *unit;
    ir_map done;
    /* Each may return NULL to leave the node to the rewriter. `before` sees the old node, `after`
     * the new one, and `loop` a rewritten fold, for which it returns the results. */
    ir_expr *(*before)(struct ir_rewriter *rewriter, ir_expr *expr);
    ir_expr *(*after)(struct ir_rewriter *rewriter, ir_expr *expr);
    ir_expr **(*loop)(struct ir_rewriter *rewriter, ir_loop *loop);
    void *user;
} ir_rewriter;

void ks_ir_replace(ir_rewriter *rewriter, ir_expr *old, ir_expr *replacement);
ir_expr *ks_ir_rewrite(ir_rewriter *rewriter, ir_expr *expr);
ir_expr **ks_ir_rewrite_all(ir_rewriter *rewriter, ir_expr *const exprs[], int count);
ir_expr *ks_ir_substitute(ir_unit *unit, ir_expr *expr, ir_expr *variable, ir_expr *replacement);

/* Every node under the roots, each once, operands first. */
ir_list ks_ir_nodes(ir_unit *unit, ir_expr *const roots[], int count);

/* Whether expr = slope * variable + something that does not depend on the variable. */
bool ks_ir_slope(const ir_expr *expr, const ir_expr *variable, ir_integer *slope);

/* fold.c. Exact totals may come unbounded: their ranges are inferred. */
ir_loop ks_ir_loop_of(const ir_expr *fold);
void ks_ir_bound_totals(ir_unit *unit, ir_loop *loop);
ir_expr **ks_ir_fold(ir_unit *unit, ir_loop loop);
ir_expr *ks_ir_identity(ir_unit *unit, ir_op op, const ir_expr *term);

/* The term t for which next = op(total, t), where op is +, min or max; else NULL. */
ir_expr *ks_ir_reduced_term(ir_unit *unit, const ir_loop *loop, int slot, ir_op *op);

/* stage.c. `index` lists the variables of the stage's axes, the slowest first. */
ir_stage *ks_ir_stage(ir_unit *unit, ir_stage_kind kind, const char *name, int rank,
                      ir_expr *const index[], int slots);
ir_stage *ks_ir_generate(ir_unit *unit, const char *name, int rank, ir_expr *const index[],
                         ir_expr *const values[], int slots);
ir_expr *ks_ir_load_in_place(ir_unit *unit, ir_stage *stage, int slot);
ir_expr *ks_ir_pick(ir_unit *unit, ir_expr *index, ir_expr *const items[], int count);

/* Stores the values over their free variables and replaces them with loads. False, with nothing
 * changed, if those are too many or are not plain indices. */
bool ks_ir_store(ir_unit *unit, const char *name, ir_expr *values[], int count);

/* The totals after each step of the loop, likewise stored; or NULL. */
ir_stage *ks_ir_scan(ir_unit *unit, const char *name, const ir_loop *open);

ir_list ks_ir_roots(ir_unit *unit, const ir_stage *stage);  /* its expressions */
ir_list ks_ir_body(ir_unit *unit, const ir_stage *stage);   /* their nodes */
ir_list ks_ir_order(ir_unit *unit, const ir_list *outputs); /* all stages, producers first */
void ks_ir_rewrite_stage(ir_rewriter *rewriter, ir_stage *stage);
double ks_ir_typical(const ir_expr *extent); /* for costs, where it is not constant */
double ks_ir_elements(const ir_stage *stage);

/* The flat index of a scatter's target. Adds to `condition` that the target lies inside. */
ir_expr *ks_ir_bin(ir_unit *unit, const ir_stage *scatter, ir_expr **condition);

/* verify.c. Describes the first rule of the IR that is broken, or returns NULL. It checks the
 * stage, and those of its producers that `checked` does not hold yet; it then holds them. */
const char *ks_ir_verify(ir_unit *unit, const ir_stage *stage, ir_map *checked);

/* interpret.c. The stages are in order; `images` has one image for each of `ports`. */
typedef struct ir_interpretation {
    const ir_list *stages, *ports;
    int node_count, stage_count;
    const double *values;
    const ks_image *images;
    bool (*stop)(const void *user); /* asked now and then; once true, it stays so */
    const void *user;
} ir_interpretation;

/* Returns the bytes of scratch that it needs, and runs if it is given them. */
size_t ks_ir_interpret(const ir_interpretation *job, char *scratch);

#endif
