/* Streams of frames. */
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
    py_call call = {"Frames"};
    if (!PyArg_ParseTuple(arguments, "OO", &names, &keywords))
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

/* (shape, masked, time) of the frame that copy_frame() will give, or None at the end. */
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
    return Py_BuildValue("(NNd)", py_from_array_type(ks_array_type_of(self->frame.shape)),
                         PyBool_FromLong(self->frame.mask != NULL),
                         ks_frame_source_time(self->source));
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

FUNCTION(time_frame)
{
    py_held *held;
    double seconds;
    py_call call;
    if (!PyArg_ParseTuple(arguments, "O&d", py_handle, &held, &seconds) ||
        !py_begin_on(&call, held))
        return NULL;
    return py_finish(&call, ks_frame_sink_set_time(held->object, seconds));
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

PyMethodDef frame_functions[] = {METHOD(open_frames), METHOD(next_frame), METHOD(copy_frame),
                                 METHOD(seek_frame),  METHOD(open_sink),  METHOD(time_frame),
                                 METHOD(write_frame), METHOD(close_sink), {0}};
