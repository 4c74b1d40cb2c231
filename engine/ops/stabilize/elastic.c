#include "ops/stabilize/elastic.h"
#include "core/quantile.h"

#include "ops/flow/field.h"
#include "ops/flow/recipe.h"
#include "ops/image/warp.h"

#include <string.h>

enum {
    MEMORY = 200,     /* frames that the template follows */
    FIRST_WEIGHT = 8, /* frames that a template counts for, when better ones are to come */
    TRIAL_WINDOW = 48,
    UNBENT = 0, /* as a window: only the shift is undone */
};

#define WANTED_UNCERTAINTY 0.065 /* pixels */
#define FADING 0.9f              /* from one unknown node of the mesh to the next */

static ks_status create_images(ks_elastic *self, ks_shape view)
{
    ks_context *context = self->series->stack->context;
    const ks_shape half = {ks_divide_up(view.width, 2), ks_divide_up(view.height, 2), 1, KS_F32};
    ks_mesh *field = &self->field;
    self->view = view;
    field->step = ks_max(ks_divide_up(ks_max(half.width, half.height), KS_MESH_SIDE), 2);
    field->columns = ks_divide_up(half.width, field->step);
    field->rows = ks_divide_up(half.height, field->step);
    KS_TRY(ks_image_create(context, half, &self->template));
    KS_TRY(ks_image_create(context, half, &self->counts));
    KS_TRY(ks_image_create(context, half, &self->straightened));
    ks_image_fill_bytes(&self->template, 0xff); /* NaN */
    ks_image_fill_bytes(&self->counts, 0);
    return ks_image_create(context, (ks_shape){field->columns, field->rows, 1, KS_F32},
                           &self->uncertainty);
}

/* Gives the binned frame with its field undone. A trial keeps every vector. */
static ks_resource add_flow(ks_elastic *self, ks_resource binned)
{
    ks_graph *graph = self->graph;
    ks_flow_options options = ks_flow_defaults();
    options.window = self->graph_window / 2;
    options.max_shift = KS_MOST_BEND / 2.0 - 1;
    options.min_confidence = self->graph_is_trial ? 0 : options.min_confidence;
    ks_flow_level level =
        ks_flow_solve(graph, ks_graph_input(graph, "template", &self->template), binned,
                      (double[]){0, 0}, ks_flow_top_level(binned.shape, &options), true, &options);
    level.params.step = self->field.step;
    level.params.to_output[0][0] = level.params.to_output[1][1] = 1;
    ks_resource results[KS_FLOW_RESULTS];
    const ks_image field = ks_mesh_image(&self->field);
    ks_flow_sample(&level, field.shape.width, field.shape.height, results);
    ks_graph_output(graph, results[KS_FLOW_FIELD], &field);
    ks_graph_output(graph, results[KS_FLOW_UNCERTAINTY], &self->uncertainty);
    ks_positions_params spread =
        ks_dense_field((ks_region){0, 0, binned.shape.width, binned.shape.height});
    spread.step = self->field.step;
    return ks_graph_remap(graph, binned, ks_graph_positions(graph, results[KS_FLOW_FIELD], spread),
                          NULL);
}

static ks_status build(ks_elastic *self, const ks_image *frame)
{
    ks_graph_destroy(self->graph);
    KS_TRY(ks_graph_create(self->series->stack->context, &self->graph));
    ks_graph *graph = self->graph;
    const ks_image matrix = ks_image_wrap(self->matrix, (ks_shape){6, 1, 1, KS_F32});
    self->frame = ks_graph_input(graph, "frame", frame);
    const ks_resource shifted = ks_graph_warp(
        graph, self->frame, ks_graph_input(graph, "matrix", &matrix), self->view.width,
        self->view.height, &(ks_warp_options){KS_INTERPOLATION_NEAREST, NAN});
    const ks_resource binned = ks_flow_filtered(graph, shifted, KS_FLOW_HALVE);
    ks_graph_output(graph, self->graph_window ? add_flow(self, binned) : binned,
                    &self->straightened);
    ks_graph_expect_runs(graph, self->graph_is_trial ? 1 : MEMORY);
    return ks_graph_status(graph);
}

static ks_status run(ks_elastic *self, const ks_image *frame, int window, bool is_trial)
{
    const bool serves = self->graph && self->graph_window == window &&
                        self->graph_is_trial == is_trial &&
                        ks_shape_identical(self->frame.shape, frame->shape) &&
                        !ks_graph_mask(self->graph, self->frame).id == !frame->mask;
    self->graph_window = window;
    self->graph_is_trial = is_trial;
    KS_TRY(serves ? ks_graph_rebind(self->graph, self->frame, frame) : build(self, frame));
    return ks_graph_run(self->graph);
}

/* The uncertainty falls as the window grows. Its lower quartile is that of the parts that show
 * something. */
static ks_status choose_window(ks_elastic *self, const ks_image *frame)
{
    KS_TRY(run(self, frame, TRIAL_WINDOW, true));
    float *values = self->uncertainty.data;
    const int count = self->field.columns * self->field.rows;
    for (int i = 0; i < count; i++)
        values[i] = fminf(values[i], 100);
    const double window = TRIAL_WINDOW * 2 * ks_quantile(values, count, 0.25) / WANTED_UNCERTAINTY;
    const int largest = ks_clamp(ks_min(self->view.width, self->view.height), 32, 256);
    self->chosen_window = (int)fmin(fmax(window, 32), largest);
    return KS_OK;
}

static void add_to_template(const ks_elastic *self)
{
    float *restrict mean = self->template.data;
    float *restrict counts = self->counts.data;
    const float *frame = self->straightened.data;
    for (size_t i = 0; i < (size_t)ks_shape_pixels(self->template.shape); i++) {
        if (isnan(frame[i]))
            continue;
        counts[i] += (float)(counts[i] < MEMORY);
        mean[i] = counts[i] > 1 ? mean[i] + (frame[i] - mean[i]) / counts[i] : frame[i];
    }
}

static void discount_template(const ks_elastic *self)
{
    float *counts = self->counts.data;
    for (size_t i = 0; i < (size_t)ks_shape_pixels(self->counts.shape); i++)
        counts[i] = fminf(counts[i], FIRST_WEIGHT);
}

/* The frame is shifted by whole pixels, which blurs nothing. A stream's window is chosen again once
 * its template is less noisy. */
static ks_status add_frame(ks_elastic *self, int index, bool bends)
{
    const ks_registration *motion = &ks_track_at(&self->series->track, index)->motion;
    const float matrix[] = {1, 0, (float)round(motion->dx), 0, 1, (float)round(motion->dy)};
    memcpy(self->matrix, matrix, sizeof matrix);
    ks_image frame;
    KS_TRY(ks_series_borrow(self->series, index, &frame));
    if (bends && !self->window && (!self->chosen_window || self->frames == 2 * FIRST_WEIGHT))
        KS_TRY(choose_window(self, &frame));
    const int window = self->window ? ks_max(self->window, 16) : self->chosen_window;
    KS_TRY(run(self, &frame, bends ? window : UNBENT, false));
    self->frames++;
    if (!self->is_fixed && ks_is_matched(motion))
        add_to_template(self);
    return KS_OK;
}

static ks_status take_image(ks_elastic *self, ks_stack *image)
{
    ks_stack *measured;
    ks_image plane;
    memcpy(self->matrix, (float[]){1, 0, 0, 0, 1, 0}, sizeof self->matrix);
    KS_TRY(ks_stack_measured(image, true, &measured));
    ks_status status = ks_stack_seek(measured, 0, &(bool){false});
    if (status == KS_OK)
        status = ks_stack_borrow(measured, ks_stack_group(measured, 0, 0), &plane);
    if (status == KS_OK)
        status = run(self, &plane, UNBENT, false);
    if (status == KS_OK)
        add_to_template(self);
    self->is_fixed = true;
    return ks_stack_close(measured, status);
}

ks_status ks_elastic_open(ks_elastic *self, ks_shape view, ks_stack *image, int first)
{
    KS_TRY(create_images(self, view));
    if (image)
        return take_image(self, image);
    const int count = ks_min(self->series->track.end, KS_ELASTIC_OPENING);
    for (int i = 0; i < (first < 0 ? count : 1); i++)
        KS_TRY(add_frame(self, first < 0 ? i : first, false));
    discount_template(self);
    for (int i = 0; i < count; i++) {
        KS_TRY(ks_progress(self->series->stack->context, "making a template", (double)i / count));
        KS_TRY(add_frame(self, (i + 1) % count, true));
    }
    return KS_OK;
}

/* Gives each unknown node that has known neighbours their mean. Returns whether there were any. */
static bool grow(ks_mesh *mesh)
{
    const ks_mesh before = *mesh;
    bool grew = false;
    for (int i = 0; i < mesh->columns * mesh->rows; i++) {
        float sum[3] = {0};
        for (int k = 0; k < 9 && isnan(before.vectors[i][0]); k++) {
            const int x = ks_clamp(i % mesh->columns + k % 3 - 1, 0, mesh->columns - 1);
            const int y = ks_clamp(i / mesh->columns + k / 3 - 1, 0, mesh->rows - 1);
            const float *other = before.vectors[y * mesh->columns + x];
            for (int part = 0; part < 3 && !isnan(other[0]); part++)
                sum[part] += part < 2 ? other[part] : 1;
        }
        for (int axis = 0; axis < 2 && sum[2] > 0; axis++)
            mesh->vectors[i][axis] = FADING * sum[axis] / sum[2];
        grew |= sum[2] > 0;
    }
    return grew;
}

ks_status ks_elastic_measure(ks_elastic *self, ks_shape view, int frame, ks_mesh *mesh,
                             bool *is_known)
{
    const bool opens = !self->template.data;
    if (opens)
        KS_TRY(create_images(self, view));
    KS_TRY(add_frame(self, frame, !opens));
    const ks_registration *motion = &ks_track_at(&self->series->track, frame)->motion;
    const float shift[] = {(float)motion->dx, (float)motion->dy};
    *mesh = self->field;
    mesh->step *= 2;
    const int count = mesh->columns * mesh->rows;
    int known = 0;
    for (int i = 0; i < count; i++) {
        known += !isnan(mesh->vectors[i][0]);
        for (int axis = 0; axis < 2; axis++)
            mesh->vectors[i][axis] =
                2 * mesh->vectors[i][axis] + self->matrix[3 * axis + 2] - shift[axis];
    }
    *is_known = known >= KS_FLOW_LEAST_MEASURED * count;
    while (*is_known && grow(mesh))
        continue;
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 2; axis++)
            mesh->vectors[i][axis] = shift[axis] + (*is_known ? mesh->vectors[i][axis] : 0);
    return KS_OK;
}

void ks_elastic_release(ks_elastic *self)
{
    ks_graph_destroy(self->graph);
    ks_image *images[] = {&self->template, &self->counts, &self->straightened, &self->uncertainty};
    for (int i = 0; i < KS_COUNT(images); i++)
        ks_image_destroy(images[i]);
}
