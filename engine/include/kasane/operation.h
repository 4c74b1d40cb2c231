/* An operation is declared once, and one runner takes it over stacks: a plane, a group of bands and
 * a tile at a time, as the memory allows.
 *
 *     ks_task *task;
 *     status = ks_task_create(context, ks_find_operation("denoise"), NULL, &task);
 *     task->inputs[0] = source;
 *     task->results[0].sink = sink;
 *     status = ks_stack_close(sink, ks_task_run(task));
 *     ks_task_destroy(task);
 *
 * The command, Python, the viewer and the pixel language all walk ks_operations. */
#ifndef KASANE_OPERATION_H
#define KASANE_OPERATION_H

#include <kasane/graph.h>
#include <kasane/stack.h>

#define KS_MAX_OPERANDS 8 /* inputs, and outputs */
#define KS_OPERATION_TABLES 3
#define KS_MAX_FIGURE_VALUES 256
#define KS_TALLIES 6

typedef struct ks_task ks_task;

/* What the recipe gets of an input. */
typedef enum ks_input_kind {
    KS_INPUT_BANDS,    /* each group of bands in turn; the results get as many bands */
    KS_INPUT_WHOLE,    /* all its bands at once, so at most KS_MAX_CHANNELS */
    KS_INPUT_MEASURED, /* what ks_stack_measured() gives */
    KS_INPUT_SURVEYED, /* nothing: only the survey looks at it */
} ks_input_kind;

typedef struct ks_input_port {
    const char *name, *help;
    ks_input_kind kind;
    bool optional;
    bool may_be_still; /* one plane may stand beside all those of the others */
    int channels;      /* if only one number will do */
} ks_input_port;

/* What is still true of an output, of what the leading input's file says. */
typedef enum ks_output_kind {
    KS_OUTPUT_FILTERED,  /* everything, and the same pixels are missing */
    KS_OUTPUT_RESAMPLED, /* its colours and units; it may have gaps */
    KS_OUTPUT_MAP,       /* its grid. It holds a measurement, which a picture shows in colours. */
    KS_OUTPUT_OTHER,     /* only its planes */
} ks_output_kind;

typedef struct ks_output_port {
    const char *name, *help;
    ks_output_kind kind;
    bool optional;
    bool any_type; /* the caller may choose */
    bool reviewed; /* the verdict needs it */
} ks_output_port;

typedef enum ks_figure_type {
    KS_FIGURE_REAL,    /* double */
    KS_FIGURE_INTEGER, /* int */
    KS_FIGURE_FLAG,    /* bool */
    KS_FIGURE_MATRIX,  /* double[rows][columns] */
    KS_FIGURE_LIST,    /* double[columns], which ends at the first NaN */
    KS_FIGURE_TEXT,    /* char[], which has no values for ks_figure_read() */
} ks_figure_type;

/* A number that an operation reports. */
typedef struct ks_figure {
    const char *name; /* its key in JSON, and its name in Python */
    ks_figure_type type;
    size_t offset;
    const char *label, *unit; /* for people; the viewer shows those that have a label */
    int decimals;
    int rows, columns;
    bool optional; /* it ends at the first NaN; it is left out if that is all, or it is empty */
    bool (*matters)(const ks_task *task); /* if it says no, only programs get the figure */
} ks_figure;

typedef struct ks_figure_table {
    const ks_figure *figures;
    int count;
    size_t struct_size;
} ks_figure_table;

/* The part of the result that one graph computes, and what it takes of each input. */
typedef struct ks_footprint {
    ks_region area;
    ks_region sources[KS_MAX_OPERANDS];
} ks_footprint;

/* Only `name`, the ports and `recipe` are needed. The lists of ports end at one without a name. */
typedef struct ks_operation {
    const char *name;
    const char *summary;  /* one line, with a capital and no full stop */
    const char *details;  /* a paragraph */
    const char *activity; /* for progress: "denoising" */
    ks_input_port inputs[KS_MAX_OPERANDS];
    ks_output_port outputs[KS_MAX_OPERANDS];
    const ks_option_table *options[KS_OPERATION_TABLES];
    ks_figure_table figures;
    size_t found_size;
    const void *definition; /* of one that is made at run time, for its own functions */
    bool auxiliary;         /* a building block, with no command and no mode in the viewer */
    bool tiled;             /* a part of the result depends on a part of each input */
    bool wraps_inputs;      /* `start` replaces `read`, so ks_task_adopt() must call it too */
    bool uses_position;     /* the recipe depends on where its tile lies */
    bool may_skip_start;    /* the recipe also works without stacks, and so without `start` */
    bool sequential;        /* a survey builds on those of all the planes before, once each */

    /* Once, before any input is read. It may put a stack of its own in `read`, for an absent input.
     */
    ks_status (*start)(ks_task *task);
    /* For each plane and group of bands: estimates what the recipe needs, and sets the size, the
     * halo and what is true of the results. */
    ks_status (*survey)(ks_task *task);
    /* Corrects the tile's sources, which start out as its area. */
    ks_status (*footprint)(ks_task *task, ks_footprint *tile);
    /* Adds the passes for `task->tile`, and gives at least the results that are wanted. It may read
     * the options and `found`. Without a recipe, the first input is copied. */
    void (*recipe)(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[]);
    /* For one that is not tiled: computes whole images that OpenGL has no room for. */
    ks_status (*oversize)(ks_task *task, const ks_image inputs[], const ks_image results[]);
    /* Adds a finished part of the results to the tallies. */
    void (*review)(ks_task *task, const ks_image results[]);
    /* After the last plane: completes the figures, sets `ok`, and logs warnings. */
    ks_status (*verdict)(ks_task *task);
    /* Before a graph that has the recipe's passes is destroyed by the runner. */
    void (*retire)(ks_task *task, ks_graph *graph);
    /* Frees `held`. */
    void (*end)(ks_task *task);
} ks_operation;

KS_API const ks_operation *const ks_operations[];               /* ends with NULL */
KS_API const ks_operation *ks_find_operation(const char *name); /* or NULL */

typedef struct ks_result {
    /* The caller's. */
    ks_stack *sink;
    bool wanted; /* even without a sink */
    int type;    /* a ks_type, if the port takes any; KS_AUTO leaves it to the operation */

    /* These follow from the port's kind, and the survey may change them. */
    ks_lineage lineage;
    bool masked;
    double scale[2]; /* of a map: the values that it may have; equal if nothing limits them */
    bool withheld;   /* there is nothing to be trusted, so its sink should be discarded */
} ks_result;

struct ks_task {
    ks_context *context;
    const ks_operation *operation;
    void *options[KS_OPERATION_TABLES]; /* copies, in which a survey fills in what was automatic */

    /* The caller's. Closing the stacks is left to the caller too. */
    ks_stack *inputs[KS_MAX_OPERANDS];
    ks_result results[KS_MAX_OPERANDS];
    bool judged; /* it starts true; false saves the work that only the figures and `ok` need */
    ks_status (*surveyed)(ks_task *task); /* after each survey */
    ks_status (*computed)(ks_task *task, ks_part part, const ks_image results[]);
    void *user;

    /* What is being worked on. */
    ks_stack *read[KS_MAX_OPERANDS]; /* the inputs, as their kinds have them seen */
    ks_part parts[KS_MAX_OPERANDS];  /* the whole area of each */
    ks_shape shapes[KS_MAX_OPERANDS];
    int leading; /* the port of ks_task_leading() */
    ks_footprint tile;

    /* What the survey finds. With `found`, these are plain bytes that can go to another process. */
    int width, height;     /* of the results, if it is tiled; they start as the leading input's */
    int halo[2];           /* columns, and rows, that a tile needs around the part that is kept */
    int alignment;         /* a tile starts at a multiple of this; 0 forbids tiles */
    const char *why_whole; /* if it does, and there is a reason to give */
    /* If `read` mixes slices of the leading input: the first that the selected plane is made of,
     * and how many. */
    int source_plane, source_planes;
    bool interleaves; /* it has their rows in turn, and so that many times the height */
    bool is_surveyed; /* false in a graph of the caller's that has no stacks */
    bool rebuild;     /* the graph that served so far will not do */
    bool crops;       /* `footprint` is asked even for the whole result, which may need little */
    bool copies;      /* the result is the leading input as it is, whatever the recipe */
    bool remembers;   /* its graph has histories, so each slice and group needs its own */
    void *found;
    void *held; /* the operation's own, which `end` frees */

    /* The outcome. */
    double tallies[KS_TALLIES]; /* sums over all parts */
    void *figures;
    int frames; /* planes that are finished */
    int tiles;  /* the most that one took */
    bool ok;

    struct ks_runner *runner; /* private */
};

/* `options` has an entry for each of the operation's tables. It, or any of them, may be NULL for
 * the defaults. */
KS_API ks_status ks_task_create(ks_context *context, const ks_operation *operation,
                                const void *const options[], ks_task **task);
KS_API void ks_task_destroy(ks_task *task); /* accepts NULL */

/* The input that gives the planes and the bands: the first that moves, or else the largest. */
KS_API ks_stack *ks_task_leading(const ks_task *task);

/* All the planes, and then the verdict. If an input fails or the job is cancelled, the sinks still
 * get every plane that came before. */
KS_API ks_status ks_task_run(ks_task *task);

/* The steps of that, for a caller that shares the work out or has a graph of its own. */

/* Goes to the group of bands from `band` in a plane. `exists` is false past the last plane. */
KS_API ks_status ks_task_select(ks_task *task, int plane, int band, bool *exists);
KS_API ks_status ks_task_survey(ks_task *task);

/* Computes an area of the selected group, which starts at a multiple of the alignment; NULL is all
 * of it. On OpenGL the last tile reaches its sink only with the next, or on flushing. */
KS_API ks_status ks_task_compute(ks_task *task, const ks_region *area);
KS_API ks_status ks_task_flush(ks_task *task);
KS_API ks_status ks_task_judge(ks_task *task);

/* The part of an input that computing an area takes. It has no bands if nothing is taken. */
KS_API ks_status ks_task_needs(ks_task *task, ks_region area, int port, ks_part *part);

/* Writes what the latest survey found, unless `findings` is NULL, and returns its size. */
KS_API size_t ks_task_export(const ks_task *task, void *findings);

/* In place of selecting and surveying, for a new task of the same operation and the same build. It
 * needs only the inputs that the recipe gets, and must not be judged: hand back its tallies. */
KS_API ks_status ks_task_adopt(ks_task *task, const void *findings, size_t size);

/* Adds the recipe for whole images. The graph reads `found`, so the task must outlive its runs,
 * unless nothing was surveyed. Only an operation that has `start` cannot do without a survey; the
 * others are stages of the pixel language in this way. */
KS_API void ks_graph_task(ks_graph *graph, ks_task *task, const ks_resource inputs[],
                          ks_resource results[KS_MAX_OPERANDS]);

/* One plane of images in memory. Each list has an entry, or NULL, for each port. */
KS_API ks_status ks_task_run_images(ks_task *task, const ks_image *const inputs[],
                                    const ks_image *const results[]);

/* For operations. */

/* The whole area of an input's selected group. It lasts until that stack is next read. */
KS_API ks_status ks_task_input(ks_task *task, int port, ks_image *image);

static inline bool ks_task_wants(const ks_task *task, int port)
{
    const ks_result *asked = &task->results[port];
    const bool reviewed = task->judged && task->operation->outputs[port].reviewed;
    return !asked->withheld && (asked->sink || asked->wanted || reviewed);
}

static inline ks_type ks_task_type(const ks_task *task, int port, ks_type natural)
{
    return task->results[port].type == KS_AUTO ? natural : (ks_type)task->results[port].type;
}

/* Writes a figure's values, and returns how many there are: 0 if it is left out. */
KS_API int ks_figure_read(const ks_figure *figure, const void *figures,
                          double values[KS_MAX_FIGURE_VALUES]);

/* NULL unless it is a text, and not empty. */
KS_API const char *ks_figure_text(const ks_figure *figure, const void *figures);

#endif
