/* The plan: a backward sweep drops unused passes and finds last uses, then a forward sweep takes
 * storage from the pool and has the device prepare each pass. */
#include "graph/graph.h"

/* What `auto` assumes of a GPU. These are cautious guesses, not measurements. */
#define GL_START_NANOSECONDS 250e6 /* a context, and compiling a job's shaders */
#define GL_RUN_NANOSECONDS 200e3
#define GL_TRANSFER_NANOSECONDS_PER_BYTE 0.2
#define GL_SPEEDUP_OVER_ONE_CORE 30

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
    return reserve_timings(graph);
}

static ks_status plan_on_gl(ks_graph *graph)
{
    KS_TRY(ks_gl_open(graph->context, false));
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

static bool gpu_repays(const ks_graph *graph)
{
    double work = 0;
    for (int i = 0; i < graph->stage_count; i++)
        work += graph->stages[i].needed ? graph->stages[i].pass.cpu_nanoseconds : 0;
    double on_gl = GL_RUN_NANOSECONDS + work / GL_SPEEDUP_OVER_ONE_CORE;
    on_gl += graph->context->gl ? 0 : GL_START_NANOSECONDS / ks_max(graph->expected_runs, 1);
    for (int id = 1; id < graph->node_count; id++) {
        const ks_node *node = &graph->nodes[id];
        if (node->role == KS_INPUT || node->role == KS_OUTPUT)
            on_gl += (double)ks_shape_bytes(node->shape) * GL_TRANSFER_NANOSECONDS_PER_BYTE;
    }
    return on_gl < work / ks_context_threads(graph->context);
}

bool ks_context_has_gpu(ks_context *context)
{
    if (!context->no_hardware_gl)
        context->no_hardware_gl =
            ks_gl_open(context, true) != KS_OK || ks_gl_device(context)->software;
    return !context->no_hardware_gl;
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
    if (uses_textures(graph) || shader || device == KS_DEVICE_GL)
        return plan_on_gl(graph);
    if (device == KS_DEVICE_AUTO && gpu_repays(graph) && ks_context_has_gpu(context)) {
        if (plan_on_gl(graph) == KS_OK)
            return KS_OK;
        ks_log(context, KS_LOG_INFO, "using the CPU: %s", context->message);
        ks_graph_unplan(graph);
        graph->status = KS_OK;
    }
    return plan_on(graph, &ks_cpu_executor);
}

ks_status ks_graph_plan(ks_graph *graph)
{
    if (graph->status != KS_OK || graph->executor)
        return ks_graph_status(graph);
    sweep_backward(graph);
    find_constants(graph);
    if (ks_graph_check(graph, plan_on_chosen_device(graph)))
        ks_pool_trim(graph->context);
    else
        ks_graph_unplan(graph);
    graph->rebound = graph->constants_stale = true;
    return ks_graph_status(graph);
}

void ks_graph_unplan(ks_graph *graph)
{
    ks_graph_drop_staging(graph);
    ks_pool_disown(graph->context, graph);
    for (int id = 1; id < graph->node_count; id++)
        graph->nodes[id].block = NULL;
    for (int i = 0; i < graph->step_count; i++)
        ks_free(graph->steps[i].command);
    graph->step_count = 0;
    ks_free(graph->timings);
    graph->timings = NULL;
    graph->executor = NULL;
}

ks_device ks_graph_device(const ks_graph *graph)
{
    return graph->executor ? graph->executor->device : KS_DEVICE_AUTO;
}
