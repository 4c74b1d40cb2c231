/* The options of registration, and its ways into a graph. */
#include "ops/register/recipe.h"
#include "ops/register/retries.h"

#include <kasane/warp.h>

#include <math.h>

static const char *const models[] = {"shift", "rigid", "similarity", "affine", "homography", NULL};

#define FIELD(name) offsetof(ks_register_options, name)

static const ks_option option_rows[] = {
    {"model", KS_OPTION_CHOICE, FIELD(model), .choices = models,
     .help = "the motion to fit: rigid adds rotation to a shift, similarity a scale from 0.5 to 2, "
             "affine shear, and homography perspective"},
    {"max-shift", KS_OPTION_REAL, FIELD(max_shift), 0, KS_MAX_SIDE, .automatic = true,
     .help = "search only this many pixels around the expected shift, in x and in y"},
    {"expected-dx", KS_OPTION_REAL, FIELD(expected_dx), -KS_MAX_SIDE, KS_MAX_SIDE,
     .help = "the expected shift to the right, on which --max-shift is centred"},
    {"expected-dy", KS_OPTION_REAL, FIELD(expected_dy), -KS_MAX_SIDE, KS_MAX_SIDE,
     .help = "the expected shift downwards, on which --max-shift is centred"},
    {"min-confidence", KS_OPTION_REAL, FIELD(min_confidence), 0, 1, 0.5,
     .help = "the least confidence that counts as a match"},
    {"search-size", KS_OPTION_INTEGER, FIELD(search_size), 128, KS_LARGEST_SEARCH,
     .automatic = true,
     .help = "bin larger images down to this side for the search; refinement uses every pixel"},
    {"max-residual", KS_OPTION_REAL, FIELD(max_residual), 0.01, KS_MAX_SIDE, 1,
     .help =
         "the largest misfit of the model that counts as a match, in RMS pixels over the overlap"},
};

const ks_option_table ks_register_option_table = KS_OPTION_TABLE(ks_register_options, option_rows);

ks_register_options ks_register_defaults(void)
{
    ks_register_options options;
    ks_options_reset(&ks_register_option_table, &options);
    return options;
}

/* Completes the layout, or fails the graph. */
static bool lay_out(ks_graph *graph, const ks_resource images[2], const ks_planes patches[2],
                    ks_register_layout *layout)
{
    const ks_register_options *options = &layout->options;
    if (!ks_graph_accepts(graph, &ks_register_option_table, options))
        return false;
    if (isnan(options->max_shift) && (options->expected_dx != 0 || options->expected_dy != 0))
        ks_graph_fail(graph, KS_ERROR_OPTION,
                      "an expected shift needs max-shift, to say how far off it may be");
    for (int i = 0; i < 2; i++) {
        if (!images[i].id)
            ks_graph_fail(graph, KS_ERROR_ARGUMENT, "registration needs two images");
        if (ks_shape_pixels(images[i].shape) > KS_REGISTER_MAX_PIXELS)
            ks_graph_fail(graph, KS_ERROR_LIMIT,
                          "an image of %s has more than the %d pixels that can be registered",
                          ks_shape_describe(images[i].shape).text, KS_REGISTER_MAX_PIXELS);
    }
    return ks_graph_status(graph) == KS_OK && ks_register_lay_out(graph, patches, layout);
}

static ks_resource register_planes(ks_graph *graph, const ks_resource images[2],
                                   const ks_planes patches[2], const ks_register_options *options)
{
    ks_register_layout layout = {options ? *options : ks_register_defaults()};
    if (!lay_out(graph, images, patches, &layout))
        return KS_NO_RESOURCE;
    const ks_details both = ks_take_details(graph, &layout, images);
    return ks_match_details(graph, &layout, &both);
}

static ks_planes whole(ks_resource image)
{
    return (ks_planes){image.shape.width, image.shape.height, 1, 1};
}

static void recast(ks_graph *graph, const ks_attempt *attempt, ks_resource images[2])
{
    const ks_attempt_kind kind = attempt->kind;
    const ks_shape shape = images[KS_MOVING].shape;
    for (int i = 0; i < 2; i++) {
        const ks_grey_params grey = {attempt->fills[i],
                                     kind == KS_ATTEMPT_INVERTED && i == KS_MOVING ? -1 : 1};
        if (!isnan(grey.fill) || grey.gain != 1 || (kind == KS_ATTEMPT_STRETCHED && i == KS_MOVING))
            images[i] = ks_stage_grey(graph, images[i], &grey);
    }
    const bool despikes =
        kind != KS_ATTEMPT_PLAIN && kind != KS_ATTEMPT_INVERTED && kind != KS_ATTEMPT_STRETCHED;
    if (despikes && ks_shape_same_size(images[KS_REFERENCE].shape, shape))
        ks_stage_despike(graph, (ks_resource[]){images[0], images[1]}, images);
    for (int i = 0; i < 2 && kind == KS_ATTEMPT_EDGES; i++)
        images[i] = ks_stage_edges(graph, images[i]);
    if (kind == KS_ATTEMPT_STRETCHED)
        images[KS_MOVING] = ks_graph_warp(graph, images[KS_MOVING], attempt->stretch, shape.width,
                                          shape.height, NULL);
}

ks_resource ks_graph_attempt(ks_graph *graph, const ks_resource given[2],
                             const ks_register_options *options, const ks_attempt *attempt,
                             ks_resource *votes)
{
    /* The two sides of a line are two edges in one image, and may be one in the other. Binning
     * joins them. */
    const int bins[KS_ATTEMPT_KINDS] = {[KS_ATTEMPT_HALVED] = 2,
                                        [KS_ATTEMPT_BINNED] = KS_RETRY_BIN,
                                        [KS_ATTEMPT_EDGES] = 2,
                                        [KS_ATTEMPT_AT_REST] = KS_RETRY_BIN};
    ks_register_layout layout = {*options, attempt->kind == KS_ATTEMPT_MUTED, bins[attempt->kind]};
    if (attempt->kind == KS_ATTEMPT_AT_REST) {
        layout.options = ks_register_defaults();
        layout.options.max_shift = KS_RETRY_BIN;
    }
    *votes = KS_NO_RESOURCE;
    if (!lay_out(graph, given, (ks_planes[]){whole(given[0]), whole(given[1])}, &layout))
        return KS_NO_RESOURCE;
    ks_resource images[2] = {given[0], given[1]};
    recast(graph, attempt, images);
    const ks_details both = ks_take_details(graph, &layout, images);
    const ks_resource results = ks_match_details(graph, &layout, &both);
    if (layout.mutes) {
        const ks_vote_params vote = ks_layout_vote(&layout);
        *votes = ks_stage_vote(graph, both.unmuted, both.fine, results, &vote);
    }
    return results;
}

ks_resource ks_graph_register(ks_graph *graph, ks_resource reference, ks_resource moving,
                              const ks_register_options *options)
{
    return register_planes(graph, (ks_resource[]){reference, moving},
                           (ks_planes[]){whole(reference), whole(moving)}, options);
}

ks_resource ks_graph_register_patches(ks_graph *graph, ks_resource reference, ks_resource moving,
                                      int patch_width, int patch_height,
                                      const ks_register_options *options)
{
    const ks_shape shape = reference.shape;
    if (!ks_shape_same_size(shape, moving.shape))
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT,
                             "patches are cut from images of one size, not %dx%d and %dx%d",
                             shape.width, shape.height, moving.shape.width, moving.shape.height);
    if (patch_width < 1 || patch_width > shape.width || patch_height < 1 ||
        patch_height > shape.height)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "a patch of %dx%d does not fit in %dx%d",
                             patch_width, patch_height, shape.width, shape.height);
    const int columns = shape.width / patch_width;
    const int64_t count = (int64_t)columns * (shape.height / patch_height);
    if (count > KS_REGISTER_MAX_PATCHES)
        return ks_graph_fail(graph, KS_ERROR_LIMIT, "%lld patches at once are more than %d",
                             (long long)count, KS_REGISTER_MAX_PATCHES);
    const ks_planes patches = {patch_width, patch_height, columns, (int)count};
    return register_planes(graph, (ks_resource[]){reference, moving},
                           (ks_planes[]){patches, patches}, options);
}
