/* Filtering along the fastest axis, where the taps read one line at different offsets. The middle
 * of a line is filtered where it lies. The ends of a batch of lines are extended and copied into
 * one row, and so are very short lines, which then share the work. */
#include "cpu_ref/wavelet/lines.h"

#include "cpu_ref/wavelet/extension.h"
#include "cpu_ref/wavelet/phases.h"

enum {
    SHORT_WORDS = 16, /* a middle of less is not worth filtering apart */
    SLACK = 48        /* words after a copy, which may be read or written */
};

/* A copy of the positions `from` to `end` - 1 of an input's lines. */
typedef struct window {
    int input, from, end;
    float *copy;
    int pitch; /* in words, between its lines */
} window;

ks_cut ks_cut_along(const ks_dwtn_plan *plan, const ks_axis_step *step, int pixel_words)
{
    const ks_tap *taps = plan->taps + step->first_tap;
    const int span = step->dilation * (taps[step->tap_count - 1].offset - taps[0].offset);
    const int outputs = step->outputs[0].length;
    const int shorter = step->inputs[step->inputs[1].length > 0].length;
    ks_cut cut = {ks_min(outputs, KS_TASK_WORDS / pixel_words), .run = step->run};
    cut.span = span <= KS_PIECE_WORDS / pixel_words ? span : 0;
    cut.first = ks_max(ks_divide_up(-step->dilation * taps[0].offset, step->advance), 0);
    cut.end = ks_min(outputs,
                     (shorter - step->dilation * taps[step->tap_count - 1].offset) / step->advance);
    if (cut.end - cut.first < SHORT_WORDS / pixel_words)
        cut.first = cut.end = outputs;
    const int copied = ks_max(cut.first, outputs - cut.end);
    if (copied > 4 * KS_PIECE_WORDS / pixel_words)
        cut.outputs = 4 * KS_PIECE_WORDS / pixel_words;
    const int words = (ks_min(copied, cut.outputs) + cut.span) * pixel_words + 1;
    cut.lines =
        ks_min(KS_TASK_WORDS / (cut.outputs * pixel_words), ks_divide_up(KS_PIECE_WORDS, words));
    cut.lines = cut.lines < step->outer_sizes[0] ? cut.lines : step->outer_sizes[0];
    const int windows = cut.span ? 2 : step->tap_count;
    cut.scratch_bytes = sizeof(float) * (2 + windows) * (step->advance * cut.lines * words + SLACK);
    return cut;
}

KS_INLINE void copy_words(const float *source, int count, float *target)
{
    for (int i = 0; i < count; i += LANES32)
        vf32_store_part(target + i, vf32_load_part(source + i, count - i), count - i);
}

static void blend_pixel(ks_type type, const ks_blend *blend, const float *line, int words,
                        float *pixel)
{
    const bool wide = type == KS_F64;
    for (int word = 0; word < words; word += 1 + wide) {
        double sum = 0;
        for (int i = 0; i < blend->count; i++) {
            const float *sample = line + (ptrdiff_t)blend->indices[i] * words + word;
            sum += blend->weights[i] * (wide ? load_pair(sample) : *sample);
        }
        if (wide)
            memcpy(pixel + word, &sum, sizeof sum);
        else
            pixel[word] = (float)sum;
    }
}

KS_INLINE void extend_ends(const ks_line_task *task, const window *w, int from, int end, int words)
{
    const ks_lines *lines = &task->step->inputs[w->input];
    const ptrdiff_t pitch = lines->outer_strides[0] * task->sample_words;
    const bool wraps = task->plan->extension == KS_EXTEND_PERIODIC && end - from >= LANES32;
    const int count = task->lines;
    const ptrdiff_t copy_pitch = w->pitch;
    for (int position = from, pixels; position < end; position += pixels) {
        const ks_blend blend = ks_extend_input(task->plan, task->step, w->input, position);
        const float *line = task->inputs[w->input];
        const float *source = line + (ptrdiff_t)blend.indices[0] * words;
        float *target = w->copy + (position - w->from) * words;
        pixels = wraps ? ks_min(end - position, lines->length - blend.indices[0]) : 1;
        if (blend.count != 1 || blend.weights[0] != 1)
            for (int i = 0; i < count; i++)
                blend_pixel(task->plan->type, &blend, line + i * pitch, words,
                            target + i * copy_pitch);
        else if (pixels == 1)
            for (int i = 0; i < count; i++)
                memcpy(target + i * copy_pitch, source + i * pitch, words * sizeof(float));
        else
            for (int i = 0; i < count; i++)
                copy_words(source + i * pitch, pixels * words, target + i * copy_pitch);
    }
}

/* Of lines that are copied whole, it fetches the next batch meanwhile. */
KS_INLINE void fill_window(const ks_line_task *task, const window *w, int words)
{
    const ks_lines *lines = &task->step->inputs[w->input];
    const ptrdiff_t pitch = lines->outer_strides[0] * task->sample_words;
    const int from = ks_max(w->from, 0);
    const int count = (ks_min(w->end, lines->length) - from) * words;
    const bool is_cold = task->lines > 1 && task->cut->first == task->cut->end;
    for (int i = 0; i < task->lines && count > 0; i++) {
        const float *line = task->inputs[w->input] + i * pitch + (ptrdiff_t)from * words;
        for (int word = 0; is_cold && word < count + 2 * LANES32;
             word += KS_ALIGNMENT / sizeof(float))
            __builtin_prefetch(line + task->lines * pitch + word);
        copy_samples(line, count, w->copy + (from - w->from) * words + i * w->pitch);
    }
    extend_ends(task, w, w->from, ks_min(w->end, 0), words);
    extend_ends(task, w, ks_max(w->from, lines->length), w->end, words);
}

static ks_sum_form form_of(const ks_axis_step *step)
{
    return step->interleaves    ? KS_SUM_INTERLEAVED
           : step->advance == 2 ? KS_SUM_DECIMATED
                                : KS_SUM_PLAIN;
}

/* The outputs from `first` to `end` - 1. */
static ks_sum_rows outputs_of(const ks_line_task *task, int first, int end, int words)
{
    ks_sum_rows out = {.lines = task->lines};
    for (int o = 0; o < 2; o++) {
        const ks_lines *lines = &task->step->outputs[o];
        out.rows[o] = task->outputs[o] + task->sample_words * (first * lines->stride);
        out.words[o] = ks_max(ks_min(end, lines->length) - first, 0) * words;
        out.pitches[o] = task->sample_words * lines->outer_strides[0];
    }
    return out;
}

KS_INLINE void filter_copies(const ks_line_task *task, int first, int end, float *scratch,
                             int words)
{
    const ks_axis_step *step = task->step;
    const ks_tap *taps = task->plan->taps + step->first_tap;
    const int span = task->cut->span;
    const int pitch = (end - first + span / step->advance) * words; /* of the sums */
    ks_term terms[KS_MAX_STEP_TAPS];
    window windows[2] = {0};
    for (int t = 0; t < step->tap_count; t++) {
        window *w = &windows[taps[t].input];
        const int position = step->advance * first + step->dilation * taps[t].offset;
        if (!span || !w->pitch) {
            const int from =
                span ? step->advance * first + step->dilation * taps[0].offset : position;
            *w = (window){taps[t].input, from, from + step->advance * (end - first - 1) + span + 1,
                          scratch, step->advance * pitch};
            fill_window(task, w, words);
            scratch += task->lines * w->pitch + SLACK;
        }
        terms[t] = task->terms[t];
        terms[t].row = w->copy + (position - w->from) * words;
    }
    const int total = (task->lines - 1) * pitch + (end - first) * words;
    const bool has_two = step->interleaves || step->outputs[1].length;
    const ks_sum_rows sums = {{scratch, scratch + total}, {total, has_two ? total : 0}, 1};
    ks_sum_pixels(task->plan, terms, step->tap_count, &sums, form_of(step), words);
    const ks_sum_rows out = outputs_of(task, first, end, words);
    for (int i = 0; i < task->lines; i++) {
        if (step->interleaves)
            copy_words(scratch + 2 * i * pitch, out.words[0] + out.words[1],
                       out.rows[0] + i * out.pitches[0]);
        for (int o = 0; o < 2 && !step->interleaves; o++)
            copy_words(sums.rows[o] + i * pitch, out.words[o], out.rows[o] + i * out.pitches[o]);
    }
}

static void filter_in_place(const ks_line_task *task, int first, int end, int words)
{
    const ks_axis_step *step = task->step;
    const ks_tap *taps = task->plan->taps + step->first_tap;
    ks_term terms[KS_MAX_STEP_TAPS];
    for (int t = 0; t < step->tap_count; t++) {
        const ptrdiff_t position = step->advance * first + step->dilation * taps[t].offset;
        terms[t] = task->terms[t];
        terms[t].row = task->inputs[taps[t].input] + position * words;
        terms[t].pitch = step->inputs[taps[t].input].outer_strides[0] * task->sample_words;
    }
    const ks_sum_rows out = outputs_of(task, first, end, words);
    ks_sum_pixels(task->plan, terms, step->tap_count, &out, form_of(step), words);
}

void ks_filter_along(const ks_line_task *task, float *scratch)
{
    const int words = (int)task->step->run * task->sample_words;
    const int last = task->first + task->count;
    const int first = ks_clamp(task->cut->first, task->first, last);
    const int end = ks_clamp(task->cut->end, first, last);
    if (first < end)
        filter_in_place(task, first, end, words);
    if (task->first < first)
        FOR_CONSTANT_CHANNELS(words, filter_copies, task, task->first, first, scratch);
    if (end < last)
        FOR_CONSTANT_CHANNELS(words, filter_copies, task, end, last, scratch);
}
