/* The tasks that a step of dwtn.h is cut into, whatever the number of threads. */
#ifndef KS_CPU_REF_WAVELET_LINES_H
#define KS_CPU_REF_WAVELET_LINES_H

#include "cpu_ref/wavelet/sums.h"

#define ks_cut_across KS_VARIANT(ks_cut_across)
#define ks_filter_across KS_VARIANT(ks_filter_across)
#define ks_cut_along KS_VARIANT(ks_cut_along)
#define ks_filter_along KS_VARIANT(ks_filter_along)

enum {
    KS_PIECE_WORDS = 1024, /* of a row of sums: with its terms, it stays in the first-level cache */
    KS_TASK_WORDS = 32 * KS_PIECE_WORDS
};

/* A task has some of the outputs k, some `lines` of the first outer axis, and some of the run. */
typedef struct ks_cut {
    int outputs;
    ptrdiff_t lines, run;
    /* For ks_filter_along(). */
    int span;       /* from the first tap to the last, or 0 if each has a window of its own */
    int first, end; /* the outputs whose taps all lie within the line; none if those are few */
    size_t scratch_bytes;
} ks_cut;

typedef struct ks_line_task {
    const ks_dwtn_plan *plan;
    const ks_axis_step *step;
    const ks_cut *cut;
    const ks_term *terms; /* of the step's taps, without their rows */
    int sample_words;
    const float *inputs[2]; /* at sample 0 of the task's first line */
    float *outputs[2];
    int first, count; /* of the outputs */
    int lines, run;
} ks_line_task;

/* Vectors run along the lines, of which at most four words lie side by side. */
ks_cut ks_cut_along(const ks_dwtn_plan *plan, const ks_axis_step *step, int pixel_words);
void ks_filter_along(const ks_line_task *task, float *scratch);

/* Vectors run across them, for so many outputs. */
ks_cut ks_cut_across(const ks_axis_step *step, int outputs, int sample_words);
void ks_filter_across(const ks_line_task *task);

#endif
