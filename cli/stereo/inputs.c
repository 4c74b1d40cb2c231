/* What `kasane stereo` reads: the pair with its masks and remap tables, and the truth. */
#include "cli/stereo/stereo.h"

#include <math.h>

static ks_status check_size(invocation *call, const char *path, ks_shape actual, ks_shape wanted)
{
    if (actual.width == wanted.width && actual.height == wanted.height)
        return KS_OK;
    return fail(call, KS_ERROR_ARGUMENT, "%s is %dx%d, but must be %dx%d", path, actual.width,
                actual.height, wanted.width, wanted.height);
}

/* Takes a row of `image` at a time as doubles, so that any type is compared exactly. */
static ks_status mask_where(invocation *call, ks_image *masked, const ks_image *image, double value)
{
    const ks_shape shape = image->shape;
    const int colours = shape.channels >= 3 ? 3 : 1;
    ks_image line;
    TRY(ks_image_add_mask(call->context, masked));
    TRY(ks_image_create(call->context, (ks_shape){shape.width, 1, shape.channels, KS_F64}, &line));
    const double held = shape.type == KS_F32 ? (float)value : value;
    ks_status status = KS_OK;
    for (int y = 0; status == KS_OK && y < shape.height; y++) {
        const ks_image row = ks_image_crop(image, 0, y, shape.width, 1);
        status = ks_image_convert(call->context, &row, &line);
        const double *pixel = line.data;
        for (int x = 0; status == KS_OK && x < shape.width; x++, pixel += shape.channels) {
            int equal = 0;
            for (int c = 0; c < colours; c++)
                equal += pixel[c] == held;
            if (equal == colours)
                masked->mask[y * masked->mask_stride + x] = 0;
        }
    }
    ks_image_destroy(&line);
    return status;
}

ks_status mask_side(invocation *call, const stereo_files *files, int side, const ks_image *mask,
                    ks_image *image)
{
    if (!isnan(files->nodata))
        TRY(mask_where(call, image, image, files->nodata));
    if (!mask)
        return KS_OK;
    TRY(check_size(call, files->masks[side], mask->shape, image->shape));
    return mask_where(call, image, mask, 0);
}

static ks_status read_side(invocation *call, const stereo_files *files, int side,
                           const ks_image **result)
{
    ks_image *image;
    ks_image *mask = NULL;
    TRY(read_image(call, call->operands[side], &image));
    *result = image;
    if (files->masks[side])
        TRY(read_image(call, files->masks[side], &mask));
    TRY(mask_side(call, files, side, mask, image));
    if (mask)
        ks_image_destroy(mask);
    return KS_OK;
}

static ks_status to_floats(invocation *call, ks_image *image)
{
    if (image->shape.type == KS_F32)
        return KS_OK;
    ks_image floats;
    TRY(ks_image_create(
        call->context,
        (ks_shape){image->shape.width, image->shape.height, image->shape.channels, KS_F32},
        &floats));
    ks_status status = image->mask ? ks_image_add_mask(call->context, &floats) : KS_OK;
    if (status == KS_OK)
        status = ks_image_convert(call->context, image, &floats);
    ks_image_destroy(image);
    *image = floats;
    return status;
}

/* OpenCV gives x and y in two tables; or both in the first; or whole pixels in the first, and
 * their fractions in the second, as 32 y + x in steps of 1/32. */
static void merge_tables(const ks_image *first, const ks_image *second, const ks_image *map)
{
    enum {
        STEPS = 32
    };
    const float *a = first->data;
    const float *b = second->data;
    float *places = map->data;
    for (size_t i = 0; i < (size_t)map->shape.width * map->shape.height; i++) {
        const bool whole = first->shape.channels == 2;
        places[2 * i] = whole ? a[2 * i] + fmodf(b[i], STEPS) / STEPS : a[i];
        places[2 * i + 1] = whole ? a[2 * i + 1] + floorf(b[i] / STEPS) / STEPS : b[i];
    }
}

static ks_status read_map(invocation *call, const char *path, const char *second_path,
                          const ks_image **map)
{
    if (!path)
        return second_path ? fail(call, KS_ERROR_OPTION,
                                  "%s is a second table, but there is no first", second_path)
                           : KS_OK;
    ks_image *first;
    TRY(read_image(call, path, &first));
    const ks_shape shape = first->shape;
    const bool complete = shape.channels == 2 && shape.type != KS_I16;
    if (shape.channels > 2 || complete == (second_path != NULL))
        return fail(call, KS_ERROR_ARGUMENT,
                    "%s is no map by itself or with the table given: give x and y in two "
                    "channels, or OpenCV's two tables as --left-map and --left-map2, and likewise "
                    "on the right",
                    path);
    TRY(to_floats(call, first));
    *map = first;
    if (complete)
        return KS_OK;

    ks_image *second;
    ks_image *merged;
    TRY(read_image(call, second_path, &second));
    TRY(check_size(call, second_path, second->shape, shape));
    if (second->shape.channels != 1)
        return fail(call, KS_ERROR_ARGUMENT, "%s must have one channel", second_path);
    TRY(to_floats(call, second));
    TRY(new_image(call, (ks_shape){shape.width, shape.height, 2, KS_F32}, &merged));
    merge_tables(first, second, merged);
    ks_image_destroy(first);
    ks_image_destroy(second);
    *map = merged;
    return KS_OK;
}

ks_status read_maps(invocation *call, const stereo_files *files, ks_stereo_pair *pair)
{
    TRY(read_map(call, files->maps[0], files->second_maps[0], &pair->left_map));
    return read_map(call, files->maps[1], files->second_maps[1], &pair->right_map);
}

ks_status read_pair(invocation *call, const stereo_files *files, ks_stereo_pair *pair)
{
    TRY(read_side(call, files, 0, &pair->left));
    TRY(read_side(call, files, 1, &pair->right));
    return read_maps(call, files, pair);
}

ks_status read_calibration(invocation *call, const char *path, ks_shape size,
                           ks_stereo_options *options, ks_camera_options *camera)
{
    int disparities;
    TRY(ks_camera_read(call->context, path, size.width, size.height, camera, &disparities));
    if (disparities > 0 && options->max_disparity == KS_AUTO)
        options->max_disparity = disparities - 1;
    return KS_OK;
}

ks_status read_truth(invocation *call, const stereo_files *files, ks_shape size, ks_image **result)
{
    TRY(read_image(call, files->truth, result));
    ks_image *truth = *result;
    const ks_type type = truth->shape.type;
    TRY(check_size(call, files->truth, truth->shape, size));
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
    TRY(to_floats(call, truth));
    for (int y = 0; y < size.height; y++) {
        float *row = ks_image_row(truth, y);
        for (int x = 0; x < size.width; x++) {
            const bool masked = truth->mask && !truth->mask[y * truth->mask_stride + x];
            row[x] = masked || (zero_is_unknown && row[x] == 0) ? NAN : (float)(row[x] / scale);
        }
    }
    return KS_OK;
}
