/* Streams of frames, and the operations that take them from file to file. */
#include "core.h"

typedef struct reader {
    ks_frame_source *source;
    const char **paths;
    ks_image frame;
} reader;

static void destroy_reader(void *object)
{
    reader *self = object;
    ks_image_destroy(&self->frame);
    ks_frame_source_close(self->source);
    PyMem_Free((void *)self->paths);
    PyMem_Free(self);
}

FUNCTION(open_frames)
{
    PyObject *names;
    PyObject *keywords;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "sOO", &call.name, &names, &keywords))
        return NULL;
    reader *self = allocate(1, sizeof *self);
    if (!self)
        return NULL;
    int count;
    self->paths = paths_of(names, &count);
    if (!self->paths || !py_begin(&call, keywords)) {
        destroy_reader(self);
        return NULL;
    }
    const ks_status status =
        ks_frame_source_open_ahead(call.context, self->paths, count, &self->source);
    PyObject *handle =
        py_finish_holding(&call, status, (py_held){NULL, self, destroy_reader, names});
    if (!handle)
        return NULL;
    const ks_frame_rate rate = ks_frame_source_rate(self->source);
    return Py_BuildValue("(Ni(ii))", handle, ks_frame_source_expected(self->source), rate.frames,
                         rate.seconds);
}

/* (shape, masked) of the frame that copy_frame() will give, or None at the end. */
FUNCTION(next_frame)
{
    py_held *held;
    if (!PyArg_ParseTuple(arguments, "O&", py_handle, &held))
        return NULL;
    reader *self = held->object;
    py_call call = {.session = held->session};
    if (!py_begin(&call, NULL) || !py_end(&call, ks_frame_source_next(self->source, &self->frame)))
        return NULL;
    if (!self->frame.data)
        Py_RETURN_NONE;
    return Py_BuildValue("(NN)", py_from_array_type(ks_array_type_of(self->frame.shape)),
                         PyBool_FromLong(self->frame.mask != NULL));
}

FUNCTION(copy_frame)
{
    py_held *held;
    ks_image target;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_handle, &held, py_image, &target) ||
        !py_begin_on(&call, held))
        return NULL;
    return py_finish(&call,
                     ks_image_convert(call.context, &((reader *)held->object)->frame, &target));
}

FUNCTION(seek_frame)
{
    py_held *held;
    int index;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&i", py_handle, &held, &index) || !py_begin_on(&call, held))
        return NULL;
    return py_finish(&call, ks_frame_source_seek(((reader *)held->object)->source, index));
}

/* Like a file, a sink that nobody closed keeps what it was given. */
static void destroy_sink(void *sink)
{
    ks_frame_sink_close(sink, KS_OK);
}

FUNCTION(open_sink)
{
    const char *path;
    PyObject *like;
    py_held *held = NULL;
    ks_frame_rate rate;
    PyObject *keywords;
    py_call call = {"FrameWriter"};
    if (!PyArg_ParseTuple(arguments, "O&O(ii)O", py_path, &path, &like, &rate.frames, &rate.seconds,
                          &keywords) ||
        (like != Py_None && !py_handle(like, (void *)&held)) || !py_begin(&call, keywords))
        return NULL;
    const ks_frame_source *source = held ? ((reader *)held->object)->source : NULL;
    ks_frame_sink *sink = NULL;
    const ks_status status = ks_frame_sink_open_behind(call.context, path, source, &sink);
    if (status == KS_OK && rate.frames > 0)
        ks_frame_sink_set_rate(sink, rate);
    return py_finish_holding(&call, status, (py_held){NULL, sink, destroy_sink, arguments});
}

FUNCTION(write_frame)
{
    py_held *held;
    ks_image frame;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_handle, &held, py_image, &frame) ||
        !py_begin_on(&call, held))
        return NULL;
    return py_finish(&call, ks_frame_sink_write(held->object, &frame));
}

FUNCTION(close_sink)
{
    py_held *held;
    int complete;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&p", py_handle, &held, &complete) ||
        !py_begin_on(&call, held))
        return NULL;
    const ks_status status = ks_frame_sink_close(held->object, complete ? KS_OK : KS_CANCELLED);
    held->object = NULL;
    return py_finish(&call, complete ? status : KS_OK);
}

/* A sink that keeps what the source's files say of themselves. Close it even after a failure. */
static ks_status open_like(ks_context *context, const char *path, const ks_frame_source *source,
                           bool each_frame, ks_frame_sink **sink)
{
    ks_origin origin = ks_origin_of(ks_frame_source_path(source));
    origin.has_gaps = !each_frame; /* those were moved onto the first */
    KS_TRY(ks_frame_sink_open_behind(context, path, source, sink));
    return ks_frame_sink_set_origin(*sink, &origin, each_frame);
}

FUNCTION(convert)
{
    py_held *held;
    const char *path;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&O", py_handle, &held, py_path, &path, &keywords))
        return NULL;
    py_call call = {"convert", .session = held->session};
    if (!py_begin(&call, keywords))
        return NULL;
    ks_stream_job job = {"converting", {((reader *)held->object)->source}};
    int frames = 0;
    ks_status status = open_like(call.context, path, job.sources[0], true, job.sinks);
    if (status == KS_OK)
        status = ks_stream_run(call.context, &job, &frames);
    status = ks_frame_sink_close(job.sinks[0], status);
    return py_end(&call, status) ? PyLong_FromLong(frames) : NULL;
}

FUNCTION(stabilize_files)
{
    py_held *held;
    const char *path;
    const char *track_path;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O", py_handle, &held, py_path, &path, py_path,
                          &track_path, &keywords))
        return NULL;
    ks_stabilize_options options;
    ks_warp_options resampling;
    py_call call = {"stabilize_files",
                    {{&ks_stabilize_option_table, &options}, {&ks_warp_option_table, &resampling}},
                    held->session};
    if (!py_begin(&call, keywords))
        return NULL;
    ks_frame_source *source = ((reader *)held->object)->source;
    ks_output *track = NULL;
    ks_frame_sink *sink = NULL;
    ks_drift_summary summary = {0};
    ks_status status = KS_OK;
    if (ks_frame_source_is_hyperstack(source))
        status = ks_fail(call.context, KS_ERROR_UNSUPPORTED,
                         "the pages of %s mix channels, slices or times: pass the frames of one "
                         "series to stabilize()",
                         ks_frame_source_path(source));
    if (status == KS_OK && track_path)
        status = ks_track_open(call.context, track_path, source, &track);
    if (status == KS_OK && path)
        status = open_like(call.context, path, source, false, &sink);
    if (status == KS_OK)
        status = ks_stabilize(call.context, source, sink, track ? ks_output_stream(track) : NULL,
                              &options, &resampling, &summary);
    if (!py_end(&call, ks_output_close(track, ks_frame_sink_close(sink, status))))
        return NULL;
    return Py_BuildValue("(iiiidN)", summary.frames, summary.matched, summary.width, summary.height,
                         summary.largest_shift,
                         PyBool_FromLong(ks_track_holds(summary.frames, summary.matched)));
}

PyMethodDef frame_functions[] = {METHOD(open_frames),     METHOD(next_frame),
                                 METHOD(copy_frame),      METHOD(seek_frame),
                                 METHOD(open_sink),       METHOD(write_frame),
                                 METHOD(close_sink),      METHOD(convert),
                                 METHOD(stabilize_files), {0}};
