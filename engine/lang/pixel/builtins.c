/* What a program borrows from its graph: the engine's operations as stages of a pipe, and the last
 * frame. An operation cuts the program in two: what feeds it becomes a pass of its own. */
#include "core/text.h"
#include "graph/recipe.h"
#include "lang/pixel/pixel.h"

ks_graph *ks_pixel_graph(frame *f, const char *what)
{
    if (f->is_repeated)
        ks_unit_error(f->unit, "a function that converge() repeats cannot use %s", what);
    f->lowering->borrowed = what;
    if (!f->lowering->graph)
        ks_unit_error(f->unit, "%s needs the engine, so stand-alone code cannot use it", what);
    return f->lowering->graph;
}

/* The engine's error about an operation is reported at its place in the source. */
static void check(frame *f, ks_status status)
{
    if (status == KS_ERROR_MEMORY)
        ks_unit_check(f->unit, status);
    if (status != KS_OK)
        ks_unit_error(f->unit, "%s", ks_context_message(f->unit->context));
}

/* The first, if none has it. */
static int table_with(const ks_operation *operation, const char *name)
{
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++)
        for (int row = 0; row < operation->options[i]->count; row++)
            if (strcmp(operation->options[i]->options[row].name, name) == 0)
                return i;
    return 0;
}

static void set_option(frame *f, const ks_operation *operation, void *const options[],
                       const syntax *node)
{
    f->unit->position = node->position;
    if (node->kind != SYNTAX_ASSIGN)
        ks_unit_error(f->unit, "expected an option, such as levels = 3");
    if (!operation->options[0])
        ks_unit_error(f->unit, "%s has no options", operation->name);
    char name[64];
    const char *text;
    ks_format(name, sizeof name, "%s", ks_child(node, 0)->text);
    for (char *letter = name; (letter = strchr(letter, '_'));)
        *letter = '-';
    const syntax *given = ks_child(node, 1);
    if (given->kind == SYNTAX_NAME && !ks_pixel_find(f, given->text) &&
        ks_find_parameter(f->lowering->info, given->text) < 0) {
        text = given->text;
    } else {
        const ir_number number = ks_pixel_number(f, ks_pixel_evaluate(f, given));
        double constant;
        ks_lower_fix_parameters(f->lowering, number.real);
        if (!ks_number_constant(number, &constant))
            ks_unit_error(f->unit, "expected a constant or a parameter");
        char digits[64];
        ks_format(digits, sizeof digits, "%.17g", constant);
        text = ks_unit_format(f->unit, "%s", digits);
    }
    const int table = table_with(operation, name);
    check(f,
          ks_options_set(f->unit->context, operation->options[table], options[table], name, text));
}

ks_resource ks_pixel_resource(frame *f, const char *name, const value *image)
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

const picture *ks_picture_of_resource(frame *f, const char *name, ks_resource resource)
{
    check(f, ks_graph_status(f->lowering->graph));
    const ks_graph_array array = {ks_array_type_of(resource.shape), resource};
    return ks_picture_of_input(f->unit, ks_lower_buffer(f->unit, name, array));
}

/* A program has no stacks to show to `start`. */
static bool is_stage(const ks_operation *operation)
{
    return operation->recipe && (!operation->start || operation->may_skip_start);
}

static const ks_operation *find_operation(frame *f, const syntax *stage)
{
    const ks_operation *named = ks_find_operation(stage->text);
    if (named && is_stage(named))
        return named;
    ir_text known = {0};
    for (const ks_operation *const *operation = ks_operations; *operation; operation++)
        if (is_stage(*operation))
            ks_text_add(f->unit, &known, "%s%s", known.length ? ", " : "", (*operation)->name);
    ks_unit_error(f->unit, "'%.32s' is neither a function of this program nor one of %s",
                  stage->text, ks_text_of(&known));
}

/* Optional inputs may be left off the end. */
static void bind_inputs(frame *f, const ks_operation *operation, const ir_list *arguments,
                        ks_resource inputs[])
{
    const ks_input_port *ports = operation->inputs;
    const int position = f->unit->position;
    int least = 0;
    int most = 0;
    for (; most < KS_MAX_OPERANDS && ports[most].name && ports[most].kind != KS_INPUT_SURVEYED;
         most++)
        least = ports[most].optional ? least : most + 1;
    if (arguments->count < least || arguments->count > most)
        ks_unit_error(f->unit, "expected %d image(s) for %s", least, operation->name);
    for (int i = 0; i < arguments->count; i++) {
        inputs[i] = ks_pixel_resource(f, operation->name, arguments->items[i]);
        f->unit->position = position;
        if (ports[i].channels && ports[i].channels != inputs[i].shape.channels)
            ks_unit_error(f->unit, "expected %d channel(s) for the %s of %s, not %d",
                          ports[i].channels, ports[i].name, operation->name,
                          inputs[i].shape.channels);
    }
}

/* Where the type of a result is free, it is that of the first input. */
static void add_task(frame *f, const ks_operation *operation, void *const options[],
                     const ks_resource inputs[], ks_resource results[])
{
    ks_task *task;
    check(f, ks_task_create(f->unit->context, operation, (const void *const *)options, &task));
    task->judged = false;
    for (int i = 0; i < KS_MAX_OPERANDS && operation->outputs[i].name; i++) {
        task->results[i].wanted = i == 0 || !operation->outputs[i].optional;
        if (operation->outputs[i].any_type)
            task->results[i].type = (int)inputs[0].shape.type;
    }
    ks_graph_task(f->lowering->graph, task, inputs, results);
    f->lowering->remembers |= task->remembers;
    ks_task_destroy(task);
}

ir_list ks_pixel_operation(frame *f, const syntax *stage, const ir_list *arguments)
{
    const ks_operation *operation = find_operation(f, stage);
    ks_pixel_graph(f, operation->name);
    void *options[KS_OPERATION_TABLES] = {0};
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++) {
        options[i] = ks_unit_alloc(f->unit, 1, operation->options[i]->struct_size);
        ks_options_reset(operation->options[i], options[i]);
    }
    for (int i = 0; i < stage->items.count; i++)
        set_option(f, operation, options, ks_child(stage, i));
    f->unit->position = stage->position;
    ks_resource inputs[KS_MAX_OPERANDS] = {0};
    ks_resource results[KS_MAX_OPERANDS];
    bind_inputs(f, operation, arguments, inputs);
    add_task(f, operation, options, inputs, results);
    ir_list images = {0};
    for (int i = 0; i < KS_MAX_OPERANDS && operation->outputs[i].name; i++)
        if (i == 0 || !operation->outputs[i].optional)
            ks_list_add(f->unit, &images,
                        ks_pixel_image(f, ks_picture_of_resource(f, operation->name, results[i])));
    return images;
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
    ks_graph *graph = ks_pixel_graph(f, "previous()");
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
    const picture *before =
        ks_picture_of_resource(f, "previous", ks_graph_history(graph, "previous", now));
    if (feeds_back) {
        named->last_frame = before;
        named->for_next_frame = now;
    } else if (!current->resource.id) {
        ks_pixel_remember(f, current, before, now);
    }
    return ks_pixel_image(f, before);
}
