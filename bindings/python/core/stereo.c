/* Stereo matching, and the files of a camera. */
#include "core.h"

FUNCTION(stereo)
{
    int judged;
    ks_image in[4];
    ks_image out[3];
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "p(O&O&O&O&)O&O&O&O", &judged, py_image, &in[0], py_image,
                          &in[1], py_image, &in[2], py_image, &in[3], py_image, &out[0], py_image,
                          &out[1], py_image, &out[2], &keywords))
        return NULL;
    ks_stereo_options options;
    py_call call = {judged ? "stereo_match" : "stereo", {{&ks_stereo_option_table, &options}}};
    if (!py_begin(&call, keywords))
        return NULL;
    const ks_stereo_pair pair = {&in[0], &in[1], py_optional(&in[2]), py_optional(&in[3])};
    const ks_stereo_outputs maps = {&out[0], py_optional(&out[1]), py_optional(&out[2])};
    ks_stereo_report report;
    ks_stereo_verdict verdict = {0};
    ks_status status = ks_stereo_match(call.context, &pair, &maps, &options, &report);
    if (status == KS_OK && judged)
        status = ks_stereo_judge(call.context, &pair, &maps, &report.used, &verdict);
    if (!py_end(&call, status))
        return NULL;
    const ks_stereo_options *used = &report.used;
    return Py_BuildValue("(iidddidN)", used->min_disparity, used->max_disparity,
                         used->vertical_offset, used->vertical_tilt, used->vertical_stretch,
                         report.tiles, verdict.matched, PyBool_FromLong(verdict.ok));
}

/* The graph form, for a pair of which some part is on the GPU. */
static ks_status match_in_graph(ks_context *context, const operand images[5],
                                const ks_stereo_options *options)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    ks_resource sides[2];
    for (int side = 0; side < 2; side++) {
        sides[side] = add_input(graph, side ? "right" : "left", &images[side]);
        const ks_resource map = add_input(graph, "map", &images[2 + side]);
        if (map.id)
            sides[side] = ks_graph_remap(graph, sides[side], map, NULL);
    }
    add_output(graph, ks_graph_stereo(graph, sides[0], sides[1], options).disparity, &images[4]);
    return ks_graph_finish(graph);
}

FUNCTION(stereo_on_gpu)
{
    operand images[5];
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "(O&O&O&O&)O&O", read_operand, &images[0], read_operand,
                          &images[1], read_operand, &images[2], read_operand, &images[3],
                          read_operand, &images[4], &keywords))
        return NULL;
    ks_stereo_options options;
    py_call call = {"stereo", {{&ks_stereo_option_table, &options}}, session_of(images, 5)};
    if (!py_begin(&call, keywords))
        return NULL;
    return py_finish(&call, match_in_graph(call.context, images, &options));
}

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
    py_call call = {"read_calibration"};
    if (!PyArg_ParseTuple(arguments, "O&ii", py_path, &path, &height, &width) ||
        !py_begin(&call, NULL))
        return NULL;
    ks_camera_options camera = ks_camera_defaults();
    int disparities;
    if (!py_end(&call, ks_camera_read(call.context, path, width, height, &camera, &disparities)))
        return NULL;
    return Py_BuildValue("({sd sd sd sd sd}i)", "focal_length", camera.focal_length, "baseline",
                         camera.baseline, "disparity_offset", camera.disparity_offset, "centre_x",
                         camera.centre_x, "centre_y", camera.centre_y, disparities);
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

PyMethodDef stereo_functions[] = {
    METHOD(stereo),           METHOD(stereo_on_gpu),     METHOD(stereo_errors),
    METHOD(read_calibration), METHOD(write_point_cloud), {0}};
