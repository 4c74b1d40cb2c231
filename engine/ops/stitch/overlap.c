/* Measuring on the overlap of two tiles. */
#include "ops/stitch/overlap.h"

#include "cpu_ref/register/result.h"
#include "graph/recipe.h"

enum {
    NARROWEST_CUT = 6,
    NARROWEST_BINNED = 12,
    MOST_CONFIRMATIONS = 3,
};

#define TURNED_BY 4.0 /* pixels: tiles are only shifted, though a stage may turn them a little */
#define MOST_CAMERA 0.7

/* The part of each tile that is near the other, when the second's corner lies at `offset`. */
void ks_cut_overlap(const ks_matcher *m, ks_offset offset, double margin, ks_region areas[2])
{
    for (int i = 0; i < 2; i++) {
        const ks_shape own = m->tiles[i].shape;
        const ks_shape other = m->tiles[!i].shape;
        const ks_offset at = i ? -ks_rounded(offset) : ks_rounded(offset);
        const int left = (int)fmax(round(creal(at) - margin), 0);
        const int top = (int)fmax(round(cimag(at) - margin), 0);
        areas[i] = (ks_region){
            left, top, (int)fmin(round(creal(at) + margin) + other.width, own.width) - left,
            (int)fmin(round(cimag(at) + margin) + other.height, own.height) - top};
    }
}

bool ks_are_wide_enough(const ks_matcher *m, const ks_region areas[2])
{
    return ks_min(ks_min(areas[0].width, areas[0].height),
                  ks_min(areas[1].width, areas[1].height)) >=
           (m->bin > 1 ? m->bin * NARROWEST_BINNED : NARROWEST_CUT);
}

/* The mean of each bin x bin block, by halving. */
static ks_resource binned(ks_graph *graph, const ks_image *part, int bin)
{
    static const float halving[] = {2, 0, 0.5f, 0, 2, 0.5f};
    const ks_image matrix = ks_image_wrap((float *)halving, (ks_shape){6, 1, 1, KS_F32});
    const ks_warp_options linear = {KS_INTERPOLATION_LINEAR, NAN};
    ks_resource image = ks_graph_input(graph, "overlap", part);
    if (bin > 1)
        image = ks_graph_convert(graph, image, KS_F32);
    for (; bin > 1; bin /= 2)
        image = ks_graph_warp(graph, image, ks_graph_input(graph, "halving", &matrix),
                              image.shape.width / 2, image.shape.height / 2, &linear);
    return image;
}

ks_status ks_register_binned(ks_context *context, const ks_image parts[2], int bin,
                             const ks_register_options *options, ks_registration *found)
{
    float values[KS_REGISTRATION_VALUES];
    const ks_image row = ks_image_wrap(values, (ks_shape){KS_REGISTRATION_VALUES, 1, 1, KS_F32});
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource first = binned(graph, &parts[0], bin);
    const ks_resource second = binned(graph, &parts[1], bin);
    ks_graph_output(graph, ks_graph_register(graph, first, second, options), &row);
    KS_TRY(ks_graph_finish(graph));
    *found = ks_registration_unpack(values);
    return KS_OK;
}

ks_status ks_register_areas(const ks_matcher *m, const ks_region areas[2], ks_window within,
                            int search_size, ks_match *match)
{
    *match = (ks_match){0};
    if (!ks_are_wide_enough(m, areas))
        return KS_OK;
    const ks_offset apart = areas[0].x - areas[1].x + I * (areas[0].y - areas[1].y);
    ks_register_options options = ks_register_defaults();
    options.max_residual = fmax(TURNED_BY / m->bin, 1);
    options.search_size = search_size;
    if (!isnan(within.reach)) {
        options.max_shift = fmax(within.reach / m->bin, 1);
        options.expected_dx = creal(apart - within.expected) / m->bin;
        options.expected_dy = cimag(apart - within.expected) / m->bin;
    }
    ks_image parts[2] = {0};
    ks_registration found = {0};
    ks_status status = KS_OK;
    for (int i = 0; status == KS_OK && i < 2; i++)
        status = ks_scene_in(m->alignment, &m->tiles[i], areas[i], &parts[i]);
    if (status == KS_OK)
        status = ks_register_binned(ks_own_context(m->alignment), parts, m->bin, &options, &found);
    ks_image_destroy(&parts[0]);
    ks_image_destroy(&parts[1]);
    const double variance = pow(found.uncertainty, 2) - pow(KS_MISFIT_REACH * found.residual, 2);
    *match = (ks_match){apart - m->bin * (found.dx + I * found.dy),
                        found.confidence,
                        m->bin * found.uncertainty,
                        found.correlation,
                        .noise = m->bin * sqrt(fmax(variance, 0)),
                        .bin = m->bin};
    return status;
}

ks_status ks_register_window(const ks_matcher *m, ks_window within, ks_match *match)
{
    ks_region areas[2];
    ks_cut_overlap(m, within.expected, within.margin, areas);
    return ks_register_areas(m, areas, within, KS_AUTO, match);
}

/* Measures a match again on just the overlap that it implies, until that stays put. Both cuts then
 * have the same borders, which is most exact. One that wanders is sliding along an edge. */
ks_status ks_confirm(const ks_matcher *m, ks_match *match)
{
    for (int i = 0; i < MOST_CONFIRMATIONS; i++) {
        const ks_offset cut_at = ks_rounded(match->offset);
        KS_TRY(ks_register_window(m, (ks_window){cut_at, 0, m->bin * KS_CONFIRMING_REACH}, match));
        const ks_offset moved = (match->offset - cut_at) / m->bin;
        if (fmax(fabs(creal(moved)), fabs(cimag(moved))) < 0.6 || match->confidence < KS_MATCHED)
            return KS_OK;
    }
    *match = (ks_match){0};
    return KS_OK;
}

/* Each tile is the other's control: it has the same dust in that area, over another scene. */
ks_status ks_assess_areas(const ks_matcher *m, const ks_region areas[2], bool may_rest,
                          ks_match *match)
{
    if (!ks_are_wide_enough(m, areas)) {
        *match = (ks_match){0};
        return KS_OK;
    }
    const bool controls = !may_rest && ks_shape_same_size(m->tiles[0].shape, m->tiles[1].shape);
    ks_image parts[4] = {0};
    ks_evidence evidence = {0};
    ks_status status = KS_OK;
    for (int i = 0; status == KS_OK && i < (controls ? 4 : 2); i++)
        status = ks_scene_in(m->alignment, &m->tiles[i % 2 != i / 2], areas[i % 2], &parts[i]);
    if (status == KS_OK)
        status = ks_measure_evidence(ks_own_context(m->alignment), parts,
                                     controls ? parts + 2 : NULL, m->bin, &evidence);
    for (int i = 0; i < KS_COUNT(parts); i++)
        ks_image_destroy(&parts[i]);
    match->features = evidence.features;
    match->agreement = evidence.agreement;
    match->spot = areas->x + I * areas->y + m->bin * evidence.spot;
    if (evidence.camera > MOST_CAMERA)
        *match = (ks_match){0};
    return status;
}

ks_status ks_assess_overlap(const ks_matcher *m, bool may_rest, ks_match *match)
{
    ks_region areas[2];
    ks_cut_overlap(m, match->offset, 0, areas);
    return ks_assess_areas(m, areas, may_rest, match);
}
