/* What a front end is given, and how it reaches the program's inputs, outputs and parameters. */
#ifndef KS_LANG_LOWERING_H
#define KS_LANG_LOWERING_H

#include "lang/values/number.h"

enum {
    IR_SIZE_SLOT =
        KS_PROGRAM_MAX_PARAMETERS, /* parameters from here on are the z, y and x extents */
    IR_VALUE_SLOTS = IR_SIZE_SLOT + IR_AXES,
    IR_MAX_UNKNOWN_SIDE = 1 << 15,
};

/* A function of up to three indices, the slowest first. */
typedef struct ir_field {
    int rank;
    ir_expr *index[IR_AXES];
    ir_number element;
} ir_field;

typedef struct ir_lowering {
    ir_unit *unit;
    ks_program_info *info;
    const ks_graph_array *given; /* one for each input; NULL to rely on the source's declarations */
    const ks_array_type *assumed; /* then, for an input that the source leaves open */
    ir_stage *inputs[KS_PROGRAM_MAX_PORTS];
    ir_list outputs;
    ir_list states; /* further outputs, which the next run reads */
    int depth;      /* of the front end's recursion */

    /* NULL for stand-alone code, which has no built-in operations and no last frame. */
    ks_graph *graph;
    void (*add_pass)(struct ir_lowering *lowering, const ir_list *outputs);
    void *user;
    const char *borrowed; /* what the program last took from the engine */
    bool remembers;       /* it has put a history in the graph */
} ir_lowering;

ir_stage *ks_lower_buffer(ir_unit *unit, const char *name, ks_graph_array array);
ir_field ks_lower_elements(ir_unit *unit, ir_stage *input);

/* Rounds and saturates into `element`, which a complex value widens. */
ir_stage *ks_lower_output(ir_unit *unit, const char *name, const ir_field *field,
                          ks_element element);

ir_number ks_lower_parameter(ir_lowering *lowering, int index);

/* If `expr` uses parameters, they become fixed, and KS_CANCELLED has lowering start again. */
void ks_lower_fix_parameters(ir_lowering *lowering, ir_expr *expr);

/* Moves to a node of the source, one level deeper. Undo it with lowering->depth--. */
void ks_lower_enter(ir_lowering *lowering, int position);

/* The element of a field, or of its nearest edge. */
ir_number ks_field_at(ir_unit *unit, const ir_field *field, ir_expr *const at[]);

ir_expr *ks_lower_size(ir_lowering *lowering, ir_number size);

void ks_declare_parameter(ir_unit *unit, ks_program_info *info, ks_parameter parameter);
int ks_find_parameter(const ks_program_info *info, const char *name); /* -1 if there is none */

/* Of a type: its axes that are indexed, and the slots that are interleaved at each place. */
int ks_array_axes(ks_array_type type);
int ks_array_slots(ks_array_type type);
int ks_array_rows_abreast(ks_array_type type);

typedef struct ir_language {
    const char *suffix;
    bool inputs_may_be_set; /* as scalar parameters */
    int integer_bits;       /* the most that a value may need */
    /* Returns the syntax tree, and fills in the names and the parameters. */
    const struct syntax *(*parse)(ir_unit *unit, ks_program_info *info);
    void (*lower)(ir_lowering *lowering, const struct syntax *tree);
} ir_language;

extern const ir_language ks_pixel_language, ks_array_language;

#endif
