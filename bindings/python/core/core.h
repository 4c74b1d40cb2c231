/* kasane._core: the public headers, one function at a time. kasane/_core.pyi has the signatures. */
#ifndef KASANE_PYTHON_CORE_H
#define KASANE_PYTHON_CORE_H

#include "glue.h"

#include <kasane/kasane.h>

extern PyMethodDef file_functions[], frame_functions[], gpu_functions[], memory_functions[],
    operation_functions[], program_functions[], register_functions[], stereo_functions[],
    stitch_functions[], wavelet_functions[];

/* memory.c: blocks are the memory under the arrays that the package returns. */
bool create_block_type(void);
PyObject *block_of(PyObject *owner, const ks_image *packed); /* None for a zeroed image */

/* Zeroed memory for PyMem_Free(). */
void *allocate(Py_ssize_t count, size_t size);

/* gpu.c: an operand is an image in the host's memory, or on the GPU. */
typedef struct operand {
    ks_image image; /* on the GPU, only the shape */
    const py_held *on_gpu;
    ks_array_type type;
} operand;

int read_operand(PyObject *object, void *result);       /* as py_image(), or a GpuImage */
int read_array_operand(PyObject *object, void *result); /* as py_array(), or a GpuImage */

/* That of the first operand on the GPU, or NULL. */
py_session *session_of(const operand operands[], int count);

/* These need no GIL. An operand that was None adds nothing. */
ks_resource add_input(ks_graph *graph, const char *name, const operand *input);
void add_output(ks_graph *graph, ks_resource resource, const operand *output);
ks_status rebind(ks_graph *graph, ks_resource resource, const operand *bound);

/* module.c */

/* Appends `item` and takes the reference to it. On failure the list is dropped, and set to NULL. */
void append(PyObject **list, PyObject *item);

/* The paths in a tuple of bytes, in memory for PyMem_Free(). */
const char **paths_of(PyObject *tuple, int *count);

#endif
