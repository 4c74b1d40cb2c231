/* Filtering along any axis but the fastest. Vectors run across the lines, and a tap is a row of the
 * input where it lies. */
#include "cpu_ref/wavelet/extension.h"
#include "cpu_ref/wavelet/lines.h"

#include <limits.h>
#include <sys/param.h>

/* A tap beyond an end becomes the rows that the extension blends. */
static int add_border_terms(const ks_line_task *task, const ks_tap *tap, int position,
                            ks_term terms[])
{
    const ks_blend blend = ks_extend_input(task->plan, task->step, tap->input, position);
    const ptrdiff_t stride = task->step->inputs[tap->input].stride * task->sample_words;
    for (int i = 0; i < blend.count; i++) {
        terms[i] = ks_term_of(tap, blend.weights[i], task->plan->type);
        terms[i].row = task->inputs[tap->input] + blend.indices[i] * stride;
        terms[i].pitch = task->step->inputs[tap->input].outer_strides[0] * task->sample_words;
    }
    return blend.count;
}

/* Of the outputs from k on, how many need no extension. */
static int count_inner(const ks_line_task *task, int k)
{
    const ks_axis_step *step = task->step;
    const ks_tap *taps = task->plan->taps + step->first_tap;
    const int shorter = step->inputs[step->inputs[1].length > 0].length;
    const int spare =
        shorter - step->advance * k - step->dilation * taps[step->tap_count - 1].offset;
    const int both = step->outputs[1].length ? step->outputs[1].length : INT_MAX;
    if (step->advance * k + step->dilation * taps[0].offset < 0 || spare <= 0)
        return 0;
    return ks_min(ks_divide_up(spare, step->advance), ks_min(task->first + task->count, both) - k);
}

void ks_filter_across(const ks_line_task *task)
{
    const ks_axis_step *step = task->step;
    const ks_tap *taps = task->plan->taps + step->first_tap;
    const bool by_k = task->lines == 1; /* else one call sums the same k of each line */
    for (int k = task->first, done; k < task->first + task->count; k += done) {
        ks_term terms[3 * KS_MAX_STEP_TAPS];
        int count = 0;
        for (int t = 0; t < step->tap_count; t++) {
            const ks_lines *lines = &step->inputs[taps[t].input];
            const int position = step->advance * k + step->dilation * taps[t].offset;
            if (position < 0 || position >= lines->length) {
                count += add_border_terms(task, &taps[t], position, terms + count);
                continue;
            }
            terms[count] = task->terms[t];
            terms[count].row =
                task->inputs[taps[t].input] + position * lines->stride * task->sample_words;
            terms[count++].pitch = task->sample_words *
                                   (by_k ? step->advance * lines->stride : lines->outer_strides[0]);
        }
        done = by_k ? ks_max(count_inner(task, k), 1) : 1;
        ks_sum_rows out = {.lines = done * task->lines, .all_new = task->count == 1};
        for (int o = 0; o < 2 && k < step->outputs[o].length; o++) {
            const ks_lines *lines = &step->outputs[o];
            out.pitches[o] = task->sample_words * (by_k ? lines->stride : lines->outer_strides[0]);
            out.rows[o] = task->outputs[o] + k * lines->stride * task->sample_words;
            out.words[o] = task->run * task->sample_words;
        }
        ks_sum_terms(task->plan, terms, count, &out);
    }
}

/* The sums loop over the outputs, or over the lines if there are more of those. */
ks_cut ks_cut_across(const ks_axis_step *step, int outputs, int sample_words)
{
    const int most = (outputs == 1 ? KS_TASK_WORDS : KS_PIECE_WORDS) / sample_words;
    const ptrdiff_t run = MIN(step->run, most);
    const ptrdiff_t lines = MIN(step->outer_sizes[0], most / run) > outputs ? most / run : 1;
    return (ks_cut){(int)(KS_TASK_WORDS / (lines * run * sample_words)), lines, run};
}
