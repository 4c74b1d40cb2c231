/* kasane warp IN --motion FILE -o OUT */
#include "cli/task/task.h"

#include <kasane/warp.h>

#include <math.h>
#include <string.h>

typedef struct motion_options {
    const char *file, *matrix, *like;
} motion_options;

static const ks_option rows[] = {
    {"motion", KS_OPTION_TEXT, offsetof(motion_options, file),
     .help = "what `kasane register --json` printed, the track of `kasane stabilize --track-out`, "
             "or a field of `kasane flow`"},
    {"matrix", KS_OPTION_TEXT, offsetof(motion_options, matrix), KS_CHOICES("A,B,C,D,E,F"),
     .help = "a matrix instead of --motion: pixel (x, y) comes from (A x + B y + C, D x + E y + "
             "F); with G,H,I too, both are divided by G x + H y + I"},
    {"like", KS_OPTION_TEXT, offsetof(motion_options, like),
     .help = "an image whose size and georeferencing the result takes"},
};

static const ks_option_table motion_table = KS_OPTION_TABLE(motion_options, rows);

static ks_status parse_matrix(invocation *call, const char *text, double matrix[9])
{
    static const char *const separators = ",; \t[]";
    const char *next = text + strspn(text, separators);
    int count = 0;
    for (char *end; count < 9 && *next; next = end + strspn(end, separators)) {
        matrix[count++] = ks_parse_real(next, &end);
        if (end == next)
            break;
    }
    if ((count == 6 || count == 9) && !*next)
        return KS_OK;
    return fail(call, KS_ERROR_OPTION, "matrix must be six or nine numbers, not '%s'", text);
}

static ks_status add_motions(invocation *call, const char *path)
{
    ks_image *motions;
    KS_TRY(claim_image(call, &motions));
    KS_TRY(ks_read_motions(call->context, path, motions));
    return hold_image(call, motions, &call->task->inputs[KS_WARP_MOTIONS]);
}

static ks_status add_matrix(invocation *call, const motion_options *motion)
{
    double values[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    KS_TRY(motion->file ? add_motions(call, motion->file)
                        : parse_matrix(call, motion->matrix, values));
    ks_image *row;
    KS_TRY(new_image(call, (ks_shape){9, 1, 1, KS_F32}, &row));
    for (int i = 0; i < 9; i++)
        if (!isfinite(((float *)row->data)[i] = (float)values[i]))
            return fail(call, KS_ERROR_OPTION, "the matrix holds %g", values[i]);
    return hold_image(call, row, &call->task->inputs[KS_WARP_MATRIX]);
}

/* The operation "displace" has its field where "warp" has the matrix. */
static ks_status open_inputs(invocation *call)
{
    const motion_options *motion = options_of(call, &motion_table);
    if (!motion->file == !motion->matrix)
        return fail(call, KS_ERROR_OPTION, "give either --motion or --matrix");
    ks_format_info format;
    const bool is_field =
        motion->file && ks_output_format(call->context, motion->file, &format) == KS_OK;
    KS_TRY(start_task(call, ks_find_operation(is_field ? "displace" : "warp")));
    KS_TRY(is_field ? open_mask_or_map(call, motion->file, &call->task->inputs[KS_WARP_MATRIX])
                    : add_matrix(call, motion));
    KS_TRY(open_operands(call));
    return open_mask_or_map(call, motion->like, &call->task->inputs[KS_WARP_LIKE]);
}

static ks_status run(invocation *call)
{
    KS_TRY(open_inputs(call));
    KS_TRY(add_output(call, 0, call->output));
    KS_TRY(run_task(call));
    report_integer(call, "width", call->task->width);
    report_integer(call, "height", call->task->height);
    return KS_OK;
}

const command warp_command = {
    .name = "warp",
    .operands = "IN",
    .summary = "Resample an image by a motion that was measured, or by a matrix",
    .details =
        "A report or a matrix moves every channel, slice and frame alike, and a track moves each "
        "frame by its row, as a stack of fields does. A shift in z resamples the slices too. "
        "Positions count from the "
        "centre of the first pixel. Label images need --interpolation nearest.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_warp_option_table, &ks_size_option_table, &motion_table, &stream_option_table},
    .run = run,
    .open = open_inputs,
};
