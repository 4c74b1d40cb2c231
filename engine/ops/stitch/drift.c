/* The error that builds up along a chain of matches. Tiles that loops of precise matches hold form
 * a rigid block. Each match between blocks adds its noise, and if the tiles are turned by t1 and t2
 * against the rest, a drift of its offset times (t1 + t2) / 2. The solver carries both to the
 * places: the drift as it is, and the noise in random trials. */
#include "ops/stitch/alignment.h"

#include <string.h>

enum {
    TRIALS = 24
};

/* Pixels. */
#define MOST_ERROR 2.0
#define PRECISE 0.3
#define CLOSED 0.1 /* the RMS misfit on loops */
#define LEAST_ERROR 0.01

#define DEVIATIONS 4.0 /* the errors of a few features have long tails */

typedef struct joint {
    ks_pair *pair;
    ks_offset value; /* the turn, and then the drift */
    double noise, weight;
} joint;

typedef struct workspace {
    joint *joints;     /* up to one for each pair */
    ks_link *links;    /* one for each tile, and up to one for each pair */
    int *blocks;       /* one for each tile */
    ks_offset *values; /* the same */
    double *errors;    /* the same */
    int joint_count;
} workspace;

static ks_status solve(ks_alignment *alignment, const workspace *work, int link_count, int groups[])
{
    memset(work->values, 0, alignment->count * sizeof *work->values);
    return ks_solve_links(alignment->mosaic->context, work->links, link_count, alignment->count,
                          work->values, groups);
}

/* Where tiles are turned, a loop that happens to close says little. */
static bool do_loops_close(const ks_alignment *alignment)
{
    double excess = 0;
    for (ks_pair *pair = alignment->pairs; pair < alignment->pairs + alignment->pair_count; pair++)
        if (pair->on_loop)
            excess += pow(ks_misfit(pair, alignment->places), 2) - CLOSED * CLOSED;
    return excess < 0;
}

static ks_status find_joints(ks_alignment *alignment, workspace *work)
{
    ks_pair *const end = alignment->pairs + alignment->pair_count;
    const bool has_blocks = do_loops_close(alignment);
    int count = 0;
    for (const ks_pair *pair = alignment->pairs; has_blocks && pair < end; pair++)
        if (pair->on_loop && hypot(pair->match.noise, ks_misfit(pair, alignment->places)) < PRECISE)
            work->links[count++] = (ks_link){pair->first, pair->second, 0, 1};
    KS_TRY(solve(alignment, work, count, work->blocks));
    for (ks_pair *pair = alignment->pairs; pair < end; pair++)
        if (pair->trusted && work->blocks[pair->first] != work->blocks[pair->second])
            work->joints[work->joint_count++] =
                (joint){pair, .weight = 1,
                        .noise = hypot(pair->match.noise,
                                       fmax(ks_misfit(pair, alignment->places) / 2, LEAST_ERROR))};
    for (int i = 0; i < alignment->count; i++)
        work->links[i] = (ks_link){work->blocks[i], i, 0, 1};
    return KS_OK;
}

/* Sums the joints' values, or their noise in a trial from 1 on, to a mean of 0 in each group. */
static ks_status integrate(ks_alignment *alignment, const workspace *work, int trial)
{
    int count = alignment->count;
    for (const joint *at = work->joints; at < work->joints + work->joint_count; at++) {
        const ks_pair *pair = at->pair;
        const double phase = 1e4 * sin(pair->first + M_SQRT2 * pair->second + M_E * trial);
        if (pair->trusted)
            work->links[count++] =
                (ks_link){work->blocks[pair->first], work->blocks[pair->second],
                          trial ? at->noise * cexp(I * phase) : at->value, at->weight};
    }
    return solve(alignment, work, count, alignment->groups);
}

/* Turns are measured only if a shift misfits some overlap. */
static ks_status find_drifts(ks_alignment *alignment, const workspace *work)
{
    joint *const end = work->joints + work->joint_count;
    bool is_turned = false;
    for (const joint *at = work->joints; at < end; at++)
        is_turned |= at->pair->match.uncertainty > at->pair->match.noise + LEAST_ERROR;
    for (joint *at = work->joints; is_turned && at < end; at++)
        KS_TRY(ks_measure_turn(alignment, at->pair, &at->value, &at->noise));
    KS_TRY(integrate(alignment, work, 0));
    for (joint *at = work->joints; at < end; at++) {
        const ks_offset first = at->pair->match.offset * work->values[at->pair->first] / 2;
        const ks_offset second = at->pair->match.offset * work->values[at->pair->second] / 2;
        at->value = first + second;
        at->weight = ks_fit_weight(alignment, at->pair);
        /* The turns are known only about their mean, which is as uncertain as they are large. */
        at->noise = hypot(at->noise, hypot(cabs(first), cabs(second)) / 2);
    }
    return KS_OK;
}

/* Two tiles may drift from the mean in opposite ways, so that counts twice. */
static ks_status estimate_errors(ks_alignment *alignment, const workspace *work)
{
    const ks_offset *values = work->values;
    memset(work->errors, 0, alignment->count * sizeof *work->errors);
    for (int trial = 1; trial <= TRIALS && work->joint_count; trial++) {
        KS_TRY(integrate(alignment, work, trial));
        for (int i = 0; i < alignment->count; i++)
            work->errors[i] += creal(values[i] * conj(values[i])) / TRIALS;
    }
    KS_TRY(integrate(alignment, work, 0));
    for (int i = 0; i < alignment->count; i++)
        work->errors[i] = 2 * cabs(values[i]) + DEVIATIONS * sqrt(work->errors[i]);
    return KS_OK;
}

static double error_at(const workspace *work, const joint *at)
{
    return at->pair->trusted * fmax(work->errors[at->pair->first], work->errors[at->pair->second]);
}

/* Only the worst tiles go at a time, since the rest are then closer to their own mean. */
static ks_status cut_joints(ks_alignment *alignment, workspace *work)
{
    KS_TRY(find_joints(alignment, work));
    KS_TRY(find_drifts(alignment, work));
    const joint *const end = work->joints + work->joint_count;
    for (;;) {
        KS_TRY(estimate_errors(alignment, work));
        double worst = 0;
        for (const joint *at = work->joints; at < end; at++)
            worst = fmax(worst, error_at(work, at));
        if (worst <= MOST_ERROR)
            return KS_OK;
        for (const joint *at = work->joints; at < end; at++)
            at->pair->trusted &= error_at(work, at) <= fmax(0.95 * worst, MOST_ERROR);
    }
}

ks_status ks_bound_errors(ks_alignment *alignment)
{
    ks_context *context = alignment->mosaic->context;
    workspace work = {
        ks_alloc(context, alignment->pair_count, sizeof *work.joints),
        ks_alloc(context, (size_t)alignment->count + alignment->pair_count, sizeof *work.links),
        ks_alloc(context, alignment->count, sizeof *work.blocks),
        ks_alloc(context, alignment->count, sizeof *work.values),
        ks_alloc(context, alignment->count, sizeof *work.errors),
    };
    const bool complete = work.joints && work.links && work.blocks && work.values && work.errors;
    const ks_status status = complete ? cut_joints(alignment, &work) : KS_ERROR_MEMORY;
    ks_free(work.joints);
    ks_free(work.links);
    ks_free(work.blocks);
    ks_free(work.values);
    ks_free(work.errors);
    return status;
}
