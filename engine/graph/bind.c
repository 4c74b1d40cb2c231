/* The caller's images and textures, as a graph's inputs and outputs. */
#include "graph/graph.h"

static ks_resource add_input(ks_graph *graph, const char *name, const ks_image *image)
{
    const ks_node node = {name, image->shape, KS_INPUT, .written = true, .image = *image};
    return ks_graph_add_node(graph, &node);
}

/* An input's own mask is the resource after it. */
ks_resource ks_graph_input(ks_graph *graph, const char *name, const ks_image *image)
{
    if (!ks_graph_is_open(graph) ||
        !ks_graph_check(graph, ks_image_check(graph->context, image, name)))
        return KS_NO_RESOURCE;
    const ks_resource input = add_input(graph, name, image);
    if (image->mask) {
        const ks_image mask = ks_image_mask(image);
        ks_graph_set_mask(graph, input, add_input(graph, "mask", &mask));
    }
    return input;
}

static ks_status check_shape(ks_graph *graph, const ks_node *node, ks_shape given)
{
    if (ks_shape_equal(node->shape, given))
        return KS_OK;
    return ks_fail(graph->context, KS_ERROR_ARGUMENT, "the image for '%s' must be %s, not %s",
                   node->name, ks_shape_describe(node->shape).text, ks_shape_describe(given).text);
}

static ks_status find_result(ks_graph *graph, ks_resource resource, ks_node **result)
{
    ks_node *node = *result = ks_graph_find(graph, resource);
    if (!node)
        return KS_ERROR_ARGUMENT;
    if (node->role == KS_TRANSIENT && node->written)
        return KS_OK;
    return ks_fail(graph->context, KS_ERROR_ARGUMENT,
                   "'%s' is not the result of a pass, or is an output already: copy it with "
                   "ks_graph_convert()",
                   node->name);
}

static ks_status bind_output(ks_graph *graph, ks_resource resource, const ks_image *image)
{
    ks_node *node;
    KS_TRY(find_result(graph, resource, &node));
    KS_TRY(ks_image_check(graph->context, image, node->name));
    KS_TRY(check_shape(graph, node, image->shape));
    node->role = KS_OUTPUT;
    node->image = *image;
    return KS_OK;
}

void ks_graph_output(ks_graph *graph, ks_resource resource, const ks_image *image)
{
    if (ks_graph_is_open(graph))
        ks_graph_check(graph, bind_output(graph, resource, image));
}

static ks_status describe_texture(ks_context *context, unsigned name, ks_gl_object *texture)
{
    if (!ks_gl_is_adopted(context))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "textures need the caller's OpenGL context: call ks_context_adopt_gl()");
    KS_TRY(ks_gl_enter(context));
    return ks_gl_leave(context, ks_gl_describe_texture(context, name, texture));
}

/* A texture of four channels also serves a result of three. */
static ks_status fit_texture(ks_graph *graph, const ks_node *node, ks_gl_object *texture)
{
    if (node->shape.channels == 3 && texture->shape.channels == 4)
        texture->shape.channels = 3;
    return check_shape(graph, node, texture->shape);
}

static ks_status attach_texture(ks_graph *graph, ks_node *node, const ks_gl_object *texture)
{
    node->texture = ks_alloc(graph->context, 1, sizeof *texture);
    if (!node->texture)
        return KS_ERROR_MEMORY;
    *node->texture = *texture;
    return KS_OK;
}

ks_resource ks_graph_input_object(ks_graph *graph, const char *name, const ks_gl_object *texture)
{
    const ks_resource input = add_input(graph, name, &(ks_image){texture->shape});
    if (input.id)
        ks_graph_check(graph, attach_texture(graph, &graph->nodes[input.id], texture));
    return input;
}

ks_resource ks_graph_input_texture(ks_graph *graph, const char *name, unsigned texture_name)
{
    ks_gl_object texture = {0};
    if (!ks_graph_is_open(graph) ||
        !ks_graph_check(graph, describe_texture(graph->context, texture_name, &texture)))
        return KS_NO_RESOURCE;
    return ks_graph_input_object(graph, name, &texture);
}

ks_status ks_graph_output_object(ks_graph *graph, ks_resource resource, ks_gl_object texture)
{
    ks_node *node;
    KS_TRY(find_result(graph, resource, &node));
    if (node->is_buffer)
        return ks_fail(graph->context, KS_ERROR_ARGUMENT,
                       "'%s' is a list of numbers, not a texture", node->name);
    KS_TRY(fit_texture(graph, node, &texture));
    node->role = KS_OUTPUT;
    return attach_texture(graph, node, &texture);
}

void ks_graph_output_texture(ks_graph *graph, ks_resource resource, unsigned texture)
{
    ks_gl_object object = {0};
    if (ks_graph_is_open(graph) &&
        ks_graph_check(graph, describe_texture(graph->context, texture, &object)))
        ks_graph_check(graph, ks_graph_output_object(graph, resource, object));
}

static ks_status find_bound(ks_graph *graph, ks_resource resource, bool texture, ks_node **bound)
{
    KS_TRY(ks_graph_status(graph));
    ks_node *node = *bound = ks_graph_find(graph, resource);
    if (!node)
        return KS_ERROR_ARGUMENT;
    if ((node->role != KS_INPUT && node->role != KS_OUTPUT) || (node->texture != NULL) != texture)
        return ks_fail(graph->context, KS_ERROR_ARGUMENT, "'%s' is not bound to %s", node->name,
                       texture ? "a texture" : "a host image");
    graph->rebound = true;
    graph->constants_stale |= node->held;
    return KS_OK;
}

/* An input that says nothing of its channels is taken to be like the first. */
static ks_status check_meaning(ks_graph *graph, const ks_node *node, ks_shape given)
{
    given.meaning = ks_meaning_overruled(node->shape.meaning, given.meaning);
    if (node->role != KS_INPUT || ks_shape_identical(node->shape, given))
        return KS_OK;
    return ks_fail(graph->context, KS_ERROR_ARGUMENT,
                   "the image for '%s' must be %s, and measured by the same channel as the first",
                   node->name, ks_meaning_name(node->shape));
}

ks_status ks_graph_rebind(ks_graph *graph, ks_resource resource, const ks_image *image)
{
    ks_node *node;
    KS_TRY(find_bound(graph, resource, false, &node));
    KS_TRY(ks_image_check(graph->context, image, node->name));
    KS_TRY(check_shape(graph, node, image->shape));
    KS_TRY(check_meaning(graph, node, image->shape));
    if (!image->mask != !node->image.mask)
        return ks_fail(graph->context, KS_ERROR_ARGUMENT,
                       "the image for '%s' must %s a mask, "
                       "like the first",
                       node->name, image->mask ? "not have" : "have");
    node->image = *image;
    if (node->role == KS_INPUT && image->mask)
        node[1].image = ks_image_mask(image);
    return KS_OK;
}

ks_status ks_graph_rebind_object(ks_graph *graph, ks_resource resource, ks_gl_object texture)
{
    ks_node *node;
    KS_TRY(find_bound(graph, resource, true, &node));
    KS_TRY(fit_texture(graph, node, &texture));
    if (texture.normalised != node->texture->normalised)
        return ks_fail(graph->context, KS_ERROR_ARGUMENT,
                       "the texture for '%s' must have the format of the first", node->name);
    *node->texture = texture;
    return KS_OK;
}

ks_status ks_graph_rebind_texture(ks_graph *graph, ks_resource resource, unsigned name)
{
    ks_gl_object texture = {0};
    KS_TRY(ks_graph_status(graph));
    KS_TRY(describe_texture(graph->context, name, &texture));
    return ks_graph_rebind_object(graph, resource, texture);
}

void ks_graph_hold(ks_graph *graph, ks_resource input)
{
    if (!ks_graph_is_open(graph))
        return;
    ks_node *node = ks_graph_find(graph, input);
    if (!node || node->role != KS_INPUT) {
        ks_graph_fail(graph, KS_ERROR_ARGUMENT, "only an input can be held");
        return;
    }
    node->held = true;
    if (node->image.mask)
        node[1].held = true;
}

static bool share_storage(const ks_node *a, const ks_node *b)
{
    if (a->texture && b->texture)
        return a->texture->name == b->texture->name;
    return ks_images_overlap(&a->image, &b->image);
}

/* Checked before a run rather than at each rebinding, so that two images can swap places. */
ks_status ks_graph_check_bindings(ks_graph *graph)
{
    const ks_node *end = graph->nodes + graph->node_count;
    for (const ks_node *output = graph->nodes + 1; output < end; output++) {
        if (output->role != KS_OUTPUT)
            continue;
        for (const ks_node *other = graph->nodes + 1; other < end; other++)
            if (other != output && (other->role == KS_INPUT || other->role == KS_OUTPUT) &&
                share_storage(output, other))
                return ks_fail(graph->context, KS_ERROR_ARGUMENT,
                               "the output '%s' overlaps '%s': give it memory of its own",
                               output->name, other->name);
    }
    return KS_OK;
}
