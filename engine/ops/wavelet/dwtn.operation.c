#include "ops/wavelet/dwtn.h"
#include "ops/wavelet/dwt.h"
#include "ops/wavelet/mask.h"

#include <ctype.h>
#include <string.h>

static const ks_option option_rows[] = {
    {"along", KS_OPTION_TEXT, offsetof(ks_axes_options, along), KS_CHOICES(KS_AXIS_LETTERS),
     .help = "the axes to transform: X for signals, ZYX for volumes; the default is YX"},
    {"stationary", KS_OPTION_FLAG, offsetof(ks_axes_options, stationary),
     .help = "use the undecimated transform, in which each band has the input's size"},
    {"filters", KS_OPTION_TEXT, offsetof(ks_axes_options, filters),
     .help = "a filter bank in place of the wavelet: four lines of numbers, in PyWavelets' order"},
};

const ks_option_table ks_axes_option_table = KS_OPTION_TABLE(ks_axes_options, option_rows);

unsigned ks_axes_along(const ks_axes_options *options)
{
    unsigned axes = 0;
    for (const char *letter = options->along ? options->along : "YX"; *letter; letter++) {
        const char *found = strchr(KS_AXIS_LETTERS, toupper((unsigned char)*letter));
        const unsigned bit = found ? 1u << (strlen(KS_AXIS_LETTERS) - strlen(found)) : 0;
        if (!bit || axes & bit)
            return 0;
        axes |= bit;
    }
    return axes;
}

static ks_status start(ks_task *task)
{
    return ks_start_dwtn(task, false);
}

static ks_status survey(ks_task *task)
{
    const ks_stack *source = task->inputs[0];
    const ks_axes_options *axes = task->options[1];
    ks_make_note(task->options[0], source->shape.type, source->shape, axes, ks_task_bank(task),
                 ks_task_mask_checksum(task), task->found);
    task->results[0].lineage.note = task->found;
    return KS_OK;
}

const ks_operation ks_dwtn_operation = {
    .name = "dwtn",
    .summary = "Split a stack into wavelet bands along any axes",
    .activity = "transforming",
    .inputs = {{"stack", "signals, images or volumes"}},
    .outputs = {{"coefficients", "in Mallat's layout, or one band after another", KS_OUTPUT_OTHER}},
    .options = {&ks_dwt_option_table, &ks_axes_option_table},
    .found_size = KS_NOTE_SIZE,
    .auxiliary = true,
    .wraps_inputs = true,
    .start = start,
    .survey = survey,
    .end = ks_close_held_stack,
};
