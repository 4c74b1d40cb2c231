/* A layer is one plane, with all its bands, as the window draws it: uint8, or else float32 with NaN
 * where a pixel is missing. It lies both in memory and in an array texture. Up to four bands are
 * the channels of one sheet; of more, each has a sheet. Each call needs a current OpenGL context.
 */
#ifndef VIEWER_COMPUTE_LAYER_H
#define VIEWER_COMPUTE_LAYER_H

#include "cli/command.h"
#include "viewer/opengl.h"

#include <kasane/metadata.h>

enum {
    NAME_SIZE = 48,
    HISTOGRAM_BINS = 64,
    MAX_BANDS = 2048, /* the sheets that any OpenGL 4.3 takes */
};

typedef struct span {
    float low, high;
} span;

/* How a band is shown until the user says otherwise. */
typedef struct band_style {
    char name[NAME_SIZE]; /* may be empty */
    bool on;
    colour paint;
    bool has_lut; /* which is more than a ramp from black to `paint` */
    uint8_t lut[KS_LUT_SIZE][3];
} band_style;

typedef struct layer_band {
    band_style style;
    span limits;          /* the samples that are darkest and brightest */
    double scale, offset; /* as in ks_band_info */
    char unit[NAME_SIZE];

    span bulk;   /* of this plane's samples */
    span extent; /* of the histogram */
    int counts[HISTOGRAM_BINS];
} layer_band;

/* The camera of a disparity map. Positions count from its middle, in lengths of its longer side. */
typedef struct scene_camera {
    float focal_length; /* 0 if it is not known */
    float centre[2];
    float disparity_offset; /* in pixels */
} scene_camera;

typedef struct layer {
    bool present;
    char title[96];
    ks_stack_shape shape; /* as the engine has it */
    int step;             /* one pixel in this many is kept, along each axis */
    ks_image samples;     /* the sheets, one below the other */
    GLuint texture;

    layer_band *bands;
    float opaque; /* the alpha that hides all, or 0 to ignore alpha */
    ks_curve curve;
    scene_camera camera;
    ks_ruler ruler;        /* along x */
    bool has_input_values; /* so the user's contrast limits apply */
    int files, plane;      /* of an input: see job.files */
} layer;

void upload_layer(const layer *target);
void free_layer(layer *target);

/* Shapes, stores and uploads. */
ks_status fill_layer(invocation *call, layer *target, const ks_image *image);
ks_status read_plane(invocation *call, layer *target, ks_stack *source, int number);

/* A sink for a task, which stores each plane in the layer that `*target` then points to. */
ks_status open_layer_sink(invocation *call, ks_context *engine, layer *const *target,
                          ks_stack **sink);

/* NaN outside the layer. */
float sample_at(const layer *source, int x, int y, int band_index);

static inline bool has_one_sheet(const layer *source)
{
    return source->shape.bands <= KS_MAX_CHANNELS;
}

static inline int sheet_height(const layer *source)
{
    return (source->shape.height + source->step - 1) / source->step;
}

/* With all its bands as channels, however many. */
static inline ks_shape shape_of_layer(const layer *source)
{
    const ks_stack_shape shape = source->shape;
    ks_shape first = {shape.width, shape.height, shape.bands, shape.type, shape.meaning};
    first.meaning.colour =
        has_one_sheet(source) || shape.meaning.colour ? shape.meaning.colour : KS_NO;
    return first;
}

/* The bands other than alpha. */
static inline int count_bands(const layer *source)
{
    return ks_shape_bands(shape_of_layer(source));
}

/* Whether it has bands that neither a grey nor a colour would show. */
static inline bool has_extra_bands(const layer *source)
{
    return count_bands(source) > (ks_shape_is_colour(shape_of_layer(source)) ? 3 : 1);
}

static inline bool is_photograph(const layer *source)
{
    return source->shape.type == KS_U8 &&
           (count_bands(source) == 1 || ks_shape_is_colour(shape_of_layer(source)));
}

/* What turns a sampled texel into a sample's value. */
static inline float texel_gain(const layer *source)
{
    return source->samples.shape.type == KS_U8 ? 255 : 1;
}

/* bands.c */

/* Styles, limits and histograms, from what the file says, which may be NULL, and from the samples.
 */
void describe_bands(layer *target, const ks_metadata *metadata);

/* A result that has the bands of an input takes their styles, and with `values` their limits and
 * calibration too. */
void inherit_bands(layer *target, const layer *input, bool values);
void set_limits(layer *target, span limits);
ks_ruler ruler_across(const ks_metadata *metadata);

/* What a sample stands for. `unit` may be empty. */
double calibrate(const layer *source, int band_index, double sample, const char **unit);

#endif
