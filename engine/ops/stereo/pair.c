/* Matching a pair of host images in one call: the survey, then the recipe, in tiles if need be. */
#include "graph/tiles.h"
#include "ops/stereo/passes.h"

#include <kasane/warp.h>

#include <math.h>

/* Paths, speckles and fills reach across a seam. Beyond this they seldom change a pixel. */
enum {
    OVERLAP = 64
};

typedef struct tiled_pair {
    const ks_stereo_pair *pair;
    const ks_stereo_options *options;
    ks_shape size;
    float gains[2];
} tiled_pair;

ks_status ks_stereo_check_sizes(ks_context *context, ks_shape left, ks_shape right)
{
    if (ks_shape_same_size(left, right))
        return KS_OK;
    return ks_fail(context, KS_ERROR_ARGUMENT,
                   "the images differ in size: the left is %dx%d, the right %dx%d", left.width,
                   left.height, right.width, right.height);
}

ks_status ks_stereo_pair_size(ks_context *context, const ks_stereo_pair *pair, ks_shape *size)
{
    KS_TRY(ks_image_check(context, pair->left, "the left image"));
    KS_TRY(ks_image_check(context, pair->right, "the right image"));
    if (pair->left_map)
        KS_TRY(ks_image_check(context, pair->left_map, "the left map"));
    if (pair->right_map)
        KS_TRY(ks_image_check(context, pair->right_map, "the right map"));
    *size = ks_shape_as((pair->left_map ? pair->left_map : pair->left)->shape, 1, KS_F32);
    return ks_stereo_check_sizes(context, *size,
                                 (pair->right_map ? pair->right_map : pair->right)->shape);
}

static ks_resource import_side(ks_graph *graph, const char *name, const ks_image *image,
                               const ks_image *map, ks_region area)
{
    const ks_image part = ks_image_crop(map ? map : image, area.x, area.y, area.width, area.height);
    if (!map)
        return ks_graph_input(graph, name, &part);
    const ks_resource raw = ks_graph_input(graph, name, image);
    return ks_graph_remap(graph, raw, ks_graph_input(graph, "map", &part), NULL);
}

void ks_stereo_import(ks_graph *graph, const ks_stereo_pair *pair, ks_region area,
                      ks_resource images[2])
{
    images[KS_LEFT] = import_side(graph, "left", pair->left, pair->left_map, area);
    images[KS_RIGHT] = import_side(graph, "right", pair->right, pair->right_map, area);
}

static ks_image gain_image(const tiled_pair *job, int side)
{
    return ks_image_wrap((void *)&job->gains[side], (ks_shape){1, 1, 1, KS_F32});
}

/* Of the frames as they came: rectifying them hardly changes their contrast. */
static ks_status measure_gains(ks_context *context, tiled_pair *job)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create_on_host(context, &graph));
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_image gain = gain_image(job, side);
        const ks_resource frame =
            ks_graph_input(graph, "frame", side == KS_LEFT ? job->pair->left : job->pair->right);
        ks_graph_output(graph, ks_stereo_gain(graph, frame), &gain);
    }
    return ks_graph_finish(graph);
}

static void add_tile(ks_graph *graph, ks_region area, const void *user, ks_resource results[])
{
    const tiled_pair *job = user;
    ks_resource images[2];
    ks_resource gains[2];
    ks_stereo_import(graph, job->pair, area, images);
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        const ks_image gain = gain_image(job, side);
        gains[side] = ks_graph_input(graph, "gain", &gain);
    }
    ks_stereo_options options = *job->options;
    options.vertical_offset +=
        options.vertical_tilt * (area.x + (area.width - job->size.width) / 2.0) +
        options.vertical_stretch * (area.y + (area.height - job->size.height) / 2.0);
    const ks_stereo_maps maps = ks_stereo_recipe(graph, images, gains, &options);
    results[0] = maps.disparity;
    results[1] = maps.confidence;
    results[2] = maps.vertical;
}

static ks_status check_output(ks_context *context, const ks_image *output, ks_shape size,
                              const ks_stereo_pair *pair)
{
    if (!output)
        return KS_OK;
    KS_TRY(ks_image_check(context, output, "a stereo result"));
    if (!ks_shape_equal(output->shape, size))
        return ks_fail(context, KS_ERROR_ARGUMENT, "a stereo result must be %s, not %s",
                       ks_shape_describe(size).text, ks_shape_describe(output->shape).text);
    if (ks_images_overlap(output, pair->left) || ks_images_overlap(output, pair->right))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "a stereo result overlaps an input: give it memory of its own");
    return KS_OK;
}

ks_status ks_stereo_match(ks_context *context, const ks_stereo_pair *pair,
                          const ks_stereo_outputs *outputs, const ks_stereo_options *options,
                          ks_stereo_report *report)
{
    ks_stereo_report made = {options ? *options : ks_stereo_defaults()};
    const ks_stereo_options *used = &made.used;
    tiled_pair job = {pair, used};
    KS_TRY(ks_stereo_pair_size(context, pair, &job.size));
    KS_TRY(check_output(context, outputs->disparity, job.size, pair));
    KS_TRY(check_output(context, outputs->confidence, job.size, pair));
    KS_TRY(check_output(context, outputs->vertical, job.size, pair));
    KS_TRY(ks_stereo_survey(context, pair, &made.used));
    KS_TRY(measure_gains(context, &job));
    made.used.confidence = outputs->confidence != NULL;

    /* A pixel needs its partners, and the other pixels that claim them. */
    const int reach = ks_max(used->max_disparity, 0) - ks_min(used->min_disparity, 0);
    const double misalignment =
        fabs(used->vertical_offset) + (fabs(used->vertical_tilt) * job.size.width +
                                       fabs(used->vertical_stretch) * job.size.height) /
                                          2;
    const int overlap =
        used->method == KS_STEREO_BLOCK ? ks_max(OVERLAP, 8 << used->coarse_levels) : OVERLAP;
    const ks_tiled_job tiled = {
        .task = "matching",
        .width = job.size.width,
        .height = job.size.height,
        .halo = {reach + overlap, overlap + (misalignment > OVERLAP / 4.0 ? (int)misalignment : 0)},
        .alignment = KS_BAND_ROWS,
        .outputs = {outputs->disparity, outputs->confidence, outputs->vertical},
        .recipe = add_tile,
        .user = &job,
    };
    KS_TRY(ks_run_tiled(context, &tiled, &made.tiles));
    if (report)
        *report = made;
    return KS_OK;
}

ks_status ks_stereo(ks_context *context, const ks_image *left, const ks_image *right,
                    const ks_image *disparity, const ks_stereo_options *options)
{
    KS_TRY(ks_image_check(context, disparity, "the disparity map"));
    return ks_stereo_match(context, &(ks_stereo_pair){left, right}, &(ks_stereo_outputs){disparity},
                           options, NULL);
}
