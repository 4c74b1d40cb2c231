/* Dense matching of a rectified pair. The disparity d of a left pixel, in float32, says that left
 * (x, y) shows what right (x - d, y) shows; NaN means unknown. The two images have one size, and
 * any types and channels. */
#ifndef KASANE_STEREO_H
#define KASANE_STEREO_H

#include <kasane/graph.h>

#define KS_MAX_DISPARITIES 4096 /* in one range */
#define KS_CONFIDENT 0.3f /* a confidence that under 1% of the pixels of unrelated images reach */

#define KS_LEAST_MATCHED \
    0.05 /* the share of confident pixels below which a map is not to be trusted */

typedef enum ks_stereo_method {
    KS_STEREO_SGM,   /* semi-global matching */
    KS_STEREO_BLOCK, /* windows, coarse to fine */
} ks_stereo_method;

typedef enum ks_stereo_cost {
    KS_COST_CENSUS, /* 5x5 signatures and the gradient; summed over the window by `block` */
    KS_COST_ZNCC,   /* zero-mean normalised cross-correlation of the window */
    KS_COST_CENSUS_TEMPLATE, /* one signature of the whole window */
} ks_stereo_cost;

typedef enum ks_stereo_quality {
    KS_STEREO_FAST,
    KS_STEREO_BEST,
} ks_stereo_quality;

typedef enum ks_stereo_shader {
    KS_STEREO_SHADER_AUTO,
    KS_STEREO_SHADER_COMPUTE,
    KS_STEREO_SHADER_FRAGMENT, /* block matching only */
} ks_stereo_shader;

/* The names of those values, for the option tables of operations that match pairs. */
#define KS_STEREO_METHODS KS_CHOICES("sgm", "block")
#define KS_STEREO_COSTS KS_CHOICES("census", "zncc", "census-template")
#define KS_STEREO_SHADERS KS_CHOICES("auto", "compute", "fragment")

/* ks_stereo_option_table has each field's range, default and meaning. */
typedef struct ks_stereo_options {
    ks_stereo_method method;
    ks_stereo_cost cost;
    ks_stereo_quality quality;
    int min_disparity, max_disparity;
    int vertical_search;
    int fill; /* true: every hole; false: none; KS_AUTO: those that the images support */
    ks_stereo_shader shader;
    int window;
    int coarse_levels;
    int speckle_size;
    bool running_sums;
    /* The right image's content lies offset + tilt (x - cx) + stretch (y - cy) rows lower than the
     * left's, where (cx, cy) is the centre. It is resampled to undo that. */
    double vertical_offset, vertical_tilt, vertical_stretch;
    double min_confidence;
    int cell_size;
    bool confidence; /* for ks_graph_stereo() alone, so not in the table: also rate the matches */
} ks_stereo_options;

KS_API const ks_option_table ks_stereo_option_table;
KS_API ks_stereo_options ks_stereo_defaults(void);

typedef struct ks_stereo_pair {
    const ks_image *left, *right;
    /* For raw frames: maps that rectify them, as ks_graph_remap() takes. Else NULL. */
    const ks_image *left_map, *right_map;
} ks_stereo_pair;

/* Each is float32 with one channel and the size of the rectified images, or NULL. */
typedef struct ks_stereo_outputs {
    const ks_image *disparity;
    const ks_image *confidence; /* 0..1; 0 where the disparity was filled in or is unknown */
    const ks_image *vertical;   /* of a vertical search: the match lies this many rows lower */
} ks_stereo_outputs;

typedef struct ks_stereo_report {
    ks_stereo_options used; /* with what was estimated filled in */
    int tiles;
} ks_stereo_report;

/* Estimates what the options leave open, and matches. A pair too large for the memory budget or
 * for the GPU goes in tiles, with progress. `options` and `report` may be NULL. */
KS_API ks_status ks_stereo(ks_context *context, const ks_image *left, const ks_image *right,
                           const ks_image *disparity, const ks_stereo_options *options);
KS_API ks_status ks_stereo_match(ks_context *context, const ks_stereo_pair *pair,
                                 const ks_stereo_outputs *outputs, const ks_stereo_options *options,
                                 ks_stereo_report *report);

typedef struct ks_stereo_verdict {
    double matched; /* the share of the pixels with data whose match is confident */
    bool ok;
    double known, filled; /* the shares that have a disparity, and that have it without a match */
} ks_stereo_verdict;

/* Judges the disparity and the confidence that ks_stereo_match() gave with the options `used`. If
 * few pixels match, a warning says why. */
KS_API ks_status ks_stereo_judge(ks_context *context, const ks_stereo_pair *pair,
                                 const ks_stereo_outputs *maps, const ks_stereo_options *used,
                                 ks_stereo_verdict *verdict);

/* The ports of the operation "stereo". Its second table of options is ks_camera_option_table. */
enum {
    KS_STEREO_LEFT,
    KS_STEREO_RIGHT,
    KS_STEREO_LEFT_MAP,
    KS_STEREO_RIGHT_MAP
};

enum {
    KS_STEREO_DISPARITY,
    KS_STEREO_CONFIDENCE,
    KS_STEREO_VERTICAL,
    KS_STEREO_DEPTH,
    KS_STEREO_RECTIFIED,
    KS_STEREO_RIGHT_RECTIFIED
};

typedef struct ks_stereo_errors {
    double bad1, bad2; /* in %: off by more than 1 or 2 pixels, or unknown */
    double mean_error; /* where there is a disparity */
} ks_stereo_errors;

/* Over the pixels where `truth`, which is like the disparity, is finite and not masked. */
KS_API ks_status ks_stereo_score(ks_context *context, const ks_image *disparity,
                                 const ks_image *truth, ks_stereo_errors *errors);

/* The estimating alone: replaces an automatic vertical offset and range by what the pair shows. It
 * runs on the CPU, where the images are. For a stream, survey one pair and build one graph. */
KS_API ks_status ks_stereo_survey(ks_context *context, const ks_stereo_pair *pair,
                                  ks_stereo_options *options);

typedef struct ks_stereo_maps {
    ks_resource disparity, confidence, vertical;
} ks_stereo_maps;

/* The range decides sizes, so `max_disparity` must be given. An automatic offset is 0. */
KS_API ks_stereo_maps ks_graph_stereo(ks_graph *graph, ks_resource left, ks_resource right,
                                      const ks_stereo_options *options);

/* Makes NaN of each patch of fewer than `size` pixels whose disparities stand apart from those
 * around it. */
KS_API ks_resource ks_graph_despeckle(ks_graph *graph, ks_resource disparity, int size);

typedef struct ks_refined_maps {
    ks_resource disparity;
    ks_resource correlation; /* of the 7x7 windows, -1 to 1 */
} ks_refined_maps;

/* Improves disparities that are right to about a pixel, by least squares on 7x7 windows that allow
 * for gain and offset. The result does not lean to whole pixels, which suits smooth surfaces such
 * as terrain. All three images are float32 with one channel, and NaN where missing. */
KS_API ks_refined_maps ks_graph_refine_stereo(ks_graph *graph, ks_resource left, ks_resource right,
                                              ks_resource disparity);

#endif
