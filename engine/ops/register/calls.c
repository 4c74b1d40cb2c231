/* Registration without a graph of one's own: one pair, or one reference and many frames. */
#include "gl/gl.h"
#include "ops/register/second_look.h"

#include <math.h>

#define SUSPECT_CORRELATION 0.4  /* below it, a shift may fit only a part of the images */
#define MOST_GAIN_BY_TURNING 1.5 /* in correlation, for the shift to stand */

ks_registration ks_registration_unpack(const float row[KS_REGISTRATION_VALUES])
{
    const double a = row[0];
    const double b = row[3];
    const double angle = atan2(b, a) * (180 / M_PI);
    const double scale = hypot(a, b);
    return (ks_registration){
        .dx = row[KS_RESULT_DX],
        .dy = row[KS_RESULT_DY],
        .angle = angle <= -180 ? 180 : angle,
        .scale = fabs(scale - 1) < 2e-7 ? 1 : scale, /* a rigid motion, but for rounding */
        .matrix = {row[0], row[1], row[2], row[3], row[4], row[5]},
        .confidence = row[KS_RESULT_CONFIDENCE],
        .uncertainty = row[KS_RESULT_UNCERTAINTY],
        .correlation = row[KS_RESULT_CORRELATION],
        .ok = row[KS_RESULT_OK] != 0,
    };
}

enum {
    FIRST_LOOK,
    SECOND_LOOK
};

typedef struct look {
    ks_graph *graph; /* NULL until it is needed, and after a failure */
    ks_resource moving;
    bool masked;
    float values[KS_REGISTRATION_VALUES];
} look;

struct ks_tracker {
    ks_context *context;
    ks_image reference;
    ks_register_options options;
    bool keeps_plans; /* for further frames */
    look looks[2];
    ks_vote cells[KS_MOST_CELLS * KS_MOST_CELLS];
    ks_image votes; /* a view of those in use */
};

static void forget_plan(look *planned)
{
    ks_graph_destroy(planned->graph);
    planned->graph = NULL;
}

static ks_status plan_look(ks_tracker *tracker, int number, const ks_image *moving)
{
    look *own = &tracker->looks[number];
    forget_plan(own);
    KS_TRY(ks_graph_create(tracker->context, &own->graph));
    ks_graph *graph = own->graph;
    const ks_resource reference = ks_graph_input(graph, "reference", &tracker->reference);
    if (tracker->keeps_plans)
        ks_graph_hold(graph, reference);
    own->moving = ks_graph_input(graph, "moving", moving);
    own->masked = moving->mask != NULL;
    ks_resource results;
    if (number == FIRST_LOOK) {
        results = ks_graph_register(graph, reference, own->moving, &tracker->options);
    } else {
        ks_resource votes;
        results = ks_graph_second_look(graph, (ks_resource[]){reference, own->moving},
                                       &tracker->options, &votes);
        tracker->votes = ks_image_wrap(tracker->cells, votes.shape);
        ks_graph_output(graph, votes, &tracker->votes);
    }
    const ks_image row = ks_image_wrap(own->values, results.shape);
    ks_graph_output(graph, results, &row);
    return ks_graph_status(graph);
}

static ks_status take_look(ks_tracker *tracker, int number, const ks_image *moving,
                           ks_registration *found)
{
    look *own = &tracker->looks[number];
    const bool planned = own->graph && ks_shape_identical(own->moving.shape, moving->shape) &&
                         own->masked == (moving->mask != NULL);
    ks_status status = planned ? ks_graph_rebind(own->graph, own->moving, moving)
                               : plan_look(tracker, number, moving);
    if (status == KS_OK)
        status = ks_graph_run(own->graph);
    if (status != KS_OK || !tracker->keeps_plans)
        forget_plan(own);
    *found = ks_registration_unpack(own->values);
    return status;
}

static ks_status look_again(ks_tracker *tracker, const ks_image *moving, ks_registration *found)
{
    if (!ks_needs_second_look(found, tracker->reference.shape, moving->shape, &tracker->options))
        return KS_OK;
    ks_registration second;
    KS_TRY(take_look(tracker, SECOND_LOOK, moving, &second));
    *found = ks_weigh_looks(*found, second, moving->shape, &tracker->options, &tracker->votes);
    return KS_OK;
}

ks_status ks_tracker_register(ks_tracker *tracker, const ks_image *moving, ks_registration *result)
{
    KS_TRY(ks_image_check(tracker->context, moving, "moving"));
    ks_registration found;
    ks_gl_hold(tracker->context);
    ks_status status = take_look(tracker, FIRST_LOOK, moving, &found);
    if (status == KS_OK)
        status = look_again(tracker, moving, &found);
    ks_gl_let_go(tracker->context);
    if (status == KS_OK)
        *result = found;
    return status;
}

static ks_status start(ks_context *context, const ks_image *reference,
                       const ks_register_options *options, ks_tracker *tracker)
{
    KS_TRY(ks_image_check(context, reference, "reference"));
    *tracker = (ks_tracker){context, *reference, options ? *options : ks_register_defaults()};
    return ks_options_check(context, &ks_register_option_table, &tracker->options);
}

/* Of two images that are turned by a few degrees, one part still matches at some shift. */
static ks_status rule_out_turn(ks_tracker *once, const ks_image *moving, ks_registration *shift)
{
    const bool suspect = once->options.model == KS_MODEL_SHIFT && isnan(once->options.max_shift) &&
                         shift->ok && shift->correlation < SUSPECT_CORRELATION;
    if (!suspect)
        return KS_OK;
    ks_registration rigid;
    once->options.model = KS_MODEL_RIGID;
    KS_TRY(take_look(once, FIRST_LOOK, moving, &rigid));
    const double margin = MOST_GAIN_BY_TURNING * shift->correlation / rigid.correlation;
    if (!rigid.ok || !(margin < 1))
        return KS_OK;
    shift->confidence = fmin(shift->confidence, margin * margin / (1 + margin * margin));
    shift->ok = shift->confidence >= once->options.min_confidence;
    ks_log(once->context, KS_LOG_WARNING,
           "the images are turned by %.1f degrees, so no shift fits them; the model 'rigid' does",
           rigid.angle);
    return KS_OK;
}

ks_status ks_register_as_tracked(ks_context *context, const ks_image *reference,
                                 const ks_image *moving, const ks_register_options *options,
                                 ks_registration *result)
{
    ks_tracker once;
    KS_TRY(start(context, reference, options, &once));
    return ks_tracker_register(&once, moving, result);
}

ks_status ks_register(ks_context *context, const ks_image *reference, const ks_image *moving,
                      const ks_register_options *options, ks_registration *result)
{
    ks_tracker once;
    KS_TRY(start(context, reference, options, &once));
    ks_gl_hold(context);
    ks_status status = ks_tracker_register(&once, moving, result);
    if (status == KS_OK)
        status = rule_out_turn(&once, moving, result);
    ks_gl_let_go(context);
    return status;
}

ks_status ks_registration_verify(ks_context *context, const ks_image *reference,
                                 const ks_image *moving, const ks_register_options *options,
                                 ks_registration *found)
{
    ks_tracker once;
    KS_TRY(start(context, reference, options, &once));
    KS_TRY(ks_image_check(context, moving, "moving"));
    ks_gl_hold(context);
    ks_status status = look_again(&once, moving, found);
    if (status == KS_OK)
        status = rule_out_turn(&once, moving, found);
    ks_gl_let_go(context);
    return status;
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
    for (int i = 0; tracker && i < KS_COUNT(tracker->looks); i++)
        forget_plan(&tracker->looks[i]);
    ks_free(tracker);
}
