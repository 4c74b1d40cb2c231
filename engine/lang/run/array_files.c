/* Arrays of any rank and type in NPY files. Every other file is an image. */
#include "io/files.h"
#include "io/npy.h"
#include "lang/run/operation.h"

#include <string.h>
#include <sys/stat.h>

static int element_bytes(ks_element element)
{
    return ks_type_bytes(ks_element_part(element)) * (element >= KS_COMPLEX64 ? 2 : 1);
}

bool ks_path_holds_array(const char *path)
{
    char head[KS_NPY_SIGNATURE_SIZE] = "";
    FILE *file = ks_is_regular_file(path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    const bool complete = fread(head, sizeof head, 1, file) == 1;
    fclose(file);
    return complete && memcmp(head, KS_NPY_SIGNATURE, sizeof head) == 0;
}

static bool type_of(const ks_npy_header *header, ks_array_type *type)
{
    *type = (ks_array_type){header->axes};
    for (int axis = 0; axis < header->axes; axis++) {
        if (axis == IR_AXES || header->sizes[axis] < 1 || header->sizes[axis] > KS_MAX_SIDE)
            return false;
        type->size[axis] = (int)header->sizes[axis];
    }
    const char code = header->code == 'b' ? 'u' : header->code;
    for (; type->element <= KS_COMPLEX128; type->element++)
        if (ks_element_name(type->element)[0] == code &&
            element_bytes(type->element) == header->bytes)
            return true;
    return false;
}

/* The file runs along the first axis fastest. */
static ks_status read_column_major(const ks_reader *reader, const ks_array *array)
{
    const ks_array_type type = array->type;
    const size_t bytes = element_bytes(type.element);
    const size_t middle = type.rank == 3 ? type.size[1] : 1;
    const size_t last = type.size[type.rank - 1];
    char *column = ks_alloc(reader->context, type.size[0], bytes);
    ks_status status = column ? KS_OK : KS_ERROR_MEMORY;
    for (size_t i = 0; status == KS_OK && i < middle * last; i++) {
        status = ks_reader_bytes(reader, column, type.size[0] * bytes);
        char *target = (char *)array->image.data + (i % middle * last + i / middle) * bytes;
        ks_copy_strided(column, (ptrdiff_t)bytes, target, (ptrdiff_t)(middle * last * bytes),
                        type.size[0], bytes);
    }
    ks_free(column);
    return status;
}

static ks_status read_samples(ks_reader *reader, const ks_npy_header *header, ks_array *array)
{
    array->type.meaning = reader->context->options.meaning;
    const ks_shape shape = ks_array_shape(array->type);
    KS_TRY(ks_shape_check(reader->context, shape, reader->path));
    KS_TRY(ks_reader_expect(reader, ks_shape_bytes(shape)));
    KS_TRY(ks_image_create(reader->context, shape, &array->image));
    KS_TRY(header->fortran_order && header->axes > 1
               ? read_column_major(reader, array)
               : ks_reader_bytes(reader, array->image.data, ks_shape_bytes(shape)));
    const size_t part = ks_type_bytes(ks_element_part(array->type.element));
    if (header->swapped && part > 1)
        ks_samples_swap_bytes(array->image.data, ks_shape_bytes(shape) / part, part);
    return KS_OK;
}

/* `found` is false for a file that is better left to the image reader. */
static ks_status read_npy(ks_context *context, const char *path, bool with_samples, ks_array *array,
                          bool *found)
{
    *array = (ks_array){0};
    *found = false;
    struct stat facts;
    if (!ks_path_holds_array(path) || stat(path, &facts) != 0)
        return KS_OK;
    ks_reader reader = {context, &ks_npy_decoder, .file = fopen(path, "rbe"),
                        .size = facts.st_size};
    if (!reader.file)
        return ks_fail_system(context, "read", path);
    ks_npy_header header = {0};
    ks_status status = ks_keep_path(context, path, reader.path);
    if (status == KS_OK)
        status = ks_npy_read_header(&reader, &header);
    *found = status == KS_OK && type_of(&header, &array->type);
    if (*found && with_samples)
        status = read_samples(&reader, &header, array);
    fclose(reader.file);
    return status;
}

ks_status ks_array_read(ks_context *context, const char *path, ks_array *array)
{
    bool found;
    ks_status status = read_npy(context, path, true, array, &found);
    if (status == KS_OK && !found) {
        status = ks_image_read(context, path, &array->image);
        array->type = ks_array_type_of(array->image.shape);
    }
    if (status != KS_OK)
        ks_image_destroy(&array->image);
    return status;
}

/* NumPy makes 64-bit integers by default, and in the pixel language no sum of those would fit. */
static ks_array_type narrowed(const ks_program *program, ks_array_type type)
{
    if (type.element == KS_INT64 && program->language == &ks_pixel_language)
        type.element = KS_INT32;
    return type;
}

ks_status ks_program_read_array(const ks_program *program, const char *path, ks_array *array)
{
    ks_context *context = program->unit.context;
    bool found;
    KS_TRY(read_npy(context, path, false, array, &found));
    const ks_array_type type = narrowed(program, array->type);
    if (!found || type.element == array->type.element ||
        (type.rank > 2 && !ks_array_is_image(type)))
        return ks_array_read(context, path, array);
    KS_TRY(ks_image_read(context, path, &array->image));
    array->type.element = (ks_element)array->image.shape.type;
    array->type.meaning = context->options.meaning;
    return KS_OK;
}

static bool is_stack(const ks_program *program, int port, ks_array_type type)
{
    const char *axes = program->unit.context->options.axes;
    type = narrowed(program, type);
    if (axes)
        return type.element <= KS_FLOAT64 && strlen(axes) == (size_t)type.rank;
    if (type.rank == 3 && type.size[2] > KS_MAX_CHANNELS)
        return type.element <= KS_FLOAT64 && program->info.takes_image[port];
    return ks_array_is_image(type) && (type.rank == 2 || type.size[2] > 1);
}

static ks_status lend_array(ks_stack *stack, ks_part part, ks_image *view)
{
    *view = ks_image_region(&((ks_array *)stack->state)->image, part.area);
    return KS_OK;
}

static ks_status close_array(ks_stack *stack, ks_status status)
{
    ks_image_destroy(&((ks_array *)stack->state)->image);
    return status;
}

ks_status ks_program_open_input(ks_task *task, int port, const char *const *paths, int count,
                                bool ahead)
{
    static const ks_stack_methods methods = {.lend = lend_array, .close = close_array};
    const ks_program *program = ks_task_program(task);
    ks_stack **stack = &task->inputs[port];
    ks_array described;
    bool found = false;
    if (count == 1)
        KS_TRY(read_npy(task->context, *paths, false, &described, &found));
    if (!found || is_stack(program, port, described.type))
        return ks_stack_open(task->context, paths, count, ahead, stack);
    KS_TRY(ks_stack_make(task->context, &methods, sizeof(ks_array), stack));
    ks_array *array = (*stack)->state;
    KS_TRY(ks_program_read_array(program, *paths, array));
    (*stack)->shape = ks_stack_shape_of(array->image.shape, false);
    ks_program_declare_input(task, port, array->type);
    return KS_OK;
}

ks_status ks_array_write(ks_context *context, const char *path, const ks_array *array)
{
    const ks_array_type type = array->type;
    ks_format_info format;
    KS_TRY(ks_output_format(context, path, &format));
    if (strcmp(format.name, "NPY") != 0) {
        if (type.element > KS_FLOAT64 || ks_array_axes(type) > 2)
            return ks_fail(context, KS_ERROR_UNSUPPORTED,
                           "%s: %s cannot hold an array of %s in %d dimension(s); write .npy", path,
                           format.name, ks_element_name(type.element), type.rank);
        return ks_image_write(context, path, &array->image);
    }
    KS_TRY(ks_image_check(context, &array->image, path));
    char header[KS_NPY_HEADER_BYTES];
    ks_npy_write_header(header, ks_element_name(type.element)[0], element_bytes(type.element),
                        type.rank, type.size);
    ks_output *output;
    KS_TRY(ks_output_open(context, path, &output));
    fwrite(header, sizeof header, 1, ks_output_stream(output));
    for (int y = 0; y < array->image.shape.height; y++)
        fwrite(ks_image_row(&array->image, y), ks_shape_row_bytes(array->image.shape), 1,
               ks_output_stream(output));
    return ks_output_close(output, KS_OK);
}
