/* What `kasane stereo` reads: the pair with its masks and remap tables, and the truth. */
#include "cli/stereo/stereo.h"

#include <kasane/warp.h>

#include <math.h>

static ks_status check_size(invocation *call, const char *path, ks_shape actual, ks_shape wanted)
{
    if (actual.width == wanted.width && actual.height == wanted.height)
        return KS_OK;
    return fail(call, KS_ERROR_ARGUMENT, "%s is %dx%d, but must be %dx%d", path, actual.width,
                actual.height, wanted.width, wanted.height);
}

static ks_status split_halves(invocation *call)
{
    ks_stack **views = call->task->inputs;
    ks_stack *whole = views[0];
    for (int side = 0; side < 2; side++) {
        ks_stack **half = claim_stack(call);
        KS_TRY(ks_stack_half(whole, side, half));
        views[side] = *half;
    }
    return KS_OK;
}

static ks_status add_mask(invocation *call, const stereo_files *files, int side)
{
    if (!files->masks[side] && isnan(files->nodata))
        return KS_OK;
    ks_stack *mask;
    KS_TRY(open_mask_or_map(call, files->masks[side], &mask));
    ks_stack **masked = claim_stack(call);
    KS_TRY(ks_stack_masked(call->task->inputs[side], mask, files->nodata, masked));
    call->task->inputs[side] = *masked;
    return KS_OK;
}

static ks_status to_floats(invocation *call, ks_image *image)
{
    if (image->shape.type == KS_F32)
        return KS_OK;
    ks_image floats;
    KS_TRY(ks_image_create(call->context, ks_shape_retyped(image->shape, KS_F32), &floats));
    ks_status status = image->mask ? ks_image_add_mask(call->context, &floats) : KS_OK;
    if (status == KS_OK)
        status = ks_image_convert(call->context, image, &floats);
    ks_image_destroy(image);
    *image = floats;
    return status;
}

/* A zeroed image for no path. */
static ks_status read_table(invocation *call, const char *path, ks_image *table)
{
    ks_stack *stack;
    *table = (ks_image){0};
    KS_TRY(open_mask_or_map(call, path, &stack));
    if (!stack)
        return KS_OK;
    KS_TRY(ks_stack_seek(stack, 0, &(bool){false}));
    ks_part all = ks_stack_group(stack, 0, 0);
    all.bands = stack->shape.bands;
    return ks_stack_borrow(stack, all, table);
}

static ks_status add_map(invocation *call, const stereo_files *files, int side)
{
    const char *path = files->maps[side];
    if (!path && files->second_maps[side])
        return fail(call, KS_ERROR_OPTION, "%s is a second table, but there is no first",
                    files->second_maps[side]);
    if (!path)
        return KS_OK;
    ks_image first;
    ks_image second;
    ks_image *map;
    KS_TRY(read_table(call, path, &first));
    KS_TRY(read_table(call, files->second_maps[side], &second));
    KS_TRY(new_image(call, (ks_shape){first.shape.width, first.shape.height, 2, KS_F32}, &map));
    const ks_status status =
        ks_map_from_tables(call->context, &first, second.data ? &second : NULL, map);
    if (status != KS_OK)
        return fail(call, status, "%s: %s", path, ks_context_message(call->context));
    return hold_image(call, map, &call->task->inputs[KS_STEREO_LEFT_MAP + side]);
}

ks_status open_views(invocation *call, const stereo_files *files)
{
    KS_TRY(open_operands(call));
    if (call->operand_count == 1 && !files->side_by_side && is_still(call))
        return fail(call, KS_ERROR_OPTION,
                    "too few arguments: expected LEFT RIGHT, or one image and --side-by-side");
    if (call->operand_count == 1)
        KS_TRY(split_halves(call));
    for (int side = 0; side < 2; side++) {
        KS_TRY(add_mask(call, files, side));
        KS_TRY(add_map(call, files, side));
    }
    return KS_OK;
}

ks_status read_truth(invocation *call, const stereo_files *files, ks_shape size, ks_image **result)
{
    KS_TRY(read_image(call, files->truth, result));
    ks_image *truth = *result;
    const ks_type type = truth->shape.type;
    KS_TRY(check_size(call, files->truth, truth->shape, size));
    if (truth->shape.channels != 1)
        return fail(call, KS_ERROR_ARGUMENT, "%s has %d channels, but disparities have one",
                    files->truth, truth->shape.channels);
    if (type == KS_U16 && !files->kitti && isnan(files->truth_scale))
        return fail(call, KS_ERROR_OPTION,
                    "%s has 16-bit samples: say what they mean with --kitti or --truth-scale",
                    files->truth);
    const double scale = !isnan(files->truth_scale) ? files->truth_scale
                         : type == KS_U16           ? KITTI_STEPS
                                                    : 1;
    const bool zero_is_unknown = type == KS_U8 || type == KS_U16;
    KS_TRY(to_floats(call, truth));
    for (int y = 0; y < size.height; y++) {
        float *row = ks_image_row(truth, y);
        for (int x = 0; x < size.width; x++) {
            const bool masked = truth->mask && !truth->mask[y * truth->mask_stride + x];
            row[x] = masked || (zero_is_unknown && row[x] == 0) ? NAN : (float)(row[x] / scale);
        }
    }
    return KS_OK;
}
