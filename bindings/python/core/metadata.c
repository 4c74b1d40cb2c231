/* A stack's metadata, as the tuples that kasane._metadata reads and makes. */
#include "core.h"

static PyObject *describe_band(const ks_band_info *band)
{
    return Py_BuildValue("(y(iii)y#(dd)ddy)", band->name, band->colour[0], band->colour[1],
                         band->colour[2], band->lut, (Py_ssize_t)3 * KS_LUT_SIZE, band->range[0],
                         band->range[1], band->scale, band->offset, band->unit);
}

PyObject *describe_metadata(const ks_metadata *m)
{
    PyObject *rulers = PyList_New(0);
    PyObject *bands = PyList_New(0);
    PyObject *labels = PyList_New(0);
    for (const ks_ruler *ruler = m->rulers; ruler < m->rulers + KS_AXES; ruler++)
        append(&rulers, Py_BuildValue("(ddy)", ruler->spacing, ruler->position, ruler->unit));
    for (int i = 0; i < m->band_count; i++)
        append(&bands, describe_band(&m->bands[i]));
    for (int i = 0; i < m->label_count; i++)
        append(&labels, Py_BuildValue("y", m->labels[i]));
    const double *t = m->transform;
    const double *c = m->curve.coefficients;
    return Py_BuildValue("((zii)(siyNi(dddddd)iN(ii(ddddd))idNy))", m->format, m->series, m->levels,
                         m->axes, m->convention, m->name, rulers, m->georeferenced, t[0], t[1],
                         t[2], t[3], t[4], t[5], m->epsg, bands, m->curve.function, m->curve.count,
                         c[0], c[1], c[2], c[3], c[4], m->has_nodata, m->nodata, labels, m->info);
}

static bool read_ruler(PyObject *tuple, ks_ruler *ruler)
{
    const char *unit;
    if (!tuple || !PyArg_ParseTuple(tuple, "dds", &ruler->spacing, &ruler->position, &unit))
        return false;
    return snprintf(ruler->unit, sizeof ruler->unit, "%s", unit) < (int)sizeof ruler->unit ||
           PyErr_Format(PyExc_ValueError, "the unit '%s' is too long", unit);
}

static bool read_band(PyObject *tuple, ks_band_info *band)
{
    Py_ssize_t size;
    if (!PyArg_ParseTuple(tuple, "z(bbb)z#(dd)ddz", &band->name, &band->colour[0], &band->colour[1],
                          &band->colour[2], &band->lut, &size, &band->range[0], &band->range[1],
                          &band->scale, &band->offset, &band->unit))
        return false;
    return !band->lut || size == (Py_ssize_t)3 * KS_LUT_SIZE ||
           PyErr_Format(PyExc_ValueError, "a lut has 3 x %d bytes", KS_LUT_SIZE);
}

/* The caller frees the bands and the labels. */
static bool read_metadata(PyObject *tuple, ks_metadata *m)
{
    const char *axes;
    int georeferenced;
    int has_nodata;
    PyObject *rulers;
    PyObject *band_list;
    PyObject *label_list;
    double *t = m->transform;
    double *c = m->curve.coefficients;
    if (!PyArg_ParseTuple(tuple, "sizO!p(dddddd)iO!(ii(ddddd))pdO!z", &axes, &m->convention,
                          &m->name, &PyList_Type, &rulers, &georeferenced, t, t + 1, t + 2, t + 3,
                          t + 4, t + 5, &m->epsg, &PyList_Type, &band_list, &m->curve.function,
                          &m->curve.count, c, c + 1, c + 2, c + 3, c + 4, &has_nodata, &m->nodata,
                          &PyList_Type, &label_list, &m->info))
        return false;
    snprintf(m->axes, sizeof m->axes, "%s", axes);
    m->axes_declared = *axes;
    m->georeferenced = georeferenced;
    m->has_nodata = has_nodata;
    m->band_count = (int)PyList_Size(band_list);
    m->label_count = (int)PyList_Size(label_list);
    ks_band_info *bands = allocate(m->band_count, sizeof *bands);
    const char **labels = allocate(m->label_count, sizeof *labels);
    m->bands = bands;
    m->labels = labels;
    bool read = bands && labels;
    for (int i = 0; read && i < KS_AXES; i++)
        read = read_ruler(PyList_GetItem(rulers, i), &m->rulers[i]);
    for (int i = 0; read && i < m->band_count; i++)
        read = read_band(PyList_GetItem(band_list, i), &bands[i]);
    for (int i = 0; read && i < m->label_count; i++)
        read = PyArg_Parse(PyList_GetItem(label_list, i), "z", &labels[i]);
    return read;
}

ks_status set_metadata(ks_stack *stack, PyObject *description)
{
    if (description == Py_None)
        return KS_OK;
    ks_metadata metadata = {0};
    const ks_status status = read_metadata(description, &metadata)
                                 ? ks_stack_set_metadata(stack, &metadata)
                                 : KS_CANCELLED;
    PyMem_Free((void *)metadata.bands);
    PyMem_Free((void *)metadata.labels);
    return status;
}
