/* From matches to places:
 *
 *     screen      a match far from what the layout expects must be distinct
 *     reconcile   least squares, without the matches that the loops around them contradict
 *     calibrate   the layout is turned and scaled to the matches, as the camera is to the stage
 *     infer       groups of tiles that no match joins are placed by the layout */
#include "core/quantile.h"
#include "ops/stitch/alignment.h"

#include <string.h>

#define LEAST_UNCERTAINTY 0.01 /* pixels */
#define LEAST_SCATTER 1.0
#define LEAST_OUTLIER 0.1
#define MOST_EXCUSED 2.0 /* by a match's own uncertainty */
#define CONTRADICTION 1.0

typedef struct workspace {
    ks_link *links;     /* up to one for each pair */
    double *misfits;    /* the same */
    double *worst;      /* one for each tile */
    ks_offset *moves;   /* the same */
    int *larger_groups; /* the same */
} workspace;

static bool is_matched(const ks_pair *pair)
{
    return pair->match.confidence > 0;
}

static double median_misfit(const ks_alignment *alignment, const ks_offset places[],
                            double misfits[])
{
    int count = 0;
    for (int i = 0; i < alignment->pair_count; i++)
        if (is_matched(&alignment->pairs[i]))
            misfits[count++] = ks_misfit(&alignment->pairs[i], places);
    return ks_quantile_of_doubles(misfits, count, 0.5);
}

/* How many times further from the layout the match lies than is usual. */
static double surprise(const ks_alignment *alignment, const ks_pair *pair)
{
    return alignment->scatter > 0 ? ks_misfit(pair, alignment->nominal) / alignment->scatter : 0;
}

static void screen(ks_alignment *alignment, const workspace *work)
{
    alignment->scatter =
        fmax(median_misfit(alignment, alignment->nominal, work->misfits), LEAST_SCATTER);
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count;
         pair++) {
        const ks_match *match = &pair->match;
        if (!match->distinct && !(match->predicted && ks_is_sure(match)) &&
            surprise(alignment, pair) > 3)
            pair->match = (ks_match){0};
    }
}

/* Where a loop does not close, its least likely match takes the largest share of the error. */
double ks_fit_weight(const ks_alignment *alignment, const ks_pair *pair)
{
    const double error = hypot(pair->match.uncertainty, LEAST_UNCERTAINTY);
    return pair->match.confidence / (error * error) / (1 + pow(surprise(alignment, pair) / 4, 2));
}

static ks_status solve_matches(ks_alignment *alignment, const workspace *work)
{
    int count = 0;
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count; pair++)
        if (is_matched(pair))
            work->links[count++] = (ks_link){pair->first, pair->second, pair->match.offset,
                                             ks_fit_weight(alignment, pair)};
    memcpy(alignment->places, alignment->nominal, alignment->count * sizeof(ks_offset));
    return ks_solve_links(alignment->mosaic->context, work->links, count, alignment->count,
                          alignment->places, alignment->groups);
}

/* A wrong match also strains those around it, though less. So only the worst at each tile goes, and
 * only if it is nearly as bad as the worst of all. Returns whether any went. */
static bool drop_outliers(ks_alignment *alignment, const workspace *work)
{
    /* Lenses distort, so real loops never quite close. */
    const double distortion = 0.5 + 1e-3 * alignment->side;
    const double usual = median_misfit(alignment, alignment->places, work->misfits);
    const double tolerance = fmax(fmin(8 * usual, distortion), LEAST_OUTLIER);
    memset(work->worst, 0, alignment->count * sizeof *work->worst);
    double worst = 0;
    for (int i = 0; i < alignment->pair_count; i++) {
        const ks_pair *pair = &alignment->pairs[i];
        const double misfit = is_matched(pair) * ks_misfit(pair, alignment->places);
        const double off = work->misfits[i] =
            misfit > fmin(2.5 * pair->match.uncertainty, MOST_EXCUSED) ? misfit : 0;
        work->worst[pair->first] = fmax(work->worst[pair->first], off);
        work->worst[pair->second] = fmax(work->worst[pair->second], off);
        worst = fmax(worst, off);
    }
    for (int i = 0; i < alignment->pair_count; i++) {
        ks_pair *pair = &alignment->pairs[i];
        const double off = work->misfits[i];
        if (off > fmax(tolerance, 0.7 * worst) && off >= work->worst[pair->first] &&
            off >= work->worst[pair->second]) {
            pair->refuted = off > CONTRADICTION && pair->match.unrivalled;
            pair->match = (ks_match){pair->match.offset};
            work->worst[pair->first] = work->worst[pair->second] = INFINITY;
        }
    }
    return worst > tolerance;
}

static ks_status reconcile(ks_alignment *alignment, const workspace *work)
{
    do
        KS_TRY(solve_matches(alignment, work));
    while (drop_outliers(alignment, work));
    return KS_OK;
}

/* The linear map from nominal offsets to matched ones. A faint pull towards the identity settles
 * what the matches leave open, as in a single row. */
static void calibrate(ks_alignment *alignment)
{
    const double pull = pow(0.2 * alignment->side, 2);
    double xx = pull;
    double xy = 0;
    double yy = pull;
    ks_offset with_x = pull;
    ks_offset with_y = pull * I;
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count;
         pair++) {
        const ks_offset nominal = is_matched(pair) * ks_pair_offset(alignment->nominal, pair);
        xx += creal(nominal) * creal(nominal);
        xy += creal(nominal) * cimag(nominal);
        yy += cimag(nominal) * cimag(nominal);
        with_x += creal(nominal) * pair->match.offset;
        with_y += cimag(nominal) * pair->match.offset;
    }
    const ks_offset map[2] = {(yy * with_x - xy * with_y) / (xx * yy - xy * xy),
                              (xx * with_y - xy * with_x) / (xx * yy - xy * xy)};
    for (ks_offset *at = alignment->nominal; at < alignment->nominal + alignment->count; at++)
        *at = ks_mapped(*at, map);
    for (int axis = 0; axis < 2; axis++)
        alignment->axes[axis] = ks_mapped(alignment->axes[axis], map);
}

/* Each group moves as one, to where its neighbours expect it. */
static ks_status infer(ks_alignment *alignment, const workspace *work)
{
    const int *groups = alignment->groups;
    const bool is_sequence = ks_is_sequence(&alignment->options);
    int count = 0;
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count;
         pair++) {
        const ks_offset wanted =
            ks_pair_offset(alignment->nominal, pair) - ks_pair_offset(alignment->places, pair);
        if (groups[pair->first] != groups[pair->second] &&
            (!is_sequence || pair->second == pair->first + 1))
            work->links[count++] = (ks_link){groups[pair->first], groups[pair->second], wanted, 1};
    }
    memset(work->moves, 0, alignment->count * sizeof *work->moves);
    KS_TRY(ks_solve_links(alignment->mosaic->context, work->links, count, alignment->count,
                          work->moves, work->larger_groups));
    for (int i = 0; i < alignment->count; i++)
        alignment->places[i] += work->moves[groups[i]];
    return KS_OK;
}

static ks_status fit(ks_alignment *alignment, const workspace *work)
{
    const bool has_layout = !ks_is_sequence(&alignment->options);
    if (has_layout)
        screen(alignment, work);
    KS_TRY(reconcile(alignment, work));
    if (has_layout)
        calibrate(alignment);
    return infer(alignment, work);
}

ks_status ks_fit_places(ks_alignment *alignment)
{
    ks_context *context = alignment->mosaic->context;
    const workspace work = {
        ks_alloc(context, alignment->pair_count, sizeof *work.links),
        ks_alloc(context, alignment->pair_count, sizeof *work.misfits),
        ks_alloc(context, alignment->count, sizeof *work.worst),
        ks_alloc(context, alignment->count, sizeof *work.moves),
        ks_alloc(context, alignment->count, sizeof *work.larger_groups),
    };
    const bool complete =
        work.links && work.misfits && work.worst && work.moves && work.larger_groups;
    const ks_status status = complete ? fit(alignment, &work) : KS_ERROR_MEMORY;
    ks_free(work.links);
    ks_free(work.misfits);
    ks_free(work.worst);
    ks_free(work.moves);
    ks_free(work.larger_groups);
    return status;
}
