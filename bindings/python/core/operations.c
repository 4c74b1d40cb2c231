/* What the engine's operations declare, and their form for images on the GPU. */
#include "core.h"

#define CAPSULE "kasane.operation"

int read_operation(PyObject *capsule, void *chosen)
{
    if (!PyCapsule_IsValid(capsule, CAPSULE))
        return read_program_operation(capsule, chosen);
    *(chosen_operation *)chosen = (chosen_operation){PyCapsule_GetPointer(capsule, CAPSULE)};
    return 1;
}

FUNCTION(describe_operation)
{
    chosen_operation chosen;
    if (!PyArg_ParseTuple(arguments, "O&", read_operation, &chosen))
        return NULL;
    const ks_operation *operation = chosen.operation;
    PyObject *inputs = PyList_New(0);
    PyObject *outputs = PyList_New(0);
    PyObject *tables = PyList_New(0);
    PyObject *figures = PyList_New(0);
    for (int i = 0; i < KS_MAX_OPERANDS; i++) {
        const ks_input_port *in = &operation->inputs[i];
        const ks_output_port *out = &operation->outputs[i];
        if (in->name)
            append(&inputs, Py_BuildValue("(szii)", in->name, in->help, in->kind, in->optional));
        if (out->name)
            append(&outputs, Py_BuildValue("(sziii)", out->name, out->help, out->kind,
                                           out->optional, out->any_type));
    }
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++)
        append(&tables, py_describe_table(operation->options[i]));
    for (int i = 0; i < operation->figures.count; i++)
        append(&figures, PyUnicode_FromString(operation->figures.figures[i].name));
    return Py_BuildValue("(szzzNNNNii)", operation->name, operation->summary, operation->details,
                         operation->activity, inputs, outputs, tables, figures,
                         operation->auxiliary, operation->tiled);
}

FUNCTION(operations)
{
    (void)arguments;
    PyObject *list = PyList_New(0);
    for (const ks_operation *const *operation = ks_operations; *operation; operation++)
        append(&list, PyCapsule_New((void *)*operation, CAPSULE, NULL));
    return list;
}

static PyObject *tuple_of(const double values[], int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++)
        PyTuple_SetItem(tuple, i, PyFloat_FromDouble(values[i]));
    return tuple;
}

static PyObject *describe_figure(const ks_figure *figure, const void *figures)
{
    double values[KS_MAX_FIGURE_VALUES];
    const int count = ks_figure_read(figure, figures, values);
    if (count == 0)
        return Py_BuildValue("z", ks_figure_text(figure, figures));
    switch (figure->type) {
    case KS_FIGURE_REAL:
        return PyFloat_FromDouble(*values);
    case KS_FIGURE_INTEGER:
        return PyLong_FromDouble(*values);
    case KS_FIGURE_FLAG:
        return PyBool_FromLong(*values != 0);
    case KS_FIGURE_LIST:
        return tuple_of(values, count);
    default:
        break;
    }
    PyObject *rows = PyList_New(0);
    for (int i = 0; i < count; i += figure->columns)
        append(&rows, tuple_of(values + i, figure->columns));
    return rows;
}

PyObject *describe_figures(const ks_task *task)
{
    const ks_figure_table *table = &task->operation->figures;
    PyObject *list = PyList_New(0);
    for (int i = 0; task->judged && i < table->count; i++)
        append(&list, describe_figure(&table->figures[i], task->figures));
    return list;
}

bool enter_task(py_call *call, const ks_operation *operation, PyObject *keywords, ks_task **task)
{
    const void *values[KS_OPERATION_TABLES] = {0};
    bool entered = true;
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++) {
        const ks_option_table *table = operation->options[i];
        call->options[i] = (py_options){table, allocate(1, table->struct_size)};
        entered &= (values[i] = call->options[i].values) != NULL;
    }
    entered = entered && py_enter(call, keywords);
    const ks_status status = entered ? ks_task_create(call->context, operation, values, task) : 0;
    for (int i = 0; i < KS_OPERATION_TABLES; i++) {
        PyMem_Free(call->options[i].values);
        call->options[i] = (py_options){0};
    }
    if (status == KS_OK)
        return entered;
    py_release(call);
    return py_end(call, status);
}

/* Without an output, it only finds the shape. */
static ks_status run_in_graph(ks_task *task, const operand inputs[], const operand *output,
                              ks_shape *shape)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(task->context, &graph));
    ks_resource resources[KS_MAX_OPERANDS] = {0};
    ks_resource results[KS_MAX_OPERANDS];
    for (int i = 0; i < KS_MAX_OPERANDS && task->operation->inputs[i].name; i++)
        resources[i] = add_input(graph, task->operation->inputs[i].name, &inputs[i]);
    task->judged = false;
    task->results[0].wanted = true;
    ks_graph_task(graph, task, resources, results);
    *shape = results[0].shape;
    add_output(graph, results[0], output);
    const bool runs = output->on_gpu || output->image.data;
    const ks_status status = runs ? ks_graph_run(graph) : ks_graph_status(graph);
    ks_graph_destroy(graph);
    return status;
}

FUNCTION(run_on_gpu)
{
    chosen_operation chosen;
    py_call call = {0};
    PyObject *list;
    operand inputs[KS_MAX_OPERANDS] = {0};
    operand output;
    int type;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&sO!O&iO", read_operation, &chosen, &call.name, &PyList_Type,
                          &list, read_operand, &output, &type, &keywords))
        return NULL;
    for (int i = 0; i < PyList_Size(list) && i < KS_MAX_OPERANDS; i++)
        if (!read_operand(PyList_GetItem(list, i), &inputs[i]))
            return NULL;
    call.session = session_of(inputs, KS_MAX_OPERANDS);
    ks_task *task;
    if (!enter_task(&call, chosen.operation, keywords, &task))
        return NULL;
    py_release(&call);
    task->results[0].type = type < 0 ? KS_AUTO : type;
    ks_shape shape = {0};
    const ks_status status = run_in_graph(task, inputs, &output, &shape);
    ks_task_destroy(task);
    return py_end(&call, status) ? py_from_array_type(ks_array_type_of(shape)) : NULL;
}

PyMethodDef operation_functions[] = {
    METHOD(operations), METHOD(describe_operation), METHOD(run_on_gpu), {0}};
