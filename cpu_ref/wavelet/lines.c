/* Filtering along the fastest axis. The taps read a window of each line at different offsets. One
 * that crosses an end is copied and extended, and one that is decimated is parted into its even and
 * its odd pixels. Short lines go in batches, which share the work on their ends. */
#include "cpu_ref/wavelet/lines.h"

#include "cpu_ref/wavelet/extension.h"
#include "cpu_ref/wavelet/phases.h"
#include "cpu_ref/wavelet/rows.h"

/* The positions `from` to `end` - 1 of an input. Those of odd rank go to the last phase. */
typedef struct window {
    int input, from, end;
    float *phases[2];
    ptrdiff_t pitch;
} window;

enum {
    LINE_WORDS = KS_ALIGNMENT / sizeof(float),
    SHORT_WORDS = 256
};

/* Of a phase of a window, or of a row of sums. */
static int area_of(const ks_cut *cut)
{
    return (int)cut->lines * cut->pitch + KS_ROW_SLACK;
}

ks_cut ks_cut_along(const ks_dwtn_plan *plan, const ks_axis_step *step, int pixel_words)
{
    const ks_tap *taps = plan->taps + step->first_tap;
    const int span = step->dilation * (taps[step->tap_count - 1].offset - taps[0].offset);
    ks_cut cut = {ks_min(step->outputs[0].length, KS_PIECE_WORDS / pixel_words)};
    cut.span = span <= KS_PIECE_WORDS / pixel_words ? span : 0;
    const int pixels = cut.outputs + cut.span / step->advance;
    cut.pitch = (int)ks_round_up((size_t)pixels * pixel_words, LINE_WORDS);
    cut.joined = cut.pitch <= SHORT_WORDS;
    cut.lines = ks_divide_up((cut.joined ? 1 : 2) * KS_PIECE_WORDS, cut.pitch);
    cut.lines = cut.lines < step->outer_sizes[0] ? cut.lines : step->outer_sizes[0];
    const int windows = cut.span ? 2 : step->tap_count;
    cut.scratch_bytes = sizeof(float) * (2 + windows * step->advance) * area_of(&cut);
    return cut;
}

KS_INLINE float *place_in(const window *w, int advance, int position, int words)
{
    const unsigned rank = position - w->from;
    return advance == 2 ? w->phases[rank % 2] + rank / 2 * words : w->phases[0] + rank * words;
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
    const ks_axis_step *step = task->step;
    const ks_lines *lines = &step->inputs[w->input];
    const ptrdiff_t pitch = lines->outer_strides[0] * task->sample_words;
    const bool wraps = task->plan->extension == KS_EXTEND_PERIODIC && step->advance == 1;
    for (int position = from, pixels; position < end; position += pixels) {
        const ks_blend blend = ks_extend_input(task->plan, step, w->input, position);
        const bool copies = blend.count == 1 && blend.weights[0] == 1;
        const float *line = task->inputs[w->input];
        const ptrdiff_t start = (ptrdiff_t)blend.indices[0] * words;
        float *target = place_in(w, step->advance, position, words);
        pixels = wraps ? ks_min(end - position, lines->length - blend.indices[0]) : 1;
        for (int i = 0; i < task->lines; i++, line += pitch, target += w->pitch) {
            if (!copies)
                blend_pixel(task->plan->type, &blend, line, words, target);
            else if (pixels == 1)
                memcpy(target, line + start, words * sizeof(float));
            else
                memcpy(target, line + start, sizeof(float) * pixels * words);
        }
    }
}

/* Returns the scratch that is left. */
KS_INLINE float *fill_window(const ks_line_task *task, window *w, float *scratch, int words)
{
    const int advance = task->step->advance;
    const ks_lines *lines = &task->step->inputs[w->input];
    const ptrdiff_t pitch = lines->outer_strides[0] * task->sample_words;
    const int from = ks_max(w->from, 0);
    const int end = ks_min(w->end, lines->length);
    if (advance == 1 && !task->cut->joined && from == w->from && end == w->end) {
        w->phases[0] = (float *)task->inputs[w->input] + (ptrdiff_t)from * words;
        w->pitch = pitch;
        return scratch;
    }
    w->pitch = task->cut->pitch;
    for (int phase = 0; phase < advance; phase++, scratch += area_of(task->cut))
        w->phases[phase] = scratch;
    for (int i = 0; i < task->lines && from < end; i++) {
        const float *line = task->inputs[w->input] + i * pitch + (ptrdiff_t)from * words;
        float *first = place_in(w, advance, from, words) + i * w->pitch;
        for (int word = 0; task->cut->joined && word < (end - from) * words; word += LINE_WORDS)
            __builtin_prefetch(line + task->lines * pitch + word);
        if (advance == 1)
            copy_samples(line, (end - from) * words, first);
        else
            unzip_pixels(line, (end - from) * words, words, first,
                         place_in(w, advance, from + 1, words) + i * w->pitch);
    }
    extend_ends(task, w, w->from, ks_min(w->end, 0), words);
    extend_ends(task, w, ks_max(w->from, lines->length), w->end, words);
    return scratch;
}

/* The terms of the first line, and the distance of each to the next line's. */
KS_INLINE void find_terms(const ks_line_task *task, float *scratch, ks_term terms[],
                          ptrdiff_t pitches[], int words)
{
    const ks_axis_step *step = task->step;
    const ks_tap *taps = task->plan->taps + step->first_tap;
    const int span = task->cut->span;
    const int start = step->advance * task->first;
    window windows[2] = {0};
    for (int t = 0; t < step->tap_count; t++) {
        window *w = &windows[taps[t].input];
        const int position = start + step->dilation * taps[t].offset;
        if (!span || !w->phases[0]) {
            const int from = span ? start + step->dilation * taps[0].offset : position;
            *w = (window){taps[t].input, from, from + step->advance * (task->count - 1) + span + 1};
            scratch = fill_window(task, w, scratch, words);
        }
        terms[t] = task->terms[t];
        terms[t].row = place_in(w, step->advance, position, words);
        pitches[t] = w->pitch;
    }
}

static float *output_line(const ks_line_task *task, int o, int line)
{
    const ks_lines *lines = &task->step->outputs[o];
    return task->outputs[o] +
           task->sample_words * (line * lines->outer_strides[0] + task->first * lines->stride);
}

/* From the sums in the scratch, which start at `x`. */
KS_INLINE void deliver(const ks_line_task *task, int line, const ks_sum_rows *sums, int x,
                       int words)
{
    if (task->step->interleaves) {
        zip_samples(sums->rows[0] + x, sums->rows[1] + x, sums->words[0] + sums->words[1],
                    output_line(task, 0, line), words);
        return;
    }
    for (int o = 0; o < 2; o++) {
        float *target = output_line(task, o, line);
        for (int i = 0; i < sums->words[o]; i += LANES32)
            vf32_store_part(target + i, vf32_load(sums->rows[o] + x + i), sums->words[o] - i);
    }
}

/* What the next task will part into phases, in a guess that harms nothing if it is wrong. */
static const float *next_samples(const ks_line_task *task, int line, int words)
{
    const ks_lines *lines = &task->step->inputs[0];
    const ptrdiff_t pitch = lines->outer_strides[0] * task->sample_words;
    const bool is_whole = task->count == task->step->outputs[0].length;
    return task->inputs[0] +
           (is_whole ? (line + task->lines) * pitch
                     : line * pitch + (ptrdiff_t)2 * words * (task->first + task->count));
}

KS_INLINE void filter_along(const ks_line_task *task, float *scratch, int words)
{
    const ks_axis_step *step = task->step;
    const ks_cut *cut = task->cut;
    ks_term terms[KS_MAX_STEP_TAPS];
    ptrdiff_t pitches[KS_MAX_STEP_TAPS];
    find_terms(task, scratch + 2 * area_of(cut), terms, pitches, words);
    const int seconds = ks_clamp(step->outputs[1].length - task->first, 0, task->count);
    const ks_sum_rows sums = {{scratch, scratch + area_of(cut)},
                              {task->count * words, seconds * words}};
    for (int i = 0; i < (cut->joined ? 1 : task->lines); i++) {
        ks_sum_rows out = sums;
        for (int o = 0; o < 2; o++) {
            if (cut->joined && out.words[o])
                out.words[o] =
                    (task->lines - 1) * cut->pitch + (int)ks_round_up(sums.words[0], LANES32);
            else if (!cut->joined && !step->interleaves)
                out.rows[o] = output_line(task, o, i);
        }
        out.ahead = cut->joined          ? NULL
                    : step->interleaves  ? output_line(task, 0, i)
                    : step->advance == 2 ? next_samples(task, i, words)
                                         : NULL;
        ks_sum_terms(task->plan, terms, step->tap_count, &out);
        if (step->interleaves && !cut->joined)
            deliver(task, i, &sums, 0, words);
        for (int t = 0; t < step->tap_count; t++)
            terms[t].row += pitches[t];
    }
    for (int i = 0; cut->joined && i < task->lines; i++)
        deliver(task, i, &sums, i * cut->pitch, words);
}

void ks_filter_along(const ks_line_task *task, float *scratch)
{
    const ptrdiff_t words = task->step->run * task->sample_words;
    FOR_CONSTANT_CHANNELS(words, filter_along, task, scratch);
}
