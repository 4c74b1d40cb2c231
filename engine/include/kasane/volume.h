/* Volumes: the shift between two of them in x, y and z, and a view that undoes the part in z.
 *
 *     ks_registration found;
 *     status = ks_register_volume(context, (ks_volume){cells, 0}, (ks_volume){cells, 7}, NULL,
 * &found); status = ks_stack_shifted(cells, KS_AUTO, &found.dz, NULL, &shifted);
 *
 * Warping each slice of `shifted` by `found.matrix` then puts the volume onto the reference. */
#ifndef KASANE_VOLUME_H
#define KASANE_VOLUME_H

#include <kasane/stack.h>
#include <kasane/warp.h>

/* Volumes that share fewer slices never match: register their projections with ks_register(). */
#define KS_VOLUME_LEAST_SLICES 3

/* All the slices of one time of a stack. What counts is what ks_stack_measured() gives, so pass the
 * stack as it is, or as ks_stack_masked() shows it. ks_stack_wrap() makes one of memory. */
typedef struct ks_volume {
    ks_stack *stack;
    int time;
} ks_volume;

/* The reference's voxel (x, y, z) lies at (x + dx, y + dy, z + dz) of the moving volume, with dz in
 * slices. The result is filled in as by ks_register(), and its `uncertainty` and `residual` count a
 * slice as a pixel. Finding no match is not a failure.
 *
 * The volumes may differ in size, type, gain and offset, may have missing voxels, and may be times
 * of one stack. What is the same in every slice, such as dust and a sensor's pattern, is ignored.
 * They are read by region, several times over, and need not fit in memory. Nothing that was
 * borrowed from their stacks lasts through the call.
 *
 * Of the options, the model must be the shift, and `max_shift` also limits dz, around 0. */
KS_API ks_status ks_register_volume(ks_context *context, ks_volume reference, ks_volume moving,
                                    const ks_register_options *options, ks_registration *result);

/* One reference against many volumes, with the same results. Its binned copy and spectrum are kept,
 * and the rest is read again each time. So the stack must outlive the tracker, and a reference that
 * has changed needs a new one. */
typedef struct ks_volume_tracker ks_volume_tracker;

KS_API ks_status ks_volume_tracker_create(ks_context *context, ks_volume reference,
                                          const ks_register_options *options,
                                          ks_volume_tracker **tracker);
KS_API ks_status ks_volume_tracker_register(ks_volume_tracker *tracker, ks_volume moving,
                                            ks_registration *result);
KS_API void ks_volume_tracker_destroy(ks_volume_tracker *tracker); /* accepts NULL */

/* A view whose slice z is the source at z + *dz, for every time and band, in the source's type. It
 * has `slices` slices, or for KS_AUTO those of the source. A voxel is masked, and holds the fill,
 * where that lies more than half a slice outside the source, or where one that contributes to it is
 * missing. Whole shifts and the nearest slice keep every value; the others work in float32.
 *
 * `dz` is borrowed and read at each access, so it may change from one time to the next. An
 * operation keeps it in `found`, sets `wraps_inputs`, and puts the view in `read` when it starts.
 */
KS_API ks_status ks_stack_shifted(ks_stack *source, int slices, const double *dz,
                                  const ks_warp_options *options, ks_stack **shifted);

#endif
