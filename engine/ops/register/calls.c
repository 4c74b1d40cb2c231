/* Registration without a graph of one's own: one pair, or one reference and many frames. */
#include "gl/gl.h"
#include "ops/register/probe.h"
#include "ops/register/retries.h"

#include <math.h>
#include <string.h>

static void forget_plan(ks_planned_attempt *planned)
{
    ks_graph_destroy(planned->graph);
    planned->graph = NULL;
}

static ks_status plan_attempt(ks_tracker *tracker, ks_attempt_kind kind, const ks_image *moving)
{
    ks_planned_attempt *own = &tracker->attempts[kind];
    forget_plan(own);
    KS_TRY(ks_graph_create(tracker->context, &own->graph));
    ks_graph *graph = own->graph;
    const ks_resource reference = ks_graph_input(graph, "reference", &tracker->reference);
    if (tracker->keeps_plans)
        ks_graph_hold(graph, reference);
    own->moving = ks_graph_input(graph, "moving", moving);
    own->masked = moving->mask != NULL;
    memcpy(own->fills, tracker->fills, sizeof own->fills);
    ks_attempt attempt = {kind, {tracker->fills[0], tracker->fills[1]}};
    const ks_image stretch = ks_image_wrap(tracker->stretch, (ks_shape){6, 1, 1, KS_F32});
    if (kind == KS_ATTEMPT_STRETCHED)
        attempt.stretch = ks_graph_input(graph, "stretch", &stretch);
    ks_resource votes;
    const ks_resource results = ks_graph_attempt(graph, (ks_resource[]){reference, own->moving},
                                                 &tracker->options, &attempt, &votes);
    if (votes.id) {
        tracker->votes = ks_image_wrap(tracker->cells, votes.shape);
        ks_graph_output(graph, votes, &tracker->votes);
    }
    const ks_image row = ks_image_wrap(own->values, results.shape);
    ks_graph_output(graph, results, &row);
    return ks_graph_status(graph);
}

static bool is_same(float a, float b)
{
    return a == b || (isnan(a) && isnan(b));
}

ks_status ks_make_attempt(ks_tracker *tracker, ks_attempt_kind kind, const ks_image *moving,
                          ks_registration *found)
{
    ks_planned_attempt *own = &tracker->attempts[kind];
    const bool planned = own->graph && ks_shape_identical(own->moving.shape, moving->shape) &&
                         own->masked == (moving->mask != NULL) &&
                         is_same(own->fills[0], tracker->fills[0]) &&
                         is_same(own->fills[1], tracker->fills[1]);
    ks_status status = planned ? ks_graph_rebind(own->graph, own->moving, moving)
                               : plan_attempt(tracker, kind, moving);
    if (status == KS_OK)
        status = ks_graph_run(own->graph);
    if (status != KS_OK || !tracker->keeps_plans)
        forget_plan(own);
    *found = ks_registration_unpack(own->values);
    return status;
}

typedef enum effort {
    TRACK,
    EXPLAIN, /* with other models too */
    VERIFY,  /* the same, for a result that a graph has found */
} effort;

static ks_status register_frame(ks_tracker *tracker, const ks_image *moving, effort asked,
                                ks_registration *result)
{
    KS_TRY(ks_image_check(tracker->context, moving, "moving"));
    /* Clipped shadows can pass for fill in one image. They do no harm if both leave them out. */
    const float fill = ks_probe_fill(moving);
    tracker->fills[0] = isnan(tracker->own_fill) ? fill : tracker->own_fill;
    tracker->fills[1] = isnan(fill) ? tracker->own_fill : fill;
    ks_registration found = asked == VERIFY ? *result : (ks_registration){0};
    ks_status status = KS_OK;
    ks_gl_hold(tracker->context);
    if (asked != VERIFY || ks_needs_retry(tracker, moving, &found))
        status = ks_make_attempt(tracker, KS_ATTEMPT_PLAIN, moving, &found);
    if (status == KS_OK)
        status = ks_retry(tracker, moving, &found);
    if (status == KS_OK && asked != TRACK)
        status = ks_check_model(tracker, moving, &found);
    ks_gl_let_go(tracker->context);
    if (status == KS_OK)
        *result = found;
    return status;
}

ks_status ks_tracker_register(ks_tracker *tracker, const ks_image *moving, ks_registration *result)
{
    return register_frame(tracker, moving, TRACK, result);
}

static ks_status start(ks_context *context, const ks_image *reference,
                       const ks_register_options *options, ks_tracker *tracker)
{
    KS_TRY(ks_image_check(context, reference, "reference"));
    *tracker = (ks_tracker){context, *reference, options ? *options : ks_register_defaults(),
                            .own_fill = ks_probe_fill(reference)};
    return ks_options_check(context, &ks_register_option_table, &tracker->options);
}

ks_status ks_register_as_tracked(ks_context *context, const ks_image *reference,
                                 const ks_image *moving, const ks_register_options *options,
                                 ks_registration *result)
{
    ks_tracker once;
    KS_TRY(start(context, reference, options, &once));
    return register_frame(&once, moving, TRACK, result);
}

ks_status ks_register(ks_context *context, const ks_image *reference, const ks_image *moving,
                      const ks_register_options *options, ks_registration *result)
{
    ks_tracker once;
    KS_TRY(start(context, reference, options, &once));
    return register_frame(&once, moving, EXPLAIN, result);
}

ks_status ks_registration_verify(ks_context *context, const ks_image *reference,
                                 const ks_image *moving, const ks_register_options *options,
                                 ks_registration *found)
{
    ks_tracker once;
    KS_TRY(start(context, reference, options, &once));
    return register_frame(&once, moving, VERIFY, found);
}

ks_status ks_tracker_create(ks_context *context, const ks_image *reference,
                            const ks_register_options *options, ks_tracker **tracker)
{
    *tracker = NULL;
    ks_tracker started;
    KS_TRY(start(context, reference, options, &started));
    started.keeps_plans = true;
    *tracker = ks_alloc(context, 1, sizeof started);
    if (!*tracker)
        return KS_ERROR_MEMORY;
    **tracker = started;
    return KS_OK;
}

void ks_tracker_destroy(ks_tracker *tracker)
{
    for (int i = 0; tracker && i < KS_COUNT(tracker->attempts); i++)
        forget_plan(&tracker->attempts[i]);
    ks_free(tracker);
}
