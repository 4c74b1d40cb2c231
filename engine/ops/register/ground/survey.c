#include "ops/register/ground/survey.h"

#include "ops/register/ground/geotags.h"
#include "ops/register/ground/resampling.h"
#include "ops/register/report.h"

#include <kasane/georeferencing.h>

#include <stdio.h>

#define FLAG(name) #name, KS_OPTION_FLAG, offsetof(ks_georeferencing_options, name), .initial = true

static const ks_option option_rows[] = {
    {FLAG(georeferencing),
     .help = "match GeoTIFFs where their georeferencing says that they overlap"},
    {FLAG(resample), .help = "put the output on the reference's grid; otherwise it keeps its "
                             "pixels, and gets a corrected geotransform"},
};

const ks_option_table ks_georeferencing_option_table =
    KS_OPTION_TABLE(ks_georeferencing_options, option_rows);

static bool uses_both(const ks_task *task, const ks_plane_pair *pair)
{
    const ks_georeferencing_options *options = task->options[2];
    return options->georeferencing && ks_have_georeferencing(pair->stacks);
}

static bool resamples(const ks_task *task)
{
    return ((const ks_georeferencing_options *)task->options[2])->resample;
}

bool ks_ground_applies(const ks_task *task, const ks_plane_pair *pair)
{
    return uses_both(task, pair) || !resamples(task);
}

static ks_status check_correction(const ks_task *task, const ks_plane_pair *pair)
{
    const ks_register_options *options = task->options[0];
    const char *obstacle = NULL;
    if (!ks_geotags_read(pair->stacks[KS_REGISTER_REFERENCE], &(ks_mapping){0}))
        obstacle = "the reference has none";
    else if (options->model == KS_MODEL_HOMOGRAPHY)
        obstacle = "that cannot hold a homography";
    else if (pair->stacks[KS_REGISTER_MOVING]->shape.times != 1)
        obstacle = "that cannot hold a motion for each frame";
    return obstacle ? ks_fail(task->context, KS_ERROR_OPTION,
                              "without resampling the geotransform is corrected, but %s", obstacle)
                    : KS_OK;
}

/* An expected shift is one between the arrays, so it says where to search in their place. */
static ks_status match_arrays(const ks_task *task, const ks_plane_pair *pair,
                              ks_ground_match *match)
{
    KS_TRY(ks_register_whole(ks_register, pair, task->options[0], &match->motion));

    match->placement =
        ks_placement_corrected(ks_placement_of_arrays(pair->stacks), ks_mapping_of(&match->motion));
    match->matrix_error = NAN;
    return KS_OK;
}

static void report_offset(ks_task *task, const ks_placement *claimed, const ks_ground_match *match)
{
    ks_register_report *report = task->figures;
    const ks_xy offset = ks_placement_offset(claimed, &match->placement);
    report->map_dx = offset.x;
    report->map_dy = offset.y;
    report->matrix_error = match->matrix_error;
    snprintf(report->unit, sizeof report->unit, "%s",
             ks_stack_metadata(claimed->files[KS_REGISTER_REFERENCE])->map_unit);
}

static ks_status correct_grid(ks_task *task, const ks_placement *found, ks_stack **grid)
{
    ks_register_report *report = task->figures;
    const ks_register_options *options = task->options[0];
    ks_geotags_transform(ks_placement_true_grid(found, options->model == KS_MODEL_SHIFT),
                         report->geotransform);
    return ks_geotags_make_grid(found->files[KS_REGISTER_MOVING], report->geotransform, grid);
}

static ks_status survey_from(ks_task *task, const ks_plane_pair *pair, const ks_placement *claimed,
                             ks_stack **grid)
{
    const ks_register_options *options = task->options[0];
    const bool is_guided = options->expected_dx != 0 || options->expected_dy != 0;
    ks_ground_match match;
    KS_TRY(uses_both(task, pair) && !is_guided ? ks_match_on_ground(pair, claimed, options, &match)
                                               : match_arrays(task, pair, &match));
    ks_report_motion(task, &match.motion);
    if (uses_both(task, pair))
        report_offset(task, claimed, &match);
    if (!task->ok)
        return KS_OK;
    if (!resamples(task))
        return correct_grid(task, &match.placement, grid);
    const ks_warp_options *warp = task->options[1];
    return ks_resampling_plan(task->context, &match.placement, ks_placement_focus(&match.placement),
                              warp->interpolation != KS_INTERPOLATION_NEAREST, task->found);
}

ks_status ks_ground_survey(ks_task *task, const ks_plane_pair *pair, ks_stack **grid)
{
    if (!resamples(task))
        KS_TRY(check_correction(task, pair));
    ks_placement claimed = ks_placement_of_arrays(pair->stacks);
    if (uses_both(task, pair))
        KS_TRY(ks_placement_open(pair->stacks, &claimed));
    const ks_status status = survey_from(task, pair, &claimed, grid);
    ks_projection_close(claimed.projection);
    return status;
}
