/* The memory under large results. A fresh array costs a page fault and a clearing for each page,
 * which can take as long as the operation, so the memory of a dead array goes to the next. */
#include "core.h"

#include <malloc.h>

#define KEPT_BYTES ((size_t)512 << 20)

enum {
    KEPT_BLOCKS = 16,
    GRANULE = 1 << 16
};

typedef struct block {
    PyObject base;
    ks_image image;
    PyObject *owner; /* of the pixels; NULL if they are to be used again */
} block;

/* The GIL guards these. */
static PyTypeObject *block_type;
static ks_context *allocator;
static ks_image spare[KEPT_BLOCKS + 1]; /* the oldest first */
static int spare_count;
static size_t spare_bytes;

static size_t bytes_of(const ks_image *packed)
{
    return (size_t)packed->stride * packed->shape.height;
}

static ks_image take_spare(int index)
{
    const ks_image taken = spare[index];
    memmove(spare + index, spare + index + 1, (--spare_count - index) * sizeof *spare);
    spare_bytes -= bytes_of(&taken);
    return taken;
}

static void trim(int blocks)
{
    while (spare_count > blocks || spare_bytes > KEPT_BYTES) {
        ks_image oldest = take_spare(0);
        ks_image_destroy(&oldest);
    }
}

static void keep_spare(const ks_image *image)
{
    spare[spare_count++] = *image;
    spare_bytes += bytes_of(image);
    trim(KEPT_BLOCKS);
}

static void destroy_block(PyObject *object)
{
    block *self = (block *)object;
    if (self->owner)
        Py_DECREF(self->owner);
    else
        keep_spare(&self->image);
    PyObject_Free(self);
    Py_DECREF((PyObject *)block_type);
}

static int export_block(PyObject *object, Py_buffer *view, int flags)
{
    const ks_image *image = &((block *)object)->image;
    return PyBuffer_FillInfo(view, object, image->data, (Py_ssize_t)bytes_of(image), 0, flags);
}

bool create_block_type(void)
{
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, destroy_block}, {Py_bf_getbuffer, export_block}, {0}};
    static PyType_Spec spec = {"kasane._core.Block", sizeof(block),
                               .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots};
    allocator = ks_context_create();
    block_type = (PyTypeObject *)(allocator ? PyType_FromSpec(&spec) : PyErr_NoMemory());
    return block_type != NULL;
}

PyObject *block_of(PyObject *owner, const ks_image *packed)
{
    if (!packed->data)
        return Py_NewRef(Py_None);
    block *self = PyObject_New(block, block_type);
    if (self) {
        self->image = *packed;
        self->owner = Py_XNewRef(owner);
    }
    return (PyObject *)self;
}

FUNCTION(new_block)
{
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "n", &bytes))
        return NULL;
    const Py_ssize_t granules = bytes / GRANULE + 1;
    ks_image image = {0};
    for (int i = spare_count - 1; i >= 0 && !image.data; i--)
        if (spare[i].shape.height >= granules && spare[i].shape.height <= granules + granules / 8)
            image = take_spare(i);
    const ks_shape shape = {GRANULE / (4 * sizeof(double)), (int)granules, 4, KS_F64};
    if (!image.data && (granules > INT_MAX || ks_image_create(allocator, shape, &image) != KS_OK))
        return PyErr_Format(PyExc_MemoryError, "out of memory: an array of %zd bytes", bytes);
    PyObject *made = block_of(NULL, &image);
    if (!made)
        ks_image_destroy(&image);
    return made;
}

FUNCTION(release_memory)
{
    (void)arguments;
    trim(0);
    py_sessions_clear();
#ifdef __GLIBC__
    malloc_trim(0); /* a driver's many small blocks leave holes that free() keeps */
#endif
    Py_RETURN_NONE;
}

void *allocate(Py_ssize_t count, size_t size)
{
    void *memory = PyMem_Calloc(count, size);
    return memory ? memory : PyErr_NoMemory();
}

PyMethodDef memory_functions[] = {METHOD(new_block), METHOD(release_memory), {0}};
