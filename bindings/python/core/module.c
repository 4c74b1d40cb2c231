/* The module, its option tables, and what it tells of the machine. */
#include "core.h"

void append(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) != 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

const char **paths_of(PyObject *tuple, int *count)
{
    const Py_ssize_t size = PyTuple_Size(tuple);
    const char **paths = size < 0 ? NULL : allocate(size, sizeof *paths);
    for (*count = 0; paths && *count < size; ++*count) {
        if (!py_path(PyTuple_GetItem(tuple, *count), (void *)&paths[*count])) {
            PyMem_Free((void *)paths);
            return NULL;
        }
    }
    return paths;
}

FUNCTION(tables)
{
    (void)arguments;
    static const struct {
        const char *name;
        const ks_option_table *table;
    } named[] = {
        {"context", &ks_context_option_table},
        {"stereo", &ks_stereo_option_table},
        {"camera", &ks_camera_option_table},
        {"dwt", &ks_dwt_option_table},
        {"denoise", &ks_denoise_option_table},
        {"register", &ks_register_option_table},
        {"warp", &ks_warp_option_table},
        {"stitch", &ks_stitch_option_table},
        {"slide", &ks_slide_option_table},
        {"flow", &ks_flow_option_table},
        {"program", &ks_program_option_table},
        {"stabilize", &ks_stabilize_option_table},
        {"emit", &ks_emit_option_table},
        {"run", &ks_run_option_table},
        {"georeferencing", &ks_georeferencing_option_table},
    };
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < sizeof named / sizeof *named; i++)
        append(&list, Py_BuildValue("(sN)", named[i].name, py_describe_table(named[i].table)));
    return list;
}

FUNCTION(element_names)
{
    (void)arguments;
    PyObject *list = PyList_New(0);
    for (ks_element element = 0; list && element <= KS_COMPLEX128; element++)
        append(&list, PyUnicode_FromString(ks_element_name(element)));
    return list;
}

FUNCTION(cpu_info)
{
    PyObject *keywords;
    py_call call = {"info"};
    if (!PyArg_ParseTuple(arguments, "O", &keywords) || !py_begin(&call, keywords))
        return NULL;
    ks_cpu_info cpu;
    if (!py_end(&call, ks_context_cpu_info(call.context, &cpu)))
        return NULL;
    return Py_BuildValue("{ss si}", "isa", cpu.isa, "threads", cpu.threads);
}

FUNCTION(gl_info)
{
    PyObject *keywords;
    py_call call = {"info"};
    if (!PyArg_ParseTuple(arguments, "O", &keywords) || !py_begin(&call, keywords))
        return NULL;
    ks_gl_info gl;
    ks_gl_features features = {0};
    ks_status status = ks_context_gl_info(call.context, &gl);
    if (status == KS_OK)
        status = ks_context_gl_features(call.context, &features);
    if (!py_end(&call, status))
        return NULL;
    return Py_BuildValue("{ss ss sN si sn si sN sN sN}", "renderer", gl.renderer, "version",
                         gl.version, "software", PyBool_FromLong(gl.software), "max_texture_size",
                         gl.max_texture_size, "max_buffer_bytes", gl.max_buffer_bytes,
                         "subgroup_size", features.subgroup_size, "persistent_mapping",
                         PyBool_FromLong(features.persistent_mapping), "program_binaries",
                         PyBool_FromLong(features.program_binaries), "reset_notification",
                         PyBool_FromLong(features.reset_notification));
}

typedef struct outcomes {
    py_call call;
    PyObject *list;
} outcomes;

static void note_outcome(void *user, const ks_check_outcome *outcome)
{
    outcomes *seen = user;
    if (!py_attend(&seen->call))
        return;
    append(&seen->list, Py_BuildValue("(ssyd)", outcome->operation, outcome->name, outcome->fault,
                                      outcome->seconds));
    py_resume(&seen->call, seen->list != NULL);
}

FUNCTION(check)
{
    const char *operation;
    PyObject *keywords;
    outcomes seen = {{"check"}};
    if (!PyArg_ParseTuple(arguments, "zO", &operation, &keywords) || !(seen.list = PyList_New(0)))
        return NULL;
    if (!py_begin(&seen.call, keywords) ||
        !py_end(&seen.call, ks_check_gl(seen.call.context, operation, note_outcome, &seen)))
        Py_CLEAR(seen.list);
    return seen.list;
}

FUNCTION(tune)
{
    PyObject *keywords;
    py_call call = {"tune"};
    if (!PyArg_ParseTuple(arguments, "O", &keywords) || !py_begin(&call, keywords))
        return NULL;
    return py_finish(&call, ks_tune_gl(call.context, NULL, NULL));
}

FUNCTION(last_run)
{
    (void)arguments;
    return py_last_run();
}

FUNCTION(generation)
{
    (void)arguments;
    return PyLong_FromLong(py_generation());
}

static PyMethodDef functions[] = {METHOD(generation), METHOD(tables),   METHOD(element_names),
                                  METHOD(cpu_info),   METHOD(gl_info),  METHOD(tune),
                                  METHOD(check),      METHOD(last_run), {0}};

PyMODINIT_FUNC PyInit__core(void); // NOLINT(bugprone-reserved-identifier): Python's choice

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kasane._core", .m_size = -1,
                                     .m_methods = functions};
    PyMethodDef *const parts[] = {file_functions,     frame_functions,     gpu_functions,
                                  memory_functions,   operation_functions, program_functions,
                                  register_functions, stereo_functions,    stitch_functions,
                                  wavelet_functions,  dwtn_functions,      image_functions,
                                  share_functions,    task_functions,      stabilize_functions};
    PyObject *module = create_block_type() ? PyModule_Create(&definition) : NULL;
    for (size_t i = 0; module && i < sizeof parts / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, parts[i]) != 0)
            Py_CLEAR(module);
    if (module && (PyModule_AddStringConstant(module, "VERSION", KS_VERSION) != 0 ||
                   PyModule_AddIntConstant(module, "MAX_SIDE", KS_MAX_SIDE) != 0 ||
                   PyModule_AddIntConstant(module, "MAX_PIXELS", KS_MAX_PIXELS) != 0 ||
                   PyModule_AddIntConstant(module, "MAX_CHANNELS", KS_MAX_CHANNELS) != 0))
        Py_CLEAR(module);
    return module;
}
