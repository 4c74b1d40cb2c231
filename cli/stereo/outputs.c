/* What `kasane stereo` writes: maps of numbers, or pictures of them. */
#include "cli/stereo/stereo.h"

#include <kasane/colour.h>
#include <kasane/frames.h>

#include <math.h>
#include <stdlib.h>

ks_status check_map_format(invocation *call, const char *path)
{
    ks_format_info format;
    return path ? ks_frame_sink_format(call->context, path, &format) : KS_OK;
}

ks_status write_map(invocation *call, const char *path, const ks_image *map, double low,
                    double high)
{
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, path, &format));
    if (format.holds_numbers)
        return write_image(call, path, map);
    float span[2] = {(float)low, (float)high};
    if (low == high)
        find_bulk(map, 0.005, &span[0], &span[1]);
    ks_image picture;
    KS_TRY(ks_image_create(call->context, (ks_shape){map->shape.width, map->shape.height, 3, KS_U8},
                           &picture));
    ks_status status = ks_colourise(call->context, map, span[0], span[1], &picture);
    if (status == KS_OK)
        status = ks_image_write(call->context, path, &picture);
    ks_image_destroy(&picture);
    return status;
}

ks_status write_kitti(invocation *call, const char *path, const ks_image *disparity)
{
    const ks_shape shape = {disparity->shape.width, disparity->shape.height, 1, KS_U16};
    ks_image *coded;
    KS_TRY(new_image(call, shape, &coded));
    for (int y = 0; y < shape.height; y++) {
        const float *row = ks_image_row(disparity, y);
        uint16_t *steps = ks_image_row(coded, y);
        for (int x = 0; x < shape.width; x++) {
            /* A sub-pixel fit may end half a pixel outside the range that the format holds. */
            if (row[x] < -0.5f || row[x] > 256.5f)
                return fail(call, KS_ERROR_UNSUPPORTED,
                            "KITTI's format holds disparities from 0 to 256, not %g: "
                            "limit the range, or write .pfm, .tif or .npy",
                            row[x]);
            steps[x] = isnan(row[x])
                           ? 0
                           : (uint16_t)fminf(fmaxf(rintf(row[x] * KITTI_STEPS), 1), UINT16_MAX);
        }
    }
    return ks_image_write(call->context, path, coded);
}
