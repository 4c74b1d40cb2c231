/* The operations that make one image from others. Each has its graph form, and its one-call form
 * where that does more than run the graph, such as cutting a large image into tiles. Images on
 * the GPU take the graph form. */
#include "core.h"

enum {
    FIRST,
    SECOND,
    RESULT,
    OPERANDS
};

typedef struct request {
    operand images[OPERANDS];
    double numbers[6];
    union {
        ks_dwt_options dwt;
        ks_denoise_options denoise;
        ks_warp_options warp;
        ks_camera_options camera;
    };
} request;

#define RECIPE(name) \
    static ks_resource add_##name(ks_graph *graph, const ks_resource in[], const request *r)
#define ONE_CALL(name) static ks_status call_##name(ks_context *context, const request *r)
#define SOURCE (&r->images[FIRST].image)
#define TARGET (&r->images[RESULT].image)
#pragma GCC diagnostic ignored "-Wunused-parameter"

// clang-format off
RECIPE(dwt) { return ks_graph_dwt(graph, in[0], &r->dwt); }
RECIPE(idwt) { return ks_graph_idwt(graph, in[0], TARGET->shape.type, &r->dwt); }
RECIPE(keep) { return ks_graph_dwt_keep(graph, in[0], r->numbers[0], &r->dwt); }
RECIPE(picture) { return ks_graph_dwt_picture(graph, in[0], r->numbers[0], &r->dwt); }
RECIPE(denoise) { return ks_graph_denoise(graph, in[0], TARGET->shape.type, &r->denoise); }
RECIPE(warp) { return ks_graph_warp(graph, in[0], in[1], TARGET->shape.width, TARGET->shape.height, &r->warp); }
RECIPE(remap) { return ks_graph_remap(graph, in[0], in[1], &r->warp); }
RECIPE(depth) { return ks_graph_depth(graph, in[0], &r->camera); }
RECIPE(colourise) { return ks_graph_colourise(graph, in[0], r->numbers[0], r->numbers[1]); }
RECIPE(fft) { return ks_graph_fft(graph, in[0]); }
RECIPE(ifft) { return ks_graph_ifft(graph, in[0]); }
RECIPE(rfft) { return ks_graph_rfft(graph, in[0]); }
RECIPE(irfft) { return ks_graph_irfft(graph, in[0], TARGET->shape.width); }

ONE_CALL(dwt) { return ks_dwt(context, SOURCE, TARGET, &r->dwt); }
ONE_CALL(idwt) { return ks_idwt(context, SOURCE, TARGET, &r->dwt); }
ONE_CALL(keep) { return ks_dwt_keep(context, SOURCE, TARGET, r->numbers[0], &r->dwt); }
ONE_CALL(picture) { return ks_dwt_picture(context, SOURCE, TARGET, r->numbers[0], &r->dwt); }
ONE_CALL(denoise) { return ks_denoise(context, SOURCE, TARGET, &r->denoise); }
ONE_CALL(warp) { return ks_warp(context, SOURCE, r->numbers, TARGET, &r->warp); }
// clang-format on

typedef struct operation {
    const char *name;
    const ks_option_table *table;
    ks_resource (*recipe)(ks_graph *graph, const ks_resource inputs[], const request *r);
    ks_status (*one_call)(ks_context *context, const request *r);
} operation;

static const operation operations[] = {
    {"dwt", &ks_dwt_option_table, add_dwt, call_dwt},
    {"idwt", &ks_dwt_option_table, add_idwt, call_idwt},
    {"dwt_keep", &ks_dwt_option_table, add_keep, call_keep},
    {"dwt_picture", &ks_dwt_option_table, add_picture, call_picture},
    {"denoise", &ks_denoise_option_table, add_denoise, call_denoise},
    {"warp", &ks_warp_option_table, add_warp, call_warp},
    {"remap", &ks_warp_option_table, add_remap},
    {"depth", &ks_camera_option_table, add_depth},
    {"colourise", NULL, add_colourise},
    {"fft2", NULL, add_fft},
    {"ifft2", NULL, add_ifft},
    {"rfft2", NULL, add_rfft},
    {"irfft2", NULL, add_irfft},
};

static int find_operation(PyObject *name, void *found)
{
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        *(const operation **)found = &operations[i];
        if (PyUnicode_CompareWithASCIIString(name, operations[i].name) == 0)
            return 1;
    }
    PyErr_SetObject(PyExc_KeyError, name);
    return 0;
}

static int read_numbers(PyObject *tuple, void *numbers)
{
    double *n = numbers;
    return PyArg_ParseTuple(tuple, "|dddddd", n, n + 1, n + 2, n + 3, n + 4, n + 5);
}

static ks_status run_recipe(ks_context *context, const operation *chosen, const request *r)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource first = add_input(graph, "the image", &r->images[FIRST]);
    const ks_resource inputs[] = {first, add_input(graph, "the map", &r->images[SECOND])};
    add_output(graph, chosen->recipe(graph, inputs, r), &r->images[RESULT]);
    return ks_graph_finish(graph);
}

FUNCTION(apply)
{
    const operation *chosen;
    request r = {0};
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&O", find_operation, &chosen, read_operand,
                          &r.images[FIRST], read_operand, &r.images[SECOND], read_operand,
                          &r.images[RESULT], read_numbers, r.numbers, &keywords))
        return NULL;
    py_call call = {chosen->name, {{chosen->table, &r.dwt}}, session_of(r.images, OPERANDS)};
    const bool in_one_call = chosen->one_call && !call.session;
    if (!py_begin(&call, keywords))
        return NULL;
    return py_finish(&call, in_one_call ? chosen->one_call(call.context, &r)
                                        : run_recipe(call.context, chosen, &r));
}

/* The image has a mask, so these two allocate none. */
FUNCTION(mask_by_value)
{
    ks_image image;
    double value;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O&d", py_image, &image, &value) || !py_begin(&call, NULL))
        return NULL;
    return py_finish(&call, ks_image_mask_value(call.context, &image, value));
}

FUNCTION(mask_by_image)
{
    ks_image image;
    ks_image selection;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&", py_image, &image, py_image, &selection) ||
        !py_begin(&call, NULL))
        return NULL;
    return py_finish(&call, ks_image_mask_by(call.context, &image, &selection));
}

FUNCTION(fill_missing)
{
    ks_image image;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O&", py_image, &image) || !py_begin(&call, NULL))
        return NULL;
    return py_finish(&call, ks_image_fill_missing(call.context, &image));
}

FUNCTION(merge_tables)
{
    ks_image first;
    ks_image second;
    ks_image map;
    py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_image, &first, py_image, &second, py_image,
                          &map) ||
        !py_begin(&call, NULL))
        return NULL;
    return py_finish(&call, ks_map_from_tables(call.context, &first, py_optional(&second), &map));
}

FUNCTION(fft_fast_size)
{
    int size;
    return PyArg_ParseTuple(arguments, "i", &size) ? PyLong_FromLong(ks_fft_fast_size(size)) : NULL;
}

PyMethodDef operation_functions[] = {METHOD(apply),
                                     METHOD(mask_by_value),
                                     METHOD(mask_by_image),
                                     METHOD(fill_missing),
                                     METHOD(merge_tables),
                                     METHOD(fft_fast_size),
                                     {0}};
