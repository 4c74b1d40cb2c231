/* marker, mask > converge(Grow) > out. The function is lowered apart from its caller, on images of
 * its own, and becomes a pass. */
#include "lang/run/converge.h"

#include "lang/ir/reach.h"
#include "lang/pixel/pixel.h"

enum {
    /* A tile is a vector of bytes wide, and low, since few of its pixels usually change. */
    TILE_WIDTH = 64,
    TILE_HEIGHT = 16,
    REACHES_IN_A_TILE = 4,
};

typedef struct repetition {
    frame *f;
    const syntax *function;
    ir_list arguments;
    ir_convergence pass;
} repetition;

/* A size of 0 is left open. */
static ir_round lower_round(repetition *job, int width, int height)
{
    frame *f = job->f;
    ir_round round = {0};
    ir_list arguments = {0};
    for (int i = 0, image = 0; i < job->arguments.count; i++) {
        const value *given = job->arguments.items[i];
        if (given->kind == IMAGE) {
            ks_array_type type = ks_array_type_of(job->pass.images[image].shape);
            type.size[0] = height;
            type.size[1] = width;
            const char *name = ks_child(ks_child(job->function, 0), i)->text;
            round.inputs[image] = ks_lower_buffer(f->unit, name, (ks_graph_array){type});
            given = ks_pixel_image(f, ks_picture_of_input(f->unit, round.inputs[image++]));
        }
        ks_list_add(f->unit, &arguments, (void *)given);
    }
    frame caller = *f;
    caller.is_repeated = true;
    const ir_list results = ks_pixel_call(&caller, job->function, &arguments);
    for (int i = 0; i < results.count; i++) {
        const value *result = results.items[i];
        if (result->kind != IMAGE || i >= job->pass.count)
            ks_unit_error(f->unit, "expected %s to give only images, and to take one for each",
                          job->function->text);
        ks_list_add(f->unit, &round.outputs,
                    ks_picture_output(f->unit, job->function->text, result->picture));
    }
    return round;
}

static void check_outputs(const repetition *job)
{
    const ir_list *outputs = &job->pass.whole.outputs;
    if (outputs->count > IR_MAX_STATES)
        ks_unit_error(job->f->unit, "converge() may change %d images at most", IR_MAX_STATES);
    for (int i = 0; i < outputs->count; i++) {
        const ks_array_type type = ((const ir_stage *)outputs->items[i])->buffer->array.type;
        if (!ks_array_is_image(type) ||
            !ks_shape_equal(ks_array_shape(type), job->pass.images[i].shape))
            ks_unit_error(job->f->unit,
                          "expected output %d of %s to keep the size, type and channels of '%s'",
                          i + 1, job->function->text, job->pass.whole.inputs[i]->name);
    }
}

static void find_reach(void *argument)
{
    repetition *job = argument;
    const ir_round open = lower_round(job, 0, 0);
    ks_ir_reach(job->f->unit, &open.outputs, job->pass.reach);
}

/* The function has been lowered once without error, so an error now only says that it is not. */
static bool is_local(repetition *job)
{
    ir_unit *unit = job->f->unit;
    const int position = unit->position;
    const int depth = job->f->lowering->depth;
    const bool took_any_size = unit->takes_any_size;
    unit->takes_any_size = true;
    const ks_status status = ks_unit_attempt(unit, find_reach, job);
    if (status != KS_ERROR_FORMAT)
        ks_unit_check(unit, status);
    ks_unit_clear_error(unit);
    unit->takes_any_size = took_any_size;
    unit->position = position;
    job->f->lowering->depth = depth;
    return status == KS_OK;
}

static void choose_tiles(repetition *job)
{
    ir_convergence *pass = &job->pass;
    const int whole[] = {pass->images->shape.width, pass->images->shape.height};
    const int least[] = {TILE_WIDTH, TILE_HEIGHT};
    const bool is_cut = is_local(job);
    for (int axis = 0; axis < 2; axis++) {
        const int side = ks_max(least[axis], REACHES_IN_A_TILE * pass->reach[axis]);
        pass->tile_size[axis] = is_cut ? ks_min(side, whole[axis]) : whole[axis];
        pass->window_size[axis] =
            ks_min(pass->tile_size[axis] + 2 * pass->reach[axis], whole[axis]);
    }
}

static bool is_known_beforehand(const value *given)
{
    bool known = given->kind == NUMBERS;
    for (int i = 0; known && i < given->count; i++) {
        const ir_number number = given->numbers[i];
        known = !number.real->reads_data && !(number.imaginary && number.imaginary->reads_data);
    }
    return known && (!given->untruncated || is_known_beforehand(given->untruncated));
}

static void bind_images(repetition *job)
{
    frame *f = job->f;
    ir_convergence *pass = &job->pass;
    const syntax *inputs = ks_child(job->function, 0);
    const int position = f->unit->position;
    if (job->arguments.count != inputs->items.count)
        ks_unit_error(f->unit, "expected %d input(s) for %s, not %d", inputs->items.count,
                      pass->name, job->arguments.count);
    for (int i = 0; i < job->arguments.count; i++) {
        const value *given = job->arguments.items[i];
        if (is_known_beforehand(given))
            continue;
        if (given->kind != IMAGE || pass->count == KS_MAX_PORTS)
            ks_unit_error(f->unit,
                          "converge() takes up to %d images, and numbers that come from no image",
                          KS_MAX_PORTS);
        given = ks_pixel_conform(f, ks_child(inputs, i), given);
        const ks_resource image = ks_pixel_resource(f, "converge()", given);
        pass->images[pass->count++] = image;
        f->unit->position = position;
        if (!ks_shape_same_size(image.shape, pass->images->shape))
            ks_unit_error(f->unit, "expected images of one size for converge()");
    }
    if (!pass->count)
        ks_unit_error(f->unit, "expected an image for converge()");
}

ir_list ks_pixel_converge(frame *f, const syntax *stage, const ir_list *piped)
{
    const syntax *named = stage->items.count ? ks_child(stage, 0) : stage;
    repetition job = {f, named->kind == SYNTAX_NAME ? ks_find_function(f->functions, named->text)
                                                    : NULL};
    if (!job.function)
        ks_unit_error(f->unit, "expected a function of this program, as in converge(Grow)");
    if (f->loops || f->outer_loops)
        ks_unit_error(f->unit, "converge() cannot stand inside a loop");
    ks_pixel_graph(f, "converge()");
    for (int i = 0; i < piped->count; i++)
        ks_list_add(f->unit, &job.arguments, piped->items[i]);
    for (int i = 1; i < stage->items.count; i++)
        ks_list_add(f->unit, &job.arguments, (void *)ks_pixel_evaluate(f, ks_child(stage, i)));
    f->unit->position = stage->position;

    ir_convergence *pass = &job.pass;
    pass->name = job.function->text;
    bind_images(&job);
    pass->whole = lower_round(&job, pass->images->shape.width, pass->images->shape.height);
    f->unit->position = stage->position;
    check_outputs(&job);
    choose_tiles(&job);
    pass->window = lower_round(&job, pass->window_size[0], pass->window_size[1]);
    f->unit->position = stage->position;

    ks_resource results[IR_MAX_STATES];
    ks_add_convergence(f->lowering, pass, results);
    ir_list images = {0};
    for (int i = 0; i < pass->whole.outputs.count; i++)
        ks_list_add(f->unit, &images,
                    ks_pixel_image(f, ks_picture_of_resource(f, pass->name, results[i])));
    return images;
}
