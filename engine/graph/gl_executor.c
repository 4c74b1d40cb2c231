/* The OpenGL executor. Planning records each pass as commands; a run uploads, replays them and
 * reads back. */
#include "graph/graph.h"

enum {
    BLOCK_GRANULE = 16
}; /* a storage block may be read as an array of vec4 */

static ks_status upload_table(ks_context *context, const ks_node *node)
{
    ks_image rows;
    KS_TRY(ks_image_create(context, node->shape, &rows));
    node->table.fill(&rows, node->table.key);
    const ks_status status = ks_transfer_once(context, &node->block->gl, &rows, true);
    ks_image_destroy(&rows);
    node->block->filled = status == KS_OK;
    return status;
}

static ks_status place(ks_graph *graph, ks_node *node)
{
    if (node->texture || node->block || graph->sought)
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

static ks_gl_pass describe_pass(ks_graph *graph, const ks_stage *stage, ks_gl_pass *next)
{
    ks_gl_pass pass = {
        graph,
        .kernel = stage->pass.kernel,
        .params = stage->pass.params,
        .device = ks_gl_device(graph->context),
        .first_scratch = graph->node_count,
        .subgroup_size = ks_gl_features_of(graph->context).subgroup_size,
        .cpu_nanoseconds = stage->pass.cpu_nanoseconds + (next ? next->cpu_nanoseconds : 0),
        .next = next,
    };
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        pass.inputs[i] = stage->pass.inputs[i];
        pass.outputs[i] = stage->pass.outputs[i];
    }
    return pass;
}

/* The last of a run of joined passes gets the steps of all. */
static ks_status prepare(ks_graph *graph, ks_stage *stage)
{
    ks_gl_pass pass = describe_pass(graph, stage, NULL);
    ks_gl_pass later[KS_MAX_JOINED - 1];
    for (int i = 0; i < stage - graph->stages && stage[-1 - i].joined; i++) {
        later[i] = pass;
        pass = describe_pass(graph, &stage[-1 - i], &later[i]);
    }
    stage->first_step = graph->step_count;
    pass.kernel->gl(&pass);
    stage->step_count = graph->step_count - stage->first_step;
    stage->first_scratch = pass.first_scratch;
    stage->scratch_count = graph->node_count - pass.first_scratch;

    for (int id = pass.first_scratch; id < graph->node_count; id++)
        if (graph->nodes[id].block && graph->nodes[id].role == KS_TRANSIENT)
            ks_pool_release(graph->nodes[id].block);
    return ks_graph_status(graph);
}

static ks_status plan_transfer(ks_graph *graph, int id, bool upload, ks_transfer **transfer)
{
    const ks_node *node = &graph->nodes[id];
    const ks_transfer_plan plan = {ks_node_object(graph, id), node->shape, upload,
                                   graph->in_turns && !node->held};
    const char *shader = ks_transfer_shader(graph->context, node->shape, node->is_buffer, upload);
    if ((shader && !ks_graph_admit(graph, shader)) || graph->sought)
        return ks_graph_status(graph);
    ks_transfer_destroy(*transfer);
    return ks_transfer_create(graph->context, graph, &plan, transfer);
}

ks_status ks_graph_plan_transfers(ks_graph *graph)
{
    for (int id = 1; id < graph->node_count; id++) {
        ks_node *node = &graph->nodes[id];
        if (!node->needed || node->texture || (node->role != KS_INPUT && node->role != KS_OUTPUT))
            continue;
        KS_TRY(plan_transfer(graph, id, node->role == KS_INPUT, &node->transfers[0]));
        if (node->role == KS_OUTPUT && node->image.mask && node->mask)
            KS_TRY(plan_transfer(graph, node->mask, false, &node->transfers[1]));
    }
    for (int i = 0; i < graph->step_count; i++) {
        const int flag = graph->steps[i].loop.flag.id;
        if (flag)
            KS_TRY(plan_transfer(graph, flag, false, &graph->nodes[flag].transfers[0]));
    }
    return KS_OK;
}

static void poison(ks_graph *graph, const ks_stage *stage)
{
    for (int id = 1; id < graph->node_count; id++) {
        const bool scratch = id >= stage->first_scratch && graph->nodes[id].role == KS_TRANSIENT &&
                             id < stage->first_scratch + stage->scratch_count;
        if (scratch || ks_is_among(stage->pass.outputs, id))
            ks_gl_fill_bytes(graph->context, ks_node_object(graph, id), KS_POISON);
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
        ks_transfer_upload(node->transfers[0], graph->turn, &node->image);
    }
}

static void send_out(ks_graph *graph, int id)
{
    ks_context *context = graph->context;
    const ks_node *node = &graph->nodes[id];
    if (node->role == KS_HISTORY) {
        ks_graph_time(graph, (ks_timing){"history"});
        ks_gl_copy(context, ks_node_object(graph, node->source), ks_node_object(graph, id),
                   node->shape);
    }
    if (node->role != KS_OUTPUT || node->texture)
        return;
    ks_graph_time(graph, (ks_timing){"readback", .transfer = true});
    for (int i = 0; i < KS_COUNT(node->transfers) && node->transfers[i]; i++)
        ks_transfer_start_download(node->transfers[i], graph->turn);
}

/* In the order in which send_out() started them. */
void ks_graph_collect(ks_graph *graph, int turn)
{
    for (const ks_node *node = graph->nodes + graph->node_count - 1; node > graph->nodes; node--) {
        if (node->role != KS_OUTPUT || node->texture)
            continue;
        const ks_image mask = ks_image_mask(&node->image);
        ks_transfer_finish_download(node->transfers[0], turn, &node->image);
        if (node->transfers[1])
            ks_transfer_finish_download(node->transfers[1], turn, &mask);
        else
            ks_image_fill_bytes(&mask, UINT8_MAX);
    }
}

static bool is_set(ks_graph *graph, ks_resource flag)
{
    uint32_t value = 0;
    const ks_image image = ks_image_wrap(&value, flag.shape);
    ks_transfer_start_download(graph->nodes[flag.id].transfers[0], 0);
    ks_transfer_finish_download(graph->nodes[flag.id].transfers[0], 0, &image);
    return value != 0;
}

/* The turns after the first. A profile counts their time as the last step's. */
static void repeat(ks_graph *graph, const ks_recorded_step *last)
{
    const ks_gl_loop *loop = &last->loop;
    for (int turns = 1; !ks_interrupted(&graph->watch) && is_set(graph, loop->flag); turns++) {
        if (turns == loop->most_turns) {
            ks_graph_abandon_run(graph, loop->failure);
            return;
        }
        for (const ks_recorded_step *step = last + 1 - loop->steps; step <= last; step++)
            ks_gl_execute(graph->context, step->command);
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
        if (step->loop.steps)
            repeat(graph, step);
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
