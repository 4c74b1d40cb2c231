/* Each round reads only what the round before has left, so that the result is the same on both
 * devices, whatever the tiles and the threads. */
#include "lang/run/converge.h"

#include "graph/loop.h"
#include "io/stack/stack.h"
#include "lang/run/program.h"

#include <string.h>

enum {
    SPARE_ROUNDS = 4096, /* beyond one for each pixel, which lets a front wind through them all */
    MOST_ROUNDS = 100000,
    ROUNDS_IN_A_TURN = 8, /* on OpenGL, between two waits for the GPU */
    TYPICAL_ROUNDS = 4,   /* of the whole image, which the tiles add up to */
    TILES_AT_ONCE = 16,   /* that a thread takes */
};

typedef struct convergence {
    ir_convergence described;
    int states, most_rounds;
    const char *failure;
    ir_module *whole, *window;
    double window_nanoseconds;
    ks_kernel kernel;
} convergence;

/* The image that a module's port is, or replaces. */
static int image_of(const ir_round *round, const ir_stage *port)
{
    for (int i = 0; i < KS_MAX_PORTS; i++)
        if (round->inputs[i] == port)
            return i;
    return ks_list_find(&round->outputs, port);
}

/* The CPU. */

/* The tiles that a change reaches, counted from its own. */
typedef struct change {
    bool exists;
    bool left, right, above, below;
} change;

typedef struct sweep {
    const convergence *pass;
    ks_job *job;
    ks_image images[KS_MAX_PORTS]; /* the states, which change in place, and then the others */
    int across, down;              /* tiles */

    int *queue, *next_queue; /* of tiles */
    int queued;
    bool *is_queued;                   /* for each tile, in the next round */
    change *changes;                   /* for each place in the queue */
    ks_image pending[IR_MAX_STATES];   /* likewise, one below another: a tile's new pixels */
    ks_per_thread made[IR_MAX_STATES]; /* a window's */
    ks_per_thread scratch;
} sweep;

static ks_region area_of(const sweep *s, int tile)
{
    const int *size = s->pass->described.tile_size;
    const int x = tile % s->across * size[0];
    const int y = tile / s->across * size[1];
    return (ks_region){x, y, ks_min(size[0], s->images->shape.width - x),
                       ks_min(size[1], s->images->shape.height - y)};
}

/* All have one size, so near an edge a window moves inward. */
static ks_region window_around(const sweep *s, ks_region area)
{
    const int *size = s->pass->described.window_size;
    const int *reach = s->pass->described.reach;
    return (ks_region){ks_min(ks_max(area.x - reach[0], 0), s->images->shape.width - size[0]),
                       ks_min(ks_max(area.y - reach[1], 0), s->images->shape.height - size[1]),
                       size[0], size[1]};
}

static ks_image pending_tile(const sweep *s, int state, int place, ks_region area)
{
    return ks_image_crop(&s->pending[state], 0, place * s->pass->described.tile_size[1], area.width,
                         area.height);
}

static void find_change(const ks_image *old, const ks_image *fresh, const int reach[2],
                        change *found)
{
    const size_t bytes = ks_shape_row_bytes(old->shape);
    const size_t side = bytes / old->shape.width * ks_min(reach[0], old->shape.width);
    for (int y = 0; y < old->shape.height; y++) {
        const char *a = ks_image_row(old, y);
        const char *b = ks_image_row(fresh, y);
        if (memcmp(a, b, bytes) == 0)
            continue;
        found->exists = true;
        found->left |= memcmp(a, b, side) != 0;
        found->right |= memcmp(a + bytes - side, b + bytes - side, side) != 0;
        found->above |= y < reach[1];
        found->below |= y >= old->shape.height - reach[1];
    }
}

/* `own` is the thread's job, which has its outputs. */
static void compute_tile(const sweep *s, int place, ks_job *own)
{
    const convergence *pass = s->pass;
    const ks_region area = area_of(s, s->queue[place]);
    const ks_region window = window_around(s, area);
    for (int i = 0; i < pass->window->input_count; i++) {
        const int image = image_of(&pass->described.window, pass->window->ports.items[i]);
        own->inputs[i] = ks_image_region(&s->images[image], window);
    }
    ks_module_call(pass->window, own, own->scratch);

    change found = {0};
    ks_image fresh[IR_MAX_STATES];
    for (int i = 0; i < pass->states; i++) {
        const ks_image old = ks_image_region(&s->images[i], area);
        fresh[i] = ks_image_crop(&own->outputs[i], area.x - window.x, area.y - window.y, area.width,
                                 area.height);
        find_change(&old, &fresh[i], pass->described.reach, &found);
    }
    for (int i = 0; found.exists && i < pass->states; i++) {
        const ks_image kept = pending_tile(s, i, place, area);
        ks_image_copy(&fresh[i], &kept);
    }
    s->changes[place] = found;
}

static void store_tile(const sweep *s, int place)
{
    const ks_region area = area_of(s, s->queue[place]);
    for (int i = 0; s->changes[place].exists && i < s->pass->states; i++) {
        const ks_image kept = pending_tile(s, i, place, area);
        const ks_image target = ks_image_region(&s->images[i], area);
        ks_image_copy(&kept, &target);
    }
}

static ks_shape window_shape(const sweep *s, int state)
{
    const int *size = s->pass->described.window_size;
    return ks_shape_resized(s->images[state].shape, size[0], size[1]);
}

/* A single tile gets the threads itself. */
static ks_job job_of_thread(const sweep *s, int thread, ks_watch *unwatched)
{
    const bool is_single = s->across * s->down == 1;
    ks_job own = {.threads = is_single ? s->job->threads : 1,
                  .watch = is_single ? s->job->watch : unwatched};
    if (s->job->planning)
        return own;
    own.scratch = s->scratch.first + s->scratch.stride * thread;
    for (int i = 0; i < s->pass->states; i++)
        own.outputs[i] =
            ks_image_wrap(s->made[i].first + s->made[i].stride * thread, window_shape(s, i));
    return own;
}

static void run_round(const sweep *s)
{
    ks_watch unwatched = {0};
    if (s->queued == 1) {
        ks_job own = job_of_thread(s, 0, &unwatched);
        compute_tile(s, 0, &own);
        store_tile(s, 0);
        return;
    }
#pragma omp parallel num_threads(ks_job_threads(s->job, s->queued * s->pass->window_nanoseconds))
    {
        ks_job own = job_of_thread(s, omp_get_thread_num(), &unwatched);
#pragma omp for schedule(dynamic, TILES_AT_ONCE)
        for (int place = 0; place < s->queued; place++)
            compute_tile(s, place, &own);
#pragma omp for
        for (int place = 0; place < s->queued; place++)
            store_tile(s, place);
    }
}

static void queue_next_round(sweep *s)
{
    int count = 0;
    for (int place = 0; place < s->queued; place++) {
        const change found = s->changes[place];
        const int column = s->queue[place] % s->across;
        const int row = s->queue[place] / s->across;
        const int last_column = ks_min(column + found.right, s->across - 1);
        const int last_row = found.exists ? ks_min(row + found.below, s->down - 1) : -1;
        for (int y = ks_max(row - found.above, 0); y <= last_row; y++) {
            for (int x = ks_max(column - found.left, 0); x <= last_column; x++) {
                const int tile = y * s->across + x;
                if (!s->is_queued[tile])
                    s->next_queue[count++] = tile;
                s->is_queued[tile] = true;
            }
        }
    }
    for (int place = 0; place < count; place++) {
        s->queue[place] = s->next_queue[place];
        s->is_queued[s->queue[place]] = false;
    }
    s->queued = count;
}

static void lay_out(sweep *s)
{
    ks_job *job = s->job;
    const int *size = s->pass->described.tile_size;
    s->across = ks_divide_up(s->images->shape.width, size[0]);
    s->down = ks_divide_up(s->images->shape.height, size[1]);
    const int tiles = s->across * s->down;
    const int threads = tiles > 1 ? job->threads : 1;
    s->queue = ks_scratch(job, tiles * sizeof *s->queue);
    s->next_queue = ks_scratch(job, tiles * sizeof *s->next_queue);
    s->is_queued = ks_scratch(job, tiles * sizeof *s->is_queued);
    s->changes = ks_scratch(job, tiles * sizeof *s->changes);
    for (int i = 0; i < s->pass->states; i++) {
        const ks_shape shape = ks_shape_resized(s->images[i].shape, size[0], tiles * size[1]);
        s->pending[i] = ks_image_wrap(ks_scratch(job, ks_shape_bytes(shape)), shape);
        s->made[i] = ks_scratch_per_thread(job, threads, ks_shape_bytes(window_shape(s, i)));
    }
    const ks_job sizing = {.threads = tiles > 1 ? 1 : job->threads};
    s->scratch =
        ks_scratch_per_thread(job, threads, ks_module_call(s->pass->window, &sizing, NULL));
}

static void run_on_cpu(ks_job *job)
{
    const convergence *pass = *(convergence *const *)job->params;
    if (job->planning && !ks_module_compile(pass->window))
        return;
    sweep s = {pass, job};
    for (int i = 0; i < pass->described.count; i++)
        s.images[i] = i < pass->states ? job->outputs[i] : job->inputs[i];
    lay_out(&s);
    if (job->planning)
        return;
    for (int i = 0; i < pass->states; i++)
        ks_image_copy(&job->inputs[i], &job->outputs[i]);
    for (; s.queued < s.across * s.down; s.queued++) {
        s.queue[s.queued] = s.queued;
        s.is_queued[s.queued] = false;
    }
    for (int round = 0; s.queued && !ks_interrupted(job->watch); round++) {
        if (round == pass->most_rounds) {
            ks_graph_abandon_run(pass->window->instance->graph, pass->failure);
            return;
        }
        run_round(&s);
        queue_next_round(&s);
    }
}

/* OpenGL. */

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
static ir_module *comparison(const convergence *pass, const ks_resource a[], const ks_resource b[],
                             ks_resource flag)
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
    const convergence *pass = *(convergence *const *)gl->params;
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
    const convergence *pass = *(convergence *const *)gl->params;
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
    const convergence *pass = *(convergence *const *)gl->params;
    ks_graph_check(gl->graph, ks_unit_attempt(&pass->whole->instance->unit, add_steps, gl));
}

static convergence *create(ir_instance *instance, const ir_convergence *described)
{
    ir_unit *unit = &instance->unit;
    convergence *pass = IR_NEW(unit, convergence, 1);
    const size_t rounds = SPARE_ROUNDS + ks_shape_pixels(described->images->shape);
    *pass = (convergence){*described, described->whole.outputs.count,
                          rounds < MOST_ROUNDS ? (int)rounds : MOST_ROUNDS};
    pass->failure = ks_unit_format(unit, "%s:%d: %s still changes its images after %d rounds",
                                   unit->source->path, ks_unit_line(unit, unit->position),
                                   described->name, pass->most_rounds);
    pass->whole = ks_module_create(instance, &described->whole.outputs);
    pass->window = ks_module_create(instance, &described->window.outputs);
    pass->window_nanoseconds = ks_module_nanoseconds(pass->window);
    pass->kernel =
        (ks_kernel){described->name, .params_size = sizeof(convergence *), .gl = run_on_gl};
    for (int isa = 0; isa < KS_ISA_COUNT; isa++)
        pass->kernel.cpu[isa] = run_on_cpu;
    return pass;
}

void ks_add_convergence(ir_lowering *lowering, const ir_convergence *described,
                        ks_resource results[])
{
    convergence *made = create(lowering->user, described);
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
