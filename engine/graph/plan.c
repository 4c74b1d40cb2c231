/* The plan: a backward sweep drops unused passes and finds last uses, then a forward sweep takes
 * storage from the pool and has the device prepare each pass. */
#include "graph/graph.h"

#include <string.h>

static void need(ks_graph *graph, int id, int until)
{
    ks_node *node = &graph->nodes[id];
    if (id && !node->needed) {
        node->needed = true;
        node->last_use = until;
    }
}

static void sweep_backward(ks_graph *graph)
{
    const int end = graph->stage_count;
    for (int id = 1; id < graph->node_count; id++) {
        const ks_node *node = &graph->nodes[id];
        if (node->role == KS_OUTPUT || node->role == KS_HISTORY) {
            need(graph, id, end);
            need(graph, node->source, end);
            need(graph, node->image.mask ? node->mask : 0, end);
        }
    }
    for (int index = end - 1; index >= 0; index--) {
        ks_stage *stage = &graph->stages[index];
        ks_pass *pass = &stage->pass;
        for (int i = 0; i < KS_MAX_PORTS; i++)
            stage->needed |= graph->nodes[pass->outputs[i].id].needed;
        for (int i = 0; stage->needed && i < KS_MAX_PORTS; i++) {
            if (pass->kernel->outputs[i].optional && !graph->nodes[pass->outputs[i].id].needed)
                pass->outputs[i] = KS_NO_RESOURCE;
            need(graph, pass->outputs[i].id, index);
            need(graph, pass->inputs[i].id, index);
        }
    }
}

/* A pass is constant when it reads only constants and writes no output. What it leaves for the
 * other passes has to last. */
static void find_constants(ks_graph *graph)
{
    ks_node *nodes = graph->nodes;
    for (int id = 1; id < graph->node_count; id++) {
        nodes[id].constant = nodes[id].held || nodes[id].role == KS_TABLE;
        nodes[id].lasting = nodes[id].constant || nodes[id].role == KS_HISTORY;
    }
    for (int index = 0; index < graph->stage_count; index++) {
        ks_stage *stage = &graph->stages[index];
        const ks_pass *pass = &stage->pass;
        stage->constant = true;
        for (int i = 0; i < KS_MAX_PORTS; i++)
            if ((pass->inputs[i].id && !nodes[pass->inputs[i].id].constant) ||
                nodes[pass->outputs[i].id].role == KS_OUTPUT)
                stage->constant = false;
        for (int i = 0; stage->needed && i < KS_MAX_PORTS; i++) {
            ks_node *input = &nodes[pass->inputs[i].id];
            ks_node *output = &nodes[pass->outputs[i].id];
            input->lasting |= input->constant && !stage->constant;
            output->constant = stage->constant;
            output->lasting = stage->constant && output->last_use == graph->stage_count;
        }
    }
}

static void release_finished(ks_graph *graph, const ks_resource ports[], int index)
{
    for (int i = 0; i < KS_MAX_PORTS; i++) {
        const ks_node *node = &graph->nodes[ports[i].id];
        if (node->block && !node->lasting && node->last_use == index)
            ks_pool_release(node->block);
    }
}

static ks_status sweep_forward(ks_graph *graph)
{
    const ks_executor *executor = graph->executor;
    for (int id = 1; id < graph->node_count; id++) {
        ks_node *node = &graph->nodes[id];
        if (node->needed && node->role != KS_TRANSIENT && node->role != KS_OUTPUT)
            KS_TRY(executor->place(graph, node));
    }
    for (int index = 0, released = 0; index < graph->stage_count; index++) {
        ks_stage *stage = &graph->stages[index];
        if (!stage->needed) {
            released++;
            continue;
        }
        for (int i = 0; i < KS_MAX_PORTS; i++)
            if (stage->pass.outputs[i].id)
                KS_TRY(executor->place(graph, &graph->nodes[stage->pass.outputs[i].id]));
        stage->joined = executor == &ks_gl_executor && stage->may_join && stage[1].needed &&
                        stage[1].constant == stage->constant;
        if (stage->joined)
            continue;
        KS_TRY(executor->prepare(graph, stage));
        for (; released <= index; released++) {
            release_finished(graph, graph->stages[released].pass.inputs, released);
            release_finished(graph, graph->stages[released].pass.outputs, released);
        }
    }
    return KS_OK;
}

static ks_status reserve_timings(ks_graph *graph)
{
    if (!graph->context->options.profile || graph->on_host)
        return KS_OK;
    /* Each pass or step, each transfer, and a mark for the end. */
    const int most = graph->stage_count + graph->step_count + graph->node_count + 1;
    graph->timings = ks_alloc(graph->context, most, sizeof(ks_timing));
    if (!graph->timings)
        return KS_ERROR_MEMORY;
    return graph->executor == &ks_gl_executor ? ks_gl_reserve_marks(graph->context, most) : KS_OK;
}

static ks_status plan_on(ks_graph *graph, const ks_executor *executor)
{
    graph->executor = executor;
    KS_TRY(sweep_forward(graph));
    if (executor == &ks_gl_executor)
        KS_TRY(ks_graph_plan_transfers(graph));
    return reserve_timings(graph);
}

ks_status ks_context_open_gl(ks_context *context)
{
    if (ks_gl_is_lost(context) && !ks_gl_is_adopted(context)) {
        context->experience->no_gpu = true;
        ks_context_release_cache(context);
        if (!ks_pool_has_gl_storage(context))
            ks_gl_close(context);
    }
    return ks_gl_open(context, false);
}

static ks_status plan_on_gl(ks_graph *graph)
{
    KS_TRY(ks_context_open_gl(graph->context));
    KS_TRY(ks_gl_enter(graph->context));
    return ks_gl_leave(graph->context, plan_on(graph, &ks_gl_executor));
}

static bool uses_textures(const ks_graph *graph)
{
    for (int id = 1; id < graph->node_count; id++)
        if (graph->nodes[id].texture)
            return true;
    return false;
}

/* The label of a needed pass that has no CPU function, or NULL. */
static const char *find_shader_pass(const ks_graph *graph)
{
    for (int i = 0; i < graph->stage_count; i++) {
        const ks_stage *stage = &graph->stages[i];
        bool has_cpu = false;
        for (int isa = 0; isa < KS_ISA_COUNT; isa++)
            has_cpu |= stage->pass.kernel->cpu[isa] != NULL;
        if (stage->needed && !has_cpu)
            return ks_stage_label(stage);
    }
    return NULL;
}

/* `auto` leaves to the CPU whatever OpenGL cannot take; a guard, only what the driver gets wrong.
 */
static ks_status prefer_gl(ks_graph *graph)
{
    const bool automatic = graph->estimate.kind != 0;
    const double start = omp_get_wtime();
    const ks_status status = plan_on_gl(graph);
    ks_choice_planned(graph, status == KS_OK, omp_get_wtime() - start);
    if (status == KS_OK || status == KS_CANCELLED || !(automatic || graph->distrusted))
        return status;
    ks_log(graph->context, KS_LOG_INFO, "using the CPU: %s", graph->context->message);
    ks_graph_unplan(graph);
    graph->status = KS_OK;
    return plan_on(graph, &ks_cpu_executor);
}

static ks_status plan_on_chosen_device(ks_graph *graph)
{
    ks_context *context = graph->context;
    const ks_device device = graph->on_host ? KS_DEVICE_CPU : context->options.device;
    if (uses_textures(graph) && device == KS_DEVICE_CPU)
        return ks_fail(context, KS_ERROR_ARGUMENT, "a graph with textures cannot run on the CPU");
    const char *shader = find_shader_pass(graph);
    if (shader && device == KS_DEVICE_CPU)
        return ks_fail(context, KS_ERROR_ARGUMENT, "the shader %s cannot run on the CPU", shader);
    graph->guarded = context->guards_gl;
    if (uses_textures(graph) || shader)
        return plan_on_gl(graph);
    if (device == KS_DEVICE_GL)
        return prefer_gl(graph);
    if (device == KS_DEVICE_AUTO) {
        graph->guarded = true;
        ks_choice_estimate(graph);
    }
    return ks_choice_takes_gl(graph) ? prefer_gl(graph) : plan_on(graph, &ks_cpu_executor);
}

static ks_status finish_plan(ks_graph *graph, ks_status status)
{
    if (ks_graph_check(graph, status))
        ks_pool_trim(graph->context);
    else
        ks_graph_unplan(graph);
    graph->rebound = graph->constants_stale = true;
    return ks_graph_status(graph);
}

ks_status ks_graph_plan(ks_graph *graph)
{
    const ks_callbacks *callbacks = &graph->context->callbacks;
    if (callbacks->graph_built && graph->status == KS_OK && !graph->executor && !graph->on_host)
        callbacks->graph_built(callbacks->user, graph);
    if (graph->status != KS_OK || graph->executor)
        return ks_graph_status(graph);
    sweep_backward(graph);
    find_constants(graph);
    ks_gl_hold(graph->context);
    const ks_status status = finish_plan(graph, plan_on_chosen_device(graph));
    ks_gl_let_go(graph->context);
    return status;
}

ks_status ks_graph_replan(ks_graph *graph, ks_device device)
{
    ks_graph_unplan(graph);
    return finish_plan(graph, device == KS_DEVICE_GL ? prefer_gl(graph)
                                                     : plan_on(graph, &ks_cpu_executor));
}

ks_status ks_graph_needs_shader(ks_graph *graph, const char *file, bool *needs)
{
    graph->sought = file;
    sweep_backward(graph);
    KS_TRY(plan_on_gl(graph));
    *needs = graph->found;
    return KS_OK;
}

static ks_type first_input_type(const ks_graph *graph)
{
    int id = 1;
    while (id + 1 < graph->node_count && graph->nodes[id].role != KS_INPUT)
        id++;
    return graph->nodes[id].shape.type;
}

bool ks_graph_admit(ks_graph *graph, const char *file)
{
    ks_context *context = graph->context;
    if (graph->sought)
        graph->found |= strcmp(file, graph->sought) == 0;
    else if (graph->guarded && graph->status == KS_OK && !ks_gl_device(context)->software)
        graph->distrusted =
            !ks_graph_check(graph, context->check_shader(context, file, first_input_type(graph)));
    return graph->status == KS_OK && !graph->sought;
}

void ks_graph_unplan(ks_graph *graph)
{
    for (ks_node *node = graph->nodes + 1; node < graph->nodes + graph->node_count; node++) {
        for (int i = 0; i < KS_COUNT(node->transfers); i++) {
            ks_transfer_destroy(node->transfers[i]);
            node->transfers[i] = NULL;
        }
        node->block = NULL;
    }
    ks_pool_disown(graph->context, graph);
    graph->in_turns = false;
    graph->turn = 0;
    for (int i = 0; i < graph->step_count; i++)
        ks_gl_release(graph->steps[i].command);
    graph->step_count = 0;
    ks_free(graph->timings);
    graph->timings = NULL;
    graph->executor = NULL;
}

ks_device ks_graph_device(const ks_graph *graph)
{
    return graph->executor ? graph->executor->device : KS_DEVICE_AUTO;
}
