/* Registration by rotation-invariant phase-only correlation (Matsuo et al., "Accelerating the Phase
 * Only Correlation method using GPUs"), refined on the overlap. Passes carry the paper's names:
 *
 *     FFT   the log amplitude of both images        (rigid and similarity only)
 *     POL   their polar maps                        (the same)
 *     POC   of the maps, for the angle and scale    (the same)
 *     ROT   the reference turned by each guess      (the same)
 *     POC   for the shift, and the best candidate
 *
 * and then rounds of refinement, the last at full resolution, and the evidence for the result. An
 * affine map or a homography grows from a similarity, from coarse planes to fine ones. */
#include "ops/register/recipe.h"

#include <math.h>
#include <string.h>

#define PHASE_FLOOR 0.3f /* see ks_spectrum_params */

/* How an image is prepared for its amplitude. */
typedef struct view {
    float taper; /* as a share of the side */
    bool compress;
    float floor;
} view;

static const view rigid_view = {0.1f, true, 1};

/* A scale needs two. The first leaves out the borders, which only one image shows, and brings out
 * faint texture. The second keeps the borders, and only what stands well above noise. */
static const view similarity_views[2] = {{0.3f, true, 0.3f}, {0.08f, false, 10}};

static ks_resource match_polar_maps(ks_graph *graph, const ks_register_layout *layout,
                                    const ks_resource coarse[2], const view *seen)
{
    const ks_polar_params polar = ks_layout_polar(layout);
    const ks_planes maps = polar.maps;
    const int scales =
        layout->options.model == KS_MODEL_SIMILARITY ? (int)ceil(log(2.1) / polar.growth) : 1;
    const ks_correlate_params correlate = {
        .axes = {ks_fft_plan_axis(maps.width), ks_fft_plan_axis(maps.height)},
        .layers = maps.count,
        .pairs = maps.count,
        .range = {{-scales, 0}, {scales, maps.height - 1}},
    };
    const ks_spectrum_params periodic_in_angle = {
        maps, {correlate.axes[0], correlate.axes[1]}, .taper = {8, 0.5f}, .floor = PHASE_FLOOR};
    ks_resource both[2];
    for (int i = 0; i < 2; i++) {
        const ks_planes planes = layout->coarse[i].planes;
        const ks_spectrum_params spectrum = {
            .planes = planes,
            .axes = {layout->axes[0], layout->axes[1]},
            .taper = {seen->taper * planes.width, seen->taper * planes.height},
            .compress = seen->compress,
            .floor = seen->floor,
        };
        both[i] = ks_stage_spectrum(graph, "FFT", coarse[i], KS_AMPLITUDE, &spectrum);
    }
    ks_graph_join_passes(graph, 2);
    for (int i = 0; i < 2; i++)
        both[i] = ks_stage_polar(graph, "POL", both[i], &polar);
    ks_graph_join_passes(graph, 2);
    for (int i = 0; i < 2; i++)
        both[i] = ks_stage_spectrum(graph, "POC angle", both[i], KS_PHASE, &periodic_in_angle);
    ks_graph_join_passes(graph, 2);
    return ks_stage_correlate(graph, "POC angle", both[0], both[1], &correlate);
}

/* A narrow taper, because a large shift leaves only the borders in common. */
static ks_resource phase_of(ks_graph *graph, const ks_register_layout *layout, ks_resource image,
                            ks_planes planes)
{
    const ks_spectrum_params params = {
        .planes = planes,
        .axes = {layout->axes[0], layout->axes[1]},
        .taper = {fminf(planes.width / 16.0f, 8), fminf(planes.height / 16.0f, 8)},
        .compress = true,
        .floor = PHASE_FLOOR,
    };
    return ks_stage_spectrum(graph, "POC shift", image, KS_PHASE, &params);
}

static ks_resource match_shift(ks_graph *graph, const ks_register_layout *layout,
                               const ks_resource images[2], ks_planes reference,
                               ks_resource guesses)
{
    const ks_choose_params choose = ks_layout_choose(layout, reference);
    const ks_correlate_params correlate = {
        {layout->axes[0], layout->axes[1]}, reference.count, choose.moving.count, choose.range};
    const ks_resource from = phase_of(graph, layout, images[KS_REFERENCE], reference);
    const ks_resource to = phase_of(graph, layout, images[KS_MOVING], choose.moving);
    ks_graph_join_passes(graph, 2);
    const ks_resource peaks = ks_stage_correlate(graph, "POC shift", from, to, &correlate);
    return ks_stage_choose(graph, "POC shift", images, peaks, guesses, &choose);
}

static ks_resource search(ks_graph *graph, const ks_register_layout *layout,
                          const ks_resource coarse[2])
{
    const ks_model model = layout->options.model;
    if (model == KS_MODEL_SHIFT)
        return match_shift(graph, layout, coarse, layout->coarse->planes, KS_NO_RESOURCE);

    ks_resource peaks[2] = {0};
    if (model == KS_MODEL_RIGID)
        peaks[0] = match_polar_maps(graph, layout, coarse, &rigid_view);
    for (int i = 0; model == KS_MODEL_SIMILARITY && i < 2; i++)
        peaks[i] = match_polar_maps(graph, layout, coarse, &similarity_views[i]);
    const ks_turn_params turn = ks_layout_turn(layout);
    ks_resource guesses;
    const ks_resource turned =
        ks_stage_turn(graph, "ROT", coarse[KS_REFERENCE], peaks, &turn, &guesses);
    return match_shift(graph, layout, (ks_resource[]){turned, coarse[KS_MOVING]}, turn.turned,
                       guesses);
}

/* One pair waits on its dispatches, so its fit joins the blocks. Many pairs fill a GPU, and more of
 * them run at once without the fit's registers. */
static ks_resource refine(ks_graph *graph, const ks_resource planes[2], ks_resource estimates,
                          const ks_refine_params *params, ks_fit_form form)
{
    const ks_resource measured = ks_stage_blocks(graph, "refine", planes, estimates, params);
    const ks_resource fitted = ks_stage_fit(graph, "refine", measured, estimates, params, form);
    if (params->moving.count == 1)
        ks_graph_join_passes(graph, 2);
    return fitted;
}

/* A block's window pulls towards the estimate that placed it, and the more so the steeper it is.
 * So wide tapers come first, on the binned images, and again while the corrections are large.
 * Between clean images, the weighing that follows does as much for less. */
static ks_resource settle(ks_graph *graph, const ks_register_layout *layout,
                          const ks_resource coarse[2], ks_resource estimates, int rounds,
                          const ks_detail_params next_level[2])
{
    const bool is_close = layout->options.model == KS_MODEL_SHIFT &&
                          layout->coarse->bin[0] * layout->coarse->bin[1] == 1;
    for (int round = 0; round < rounds; round++) {
        ks_refine_params params = ks_layout_refine(
            layout, layout->coarse, round + 1 < rounds ? layout->coarse : next_level);
        params.taper = 48;
        params.doubt = 0.5f;
        params.steps = 2;
        params.settled = round > 0 || is_close ? 0.12f : 0;
        estimates = refine(graph, coarse, estimates, &params, KS_ESTIMATES);
    }
    return estimates;
}

static ks_resource weigh(ks_graph *graph, const ks_resource planes[2], ks_resource estimates,
                         const ks_weigh_params *params)
{
    const ks_resource cells = ks_stage_compare(graph, planes, estimates, &params->compared);
    return ks_stage_weigh(graph, cells, estimates, KS_NO_RESOURCE, params, KS_ESTIMATES);
}

/* The last round has every pixel, and a narrow taper that makes the most of them. */
static ks_resource polish(ks_graph *graph, const ks_register_layout *layout,
                          const ks_resource fine[2], ks_resource estimates)
{
    const int bin =
        ks_max(layout->coarse[0].bin[0], layout->coarse[0].bin[1]) / layout->fine[0].bin[0];
    ks_refine_params params = ks_layout_refine(layout, layout->fine, layout->full);
    params.taper = 8;
    params.doubt = fmaxf(0.25f, bin / 8.0f);
    params.steps = (int)log2f(16 * params.doubt); /* each one halves the doubt */
    if (layout->options.model != KS_MODEL_SIMILARITY)
        return refine(graph, fine, estimates, &params, KS_RESULTS);
    ks_resource alike[2];
    for (int i = 0; i < 2; i++) {
        const ks_soften_params soften = {layout->fine[i].planes, i == KS_MOVING};
        alike[i] = ks_stage_soften(graph, "refine", fine[i], estimates, &soften);
    }
    ks_graph_join_passes(graph, 2);
    return refine(graph, alike, estimates, &params, KS_RESULTS);
}

ks_details ks_take_details(ks_graph *graph, const ks_register_layout *layout,
                           const ks_resource images[2])
{
    const bool bins = memcmp(layout->coarse->bin, layout->fine->bin, sizeof layout->fine->bin) != 0;
    ks_details both = {images};
    for (int i = 0; i < 2; i++) {
        both.unmuted[i] = both.fine[i] = both.coarse[i] =
            ks_stage_detail(graph, "detail", images[i], &layout->fine[i]);
        if (bins)
            both.coarse[i] = ks_stage_detail(graph, "detail", images[i], &layout->coarse[i]);
    }
    ks_graph_join_passes(graph, bins ? 4 : 2);
    if (layout->mutes) {
        ks_stage_mute(graph, both.unmuted, both.fine);
        if (bins)
            ks_stage_mute(graph, (ks_resource[]){both.coarse[0], both.coarse[1]}, both.coarse);
        else
            memcpy(both.coarse, both.fine, sizeof both.fine);
    }
    return both;
}

static void take_level(ks_graph *graph, const ks_register_layout *layout, const ks_details *both,
                       const ks_detail_params level[2], ks_resource planes[2])
{
    if (level->bin[0] == layout->fine->bin[0] || level->bin[0] == layout->coarse->bin[0]) {
        const bool fine = level->bin[0] == layout->fine->bin[0];
        memcpy(planes, fine ? both->fine : both->coarse, sizeof both->fine);
        return;
    }
    for (int i = 0; i < 2; i++)
        planes[i] = ks_stage_detail(graph, "detail", both->images[i], &level[i]);
    ks_graph_join_passes(graph, 2);
    if (layout->mutes)
        ks_stage_mute(graph, (ks_resource[]){planes[0], planes[1]}, planes);
}

/* The similarity that an affine map or a homography starts from is searched on small planes, where
 * a stretch moves the detail by few pixels. Each round then follows the match further out. */
static ks_resource grow(ks_graph *graph, const ks_register_layout *layout, const ks_details *both)
{
    const ks_register_layout start = ks_layout_start(layout);
    ks_resource planes[2];
    take_level(graph, layout, both, start.coarse, planes);
    ks_resource estimates =
        settle(graph, &start, planes, search(graph, &start, planes), 1, layout->full);
    const int first = start.coarse->bin[0];
    for (int bin = first; bin >= layout->fine->bin[0]; bin /= 2) {
        ks_detail_params level[2];
        ks_layout_level(layout, bin, level);
        if (bin < first)
            take_level(graph, layout, both, level, planes);
        ks_weigh_params params = ks_layout_weigh(layout, level);
        const int rounds = bin == first ? 8 : 2;
        for (int round = 0; round < rounds; round++) {
            params.unknowns =
                bin == first && round < 4 ? 6 : ks_layout_weigh(layout, level).unknowns;
            estimates = weigh(graph, planes, estimates, &params);
        }
    }
    return estimates;
}

/* Its verdict is that of a search for a shift, on planes that the map has laid on each other. */
static ks_resource match_map(ks_graph *graph, const ks_register_layout *layout,
                             const ks_details *both)
{
    const ks_resource estimates = grow(graph, layout, both);
    const ks_weigh_params coarse = ks_layout_weigh(layout, layout->coarse);
    const ks_resource followed[2] = {
        both->coarse[KS_REFERENCE],
        ks_stage_follow(graph, both->coarse[KS_MOVING], estimates, &coarse.compared)};
    const ks_register_layout in_place = ks_layout_in_place(layout);
    const ks_resource again = search(graph, &in_place, followed);
    const ks_weigh_params fine = ks_layout_weigh(layout, layout->fine);
    const ks_resource cells = ks_stage_compare(graph, both->fine, estimates, &fine.compared);
    return ks_stage_weigh(graph, cells, estimates, again, &fine, KS_RESULTS);
}

ks_resource ks_match_details(ks_graph *graph, const ks_register_layout *layout,
                             const ks_details *both)
{
    const ks_model model = layout->options.model;
    if (model > KS_MODEL_SIMILARITY)
        return match_map(graph, layout, both);
    const ks_resource found = search(graph, layout, both->coarse);
    const ks_resource settled = settle(graph, layout, both->coarse, found,
                                       model == KS_MODEL_SIMILARITY ? 3 : 2, layout->fine);
    const ks_weigh_params evidence = ks_layout_weigh(layout, layout->coarse);
    const ks_resource weighed = weigh(graph, both->coarse, settled, &evidence);
    if (layout->fine->planes.count == 1)
        ks_graph_join_passes(graph, 4);
    return polish(graph, layout, both->fine, weighed);
}
