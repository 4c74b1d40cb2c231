/* The first pair is surveyed. Its range serves every frame, until one needs a wider range. */
#include "ops/image/warp.h"
#include "ops/stereo/camera.h"
#include "ops/stereo/survey.h"

enum {
    OVERLAP =
        64, /* paths, speckles and fills cross a seam; beyond this they seldom change a pixel */
    MARGINS_IN_RANGE = 10, /* an estimate has a margin of about this part of it at each end */
    SURVEY_PERIOD = 8,     /* frames; those between get a quick search */
    DEPTH_RATIO = 8        /* of the farthest to the nearest that a picture tells apart */
};

enum {
    WITH_DATA,
    CONFIDENT,
    KNOWN,
    FILLED,
    BEHIND,
    SLANT
};

typedef struct findings {
    int frames;
    bool open_below, open_above; /* the ends of the range that were estimated */
    float gains[2];
    ks_stereo_range seen;
    ks_row_evidence rows;
} findings;

typedef struct figures {
    int width, height, min_disparity, max_disparity;
    double vertical_offset, vertical_tilt, vertical_stretch;
    int tiles;
    double matched, known, filled;
    bool ok;
    ks_camera_options camera;
} figures;

#define FIGURE(name, type) #name, type, offsetof(figures, name)
#define CAMERA(name) #name, KS_FIGURE_REAL, offsetof(figures, camera.name), .optional = true

static const ks_figure rows[] = {
    {FIGURE(width, KS_FIGURE_INTEGER)},
    {FIGURE(height, KS_FIGURE_INTEGER)},
    {FIGURE(min_disparity, KS_FIGURE_INTEGER)},
    {FIGURE(max_disparity, KS_FIGURE_INTEGER)},
    {FIGURE(vertical_offset, KS_FIGURE_REAL)},
    {FIGURE(vertical_tilt, KS_FIGURE_REAL)},
    {FIGURE(vertical_stretch, KS_FIGURE_REAL)},
    {CAMERA(focal_length)},
    {CAMERA(focal_length_y)},
    {CAMERA(baseline)},
    {CAMERA(disparity_offset)},
    {CAMERA(centre_x)},
    {CAMERA(centre_y)},
    {FIGURE(tiles, KS_FIGURE_INTEGER)},
    {FIGURE(matched, KS_FIGURE_REAL), "share matched", "", 2},
    {FIGURE(known, KS_FIGURE_REAL), "share known", "", 2},
    {FIGURE(filled, KS_FIGURE_REAL), "share filled in", "", 2},
    {FIGURE(ok, KS_FIGURE_FLAG)},
};

static ks_image gain_image(findings *found, int side)
{
    return ks_image_wrap(&found->gains[side], (ks_shape){1, 1, 1, KS_F32});
}

/* Of the frames as they came: rectifying them hardly changes their contrast. */
static ks_status measure_gains(ks_task *task, const ks_stereo_pair *pair)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(task->context, &graph));
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_image gain = gain_image(task->found, side);
        const ks_resource frame =
            ks_graph_input(graph, "frame", side == KS_LEFT ? pair->left : pair->right);
        ks_graph_output(graph, ks_stereo_gain(graph, frame), &gain);
    }
    return ks_graph_finish(graph);
}

static bool is_still(const ks_task *task)
{
    return ks_stack_planes(task->read[KS_LEFT]) == 1;
}

/* Where the user has limited a stream's range, the first pair's own may explain a poor verdict. */
static ks_status survey_first(ks_task *task, const ks_stereo_sample *sample)
{
    findings *found = task->found;
    ks_stereo_options *options = task->options[0];
    found->open_above = options->max_disparity == KS_AUTO;
    found->open_below = found->open_above && options->min_disparity == KS_AUTO;
    KS_TRY(ks_stereo_sample_survey(task, sample, options));
    if (task->judged)
        KS_TRY(ks_check_rows(task->context, &sample->window, options, &found->rows));
    if (found->open_below || is_still(task) || !task->judged)
        return KS_OK;
    return ks_stereo_sample_range(task, sample, false, &found->seen);
}

/* The range never narrows, and gives way only to disparities outside it, so the colours rest. */
static bool widen(const findings *found, ks_stereo_range seen, ks_stereo_options *used)
{
    const int margin = (seen.max_disparity - seen.min_disparity) / MARGINS_IN_RANGE;
    const bool below =
        seen.found && found->open_below && seen.min_disparity + margin < used->min_disparity;
    const bool above = seen.found && seen.max_disparity - margin > used->max_disparity;
    used->min_disparity = below ? seen.min_disparity : used->min_disparity;
    used->max_disparity = above ? seen.max_disparity : used->max_disparity;
    return below || above;
}

static ks_status follow_range(ks_task *task, const ks_stereo_sample *sample)
{
    const findings *found = task->found;
    ks_stereo_options *used = task->options[0];
    ks_stereo_range seen = {0};
    bool is_due = found->open_above && found->frames % SURVEY_PERIOD == 0;
    if (found->open_above && !is_due) {
        ks_stereo_options tried = *used;
        KS_TRY(ks_stereo_sample_range(task, sample, true, &seen));
        is_due = widen(found, seen, &tried);
    }
    if (is_due) {
        KS_TRY(ks_stereo_sample_range(task, sample, false, &seen));
        task->rebuild |= widen(found, seen, used);
    }
    return ks_stereo_resolve(task->context, (ks_shape){task->width, task->height}, used);
}

static ks_status survey_sample(ks_task *task, const ks_stereo_sample *sample)
{
    findings *found = task->found;
    ks_shape size;
    KS_TRY(ks_stereo_pair_size(task->context, &sample->pair, &size));
    if (sample->factor == 1) {
        task->width = size.width;
        task->height = size.height;
    }
    KS_TRY(found->frames > 0 ? follow_range(task, sample) : survey_first(task, sample));
    found->frames++;
    if (task->judged)
        task->tallies[WITH_DATA] +=
            sample->factor == 1 ? ks_stereo_count_data(&sample->pair) : sample->with_data;
    return measure_gains(task, &sample->window);
}

/* A pixel needs its partners, and the other pixels that claim them. */
static void choose_halo(ks_task *task)
{
    const ks_stereo_options *used = task->options[0];
    const int reach = ks_max(used->max_disparity, 0) - ks_min(used->min_disparity, 0);
    const double misalignment =
        fabs(used->vertical_offset) +
        (fabs(used->vertical_tilt) * task->width + fabs(used->vertical_stretch) * task->height) / 2;
    const int overlap =
        used->method == KS_STEREO_BLOCK ? ks_max(OVERLAP, 8 << used->coarse_levels) : OVERLAP;
    task->halo[0] = reach + overlap;
    task->halo[1] = overlap + (misalignment > OVERLAP / 4.0 ? (int)misalignment : 0);
    task->alignment = KS_BAND_ROWS;
}

static void set_scale(ks_task *task, int port, double low, double high)
{
    const double margin = low == high;
    task->results[port].scale[0] = low - margin;
    task->results[port].scale[1] = high + margin;
}

/* A still's picture may spread its own values over the colours. A stream's would flicker. */
static void describe_results(ks_task *task)
{
    const ks_stereo_options *used = task->options[0];
    const ks_camera_options *camera = task->options[1];
    const bool has_own_grid = task->read[KS_STEREO_LEFT_MAP] ||
                              ks_stack_root(task->inputs[KS_LEFT])->shape.width != task->width;
    for (int i = 0; has_own_grid && i < KS_MAX_OPERANDS; i++)
        task->results[i].lineage.grid = NULL;
    set_scale(task, KS_STEREO_CONFIDENCE, 0, 1);
    set_scale(task, KS_STEREO_VERTICAL, -used->vertical_search, used->vertical_search);
    if (is_still(task))
        return;
    set_scale(task, KS_STEREO_DISPARITY, used->min_disparity, used->max_disparity);
    const double offset = ks_camera_offset(camera);
    const double most = fmax(used->max_disparity + offset, 1);
    const double least = fmax(used->min_disparity + offset, most / DEPTH_RATIO);
    const double product = camera->focal_length * camera->baseline;
    set_scale(task, KS_STEREO_DEPTH, product / most, product / least);
}

static ks_status survey(ks_task *task)
{
    ks_stereo_sample sample;
    ks_status status = ks_stereo_sample_take(task, &sample);
    if (status == KS_OK)
        status = survey_sample(task, &sample);
    ks_stereo_sample_release(&sample);
    KS_TRY(status);
    KS_TRY(ks_calibrated_survey(task));
    choose_halo(task);
    describe_results(task);
    return KS_OK;
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    for (int side = KS_LEFT; side <= KS_RIGHT; side++)
        if (task->read[KS_STEREO_LEFT_MAP + side])
            KS_TRY(ks_remap_footprint(task, KS_STEREO_LEFT_MAP + side, side, tile));
    return KS_OK;
}

static ks_stereo_maps match_tile(ks_task *task, ks_graph *graph, const ks_resource images[2],
                                 ks_stereo_options options)
{
    const ks_region area = task->tile.area;
    ks_resource gains[2];
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_image gain = gain_image(task->found, side);
        gains[side] = ks_graph_input(graph, "gain", &gain);
    }
    options.vertical_offset +=
        options.vertical_tilt * (area.x + (area.width - task->width) / 2.0) +
        options.vertical_stretch * (area.y + (area.height - task->height) / 2.0);
    return ks_stereo_recipe(graph, images, gains, &options);
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    ks_resource images[2];
    ks_calibrated_images(task, graph, inputs, images);
    ks_stereo_options options = *(const ks_stereo_options *)task->options[0];
    options.confidence = ks_task_wants(task, KS_STEREO_CONFIDENCE);
    if (ks_graph_status(graph) != KS_OK)
        return;
    const ks_stereo_maps maps =
        task->is_surveyed ? match_tile(task, graph, images, options)
                          : ks_graph_stereo(graph, images[KS_LEFT], images[KS_RIGHT], &options);
    results[KS_STEREO_DISPARITY] = maps.disparity;
    results[KS_STEREO_CONFIDENCE] = maps.confidence;
    results[KS_STEREO_VERTICAL] = maps.vertical;
    if (ks_task_wants(task, KS_STEREO_VERTICAL) && options.vertical_search == 0)
        ks_graph_fail(graph, KS_ERROR_OPTION, "vertical offsets need vertical-search");
    ks_calibrated_results(task, graph, images, results);
}

static void review(ks_task *task, const ks_image results[])
{
    const ks_camera_options *camera = task->options[1];
    const double offset = ks_camera_offset(camera);
    const bool sign_is_open = ((const findings *)task->found)->open_below;
    const ks_stereo_counts counts =
        ks_stereo_count(&results[KS_STEREO_DISPARITY], &results[KS_STEREO_CONFIDENCE],
                        sign_is_open ? (float)(-offset - 0.5) : -INFINITY);
    task->tallies[KNOWN] += counts.known;
    task->tallies[FILLED] += counts.filled;
    task->tallies[BEHIND] += counts.behind;
    task->tallies[SLANT] += counts.slant;
    task->tallies[CONFIDENT] += counts.confident;
    task->tallies[CONFIDENT] += ks_calibrated_review(task, &results[KS_STEREO_CONFIDENCE]);
}

static ks_status find_range_again(ks_task *task, ks_stereo_range *seen)
{
    ks_stereo_sample sample;
    ks_status status = ks_stereo_sample_take(task, &sample);
    if (status == KS_OK)
        status = ks_stereo_sample_range(task, &sample, false, seen);
    ks_stereo_sample_release(&sample);
    return status;
}

static ks_status verdict(ks_task *task)
{
    const ks_stereo_options *used = task->options[0];
    const findings *found = task->found;
    const double *tallies = task->tallies;
    ks_stereo_evidence evidence = {
        tallies[WITH_DATA],
        {tallies[CONFIDENT], tallies[KNOWN], tallies[FILLED], tallies[BEHIND], tallies[SLANT]},
        found->seen,
        found->rows};
    if (is_still(task) && !found->open_below && ks_stereo_range_is_suspect(&evidence))
        KS_TRY(find_range_again(task, &evidence.seen));
    const ks_stereo_verdict weighed = ks_stereo_weigh(task->context, &evidence, used);
    task->ok = weighed.ok;
    const ks_camera_options camera = ks_calibrated_verdict(task);
    *(figures *)task->figures = (figures){
        .width = task->width,
        .height = task->height,
        .min_disparity = used->min_disparity,
        .max_disparity = used->max_disparity,
        .vertical_offset = used->vertical_offset,
        .vertical_tilt = used->vertical_tilt,
        .vertical_stretch = used->vertical_stretch,
        .tiles = task->tiles,
        .matched = weighed.matched,
        .known = weighed.known,
        .filled = weighed.filled,
        .ok = task->ok,
        .camera = camera,
    };
    return KS_OK;
}

/* A range past the limit is refused from the header, unless the images are to be resized first. */
static ks_status start(ks_task *task)
{
    const ks_camera_options *camera = task->options[1];
    const ks_stack *left = task->inputs[KS_STEREO_LEFT];
    const ks_stack_shape header = left ? ks_stack_header(left) : (ks_stack_shape){0};
    ks_stereo_options options = *(const ks_stereo_options *)task->options[0];
    if (header.width && !camera->calib && !task->inputs[KS_STEREO_LEFT_MAP])
        KS_TRY(ks_stereo_resolve(task->context, (ks_shape){header.width, header.height}, &options));
    return ks_calibrated_start(task);
}

const ks_operation ks_stereo_operation = {
    .name = "stereo",
    .summary = "Find the disparity of each pixel of a rectified pair",
    .activity = "matching",
    .inputs = {{"left", "the left image", KS_INPUT_MEASURED},
               {"right", "the right image", KS_INPUT_MEASURED},
               {"left-map", "a map that rectifies the left image", KS_INPUT_WHOLE, .optional = true,
                .may_be_still = true, .channels = 2},
               {"right-map", "the same for the right image", KS_INPUT_WHOLE, .optional = true,
                .may_be_still = true, .channels = 2}},
    .outputs =
        {{"disparity", "in pixels, with NaN for unknown", KS_OUTPUT_MAP, .reviewed = true},
         {"confidence", "each match's confidence, 0..1", KS_OUTPUT_MAP, .optional = true,
          .reviewed = true},
         {"vertical", "the rows that a vertical search found", KS_OUTPUT_MAP, .optional = true},
         {"depth", "in the baseline's unit", KS_OUTPUT_MAP, .optional = true},
         {"rectified", "the left image as it was matched", KS_OUTPUT_OTHER, .optional = true},
         {"right-rectified", "the right image, rectified", KS_OUTPUT_OTHER, .optional = true}},
    .options = {&ks_stereo_option_table, &ks_camera_option_table},
    .figures = KS_FIGURE_TABLE(figures, rows),
    .found_size = sizeof(findings),
    .tiled = true,
    .uses_position = true,
    .wraps_inputs = true,
    .may_skip_start = true,
    .start = start,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .review = review,
    .verdict = verdict,
    .end = ks_calibrated_end,
};
