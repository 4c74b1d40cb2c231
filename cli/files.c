/* The images that a command reads and writes, and the rule that no output replaces an input. */
#include "cli/frame.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_NAMED_FILES = 32
};

static ks_status claim_image(invocation *call, ks_image **image)
{
    struct invocation_state *state = call->state;
    if (state->image_count == COMMAND_IMAGES)
        return fail(call, KS_ERROR_LIMIT, "a command holds at most %d images", COMMAND_IMAGES);
    *image = &state->images[state->image_count++];
    return KS_OK;
}

ks_status read_image(invocation *call, const char *path, ks_image **image)
{
    TRY(claim_image(call, image));
    /* An operand that is open already may be a pipe, which cannot be opened again. */
    for (int i = 0; i < KS_STREAM_INPUTS; i++)
        if (call->state->sources[i] && path == call->operands[i])
            return ks_frame_source_next(call->state->sources[i], *image);
    return ks_image_read(call->context, path, *image);
}

ks_status read_noted_image(invocation *call, const char *path, ks_image **image,
                           char note[KS_NOTE_SIZE])
{
    TRY(claim_image(call, image));
    return ks_image_read_noted(call->context, path, *image, note);
}

ks_status new_image(invocation *call, ks_shape shape, ks_image **image)
{
    TRY(claim_image(call, image));
    return ks_image_create(call->context, shape, *image);
}

static int brightest(const ks_image *wide)
{
    int most = 0;
    for (int y = 0; y < wide->shape.height; y++) {
        const uint16_t *row = ks_image_row(wide, y);
        for (int i = 0; i < wide->shape.width * wide->shape.channels; i++)
            most = row[i] > most ? row[i] : most;
    }
    return most;
}

/* For a picture whose source was neither 8 nor 16 bits, here rounded to 16. */
static ks_type type_that_fits(invocation *call, const char *path, const ks_image *wide)
{
    const int most = brightest(wide);
    if (most <= 1)
        warn(call,
             "%s will look black: its values lie in 0..1 and are not scaled to 0..255; write .tif, "
             ".pfm or .npy to keep them",
             path);
    /* Filters overshoot an 8-bit picture a little; that does not make it a 16-bit one. */
    return most > 2 * UINT8_MAX ? KS_U16 : KS_U8;
}

static ks_status convert_picture(invocation *call, const ks_image *picture, ks_type type,
                                 ks_image *converted)
{
    ks_shape shape = picture->shape;
    shape.type = type;
    ks_image_destroy(converted);
    TRY(ks_image_create(call->context, shape, converted));
    converted->mask = picture->mask;
    converted->mask_stride = picture->mask_stride;
    return ks_image_convert(call->context, picture, converted);
}

ks_status write_picture(invocation *call, const char *path, const ks_image *picture, ks_type source)
{
    ks_format_info format;
    TRY(ks_output_format(call->context, path, &format));
    if (format.holds_numbers)
        return ks_image_write(call->context, path, picture);

    ks_image rounded = {0};
    ks_status status = convert_picture(call, picture, source == KS_U8 ? KS_U8 : KS_U16, &rounded);
    if (status == KS_OK && source != KS_U8 && source != KS_U16 &&
        type_that_fits(call, path, &rounded) == KS_U8)
        status = convert_picture(call, picture, KS_U8, &rounded);
    if (status == KS_OK)
        status = ks_image_write(call->context, path, &rounded);
    ks_image_destroy(&rounded);
    return status;
}

ks_status choose_picture_type(invocation *call, const char *path, const ks_image *frame,
                              ks_type *type)
{
    ks_format_info format;
    TRY(ks_frame_sink_format(call->context, path, &format));
    *type = format.holds_numbers ? KS_F32 : frame->shape.type;
    if (format.holds_numbers || *type == KS_U8 || *type == KS_U16)
        return KS_OK;
    ks_image rounded = {0};
    ks_image unmasked = *frame;
    unmasked.mask = NULL;
    const ks_status status = convert_picture(call, &unmasked, KS_U16, &rounded);
    if (status == KS_OK)
        *type = type_that_fits(call, path, &rounded);
    ks_image_destroy(&rounded);
    return status;
}

bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool same_inode(const char *a, const char *b, mode_t kind)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && (first.st_mode & S_IFMT) == kind &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* One file, whether it exists yet or not. Devices such as /dev/null may be named twice. */
static bool same_file(const char *a, const char *b)
{
    struct stat existing;
    if (stat(a, &existing) == 0)
        return same_inode(a, b, S_IFREG);
    char first[PATH_MAX];
    char second[PATH_MAX];
    snprintf(first, sizeof first, "%s", a);
    snprintf(second, sizeof second, "%s", b);
    return strcmp(name_of(a), name_of(b)) == 0 &&
           same_inode(dirname(first), dirname(second), S_IFDIR);
}

typedef struct path_list {
    const char *paths[MAX_NAMED_FILES];
    int count;
} path_list;

static void add_path(path_list *list, const char *path)
{
    if (path && list->count < MAX_NAMED_FILES)
        list->paths[list->count++] = path;
}

static void list_named_files(const invocation *call, path_list *inputs, path_list *outputs)
{
    add_path(outputs, call->output);
    add_path(outputs, call->state->common.graph);
    for (int i = 0; i < COMMAND_TABLES && call->options[i]; i++) {
        const ks_option_table *table = call->state->command->tables[i];
        for (const ks_option *row = table->options; row < table->options + table->count; row++) {
            const char *suffix = strrchr(row->name, '-');
            if (row->type == KS_OPTION_TEXT && !row->choices)
                add_path(suffix && strcmp(suffix, "-out") == 0 ? outputs : inputs,
                         *(const char **)((char *)call->options[i] + row->offset));
        }
    }
}

ks_status check_outputs(invocation *call)
{
    path_list inputs = {0};
    path_list outputs = {0};
    list_named_files(call, &inputs, &outputs);
    for (int i = 0; i < outputs.count; i++) {
        const char *output = outputs.paths[i];
        const bool piped = is_standard_stream(output);
        if (piped && call->json)
            return fail(call, KS_ERROR_OPTION,
                        "--json cannot be combined with the output -: both need standard output");
        call->state->output_is_piped |= piped;
        call->state->writes_video |= ks_path_names_video(output);
        for (int n = 0; !piped && n < call->operand_count + inputs.count; n++) {
            const char *input =
                n < inputs.count ? inputs.paths[n] : call->operands[n - inputs.count];
            if (same_file(output, input))
                return fail(call, KS_ERROR_OPTION, "the output %s would replace the input %s",
                            output, input);
        }
        for (int other = 0; other < i; other++)
            if (same_file(output, outputs.paths[other]))
                return fail(call, KS_ERROR_OPTION, "%s is named for two outputs", output);
    }
    return KS_OK;
}
