/* Tiles that are volumes. Their projections have placed them in x and y. Each overlap is then
 * registered in three dimensions, which gives its offset in z, and a better one in x and y where
 * the projections show different slices. */
#include "ops/stitch/alignment.h"

#include <kasane/volume.h>

#define LEAST_REACH 8.0
#define OTHER_SLICES 0.5 /* a smaller offset in z leaves the projections alike */
#define MOST_MISFIT 0.5  /* slices */
#define FAINT 1e-6       /* the weight with which a tile follows its neighbours */

typedef struct workspace {
    ks_link *links; /* one for each pair; the offsets and depths are real */
    ks_offset *depths;
    int *groups;
    ks_stack *spare; /* holds a second file open, beside the mosaic's */
} workspace;

static ks_status open_both(ks_mosaic *mosaic, const ks_pair *pair, workspace *work,
                           ks_stack *stacks[2])
{
    for (int i = 0; i < 2; i++) {
        ks_stack *other = mosaic->open;
        mosaic->open = work->spare;
        work->spare = other;
        KS_TRY(ks_mosaic_open_tile(mosaic, i ? pair->second : pair->first, &stacks[i]));
    }
    return KS_OK;
}

static ks_status measure(ks_alignment *alignment, ks_pair *pair, workspace *work, ks_link *link)
{
    ks_mosaic *mosaic = alignment->mosaic;
    const bool is_matched = pair->match.confidence > 0;
    const ks_offset expected =
        is_matched ? pair->match.offset : ks_pair_offset(alignment->places, pair);
    ks_register_options options = ks_register_defaults();
    options.max_shift =
        fmax(fmax(mosaic->model->shape.slices, LEAST_REACH), !is_matched * 4 * alignment->scatter);
    options.expected_dx = -creal(expected);
    options.expected_dy = -cimag(expected);
    ks_stack *stacks[2];
    ks_registration found;
    KS_TRY(open_both(mosaic, pair, work, stacks));
    KS_TRY(ks_register_volume(mosaic->context, (ks_volume){stacks[0]}, (ks_volume){stacks[1]},
                              &options, &found));
    const ks_offset offset = -found.dx - I * found.dy;
    const bool is_new = !is_matched || cabs(offset - expected) > 2;
    if (!found.ok || (is_new && (pair->match.distinct || found.confidence < KS_PROBABLE)))
        return KS_OK;
    *link = (ks_link){pair->first, pair->second, -found.dz, 1};
    if (is_new)
        pair->match = (ks_match){offset,
                                 found.confidence,
                                 found.uncertainty,
                                 found.correlation,
                                 true,
                                 true,
                                 .distinct = !alignment->repeats,
                                 .features = KS_MANY_FEATURES};
    const ks_findings *lens =
        ks_mosaic_findings(mosaic); /* whose distortion the volumes still have */
    if (fabs(found.dz) > OTHER_SLICES && !(lens && lens->distortion != 0))
        pair->match.offset = offset;
    return KS_OK;
}

static double misfit_of(const ks_link *link, const ks_offset depths[])
{
    return (link->weight > FAINT) * cabs(depths[link->second] - depths[link->first] - link->offset);
}

static ks_status fit_depths(const ks_alignment *alignment, const workspace *work)
{
    ks_link *const end = work->links + alignment->pair_count;
    for (;;) {
        KS_TRY(ks_solve_links(alignment->mosaic->context, work->links, alignment->pair_count,
                              alignment->count, work->depths, work->groups));
        double worst = 0;
        for (const ks_link *link = work->links; link < end; link++)
            worst = fmax(worst, misfit_of(link, work->depths));
        if (worst <= MOST_MISFIT)
            return KS_OK;
        for (ks_link *link = work->links; link < end; link++)
            if (misfit_of(link, work->depths) > 0.9 * worst)
                *link = (ks_link){link->first, link->second, 0, FAINT};
    }
}

static ks_status place(ks_alignment *alignment, workspace *work)
{
    ks_mosaic *mosaic = alignment->mosaic;
    for (int i = 0; i < alignment->pair_count; i++) {
        ks_pair *pair = &alignment->pairs[i];
        work->links[i] = (ks_link){pair->first, pair->second, 0, FAINT};
        KS_TRY(ks_progress(mosaic->context, "matching in z", (double)i / alignment->pair_count));
        if (pair->match.confidence > 0 || !ks_meet_at_corner(alignment, pair))
            KS_TRY(measure(alignment, pair, work, &work->links[i]));
    }
    KS_TRY(fit_depths(alignment, work));
    double least = INFINITY;
    for (int i = 0; i < alignment->count; i++)
        least = fmin(least, creal(work->depths[i]));
    for (int i = 0; i < alignment->count; i++)
        mosaic->tiles[i].z = creal(work->depths[i]) - least;
    KS_TRY(ks_mosaic_measure_depth(mosaic));
    for (int i = 0; i < alignment->pair_count; i++)
        alignment->pairs[i].lacks_depth =
            mosaic->added_slices > 0 && work->links[i].weight == FAINT;
    KS_TRY(ks_fit_places(alignment));
    return ks_progress(mosaic->context, "matching in z", 1);
}

ks_status ks_place_in_depth(ks_alignment *alignment)
{
    ks_mosaic *mosaic = alignment->mosaic;
    ks_context *context = mosaic->context;
    for (int i = 0; i < alignment->count; i++)
        mosaic->tiles[i].z = 0;
    if (!mosaic->model || mosaic->model->shape.slices < KS_VOLUME_LEAST_SLICES)
        return KS_OK;
    workspace work = {ks_alloc(context, alignment->pair_count, sizeof *work.links),
                      ks_alloc_zeroed(context, alignment->count, sizeof *work.depths),
                      ks_alloc(context, alignment->count, sizeof *work.groups)};
    const ks_status status =
        work.links && work.depths && work.groups ? place(alignment, &work) : KS_ERROR_MEMORY;
    ks_free(work.links);
    ks_free(work.depths);
    ks_free(work.groups);
    return ks_stack_close(work.spare, status);
}
