/* A stack is an image with any number of bands (C), slices (Z) and times (T), which is read or
 * written a part at a time. It may be memory, a file, a sequence or a video:
 *
 *     status = ks_stack_open(context, (const char *[]){"cells.ome.tif"}, 1, false, &stack);
 *     const ks_part part = {.plane = 3, .band = 1, .bands = 1, .area = {0, 0, 512, 512}};
 *     status = ks_stack_borrow(stack, part, &image);
 *
 * The planes are numbered t * slices + z. A stack belongs to its context's thread. */
#ifndef KASANE_STACK_H
#define KASANE_STACK_H

#include <kasane/frames.h>

typedef struct ks_stack ks_stack;

typedef struct ks_stack_shape {
    int width, height, bands, slices;
    int times; /* 0 for a video, whose length is not known until it ends */
    ks_type type;
    ks_meaning meaning; /* of all the bands, however many */
    bool planar;        /* each band is worked on alone, unless it is a part of colour */
    bool masked;        /* its parts have masks */
} ks_stack_shape;

/* Some neighbouring bands, at most KS_MAX_CHANNELS, of an area of one plane. */
typedef struct ks_part {
    int plane;
    int band, bands;
    ks_region area;
} ks_part;

/* The stacks that a result was made from, by what is still true of it. Each may be NULL. */
typedef struct ks_lineage {
    const ks_stack *planes;  /* its axes, the spacing of its slices and times, and its labels */
    const ks_stack *grid;    /* its georeferencing and the size of its pixels */
    const ks_stack *colours; /* its ICC profile, and the names and colours of its bands */
    const ks_stack *units;   /* the calibration of its values, its nodata, and a note of ours */
    const char *note;        /* or a note of its own: see KS_NOTE_SIZE */
    int corner[2];           /* the pixel of `grid` at which the result starts */
    bool copied;             /* the values are those of `units`, so their statistics still hold */
    bool has_gaps;           /* resampling left pixels without data, which may be stored as black */
} ks_lineage;

/* What a kind of stack supplies. A source has `lend` or `read` for every part, and a sink has
 * `write`. The rest may be NULL. */
typedef struct ks_stack_methods {
    /* Of a source: goes to a plane, and brings the shape up to date. */
    ks_status (*seek)(ks_stack *stack, int plane, bool *exists);
    /* Of a sink: what it will be given. It may clear `masked`, and then gets no masks. */
    ks_status (*begin)(ks_stack *stack, ks_stack_shape *shape, const ks_lineage *lineage);
    /* Takes the memory that reading or writing parts up to this size will need. */
    ks_status (*prepare)(ks_stack *stack, ks_part largest);
    /* A view of the part where it lies in memory. Leaving `view` zeroed declines. */
    ks_status (*lend)(ks_stack *stack, ks_part part, ks_image *view);
    ks_status (*read)(ks_stack *stack, ks_part part, const ks_image *target);
    ks_status (*write)(ks_stack *stack, ks_part part, const ks_image *source);
    ks_status (*close)(ks_stack *stack, ks_status status);
} ks_stack_methods;

/* Memory for one image at a time, which only grows. Zeroed, it is empty. */
typedef struct ks_buffer {
    void *bytes;
    size_t size;
} ks_buffer;

struct ks_stack {
    ks_context *context;
    const ks_stack_methods *methods;
    void *state; /* the methods' own */
    /* Frames may differ in size and type, so that of a stream is valid after ks_stack_seek(). */
    ks_stack_shape shape;
    const char *path;        /* of the current plane's file, or NULL */
    const char *note;        /* that file's, or NULL */
    ks_frame_source *frames; /* of a stack that was opened by name, or is made of frames */
    const ks_stack *parent;  /* if it is a view of another */
    bool lazy;               /* its samples are not in memory, so large parts are to be avoided */

    /* Private. */
    ks_buffer buffer;
    ks_image held;
    ks_part held_part;
    bool begun;
    struct ks_tags *tags; /* see <kasane/metadata.h> */
};

/* Sources. */

/* A file, a numbered sequence or a video, or a list of files that each hold one time. With `ahead`,
 * a thread decodes the next frames while the caller works. The paths must outlive the stack. A list
 * that is sorted as text, with 10 before 2, is put in the order of its numbers. */
KS_API ks_status ks_stack_open(ks_context *context, const char *const *paths, int count, bool ahead,
                               ks_stack **stack);

/* Each frame is a time. The source must outlive the stack. */
KS_API ks_status ks_stack_of_frames(ks_context *context, ks_frame_source *source, ks_stack **stack);

/* The shape of a plane as far as it is known without reading pixels. For a video that has not been
 * sought, or a view of pictures, the width is 0. */
KS_API ks_stack_shape ks_stack_header(const ks_stack *stack);

/* Goes to a plane. `exists` is false past the last. A pipe or a camera only goes forward. */
KS_API ks_status ks_stack_seek(ks_stack *stack, int plane, bool *exists);

/* A view of the part, which lasts until the next call on the stack. Do not write to it. */
KS_API ks_status ks_stack_borrow(ks_stack *stack, ks_part part, ks_image *view);

/* Copies the part into an image of ks_part_shape(), and into its mask if it has one. */
KS_API ks_status ks_stack_read(ks_stack *stack, ks_part part, const ks_image *target);

/* Whether the part can be held in memory with room to work on it. */
KS_API bool ks_stack_can_hold(ks_stack *stack, ks_part part);

/* Views of a source, which must outlive them. */

/* The left half, or for 1 the right. */
KS_API ks_status ks_stack_half(ks_stack *source, int side, ks_stack **half);

/* Pixels are missing where the first plane of `mask` is black or transparent, and where they equal
 * `nodata`. These may be NULL and NaN. */
KS_API ks_status ks_stack_masked(ks_stack *source, ks_stack *mask, double nodata,
                                 ks_stack **masked);

/* What an operation measures: the chosen band, or else colour, or else the mean of the bands. With
 * `projected`, it has one slice, the mean of them all. */
KS_API ks_status ks_stack_measured(ks_stack *source, bool projected, ks_stack **measured);

/* Sinks. They take the planes in order, each plane's groups of bands in order, and each group's
 * areas in rows from the top left. */

/* A file, a numbered sequence or a video, which appears when the stack is closed. `source`, which
 * may be NULL, is as for ks_frame_sink_open(). With `behind`, a thread encodes frames. */
KS_API ks_status ks_stack_create(ks_context *context, const char *path, const ks_stack *source,
                                 ks_frame_rate rate, bool behind, ks_stack **stack);

/* Each plane, or each group of its bands, is a frame. The caller closes the sink. */
KS_API ks_status ks_stack_into_frames(ks_context *context, ks_frame_sink *sink, ks_stack **stack);

/* A sink that hands each group of each plane to a function once it is whole. */
typedef ks_status ks_plane_receiver(void *user, const ks_stack *stack, const ks_lineage *lineage,
                                    ks_part part, const ks_image *image);
KS_API ks_status ks_stack_gather(ks_context *context, ks_plane_receiver *receive, void *user,
                                 ks_stack **stack);

/* Before the first part, and between planes if the shape changes. `lineage` may be NULL. */
KS_API ks_status ks_stack_begin(ks_stack *stack, ks_stack_shape shape, const ks_lineage *lineage);
KS_API ks_status ks_stack_write(ks_stack *stack, ks_part part, const ks_image *source);

/* Memory, as a source or a sink. */

typedef enum ks_axis {
    KS_AXIS_T,
    KS_AXIS_Z,
    KS_AXIS_C,
    KS_AXIS_Y,
    KS_AXIS_X,
    KS_AXES,
} ks_axis;

typedef struct ks_samples {
    void *data;                 /* aligned to one sample */
    ptrdiff_t strides[KS_AXES]; /* in bytes, in any order; may be negative */
    uint8_t *mask;              /* NULL, or 0 where a sample is missing */
    ptrdiff_t mask_strides[KS_AXES];
} ks_samples;

KS_API ks_status ks_stack_wrap(ks_context *context, ks_stack_shape shape, const ks_samples *samples,
                               ks_stack **stack);

/* One plane. NULL gives no stack. `name` says in a message which image is at fault. */
KS_API ks_status ks_stack_of_image(ks_context *context, const ks_image *image, const char *name,
                                   ks_stack **stack);

/* For all stacks. */

/* A sink's file is put in place if `status` is KS_OK. Frees `stack`, which may be NULL, and returns
 * the first failure. */
KS_API ks_status ks_stack_close(ks_stack *stack, ks_status status);

/* A stack of your own kind, with zeroed state of that size. The caller sets its shape. */
KS_API ks_status ks_stack_make(ks_context *context, const ks_stack_methods *methods,
                               size_t state_size, ks_stack **stack);

/* The stack at the end of the chain of parents. Accepts NULL. */
KS_API const ks_stack *ks_stack_root(const ks_stack *stack);

static inline int ks_stack_planes(const ks_stack *stack) /* 0 if that is not known */
{
    return stack->shape.times * stack->shape.slices;
}

KS_API ks_stack_shape ks_stack_shape_of(ks_shape image, bool masked);

/* The whole area of the bands from `band` that are worked on together: all, if there are at most
 * four and they are not planar; else colour, or one band. Alpha goes with the group before it, and
 * hides pixels of the others. */
KS_API ks_part ks_stack_group(const ks_stack *stack, int plane, int band);
KS_API ks_shape ks_part_shape(const ks_stack *stack, ks_part part);

#endif
