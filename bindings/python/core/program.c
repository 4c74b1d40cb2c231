/* A program, with its graph for one set of input types. */
#include "core.h"

typedef struct plan {
    ks_program *program;
    ks_graph *graph;
    ks_graph_array inputs[KS_PROGRAM_MAX_PORTS], outputs[KS_PROGRAM_MAX_PORTS];
    bool bound; /* the outputs have had memory */
} plan;

typedef struct array_list {
    int count;
    operand arrays[KS_PROGRAM_MAX_PORTS];
} array_list;

typedef struct value_list {
    int count;
    const char *names[KS_PROGRAM_MAX_PARAMETERS];
    double values[KS_PROGRAM_MAX_PARAMETERS];
} value_list;

static int read_arrays(PyObject *list, void *result)
{
    array_list *read = result;
    const Py_ssize_t count = PyList_Size(list);
    for (read->count = 0; read->count < count && read->count < KS_PROGRAM_MAX_PORTS; read->count++)
        if (!read_array_operand(PyList_GetItem(list, read->count), &read->arrays[read->count]))
            return 0;
    return count >= 0;
}

static int read_values(PyObject *dictionary, void *result)
{
    value_list *read = result;
    PyObject *name;
    PyObject *value;
    read->count = 0;
    for (Py_ssize_t place = 0; PyDict_Next(dictionary, &place, &name, &value); read->count++) {
        if (read->count == KS_PROGRAM_MAX_PARAMETERS)
            return PyErr_Format(PyExc_ValueError, "a program has at most %d parameters",
                                KS_PROGRAM_MAX_PARAMETERS) != NULL;
        if (!PyArg_Parse(name, "s", &read->names[read->count]) ||
            !PyArg_Parse(value, "d", &read->values[read->count]))
            return 0;
    }
    return 1;
}

static ks_status set_values(ks_program *program, const value_list *given)
{
    for (int i = 0; i < given->count; i++)
        KS_TRY(ks_program_set(program, given->names[i], given->values[i]));
    return KS_OK;
}

ks_status point_at_source(py_call *call, const ks_program *program, ks_status status)
{
    const ks_diagnostic *diagnostic = ks_program_diagnostic(program);
    if (status != KS_OK && diagnostic)
        memcpy(call->excerpt, diagnostic->excerpt, sizeof call->excerpt);
    return status;
}

static void destroy_plan(void *object)
{
    plan *self = object;
    ks_graph_destroy(self->graph);
    ks_program_destroy(self->program);
    PyMem_Free(self);
}

FUNCTION(new_program)
{
    ks_program_options options;
    py_call call = {"load", {{&ks_program_option_table, &options}}};
    const char *path;
    const char *text;
    value_list values;
    operand neighbour; /* an image on the GPU whose session the program joins, or None */
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O", py_path, &path, py_path, &text, read_values,
                          &values, read_operand, &neighbour, &keywords))
        return NULL;
    call.session = session_of(&neighbour, 1);
    plan *self = allocate(1, sizeof *self);
    if (!self || !py_begin(&call, keywords)) {
        PyMem_Free(self);
        return NULL;
    }
    ks_status status = text ? ks_program_parse(call.context, path, text, &options, &self->program)
                            : ks_program_load(call.context, path, &options, &self->program);
    if (status == KS_OK)
        status = set_values(self->program, &values);
    return py_finish_holding(&call, point_at_source(&call, self->program, status),
                             (py_held){NULL, self, destroy_plan});
}

int read_program_operation(PyObject *handle, chosen_operation *chosen)
{
    const py_held *held;
    if (!py_handle(handle, (void *)&held))
        return 0;
    const plan *self = held->object;
    *chosen = (chosen_operation){ks_program_operation(self->program), held->session};
    return 1;
}

PyObject *describe_program_outputs(const ks_task *task)
{
    PyObject *types = PyList_New(0);
    for (int i = 0; i < KS_MAX_OPERANDS && task->operation->outputs[i].name; i++)
        append(&types, py_from_array_type(ks_program_output_type(task, i)));
    return types;
}

static PyObject *list_names(const char *const names[], int count)
{
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < count; i++)
        append(&list, PyUnicode_FromString(names[i]));
    return list;
}

FUNCTION(describe_program)
{
    py_held *held;
    if (!PyArg_ParseTuple(arguments, "O&", py_handle, &held))
        return NULL;
    const ks_program *program = ((plan *)held->object)->program;
    const ks_program_info *info = ks_program_describe(program);
    PyObject *parameters = PyList_New(0);
    for (int i = 0; parameters && i < info->parameter_count; i++) {
        const ks_parameter *p = &info->parameters[i];
        append(&parameters, Py_BuildValue("(sdddNN)", p->name, p->value, p->minimum, p->maximum,
                                          PyBool_FromLong(p->integer), PyBool_FromLong(p->fixed)));
    }
    return Py_BuildValue("(sNNNysy#NN)", info->name, list_names(info->inputs, info->input_count),
                         list_names(info->outputs, info->output_count), parameters,
                         ks_program_text(program), ks_program_explanation(program),
                         (const char *)info->takes_image, (Py_ssize_t)info->input_count,
                         PyBool_FromLong(info->remembers), PyBool_FromLong(info->names_bands));
}

static bool check_count(const array_list *given, int expected)
{
    return given->count == expected ||
           PyErr_Format(PyExc_TypeError, "expected %d arrays, not %d", expected, given->count);
}

static ks_status add_passes(ks_context *context, plan *self, const array_list *inputs)
{
    const ks_program_info *info = ks_program_describe(self->program);
    KS_TRY(ks_graph_create(context, &self->graph));
    for (int i = 0; i < inputs->count; i++) {
        const operand *input = &inputs->arrays[i];
        self->inputs[i] =
            (ks_graph_array){input->type, add_input(self->graph, info->inputs[i], input)};
    }
    ks_graph_program_arrays(self->graph, self->program, self->inputs, self->outputs);
    return ks_graph_status(self->graph);
}

/* Once for each handle. Returns the types of the outputs. */
FUNCTION(plan_program)
{
    py_held *held;
    array_list inputs;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_handle, &held, read_arrays, &inputs))
        return NULL;
    plan *self = held->object;
    const ks_program_info *info = ks_program_describe(self->program);
    py_call call = {.session = held->session};
    if (!check_count(&inputs, info->input_count) || !py_begin(&call, NULL) ||
        !py_end(&call,
                point_at_source(&call, self->program, add_passes(call.context, self, &inputs))))
        return NULL;
    PyObject *types = PyList_New(0);
    for (int i = 0; types && i < info->output_count; i++)
        append(&types, py_from_array_type(self->outputs[i].type));
    return types;
}

static ks_status run(plan *self, const array_list *inputs, const array_list *outputs)
{
    for (int i = 0; i < inputs->count; i++)
        KS_TRY(rebind(self->graph, self->inputs[i].resource, &inputs->arrays[i]));
    for (int i = 0; i < outputs->count; i++) {
        if (self->bound)
            KS_TRY(rebind(self->graph, self->outputs[i].resource, &outputs->arrays[i]));
        else
            add_output(self->graph, self->outputs[i].resource, &outputs->arrays[i]);
    }
    self->bound = true;
    return ks_graph_run(self->graph);
}

FUNCTION(run_program)
{
    py_held *held;
    array_list inputs;
    array_list outputs;
    value_list values;
    int first_frame;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&pO", py_handle, &held, read_arrays, &inputs,
                          read_arrays, &outputs, read_values, &values, &first_frame, &keywords))
        return NULL;
    plan *self = held->object;
    const ks_program_info *info = ks_program_describe(self->program);
    py_call call = {.session = held->session};
    if (!check_count(&inputs, info->input_count) || !check_count(&outputs, info->output_count) ||
        !py_begin(&call, keywords))
        return NULL;
    if (first_frame)
        ks_graph_rewind(self->graph);
    ks_status status = set_values(self->program, &values);
    if (status == KS_OK)
        status = run(self, &inputs, &outputs);
    return py_finish(&call, point_at_source(&call, self->program, status));
}

FUNCTION(emit_program)
{
    py_held *held;
    const char *name;
    array_list samples;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&sO&O", py_handle, &held, &name, read_arrays, &samples,
                          &keywords))
        return NULL;
    ks_program *program = ((plan *)held->object)->program;
    ks_emit_options options;
    py_call call = {"Program.compile", {{&ks_emit_option_table, &options}}, held->session};
    ks_array_type types[KS_PROGRAM_MAX_PORTS] = {0};
    for (int i = 0; i < samples.count; i++)
        types[i] = samples.arrays[i].type;
    if (!py_begin(&call, keywords))
        return NULL;
    ks_emitted emitted;
    const ks_status status =
        ks_program_emit(program, name, samples.count ? types : NULL, &options, &emitted);
    if (!py_end(&call, point_at_source(&call, program, status)))
        return NULL;
    return Py_BuildValue("(sz)", emitted.text, emitted.header);
}

FUNCTION(tune_program)
{
    py_held *held;
    array_list samples;
    if (!PyArg_ParseTuple(arguments, "O&O&", py_handle, &held, read_arrays, &samples))
        return NULL;
    ks_program *program = ((plan *)held->object)->program;
    ks_array arrays[KS_PROGRAM_MAX_PORTS] = {0};
    for (int i = 0; i < samples.count; i++)
        arrays[i] = (ks_array){samples.arrays[i].type, samples.arrays[i].image};
    py_call call = {.session = held->session};
    if (!py_begin(&call, NULL))
        return NULL;
    const ks_status status = ks_program_tune(program, samples.count ? arrays : NULL, NULL, NULL);
    return py_finish(&call, point_at_source(&call, program, status));
}

PyMethodDef program_functions[] = {METHOD(new_program),
                                   METHOD(describe_program),
                                   METHOD(plan_program),
                                   METHOD(run_program),
                                   METHOD(emit_program),
                                   METHOD(tune_program),
                                   {0}};
