/* The score of a disparity map, and the files of a camera. */
#include "core.h"

FUNCTION(stereo_errors)
{
    ks_image disparity;
    ks_image truth;
    py_call call = {"stereo_errors"};
    if (!PyArg_ParseTuple(arguments, "O&O&", py_image, &disparity, py_image, &truth) ||
        !py_begin(&call, NULL))
        return NULL;
    ks_stereo_errors errors;
    if (!py_end(&call, ks_stereo_score(call.context, &disparity, &truth, &errors)))
        return NULL;
    return Py_BuildValue("(ddd)", errors.bad1, errors.bad2, errors.mean_error);
}

FUNCTION(read_calibration)
{
    const char *path;
    int height;
    int width;
    PyObject *keywords;
    ks_camera_options camera;
    py_call call = {"read_calibration", {{&ks_camera_option_table, &camera}}};
    if (!PyArg_ParseTuple(arguments, "O&iiO", py_path, &path, &height, &width, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    int disparities;
    if (!py_end(&call, ks_camera_read(call.context, path, width, height, &camera, &disparities)))
        return NULL;
    return Py_BuildValue("({sd sd sd sd sd sd}i)", "focal_length", camera.focal_length,
                         "focal_length_y", camera.focal_length_y, "baseline", camera.baseline,
                         "disparity_offset", camera.disparity_offset, "centre_x", camera.centre_x,
                         "centre_y", camera.centre_y, disparities);
}

FUNCTION(depth_to_millimetres)
{
    ks_image depth;
    ks_image result;
    PyObject *keywords;
    ks_camera_options camera;
    py_call call = {"depth_to_millimetres", {{&ks_camera_option_table, &camera}}};
    if (!PyArg_ParseTuple(arguments, "O&O&O", py_image, &depth, py_image, &result, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    return py_finish(
        &call, ks_depth_to_millimetres(call.context, &depth, camera.baseline_unit, &result, NULL));
}

FUNCTION(write_point_cloud)
{
    const char *path;
    ks_image depth;
    ks_image colours;
    PyObject *keywords;
    ks_camera_options camera;
    py_call call = {"write_point_cloud", {{&ks_camera_option_table, &camera}}};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O", py_path, &path, py_image, &depth, py_image,
                          &colours, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    return py_finish(
        &call, ks_point_cloud_write(call.context, path, &depth, py_optional(&colours), &camera));
}

PyMethodDef stereo_functions[] = {METHOD(stereo_errors),
                                  METHOD(read_calibration),
                                  METHOD(depth_to_millimetres),
                                  METHOD(write_point_cloud),
                                  {0}};
