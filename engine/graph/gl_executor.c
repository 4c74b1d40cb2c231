/* The OpenGL executor. Planning records each pass as commands; a run uploads, replays them and
 * reads back. */
#include "graph/graph.h"
#include "graph/tuning.h"

#include <string.h>

enum {
    BLOCK_GRANULE = 16
}; /* a storage block may be read as an array of vec4 */

static ks_gl_object *object_of(const ks_graph *graph, int id)
{
    const ks_node *node = &graph->nodes[id];
    return node->texture ? node->texture : node->block ? &node->block->gl : NULL;
}

static ks_status upload_table(ks_context *context, const ks_node *node)
{
    ks_image rows;
    KS_TRY(ks_image_create(context, node->shape, &rows));
    node->table.fill(&rows, node->table.key);
    ks_gl_upload(context, &node->block->gl, &rows);
    ks_image_destroy(&rows);
    node->block->filled = true;
    return KS_OK;
}

static ks_status place(ks_graph *graph, ks_node *node)
{
    if (node->texture || node->block)
        return KS_OK;
    const ks_request request = {
        .kind = node->is_buffer ? KS_GL_BUFFER : KS_GL_TEXTURE,
        .shape = node->shape,
        .bytes = ks_round_up(ks_shape_bytes(node->shape), BLOCK_GRANULE),
        .exclusive = node->lasting || node->role == KS_TABLE,
        .content = node->content,
    };
    KS_TRY(ks_pool_take(graph->context, graph, &request, &node->block));
    if (node->role == KS_TABLE && !node->block->filled)
        return upload_table(graph->context, node);
    return KS_OK;
}

static ks_resource placed(ks_graph *graph, ks_resource resource)
{
    if (graph->status == KS_OK && ks_graph_check(graph, place(graph, &graph->nodes[resource.id])))
        return resource;
    return KS_NO_RESOURCE;
}

ks_resource ks_gl_texture(ks_gl_pass *pass, const char *name, ks_shape shape)
{
    return placed(pass->graph, ks_graph_add_node(pass->graph, &(ks_node){name, shape}));
}

ks_resource ks_gl_buffer(ks_gl_pass *pass, const char *name, size_t bytes)
{
    if (bytes > pass->device->max_buffer_bytes)
        return ks_graph_fail(pass->graph, KS_ERROR_LIMIT,
                             "the %s need %zu MiB, but this GPU's storage blocks hold %zu: use "
                             "the cpu device",
                             name, bytes >> 20, pass->device->max_buffer_bytes >> 20);
    enum {
        ROW_WORDS = 256
    };
    const size_t row_bytes = ROW_WORDS * sizeof(uint32_t);
    const ks_shape shape = {ROW_WORDS, (int)((bytes + row_bytes - 1) / row_bytes), 1, KS_U32};
    const ks_node node = {name, shape, .is_buffer = true};
    return placed(pass->graph, ks_graph_add_node(pass->graph, &node));
}

ks_resource ks_gl_table(ks_gl_pass *pass, const ks_table *table)
{
    return placed(pass->graph, ks_graph_add_table(pass->graph, table));
}

int ks_gl_tuned(ks_gl_pass *pass, const ks_knob *knob)
{
    return ks_tuning_choice(pass->graph->context, knob);
}

static bool is_among(const ks_resource ports[], int id)
{
    for (int i = 0; i < KS_MAX_PORTS; i++)
        if (ports[i].id == id)
            return true;
    return false;
}

/* The pool lends storage by what the passes declare, so a step may touch nothing else. */
static ks_status check_binding(const ks_gl_pass *pass, const ks_binding *binding)
{
    ks_graph *graph = pass->graph;
    const int id = binding->resource.id;
    ks_node *node = &graph->nodes[id];
    const bool readable = is_among(pass->inputs, id) || node->role == KS_TABLE;
    const bool own = is_among(pass->outputs, id) || id >= pass->first_scratch;
    if (binding->access == KS_READ ? readable || own : own && !readable)
        return KS_OK;
    return ks_fail(graph->context, KS_ERROR_ARGUMENT, "the binding '%s' is not the pass's to %s",
                   binding->name, binding->access == KS_READ ? "read" : "write");
}

static ks_status record(ks_gl_pass *pass, const ks_step *step)
{
    ks_graph *graph = pass->graph;
    ks_gl_object *objects[KS_MAX_BINDINGS];
    for (int i = 0; i < KS_MAX_BINDINGS; i++) {
        objects[i] = object_of(graph, step->bindings[i].resource.id);
        if (step->bindings[i].resource.id)
            KS_TRY(check_binding(pass, &step->bindings[i]));
    }
    ks_recorded_step *steps =
        ks_grow(graph->context, graph->steps, graph->step_count + 1, sizeof *steps);
    if (!steps)
        return KS_ERROR_MEMORY;
    graph->steps = steps;
    ks_recorded_step *recorded = &steps[graph->step_count];
    recorded->entry = (ks_timing){.step = step->name};
    ks_step_count(step, &recorded->entry);
    KS_TRY(ks_gl_compile(graph->context, step, objects, &recorded->command));
    graph->step_count++;
    return KS_OK;
}

void ks_gl_add_step(ks_gl_pass *pass, const ks_step *step)
{
    if (pass->graph->status == KS_OK)
        ks_graph_check(pass->graph, record(pass, step));
}

void ks_gl_add_sole_step(ks_gl_pass *pass, const ks_step *step)
{
    ks_step whole = *step;
    whole.name = pass->kernel->name;
    if (!whole.group[0]) {
        const ks_step per_pixel = {KS_FOR_EACH_PIXEL(pass->outputs[0].shape)};
        memcpy(whole.group, per_pixel.group, sizeof whole.group);
        memcpy(whole.invocations, per_pixel.invocations, sizeof whole.invocations);
    }
    ks_step inputs = {0};
    ks_step outputs = {0};
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        inputs.bindings[i] = (ks_binding){pass->kernel->inputs[i].name, pass->inputs[i], KS_READ};
        outputs.bindings[i] =
            (ks_binding){pass->kernel->outputs[i].name, pass->outputs[i], KS_WRITE};
    }
    ks_step_extend(&whole, &inputs);
    ks_step_extend(&whole, &outputs);
    ks_gl_add_step(pass, &whole);
}

static ks_status prepare(ks_graph *graph, ks_stage *stage)
{
    ks_gl_pass pass = {graph, .kernel = stage->pass.kernel, .params = stage->pass.params,
                       .device = ks_gl_device(graph->context), .first_scratch = graph->node_count};
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        pass.inputs[i] = stage->pass.inputs[i];
        pass.outputs[i] = stage->pass.outputs[i];
    }
    stage->first_step = graph->step_count;
    stage->pass.kernel->gl(&pass);
    stage->step_count = graph->step_count - stage->first_step;
    stage->first_scratch = pass.first_scratch;
    stage->scratch_count = graph->node_count - pass.first_scratch;

    for (int id = pass.first_scratch; id < graph->node_count; id++)
        if (graph->nodes[id].block && graph->nodes[id].role == KS_TRANSIENT)
            ks_pool_release(graph->nodes[id].block);
    return ks_graph_status(graph);
}

static void poison(ks_graph *graph, const ks_stage *stage)
{
    for (int id = 1; id < graph->node_count; id++) {
        const bool scratch = id >= stage->first_scratch && graph->nodes[id].role == KS_TRANSIENT &&
                             id < stage->first_scratch + stage->scratch_count;
        if (scratch || is_among(stage->pass.outputs, id))
            ks_gl_fill_bytes(graph->context, object_of(graph, id), KS_POISON);
    }
}

static void bring_in(ks_graph *graph, int id)
{
    const ks_node *node = &graph->nodes[id];
    if (node->texture) {
        ks_gl_take_over(graph->context, node->texture);
    } else if (node->role == KS_HISTORY && !graph->has_history) {
        ks_gl_fill_bytes(graph->context, &node->block->gl, 0);
    } else if (node->role == KS_INPUT && node->needed && (!node->held || graph->constants_stale)) {
        ks_graph_time(graph, (ks_timing){"upload", .transfer = true});
        if (graph->overlapping && !node->held)
            ks_gl_start_upload(graph->context, &graph->staging[id].pixels[graph->turn],
                               object_of(graph, id), &node->image);
        else
            ks_gl_upload(graph->context, object_of(graph, id), &node->image);
    }
}

static void send_out(ks_graph *graph, int id)
{
    ks_context *context = graph->context;
    const ks_node *node = &graph->nodes[id];
    if (node->role == KS_HISTORY) {
        ks_graph_time(graph, (ks_timing){"history"});
        ks_gl_copy(context, object_of(graph, node->source), object_of(graph, id), node->shape);
    }
    if (node->role != KS_OUTPUT || node->texture)
        return;
    ks_graph_time(graph, (ks_timing){"readback", .transfer = true});
    if (graph->overlapping) {
        ks_staging *staging = &graph->staging[id];
        ks_gl_start_download(context, object_of(graph, id), &staging->pixels[graph->turn]);
        if (node->image.mask && node->mask)
            ks_gl_start_download(context, object_of(graph, node->mask),
                                 &staging->masks[graph->turn]);
    } else {
        ks_gl_download(context, object_of(graph, id), &node->image);
        const ks_image mask = ks_image_mask(&node->image);
        if (mask.data && node->mask)
            ks_gl_download(context, object_of(graph, node->mask), &mask);
        else
            ks_image_fill_bytes(&mask, UINT8_MAX);
    }
}

static void run_stage(ks_graph *graph, const ks_stage *stage)
{
    if (graph->context->checks.poison)
        poison(graph, stage);
    for (int i = 0; i < stage->step_count && !ks_interrupted(&graph->watch); i++) {
        const ks_recorded_step *step = &graph->steps[stage->first_step + i];
        ks_timing entry = step->entry;
        entry.pass = ks_stage_label(stage);
        ks_graph_time(graph, entry);
        ks_gl_execute(graph->context, step->command);
    }
}

static void run(ks_graph *graph)
{
    for (int id = 1; id < graph->node_count; id++)
        bring_in(graph, id);
    for (int i = 0; i < graph->stage_count && !graph->watch.stopped; i++)
        if (ks_stage_runs(graph, &graph->stages[i]))
            run_stage(graph, &graph->stages[i]);
    /* Backwards, so that the history of a history takes its value before that changes, and a
     * texture that was taken over twice ends as it began. */
    for (int id = graph->node_count - 1; id > 0; id--) {
        if (!graph->watch.stopped)
            send_out(graph, id);
        if (graph->nodes[id].texture)
            ks_gl_hand_back(graph->context, graph->nodes[id].texture);
    }
}

const ks_executor ks_gl_executor = {KS_DEVICE_GL, place, prepare, run};
