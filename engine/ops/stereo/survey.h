/* What is estimated before a pair is matched, and how the match is judged. */
#ifndef KS_OPS_STEREO_SURVEY_H
#define KS_OPS_STEREO_SURVEY_H

#include "ops/stereo/passes.h"
#include "ops/task/operation.h"

#include <math.h>

typedef struct ks_stereo_range {
    bool found; /* false for a pair in which next to nothing matches */
    int min_disparity, max_disparity;
} ks_stereo_range;

/* The range that the pair shows, whatever range `options` gives. A quick search takes an eighth of
 * the time, and misses what is small or thin. */
ks_status ks_stereo_find_range(ks_context *context, const ks_stereo_pair *pair,
                               const ks_stereo_options *options, bool is_quick,
                               ks_stereo_range *range);

/* ks_stereo_judge() in steps: the counts of all tiles and frames are added up, and weighed. */
typedef struct ks_stereo_counts {
    double confident, known, filled;
    double behind; /* confident, but at a disparity that no point before the cameras has */
    double slant;  /* how much the confident ones grow to the next row down, within one surface */
} ks_stereo_counts;

/* How many of 80 patches lie on the rows where they were looked for, and how many clearly do not.
 */
typedef struct ks_row_evidence {
    double level, off_row;
} ks_row_evidence;

typedef struct ks_stereo_evidence {
    double with_data; /* pixels */
    ks_stereo_counts counts;
    /* Of any one pair; or zeroed. */
    ks_stereo_range seen;
    ks_row_evidence rows;
} ks_stereo_evidence;

double ks_stereo_count_data(const ks_stereo_pair *pair);
/* `farthest` is the disparity of a point at infinity, or -INFINITY if it is not known. */
ks_stereo_counts ks_stereo_count(const ks_image *disparity, const ks_image *confidence,
                                 float farthest);
bool ks_stereo_range_is_suspect(const ks_stereo_evidence *evidence);
ks_stereo_verdict ks_stereo_weigh(ks_context *context, const ks_stereo_evidence *evidence,
                                  const ks_stereo_options *used);

/* A pair in memory, for the estimates. Of one too large to hold, that is a binned overview and a
 * window from its centre. */
typedef struct ks_stereo_sample {
    ks_image images[4], windows[2];
    ks_stereo_pair pair, window;
    int factor;       /* of the binning; 1 for the pair itself */
    double with_data; /* pixels of the whole, if it was binned */
} ks_stereo_sample;

/* Release it whether or not this succeeds. */
ks_status ks_stereo_sample_take(ks_task *task, ks_stereo_sample *sample);
void ks_stereo_sample_release(ks_stereo_sample *sample);

/* As ks_stereo_survey() and ks_stereo_find_range(), in the pixels of the whole. */
ks_status ks_stereo_sample_survey(ks_task *task, const ks_stereo_sample *sample,
                                  ks_stereo_options *options);
ks_status ks_stereo_sample_range(ks_task *task, const ks_stereo_sample *sample, bool is_quick,
                                 ks_stereo_range *range);

/* The options that decide the estimates, for a pair that is binned. */
ks_stereo_options ks_stereo_binned_options(const ks_stereo_options *options, int factor);

typedef struct ks_stereo_search {
    ks_context *context;
    const ks_stereo_pair *pair;
    ks_shape size;
    int low, high; /* the disparities to search */
    bool is_quick;
} ks_stereo_search;

/* The two estimates of ks_stereo_survey(). Each writes what it finds into `options`. A range that
 * is not `found` is a wide guess. */
ks_status ks_measure_misalignment(const ks_stereo_search *search, ks_stereo_options *options);
ks_status ks_estimate_range(const ks_stereo_search *search, ks_stereo_options *options,
                            bool *found);

ks_status ks_check_rows(ks_context *context, const ks_stereo_pair *pair,
                        const ks_stereo_options *used, ks_row_evidence *rows);

#endif
