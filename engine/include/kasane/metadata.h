/* What a stack's file says beside its samples. It goes to the sink by the result's ks_lineage.
 *
 *     const ks_metadata *metadata = ks_stack_metadata(stack);
 *     const ks_ruler *across = &metadata->rulers[KS_AXIS_X];
 *     if (across->spacing > 0)
 *         printf("a pixel is %g %s wide\n", across->spacing, across->unit);
 *
 * Zeros and NULL say nothing. Texts are UTF-8. */
#ifndef KASANE_METADATA_H
#define KASANE_METADATA_H

#include <kasane/stack.h>

/* How a TIFF says what its pages are. */
typedef enum ks_convention {
    KS_CONVENTION_NONE,
    KS_CONVENTION_IMAGEJ,
    KS_CONVENTION_OME,
} ks_convention;

typedef struct ks_ruler {
    double spacing;  /* from one sample to the next */
    double position; /* of the first sample */
    char unit[24];   /* of both, as the file spells it: "µm", "micron", "s" */
} ks_ruler;

#define KS_LUT_SIZE 256

typedef struct ks_band_info {
    const char *name;
    uint8_t colour[3];  /* at full strength; black if the file gives none */
    const uint8_t *lut; /* KS_LUT_SIZE reds, then greens, then blues */
    double range[2];    /* the samples that are shown as darkest and brightest, unless equal */
    /* A sample stands for offset + scale * sample, unless `scale` is 0. */
    double scale, offset;
    const char *unit;
} ks_band_info;

/* One of ImageJ's calibrations of values, other than a straight line. */
typedef struct ks_curve {
    int function; /* ImageJ's number for it */
    int count;
    double coefficients[5];
} ks_curve;

typedef struct ks_metadata {
    const char *format; /* "TIFF" */
    ks_convention convention;
    char axes[KS_AXES + 1]; /* such as "TZCYX", the slowest first; most of length 1 are left out */
    int sizes[KS_AXES];     /* in that order; 0 for the times of a video */
    bool axes_declared;     /* by the file or the caller, and not assumed */
    int series, levels;     /* how many the file has */
    const char *name;       /* of this series */

    ks_ruler rulers[KS_AXES]; /* by ks_axis */
    bool georeferenced;
    double transform[6]; /* GDAL's; zeros if there are only control points or RPCs */
    int epsg;
    char map_unit[8]; /* of the transform, if the file tells: "m", "ft" or "°"; only read */

    int band_count; /* 0, or that of the stack */
    const ks_band_info *bands;
    ks_curve curve;
    bool has_nodata;
    double nodata;

    int label_count; /* one for each plane, or for each band of each plane */
    const char *const *labels;
    const char *info;
} ks_metadata;

/* Never NULL. In a list of TIFF or NPY files it is that of the current time's file, and lasts until
 * the stack goes to another. A view has that of its source. */
KS_API const ks_metadata *ks_stack_metadata(const ks_stack *stack);

/* Copies it to a stack that is not of a file, or to a sink before ks_stack_begin(), where it takes
 * the place of the lineage's. Only the order of `axes` is used, and neither `sizes` nor `format`.
 */
KS_API ks_status ks_stack_set_metadata(ks_stack *stack, const ks_metadata *metadata);

/* Gives a stack that is not of a file all that is known of another, also what ks_metadata leaves
 * out, such as the ICC profile. */
KS_API ks_status ks_stack_copy_metadata(ks_stack *stack, const ks_stack *source);

/* What a ruler's unit is in metres, or for KS_AXIS_T in seconds; 0 if that is not known. */
KS_API double ks_unit_size(ks_axis axis, const char *unit);

#endif
