/* The exceptions and warnings are those of kasane._errors, so that all extensions share them. */
#include "glue.h"

PyObject *py_report(const char *function, PyObject *arguments)
{
    PyObject *module = arguments ? PyImport_ImportModule("kasane._errors") : NULL;
    PyObject *callable = module ? PyObject_GetAttrString(module, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return result;
}

void py_raise(ks_status status, const char *message, const char *excerpt)
{
    static const char *const kinds[KS_CANCELLED + 1] = {
        [KS_ERROR_OPTION] = "option", [KS_ERROR_IO] = "io",         [KS_ERROR_FORMAT] = "format",
        [KS_ERROR_MEMORY] = "memory", [KS_ERROR_DEVICE] = "device", [KS_CANCELLED] = "cancelled",
    };
    PyObject *error =
        py_report("exception", Py_BuildValue("(zyy)", kinds[status], message, excerpt));
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
}
