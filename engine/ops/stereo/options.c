/* The options of stereo matching, and what their automatic values stand for. */
#include "ops/stereo/passes.h"

#include <math.h>

#define FIELD(name) offsetof(ks_stereo_options, name)

enum {
    LARGEST_WINDOW = 31,
    LARGEST_TEMPLATE = 11,
    MOST_LEVELS = 5
};

static const ks_option rows[] = {
    {"method", KS_OPTION_CHOICE, FIELD(method), KS_STEREO_METHODS,
     .help = "semi-global matching, or block matching from coarse to fine"},
    {"cost", KS_OPTION_CHOICE, FIELD(cost), KS_STEREO_COSTS, .help = "how pixels are compared"},
    {"quality", KS_OPTION_CHOICE, FIELD(quality), KS_CHOICES("fast", "best"),
     .help = "best adds a fourth aggregation path, which keeps thin structures and takes longer"},
    {"min-disparity", KS_OPTION_INTEGER, FIELD(min_disparity), -KS_MAX_SIDE, KS_MAX_SIDE,
     .automatic = true,
     .help = "the least disparity; auto is 0 if the greatest is given, else estimated"},
    {"max-disparity", KS_OPTION_INTEGER, FIELD(max_disparity), -KS_MAX_SIDE, KS_MAX_SIDE,
     .automatic = true, .help = "the greatest disparity, included; auto estimates it"},
    {"vertical-search", KS_OPTION_INTEGER, FIELD(vertical_search), 0, 32,
     .help = "also search this many rows up and down"},
    {"fill", KS_OPTION_FLAG, FIELD(fill), .automatic = true,
     .help = "fill every hole, or none; by default only holes within one surface are filled"},
    {"min-confidence", KS_OPTION_REAL, FIELD(min_confidence), 0, 1,
     .help = "pixels with less confidence than this become unknown; filled pixels have a "
             "confidence of 0"},
    {"cell-size", KS_OPTION_INTEGER, FIELD(cell_size), 1, KS_CELL, .automatic = true,
     .help = "the side of the cells that sgm with census matches; auto is 2, and 1 resolves "
             "thinner things but is noisier"},
    {"shader", KS_OPTION_CHOICE, FIELD(shader), KS_STEREO_SHADERS,
     .help = "the shader variant for block matching on OpenGL"},
    {"window", KS_OPTION_INTEGER, FIELD(window), 3, LARGEST_WINDOW, .automatic = true,
     .help = "the side of the matching window, an odd number of pixels"},
    {"coarse-levels", KS_OPTION_INTEGER, FIELD(coarse_levels), 0, MOST_LEVELS, .automatic = true,
     .help = "how many times block matching halves the images first; 0 searches the whole range at "
             "full size"},
    {"speckle-size", KS_OPTION_INTEGER, FIELD(speckle_size), 0, 1000000, .automatic = true,
     .help = "regions with fewer pixels than this are removed as mismatches"},
    {"running-sums", KS_OPTION_FLAG, FIELD(running_sums), .initial = true,
     .help = "use running sums in block matching on the CPU; turn them off only to compare speeds"},
    {"vertical-offset", KS_OPTION_REAL, FIELD(vertical_offset), -1000, 1000, .automatic = true,
     .help =
         "how many rows lower the right image lies; auto measures this, the tilt and the stretch"},
    {"vertical-tilt", KS_OPTION_REAL, FIELD(vertical_tilt), -KS_STEEPEST_MISALIGNMENT,
     KS_STEEPEST_MISALIGNMENT,
     .help = "how much a given --vertical-offset changes for each pixel to the right"},
    {"vertical-stretch", KS_OPTION_REAL, FIELD(vertical_stretch), -KS_STEEPEST_MISALIGNMENT,
     KS_STEEPEST_MISALIGNMENT,
     .help = "how much a given --vertical-offset changes for each pixel down"},
};

const ks_option_table ks_stereo_option_table = KS_OPTION_TABLE(ks_stereo_options, rows);

ks_stereo_options ks_stereo_defaults(void)
{
    ks_stereo_options options;
    ks_options_reset(&ks_stereo_option_table, &options);
    return options;
}

static ks_status settle_range(ks_context *context, int width, ks_stereo_options *options)
{
    const int low = options->min_disparity == KS_AUTO ? 0 : options->min_disparity;
    const int high = options->max_disparity;
    if (low > high)
        return ks_fail(context, KS_ERROR_OPTION, "max-disparity %d is less than min-disparity %d",
                       high, low);
    if (low >= width || high <= -width)
        return ks_fail(context, KS_ERROR_OPTION,
                       "images %d wide do not overlap at any disparity in %d..%d", width, low,
                       high);
    options->min_disparity = ks_max(low, 1 - width);
    options->max_disparity = ks_min(high, width - 1);
    if (options->max_disparity - options->min_disparity >= KS_MAX_DISPARITIES)
        return ks_fail(context, KS_ERROR_OPTION, "the range %d..%d has more than %d disparities",
                       low, high, KS_MAX_DISPARITIES);
    return KS_OK;
}

/* Halves until the range is short, or the image would be too small to match. */
static int count_levels(ks_shape size, int disparities)
{
    enum {
        SHORT_RANGE = 40,
        LEAST_SIDE = 48
    };
    int levels = 0;
    while (levels < MOST_LEVELS && (levels == 0 || disparities >> levels > SHORT_RANGE) &&
           ks_min(size.width, size.height) >> (levels + 1) >= LEAST_SIDE)
        levels++;
    return levels;
}

static ks_status settle_window(ks_context *context, ks_stereo_options *options)
{
    const bool blocks = options->method == KS_STEREO_BLOCK;
    const bool template = options->cost == KS_COST_CENSUS_TEMPLATE;
    if (options->window == KS_AUTO)
        options->window = template ? (blocks ? LARGEST_TEMPLATE : 7)
                          : options->cost == KS_COST_ZNCC && !blocks ? 3
                                                                     : 5;
    if (options->window % 2 == 0)
        return ks_fail(context, KS_ERROR_OPTION, "window must be odd, not %d", options->window);
    if (template && (options->window < 5 || options->window > LARGEST_TEMPLATE))
        return ks_fail(context, KS_ERROR_OPTION,
                       "the window of census-template must be in 5..%d, not %d", LARGEST_TEMPLATE,
                       options->window);
    if (!blocks && options->cost == KS_COST_CENSUS && options->window != 5)
        return ks_fail(
            context, KS_ERROR_OPTION,
            "sgm with census has a window of 5; for another, use the cost census-template");
    return KS_OK;
}

ks_status ks_stereo_settle(ks_context *context, ks_shape size, ks_stereo_options *options)
{
    KS_TRY(ks_options_check(context, &ks_stereo_option_table, options));
    const bool blocks = options->method == KS_STEREO_BLOCK;
    if (options->shader == KS_STEREO_SHADER_FRAGMENT && !blocks)
        return ks_fail(context, KS_ERROR_OPTION, "only the method block has a fragment shader");
    KS_TRY(settle_window(context, options));
    const bool has_cells = !blocks && options->cost == KS_COST_CENSUS;
    if (options->cell_size == KS_AUTO)
        options->cell_size = has_cells ? KS_CELL : 1;
    if (options->cell_size > 1 && !has_cells)
        return ks_fail(context, KS_ERROR_OPTION, "only sgm with the cost census matches cells");
    if (options->speckle_size == KS_AUTO)
        options->speckle_size = options->cell_size > 1 ? 80 : blocks ? 60 : 30;
    if (isnan(options->vertical_offset) &&
        (options->vertical_search > 0 || options->vertical_tilt != 0 ||
         options->vertical_stretch != 0))
        options->vertical_offset = 0;
    if (options->max_disparity == KS_AUTO)
        return KS_OK;
    KS_TRY(settle_range(context, size.width, options));
    if (options->coarse_levels == KS_AUTO)
        options->coarse_levels =
            count_levels(size, options->max_disparity - options->min_disparity + 1);
    return KS_OK;
}

ks_support_params ks_support_for(const ks_stereo_options *options, int cell)
{
    enum {
        SHORT_GAP = 18 /* pixels */
    };
    const ks_extent extent = options->fill == KS_AUTO ? KS_SUPPORTED
                             : options->fill          ? KS_EVERYWHERE
                                                      : KS_TRUSTED;
    return (ks_support_params){extent, SHORT_GAP / cell, (float)options->min_confidence};
}
