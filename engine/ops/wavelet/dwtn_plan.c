/* The steps of a transform. A level splits its block along the first axis, each half along the
 * second, and so on, until the halves are the bands. The inverse takes the same steps backwards.
 *
 * If the slowest axis is not transformed, all the steps are one group. If it is the first, each
 * level is a group. The inverse then merges along it first too, as the order does not matter unless
 * integers are rounded. */
#include "ops/wavelet/dwtn.h"

#include <math.h>
#include <string.h>

/* The plan's first taps copy a sample, and scale the one that an odd periodic axis leaves over. */
enum {
    COPYING_TAP,
    LEFTOVER_TAP,
    FILTER_TAPS
};

typedef struct block {
    ks_space space;
    ptrdiff_t offset;
    int sizes[KS_MAX_RANK];
    ptrdiff_t strides[KS_MAX_RANK];
    ptrdiff_t slab_start;
    int band;
} block;

typedef struct planner {
    const ks_dwtn_form *form;
    const ks_dwtn_spec *spec;
    ks_dwtn_plan *plan;
    int slowest;     /* of the axes that are transformed or have more than one sample */
    bool is_batch;   /* it is not transformed */
    bool turns_axes; /* they are split from the last to the first */
    int level;       /* from 1 */
    size_t lows[2];  /* the low bands between levels alternate */
    ks_step_group group;
} planner;

static double tap_of(const ks_filter_bank *bank, const double filter[], int j)
{
    return j >= 0 && j < bank->taps ? filter[j] : 0;
}

/* Coefficient k has tap j at the sample 2k + shift - j, or if stationary at k + shift - j. Under a
 * mirror, a stationary high band is centred on its samples, which keeps it symmetric. */
static double weight_of(const ks_dwtn_form *form, bool inverse, ks_tap tap, int output)
{
    const ks_filter_bank *bank = &form->bank;
    const bool stationary = form->spec->stationary;
    const bool centred = form->in_place || stationary || form->extension == KS_EXTEND_PERIODIZATION;
    const int shift = centred ? bank->taps / 2 : 1;
    const int lag = stationary && form->extension == KS_EXTEND_REFLECT;
    if (!inverse)
        return tap_of(bank, bank->analysis[output], shift - tap.offset - output * lag);
    const double *filter = bank->synthesis[tap.input];
    const int middle = bank->taps - 1 - shift;
    if (!stationary)
        return tap_of(bank, filter, middle - 2 * tap.offset + output);
    return output ? 0 : tap_of(bank, filter, middle - tap.offset + tap.input * lag) / 2;
}

static void list_taps(const ks_dwtn_form *form, ks_dwtn_plan *plan)
{
    const ks_filter_bank *bank = &form->bank;
    double gain = 0;
    for (int j = 0; j < bank->taps; j++)
        gain += bank->analysis[0][j];
    gain = fabs(gain) < 0.1 ? 1 : gain; /* the caller's first filter may be no low-pass */
    plan->taps[COPYING_TAP].weights[0] = 1;
    plan->taps[LEFTOVER_TAP].weights[0] = plan->inverse ? 1 / gain : gain;
    plan->tap_count = FILTER_TAPS;
    for (int offset = -bank->taps; offset <= bank->taps; offset++) {
        for (int input = 0; input <= plan->inverse; input++) {
            ks_tap tap = {input, offset};
            for (int o = 0; o < 2; o++)
                tap.weights[o] = weight_of(form, plan->inverse, tap, o);
            if (tap.weights[0] != 0 || tap.weights[1] != 0)
                plan->taps[plan->tap_count++] = tap;
        }
    }
}

static block packed(const planner *p, ks_space space, size_t offset, const int sizes[KS_MAX_RANK])
{
    block b = {space, (ptrdiff_t)offset};
    memcpy(b.sizes, sizes, sizeof b.sizes);
    for (int i = p->spec->rank - 1; i >= 0; i--)
        b.strides[i] = i == p->spec->rank - 1 ? 1 : b.strides[i + 1] * sizes[i + 1];
    return b;
}

/* `start` counts the samples of one slab. */
static block in_slabs(const planner *p, size_t start, const int sizes[KS_MAX_RANK])
{
    block b = packed(p, KS_SPACE_SLABS, start * p->group.slabs, sizes);
    b.slab_start = (ptrdiff_t)start;
    return b;
}

static size_t slab_size(const planner *p, block b)
{
    const size_t size = b.strides[p->slowest];
    return p->group.slabs > 1 ? size : ks_round_up(size * b.sizes[p->slowest], KS_ALIGNMENT);
}

static block slice(block b, int axis, int start, int length)
{
    b.offset += start * b.strides[axis];
    b.sizes[axis] = length;
    return b;
}

/* The part of a block that becomes its low or its high half in Mallat's layout. */
static block half_of(const planner *p, block b, int axis, int level, int high)
{
    const int low = p->form->sizes[level][axis];
    const int rest = p->form->in_place ? p->form->sizes[level - 1][axis] - low : low;
    return slice(b, axis, high * low, high ? rest : low);
}

/* Band 0 of level 0 is the samples. */
static block find_band(const planner *p, int level, int number)
{
    const ks_dwtn_form *form = p->form;
    const ks_dwtn_spec *spec = p->spec;
    const bool inverse = p->plan->inverse;
    const ks_space space = inverse ? KS_SPACE_SOURCE : KS_SPACE_RESULT;
    const bool keeps_lows = spec->keeps_lows && !form->in_place;
    if (level == 0)
        return packed(p, inverse ? KS_SPACE_RESULT : KS_SPACE_SOURCE, 0, spec->sizes);
    if (number == 0 && level < form->levels && (inverse || !keeps_lows))
        return p->is_batch ? in_slabs(p, p->lows[level % 2], form->sizes[level])
                           : packed(p, KS_SPACE_LOWS, p->lows[level % 2], form->sizes[level]);
    if (form->in_place) {
        block b = packed(p, space, 0, spec->sizes);
        for (int i = spec->axis_count - 1; i >= 0; i--, number /= 2)
            b = half_of(p, b, spec->axes[i], level, number % 2);
        return b;
    }
    const int bands = 1 << spec->axis_count;
    if (p->plan->bands) {
        block b = packed(p, space, 0, form->sizes[level]);
        b.band = (form->levels - level) * (bands - 1) + number;
        return b;
    }
    size_t after = (bands - number) * form->counts[level];
    for (int finer = 1; finer < level; finer++)
        after += (bands - !keeps_lows) * form->counts[finer];
    return packed(p, space, form->coefficients - after, form->sizes[level]);
}

/* Joins the other axes as far as all three blocks allow: into the run, or the last outer axis. */
static void join_axes(const planner *p, const block blocks[3], int axis, ks_axis_step *step,
                      ks_lines lines[3])
{
    for (int i = p->spec->rank - 1; i >= 0; i--) {
        const int size = blocks[0].sizes[i];
        const int last = step->outer_rank - 1;
        bool extends_run = last < 0 && (i > p->slowest || step->group.slabs == 1);
        bool extends_last = last >= 0;
        if (i == axis || size == 1)
            continue;
        for (int b = 0; b < 3; b++) {
            const ptrdiff_t stride = blocks[b].strides[i];
            extends_run = extends_run && stride == step->run;
            extends_last =
                extends_last && stride == lines[b].outer_strides[last] * step->outer_sizes[last];
            lines[b].outer_strides[last + 1] = stride;
        }
        *(extends_run ? &step->run
                      : &step->outer_sizes[extends_last ? last : step->outer_rank++]) *= size;
    }
}

/* `blocks` are the whole, and its low and high halves. */
static ks_axis_step *add_step(planner *p, const block blocks[3], int axis, int first_tap)
{
    ks_dwtn_plan *plan = p->plan;
    const bool stationary = p->spec->stationary;
    const bool filters = first_tap == FILTER_TAPS;
    ks_axis_step *step = &plan->steps[plan->step_count++];
    *step = (ks_axis_step){
        .run = 1,
        .advance = filters && !stationary && !plan->inverse ? 2 : 1,
        .dilation = stationary ? 1 << (p->spec->skipped_levels + p->level - 1) : 1,
        .interleaves = filters && !stationary && plan->inverse,
        .first_tap = first_tap,
        .tap_count = filters ? plan->tap_count - FILTER_TAPS : 1,
        .group = p->group,
        .slabs = axis == p->slowest ? 0 : blocks[0].sizes[p->slowest],
    };
    for (int i = 0; i < KS_MAX_RANK; i++)
        step->outer_sizes[i] = 1;
    ks_lines lines[3];
    for (int b = 0; b < 3; b++)
        lines[b] = (ks_lines){blocks[b].space,
                              blocks[b].sizes[axis],
                              blocks[b].offset,
                              blocks[b].strides[axis],
                              .slab_stride = blocks[b].strides[p->slowest],
                              blocks[b].slab_start,
                              blocks[b].band};
    join_axes(p, blocks, axis, step, lines);
    memcpy(plan->inverse ? step->inputs : step->outputs, lines + 1, sizeof step->inputs);
    ks_lines *whole = plan->inverse ? step->outputs : step->inputs;
    whole[0] = whole[1] = lines[0];
    whole[1].length = 0;
    for (int parity = 0; step->interleaves && parity < 2; parity++) {
        whole[parity].length = (lines[0].length + 1 - parity) / 2;
        whole[parity].offset += parity * lines[0].stride;
        whole[parity].stride *= 2;
    }
    return step;
}

static void split_axis(planner *p, const block blocks[3], int axis)
{
    const int length = blocks[0].sizes[axis];
    const bool is_periodic = p->form->extension == KS_EXTEND_PERIODIC;
    if (!p->form->in_place || length % 2 == 0 || (!is_periodic && length > 1)) {
        add_step(p, blocks, axis, FILTER_TAPS);
        return;
    }
    const block filtered[] = {slice(blocks[0], axis, 0, length - 1),
                              slice(blocks[1], axis, 0, length / 2), blocks[2]};
    const block last = slice(blocks[1], axis, length / 2, 1);
    const block leftover[] = {slice(blocks[0], axis, length - 1, 1), last, slice(last, axis, 0, 0)};
    if (length > 1)
        add_step(p, filtered, axis, FILTER_TAPS);
    add_step(p, leftover, axis, length > 1 ? LEFTOVER_TAP : COPYING_TAP)->first_k = length / 2;
}

/* `number` has the bits of the axes before `depth`. A slab is free from `top` on. */
static void split(planner *p, block whole, int depth, int number, size_t top)
{
    const int last = p->spec->axis_count - 1;
    const int index = p->turns_axes ? last - depth : depth;
    const int axis = p->spec->axes[index];
    const int numbers[] = {number, number | 1 << (last - index)};
    block blocks[3] = {whole};
    for (int high = 0; high < 2; high++) {
        block *half = &blocks[1 + high];
        *half = depth == last ? find_band(p, p->level, numbers[high])
                              : in_slabs(p, top, half_of(p, whole, axis, p->level, high).sizes);
        top += depth == last ? 0 : slab_size(p, *half);
    }
    p->group.slab_size = top > p->group.slab_size ? top : p->group.slab_size;
    split_axis(p, blocks, axis);
    for (int high = 0; high < 2 && depth < last && blocks[1 + high].sizes[axis] > 0; high++)
        split(p, blocks[1 + high], depth + 1, numbers[high], top);
}

/* Returns the samples that they take, of a slab if it is a batch. */
static size_t place_lows(planner *p)
{
    size_t sizes[2] = {0};
    for (int level = 1; level < p->form->levels; level++) {
        const block low = find_band(p, level, 0);
        if (low.space >= KS_SPACE_LOWS && slab_size(p, low) > sizes[level % 2])
            sizes[level % 2] = slab_size(p, low);
    }
    p->lows[1] = sizes[0];
    return sizes[0] + sizes[1];
}

static void add_levels(const ks_dwtn_form *form, ks_dwtn_plan *plan)
{
    const ks_dwtn_spec *spec = form->spec;
    planner p = {form, spec, plan};
    unsigned transformed = 0;
    for (int i = 0; i < spec->axis_count; i++)
        transformed |= 1u << spec->axes[i];
    while (spec->sizes[p.slowest] == 1 && !(transformed >> p.slowest & 1))
        p.slowest++;
    const bool by_level = spec->axes[0] == p.slowest && !(plan->inverse && spec->type == KS_I32);
    p.is_batch = !(transformed >> p.slowest & 1);
    p.turns_axes = by_level && plan->inverse;
    p.group = (ks_step_group){0, p.is_batch ? spec->sizes[p.slowest] : 1, 1};
    const size_t lows = place_lows(&p);
    plan->counts[KS_SPACE_LOWS] = p.is_batch ? 0 : lows;
    for (p.level = 1; p.level <= form->levels; p.level++) {
        if (by_level)
            p.group = (ks_step_group){p.level, form->sizes[p.level - plan->inverse][p.slowest],
                                      1 + (plan->inverse && !spec->stationary)};
        split(&p, find_band(&p, p.level - 1, 0), 0, 0, p.is_batch ? lows : 0);
        for (ks_axis_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
            if (step->group.number == p.group.number)
                step->group = p.group;
        if (p.group.slabs * p.group.slab_size > plan->counts[KS_SPACE_SLABS])
            plan->counts[KS_SPACE_SLABS] = p.group.slabs * p.group.slab_size;
    }
}

ks_dwtn_plan *ks_plan_dwtn(ks_context *context, const ks_dwtn_form *form, bool inverse,
                           const void *const bands[])
{
    const ks_dwtn_spec *spec = form->spec;
    const size_t most_steps = (size_t)form->levels * 2 << spec->axis_count;
    ks_dwtn_plan *plan =
        ks_alloc_zeroed(context, 1, sizeof *plan + most_steps * sizeof *plan->steps);
    if (!plan)
        return NULL;
    plan->type = spec->type;
    plan->inverse = inverse;
    plan->bands = bands;
    /* In these modes the bands hold all that the inverse needs. */
    const bool is_padded = spec->extension && !spec->stationary;
    plan->extension = !inverse || !is_padded                       ? form->extension
                      : form->extension == KS_EXTEND_PERIODIZATION ? KS_EXTEND_PERIODIC
                                                                   : KS_EXTEND_ZERO;
    plan->counts[inverse ? KS_SPACE_RESULT : KS_SPACE_SOURCE] = form->counts[0];
    plan->counts[inverse ? KS_SPACE_SOURCE : KS_SPACE_RESULT] = form->coefficients;
    list_taps(form, plan);
    add_levels(form, plan);
    for (int i = 0, j = plan->step_count - 1; inverse && i < j; i++, j--) {
        const ks_axis_step early = plan->steps[i];
        plan->steps[i] = plan->steps[j];
        plan->steps[j] = early;
    }
    return plan;
}
