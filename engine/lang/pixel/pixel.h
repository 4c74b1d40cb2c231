/* Lowers the pixel language by running it on symbols. A loop's body runs once, on an index. What
 * it writes is collected, and takes effect when the outermost loop ends. */
#ifndef KS_LANG_PIXEL_H
#define KS_LANG_PIXEL_H

#include "lang/syntax/syntax.h"
#include "lang/values/lowering.h"

enum {
    RED,
    GREEN,
    BLUE,
    ALPHA,
    GREY, /* follows from the others */
    PLANES,
    COLOURS = 1 << RED | 1 << GREEN | 1 << BLUE,
    MAX_NUMBERS = 1024, /* in a list, or in an array that is local to a loop */
    MAX_VARIABLES = 256,
};

/* A grey picture has the same number in R, G, B and V. Bands take the planes in order, so a fourth
 * lies where alpha would. */
typedef struct picture {
    ir_expr *index[2]; /* y, x */
    ir_number planes[PLANES];
    ks_element element;
    int bands;
    int model_bands;  /* of a blank: the first input's, whose pixels it can come to hold */
    bool independent; /* several bands are not colour */
    bool alpha;
    int measured;         /* as in ks_meaning */
    ks_resource resource; /* if one holds just this */
    /* Of an input with more bands than planes: all of them, along y, x and the band. Else NULL. */
    const ir_field *spectrum;
} picture;

typedef enum value_kind {
    NUMBERS, /* a scalar, or a small array of separate numbers */
    ARRAY,
    IMAGE,
    BOX,
    PIXEL,
} value_kind;

/* Values are never changed once made. */
typedef struct value {
    value_kind kind;
    int count, rank, size[IR_AXES];
    ir_number *numbers;
    /* The same numbers had `/` not truncated, which is what a real stores; NULL if it has not. */
    const struct value *untruncated;
    ir_field field;
    bool is_bands; /* an array, but one whose ends do not repeat */

    const picture *picture; /* of an image, a box or a pixel */
    ir_expr *extent[2];     /* of a box */

    /* Where a pixel, a box's corner or an element of an array lies, the slowest axis first. */
    int place_rank;
    ir_expr *place[IR_AXES];
    ir_expr *offset[2]; /* from the centre of what it is a unit of; of a tile, its row and column */
    struct variable *home; /* where a write to it goes */
} value;

typedef struct variable {
    const char *name;
    const value *value; /* NULL until it has one */
    const syntax *declaration;
    struct variable *destination; /* of writes to its pixels */
    bool is_output;
    bool is_unit;              /* of a loop: assigning to it stores into what the loop runs over */
    const picture *last_frame; /* of an output: what previous() gave */
    ks_resource for_next_frame;
} variable;

typedef struct pending_write {
    variable *target;
    unsigned planes; /* of an image */
    ir_op combine;   /* +, min or max; IR_SELECT assigns */
    ir_expr *at[IR_AXES], *guard;
    ir_number number;
    int bands; /* that the image has from then on, at least */
    int position, loop_count;
    ir_expr *loops[IR_MAX_LOOPS]; /* the innermost first */
} pending_write;

typedef struct frame {
    ir_lowering *lowering;
    ir_unit *unit;
    const syntax *functions, *function;
    const struct frame *caller;
    ir_list variables, writes;
    ir_expr *guards[2]; /* where stores to integers, and to reals, take place; see `untruncated` */
    int loops, outer_loops; /* that are open in this function, and in its callers */
    int conditions;         /* that are open in this function */
    bool is_repeated;       /* by converge(), or called by a function that is */
} frame;

/* pictures.c */
const picture *ks_picture_of_input(ir_unit *unit, ir_stage *input);
const picture *ks_picture_of_bands(ir_unit *unit, ir_stage *input);
const picture *ks_picture_blank(ir_unit *unit, ir_expr *width, ir_expr *height, ks_element element,
                                const picture *model);
const picture *ks_picture_finished(ir_unit *unit, picture changed);
const picture *ks_picture_as(ir_unit *unit, const picture *source, ks_element element, bool grey);
ir_field ks_picture_plane(const picture *source, int plane);
int ks_picture_bands(const picture *source);
ir_field ks_picture_bands_at(ir_unit *unit, const picture *source, ir_expr *const place[]);
void ks_picture_check_channels(ir_unit *unit, const picture *source, const char *name);
ir_stage *ks_picture_output(ir_unit *unit, const char *name, const picture *source);

/* values.c */
value *ks_pixel_copy(frame *f, const value *original);
value *ks_pixel_scalar(frame *f, ir_number number);
value *ks_pixel_list(frame *f, int count);
value *ks_pixel_image(frame *f, const picture *source);
const value *ks_pixel_numbers(frame *f, const value *any); /* a pixel gives its colours */
ir_number ks_pixel_number(frame *f, const value *any);
const value *ks_pixel_untruncated(const value *any);
const value *ks_pixel_with_untruncated(frame *f, const value *any, const value *untruncated);
ir_expr *ks_pixel_guard(frame *f); /* where any store takes place */
ir_field ks_pixel_field(frame *f, const value *any, int plane);
int ks_pixel_plane_named(const char *name); /* -1 if it names none */
const value *ks_pixel_member(frame *f, const value *object, const char *name);
const value *ks_pixel_index(frame *f, const value *object, const value *const indices[], int count);
variable *ks_pixel_find(const frame *f, const char *name); /* or NULL */
variable *ks_pixel_define(frame *f, const char *name, const value *initial);

/* expressions.c */
const value *ks_pixel_evaluate(frame *f, const syntax *node);
const value *ks_pixel_operate(frame *f, const char *symbol, const value *const operands[],
                              int count);
const value *ks_pixel_choose(frame *f, const value *condition, const value *a, const value *b);

/* declarations.c */
typedef struct declared_type {
    value_kind kind;
    bool has_element, grey, colour;
    ks_element element;
} declared_type;

declared_type ks_pixel_type(frame *f, const syntax *declaration);
const value *ks_pixel_blank(frame *f, const syntax *declaration, bool is_output);
const value *ks_pixel_conform(frame *f, const syntax *declaration, const value *given);

/* writes.c and commit.c */
void ks_pixel_assign(frame *f, const syntax *node);
void ks_pixel_commit(frame *f); /* does nothing inside a loop or a condition */

typedef struct iteration {
    frame *f;
    const syntax *body;
    const char *name;
    value *unit;
    int rank;
    ir_expr *index[IR_AXES];
    ir_list carried; /* variables */
} iteration;

/* statements.c, domains.c and loops.c */
void ks_pixel_execute(frame *f, const syntax *node);
void ks_pixel_loop(frame *f, const syntax *node);
void ks_pixel_iterate(iteration *loop, const syntax *node);

/* calls.c, builtins.c and converge.c. Lists hold values. */
ir_list ks_pixel_call(frame *f, const syntax *function, const ir_list *arguments);
void ks_pixel_pipe(frame *f, const syntax *node);
void ks_pixel_lower(ir_lowering *lowering, const syntax *functions);
ir_list ks_pixel_operation(frame *f, const syntax *stage, const ir_list *arguments);
ir_list ks_pixel_converge(frame *f, const syntax *stage, const ir_list *piped);
ks_graph *ks_pixel_graph(frame *f, const char *what); /* an error where there is none to use */
ks_resource ks_pixel_resource(frame *f, const char *name, const value *image);
const picture *ks_picture_of_resource(frame *f, const char *name, ks_resource resource);
const value *ks_pixel_previous(frame *f, const syntax *argument);
void ks_pixel_remember(frame *f, const picture *current, const picture *like, ks_resource target);

#endif
