#include "cli/task/task.h"
#include "cli/wavelet/note.h"
#include "cli/wavelet/report.h"

typedef struct extras {
    const char *restored;
    bool energy;
} extras;

static const ks_option extra_rows[] = {
    {"restored-out", KS_OPTION_TEXT, offsetof(extras, restored),
     .help = "write the image rebuilt from the coefficients that --keep leaves"},
    {"energy", KS_OPTION_FLAG, offsetof(extras, energy),
     .help = "print the energy of each band; --json always has it"},
};

static const ks_option_table extra_table = KS_OPTION_TABLE(extras, extra_rows);

static ks_status describe(ks_task *task)
{
    invocation *call = task->user;
    ks_shape shape = task->shapes[0];
    shape.channels = task->inputs[0]->shape.bands;
    report_transform(call, shape, task->options[0]);
    return KS_OK;
}

static const extras *extras_of(const invocation *call)
{
    return options_of(call, &extra_table);
}

static bool keeps(const invocation *call)
{
    const ks_band_options *bands = options_of(call, &ks_band_option_table);
    return bands->keep < 1 || extras_of(call)->restored;
}

static ks_status measure(ks_task *task, ks_part part, const ks_image results[])
{
    invocation *call = task->user;
    const ks_image *coefficients = &results[KS_DWT_COEFFICIENTS];
    if (keeps(call)) {
        ks_image image;
        KS_TRY(ks_stack_borrow(task->read[0], part, &image));
        report_kept(call, coefficients);
        KS_TRY(report_psnr(call, &image, &results[KS_DWT_RESTORED]));
    }
    /* Also when it is not asked for, since this is what warns of unknown coefficients. */
    ks_dwt_energies energies;
    KS_TRY(ks_dwt_energy(call->context, coefficients, &energies, task->options[0]));
    if (extras_of(call)->energy || call->json)
        report_energies(call, coefficients->shape, &energies);
    return KS_OK;
}

/* The figures need the coefficients, and the restored image before it is rounded. */
static ks_status measure_still(invocation *call)
{
    ks_task *task = call->task;
    task->computed = measure;
    task->results[KS_DWT_COEFFICIENTS].wanted = true;
    if (!keeps(call))
        return KS_OK;
    output_file *file;
    KS_TRY(open_output(call, KS_DWT_RESTORED, extras_of(call)->restored, &file));
    file->source_type = task->inputs[0]->shape.type;
    task->results[KS_DWT_RESTORED].wanted = true;
    task->results[KS_DWT_RESTORED].type = KS_F32;
    return file->stack
               ? receive_planes(file, file->format.holds_numbers ? write_plane : write_rounded)
               : KS_OK;
}

/* The viewer starts here too, and shows the bands of an image only. */
static ks_status open_image(invocation *call)
{
    if (!is_image_transform(options_of(call, &ks_axes_option_table)))
        return fail(
            call, KS_ERROR_OPTION,
            "--along, --stationary and --filters give only coefficients: use `kasane dwt` "
            "with -o and a .npy or .tif file, and without --keep, --restored-out or --energy");
    KS_TRY(start_task(call, ks_find_operation("dwt")));
    return open_operands(call);
}

static ks_status run_along_axes(invocation *call)
{
    KS_TRY(check_filters_flag(call));
    KS_TRY(start_task(call, ks_find_operation("dwtn")));
    call->task->surveyed = report_axes;
    KS_TRY(open_operands(call));
    KS_TRY(add_output(call, 0, call->output));
    return run_task(call);
}

static ks_status run(invocation *call)
{
    const extras *extra = extras_of(call);
    if (!call->output && !keeps(call) && !extra->energy)
        return fail(call, KS_ERROR_OPTION, "nothing to do: give -o OUT, --energy or --keep");
    ks_format_info format = {0};
    if (call->output)
        KS_TRY(ks_frame_sink_format(call->context, call->output, &format));
    if (!is_image_transform(options_of(call, &ks_axes_option_table)) && format.holds_numbers &&
        !keeps(call) && !extra->energy)
        return run_along_axes(call);
    KS_TRY(open_image(call));
    call->task->surveyed = describe;
    ks_stack *source = call->task->inputs[0];
    if (is_still(call))
        KS_TRY(ks_stack_seek(source, 0, &(bool){false}));
    const bool is_one = is_still(call) && ks_stack_group(source, 0, 0).bands == source->shape.bands;
    if (!is_one && extra->energy)
        return fail(call, KS_ERROR_OPTION, "--energy is for one image, not a stream or a stack");
    if (!is_one && !call->output && !extra->restored)
        return fail(call, KS_ERROR_OPTION, "a stream needs -o or --restored-out");
    KS_TRY(add_output(call, format.holds_numbers ? KS_DWT_COEFFICIENTS : KS_DWT_PICTURE,
                      call->output));
    KS_TRY(is_one ? measure_still(call) : add_output(call, KS_DWT_RESTORED, extra->restored));
    return run_task(call);
}

const command dwt_command = {
    .name = "dwt",
    .operands = "IN",
    .summary = "Split an image into wavelet bands",
    .details =
        "A .npy, .tif or .pfm output holds the coefficients, which `kasane idwt` inverts: one\n"
        "array of the image's size, with the low band at the top left. A .png or .jpg output\n"
        "is a picture of the bands, for looking at. --keep also reports the PSNR.\n"
        "--along transforms signals, volumes or any other axes of a stack. The bands of\n"
        "--stationary follow one another along T, the low band first.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_OPTIONAL,
    .tables = {&ks_dwt_option_table, &ks_band_option_table, &extra_table, &ks_axes_option_table,
               &stream_option_table},
    .run = run,
    .open = open_image,
};
