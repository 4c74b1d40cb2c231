/* What the wavelet operations tell besides images. */
#include "core.h"

static const char *const band_names[] = {"LL", "HL", "LH", "HH"};

FUNCTION(dwt_energy)
{
    ks_image coefficients;
    PyObject *keywords;
    ks_dwt_options options;
    py_call call = {"dwt_energy", {{&ks_dwt_option_table, &options}}};
    if (!PyArg_ParseTuple(arguments, "O&O", py_image, &coefficients, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    ks_dwt_energies found;
    if (!py_end(&call, ks_dwt_energy(call.context, &coefficients, &found, &options)))
        return NULL;
    PyObject *list = PyList_New(0);
    for (const ks_band_energy *row = found.bands; list && row < found.bands + found.count; row++)
        append(&list,
               Py_BuildValue("(isdd)", row->level, band_names[row->band], row->energy, row->share));
    return list;
}

FUNCTION(estimate_noise)
{
    ks_image image;
    PyObject *keywords;
    py_call call = {"estimate_noise"};
    if (!PyArg_ParseTuple(arguments, "O&O", py_image, &image, &keywords) ||
        !py_begin(&call, keywords))
        return NULL;
    ks_noise noise = {0};
    if (!py_end(&call, ks_estimate_noise(call.context, &image, &noise)))
        return NULL;
    static const char *const formats[] = {"(d)", "(dd)", "(ddd)", "(dddd)"};
    const double *sigma = noise.sigma;
    return Py_BuildValue(formats[noise.planes - 1], sigma[0], sigma[1], sigma[2], sigma[3]);
}

PyMethodDef wavelet_functions[] = {METHOD(dwt_energy), METHOD(estimate_noise), {0}};
