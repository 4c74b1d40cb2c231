/* The transform along any axes of an array. A filter bank travels as the float64 of its four
 * filters, one after another. */
#include "core.h"

static double *filter_of(ks_filter_bank *bank, int index)
{
    return index < 2 ? bank->analysis[index] : bank->synthesis[index - 2];
}

static PyObject *describe_bank(ks_filter_bank *bank)
{
    double taps[4 * KS_MAX_BANK_TAPS];
    for (int i = 0; i < 4; i++)
        memcpy(taps + i * bank->taps, filter_of(bank, i), bank->taps * sizeof *taps);
    return PyBytes_FromStringAndSize((const char *)taps, (Py_ssize_t)sizeof *taps * 4 * bank->taps);
}

/* The engine refuses what is too long. */
static void fill_bank(py_span taps, ks_filter_bank *bank)
{
    bank->taps = (int)(taps.size / 4 / sizeof(double));
    for (int i = 0; i < 4 && bank->taps <= KS_MAX_BANK_TAPS; i++)
        memcpy(filter_of(bank, i), (const char *)taps.data + i * (taps.size / 4), taps.size / 4);
}

static int read_integers(PyObject *tuple, int values[KS_MAX_RANK])
{
    const int count = (int)PyTuple_Size(tuple);
    for (int i = 0; i < count && i < KS_MAX_RANK; i++) {
        const long value = PyLong_AsLong(PyTuple_GetItem(tuple, i));
        values[i] = value < INT_MAX ? (int)value : INT_MAX;
    }
    return count;
}

/* The bands of an inverse that lie apart. */
typedef struct band_list {
    int count;
    const void **data;
    size_t *bytes;
} band_list;

static bool read_bands(PyObject *list, band_list *bands)
{
    bands->count = (int)PyList_Size(list);
    bands->data = allocate(bands->count, sizeof *bands->data);
    bands->bytes = allocate(bands->count, sizeof *bands->bytes);
    for (int i = 0; i < bands->count; i++) {
        py_span span;
        if (!bands->data || !bands->bytes || !py_memory(PyList_GetItem(list, i), &span))
            return false;
        bands->data[i] = span.data;
        bands->bytes[i] = span.size;
    }
    return true;
}

static ks_status transform(ks_context *context, const ks_dwtn_spec *spec, bool inverse,
                           const py_span arrays[2], const band_list *bands, bool *fits)
{
    size_t counts[2] = {1};
    KS_TRY(ks_dwtn_count(context, spec, &counts[1]));
    for (int i = 0; i < spec->rank; i++)
        counts[0] *= spec->sizes[i];
    for (int i = bands->count > 0; i < 2; i++)
        *fits &= arrays[i].size == counts[i != inverse] * ks_type_size(spec->type);
    if (*fits && bands->count)
        return ks_idwtn_bands(context, spec, bands->data, bands->bytes, bands->count,
                              arrays[1].data);
    return *fits ? (inverse ? ks_idwtn : ks_dwtn)(context, spec, arrays[0].data, arrays[1].data)
                 : KS_OK;
}

FUNCTION(dwtn)
{
    ks_dwtn_spec spec = {0};
    py_call call = {.options = {{&ks_dwt_option_table, &spec.options}}};
    int inverse;
    int stationary;
    int keeps_lows;
    int levels;
    PyObject *source;
    py_span arrays[2] = {0};
    py_span taps;
    PyObject *sizes;
    PyObject *axes;
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "spOO&(iO!O!O&ipipi)O", &call.name, &inverse, &source,
                          py_memory, &arrays[1], &spec.type, &PyTuple_Type, &sizes, &PyTuple_Type,
                          &axes, py_memory, &taps, &spec.extension, &stationary,
                          &spec.skipped_levels, &keeps_lows, &levels, &keywords))
        return NULL;
    ks_filter_bank bank;
    fill_bank(taps, &bank);
    spec.bank = taps.size ? &bank : NULL;
    spec.stationary = stationary;
    spec.keeps_lows = keeps_lows;
    spec.rank = read_integers(sizes, spec.sizes);
    spec.axis_count = read_integers(axes, spec.axes);
    band_list bands = {0};
    bool fits = true;
    bool done =
        !PyErr_Occurred() &&
        (PyList_Check(source) ? read_bands(source, &bands) : py_memory(source, &arrays[0])) &&
        py_begin(&call, keywords);
    spec.options.levels = levels ? levels : spec.options.levels;
    done = done && py_end(&call, transform(call.context, &spec, inverse, arrays, &bands, &fits));
    PyMem_Free(bands.data);
    PyMem_Free(bands.bytes);
    if (!done)
        return NULL;
    return fits ? Py_NewRef(Py_None)
                : PyErr_Format(PyExc_ValueError, "the coefficients are not of such a transform");
}

/* As a note spells them. */
FUNCTION(dwt_resolved)
{
    ks_shape shape = {.height = 1};
    PyObject *keywords;
    ks_dwt_options options;
    const py_options tables[PY_TABLES] = {{&ks_dwt_option_table, &options}};
    if (!PyArg_ParseTuple(arguments, "iO", &shape.width, &keywords) ||
        !py_read_keywords("dwt", keywords, tables, NULL))
        return NULL;
    options = ks_dwt_resolved(shape, &options);
    const ks_option *rows = ks_dwt_option_table.options;
    return Py_BuildValue("{ss sN ss}", "wavelet", rows[0].choices[options.wavelet], "levels",
                         PyUnicode_FromFormat("%d", options.levels), "border",
                         rows[2].choices[options.border]);
}

FUNCTION(wavelet_bank)
{
    PyObject *keywords;
    ks_dwt_options options;
    const py_options tables[PY_TABLES] = {{&ks_dwt_option_table, &options}};
    if (!PyArg_ParseTuple(arguments, "O", &keywords) ||
        !py_read_keywords("Wavelet", keywords, tables, NULL))
        return NULL;
    ks_filter_bank bank = ks_wavelet_bank(options.wavelet);
    return describe_bank(&bank);
}

FUNCTION(read_bank)
{
    const char *path;
    py_call call = {0};
    ks_filter_bank bank;
    if (!PyArg_ParseTuple(arguments, "O&", py_path, &path) || !py_begin(&call, NULL) ||
        !py_end(&call, ks_filter_bank_read(call.context, path, &bank)))
        return NULL;
    return describe_bank(&bank);
}

FUNCTION(read_note)
{
    PyObject *files;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O", &files) || !py_enter(&call, NULL))
        return NULL;
    stack_set set = {&call};
    ks_stack *stack;
    ks_status status = open_source(&set, files, &stack);
    py_resume(&call, !PyErr_Occurred());
    if (status == KS_OK)
        status = ks_stack_seek(stack, 0, &(bool){false});
    PyObject *note = NULL;
    if (py_settle(&call, status))
        note = PyBytes_FromString(stack->note ? stack->note : "");
    close_stacks(&set);
    py_session_leave(call.session);
    return note;
}

PyMethodDef dwtn_functions[] = {METHOD(dwtn),      METHOD(dwt_resolved), METHOD(wavelet_bank),
                                METHOD(read_bank), METHOD(read_note),    {0}};
