/* Finding the tiles' places:
 *
 *     lay out   nominal places, from a grid, a stage or a sequence
 *     pair      the tiles that are neighbours at their present places
 *     match     each pair, around its present offset
 *     fit       the places that suit all matches
 *     trust     those that the whole supports
 *
 * The middle three repeat, because better places let a narrower search succeed. */
#include "ops/stitch/alignment.h"

#include <limits.h>

enum {
    MOST_ROUNDS = 4
};

#define WORTH_ANOTHER_SEARCH 2.0 /* pixels by which the expected offset has moved */

const char *const ks_tile_orders[] = {"rows", "columns", "snake-rows", "snake-columns", NULL};

#define FIELD(name) offsetof(ks_stitch_options, name)

static const ks_option option_rows[] = {
    {"order", KS_OPTION_CHOICE, FIELD(order), .choices = ks_tile_orders,
     .help = "the order of the tiles in the grid, from its top left"},
    {"overlap", KS_OPTION_REAL, FIELD(overlap), 0, 0.95, .automatic = true,
     .help = "the approximate overlap of neighbours in the grid, as a fraction: 0.1 for 10%"},
    {"max-shift", KS_OPTION_REAL, FIELD(max_shift), 1, KS_MAX_SIDE, .automatic = true,
     .help = "how many pixels a tile may lie from where its neighbour expects it"},
};

const ks_option_table ks_stitch_option_table = KS_OPTION_TABLE(ks_stitch_options, option_rows);

ks_stitch_options ks_stitch_defaults(void)
{
    ks_stitch_options options;
    ks_options_reset(&ks_stitch_option_table, &options);
    return options;
}

static ks_status check_options(const ks_mosaic *mosaic, const ks_stitch_options *options)
{
    ks_context *context = mosaic->context;
    KS_TRY(ks_options_check(context, &ks_stitch_option_table, options));
    const bool has_grid = options->columns || options->rows;
    if (has_grid && options->positioned)
        return ks_fail(context, KS_ERROR_OPTION, "give either a grid or positions, not both");
    if (!has_grid && (!isnan(options->overlap) || options->order != KS_ORDER_ROWS))
        return ks_fail(context, KS_ERROR_OPTION,
                       "an overlap or an order needs a grid, such as %dx1 for one row",
                       mosaic->count);
    const long long cells = (long long)options->columns * options->rows;
    if (has_grid && (options->columns < 1 || (cells != mosaic->count && !options->numbered)))
        return ks_fail(
            context, KS_ERROR_OPTION, "a grid of %dx%d has %lld tiles, but %d are given%s",
            options->columns, options->rows, cells, mosaic->count,
            cells > mosaic->count ? "; if some are missing, number them by --names" : "");
    for (int i = 0; options->numbered && i < mosaic->count; i++)
        if (!(mosaic->tiles[i].x >= 0 && mosaic->tiles[i].x < fmin((double)cells, INT_MAX)))
            return ks_fail(context, KS_ERROR_OPTION, "a grid of %dx%d has no tile number %g",
                           options->columns, options->rows, mosaic->tiles[i].x);
    return KS_OK;
}

/* On the CPU, since OpenGL would compile a transform for each size of strip that is searched. */
static ks_status lay_out(ks_alignment *alignment)
{
    ks_context_options *settings = &alignment->mosaic->context->options;
    const ks_device device = settings->device;
    settings->device = KS_DEVICE_CPU;
    ks_status status = ks_find_pattern(alignment);
    if (status == KS_OK)
        status = alignment->options.positioned ? ks_lay_out_positions(alignment)
                 : alignment->options.columns  ? ks_lay_out_grid(alignment)
                                               : ks_lay_out_sequence(alignment);
    settings->device = device;
    KS_TRY(status);
    const double scatter = alignment->scatter; /* the fit sees only the pairs that were kept */
    KS_TRY(ks_fit_places(alignment));
    alignment->scatter = scatter;
    return KS_OK;
}

/* Corners have little in common, and are consulted only about tiles that nothing else joins. */
static ks_status match_pairs(ks_alignment *alignment, int round, int *gained)
{
    ks_pair_search *searches =
        ks_alloc(alignment->mosaic->context, alignment->pair_count, sizeof *searches);
    if (!searches)
        return KS_ERROR_MEMORY;
    int count = 0;
    for (int i = 0; i < alignment->pair_count; i++) {
        ks_pair *pair = &alignment->pairs[i];
        const ks_offset expected = ks_pair_offset(alignment->places, pair);
        const bool joined = alignment->groups[pair->first] == alignment->groups[pair->second];
        const bool corner = ks_meet_at_corner(alignment, pair);
        if (pair->match.confidence > 0 || (corner && (joined || round == 0)) ||
            (pair->searched && cabs(expected - pair->searched_at) < WORTH_ANOTHER_SEARCH))
            continue;
        searches[count++] = (ks_pair_search){pair, expected, !joined && !corner};
        pair->searched = true;
        pair->searched_at = expected;
    }
    const ks_status status = ks_search_all(alignment, searches, count);
    for (int i = 0; i < count; i++) {
        ks_pair *pair = searches[i].pair;
        if (ks_meet_at_corner(alignment, pair) && pair->match.confidence < KS_SURE)
            pair->match = (ks_match){0};
        *gained += pair->match.confidence > 0;
    }
    ks_free(searches);
    return status;
}

static ks_status align(ks_alignment *alignment, const ks_stitch_options *given)
{
    ks_mosaic_budget(alignment->mosaic, 0);
    KS_TRY(lay_out(alignment));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        int gained = 0;
        KS_TRY(ks_pair_neighbours(alignment));
        KS_TRY(match_pairs(alignment, round, &gained));
        if (gained == 0)
            break;
        KS_TRY(ks_fit_places(alignment));
    }
    KS_TRY(ks_place_in_depth(alignment));
    KS_TRY(ks_group_by_trust(alignment));
    return ks_report_placement(alignment, ks_is_sequence(given));
}

ks_status ks_mosaic_align(ks_mosaic *mosaic, const ks_stitch_options *options)
{
    const ks_stitch_options chosen = options ? *options : ks_stitch_defaults();
    KS_TRY(check_options(mosaic, &chosen));
    ks_alignment alignment = {
        .mosaic = mosaic,
        .options = chosen,
        .count = mosaic->count,
        .side = sqrt(ks_shape_pixels(mosaic->slots[0].shape)),
        .axes = {1, I},
        .nominal = ks_alloc(mosaic->context, mosaic->count, sizeof(ks_offset)),
        .places = ks_alloc(mosaic->context, mosaic->count, sizeof(ks_offset)),
        .groups = ks_alloc(mosaic->context, mosaic->count, sizeof(int)),
    };
    const bool complete = alignment.nominal && alignment.places && alignment.groups;
    const int threads = ks_mosaic_limit_threads(mosaic);
    const ks_status status = complete ? align(&alignment, &chosen) : KS_ERROR_MEMORY;
    mosaic->context->options.threads = threads;
    ks_free(alignment.nominal);
    ks_free(alignment.places);
    ks_free(alignment.groups);
    ks_free(alignment.pairs);
    ks_image_destroy(&alignment.pattern);
    return status;
}

ks_status ks_stitch(ks_context *context, ks_tile tiles[], int count,
                    const ks_stitch_options *options, ks_image *image)
{
    *image = (ks_image){0};
    ks_mosaic *mosaic;
    ks_shape shape;
    KS_TRY(ks_mosaic_create(context, tiles, count, &mosaic));
    ks_status status = ks_mosaic_align(mosaic, options);
    if (status == KS_OK)
        status = ks_mosaic_shape(mosaic, &shape);
    if (status == KS_OK)
        status = ks_mosaic_allocate(mosaic, shape, image);
    if (status == KS_OK)
        status = ks_mosaic_render(mosaic, 0, 0, image, NULL);
    if (status != KS_OK)
        ks_image_destroy(image);
    ks_mosaic_destroy(mosaic);
    return status;
}
