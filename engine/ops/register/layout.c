#include "ops/register/layout.h"

#include <kasane/fft.h>

#include <float.h>
#include <math.h>

enum {
    SMALLEST_SEARCH = 16,
    THIN_STRIP = 64,
    SMALLEST_BINNED = 48, /* a small image in a large one keeps this many pixels a side */
    LEAST_OVERLAP = 6,    /* in the search's pixels */
    MOST_BLOCKS = 32,     /* along an axis; a larger overlap has gaps between its blocks */
    START_SIZE = 96,      /* of the search that an affine map starts from */
    WIDE_SEARCH = 128,    /* pixels to each side */
    SMALL_PLANE = 80,     /* is compared in small cells */
    TALL_PLANE = 160,     /* half of its rows are evidence enough */
    SMALLEST_CELL = 40,
    VOTING_ROWS = 32, /* of a cell */
};

/* The rings of the polar map, in cycles per pixel. Below them the window decides the amplitude,
 * and above them noise and aliasing do. */
#define LEAST_RADIUS 0.025
#define MOST_RADIUS 0.35

static int side(ks_planes planes, int axis)
{
    return axis ? planes.height : planes.width;
}

static double expected_shift(const ks_register_options *options, int axis)
{
    return axis ? options->expected_dy : options->expected_dx;
}

/* The part of an image that the other can cover, when the other's corner lies near `corner`. */
static void cut(ks_detail_params *part, int axis, double corner, double limit, int other_size)
{
    const int size = side(part->patches, axis);
    const double first = isnan(limit) ? 0 : fmin(fmax(floor(corner - limit), 0), size);
    const double end = isnan(limit) ? size : fmin(ceil(corner + limit) + other_size, size);
    part->origin[axis] = (int)first;
    part->size[axis] = (int)fmax(end - first, 0);
}

/* By default the search grows with the root of the image: 1024 pixels are searched as 512. */
static int choose_bin(int smallest, int largest, int search_size)
{
    if (search_size == KS_AUTO)
        search_size = ks_clamp((int)(16 * sqrt(largest)), 400, 1024);
    int bin = 1;
    while (largest / bin > KS_LARGEST_SEARCH ||
           (largest / bin > search_size && smallest / (2 * bin) >= SMALLEST_BINNED))
        bin *= 2;
    return bin;
}

int ks_search_bin(ks_shape shape, const ks_register_options *options)
{
    return choose_bin(ks_min(shape.width, shape.height), ks_max(shape.width, shape.height),
                      options->search_size);
}

static ks_detail_params binned(ks_detail_params part, int bin_x, int bin_y)
{
    part.bin[0] = bin_x;
    part.bin[1] = bin_y;
    part.planes = part.patches;
    part.planes.width = ks_max(part.size[0] / bin_x, 2);
    part.planes.height = ks_max(part.size[1] / bin_y, 2);
    return part;
}

static void bin_for_search(ks_register_layout *layout)
{
    const ks_register_options *options = &layout->options;
    int smallest[2];
    int largest[2];
    for (int axis = 0; axis < 2; axis++) {
        smallest[axis] = ks_min(layout->fine[0].size[axis], layout->fine[1].size[axis]);
        largest[axis] = ks_max(layout->fine[0].size[axis], layout->fine[1].size[axis]);
    }
    if (options->model != KS_MODEL_SHIFT) { /* angles need square pixels */
        smallest[0] = smallest[1] = ks_min(smallest[0], smallest[1]);
        largest[0] = largest[1] = ks_max(largest[0], largest[1]);
    }
    const int bin[2] = {choose_bin(smallest[0], largest[0], options->search_size),
                        choose_bin(smallest[1], largest[1], options->search_size)};
    const int least = ks_max(layout->least_bin, 1);
    for (int i = 0; i < 2; i++) {
        layout->full[i] = binned(layout->fine[i], 1, 1);
        layout->fine[i] = binned(layout->fine[i], least, least);
        layout->coarse[i] = binned(layout->fine[i], ks_max(bin[0], least), ks_max(bin[1], least));
    }
}

void ks_layout_level(const ks_register_layout *layout, int bin, ks_detail_params level[2])
{
    for (int i = 0; i < 2; i++)
        level[i] = binned(layout->full[i], bin, bin);
}

/* Across a thin strip most shifts would wrap around, and padding it costs next to nothing. */
static void plan_search_axes(ks_register_layout *layout)
{
    int lengths[2];
    for (int axis = 0; axis < 2; axis++)
        lengths[axis] = ks_max(side(layout->coarse[KS_REFERENCE].planes, axis),
                               side(layout->coarse[KS_MOVING].planes, axis));
    for (int axis = 0; axis < 2; axis++) {
        const bool thin = lengths[axis] <= ks_min(THIN_STRIP, lengths[!axis] / 2);
        const int length = ks_max(thin ? lengths[axis] * 3 / 2 : lengths[axis], SMALLEST_SEARCH);
        layout->axes[axis] = ks_fft_plan_axis(4 * ks_fft_fast_size(ks_divide_up(length, 4)));
    }
}

bool ks_register_lay_out(ks_graph *graph, const ks_planes patches[2], ks_register_layout *layout)
{
    const ks_register_options *options = &layout->options;
    layout->fine[KS_REFERENCE].patches = patches[KS_REFERENCE];
    layout->fine[KS_MOVING].patches = patches[KS_MOVING];
    const bool cuts = options->model == KS_MODEL_SHIFT && !layout->mutes;
    const double limit = cuts ? options->max_shift : NAN;
    for (int axis = 0; axis < 2; axis++) {
        const double shift = expected_shift(options, axis);
        cut(&layout->fine[KS_REFERENCE], axis, -shift, limit, side(patches[KS_MOVING], axis));
        cut(&layout->fine[KS_MOVING], axis, shift, limit, side(patches[KS_REFERENCE], axis));
        if (layout->fine[0].size[axis] == 0 || layout->fine[1].size[axis] == 0) {
            ks_graph_fail(graph, KS_ERROR_OPTION,
                          "the images do not overlap within %g pixels of the shift (%g, %g)", limit,
                          options->expected_dx, options->expected_dy);
            return false;
        }
    }
    bin_for_search(layout);
    plan_search_axes(layout);
    return true;
}

ks_register_layout ks_layout_start(const ks_register_layout *layout)
{
    ks_register_layout start = *layout;
    start.options.model = KS_MODEL_SIMILARITY;
    if (start.options.search_size == KS_AUTO)
        start.options.search_size = START_SIZE;
    bin_for_search(&start);
    plan_search_axes(&start);
    return start;
}

ks_register_layout ks_layout_in_place(const ks_register_layout *layout)
{
    ks_register_layout in_place = *layout;
    in_place.options.model = KS_MODEL_SHIFT;
    in_place.options.expected_dx = in_place.options.expected_dy = 0;
    in_place.mutes = false;
    in_place.fine[KS_MOVING] = layout->fine[KS_REFERENCE];
    in_place.coarse[KS_MOVING] = layout->coarse[KS_REFERENCE];
    plan_search_axes(&in_place);
    return in_place;
}

ks_polar_params ks_layout_polar(const ks_register_layout *layout)
{
    const int width = layout->axes[0].length;
    const int height = layout->axes[1].length;
    const ks_planes planes = layout->coarse->planes;
    int angles = 64;
    while (angles < 512 && angles < 0.9 * ks_max(width, height))
        angles *= 2;
    return (ks_polar_params){
        .amplitudes = ks_amplitude_planes(layout->axes, planes),
        .maps = {angles / 2, angles, planes.columns, planes.count},
        .size = {width, height},
        .least_radius = LEAST_RADIUS,
        .growth = log(MOST_RADIUS / LEAST_RADIUS) / (0.5 * angles),
    };
}

/* Turned planes are as large as either image, with the reference in the middle. */
static int turned_border(const ks_register_layout *layout, int axis)
{
    const int excess = side(layout->coarse[KS_MOVING].planes, axis) -
                       side(layout->coarse[KS_REFERENCE].planes, axis);
    return layout->options.model == KS_MODEL_SHIFT ? 0 : ks_max(excess, 0) / 2;
}

ks_turn_params ks_layout_turn(const ks_register_layout *layout)
{
    const ks_planes reference = layout->coarse[KS_REFERENCE].planes;
    const ks_planes moving = layout->coarse[KS_MOVING].planes;
    const ks_polar_params polar = ks_layout_polar(layout);
    const int layers = KS_GUESSES * moving.count;
    return (ks_turn_params){
        .planes = reference,
        .turned = {ks_max(reference.width, moving.width), ks_max(reference.height, moving.height),
                   (int)sqrt(layers), layers},
        .border = {turned_border(layout, 0), turned_border(layout, 1)},
        .angle_step = M_PI / polar.maps.height,
        .growth = layout->options.model == KS_MODEL_SIMILARITY ? polar.growth : 0,
    };
}

static int origin_shift(const ks_register_layout *layout, int axis)
{
    return layout->fine[KS_MOVING].origin[axis] - layout->fine[KS_REFERENCE].origin[axis];
}

ks_choose_params ks_layout_choose(const ks_register_layout *layout, ks_planes reference)
{
    const ks_register_options *options = &layout->options;
    ks_choose_params params = {reference, layout->coarse[KS_MOVING].planes,
                               .prefers_motion = layout->mutes};
    for (int axis = 0; axis < 2; axis++) {
        const double bin = layout->coarse[0].bin[axis];
        const int sizes[2] = {side(reference, axis), side(params.moving, axis)};
        const int overlap = ks_min(LEAST_OVERLAP, ks_min(sizes[0], sizes[1]));
        const int border = turned_border(layout, axis);
        const double expected = (expected_shift(options, axis) - origin_shift(layout, axis)) / bin;
        const double limit = options->max_shift / bin;
        params.period[axis] = layout->axes[axis].length;
        params.border[axis] = border;
        params.fallback[axis] = expected;
        /* With no limit, NaN leaves the other argument standing. */
        params.range.least[axis] = (int)fmax(overlap - sizes[0], floor(expected - limit) - border);
        params.range.most[axis] = (int)fmin(sizes[1] - overlap, ceil(expected + limit) - border);
    }
    return params;
}

ks_vote_params ks_layout_vote(const ks_register_layout *layout)
{
    const ks_planes planes = layout->fine->planes;
    ks_vote_params params;
    for (int axis = 0; axis < 2; axis++)
        params.cells[axis] = ks_clamp(side(planes, axis) / SMALLEST_CELL, 1, KS_MOST_CELLS);
    params.row_step = ks_max(planes.height / params.cells[1] / VOTING_ROWS, 1);
    return params;
}

static int unknowns_of(ks_model model)
{
    return (int[]){2, 3, 4, 6, 8}[model];
}

static ks_result_params lay_out_result(const ks_register_layout *layout)
{
    const ks_register_options *options = &layout->options;
    ks_result_params params = {
        .max_shift = fmin(options->max_shift + 0.5, FLT_MAX),
        .max_residual = options->max_residual,
        .min_confidence = options->min_confidence,
    };
    for (int axis = 0; axis < 2; axis++) {
        params.centre[axis] = 0.5f * (side(layout->full->planes, axis) - 1);
        params.origin_shift[axis] = origin_shift(layout, axis);
        params.expected[axis] = expected_shift(options, axis);
    }
    return params;
}

ks_refine_params ks_layout_refine(const ks_register_layout *layout, const ks_detail_params level[2],
                                  const ks_detail_params next_level[2])
{
    const ks_register_options *options = &layout->options;
    const bool turns = options->model != KS_MODEL_SHIFT;
    ks_refine_params params = {
        .reference = level[KS_REFERENCE].planes,
        .moving = level[KS_MOVING].planes,
        .unknowns = unknowns_of(options->model),
        .result = lay_out_result(layout),
    };
    for (int axis = 0; axis < 2; axis++) {
        /* At half the scale and turned, the moving image covers up to three times its side. */
        const int covered = turns ? 3 * ks_max(params.moving.width, params.moving.height)
                                  : side(params.moving, axis);
        const int length = ks_min(side(params.reference, axis), covered);
        const int fewest = turns ? 3 : 1;
        int block = KS_SMALLEST_BLOCK;
        while (block < KS_LARGEST_BLOCK && block * fewest < length)
            block *= 2;
        params.axes[axis] = ks_fft_plan_axis(block);
        params.grid[axis] = ks_clamp(ks_divide_up(length, block), fewest, MOST_BLOCKS);
        params.enlargement[axis] = (float)level->bin[axis] / next_level->bin[axis];
        params.recentring[axis] = 0.5f * (side(next_level->planes, axis) -
                                          params.enlargement[axis] * side(level->planes, axis));
    }
    return params;
}

/* Three cells in a row hold one feature, and small planes cannot hold many. */
static float least_features(const ks_compare_params *compared, int unknowns)
{
    float capacity = 1;
    for (int axis = 0; axis < 2; axis++) {
        const float cells =
            (float)ks_min(side(compared->reference, axis), side(compared->moving, axis)) /
            compared->cell[axis];
        capacity *= fmaxf(cells / 3, 1);
    }
    /* A map with more unknowns lays more blobs on each other. */
    return fminf(KS_LEAST_FEATURES + ks_max(unknowns - 4, 0), 0.7f * capacity);
}

static float freedom(const ks_register_options *options)
{
    const bool narrow = options->model == KS_MODEL_SHIFT && options->max_shift < WIDE_SEARCH;
    return narrow ? log(fmax(options->max_shift, 4)) / log(WIDE_SEARCH) : 1;
}

ks_weigh_params ks_layout_weigh(const ks_register_layout *layout, const ks_detail_params level[2])
{
    const int unknowns = unknowns_of(layout->options.model);
    const ks_planes planes = level[KS_REFERENCE].planes;
    const int shortest =
        ks_min(ks_min(planes.width, planes.height),
               ks_min(level[KS_MOVING].planes.width, level[KS_MOVING].planes.height));
    const bool finishes = layout->options.model > KS_MODEL_SIMILARITY;
    const ks_detail_params *counted = finishes ? layout->full : layout->fine;
    const bool small = ks_max(planes.width, planes.height) <= SMALL_PLANE;
    ks_compare_params compared = {planes, level[KS_MOVING].planes, .only_shifts = unknowns == 2,
                                  .inset = ks_min(shortest / 12, 3)};
    for (int axis = 0; axis < 2; axis++) {
        compared.enlargement[axis] = (float)level->bin[axis] / counted->bin[axis];
        compared.origin[axis] = 0.5f * (compared.enlargement[axis] - side(counted->planes, axis));
        compared.cell[axis] = small ? KS_SMALL_CELL : KS_USUAL_CELL;
        while (side(planes, axis) > compared.cell[axis] * KS_MOST_COMPARED)
            compared.cell[axis] *= 2;
        compared.cells[axis] = ks_divide_up(side(planes, axis), compared.cell[axis]);
    }
    compared.row_step = finishes ? ks_max(compared.cell[1] / 16, 2) : shortest < TALL_PLANE ? 2 : 4;
    return (ks_weigh_params){compared,
                             unknowns,
                             finishes,
                             least_features(&compared, unknowns),
                             freedom(&layout->options),
                             lay_out_result(layout)};
}
