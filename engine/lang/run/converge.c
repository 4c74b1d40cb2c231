/* Each round reads only what the round before has left, so that the result is the same on both
 * devices, whatever the tiles and the threads. */
#include "lang/run/converge.h"

#include "graph/loop.h"

#include <string.h>

enum {
    SPARE_ROUNDS = 4096, /* beyond one for each pixel, which lets a front wind through them all */
    MAX_ROUNDS = 100000,
    ROUNDS_IN_A_TURN = 8,   /* on OpenGL, between two waits for the GPU */
    TYPICAL_ROUNDS = 4,     /* of the whole image, which the tiles add up to */
    TILES_FOR_A_MIDDLE = 3, /* along each axis; with fewer, nearly all lie at an edge */
};

static ir_expr *differs(ir_unit *unit, ir_expr *a, ir_expr *b)
{
    ir_expr *either_is_number = ks_ir_binary(unit, IR_OR, ks_ir_binary(unit, IR_EQUAL, a, a),
                                             ks_ir_binary(unit, IR_EQUAL, b, b));
    ir_expr *unequal = ks_ir_with(unit, IR_EQUAL, ks_ir_binary(unit, IR_EQUAL, a, b), 0);
    return ks_ir_binary(unit, IR_AND, unequal, either_is_number);
}

static ir_stage *input_for(ir_unit *unit, ks_resource image)
{
    return ks_lower_buffer(unit, "state", (ks_graph_array){ks_array_type_of(image.shape), image});
}

/* Sets the flag to whether any sample differs between the two sets of states. */
static ir_module *comparison(const ir_converging *pass, const ks_resource a[],
                             const ks_resource b[], ks_resource flag)
{
    ir_instance *instance = pass->whole->instance;
    ir_unit *unit = &instance->unit;
    ir_expr *const *at = input_for(unit, a[0])->index;
    ir_expr *any = ks_ir_integer(unit, 0);
    for (int i = 0; i < pass->states; i++) {
        ir_stage *first = input_for(unit, a[i]);
        ir_stage *second = input_for(unit, b[i]);
        for (int slot = 0; slot < first->slots; slot++)
            any = ks_ir_binary(unit, IR_OR, any,
                               differs(unit, ks_ir_load(unit, first, slot, at),
                                       ks_ir_load(unit, second, slot, at)));
    }
    const ir_window all = {2, at + IR_Y, ks_number(any), ks_ir_integer(unit, 1)};
    const ir_field total = {.element = ks_aggregate(unit, IR_MAX, &all)};
    ir_stage *output = ks_lower_output(unit, "changed", &total, KS_UINT32);
    output->buffer->array.resource = flag;
    ir_list outputs = {0};
    ks_list_add(unit, &outputs, output);
    return ks_module_create(instance, &outputs);
}

static int add_round(ks_gl_pass *gl, ir_dispatches *round, const ks_resource from[],
                     const ks_resource to[])
{
    const ir_converging *pass = *(ir_converging *const *)gl->params;
    const ir_round *whole = &pass->described.whole;
    for (int i = 0; i < pass->described.count; i++)
        whole->inputs[i]->buffer->array.resource = i < pass->states ? from[i] : gl->inputs[i];
    for (int i = 0; i < pass->states; i++)
        ((ir_stage *)whole->outputs.items[i])->buffer->array.resource = to[i];
    return ks_dispatches_add(round, gl);
}

static void add_steps(void *argument)
{
    ks_gl_pass *gl = argument;
    const ir_converging *pass = *(ir_converging *const *)gl->params;
    ks_resource spare[IR_MAX_STATES] = {0};
    for (int i = 0; i < pass->states; i++)
        spare[i] = ks_gl_texture(gl, "state", gl->outputs[i].shape);
    ks_gl_loop loop = {.flag = ks_gl_texture(gl, "changed", (ks_shape){1, 1, 1, KS_U32}),
                       .most_turns = ks_divide_up(pass->most_rounds, ROUNDS_IN_A_TURN),
                       .failure = pass->failure};
    ks_unit_check(&pass->whole->instance->unit, ks_graph_status(gl->graph));
    ir_dispatches *round = ks_module_dispatches(pass->whole);
    add_round(gl, round, gl->inputs, gl->outputs);
    for (int i = 0; i < ROUNDS_IN_A_TURN; i += 2) {
        loop.steps += add_round(gl, round, gl->outputs, spare);
        loop.steps += add_round(gl, round, spare, gl->outputs);
    }
    ir_module *compare = comparison(pass, gl->outputs, spare, loop.flag);
    loop.steps += ks_dispatches_add(ks_module_dispatches(compare), gl);
    ks_gl_repeat(gl, &loop);
}

static void run_on_gl(ks_gl_pass *gl)
{
    const ir_converging *pass = *(ir_converging *const *)gl->params;
    ks_graph_check(gl->graph, ks_unit_attempt(&pass->whole->instance->unit, add_steps, gl));
}

/* Without the window's rim, the code has no edges to look after. */
static ir_module *middle_of_window(ir_instance *instance, const ir_convergence *described)
{
    ir_unit *unit = &instance->unit;
    ir_list outputs = {0};
    for (int i = 0; i < described->window.outputs.count; i++) {
        const ir_stage *window = described->window.outputs.items[i];
        ir_buffer *buffer = memcpy(IR_NEW(unit, ir_buffer, 1), window->buffer, sizeof *buffer);
        ir_rewriter rewriter = {unit};
        ir_expr *index[2];
        for (int axis = 0; axis < 2; axis++) {
            buffer->array.type.size[axis] = described->tile_size[1 - axis];
            index[axis] = ks_ir_index(unit, ks_ir_integer(unit, described->tile_size[1 - axis]));
            ks_ir_replace(&rewriter, window->index[IR_Y + axis],
                          ks_ir_with(unit, IR_ADD, index[axis], described->reach[1 - axis]));
        }
        ir_stage *middle = ks_ir_generate(
            unit, window->name, 2, index,
            ks_ir_rewrite_all(&rewriter, window->values, window->slots), window->slots);
        middle->buffer = buffer;
        ks_list_add(unit, &outputs, middle);
    }
    return ks_module_create(instance, &outputs);
}

static ir_converging *create(ir_instance *instance, const ir_convergence *described)
{
    ir_unit *unit = &instance->unit;
    ir_converging *pass = IR_NEW(unit, ir_converging, 1);
    const size_t rounds = SPARE_ROUNDS + ks_shape_pixels(described->images->shape);
    *pass = (ir_converging){*described, described->whole.outputs.count,
                            rounds < MAX_ROUNDS ? (int)rounds : MAX_ROUNDS};
    pass->failure = ks_unit_format(unit, "%s:%d: %s still changes its images after %d rounds",
                                   unit->source->path, ks_unit_line(unit, unit->position),
                                   described->name, pass->most_rounds);
    pass->whole = ks_module_create(instance, &described->whole.outputs);
    pass->window = ks_module_create(instance, &described->window.outputs);
    if (described->images->shape.width > TILES_FOR_A_MIDDLE * described->tile_size[0] &&
        described->images->shape.height > TILES_FOR_A_MIDDLE * described->tile_size[1])
        pass->middle = middle_of_window(instance, described);
    pass->window_nanoseconds = ks_module_nanoseconds(pass->window);
    pass->kernel =
        (ks_kernel){described->name, .params_size = sizeof(ir_converging *), .gl = run_on_gl};
    for (int isa = 0; isa < KS_ISA_COUNT; isa++)
        pass->kernel.cpu[isa] = ks_converge_on_cpu;
    return pass;
}

void ks_add_convergence(ir_lowering *lowering, const ir_convergence *described,
                        ks_resource results[])
{
    ir_converging *made = create(lowering->user, described);
    ks_pass pass = {&made->kernel, .params = &made};
    for (int i = 0; i < described->count; i++) {
        made->kernel.inputs[i] = (ks_port){"image", KS_ANY_TYPE};
        pass.inputs[i] = described->images[i];
    }
    for (int i = 0; i < made->states; i++) {
        made->kernel.outputs[i] = (ks_port){"state", KS_ANY_TYPE};
        pass.outputs[i] = results[i] =
            ks_graph_image(lowering->graph, described->name, described->images[i].shape);
    }
    ks_module_add_values(made->whole, &made->kernel, &pass, described->count);
    const double tiles = (double)ks_shape_pixels(described->images->shape) /
                         described->tile_size[0] / described->tile_size[1];
    pass.cpu_nanoseconds = TYPICAL_ROUNDS * tiles * made->window_nanoseconds;
    ks_graph_add_pass(lowering->graph, &pass);
    ks_unit_check(lowering->unit, ks_graph_status(lowering->graph));
}
