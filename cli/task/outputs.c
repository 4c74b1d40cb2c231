/* From a task's results to files, of numbers or of pictures. */
#include "cli/frame.h"

#include <kasane/colour.h>
#include <kasane/program.h>

#include <string.h>

#define OUTLIERS 0.005 /* the share of a map's values at each end that its colours leave out */

ks_status open_output(invocation *call, int port, const char *path, output_file **opened)
{
    output_file *file = *opened = &call->state->outputs[port].file;
    *file =
        (output_file){call, path, .result = &call->task->results[port], .picture_type = KS_AUTO};
    if (!path)
        return KS_OK;
    KS_TRY(ks_frame_sink_format(call->context, path, &file->format));
    return ks_stack_create(call->context, path, ks_task_leading(call->task), chosen_rate(call),
                           !call->in_turn, &file->stack);
}

static ks_status receive(void *user, const ks_stack *stack, const ks_lineage *lineage, ks_part part,
                         const ks_image *image)
{
    pending_output *output = user;
    return output->write(&output->file, (plane){stack, lineage, part, image});
}

ks_status receive_planes(output_file *file, plane_writer *write)
{
    invocation *call = file->call;
    const ptrdiff_t port = file->result - call->task->results;
    pending_output *output = &call->state->outputs[port];
    output->write = write;
    ks_stack **place = claim_stack(call);
    KS_TRY(ks_stack_gather(call->context, receive, output, place));
    call->task->results[port].sink = *place;
    return KS_OK;
}

ks_status write_plane(output_file *file, plane given)
{
    ks_stack_shape shape = given.stack->shape;
    const ks_shape image = given.image->shape;
    shape.type = image.type;
    if (given.part.bands == shape.bands) {
        shape.bands = given.part.bands = image.channels;
        shape.meaning = image.meaning;
    }
    if (given.part.band == 0)
        KS_TRY(ks_stack_begin(file->stack, shape, given.lineage));
    return ks_stack_write(file->stack, given.part, given.image);
}

/* The first plane's values decide for all. */
static ks_status find_picture_type(output_file *file, const ks_image *image, ks_type *type)
{
    *type = file->source_type;
    if (*type == KS_U8 || *type == KS_U16)
        return KS_OK;
    if (file->picture_type == KS_AUTO)
        KS_TRY(choose_picture_type(file->call, file->path, image, type));
    else if ((*type = (ks_type)file->picture_type) == KS_U8)
        KS_TRY(check_picture_type(file->call, image));
    *type = file->is_deep ? KS_U16 : *type;
    file->picture_type = (int)*type;
    return KS_OK;
}

ks_status write_rounded(output_file *file, plane given)
{
    ks_type type;
    KS_TRY(find_picture_type(file, given.image, &type));
    ks_image rounded = {0};
    ks_status status = convert_picture(file->call, given.image, type, &rounded);
    given.image = &rounded;
    if (status == KS_OK)
        status = write_plane(file, given);
    ks_image_destroy(&rounded);
    return status;
}

ks_status write_map(output_file *file, plane given)
{
    if (file->format.holds_numbers)
        return write_plane(file, given);
    ks_context *context = file->call->context;
    const ks_image *map = given.image;
    float span[2] = {(float)file->result->scale[0], (float)file->result->scale[1]};
    if (span[0] == span[1])
        find_bulk(map, OUTLIERS, &span[0], &span[1]);
    ks_image picture;
    KS_TRY(ks_image_create(context, (ks_shape){map->shape.width, map->shape.height, 3, KS_U8},
                           &picture));
    ks_status status = ks_colourise(context, map, span[0], span[1], &picture);
    if (status == KS_OK)
        status = write_plane(file, (plane){given.stack, NULL, given.part, &picture});
    ks_image_destroy(&picture);
    return status;
}

ks_status add_output(invocation *call, int port, const char *path)
{
    if (!path)
        return KS_OK;
    const ks_output_port *declared = &call->task->operation->outputs[port];
    ks_result *result = &call->task->results[port];
    output_file *file;
    KS_TRY(open_output(call, port, path, &file));
    result->sink = file->stack;
    result->type = declared->any_type ? KS_F32 : KS_AUTO;
    if (file->format.holds_numbers)
        return KS_OK;
    if (declared->kind == KS_OUTPUT_MAP)
        return receive_planes(file, write_map);
    if (!declared->any_type && declared->kind != KS_OUTPUT_RESAMPLED)
        return KS_OK;

    ks_stack *source = ks_task_leading(call->task);
    KS_TRY(ks_stack_seek(source, 0, &(bool){false}));
    file->source_type = source->shape.type;
    const bool is_picture = file->source_type == KS_U8 || file->source_type == KS_U16;
    if (is_picture)
        result->type = KS_AUTO;
    const bool rounds = declared->any_type ? !is_picture : file->source_type >= KS_F32;
    return rounds ? receive_planes(file, write_rounded) : KS_OK;
}

static ks_status write_as_array(output_file *file, plane given)
{
    const ks_task *task = file->call->task;
    const int port = (int)(file->result - task->results);
    const ks_array array = {ks_program_output_type(task, port), *given.image};
    return ks_array_write(file->call->context, file->path, &array);
}

ks_status add_program_output(invocation *call, int port, const char *path)
{
    ks_task *task = call->task;
    const ks_stack *source = ks_task_leading(task);
    const ks_array_type type = ks_program_output_type(task, port);
    const ks_shape shape = ks_array_shape(type);
    const bool is_plain = type.element <= KS_FLOAT64 && (type.rank < 3 || ks_array_is_image(type));
    const bool is_alone = ks_stack_planes(source) == 1 && !ks_path_names_video(path) &&
                          task->parts[task->leading].bands == source->shape.bands;
    if (!is_plain && !is_alone)
        return fail(call, KS_ERROR_UNSUPPORTED,
                    "the frames of a stream or a stack must be images, of at most 32-bit integers "
                    "or real numbers");
    output_file *file = &call->state->outputs[port].file;
    if (call->state->outputs[port].write)
        return KS_OK;
    if (!file->path) {
        KS_TRY(open_output(call, port, NULL, &file));
        file->path = path;
        KS_TRY(ks_frame_sink_format(call->context, path, &file->format));
        const bool keeps_rank = is_alone && strcmp(file->format.name, "NPY") == 0;
        if (!is_plain || (keeps_rank && type.rank != ks_array_type_of(shape).rank))
            return receive_planes(file, write_as_array);
        KS_TRY(open_output(call, port, path, &file));
        task->results[port].sink = file->stack;
    }
    if (file->format.holds_numbers || shape.type == KS_U8 || shape.type == KS_U16)
        return KS_OK;
    KS_TRY(ks_task_flush(task));
    file->source_type = shape.type;
    file->is_deep = !is_alone && source->shape.type == KS_U16;
    return receive_planes(file, write_rounded);
}
