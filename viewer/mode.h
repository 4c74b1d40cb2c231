/* A mode is an operation as the viewer shows it. All that it needs follows from the operation and
 * its command. A file modes/NAME.c, which defines NAME_mode, may add samples, panes and sliders. */
#ifndef VIEWER_MODE_H
#define VIEWER_MODE_H

#include "viewer/compute/workbench.h"

enum {
    MAX_PANES = 4,
    MAX_VIEWS = 9,
    MAX_MODES = 32,
};

/* shaders/pane.frag has the same numbers. */
typedef enum pane_style {
    PICTURE,
    COLOUR_MAP,
    DISTANCE,   /* between the two layers, as a colour map */
    DIFFERENCE, /* of the two layers, on mid-grey */
    OVERLAY,    /* the first layer in magenta, the second in green */
    BLINK,      /* each layer in turn */
    SCENE,      /* in 3-D: the first layer's disparities, in the second's colours */
    SURFACE,    /* in 3-D: the layer's values as heights */
} pane_style;

typedef struct pane {
    pane_style style;
    int layer, second;
    const char *title; /* else the layer's */
    const char *unit;
    float reach; /* where the scale ends: a DISTANCE, or a DIFFERENCE as a share of the range */
    bool marked; /* a picture of `second`, whose values the cursor reads; it bears the marks */
} pane;

/* The first MAX_PANES of its panes whose layers are present are shown. */
typedef struct view {
    const char *name;
    pane panes[MAX_PANES + 2];
} view;

/* The part of an option's range that is worth a slider. Other values can still be typed. */
typedef struct slider_range {
    const char *option;
    double low, high;
    double step; /* 0: a logarithmic scale */
} slider_range;

typedef struct mode {
    /* What a file in modes/ may give. */
    const char *title;
    const char *usual_output, *usual_video;
    const char *samples[7];       /* ends with NULL */
    const char *sample_option[2]; /* a name, and a value or the name of a sample */
    const char *lone_flag;        /* that the command needs with only one operand */
    const char *names_operands;   /* an option that can take their place */
    bool runs_program;
    view views[MAX_VIEWS];
    layer_set on_demand; /* computed only for a view that shows them */
    slider_range slider_ranges[8];
    const ks_option_table *controls[KS_OPERATION_TABLES]; /* if not the operation's tables */

    ks_status (*open)(workbench *bench);     /* in place of the command's */
    ks_status (*prepare)(workbench *bench);  /* before each plane */
    ks_status (*describe)(workbench *bench); /* after it: further layers, limits and facts */
    void (*explain_failure)(workbench *bench);
    void (*close)(workbench *bench);

    /* What list_modes() adds. */
    const char *name;
    const ks_operation *operation; /* NULL for a program */
    const command *original;
    command command; /* the same, with the window's tables after its own */
    int table_count; /* of the original */
    struct {
        char title[NAME_SIZE], command[NAME_SIZE], output[NAME_SIZE], video[NAME_SIZE];
        char operands[2 * NAME_SIZE];
    } texts;
} mode;

extern mode modes[MAX_MODES];
extern int mode_count;

void list_modes(void);
int find_mode(const char *name); /* or -1 */

#define IMAGE_MODE "convert" /* which only shows a file */

/* Further operands are then its frames. */
static inline bool takes_one_input(const mode *shown)
{
    const ks_operation *operation = shown->operation;
    return operation && (!operation->inputs[1].name || operation->inputs[1].optional);
}

/* What must be computed for a view. */
layer_set layers_for(const mode *shown, int view_index);

#endif
