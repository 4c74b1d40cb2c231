/* One check: the same graph on the CPU and on OpenGL, and the comparison of what they give. */
#include "graph/graph.h"
#include "ops/check/check.h"

#include <kasane/warp.h>

#include <math.h>

typedef struct trial {
    ks_context *context;
    ks_check check;
    bool is_dry_run; /* its images have no pixels, since it will not run */
    ks_image scenes[2];
    ks_image expected[KS_CHECK_RESULTS], actual[KS_CHECK_RESULTS];
} trial;

/* What the caller has set, and a check must not disturb or report to. */
typedef struct saved_settings {
    ks_context_options options;
    ks_callbacks callbacks;
    bool poison, guards_gl;
} saved_settings;

static saved_settings save_settings(ks_context *context)
{
    const saved_settings saved = {context->options, context->callbacks, context->checks.poison,
                                  context->guards_gl};
    context->options.device = KS_DEVICE_CPU;
    context->options.profile = context->guards_gl = false;
    context->callbacks.graph_ran = NULL;
    context->callbacks.graph_built = NULL;
    context->checks.poison = true;
    return saved;
}

static void restore_settings(ks_context *context, const saved_settings *saved)
{
    context->options = saved->options;
    context->callbacks = saved->callbacks;
    context->checks.poison = saved->poison;
    context->guards_gl = saved->guards_gl;
}

static ks_status new_image(const trial *t, ks_shape shape, ks_image *image)
{
    static double nothing;
    *image = ks_image_wrap(&nothing, shape);
    if (t->is_dry_run)
        return KS_OK;
    KS_TRY(ks_image_create(t->context, shape, image));
    ks_image_fill_bytes(image, KS_POISON);
    return KS_OK;
}

static ks_status make_scenes(trial *t)
{
    static const double no_motion[] = {1, 0, 0, 0, 1, 0};
    const double *motion = t->check.kind->motion;
    KS_TRY(new_image(t, t->check.shape, &t->scenes[0]));
    KS_TRY(new_image(t, t->check.shape, &t->scenes[1]));
    if (t->is_dry_run)
        return KS_OK;
    KS_TRY(ks_test_scene(t->context, 0, 0, &t->scenes[0]));
    return ks_warp(t->context, &t->scenes[0], motion ? motion : no_motion, &t->scenes[1], NULL);
}

static ks_status build(trial *t, ks_image results[], ks_check_graph *subject)
{
    KS_TRY(ks_graph_create(t->context, &subject->graph));
    subject->first = ks_graph_input(subject->graph, "first", &t->scenes[0]);
    subject->second = ks_graph_input(subject->graph, "second", &t->scenes[1]);
    t->check.kind->build(subject, t->check.kind->variant);
    KS_TRY(ks_graph_status(subject->graph));
    for (int i = 0; i < subject->result_count; i++) {
        KS_TRY(new_image(t, subject->results[i].shape, &results[i]));
        ks_graph_output(subject->graph, subject->results[i], &results[i]);
    }
    return KS_OK;
}

static void destroy_subject(ks_check_graph *subject)
{
    ks_graph_destroy(subject->graph);
    for (int i = 0; i < KS_CHECK_RESULTS; i++)
        ks_program_destroy(subject->programs[i]);
}

static ks_status run_on(trial *t, ks_device device, ks_image results[])
{
    ks_check_graph subject = {0};
    t->context->options.device = device;
    ks_status status = build(t, results, &subject);
    if (status == KS_OK)
        status = ks_graph_run(subject.graph);
    destroy_subject(&subject);
    return status;
}

static ks_status widen(ks_context *context, ks_image *image)
{
    ks_image doubles;
    KS_TRY(ks_image_create(context, ks_shape_as(image->shape, image->shape.channels, KS_F64),
                           &doubles));
    const ks_status status = ks_image_convert(context, image, &doubles);
    ks_image_destroy(image);
    *image = doubles;
    return status;
}

/* Of packed float64 images. `first` gets the index of the first such sample. */
static size_t count_differing(const ks_image *expected, const ks_image *actual, double allowed,
                              bool may_be_unknown, size_t *first)
{
    const double *on_cpu = expected->data;
    const double *on_gl = actual->data;
    size_t differing = 0;
    for (size_t i = 0; i < ks_shape_bytes(expected->shape) / sizeof(double); i++) {
        const int unknown = (isnan(on_gl[i]) != 0) + (isnan(on_cpu[i]) != 0);
        const bool alike = on_gl[i] == on_cpu[i] || fabs(on_gl[i] - on_cpu[i]) <= allowed ||
                           unknown >= (may_be_unknown ? 1 : 2);
        if (!alike && differing++ == 0)
            *first = i;
    }
    return differing;
}

static void compare(const ks_image *expected, const ks_image *actual, ks_tolerance tolerance,
                    int result, char fault[KS_MESSAGE_SIZE])
{
    const ks_shape shape = expected->shape;
    const size_t count = (size_t)ks_shape_pixels(shape) * shape.channels;
    const double *on_cpu = expected->data;
    const double *on_gl = actual->data;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isfinite(on_cpu[i]) ? fmax(largest, fabs(on_cpu[i])) : largest;
    const double allowed = tolerance.absolute + tolerance.relative * largest;
    size_t first = 0;
    size_t differing = count_differing(expected, actual, allowed, false, &first);
    if (differing && (double)differing <= tolerance.outliers * (double)count)
        differing =
            count_differing(expected, actual, fmax(allowed, tolerance.outlier_size * largest),
                            tolerance.may_be_unknown, &first);
    const size_t pixel = first / shape.channels;
    if (differing)
        snprintf(fault, KS_MESSAGE_SIZE,
                 "%zu of %zu samples of result %d differ, the first at (%zu, %zu): %.7g for %.7g",
                 differing, count, result, pixel % shape.width, pixel / shape.width, on_gl[first],
                 on_cpu[first]);
}

static ks_status compare_devices(trial *t, char fault[KS_MESSAGE_SIZE])
{
    KS_TRY(make_scenes(t));
    KS_TRY(run_on(t, KS_DEVICE_CPU, t->expected));
    const ks_status status = run_on(t, KS_DEVICE_GL, t->actual);
    if (status == KS_ERROR_MEMORY || status == KS_CANCELLED)
        return status;
    if (status != KS_OK)
        snprintf(fault, KS_MESSAGE_SIZE, "%s", t->context->message);
    for (int i = 0; i < KS_CHECK_RESULTS && t->expected[i].data && !*fault; i++) {
        ks_tolerance tolerance = t->check.kind->tolerance;
        if (tolerance.rounds && !ks_type_is_float(t->expected[i].shape.type)) {
            tolerance.absolute = 1;
            tolerance.relative = 0;
        }
        KS_TRY(widen(t->context, &t->expected[i]));
        KS_TRY(widen(t->context, &t->actual[i]));
        compare(&t->expected[i], &t->actual[i], tolerance, i, fault);
    }
    return KS_OK;
}

ks_status ks_check_run(ks_context *context, ks_check check, char fault[KS_MESSAGE_SIZE])
{
    const saved_settings saved = save_settings(context);
    trial t = {context, check};
    *fault = '\0';
    const ks_status status = compare_devices(&t, fault);
    for (int i = 0; i < KS_COUNT(t.scenes); i++)
        ks_image_destroy(&t.scenes[i]);
    for (int i = 0; i < KS_CHECK_RESULTS; i++) {
        ks_image_destroy(&t.expected[i]);
        ks_image_destroy(&t.actual[i]);
    }
    restore_settings(context, &saved);
    return status;
}

ks_status ks_check_covers(ks_context *context, ks_check check, const char *file, bool *covers)
{
    trial t = {context, check, .is_dry_run = true};
    ks_check_graph subject = {0};
    ks_status status = make_scenes(&t);
    if (status == KS_OK)
        status = build(&t, t.actual, &subject);
    if (status == KS_OK)
        status = ks_graph_needs_shader(subject.graph, file, covers);
    destroy_subject(&subject);
    return status;
}
