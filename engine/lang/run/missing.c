/* A program cannot tell missing pixels from data. In a window they repeat the edge of what is
 * known, as the outside of the image does, and they are missing again in a result of the same size.
 * In a total or a histogram any value would count, so there the caller must choose. */
#include "lang/run/operation.h"

static const char *const missing_names[] = {"auto", "nearest", "stored", NULL};

static const ks_option rows[] = {
    {"missing", KS_OPTION_CHOICE, offsetof(ks_run_options, missing), .choices = missing_names,
     .help = "what a program reads at a missing pixel: the nearest valid value, or the stored one; "
             "auto is nearest if the output can mark missing pixels"},
};

const ks_option_table ks_run_option_table = KS_OPTION_TABLE(ks_run_options, rows);

/* The state of a stack that shows an input with its holes filled. */
typedef struct filling {
    ks_task *task;
    int port;
    ks_stack *source;
    ks_buffer distances;
} filling;

static ks_missing rule_of(const ks_task *task)
{
    return ((const ks_run_options *)task->options[0])->missing;
}

static const ir_probe *probe_of(const ks_task *task)
{
    return &((const ir_findings *)task->found)->probe;
}

bool ks_missing_marks(const ks_task *task, int input, int output)
{
    const ks_array_type result = probe_of(task)->outputs[output];
    return rule_of(task) != KS_MISSING_STORED && ks_array_is_image(result) &&
           ks_shape_same_size(ks_array_shape(result), ks_bands_plane(task, input));
}

/* The first output that is wanted and cannot mark the input's holes, or -1. */
static int find_unmarked(const ks_task *task, int port)
{
    for (int i = 0; i < ks_task_program(task)->info.output_count; i++)
        if (ks_task_wants(task, i) && !ks_missing_marks(task, port, i))
            return i;
    return -1;
}

/* What a pixel with data reads lies no more steps than this from data. Filling no farther makes
 * every pixel of a tile what it is in the whole image, even under the mask. */
static int steps_to_fill(const filling *state)
{
    const ir_probe *probe = probe_of(state->task);
    const bool is_bounded = probe->is_local && find_unmarked(state->task, state->port) < 0;
    return is_bounded ? probe->reach[0] + probe->reach[1] : KS_ANY_STEPS;
}

/* A hole at the edge of the reach is filled from beyond it. */
int ks_missing_margin(const ks_task *task)
{
    ks_stack *const *views = ((const ir_views *)task->held)->filled;
    int margin = 0;
    for (int i = 0; i < ks_task_program(task)->info.input_count; i++)
        if (views[i] && views[i]->shape.masked &&
            ks_shape_same_size(ks_bands_plane(task, i), ks_bands_plane(task, task->leading)))
            margin = ks_max(margin, steps_to_fill(views[i]->state));
    return margin;
}

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    ks_stack *source = ((filling *)stack->state)->source;
    KS_TRY(ks_stack_seek(source, plane, exists));
    stack->shape = source->shape;
    stack->path = source->path;
    /* Alpha hides pixels of the bands that are not in its group. */
    stack->shape.masked |= ks_stack_has_alpha(source->shape) &&
                           ks_stack_group(source, plane, 0).bands < source->shape.bands;
    return KS_OK;
}

static ks_status find_distances(ks_stack *stack, ks_region area, ks_image *distances)
{
    const ks_shape shape = {area.width, area.height, 1, KS_U32};
    return ks_buffer_view(stack->context, &((filling *)stack->state)->distances, shape, false,
                          distances);
}

static bool is_whole(const ks_stack *stack, ks_part part)
{
    return ks_regions_equal(part.area, ks_stack_group(stack, 0, 0).area);
}

static ks_status prepare(ks_stack *stack, ks_part largest)
{
    filling *state = stack->state;
    ks_buffer_release(&state->distances);
    KS_TRY(ks_stack_prepare(state->source, largest));
    const bool budgeted = stack->context->options.max_memory || !is_whole(stack, largest);
    return stack->shape.masked && budgeted && steps_to_fill(state)
               ? find_distances(stack, largest.area, &(ks_image){0})
               : KS_OK;
}

static ks_status lend(ks_stack *stack, ks_part part, ks_image *view)
{
    const filling *state = stack->state;
    ks_stack *source = state->source;
    if (!source->methods->lend || stack->shape.masked != source->shape.masked)
        return KS_OK;
    KS_TRY(source->methods->lend(source, part, view));
    if (view->mask && steps_to_fill(state) &&
        (!is_whole(stack, part) || ks_has_missing_pixels(view)))
        *view = (ks_image){0};
    return KS_OK;
}

static ks_status read_filled(ks_stack *stack, ks_part part, const ks_image *target)
{
    const filling *state = stack->state;
    const ks_task *task = state->task;
    KS_TRY(ks_stack_read(state->source, part, target));
    if (!steps_to_fill(state) || !ks_has_missing_pixels(target))
        return KS_OK;
    const int unmarked = find_unmarked(task, state->port);
    if (unmarked >= 0 && rule_of(task) == KS_MISSING_AUTO)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                       "'%s' has missing pixels, which would count in '%s'; say as what, with "
                       "--missing nearest or stored (in Python, missing=)",
                       task->operation->inputs[state->port].name,
                       task->operation->outputs[unmarked].name);
    ks_image distances;
    KS_TRY(find_distances(stack, part.area, &distances));
    ks_fill_missing_within(target, steps_to_fill(state), distances.data);
    return KS_OK;
}

static ks_status close_filling(ks_stack *stack, ks_status status)
{
    ks_buffer_release(&((filling *)stack->state)->distances);
    return status;
}

ks_status ks_missing_start(ks_task *task, ks_stack *views[])
{
    static const ks_stack_methods methods = {.seek = seek,
                                             .prepare = prepare,
                                             .lend = lend,
                                             .read = read_filled,
                                             .close = close_filling};
    if (rule_of(task) == KS_MISSING_STORED)
        return KS_OK;
    for (int i = 0; i < ks_task_program(task)->info.input_count; i++) {
        ks_stack *source = task->read[i];
        KS_TRY(ks_stack_make(task->context, &methods, sizeof(filling), &views[i]));
        *(filling *)views[i]->state = (filling){task, i, source};
        views[i]->parent = source;
        views[i]->shape = source->shape;
        task->read[i] = views[i];
    }
    return KS_OK;
}

static ks_status load_masks(ks_program *owner, const char *text)
{
    if (owner->masks)
        return KS_OK;
    ks_program *loaded;
    const ks_status status =
        ks_program_parse(owner->unit.context, "masks.ksn", text, &owner->options, &loaded);
    if (status == KS_OK)
        owner->masks = loaded;
    else
        ks_program_destroy(loaded);
    return status;
}

/* The programs that combine masks hang from the user's in a chain. NULL if the graph has failed. */
static ks_program *for_two_masks(ks_program *program, ks_graph *graph)
{
    static const char text[] =
        "(image)a, (image)b > masks > (image)valid{ (pixel)p@a{ p.V = min(p.V, b[p].V); } }";
    ks_graph_check(graph, load_masks(program, text));
    return program->masks;
}

static ks_program *for_bands(ks_program *program, ks_graph *graph)
{
    static const char text[] =
        "(image)a > masks > (image grey)valid{ (pixel)p@a{ p.V = min(p.band); } }";
    ks_program *owner = for_two_masks(program, graph);
    return owner && ks_graph_check(graph, load_masks(owner, text)) ? owner->masks : NULL;
}

/* A pixel is missing if any of its bands is. */
static ks_resource mask_of(const ks_task *task, ks_graph *graph, int port, ks_resource input)
{
    const ks_resource mask = ks_graph_mask(graph, input);
    ks_graph_array given = {ks_array_type_of(mask.shape), mask};
    given.type.bands = ks_bands_in_rows(task, port);
    ks_program *masks =
        mask.id && given.type.bands ? for_bands(ks_task_program(task), graph) : NULL;
    if (!masks)
        return mask;
    ks_graph_array common;
    ks_graph_program_arrays(graph, masks, &given, &common);
    return common.resource;
}

static ks_resource intersect(ks_program *program, ks_graph *graph, ks_resource a, ks_resource b)
{
    if (!a.id || !b.id)
        return a.id ? a : b;
    ks_program *masks = for_two_masks(program, graph);
    return masks ? ks_graph_program(graph, masks, (ks_resource[]){a, b}) : KS_NO_RESOURCE;
}

void ks_missing_mark(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                     ks_resource results[])
{
    ks_program *program = ks_task_program(task);
    for (int output = 0; output < program->info.output_count; output++) {
        ks_resource mask = KS_NO_RESOURCE;
        for (int i = 0; i < program->info.input_count; i++)
            if (ks_missing_marks(task, i, output))
                mask = intersect(program, graph, mask, mask_of(task, graph, i, inputs[i]));
        if (mask.id)
            ks_graph_set_mask(graph, results[output], mask);
        task->results[output].masked = mask.id != 0;
    }
}
