#include "ops/flow/results.h"

#include "io/files.h"
#include "ops/flow/field.h"
#include "ops/flow/recipe.h"

#include <kasane/metadata.h>

enum { /* tallies */
    VECTORS,
    KNOWN,
    LENGTH
};

static bool goes_to_tiff(const ks_task *task, int port)
{
    const ks_stack *sink = task->results[port].sink;
    return sink && sink->path &&
           (ks_has_suffix(sink->path, ".tif") || ks_has_suffix(sink->path, ".tiff"));
}

ks_status ks_flow_choose_unit(ks_task *task, const ks_flow_ground *ground, bool *is_on_map)
{
    const ks_flow_options *options = task->options[0];
    *is_on_map = options->map_units == KS_UNSAID
                     ? ground->is_known && goes_to_tiff(task, KS_FLOW_FIELD)
                     : options->map_units == KS_YES;
    if (!*is_on_map)
        return KS_OK;
    if (!ground->is_known)
        return ks_fail(task->context, KS_ERROR_OPTION, "map units need two georeferenced images");
    ks_flow_summary *summary = task->figures;
    const char *unit = ks_stack_metadata(task->inputs[KS_FLOW_REFERENCE])->map_unit;
    snprintf(summary->unit, sizeof summary->unit, "%s", *unit ? unit : "map");
    return KS_OK;
}

ks_status ks_flow_describe_results(ks_task *task, bool is_on_map, ks_flow_lineages *held)
{
    const int step = ((const ks_flow_options *)task->options[0])->step;
    const char *const names[][KS_MAX_CHANNELS + 1] = {
        {is_on_map ? "east" : "dx", is_on_map ? "north" : "dy"},
        {"confidence"},
        {"uncertainty"},
        {"exx", "eyy", "exy", "vorticity"}};
    for (int i = 0; i < KS_FLOW_ALIGNED; i++) {
        if (!held->grids[i] && task->results[i].sink)
            KS_TRY(ks_flow_make_grid(task->inputs[KS_FLOW_REFERENCE], 1, step, names[i],
                                     &held->grids[i]));
        task->results[i].lineage.grid = held->grids[i];
        task->results[i].lineage.colours = goes_to_tiff(task, i) ? held->grids[i] : NULL;
    }
    const ks_shape reference = task->shapes[KS_FLOW_REFERENCE];
    ks_field_note_write((ks_field_layout){step, reference.width, reference.height, is_on_map},
                        held->note);
    task->results[KS_FLOW_FIELD].lineage.note = held->note;
    task->results[KS_FLOW_CONFIDENCE].scale[1] = 1;
    ks_lineage *aligned = &task->results[KS_FLOW_ALIGNED].lineage;
    aligned->grid = task->inputs[KS_FLOW_REFERENCE];
    aligned->colours = aligned->units = task->read[KS_FLOW_SOURCE];
    return KS_OK;
}

void ks_flow_review(ks_task *task, const ks_image results[])
{
    const ks_image *field = &results[KS_FLOW_FIELD];
    for (int y = 0; y < field->shape.height; y++) {
        const float(*vectors)[2] = ks_image_row(field, y);
        int known = 0;
        float sum = 0;
#pragma omp simd reduction(+ : known, sum)
        for (int x = 0; x < field->shape.width; x++) {
            const float length =
                sqrtf(vectors[x][0] * vectors[x][0] + vectors[x][1] * vectors[x][1]);
            known += length >= 0;
            sum += length >= 0 ? length : 0;
        }
        task->tallies[KNOWN] += known;
        task->tallies[LENGTH] += sum;
    }
    task->tallies[VECTORS] += ks_shape_pixels(field->shape);
}

ks_status ks_flow_verdict(ks_task *task)
{
    ks_flow_summary *summary = task->figures;
    summary->measured = task->tallies[KNOWN] / task->tallies[VECTORS];
    summary->mean_shift = task->tallies[LENGTH] / task->tallies[KNOWN];
    task->ok = summary->measured >= KS_FLOW_LEAST_MEASURED;
    if (summary->measured < 0.5)
        ks_log(task->context, KS_LOG_WARNING,
               "only %.1f%% of the field is known; noisy images need a larger window, and "
               "repeating patterns or very large motions a max-shift",
               100 * summary->measured);
    return KS_OK;
}
