/* From a task's results to files, of numbers or of pictures. */
#include "cli/frame.h"

#include <kasane/colour.h>
#include <kasane/program.h>

#include <math.h>
#include <string.h>

#define OUTLIERS 0.005 /* the share of a map's values at each end that its colours leave out */
#define MOST_IN_8_BITS (2 * UINT8_MAX)
#define MOST_ROUNDING 1e-3f /* of a whole number that was computed in floating point */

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

ks_status convert_picture(invocation *call, const ks_image *picture, ks_type type,
                          ks_image *converted)
{
    KS_TRY(ks_image_create(call->context, ks_shape_retyped(picture->shape, type), converted));
    ks_image unmasked = *picture;
    unmasked.mask = NULL;
    const ks_status status = ks_image_convert(call->context, &unmasked, converted);
    converted->mask = picture->mask;
    converted->mask_stride = picture->mask_stride;
    return status;
}

/* Of the finite values that are not missing, and 0. */
static void find_range(const ks_image *floats, float *low, float *high)
{
    const int channels = floats->shape.channels;
    for (int y = 0; y < floats->shape.height; y++) {
        const float *row = ks_image_row(floats, y);
        const uint8_t *mask = floats->mask ? floats->mask + y * floats->mask_stride : NULL;
        for (int i = 0; i < floats->shape.width * channels; i++) {
            const bool is_new = row[i] < *low || row[i] > *high;
            if (is_new && isfinite(row[i]) && (!mask || mask[i / channels]))
                *(row[i] < 0 ? low : high) = row[i];
        }
    }
}

/* Rounding such a picture leaves nothing of it, whereas a mask of 0 and 1 is stored exactly. */
static bool is_all_fractions(const ks_image *floats, float high)
{
    for (int y = 0; high < 1.5f && y < floats->shape.height; y++) {
        const float *row = ks_image_row(floats, y);
        for (int i = 0; i < floats->shape.width * floats->shape.channels; i++)
            if (row[i] > 0 && fabsf(row[i] - rintf(row[i])) > MOST_ROUNDING)
                return true;
    }
    return false;
}

/* Filters overshoot a little. That neither makes 8 bits 16, nor is clamping it worth a word. After
 * the first plane, `type` is what that one led to. */
static ks_status type_for_values(invocation *call, const char *path, const ks_image *floats,
                                 int *type)
{
    float low = 0;
    float high = 0;
    find_range(floats, &low, &high);
    if (*type == KS_U8 && high > MOST_IN_8_BITS)
        return fail(call, KS_ERROR_UNSUPPORTED,
                    "a frame reaches %g, but the first made the pictures 8-bit; write .tif or .npy",
                    high);
    if (*type != KS_AUTO)
        return KS_OK;
    if (is_all_fractions(floats, high))
        return fail(call, KS_ERROR_UNSUPPORTED,
                    "%s would look black: the values reach only %.3g, and are never scaled to "
                    "0..255; write .tif, .pfm or .npy",
                    path, high);
    *type = high > MOST_IN_8_BITS ? KS_U16 : KS_U8;
    const float white = *type == KS_U16 ? UINT16_MAX : UINT8_MAX;
    const float overshoot = fminf(high, white) / 8 + 0.5f;
    if (low < -overshoot || high > white + overshoot)
        warn(call, "%s clamps values from %g to %g into 0..%g; write .tif or .npy to keep them",
             path, low, high, white);
    return KS_OK;
}

static ks_status type_that_fits(invocation *call, const char *path, const ks_image *picture,
                                int *type)
{
    ks_image floats = {0};
    const bool as_it_is = picture->shape.type == KS_F32;
    ks_status status = as_it_is ? KS_OK : convert_picture(call, picture, KS_F32, &floats);
    if (status == KS_OK)
        status = type_for_values(call, path, as_it_is ? picture : &floats, type);
    ks_image_destroy(&floats);
    return status;
}

static bool is_picture(ks_type type)
{
    return type == KS_U8 || type == KS_U16;
}

ks_status choose_picture_type(invocation *call, const char *path, const ks_image *frame,
                              ks_type *type)
{
    ks_format_info format;
    KS_TRY(ks_frame_sink_format(call->context, path, &format));
    int chosen = format.holds_numbers            ? KS_F32
                 : is_picture(frame->shape.type) ? (int)frame->shape.type
                                                 : KS_AUTO;
    if (chosen == KS_AUTO)
        KS_TRY(type_that_fits(call, path, frame, &chosen));
    *type = (ks_type)chosen;
    return KS_OK;
}

/* The first plane's values decide for all. */
static ks_status find_picture_type(output_file *file, const ks_image *image, ks_type *type)
{
    *type = file->source_type;
    if (is_picture(*type))
        return KS_OK;
    if (file->picture_type != KS_U16)
        KS_TRY(type_that_fits(file->call, file->path, image, &file->picture_type));
    if (file->is_deep)
        file->picture_type = KS_U16;
    *type = (ks_type)file->picture_type;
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
    if (!ks_stack_header(source).width)
        KS_TRY(ks_stack_seek(source, 0, &(bool){false}));
    file->source_type = ks_stack_header(source).type;
    if (is_picture(file->source_type))
        result->type = KS_AUTO;
    const bool rounds =
        declared->any_type ? !is_picture(file->source_type) : file->source_type >= KS_F32;
    return rounds ? receive_planes(file, write_rounded) : KS_OK;
}

/* A number and a vector pass for an image of one row. */
static bool is_plain(ks_array_type type)
{
    return type.element <= KS_FLOAT64 && (type.rank < 3 || ks_array_is_image(type));
}

static ks_status write_as_array(output_file *file, plane given)
{
    const ks_task *task = file->call->task;
    const int port = (int)(file->result - task->results);
    const ks_array array = {ks_program_output_type(task, port), *given.image};
    return ks_array_write(file->call->context, file->path, &array);
}

/* A result that is no image, or an NPY file that keeps its rank, is written as one array. */
static ks_status open_program_output(invocation *call, int port, const char *path, bool is_alone)
{
    const ks_array_type type = ks_program_output_type(call->task, port);
    const bool has_other_rank = type.rank != ks_array_type_of(ks_array_shape(type)).rank;
    ks_format_info format;
    KS_TRY(ks_frame_sink_format(call->context, path, &format));
    const bool is_array =
        !is_plain(type) || (is_alone && has_other_rank && strcmp(format.name, "NPY") == 0);
    output_file *file;
    KS_TRY(open_output(call, port, is_array ? NULL : path, &file));
    file->path = path;
    call->task->results[port].sink = file->stack;
    return is_array ? receive_planes(file, write_as_array) : KS_OK;
}

ks_status add_program_output(invocation *call, int port, const char *path)
{
    ks_task *task = call->task;
    const ks_stack *source = ks_task_leading(task);
    const ks_array_type type = ks_program_output_type(task, port);
    const bool is_alone =
        ks_stack_planes(source) == 1 && !ks_path_names_video(path) &&
        task->parts[task->leading].bands == task->read[task->leading]->shape.bands;
    if (!is_plain(type) && !is_alone)
        return fail(call, KS_ERROR_UNSUPPORTED,
                    "the frames of a stream or a stack must be images, of at most 32-bit integers "
                    "or real numbers");
    pending_output *output = &call->state->outputs[port];
    output_file *file = &output->file;
    if (!file->path)
        KS_TRY(open_program_output(call, port, path, is_alone));
    if (output->write || file->format.holds_numbers || is_picture((ks_type)type.element))
        return KS_OK;
    KS_TRY(ks_task_flush(task)); /* earlier frames may have needed no rounding */
    file->source_type = (ks_type)type.element;
    file->is_deep = !is_alone && source->shape.type == KS_U16;
    return receive_planes(file, write_rounded);
}
