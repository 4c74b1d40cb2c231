/* Creating a graph and declaring its resources and passes. */
#include "graph/graph.h"

#include <string.h>

ks_status ks_graph_create(ks_context *context, ks_graph **created)
{
    ks_graph *graph = *created = ks_alloc_zeroed(context, 1, sizeof *graph);
    if (!graph)
        return KS_ERROR_MEMORY;
    graph->context = context;
    graph->nodes = ks_alloc_zeroed(context, 16, sizeof(ks_node));
    graph->node_count = 1;
    if (graph->nodes)
        return KS_OK;
    ks_free(graph);
    *created = NULL;
    return KS_ERROR_MEMORY;
}

ks_status ks_graph_create_on_host(ks_context *context, ks_graph **graph)
{
    KS_TRY(ks_graph_create(context, graph));
    (*graph)->on_host = true;
    return KS_OK;
}

void ks_graph_destroy(ks_graph *graph)
{
    if (!graph)
        return;
    ks_graph_unplan(graph);
    for (int id = 1; id < graph->node_count; id++) {
        ks_free(graph->nodes[id].texture);
        ks_free((void *)graph->nodes[id].table.key);
    }
    for (int i = 0; i < graph->stage_count; i++)
        ks_free((void *)graph->stages[i].pass.params);
    ks_free(graph->nodes);
    ks_free(graph->stages);
    ks_free(graph->steps);
    ks_free(graph);
}

ks_context *ks_graph_context(const ks_graph *graph)
{
    return graph->context;
}

ks_status ks_graph_status(const ks_graph *graph)
{
    if (graph->status == KS_OK)
        return KS_OK;
    return ks_fail(graph->context, graph->status, "%s", graph->message);
}

bool ks_graph_check(ks_graph *graph, ks_status status)
{
    if (status != KS_OK && graph->status == KS_OK) {
        graph->status = status;
        memcpy(graph->message, graph->context->message, sizeof graph->message);
    }
    return status == KS_OK;
}

ks_resource ks_graph_fail(ks_graph *graph, ks_status status, const char *format, ...)
{
    if (graph->status == KS_OK) {
        va_list values;
        va_start(values, format);
        ks_graph_check(graph, ks_fail_with(graph->context, status, format, values));
        va_end(values);
    }
    return KS_NO_RESOURCE;
}

bool ks_graph_is_open(ks_graph *graph)
{
    if (graph->executor)
        ks_graph_fail(graph, KS_ERROR_ARGUMENT, "nothing can be added to a planned graph");
    return graph->status == KS_OK;
}

bool ks_graph_accepts(ks_graph *graph, const ks_option_table *table, const void *options)
{
    return ks_graph_is_open(graph) &&
           ks_graph_check(graph, ks_options_check(graph->context, table, options));
}

ks_node *ks_graph_find(ks_graph *graph, ks_resource resource)
{
    if (resource.id > 0 && resource.id < graph->node_count &&
        ks_shape_equal(resource.shape, graph->nodes[resource.id].shape))
        return &graph->nodes[resource.id];
    ks_fail(graph->context, KS_ERROR_ARGUMENT, "the resource does not belong to this graph");
    return NULL;
}

/* A copy that lives as long as the graph; NULL for no bytes. */
static void *keep(ks_graph *graph, const void *bytes, size_t size)
{
    void *copy = size ? ks_alloc(graph->context, 1, size) : NULL;
    if (copy)
        memcpy(copy, bytes, size);
    else if (size)
        ks_graph_check(graph, KS_ERROR_MEMORY);
    return copy;
}

ks_resource ks_graph_add_node(ks_graph *graph, const ks_node *node)
{
    ks_context *context = graph->context;
    if (graph->status != KS_OK ||
        !ks_graph_check(graph, ks_shape_check(context, node->shape, node->name)))
        return KS_NO_RESOURCE;
    ks_node *nodes = ks_grow(context, graph->nodes, graph->node_count + 1, sizeof *nodes);
    if (!nodes) {
        ks_graph_check(graph, KS_ERROR_MEMORY);
        return KS_NO_RESOURCE;
    }
    graph->nodes = nodes;
    nodes[graph->node_count] = *node;
    return (ks_resource){graph->node_count++, node->shape};
}

static ks_resource declare(ks_graph *graph, const ks_node *node)
{
    return ks_graph_is_open(graph) ? ks_graph_add_node(graph, node) : KS_NO_RESOURCE;
}

ks_resource ks_graph_image(ks_graph *graph, const char *name, ks_shape shape)
{
    return declare(graph, &(ks_node){name, shape});
}

ks_resource ks_graph_buffer(ks_graph *graph, const char *name, ks_shape shape)
{
    return declare(graph, &(ks_node){name, shape, .is_buffer = true});
}

ks_resource ks_graph_add_table(ks_graph *graph, const ks_table *table)
{
    uint64_t content = ks_hash(KS_HASH_SEED, table->key, table->key_size);
    content = ks_hash(content, &table->fill, sizeof table->fill);
    content = ks_hash(content, &table->shape, sizeof table->shape);
    content = ks_hash(content, &table->buffer, sizeof table->buffer);
    for (int id = 1; id < graph->node_count; id++)
        if (graph->nodes[id].content == content)
            return (ks_resource){id, table->shape};

    const ks_node node = {table->name,   table->shape,    KS_TABLE,
                          table->buffer, .written = true, .content = content};
    const ks_resource resource = ks_graph_add_node(graph, &node);
    if (resource.id) {
        graph->nodes[resource.id].table = *table;
        graph->nodes[resource.id].table.key = keep(graph, table->key, table->key_size);
    }
    return resource;
}

ks_resource ks_graph_table(ks_graph *graph, const ks_table *table)
{
    return ks_graph_is_open(graph) ? ks_graph_add_table(graph, table) : KS_NO_RESOURCE;
}

ks_resource ks_graph_history(ks_graph *graph, const char *name, ks_resource resource)
{
    const ks_node *source = ks_graph_is_open(graph) ? ks_graph_find(graph, resource) : NULL;
    if (!source) {
        ks_graph_check(graph, KS_ERROR_ARGUMENT);
        return KS_NO_RESOURCE;
    }
    const ks_node node = {
        name, source->shape, KS_HISTORY, source->is_buffer, .written = true, .source = resource.id};
    const ks_resource history = declare(graph, &node);
    const ks_resource mask = ks_graph_mask(graph, resource);
    if (mask.id)
        ks_graph_set_mask(graph, history, ks_graph_history(graph, "mask", mask));
    return history;
}

ks_resource ks_graph_mask(const ks_graph *graph, ks_resource resource)
{
    const int id =
        resource.id > 0 && resource.id < graph->node_count ? graph->nodes[resource.id].mask : 0;
    return (ks_resource){id, graph->nodes[id].shape};
}

void ks_graph_set_mask(ks_graph *graph, ks_resource resource, ks_resource mask)
{
    if (ks_graph_is_open(graph) && resource.id)
        graph->nodes[resource.id].mask = mask.id;
}

static ks_status check_port(ks_graph *graph, const ks_kernel *kernel, const ks_port *port,
                            ks_resource resource, bool is_output)
{
    ks_context *context = graph->context;
    if (!resource.id && (!port->name || port->optional))
        return KS_OK;
    if (!resource.id || !port->name)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s was given the wrong number of images",
                       kernel->name);
    ks_node *node = ks_graph_find(graph, resource);
    if (!node)
        return KS_ERROR_ARGUMENT;
    if (!(port->types & KS_TYPE(node->shape.type)))
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s cannot take %s samples as its %s",
                       kernel->name, ks_type_name(node->shape.type), port->name);
    if (node->written == is_output)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       is_output ? "%s writes '%s', which has a writer already"
                                 : "%s reads '%s' before any pass has written it",
                       kernel->name, node->name);
    node->written = true;
    return KS_OK;
}

static ks_status append_pass(ks_graph *graph, const ks_pass *pass)
{
    const ks_kernel *kernel = pass->kernel;
    for (int i = 0; i < KS_MAX_PORTS; i++)
        KS_TRY(check_port(graph, kernel, &kernel->inputs[i], pass->inputs[i], false));
    for (int i = 0; i < KS_MAX_PORTS; i++)
        KS_TRY(check_port(graph, kernel, &kernel->outputs[i], pass->outputs[i], true));

    ks_stage *stages =
        ks_grow(graph->context, graph->stages, graph->stage_count + 1, sizeof *stages);
    if (!stages)
        return KS_ERROR_MEMORY;
    graph->stages = stages;
    ks_stage *stage = &stages[graph->stage_count++];
    *stage = (ks_stage){*pass};
    stage->pass.params = keep(graph, pass->params, kernel->params_size + pass->params_size);
    return KS_OK;
}

ks_resource ks_graph_apply(ks_graph *graph, const ks_pass *pass, ks_shape shape)
{
    ks_pass completed = *pass;
    completed.outputs[0] = ks_graph_image(graph, pass->kernel->outputs[0].name, shape);
    ks_graph_add_pass(graph, &completed);
    return completed.outputs[0];
}

void ks_graph_add_pass(ks_graph *graph, const ks_pass *pass)
{
    if (ks_graph_is_open(graph))
        ks_graph_check(graph, append_pass(graph, pass));
}

void ks_graph_join_passes(ks_graph *graph, int count)
{
    for (int back = 2; back <= count && ks_graph_is_open(graph); back++)
        graph->stages[graph->stage_count - back].may_join = true;
}
