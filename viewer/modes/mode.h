/* A mode is an operation as the viewer shows it: how to compute its layers, and how to lay them
 * out. It is one file in this folder, and one entry in `modes`. */
#ifndef VIEWER_MODES_MODE_H
#define VIEWER_MODES_MODE_H

#include "viewer/compute/workbench.h"

enum {
    MAX_PANES = 4,
    MAX_VIEWS = 6,
    MODE_COUNT = 5,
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
typedef struct travel {
    const char *option;
    double low, high;
    double step; /* 0: a logarithmic scale */
} travel;

typedef struct mode {
    const char *name, *title;
    command command; /* its third table is the window's */
    int least_files; /* if there are any */
    bool runs_program, takes_side_by_side;
    const char *usual_output, *usual_video;

    const char *samples[3]; /* ends with NULL */
    const char *sample_truth;
    const char *sample_option[2]; /* a name and a value */

    view views[MAX_VIEWS];
    bool builds_for_view; /* what build() computes depends on the view */
    travel travels[8];
    bool hides_own_options; /* its second table says how files are read, so it has no controls */

    ks_status (*build)(workbench *bench);    /* adds the passes and binds the layers */
    ks_status (*describe)(workbench *bench); /* after each run: titles, scales and facts */
    ks_status (*save)(invocation *call, const result *made, const char *path);
} mode;

extern const mode stereo_mode, dwt_mode, denoise_mode, register_mode, run_mode;
extern const mode *const modes[MODE_COUNT];

/* Options of the window. */
typedef struct window_options {
    const char *show, *pass, *size, *screenshot, *shaders;
    int frames;
    double scale;
} window_options;

extern const ks_option_table window_option_table, no_options;

/* Writes a layer as it is, or with `write`, which gets it as float32. */
typedef ks_status layer_writer(invocation *call, const char *path, const ks_image *floats,
                               const result *made);
ks_status save_layer(invocation *call, const result *made, int index, const char *path,
                     layer_writer *write);

/* A view of the image, in which what the first input lacks is missing, if their sizes agree. */
ks_image with_input_mask(const result *made, const ks_image *image);

/* run.c: gives the program the job's assignments. */
ks_status set_parameters(workbench *bench);

/* correlation.c: fills a layer with the phase-only correlation of two images, once the angle and
 * the scale of `matrix` are undone. No shift lies in the middle. */
ks_status correlate(invocation *call, const layer *reference, const layer *moving,
                    const double matrix[6], layer *surface);

#endif
