/* What a program borrows from its graph: the engine's operations as stages of a pipe, and the last
 * frame. An operation cuts the program in two: what feeds it becomes a pass of its own. */
#include "core/text.h"
#include "graph/recipe.h"
#include "lang/pixel/pixel.h"

#include <kasane/denoise.h>
#include <kasane/stereo.h>
#include <kasane/wavelet.h>

typedef struct operation {
    const char *name;
    int input_count;
    const ks_option_table *table;
    ks_resource (*add)(ks_graph *graph, const ks_resource inputs[], const void *options);
} operation;

static ks_resource add_denoise(ks_graph *graph, const ks_resource inputs[], const void *options)
{
    return ks_graph_denoise(graph, inputs[0], inputs[0].shape.type, options);
}

static ks_resource add_dwt(ks_graph *graph, const ks_resource inputs[], const void *options)
{
    return ks_graph_dwt(graph, inputs[0], options);
}

static ks_resource add_idwt(ks_graph *graph, const ks_resource inputs[], const void *options)
{
    return ks_graph_idwt(graph, inputs[0], inputs[0].shape.type, options);
}

static ks_resource add_stereo(ks_graph *graph, const ks_resource inputs[], const void *options)
{
    return ks_graph_stereo(graph, inputs[0], inputs[1], options).disparity;
}

static const operation operations[] = {
    {"denoise", 1, &ks_denoise_option_table, add_denoise},
    {"dwt", 1, &ks_dwt_option_table, add_dwt},
    {"idwt", 1, &ks_dwt_option_table, add_idwt},
    {"stereo", 2, &ks_stereo_option_table, add_stereo},
};

static ks_graph *graph_for(frame *f, const char *what)
{
    f->lowering->borrowed = what;
    if (!f->lowering->graph)
        ks_unit_error(f->unit, "%s needs the engine, so stand-alone code cannot use it", what);
    return f->lowering->graph;
}

/* The engine's complaint about an operation is an error at its place in the source. */
static void check(frame *f, ks_status status)
{
    if (status == KS_ERROR_MEMORY)
        ks_unit_check(f->unit, status);
    if (status != KS_OK)
        ks_unit_error(f->unit, "%s", ks_context_message(f->unit->context));
}

static void set_option(frame *f, const ks_option_table *table, void *options, const syntax *node)
{
    f->unit->position = node->position;
    if (node->kind != SYNTAX_ASSIGN)
        ks_unit_error(f->unit, "expected an option, such as levels = 3");
    char name[64];
    char text[64];
    ks_format(name, sizeof name, "%s", ks_child(node, 0)->text);
    for (char *letter = name; (letter = strchr(letter, '_'));)
        *letter = '-';
    const syntax *given = ks_child(node, 1);
    if (given->kind == SYNTAX_NAME && !ks_pixel_find(f, given->text) &&
        ks_find_parameter(f->lowering->info, given->text) < 0) {
        ks_format(text, sizeof text, "%s", given->text);
    } else {
        const ir_number number = ks_pixel_number(f, ks_pixel_evaluate(f, given));
        double constant;
        ks_lower_fix_parameters(f->lowering, number.real);
        if (!ks_number_constant(number, &constant))
            ks_unit_error(f->unit, "expected a constant or a parameter");
        ks_format(text, sizeof text, "%.17g", constant);
    }
    check(f, ks_options_set(f->unit->context, table, options, name, text));
}

static ks_resource resource_of(frame *f, const char *name, const value *image)
{
    if (image->kind != IMAGE || image->picture->element > KS_FLOAT64)
        ks_unit_error(f->unit, "expected an image for %s", name);
    if (image->picture->resource.id)
        return image->picture->resource;
    ir_stage *output = ks_picture_output(f->unit, "image", image->picture);
    ir_list outputs = {0};
    ks_list_add(f->unit, &outputs, output);
    f->lowering->add_pass(f->lowering, &outputs);
    return output->buffer->array.resource;
}

static const picture *picture_of(frame *f, const char *name, ks_resource resource)
{
    check(f, ks_graph_status(f->lowering->graph));
    const ks_graph_array array = {ks_array_type_of(resource.shape), resource};
    return ks_picture_of_input(f->unit, ks_lower_buffer(f->unit, name, array));
}

ir_list ks_pixel_operation(frame *f, const syntax *stage, const ir_list *arguments)
{
    const operation *chosen = operations;
    while (chosen < operations + KS_COUNT(operations) && !ks_named(stage, chosen->name))
        chosen++;
    if (chosen == operations + KS_COUNT(operations))
        ks_unit_error(
            f->unit,
            "expected a function of this program, or denoise, dwt, idwt or stereo, not '%s'",
            stage->text);
    ks_graph *graph = graph_for(f, chosen->name);
    if (arguments->count != chosen->input_count)
        ks_unit_error(f->unit, "expected %d image(s) for %s", chosen->input_count, chosen->name);
    void *options = ks_unit_alloc(f->unit, 1, chosen->table->struct_size);
    ks_options_reset(chosen->table, options);
    for (int i = 0; i < stage->items.count; i++)
        set_option(f, chosen->table, options, ks_child(stage, i));
    ks_resource inputs[2];
    for (int i = 0; i < arguments->count; i++) {
        f->unit->position = stage->position;
        inputs[i] = resource_of(f, chosen->name, arguments->items[i]);
    }
    f->unit->position = stage->position;
    ir_list results = {0};
    ks_list_add(
        f->unit, &results,
        ks_pixel_image(f, picture_of(f, chosen->name, chosen->add(graph, inputs, options))));
    return results;
}

void ks_pixel_remember(frame *f, const picture *current, const picture *like, ks_resource target)
{
    if (current->index[0]->extent != like->index[0]->extent ||
        current->index[1]->extent != like->index[1]->extent)
        ks_unit_error(f->unit, "expected an image to keep its size for previous()");
    picture kept =
        *ks_picture_as(f->unit, current, like->element, like->bands == 1 && !like->alpha);
    kept.bands = like->bands;
    kept.alpha = like->alpha;
    ir_stage *state = ks_picture_output(f->unit, "kept", &kept);
    state->buffer->array.resource = target;
    ks_list_add(f->unit, &f->lowering->states, state);
}

/* Of an output, its final value in the last frame; of any other image, its value at this point. */
const value *ks_pixel_previous(frame *f, const syntax *argument)
{
    ks_graph *graph = graph_for(f, "previous()");
    f->lowering->remembers = true;
    const value *image = ks_pixel_evaluate(f, argument);
    if (image->kind != IMAGE || image->picture->element > KS_FLOAT64)
        ks_unit_error(f->unit, "expected an image");
    variable *named = argument->kind == SYNTAX_NAME ? ks_pixel_find(f, argument->text) : NULL;
    const bool feeds_back = named && named->is_output;
    if (feeds_back && named->last_frame)
        return ks_pixel_image(f, named->last_frame);
    const picture *current = image->picture;
    ks_resource now = current->resource;
    if (feeds_back || !now.id) {
        const ks_array_type type = ks_picture_output(f->unit, "kept", current)->buffer->array.type;
        now = ks_graph_image(graph, "kept", ks_array_shape(type));
    }
    const picture *before = picture_of(f, "previous", ks_graph_history(graph, "previous", now));
    if (feeds_back) {
        named->last_frame = before;
        named->for_next_frame = now;
    } else if (!current->resource.id) {
        ks_pixel_remember(f, current, before, now);
    }
    return ks_pixel_image(f, before);
}
