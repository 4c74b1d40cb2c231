/* Registration of volumes: a search on binned overviews, which are made finer or coarser until a
 * match stands out, and its refinement. */
#include "cpu_ref/register/result.h"
#include "gl/gl.h"
#include "ops/volume/volume.h"

#include <kasane/fft.h>
#include <kasane/metadata.h>

#include <math.h>
#include <string.h>

#define MOST_UNCERTAINTY 0.3
#define CLEAR_MARGIN 1.5     /* no other binning is tried for a match that has it */
#define HOPELESS_MARGIN 0.4  /* nor is one refined that has no more */
#define USUAL_SLICE_DEPTH 2. /* in pixels, where the file does not say */

/* Of an overview. */
enum {
    FIRST_SHARE = 64, /* of the voxels, in the first search */
    FEWEST_VOXELS = 1 << 14,
    MOST_VOXELS = 1 << 24,
    BYTES_PER_VOXEL =
        48, /* two volumes' voxels, detail and spectra, the surface, and a buffer to read into */
    LEAST_SIDE = 24,
    LEAST_SLICES = 8,
};

struct ks_volume_tracker {
    ks_context *context;
    ks_register_options options;
    ks_volume reference;  /* as it is measured */
    ks_overview overview; /* for the first search */
    bool has_warned;
};

/* One pair, and the boxes of it that can overlap. */
typedef struct problem {
    ks_volume_tracker *tracker;
    ks_volume volumes[2];
    double least[3], most[3]; /* of the shift */
    int corners[2][3], sizes[2][3];
    double spacings[3];
} problem;

static ks_status open_volume(ks_context *context, ks_volume given, const char *name,
                             ks_volume *measured)
{
    *measured = (ks_volume){.time = given.time};
    const int slices = ks_max(given.stack->shape.slices, 1);
    bool exists = given.time >= 0 && given.time < INT_MAX / slices;
    KS_TRY(ks_stack_measured(given.stack, false, &measured->stack));
    if (exists)
        KS_TRY(ks_stack_seek(measured->stack, given.time * slices, &exists));
    return exists ? KS_OK
                  : ks_fail(context, KS_ERROR_ARGUMENT, "the %s has no time %d", name, given.time);
}

/* In metres, or 0. */
static double spacing_of(const ks_stack *stack, int axis)
{
    static const ks_axis axes[] = {KS_AXIS_X, KS_AXIS_Y, KS_AXIS_Z};
    const ks_ruler *ruler = &ks_stack_metadata(stack)->rulers[axes[axis]];
    return fabs(ruler->spacing) * ks_unit_size(axes[axis], ruler->unit);
}

/* False if the volumes cannot overlap. */
static bool find_boxes(problem *pair)
{
    const ks_register_options *options = &pair->tracker->options;
    const double expected[] = {options->expected_dx, options->expected_dy, 0};
    const double reach = isnan(options->max_shift) ? INFINITY : options->max_shift;
    const ks_stack_shape shapes[] = {pair->volumes[0].stack->shape, pair->volumes[1].stack->shape};
    const int lengths[2][3] = {{shapes[0].width, shapes[0].height, shapes[0].slices},
                               {shapes[1].width, shapes[1].height, shapes[1].slices}};
    bool overlaps = true;
    for (int axis = 0; axis < 3; axis++) {
        pair->least[axis] = expected[axis] - reach;
        pair->most[axis] = expected[axis] + reach;
        for (int side = 0; side < 2; side++) {
            const double first = fmax(floor(side ? pair->least[axis] : -pair->most[axis]), 0);
            const double end =
                fmin(lengths[!side][axis] + ceil(side ? pair->most[axis] : -pair->least[axis]),
                     lengths[side][axis]);
            pair->corners[side][axis] = (int)first;
            pair->sizes[side][axis] = (int)(end - first);
            overlaps &= end - first >= KS_VOLUME_LEAST_SLICES;
        }
    }
    const double depth =
        spacing_of(pair->volumes[0].stack, 2) / spacing_of(pair->volumes[0].stack, 0);
    pair->spacings[0] = pair->spacings[1] = 1;
    pair->spacings[2] = depth > 0 && isfinite(depth) ? depth : USUAL_SLICE_DEPTH;
    return overlaps;
}

/* Halves the axis whose bins are shortest in space, until there are few enough. Returns how many.
 */
static double choose_bins(const problem *pair, double most_voxels, int bins[3])
{
    bins[0] = bins[1] = bins[2] = 1;
    for (;;) {
        double voxels = 1;
        int finest = -1;
        for (int axis = 0; axis < 3; axis++) {
            const int lengths[] = {pair->sizes[0][axis] / bins[axis],
                                   pair->sizes[1][axis] / bins[axis]};
            voxels *= ks_max(lengths[0], lengths[1]);
            const bool can_halve =
                ks_min(lengths[0], lengths[1]) >= 2 * (axis == 2 ? LEAST_SLICES : LEAST_SIDE) &&
                bins[axis] < KS_WIDEST_BIN;
            if (can_halve && (finest < 0 || bins[axis] * pair->spacings[axis] <
                                                bins[finest] * pair->spacings[finest]))
                finest = axis;
        }
        if (voxels <= most_voxels || finest < 0)
            return voxels;
        bins[finest] *= 2;
    }
}

static ks_binning binning_of(const problem *pair, int side, const int bins[3])
{
    ks_binning binning;
    for (int axis = 0; axis < 3; axis++) {
        binning.corner[axis] = pair->corners[side][axis];
        binning.size[axis] = pair->sizes[side][axis] / bins[axis];
        binning.bins[axis] = bins[axis];
        binning.padded[axis] =
            ks_fft_fast_size(ks_max(pair->sizes[0][axis], pair->sizes[1][axis]) / bins[axis]);
    }
    return binning;
}

static ks_registration report(const problem *pair, const ks_volume_match *match,
                              const ks_volume_shift *found)
{
    const double *shift = found->shift;
    const double *variances = found->variances;
    const double uncertainty =
        sqrt(variances[0] + variances[1] + variances[2] + found->residual * found->residual);
    double margin = fmin(match->margin, MOST_UNCERTAINTY / uncertainty);
    for (int axis = 0; axis < 3; axis++)
        if (shift[axis] < pair->least[axis] - 0.5 || shift[axis] > pair->most[axis] + 0.5)
            margin = 0;
    return (ks_registration){
        .dx = shift[0],
        .dy = shift[1],
        .dz = shift[2],
        .scale = 1,
        .matrix = {1, 0, shift[0], 0, 1, shift[1]},
        .confidence = ks_confidence_of(margin),
        .uncertainty = uncertainty,
        .residual = found->residual,
        .correlation = match->correlation,
        .ok = margin > 0 && ks_confidence_of(margin) >= pair->tracker->options.min_confidence,
    };
}

/* What a binning gave. */
typedef struct attempt {
    ks_registration result;
    double margin; /* of its search */
} attempt;

/* Replaces `best` if the search is clearer. */
static ks_status match_overviews(const problem *pair, const int bins[3], ks_overview *overviews[2],
                                 attempt *best)
{
    ks_context *context = pair->tracker->context;
    for (int side = 0; side < 2; side++) {
        const ks_binning binning = binning_of(pair, side, bins);
        KS_TRY(ks_make_overview(pair->volumes[side], &binning, overviews[side]));
    }
    ks_volume_match match = {{overviews[0], overviews[1]}};
    KS_TRY(ks_search_volumes(context, pair->least, pair->most, &match));
    if (match.margin <= best->margin)
        return KS_OK;
    ks_volume_shift found = ks_shift_of_match(&match);
    if (match.margin > HOPELESS_MARGIN)
        KS_TRY(ks_refine_volumes(pair->volumes, &match, &found));
    const ks_registration result = report(pair, &match, &found);
    if (result.ok || !best->result.ok)
        *best = (attempt){result, match.margin};
    return KS_OK;
}

static ks_status try_bins(const problem *pair, const int bins[3], bool is_first, attempt *best)
{
    ks_overview own[2] = {0};
    ks_overview *overviews[] = {is_first ? &pair->tracker->overview : &own[0], &own[1]};
    const ks_status status = match_overviews(pair, bins, overviews, best);
    ks_release_overview(&own[0]);
    ks_release_overview(&own[1]);
    return status;
}

/* Coarser bins find what is smooth and noisy, and finer ones what is small or sparse. */
static ks_status search_and_refine(const problem *pair, ks_registration *result)
{
    static const double factors[] = {1, 1. / 8, 8, 64};
    ks_context *context = pair->tracker->context;
    const double most = fmin((double)ks_memory_allowance(context) / BYTES_PER_VOXEL, MOST_VOXELS);
    int bins[3];
    const double first =
        fmin(fmax(choose_bins(pair, INFINITY, bins) / FIRST_SHARE, FEWEST_VOXELS), most);
    double tried[KS_COUNT(factors)] = {0};
    attempt best = {.margin = -1};
    for (int i = 0; i < KS_COUNT(factors) && best.margin < CLEAR_MARGIN; i++) {
        const double affordable = (double)ks_memory_available(context) / BYTES_PER_VOXEL;
        tried[i] =
            choose_bins(pair, i ? fmin(first * factors[i], fmin(most, affordable)) : first, bins);
        bool is_new = true;
        for (int before = 0; before < i; before++)
            is_new &= tried[before] != tried[i];
        if (is_new)
            KS_TRY(try_bins(pair, bins, i == 0, &best));
        KS_TRY(ks_progress(context, "registering", 0));
    }
    *result = best.result;
    return KS_OK;
}

/* Says once why volumes may not match, where their shapes or their files tell. */
static void explain(const problem *pair)
{
    ks_volume_tracker *tracker = pair->tracker;
    const ks_stack *stacks[] = {pair->volumes[0].stack, pair->volumes[1].stack};
    const int slices = ks_min(stacks[0]->shape.slices, stacks[1]->shape.slices);
    if (!tracker->has_warned && slices < KS_VOLUME_LEAST_SLICES) {
        ks_log(tracker->context, KS_LOG_WARNING, "a shift in z takes at least %d slices, not %d",
               KS_VOLUME_LEAST_SLICES, slices);
        tracker->has_warned = true;
    }
    for (int axis = 0; axis < 3 && !tracker->has_warned; axis++) {
        const double spacings[] = {spacing_of(stacks[0], axis), spacing_of(stacks[1], axis)};
        tracker->has_warned =
            spacings[0] > 0 && spacings[1] > 0 && fabs(spacings[0] / spacings[1] - 1) > 1e-3;
        if (tracker->has_warned)
            ks_log(tracker->context, KS_LOG_WARNING,
                   "the volumes' voxels are %.4g and %.4g µm apart in %c, so no shift fits them; "
                   "resample one",
                   spacings[0] * 1e6, spacings[1] * 1e6, "xyz"[axis]);
    }
}

static ks_status register_pair(problem *pair, ks_registration *result)
{
    const ks_register_options *options = &pair->tracker->options;
    if (find_boxes(pair)) {
        KS_TRY(search_and_refine(pair, result));
    } else {
        const ks_volume_shift expected = {{options->expected_dx, options->expected_dy}, {1, 1, 1}};
        *result = report(pair, &(ks_volume_match){0}, &expected);
    }
    if (!result->ok)
        explain(pair);
    return KS_OK;
}

ks_status ks_volume_tracker_register(ks_volume_tracker *tracker, ks_volume moving,
                                     ks_registration *result)
{
    problem pair = {tracker, {tracker->reference}};
    ks_gl_hold(tracker->context);
    ks_status status = open_volume(tracker->context, moving, "moving volume", &pair.volumes[1]);
    if (status == KS_OK)
        status = register_pair(&pair, result);
    ks_gl_let_go(tracker->context);
    return ks_stack_close(pair.volumes[1].stack, status);
}

static ks_status check_options(ks_context *context, const ks_register_options *options)
{
    KS_TRY(ks_options_check(context, &ks_register_option_table, options));
    if (options->model != KS_MODEL_SHIFT)
        return ks_fail(context, KS_ERROR_OPTION,
                       "volumes are registered only by the model 'shift'");
    if (isnan(options->max_shift) && (options->expected_dx != 0 || options->expected_dy != 0))
        return ks_fail(context, KS_ERROR_OPTION, "an expected shift needs max-shift");
    return KS_OK;
}

ks_status ks_volume_tracker_create(ks_context *context, ks_volume reference,
                                   const ks_register_options *options, ks_volume_tracker **tracker)
{
    *tracker = NULL;
    const ks_register_options chosen = options ? *options : ks_register_defaults();
    KS_TRY(check_options(context, &chosen));
    ks_volume_tracker *made = ks_alloc(context, 1, sizeof *made);
    if (!made)
        return KS_ERROR_MEMORY;
    *made = (ks_volume_tracker){context, chosen};
    const ks_status status = open_volume(context, reference, "reference", &made->reference);
    if (status == KS_OK)
        *tracker = made;
    else
        ks_volume_tracker_destroy(made);
    return status;
}

void ks_volume_tracker_destroy(ks_volume_tracker *tracker)
{
    if (!tracker)
        return;
    ks_release_overview(&tracker->overview);
    ks_stack_close(tracker->reference.stack, KS_OK);
    ks_free(tracker);
}

ks_status ks_register_volume(ks_context *context, ks_volume reference, ks_volume moving,
                             const ks_register_options *options, ks_registration *result)
{
    ks_volume_tracker *once;
    KS_TRY(ks_volume_tracker_create(context, reference, options, &once));
    const ks_status status = ks_volume_tracker_register(once, moving, result);
    ks_volume_tracker_destroy(once);
    return status;
}
