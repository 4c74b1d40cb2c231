/* What `kasane stereo` reads: the pair with its masks and remap tables, and the truth. */
#include "cli/stereo/stereo.h"

#include <kasane/stream.h>
#include <kasane/warp.h>

#include <math.h>

static ks_status check_size(invocation *call, const char *path, ks_shape actual, ks_shape wanted)
{
    if (actual.width == wanted.width && actual.height == wanted.height)
        return KS_OK;
    return fail(call, KS_ERROR_ARGUMENT, "%s is %dx%d, but must be %dx%d", path, actual.width,
                actual.height, wanted.width, wanted.height);
}

ks_status mask_side(invocation *call, const stereo_files *files, int side, const ks_image *mask,
                    ks_image *image)
{
    if (!isnan(files->nodata))
        KS_TRY(ks_image_mask_value(call->context, image, files->nodata));
    if (!mask)
        return KS_OK;
    KS_TRY(check_size(call, files->masks[side], mask->shape, image->shape));
    return ks_image_mask_by(call->context, image, mask);
}

static ks_status read_mask(invocation *call, const stereo_files *files, int side, ks_image *image)
{
    ks_image *mask = NULL;
    if (files->masks[side])
        KS_TRY(read_mask_or_map(call, files->masks[side], &mask));
    KS_TRY(mask_side(call, files, side, mask, image));
    if (mask)
        ks_image_destroy(mask);
    return KS_OK;
}

static ks_status read_views(invocation *call, ks_image *views[2])
{
    KS_TRY(read_image(call, call->operands[0], &views[0]));
    if (call->operand_count == 2)
        return read_image(call, call->operands[1], &views[1]);
    ks_image halves[2];
    KS_TRY(ks_split_side_by_side(call->context, views[0], halves));
    for (int side = 0; side < 2; side++) {
        KS_TRY(claim_image(call, &views[side]));
        *views[side] = halves[side];
    }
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

static ks_status read_map(invocation *call, const char *path, const char *second_path,
                          const ks_image **map)
{
    if (!path)
        return second_path ? fail(call, KS_ERROR_OPTION,
                                  "%s is a second table, but there is no first", second_path)
                           : KS_OK;
    ks_image *first;
    ks_image *second = NULL;
    ks_image *merged;
    KS_TRY(read_mask_or_map(call, path, &first));
    if (second_path)
        KS_TRY(read_image(call, second_path, &second));
    KS_TRY(
        new_image(call, (ks_shape){first->shape.width, first->shape.height, 2, KS_F32}, &merged));
    const ks_status status = ks_map_from_tables(call->context, first, second, merged);
    if (status != KS_OK)
        return fail(call, status, "%s: %s", path, ks_context_message(call->context));
    ks_image_destroy(first);
    if (second)
        ks_image_destroy(second);
    *map = merged;
    return KS_OK;
}

ks_status read_maps(invocation *call, const stereo_files *files, ks_stereo_pair *pair)
{
    KS_TRY(read_map(call, files->maps[0], files->second_maps[0], &pair->left_map));
    return read_map(call, files->maps[1], files->second_maps[1], &pair->right_map);
}

ks_status read_pair(invocation *call, const stereo_files *files, ks_stereo_pair *pair)
{
    ks_image *views[2];
    KS_TRY(read_views(call, views));
    for (int side = 0; side < 2; side++)
        KS_TRY(read_mask(call, files, side, views[side]));
    pair->left = views[0];
    pair->right = views[1];
    return read_maps(call, files, pair);
}

ks_shape size_of(const ks_stereo_pair *pair)
{
    const ks_shape frame = (pair->left_map ? pair->left_map : pair->left)->shape;
    return (ks_shape){frame.width, frame.height, 1, KS_F32};
}

ks_status read_calibration(invocation *call, const char *path, ks_shape size,
                           ks_stereo_options *options, ks_camera_options *camera)
{
    int disparities;
    KS_TRY(ks_camera_read(call->context, path, size.width, size.height, camera, &disparities));
    if (disparities > 0 && options->max_disparity == KS_AUTO)
        options->max_disparity = disparities - 1;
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
