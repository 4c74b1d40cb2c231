/* converge() on the CPU. A round computes the tiles that the last one's changes reach, and stores
 * their new pixels only when all are done. */
#include "io/stack/stack.h"
#include "lang/run/converge.h"

#include "graph/loop.h"

#include <string.h>

enum {
    TILES_AT_ONCE = 16, /* that a thread takes */
};

/* The image that a module's port is, or replaces. */
static int image_of(const ir_round *round, const ir_stage *port)
{
    for (int i = 0; i < KS_MAX_PORTS; i++)
        if (round->inputs[i] == port)
            return i;
    return ks_list_find(&round->outputs, port);
}

/* Of a tile. */
typedef struct change {
    int first_row, end_row;         /* the end is 0 if there is none */
    bool left, right, above, below; /* it reaches that neighbour */
} change;

typedef struct sweep {
    const ir_converging *pass;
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

/* Of a tile that lies at (x, y) in the image. */
static ks_image changed_rows(const ks_image *image, int x, int y, ks_region area, change found)
{
    return ks_image_crop(image, x, y + found.first_row, area.width,
                         found.end_row - found.first_row);
}

static ks_image pending_rows(const sweep *s, int state, int place, ks_region area, change found)
{
    return changed_rows(&s->pending[state], 0, place * s->pass->described.tile_size[1], area,
                        found);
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
        found->first_row = ks_min(found->first_row, y);
        found->end_row = ks_max(found->end_row, y + 1);
        found->left = found->left || memcmp(a, b, side) != 0;
        found->right = found->right || memcmp(a + bytes - side, b + bytes - side, side) != 0;
        found->above |= y < reach[1];
        found->below |= y >= old->shape.height - reach[1];
    }
}

/* `own` is the thread's job, which has its outputs. */
static void compute_tile(const sweep *s, int place, ks_job *own)
{
    const ir_converging *pass = s->pass;
    const ks_region area = area_of(s, s->queue[place]);
    const ks_region window = window_around(s, area);
    const int *reach = pass->described.reach;
    const bool is_centred =
        pass->middle && area.x - window.x == reach[0] && area.y - window.y == reach[1] &&
        area.width == pass->described.tile_size[0] && area.height == pass->described.tile_size[1];
    const ir_module *module = is_centred ? pass->middle : pass->window;
    const ks_region made = is_centred ? area : window;
    for (int i = 0; i < module->input_count; i++) {
        const int image = image_of(&pass->described.window, module->ports.items[i]);
        own->inputs[i] = ks_image_region(&s->images[image], window);
    }
    ks_module_call(module, own, own->scratch);

    change found = {.first_row = area.height};
    ks_image fresh[IR_MAX_STATES];
    for (int i = 0; i < pass->states; i++) {
        const ks_image old = ks_image_region(&s->images[i], area);
        fresh[i] = ks_image_crop(&own->outputs[i], area.x - made.x, area.y - made.y, area.width,
                                 area.height);
        find_change(&old, &fresh[i], reach, &found);
    }
    for (int i = 0; found.end_row && i < pass->states; i++) {
        const ks_image rows = changed_rows(&fresh[i], 0, 0, area, found);
        const ks_image kept = pending_rows(s, i, place, area, found);
        ks_image_copy(&rows, &kept);
    }
    s->changes[place] = found;
}

static void store_tile(const sweep *s, int place)
{
    const ks_region area = area_of(s, s->queue[place]);
    const change found = s->changes[place];
    for (int i = 0; found.end_row && i < s->pass->states; i++) {
        const ks_image kept = pending_rows(s, i, place, area, found);
        const ks_image target = changed_rows(&s->images[i], area.x, area.y, area, found);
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
        const int last_row = found.end_row ? ks_min(row + found.below, s->down - 1) : -1;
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
    const size_t for_window = ks_module_call(s->pass->window, &sizing, NULL);
    const size_t for_middle = s->pass->middle ? ks_module_call(s->pass->middle, &sizing, NULL) : 0;
    s->scratch =
        ks_scratch_per_thread(job, threads, for_window > for_middle ? for_window : for_middle);
}

void ks_converge_on_cpu(ks_job *job)
{
    const ir_converging *pass = *(ir_converging *const *)job->params;
    if (job->planning &&
        (!ks_module_compile(pass->window) || (pass->middle && !ks_module_compile(pass->middle))))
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
