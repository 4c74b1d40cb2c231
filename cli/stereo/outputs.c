/* What `kasane stereo` makes of its maps: files, a point cloud, and the errors against the truth.
 */
#include "cli/stereo/stereo.h"

#include <math.h>
#include <string.h>

static ks_status write_kitti(output_file *file, plane given)
{
    invocation *call = file->call;
    const ks_image *disparity = given.image;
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
    return write_plane(file, (plane){given.stack, NULL, given.part, coded});
}

ks_status report_errors(invocation *call, const ks_image *disparity, const ks_image *truth,
                        const ks_image *left)
{
    ks_image counted = *truth;
    counted.mask = left->mask;
    counted.mask_stride = left->mask_stride;
    ks_stereo_errors errors;
    KS_TRY(ks_stereo_score(call->context, disparity, &counted, &errors));
    report_number(call, "bad1", errors.bad1);
    report_number(call, "bad2", errors.bad2);
    report_number(call, "mean_error", errors.mean_error);
    return KS_OK;
}

static ks_status write_disparity(output_file *file, plane given)
{
    ks_task *task = file->call->task;
    const stereo_files *files = file->call->options[STEREO_FILES];
    ks_image left = {0};
    if (files->truth && !task->read[KS_STEREO_LEFT_MAP])
        KS_TRY(ks_task_input(task, KS_STEREO_LEFT, &left));
    if (files->truth)
        KS_TRY(report_errors(file->call, given.image, files->true_disparities, &left));
    return (files->kitti && file->format.widest_type == KS_U16 ? write_kitti : write_map)(file,
                                                                                          given);
}

static ks_status write_millimetres(output_file *file, plane given, ks_length_unit unit)
{
    invocation *call = file->call;
    stereo_files *files = call->options[STEREO_FILES];
    ks_image coded;
    double lost = 0;
    KS_TRY(ks_image_create(call->context, ks_shape_retyped(given.image->shape, KS_U16), &coded));
    ks_status status = ks_depth_to_millimetres(call->context, given.image, unit, &coded, &lost);
    if (status == KS_OK)
        status = write_plane(file, (plane){given.stack, NULL, given.part, &coded});
    ks_image_destroy(&coded);
    if (lost > 0.5 && !files->has_warned_of_depths)
        warn(call,
             "%s holds 1 mm to 65.535 m, which leaves out %.0f%% of the depths: check "
             "--baseline-unit, or write .tif, .pfm or .npy",
             file->path, 100 * lost);
    files->has_warned_of_depths |= lost > 0.5;
    return status;
}

static bool is_png(const output_file *file)
{
    return file->path && strcmp(file->format.name, "PNG") == 0;
}

static ks_status write_depths(output_file *file, plane given)
{
    invocation *call = file->call;
    stereo_files *files = call->options[STEREO_FILES];
    const ks_camera_options *camera = call->task->options[1];
    if (files->cloud) {
        KS_TRY(new_image(call, given.image->shape, &files->depths));
        KS_TRY(ks_image_convert(call->context, given.image, files->depths));
    }
    if (is_png(file) && camera->baseline_unit != KS_UNIT_UNKNOWN)
        return write_millimetres(file, given, camera->baseline_unit);
    if (is_png(file) && !files->has_warned_of_depths)
        warn(call,
             "%s is only a picture, as the baseline's unit is not known: for 16-bit "
             "millimetres, give --baseline-unit m, cm, mm or in",
             file->path);
    files->has_warned_of_depths = true;
    return file->stack ? write_map(file, given) : KS_OK;
}

static ks_status write_rectified(output_file *file, plane given)
{
    file->source_type = given.image->shape.type;
    return (file->format.holds_numbers ? write_plane : write_rounded)(file, given);
}

/* The depths, an earlier port, have come by now. */
static ks_status write_cloud(output_file *file, plane colours)
{
    invocation *call = file->call;
    const stereo_files *files = call->options[STEREO_FILES];
    if (file->stack)
        KS_TRY(write_rectified(file, colours));
    return ks_point_cloud_write(call->context, files->cloud, files->depths, colours.image,
                                call->task->options[1]);
}

static ks_status receive_port(invocation *call, int port, const char *path, plane_writer *write)
{
    output_file *file;
    KS_TRY(open_output(call, port, path, &file));
    return receive_planes(file, write);
}

/* A format of numbers takes the tiles as they come. */
static ks_status add_port(invocation *call, int port, const char *path, plane_writer *write)
{
    ks_format_info format = {.holds_numbers = true};
    if (path)
        KS_TRY(ks_frame_sink_format(call->context, path, &format));
    return format.holds_numbers ? add_output(call, port, path)
                                : receive_port(call, port, path, write);
}

ks_status add_maps(invocation *call, const stereo_files *files)
{
    KS_TRY(files->truth || files->kitti
               ? receive_port(call, KS_STEREO_DISPARITY, call->output, write_disparity)
               : add_output(call, KS_STEREO_DISPARITY, call->output));
    KS_TRY(add_output(call, KS_STEREO_CONFIDENCE, files->confidence));
    KS_TRY(add_output(call, KS_STEREO_VERTICAL, files->vertical));
    KS_TRY(add_port(call, KS_STEREO_RIGHT_RECTIFIED, files->rectified[1], write_rectified));
    if (files->cloud) {
        KS_TRY(receive_port(call, KS_STEREO_DEPTH, files->depth, write_depths));
        return receive_port(call, KS_STEREO_RECTIFIED, files->rectified[0], write_cloud);
    }
    KS_TRY(add_port(call, KS_STEREO_DEPTH, files->depth, write_depths));
    return add_port(call, KS_STEREO_RECTIFIED, files->rectified[0], write_rectified);
}
