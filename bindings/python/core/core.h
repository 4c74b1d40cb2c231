/* kasane._core: the public headers, one function at a time. kasane/_core.pyi has the signatures. */
#ifndef KASANE_PYTHON_CORE_H
#define KASANE_PYTHON_CORE_H

#include "glue.h"

#include <kasane/kasane.h>

extern PyMethodDef dwtn_functions[], file_functions[], frame_functions[], gpu_functions[],
    image_functions[], memory_functions[], operation_functions[], program_functions[],
    register_functions[], share_functions[], stabilize_functions[], stereo_functions[],
    stitch_functions[], task_functions[], wavelet_functions[];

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

/* operations.c */

/* One of the engine's, or a program, which has its session. For "O&". */
typedef struct chosen_operation {
    const ks_operation *operation;
    py_session *session;
} chosen_operation;

int read_operation(PyObject *capsule, void *chosen);

/* Enters the call with a task whose options are the keywords. On failure, the call has ended. */
bool enter_task(py_call *call, const ks_operation *operation, PyObject *keywords, ks_task **task);

PyObject *describe_figures(const ks_task *task); /* in their order, if the task is judged */

/* program.c */

int read_program_operation(PyObject *handle, chosen_operation *chosen);
ks_status point_at_source(py_call *call, const ks_program *program, ks_status status);
PyObject *describe_program_outputs(const ks_task *task); /* in place of figures */

/* stacks.c: stacks from the descriptions that kasane._sources and kasane._sinks make. */

enum {
    MOST_STACKS = 4 * KS_MAX_OPERANDS /* an input may take three, and an output takes one */
};

/* Those of one call. */
typedef struct stack_set {
    py_call *call;
    int count;
    ks_stack *stacks[MOST_STACKS];
    const char **paths[MOST_STACKS]; /* that each was opened from, or NULL */
} stack_set;

/* These need the GIL, and an entered call. None gives no stack. KS_CANCELLED stands for an
 * exception. The stacks borrow from their descriptions, and belong to the set. */
ks_status open_source(stack_set *set, PyObject *description, ks_stack **stack);
ks_status open_sink_of(stack_set *set, PyObject *description, const ks_stack *source,
                       ks_stack **stack);

/* Needs the GIL. A file is discarded, unless close_file() has put it in place. */
void close_stacks(stack_set *set);

/* Needs no GIL. It leaves a sink alone whose closing would. */
ks_status close_file(stack_set *set, const ks_stack *sink, ks_status status);

PyObject *describe_form(ks_stack_shape shape); /* the fields of kasane._axes.Form */
int read_form(PyObject *tuple, void *result);
PyObject *describe_part(ks_part part); /* those of kasane._axes.Part */
int read_part(PyObject *tuple, void *result);

/* slices.c: a stack whose parts a Python object reads or writes. */
ks_status open_slices(py_call *call, PyObject *slicer, ks_stack_shape shape, ks_stack **stack);

/* metadata.c */
PyObject *describe_metadata(const ks_metadata *metadata);
ks_status set_metadata(ks_stack *stack, PyObject *description); /* as open_source() */

/* task.c: a job is a task with the stacks that it owns. */
typedef struct job {
    py_call call;
    ks_task *task;
    stack_set stacks;
    PyObject *motions; /* borrowed: the list for the track of "stabilize" */
    ks_output *track;  /* or else its file */
} job;

/* From the arguments of run_task(). It releases the GIL, unless it fails and ends the call. */
bool begin_job(job *self, PyObject *arguments);

/* Puts the files in place, ends the call, and gives (figures, ok, frames). */
PyObject *finish_job(job *self, ks_status status);
void clear_job(job *self);

/* register.c: in the order of the figures of the operation "register". */
PyObject *describe_motion(const ks_registration *found);

/* stabilize.c: has a job of "stabilize" keep its track, in a list or in the file of that name. */
ks_status keep_track(job *self, PyObject *track);

/* module.c */

/* Appends `item` and takes the reference to it. On failure the list is dropped, and set to NULL. */
void append(PyObject **list, PyObject *item);

/* The paths in a tuple of bytes, in memory for PyMem_Free(). */
const char **paths_of(PyObject *tuple, int *count);

#endif
