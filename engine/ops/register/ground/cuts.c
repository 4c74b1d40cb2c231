#include "ops/register/ground/cuts.h"

#include "ops/register/ground/resampling.h"

enum {
    BYTES_PER_PIXEL = 16, /* of a cut and of what its registration holds */
};

#define ALIKE 1.2 /* pixels that are at most this much larger are compared at the smaller size */
#define NEGLIGIBLE 1e-3 /* pixels */

ks_cuts ks_plan_cuts(const ks_placement *placement, double margin)
{
    const ks_bounds near = ks_placement_overlap(placement, margin);
    ks_cuts cuts = {
        {ks_bounds_shared(ks_bounds_grown(near, margin), placement->images[REFERENCE]), near}};
    const double areas[] = {ks_bounds_area(cuts.boxes[REFERENCE]), ks_bounds_area(near)};
    if (areas[REFERENCE] == 0 || areas[MOVING] == 0)
        return cuts;
    cuts.gain = ks_mapping_gain(ks_placement_tangent(placement, ks_bounds_centre(near)));
    cuts.pixel = cuts.gain * ALIKE < 1 ? 1 / cuts.gain : 1;
    if (isnormal(cuts.gain))
        cuts.pixels = areas[REFERENCE] + areas[MOVING] * cuts.gain * cuts.gain;
    return cuts;
}

/* Cuts that the memory cannot hold are binned. */
static double affordable_pixel(const ks_plane_pair *pair, const ks_cuts *cuts)
{
    const double most = fmin((double)ks_stack_allowance(pair->stacks[MOVING]) / BYTES_PER_PIXEL,
                             KS_REGISTER_MAX_PIXELS);
    const double area = ks_bounds_area(cuts->boxes[0]) + ks_bounds_area(cuts->boxes[1]);
    double pixel = cuts->pixel;
    while (area / (pixel * pixel) > fmax(most, 1))
        pixel *= 2;
    return pixel;
}

typedef struct cut {
    ks_mapping frame; /* from its pixels to the reference's */
    ks_image image;
} cut;

static int whole_pixels(double length)
{
    return (int)fmin(fmax(length + NEGLIGIBLE, 1), KS_MAX_SIDE);
}

static ks_placement through_frame(const ks_placement *placement, ks_mapping frame)
{
    return ks_placement_corrected(*placement, ks_mapping_after(placement->correction, frame));
}

static bool only_shifts(ks_mapping map, ks_xy size)
{
    const double *m = map.m;
    return (fabs(m[0] - 1) + fabs(m[3])) * size.x + (fabs(m[1]) + fabs(m[4] - 1)) * size.y +
               (fabs(m[6]) * size.x + fabs(m[7]) * size.y) * (size.x + size.y) <
           NEGLIGIBLE;
}

/* Interpolation would cost a little precision, so the frame moves to the image's own pixels. */
static ks_status borrow_cut(ks_stack *stack, int plane, ks_xy corner, ks_region area, cut *taken)
{
    area.x = (int)fmin(fmax(rint(corner.x), 0), stack->shape.width - 1);
    area.y = (int)fmin(fmax(rint(corner.y), 0), stack->shape.height - 1);
    area.width = ks_min(area.width, stack->shape.width - area.x);
    area.height = ks_min(area.height, stack->shape.height - area.y);
    const ks_xy moved = {area.x - corner.x, area.y - corner.y};
    taken->frame = ks_mapping_after(taken->frame, ks_mapping_scaled(1, moved));
    ks_part part = ks_stack_group(stack, plane, 0);
    part.area = area;
    return ks_stack_borrow(stack, part, &taken->image);
}

/* Cubic interpolation displaces fine detail a little, except at whole and half pixels. So the frame
 * moves until its middle pixel is one of the image's, once that has been halved. */
static ks_mapping snap_frame(ks_mapping frame, ks_mapping to_image, ks_region area)
{
    const ks_xy middle = {area.width >> 1, area.height >> 1};
    const ks_mapping local = ks_mapping_tangent(to_image, middle);
    const double side = ldexp(1, ks_halvings_for(local));
    const ks_xy at = ks_mapping_apply(local, middle);
    const ks_xy nearest = {side * (floor((at.x + 0.5) / side) + 0.5) - 0.5,
                           side * (floor((at.y + 0.5) / side) + 0.5) - 0.5};
    const ks_xy back = ks_mapping_apply(ks_mapping_inverse(local), nearest);
    return ks_mapping_after(frame,
                            ks_mapping_scaled(1, (ks_xy){back.x - middle.x, back.y - middle.y}));
}

/* `placement` leads from the reference to the stack. */
static ks_status take_cut(ks_stack *stack, int plane, const ks_placement *placement, ks_bounds box,
                          double pixel, cut *taken)
{
    const ks_xy size = {ks_bounds_size(box).x / pixel, ks_bounds_size(box).y / pixel};
    const ks_region area = {0, 0, whole_pixels(size.x), whole_pixels(size.y)};
    taken->frame = ks_mapping_scaled(pixel, (ks_xy){box.low.x + pixel / 2, box.low.y + pixel / 2});
    ks_placement framed = through_frame(placement, taken->frame);
    const ks_mapping matrix = ks_placement_matrix(&framed, ks_bounds_of(area), NULL);
    if (!placement->projection && only_shifts(matrix, size))
        return borrow_cut(stack, plane, ks_mapping_apply(matrix, (ks_xy){0, 0}), area, taken);

    taken->frame = snap_frame(taken->frame, matrix, area);
    framed = through_frame(placement, taken->frame);
    ks_resampling resampling;
    KS_TRY(ks_resampling_plan(stack->context, &framed, ks_bounds_of(area), true, &resampling));
    ks_part part = ks_stack_group(stack, plane, 0);
    part.area = area;
    KS_TRY(ks_image_create(stack->context, ks_shape_retyped(ks_part_shape(stack, part), KS_F32),
                           &taken->image));
    return ks_resample_plane(stack, plane, &resampling, &taken->image);
}

/* Two images of one size may be frames of one camera, so a match at rest is suspected of being its
 * dust. Ground that is rightly placed is at rest, so the cuts must differ in size. */
static void make_sizes_differ(const ks_image *reference, ks_image *moving)
{
    ks_shape *shape = &moving->shape;
    int *longer = shape->width > shape->height ? &shape->width : &shape->height;
    if (ks_shape_same_size(reference->shape, *shape) && *longer > 1)
        --*longer;
}

static ks_status register_both(ks_register_function *method, const ks_plane_pair *pair,
                               const ks_cuts *cuts, ks_register_options options, cut taken[2],
                               ks_ground_match *match)
{
    const double pixel = affordable_pixel(pair, cuts);
    const ks_placement placements[] = {ks_placement_of_arrays(pair->stacks), match->placement};
    for (int i = 0; i < 2; i++)
        KS_TRY(take_cut(pair->stacks[i], pair->planes[i], &placements[i], cuts->boxes[i], pixel,
                        &taken[i]));

    make_sizes_differ(&taken[REFERENCE].image, &taken[MOVING].image);

    const ks_mapping from_reference = ks_mapping_inverse(taken[REFERENCE].frame);
    const ks_xy corner =
        ks_mapping_apply(from_reference, ks_mapping_apply(taken[MOVING].frame, (ks_xy){0, 0}));
    const double moving_pixels = pixel * cuts->gain;
    const bool limited = !isnan(options.max_shift);
    options.max_shift = limited ? fmin(options.max_shift / moving_pixels, KS_MAX_SIDE) : NAN;
    options.expected_dx = limited ? -corner.x : 0;
    options.expected_dy = limited ? -corner.y : 0;
    KS_TRY(method(pair->stacks[REFERENCE]->context, &taken[REFERENCE].image, &taken[MOVING].image,
                  &options, &match->motion));

    const ks_mapping found = ks_mapping_after(
        taken[MOVING].frame, ks_mapping_after(ks_mapping_of(&match->motion), from_reference));
    match->placement = through_frame(&match->placement, found);
    match->motion.uncertainty *= moving_pixels;
    match->motion.residual *= moving_pixels;
    return KS_OK;
}

ks_status ks_register_cuts(ks_register_function *method, const ks_plane_pair *pair,
                           const ks_cuts *cuts, ks_register_options options, ks_ground_match *match)
{
    cut taken[2] = {0};
    const ks_status status = register_both(method, pair, cuts, options, taken, match);
    for (int i = 0; i < 2; i++)
        ks_image_destroy(&taken[i].image);
    return status;
}
