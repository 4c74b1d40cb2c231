#include "io/samples.h"
#include "ops/task/operation.h"
#include "ops/wavelet/contrast.h"
#include "ops/wavelet/mask.h"

static const ks_option band_rows[] = {
    {"keep", KS_OPTION_REAL, offsetof(ks_band_options, keep), 0, 1, .initial = 1,
     .help = "keep this fraction of the coefficients, the largest, and zero the rest"},
    {"gain", KS_OPTION_REAL, offsetof(ks_band_options, gain), 0.001, 1000, .initial = 1,
     .help = "the contrast of the detail bands in a picture"},
};

const ks_option_table ks_band_option_table = KS_OPTION_TABLE(ks_band_options, band_rows);

typedef struct findings {
    ks_contrast contrast;
    char note[KS_NOTE_SIZE];
} findings;

/* It spells out what `auto` stands for, so that it outlasts a change of the defaults. The frames of
 * a stream may differ in size and type. */
static void note_options(ks_task *task, char note[KS_NOTE_SIZE])
{
    const ks_dwt_options *options = task->options[0];
    const bool is_still = ks_stack_planes(task->read[0]) == 1;
    ks_dwt_options resolved = ks_dwt_resolved(task->shapes[0], options);
    resolved.levels = is_still ? resolved.levels : options->levels;
    ks_make_note(&resolved, is_still ? (int)task->shapes[0].type : KS_AUTO, task->read[0]->shape,
                 NULL, NULL, ks_mask_checksum(task->held), note);
    task->results[KS_DWT_COEFFICIENTS].lineage.note = note;
}

static ks_status start(ks_task *task)
{
    return ks_save_mask(task, (ks_stack **)&task->held);
}

static ks_status survey(ks_task *task)
{
    const ks_stack *source = task->read[0];
    const ks_part part = task->parts[0];
    findings *found = task->found;
    ks_contrast *contrast = &found->contrast;
    if (task->results[KS_DWT_COEFFICIENTS].sink)
        note_options(task, found->note);
    const bool is_series = ks_stack_planes(source) != 1 && part.bands == source->shape.bands;
    if (!is_series || !ks_task_wants(task, KS_DWT_PICTURE) ||
        ks_shape_equal(contrast->frame, task->shapes[0]))
        return KS_OK;
    ks_image frame;
    KS_TRY(ks_task_input(task, 0, &frame));
    return ks_fix_contrast(task->context, &frame, source->shape.times == 0, task->options[0],
                           contrast);
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const ks_dwt_options *options = task->options[0];
    const ks_band_options *band_options = task->options[1];
    findings *found = task->found;
    ks_resource bands = ks_graph_dwt(graph, inputs[0], options);
    if (band_options->keep < 1)
        bands = ks_graph_dwt_keep(graph, bands, band_options->keep, options);
    results[KS_DWT_COEFFICIENTS] = bands;
    if (ks_task_wants(task, KS_DWT_PICTURE))
        results[KS_DWT_PICTURE] = ks_graph_dwt_shade(
            graph, bands, ks_graph_contrast(graph, &found->contrast), band_options->gain, options);
    if (ks_task_wants(task, KS_DWT_RESTORED))
        results[KS_DWT_RESTORED] = ks_graph_idwt(
            graph, bands, ks_task_type(task, KS_DWT_RESTORED, inputs[0].shape.type), options);
    ks_graph_set_mask(graph, results[KS_DWT_RESTORED], ks_graph_mask(graph, inputs[0]));
}

static ks_status run_in_steps(ks_task *task, const ks_image *image, const ks_image *all,
                              const ks_image *kept, const ks_image results[])
{
    const ks_dwt_options *options = task->options[0];
    const ks_band_options *band_options = task->options[1];
    const ks_image unmasked = {image->shape, image->data, image->stride};
    KS_TRY(ks_dwt(task->context, &unmasked, all, options));
    if (band_options->keep < 1)
        KS_TRY(ks_dwt_keep(task->context, all, kept, band_options->keep, options));
    if (results[KS_DWT_PICTURE].data)
        KS_TRY(ks_dwt_picture(task->context, kept, &results[KS_DWT_PICTURE], band_options->gain,
                              options));
    if (results[KS_DWT_RESTORED].data)
        KS_TRY(ks_idwt(task->context, kept, &results[KS_DWT_RESTORED], options));
    ks_copy_mask(image, &results[KS_DWT_RESTORED]);
    return KS_OK;
}

static ks_status oversize(ks_task *task, const ks_image inputs[], const ks_image results[])
{
    const ks_shape shape = ks_dwt_shape(inputs[0].shape, task->options[0]);
    ks_image kept = results[KS_DWT_COEFFICIENTS];
    ks_image all = {0};
    ks_status status = kept.data ? KS_OK : ks_image_create(task->context, shape, &kept);
    if (status == KS_OK && ((const ks_band_options *)task->options[1])->keep < 1)
        status = ks_image_create(task->context, shape, &all);
    if (status == KS_OK)
        status = run_in_steps(task, &inputs[0], all.data ? &all : &kept, &kept, results);
    ks_image_destroy(&all);
    ks_image_destroy(&kept);
    return status;
}

const ks_operation ks_dwt_operation = {
    .name = "dwt",
    .summary = "Split an image into wavelet bands",
    .activity = "transforming",
    .inputs = {{"image", "the image"}},
    .outputs = {{"coefficients", "in Mallat's layout", KS_OUTPUT_OTHER},
                {"picture", "the bands, for looking at", KS_OUTPUT_OTHER, .optional = true},
                {"restored", "the image that the kept coefficients make", .optional = true,
                 .any_type = true}},
    .options = {&ks_dwt_option_table, &ks_band_option_table},
    .found_size = sizeof(findings),
    .wraps_inputs = true,
    .may_skip_start = true,
    .start = start,
    .survey = survey,
    .recipe = recipe,
    .oversize = oversize,
    .end = ks_close_held_stack,
};
