/* Keywords are the rows of option tables. A value goes through the parser that the command's flags
 * go through, so NumPy's scalars need no case of their own. */
#include "glue.h"

static bool spells(const char *keyword, const char *name)
{
    for (; *name; name++, keyword++)
        if (*keyword != (*name == '-' ? '_' : *name))
            return false;
    return !*keyword;
}

static const char *spell_value(const ks_option *row, const char *text)
{
    if (row->type == KS_OPTION_FLAG && (strcmp(text, "0") == 0 || strcmp(text, "1") == 0))
        return *text == '1' ? "true" : "false";
    return row->type == KS_OPTION_REAL && row->automatic && strcmp(text, "nan") == 0 ? "auto"
                                                                                     : text;
}

/* Text is borrowed, so a number or a path that stands for it takes its place in the dictionary. */
static PyObject *as_text(PyObject *keywords, PyObject *key, PyObject *value, const ks_option *row)
{
    PyObject *text = NULL;
    if (PyUnicode_Check(value) || PyBytes_Check(value) || (row->choices && !PyIndex_Check(value)))
        return Py_NewRef(value);
    if (row->choices)
        text = PyObject_Str(value);
    else
        PyUnicode_FSConverter(value, (void *)&text);
    if (text && PyDict_SetItem(keywords, key, text) != 0)
        Py_CLEAR(text);
    return text;
}

static bool set_option(py_options options, const ks_option *row, PyObject *keywords, PyObject *key,
                       PyObject *value)
{
    static ks_context *messenger; /* the GIL guards it */
    if (value == Py_None)
        return true;
    if (!messenger && !(messenger = ks_context_create()))
        return PyErr_NoMemory();

    PyObject *string =
        row->type == KS_OPTION_TEXT ? as_text(keywords, key, value, row) : PyObject_Str(value);
    const char *text;
    bool done = string && (PyBytes_Check(string) ? py_path(string, (void *)&text)
                                                 : PyArg_Parse(string, "s", &text));
    if (done && ks_options_set(messenger, options.table, options.values, row->name,
                               spell_value(row, text)) != KS_OK) {
        py_raise(KS_ERROR_OPTION, ks_context_message(messenger), NULL);
        done = false;
    }
    Py_XDECREF(string);
    return done;
}

static bool read_keyword(const char *function, const py_options all[PY_TABLES + 1],
                         PyObject *keywords, PyObject *key, PyObject *value)
{
    const char *keyword = PyUnicode_AsUTF8AndSize(key, NULL);
    if (!keyword)
        return false;
    for (int i = 0; i <= PY_TABLES; i++)
        for (int row = 0; all[i].table && row < all[i].table->count; row++)
            if (spells(keyword, all[i].table->options[row].name))
                return set_option(all[i], &all[i].table->options[row], keywords, key, value);
    if (strcmp(keyword, "progress") == 0)
        return true;

    PyObject *error = py_report("unknown_keyword", Py_BuildValue("(sO)", function, key));
    if (error)
        PyErr_SetObject(PyExc_TypeError, error);
    Py_XDECREF(error);
    return false;
}

bool py_read_keywords(const char *function, PyObject *keywords, const py_options options[PY_TABLES],
                      ks_context_options *settings)
{
    ks_context_options unwanted;
    py_options all[PY_TABLES + 1] = {
        [PY_TABLES] = {&ks_context_option_table, settings ? settings : &unwanted}};
    memcpy(all, options, PY_TABLES * sizeof *all);
    for (int i = 0; i <= PY_TABLES; i++)
        if (all[i].table)
            ks_options_reset(all[i].table, all[i].values);

    PyObject *key;
    PyObject *value;
    for (Py_ssize_t place = 0; keywords && PyDict_Next(keywords, &place, &key, &value);)
        if (!read_keyword(function, all, keywords, key, value))
            return false;
    return true;
}

static PyObject *describe_row(const ks_option *row, const void *defaults)
{
    static const char *const types[] = {
        [KS_OPTION_FLAG] = "flag",     [KS_OPTION_INTEGER] = "integer", [KS_OPTION_REAL] = "real",
        [KS_OPTION_CHOICE] = "choice", [KS_OPTION_BYTES] = "bytes",     [KS_OPTION_TEXT] = "text",
    };
    char initial[64];
    char range[512];
    ks_option_describe_value(row, defaults, initial, sizeof initial);
    ks_option_describe_range(row, range, sizeof range);
    const bool names_file = row->type == KS_OPTION_TEXT && !row->choices;
    return Py_BuildValue("(sssNss)", row->name, names_file ? "path" : types[row->type], initial,
                         PyBool_FromLong(row->automatic), range, row->help);
}

PyObject *py_describe_table(const ks_option_table *table)
{
    void *defaults = PyMem_Malloc(table->struct_size);
    if (!defaults)
        return PyErr_NoMemory();
    ks_options_reset(table, defaults);
    PyObject *rows = PyList_New(table->count);
    for (int i = 0; rows && i < table->count; i++) {
        PyObject *row = describe_row(&table->options[i], defaults);
        if (!row || PyList_SetItem(rows, i, row) != 0)
            Py_CLEAR(rows);
    }
    PyMem_Free(defaults);
    return rows;
}
