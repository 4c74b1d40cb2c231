#include "ops/flow/grid.h"

#include "io/stack/stack.h"
#include "io/tags.h"
#include "ops/register/ground/geotags.h"

#define MOST_DRIFT 0.01 /* pixels, from one grid to the other across the reference */

ks_status ks_flow_find_ground(const ks_stack *reference, int step, const ks_stack *moving,
                              ks_flow_ground *ground)
{
    *ground = (ks_flow_ground){0};
    ks_mapping own;
    ks_mapping other;
    if (!ks_geotags_read(reference, &own) || !ks_geotags_read(moving, &other))
        return KS_OK;
    own = ks_mapping_after(own, ks_mapping_scaled(1.0 / step, (ks_xy){0, 0}));
    const ks_mapping between = ks_mapping_after(ks_mapping_inverse(other), own);
    const double *m = between.m;
    const ks_stack_shape shape = reference->shape;
    const double drift =
        (fabs(m[0] - 1) + fabs(m[3])) * shape.width + (fabs(m[1]) + fabs(m[4] - 1)) * shape.height;
    const bool shares = ks_geotags_share_system((const ks_stack *[]){reference, moving});
    if (!shares || !(drift * step <= MOST_DRIFT))
        return ks_fail(reference->context, KS_ERROR_ARGUMENT,
                       "the images have different %s: put the moving one on the reference's grid "
                       "first, as gdalwarp does",
                       shares ? "sizes or directions of pixels" : "coordinate systems");
    if (!(m[2] < moving->shape.width && -m[2] < (double)shape.width * step &&
          m[5] < moving->shape.height && -m[5] < (double)shape.height * step))
        return ks_fail(reference->context, KS_ERROR_ARGUMENT,
                       "by their georeferencing, the images do not overlap");
    own.m[2] = own.m[5] = 0;
    *ground = (ks_flow_ground){
        true, {m[2], m[5]}, ks_mapping_after(own, ks_mapping_scaled(1, (ks_xy){-m[2], -m[5]}))};
    return KS_OK;
}

ks_status ks_flow_make_grid(const ks_stack *like, int from, int step, const char *const names[],
                            ks_stack **grid)
{
    static const ks_stack_methods none;
    KS_TRY(ks_stack_make(like->context, &none, 0, grid));
    ks_band_info bands[KS_MAX_CHANNELS] = {0};
    ks_tags named = {.metadata = {.bands = bands}};
    for (; names[named.metadata.band_count]; named.metadata.band_count++)
        bands[named.metadata.band_count].name = names[named.metadata.band_count];
    ks_tags *tags = ks_stack_new_tags(*grid);
    if (!tags)
        return KS_ERROR_MEMORY;
    KS_TRY(ks_tags_merge(like->context,
                         (ks_tag_sources){.grid = ks_stack_tags(like), .colours = &named}, tags));
    /* The first vector lies in the middle of the first pixel, so the grid starts before that. */
    ks_tags_regrid(tags, (int[]){0, 0}, (double[]){0.5 / from, 0.5 / from});
    ks_tags_regrid(tags, (int[]){from - step, from - step}, (double[]){2 * step, 2 * step});
    for (int axis = KS_AXIS_Y; axis <= KS_AXIS_X; axis++)
        tags->metadata.rulers[axis].position = ks_stack_metadata(like)->rulers[axis].position;
    return ks_arena_status(&tags->arena);
}
