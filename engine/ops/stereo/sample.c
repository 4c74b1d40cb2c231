/* The estimates for a pair that is larger than the memory. The range and the stretch come from a
 * binned overview. The vertical offset and the tilt come from a band of rows at full resolution. */
#include "ops/stereo/survey.h"

enum {
    OVERVIEW_SHARE = 256, /* of the memory: a pixel of it takes some tens of bytes to survey */
    WINDOW_SHARE = 16,
    LEAST_WINDOW_ROWS = 64
};

static ks_status hold_pair(ks_task *task, ks_stereo_sample *sample)
{
    const ks_image *images = sample->images;
    for (int port = KS_STEREO_LEFT; port <= KS_STEREO_RIGHT_MAP; port++)
        KS_TRY(ks_task_input(task, port, &sample->images[port]));
    sample->pair = sample->window =
        (ks_stereo_pair){&images[0], &images[1], images[2].data ? &images[2] : NULL,
                         images[3].data ? &images[3] : NULL};
    return KS_OK;
}

static ks_status bin_rows(ks_context *context, const ks_image *rows, int factor,
                          const ks_image *binned)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    ks_graph_output(
        graph, ks_stereo_grey(graph, ks_graph_input(graph, "rows", rows), factor, false), binned);
    return ks_graph_finish(graph);
}

static ks_status bin_side(ks_task *task, int side, int band_rows, ks_stereo_sample *sample)
{
    const ks_shape shape = task->shapes[side];
    const int factor = sample->factor;
    const ks_shape small = {ks_divide_up(shape.width, factor), ks_divide_up(shape.height, factor),
                            1, KS_F32};
    KS_TRY(ks_image_create(task->context, small, &sample->images[side]));
    ks_part part = task->parts[side];
    for (; part.area.y < shape.height; part.area.y += band_rows) {
        ks_image rows;
        part.area.height = ks_min(band_rows, shape.height - part.area.y);
        KS_TRY(ks_stack_borrow(task->read[side], part, &rows));
        const ks_image binned = ks_image_crop(&sample->images[side], 0, part.area.y / factor,
                                              small.width, ks_divide_up(part.area.height, factor));
        KS_TRY(bin_rows(task->context, &rows, factor, &binned));
        if (side == KS_LEFT)
            sample->with_data += ks_stereo_count_data(&(ks_stereo_pair){&rows});
    }
    return KS_OK;
}

static ks_status take_overview(ks_task *task, ks_stereo_sample *sample)
{
    const ks_shape shape = task->shapes[KS_LEFT];
    const double memory = (double)ks_stack_allowance(task->read[KS_LEFT]);
    while (ks_shape_pixels(shape) / sample->factor / sample->factor > memory / OVERVIEW_SHARE)
        sample->factor *= 2;
    const double fitting = memory / WINDOW_SHARE / (double)ks_shape_row_bytes(shape);
    const int rows = (int)fmin(fmax(fitting, LEAST_WINDOW_ROWS), shape.height);
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        ks_part window = task->parts[side];
        window.area.y = (shape.height - rows) / 2;
        window.area.height = rows;
        KS_TRY(bin_side(task, side, (int)ks_round_up(rows, sample->factor), sample));
        KS_TRY(ks_stack_borrow(task->read[side], window, &sample->windows[side]));
    }
    sample->pair = (ks_stereo_pair){&sample->images[KS_LEFT], &sample->images[KS_RIGHT]};
    sample->window = (ks_stereo_pair){&sample->windows[KS_LEFT], &sample->windows[KS_RIGHT]};
    return KS_OK;
}

ks_status ks_stereo_sample_take(ks_task *task, ks_stereo_sample *sample)
{
    *sample = (ks_stereo_sample){.factor = 1};
    if (task->read[KS_STEREO_LEFT_MAP] || task->read[KS_STEREO_RIGHT_MAP] ||
        (ks_stack_can_hold(task->read[KS_LEFT], task->parts[KS_LEFT]) &&
         ks_stack_can_hold(task->read[KS_RIGHT], task->parts[KS_RIGHT])))
        return hold_pair(task, sample);
    sample->factor = 2;
    KS_TRY(ks_stereo_check_sizes(task->context, task->shapes[KS_LEFT], task->shapes[KS_RIGHT]));
    return take_overview(task, sample);
}

void ks_stereo_sample_release(ks_stereo_sample *sample)
{
    ks_image_destroy(&sample->images[KS_LEFT]);
    ks_image_destroy(&sample->images[KS_RIGHT]);
}

ks_status ks_stereo_sample_range(ks_task *task, const ks_stereo_sample *sample, bool is_quick,
                                 ks_stereo_range *range)
{
    const ks_stereo_options *options = task->options[0];
    const ks_stereo_options small = ks_stereo_binned_options(options, sample->factor);
    KS_TRY(ks_stereo_find_range(task->context, &sample->pair, sample->factor > 1 ? &small : options,
                                is_quick, range));
    range->min_disparity *= sample->factor;
    range->max_disparity *= sample->factor;
    return KS_OK;
}

ks_status ks_stereo_sample_survey(ks_task *task, const ks_stereo_sample *sample,
                                  ks_stereo_options *options)
{
    if (sample->factor == 1)
        return ks_stereo_survey(task->context, &sample->pair, options);
    ks_stereo_options small = ks_stereo_binned_options(options, sample->factor);
    KS_TRY(ks_stereo_survey(task->context, &sample->pair, &small));
    if (options->max_disparity == KS_AUTO) {
        if (options->min_disparity == KS_AUTO)
            options->min_disparity = small.min_disparity * sample->factor;
        options->max_disparity =
            ks_max(small.max_disparity * sample->factor, options->min_disparity);
    }
    KS_TRY(ks_stereo_resolve(task->context, task->shapes[KS_LEFT], options));
    if (!isnan(options->vertical_offset))
        return KS_OK;
    KS_TRY(ks_stereo_survey(task->context, &sample->window, options));
    options->vertical_stretch = small.vertical_stretch;
    return KS_OK;
}
