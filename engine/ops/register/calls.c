/* Registration without a graph of one's own: one pair, many patches, or many frames. */
#include "ops/register/stages.h"

#include <kasane/register.h>

#include <math.h>

/* Patches go in batches of about this many pixels, whose spectra stay in the processor's cache. */
#define BATCH_PIXELS (1 << 20)
#define TALLEST_BATCH 8192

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

static ks_image result_rows(float *values, int count)
{
    return ks_image_wrap(values, (ks_shape){KS_REGISTRATION_VALUES, count, 1, KS_F32});
}

ks_status ks_register(ks_context *context, const ks_image *reference, const ks_image *moving,
                      const ks_register_options *options, ks_registration *result)
{
    float values[KS_REGISTRATION_VALUES];
    const ks_image row = result_rows(values, 1);
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource from = ks_graph_input(graph, "reference", reference);
    const ks_resource to = ks_graph_input(graph, "moving", moving);
    ks_graph_output(graph, ks_graph_register(graph, from, to, options), &row);
    KS_TRY(ks_graph_finish(graph));
    *result = ks_registration_unpack(values);
    return KS_OK;
}

static ks_status register_batch(ks_context *context, const ks_image images[2], const int patch[2],
                                const ks_register_options *options, ks_registration results[])
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource from = ks_graph_input(graph, "reference", &images[0]);
    const ks_resource to = ks_graph_input(graph, "moving", &images[1]);
    const ks_resource found =
        ks_graph_register_patches(graph, from, to, patch[0], patch[1], options);
    ks_image rows = {0};
    ks_status status = ks_graph_status(graph);
    if (status == KS_OK)
        status = ks_image_create(context, found.shape, &rows);
    if (status == KS_OK) {
        ks_graph_output(graph, found, &rows);
        status = ks_graph_run(graph);
    }
    for (int i = 0; status == KS_OK && i < rows.shape.height; i++)
        results[i] = ks_registration_unpack(ks_image_row(&rows, i));
    ks_graph_destroy(graph);
    ks_image_destroy(&rows);
    return status;
}

ks_status ks_register_patches(ks_context *context, const ks_image *reference,
                              const ks_image *moving, int patch_width, int patch_height,
                              const ks_register_options *options, ks_registration results[])
{
    KS_TRY(ks_image_check(context, reference, "reference"));
    KS_TRY(ks_image_check(context, moving, "moving"));
    const ks_shape shape = reference->shape;
    const int patch[2] = {patch_width, patch_height};
    const int columns = patch_width > 0 ? shape.width / patch_width : 0;
    const int rows = patch_height > 0 ? shape.height / patch_height : 0;
    if (columns == 0 || rows == 0 || !ks_shape_same_size(shape, moving->shape))
        return register_batch(context, (ks_image[]){*reference, *moving}, patch, options, results);

    const int tallest = ks_min(BATCH_PIXELS / shape.width, TALLEST_BATCH);
    const int batch = ks_max(ks_min(tallest / patch_height, KS_REGISTER_MAX_PATCHES / columns), 1);
    for (int row = 0; row < rows; row += batch) {
        const int top = row * patch_height;
        const int height = ks_min(batch, rows - row) * patch_height;
        const ks_image parts[2] = {ks_image_crop(reference, 0, top, shape.width, height),
                                   ks_image_crop(moving, 0, top, shape.width, height)};
        KS_TRY(register_batch(context, parts, patch, options, results + (size_t)row * columns));
    }
    return KS_OK;
}

struct ks_tracker {
    ks_context *context;
    ks_image reference;
    ks_register_options options;
    ks_graph *graph; /* NULL until a frame has come, and after a failure */
    ks_resource moving;
    bool masked;
    float values[KS_REGISTRATION_VALUES];
};

ks_status ks_tracker_create(ks_context *context, const ks_image *reference,
                            const ks_register_options *options, ks_tracker **tracker)
{
    *tracker = NULL;
    const ks_register_options chosen = options ? *options : ks_register_defaults();
    KS_TRY(ks_image_check(context, reference, "reference"));
    KS_TRY(ks_options_check(context, &ks_register_option_table, &chosen));
    *tracker = ks_alloc(context, 1, sizeof **tracker);
    if (!*tracker)
        return KS_ERROR_MEMORY;
    **tracker = (ks_tracker){context, *reference, chosen};
    return KS_OK;
}

static void forget_plan(ks_tracker *tracker)
{
    ks_graph_destroy(tracker->graph);
    tracker->graph = NULL;
}

static ks_status take_frame(ks_tracker *tracker, const ks_image *moving)
{
    if (tracker->graph && ks_shape_equal(tracker->moving.shape, moving->shape) &&
        tracker->masked == (moving->mask != NULL))
        return ks_graph_rebind(tracker->graph, tracker->moving, moving);
    forget_plan(tracker);
    KS_TRY(ks_graph_create(tracker->context, &tracker->graph));
    ks_graph *graph = tracker->graph;
    const ks_resource reference = ks_graph_input(graph, "reference", &tracker->reference);
    const ks_image row = result_rows(tracker->values, 1);
    ks_graph_hold(graph, reference);
    tracker->moving = ks_graph_input(graph, "moving", moving);
    tracker->masked = moving->mask != NULL;
    ks_graph_output(graph, ks_graph_register(graph, reference, tracker->moving, &tracker->options),
                    &row);
    return ks_graph_status(graph);
}

ks_status ks_tracker_register(ks_tracker *tracker, const ks_image *moving, ks_registration *result)
{
    KS_TRY(ks_image_check(tracker->context, moving, "moving"));
    ks_status status = take_frame(tracker, moving);
    if (status == KS_OK)
        status = ks_graph_run(tracker->graph);
    if (status == KS_OK)
        *result = ks_registration_unpack(tracker->values);
    else
        forget_plan(tracker);
    return status;
}

void ks_tracker_destroy(ks_tracker *tracker)
{
    if (tracker)
        forget_plan(tracker);
    ks_free(tracker);
}
