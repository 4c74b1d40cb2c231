/* Programs in the pixel language (.ksn) and the array language (.m), as passes of any graph:
 *
 *     status = ks_program_load(context, "edges.ksn", NULL, &program);
 *     ks_resource frame = ks_graph_input(graph, "frame", &image);
 *     ks_resource edges = ks_graph_program(graph, program, &frame);
 *
 * For files, streams, stacks and images that outgrow memory, see ks_program_operation().
 * A program is compiled for the shapes it is given, when the graph is planned: to shaders, or
 * with the system's C compiler ($CC, else cc). It belongs to its context's thread. */
#ifndef KASANE_PROGRAM_H
#define KASANE_PROGRAM_H

#include <kasane/operation.h>

#define KS_PROGRAM_MAX_PORTS 8 /* inputs, and outputs */
#define KS_PROGRAM_MAX_PARAMETERS 32

typedef struct ks_program ks_program;

/* Each optimisation can be switched off. Only speed, and the last bits of floats, depend on it. */
typedef struct ks_program_options {
    bool windows;   /* small windows become shifted loads, with borders outside the inner loop */
    bool separate;  /* separable windows become a column pass and a row pass */
    bool narrow;    /* each operation takes the narrowest lanes that hold its range */
    bool fuse;      /* stages are inlined, or share cache-sized rings of rows */
    bool parallel;  /* threads take ranges of rows */
    bool simd;      /* inner loops are vectorised */
    bool sad;       /* sums of absolute differences use the instruction for them */
    bool tuned;     /* use the schedule that ks_program_tune() has saved, if there is one */
    bool interpret; /* on the CPU, run the plain interpreter, which needs no compiler */
} ks_program_options;

KS_API const ks_option_table ks_program_option_table;
KS_API ks_program_options ks_program_defaults(void);

/* The language comes from the suffix .ksn or .m, else from the text. Destroy `*program` even after
 * a failure: until then it holds the diagnostic. It is NULL only when memory has run out. */
KS_API ks_status ks_program_load(ks_context *context, const char *path,
                                 const ks_program_options *options, ks_program **program);

/* The same for source text, which is copied. `path` names it in messages. */
KS_API ks_status ks_program_parse(ks_context *context, const char *path, const char *text,
                                  const ks_program_options *options, ks_program **program);

/* Destroy the graphs that use the program first. Accepts NULL. */
KS_API void ks_program_destroy(ks_program *program);

/* An error in the source. The context's message is "file:line:column: message". */
typedef struct ks_diagnostic {
    const char *file;
    int line, column; /* from 1 */
    char message[256];
    char excerpt[512]; /* two lines, each ending in a newline: the source, and a caret under it */
} ks_diagnostic;

/* Of the latest load, or use in a graph; NULL if that met no error in the source. */
KS_API const ks_diagnostic *ks_program_diagnostic(const ks_program *program);

typedef struct ks_parameter {
    const char *name;
    double value, initial;
    double minimum, maximum; /* both included; infinite if the program gives no range */
    bool integer;
    /* The value is compiled in, because it has no range or decides a size, so a change needs a
     * new graph. Otherwise it takes effect in the next run. Final once the program is in a graph.
     */
    bool fixed;
} ks_parameter;

typedef struct ks_program_info {
    const char *name; /* of the entry function */
    int input_count, output_count, parameter_count;
    const char *inputs[KS_PROGRAM_MAX_PORTS];
    const char *outputs[KS_PROGRAM_MAX_PORTS];
    ks_parameter parameters[KS_PROGRAM_MAX_PARAMETERS];
    bool takes_image[KS_PROGRAM_MAX_PORTS]; /* so a long last axis is bands, and no volume */
    bool remembers;                         /* it uses previous(), so it is meant for streams */
    bool names_bands;                       /* so an image comes with all of its bands at once */
} ks_program_info;

/* Lives as long as the program, and follows its changes. */
KS_API const ks_program_info *ks_program_describe(const ks_program *program);

KS_API const char *ks_program_text(const ks_program *program); /* the source, as it was parsed */

/* In the array language this may also name an input, which then becomes a scalar parameter. */
KS_API ks_status ks_program_set(ks_program *program, const char *name, double value);
KS_API ks_status ks_program_assign(ks_program *program, const char *name_equals_value);

/* Adds the program, with a resource for each of its inputs, and returns its first output. */
KS_API ks_resource ks_graph_program(ks_graph *graph, ks_program *program,
                                    const ks_resource inputs[]);

/* Frees the code that was built for a graph. Call it just before ks_graph_destroy(), or leave it
 * to ks_program_destroy(). */
KS_API void ks_program_release(ks_program *program, const ks_graph *graph);

/* What was chosen for the graph planned last, and why: lines of text that the program owns. */
KS_API const char *ks_program_explanation(const ks_program *program);

/* Arrays have up to three axes, and more types than images. The first eight are ks_type's. */
typedef enum ks_element {
    KS_UINT8,
    KS_INT8,
    KS_UINT16,
    KS_INT16,
    KS_UINT32,
    KS_INT32,
    KS_FLOAT32,
    KS_FLOAT64,
    KS_UINT64,
    KS_INT64,
    KS_COMPLEX64,
    KS_COMPLEX128,
} ks_element;

typedef struct ks_array_type {
    int rank;
    int size[3]; /* the slowest axis first, as in NumPy */
    ks_element element;
    ks_meaning meaning; /* of a third axis that is an image's channels */
    /* Unless it is 0, two axes are an image of this many bands, for the pixel language. Row y of
     * band b is the array's row y * bands + b. */
    int bands;
} ks_array_type;

/* An array travels as an image whose packed rows are its elements in row-major order. */
KS_API ks_shape ks_array_shape(ks_array_type type);
KS_API ks_array_type ks_array_type_of(ks_shape image);  /* rows x columns (x channels) */
KS_API bool ks_array_is_image(ks_array_type type);      /* that image shows it as it is */
KS_API const char *ks_element_name(ks_element element); /* NumPy's */

typedef struct ks_array {
    ks_array_type type;
    ks_image image; /* of ks_array_shape(type); release it with ks_image_destroy() */
} ks_array;

/* As ks_image_read() and ks_image_write(), but an NPY file may hold any array. */
KS_API bool ks_path_holds_array(const char *path); /* an NPY file, and no pipe */
KS_API ks_status ks_array_read(ks_context *context, const char *path, ks_array *array);
KS_API ks_status ks_array_write(ks_context *context, const char *path, const ks_array *array);

typedef struct ks_graph_array {
    ks_array_type type;
    ks_resource resource; /* of ks_array_shape(type) */
} ks_graph_array;

/* ks_graph_program() for any arrays, and every output. */
KS_API void ks_graph_program_arrays(ks_graph *graph, ks_program *program,
                                    const ks_graph_array inputs[], ks_graph_array outputs[]);

typedef enum ks_missing {
    KS_MISSING_AUTO,    /* as nearest, but a result that cannot mark them is refused */
    KS_MISSING_NEAREST, /* read as the nearest data, and missing in a result of the input's size */
    KS_MISSING_STORED,  /* ordinary pixels */
} ks_missing;

typedef struct ks_run_options {
    ks_missing missing;
} ks_run_options;

KS_API const ks_option_table ks_run_option_table;

/* The program as an operation with those options, for ks_task_create(). Its ports are the program's
 * as they are now, and any input may be a still. It lives as long as the program, which must
 * outlive its tasks. ks_program_set() takes effect from the next plane, even for a fixed parameter.
 */
KS_API const ks_operation *ks_program_operation(ks_program *program);

/* Says that an input of such a task is no image, but carries an array of this type. */
KS_API void ks_program_declare_input(ks_task *task, int port, ks_array_type type);

/* Of one plane and group of bands, after a survey or ks_graph_task(). The result carries it. */
KS_API ks_array_type ks_program_output_type(const ks_task *task, int port);

/* Gives such a task an input, as ks_stack_open() does. An NPY file that holds no image, or none
 * that the program takes as one, is read as an array. The caller closes the stack, even after
 * a failure. */
KS_API ks_status ks_program_open_input(ks_task *task, int port, const char *const *paths, int count,
                                       bool ahead);

/* ks_array_read(), but for the pixel language 64-bit integers are narrowed, as in an image. */
KS_API ks_status ks_program_read_array(const ks_program *program, const char *path,
                                       ks_array *array);

typedef enum ks_emit {
    KS_EMIT_C,
    KS_EMIT_GLSL,
    KS_EMIT_MEX,
} ks_emit;

/* An input that the source does not declare is an image of this kind, and of any size. */
typedef struct ks_emit_options {
    ks_emit emit;
    ks_element type;
    int channels; /* KS_AUTO: 3 if the program names R, G or B, else 1 */
} ks_emit_options;

KS_API const ks_option_table ks_emit_option_table;

typedef struct ks_emitted {
    const char *text;
    const char *header; /* for C; else NULL */
} ks_emitted;

/* Writes stand-alone code, for inputs of exactly the given types unless that is NULL. The C
 * includes "`name`.h", and its function has that name if the entry's is `main`. The texts last
 * until ks_program_release() with a NULL graph. */
KS_API ks_status ks_program_emit(ks_program *program, const char *name,
                                 const ks_array_type inputs[], const ks_emit_options *options,
                                 ks_emitted *emitted);

typedef struct ks_program_trial {
    const char *knob; /* NULL for the cost model's own schedule */
    int value;
    double seconds;
    bool chosen; /* it beat the best so far */
} ks_program_trial;

/* Times schedules on the context's device, for well under a minute, and saves the fastest for this
 * source and machine. Without `inputs` it makes its own. `report` may be NULL. */
KS_API ks_status ks_program_tune(ks_program *program, const ks_array inputs[],
                                 void (*report)(void *user, const ks_program_trial *trial),
                                 void *user);

#endif
