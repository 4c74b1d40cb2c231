/* The engine's door to OpenGL. Only gl/driver/ makes GL calls; gl/absent.c stands in for it in a
 * build without OpenGL. */
#ifndef KS_GL_GL_H
#define KS_GL_GL_H

#include "core/context.h"
#include "gl/barriers.h"
#include "gl/shader.h"

#include <kasane/check.h>

/* A texture, or a storage block of packed rows. */
typedef struct ks_gl_object {
    unsigned name;
    bool is_buffer;
    ks_shape shape;  /* of a texture */
    bool normalised; /* a caller's texture that holds its integers as fractions */
    bool foreign;    /* a caller's texture */
    int filters[2];  /* its own, while it is taken over */
    size_t bytes;
    void *mapped, *fence; /* of a staging buffer: its memory, and the end of its last use */
    ks_object_history history;
} ks_gl_object;

/* A step with its program compiled and its uniforms resolved. */
typedef struct ks_gl_command ks_gl_command;

/* Opens a private headless context, unless the context has one already or has adopted one. */
ks_status ks_gl_open(ks_context *context, bool hardware_only);
void ks_gl_close(ks_context *context);
const ks_gl_info *ks_gl_device(const ks_context *context);
ks_gl_features ks_gl_features_of(const ks_context *context);
bool ks_gl_is_adopted(const ks_context *context);

/* KASANE_GL_LIMITS=compute, for a driver that cannot draw. Mesa draws even to move a texture. */
bool ks_gl_only_computes(const ks_context *context);

/* Differs between devices, drivers and versions of the shaders. */
uint64_t ks_gl_fingerprint(const ks_context *context);

/* After a reset of the GPU, or in a forked child, the open context is of no more use. */
bool ks_gl_is_lost(const ks_context *context);

/* Between these two, which nest, a context that is entered stays current when it is left. A call
 * of the engine then binds it once, and only if it needs it. OpenGL need not be open. */
void ks_gl_hold(ks_context *context);
void ks_gl_let_go(ks_context *context);

/* Every call below stands between these two, which nest. They make the GL context current or save
 * the caller's state, and undo that. Leaving returns `status`, or else any error that GL raised or
 * a reset. */
ks_status ks_gl_enter(ks_context *context);
ks_status ks_gl_leave(ks_context *context, ks_status status);

ks_status ks_gl_create_texture(ks_context *context, ks_shape shape, ks_gl_object *texture);
ks_status ks_gl_create_buffer(ks_context *context, size_t bytes, ks_gl_object *buffer);
void ks_gl_delete(ks_context *context, const ks_gl_object *object);

/* A caller's texture: describe it once, then take it over and hand it back around each run. */
ks_status ks_gl_describe_texture(ks_context *context, unsigned name, ks_gl_object *texture);
void ks_gl_take_over(ks_context *context, ks_gl_object *texture);
void ks_gl_hand_back(ks_context *context, ks_gl_object *texture);

void ks_gl_copy(ks_context *context, ks_gl_object *source, ks_gl_object *target, ks_shape shape);
void ks_gl_fill_bytes(ks_context *context, ks_gl_object *object, int byte);

/* Pixels pass between the host and an object through staging buffers, as packed rows. */
ks_status ks_gl_create_staging(ks_context *context, size_t bytes, bool upload,
                               ks_gl_object *staging);

/* Waits for the GPU's last use of the buffer. NULL on a failure, which leaving reports. */
void *ks_gl_map(ks_context *context, ks_gl_object *staging, bool upload);
void ks_gl_unmap(ks_context *context, ks_gl_object *staging);

/* Copies a part of an object of this shape from or to the buffer. In a storage block, the part is
 * whole rows or lies in one. */
void ks_gl_move(ks_context *context, ks_gl_object *staging, ks_gl_object *object, ks_shape shape,
                ks_region part, bool upload);

/* Starts the GPU on the commands so far, which are the buffer's last use. */
void ks_gl_submit(ks_context *context, ks_gl_object *staging, bool stored_by_shader);

/* `objects` has the object of each of the step's bindings, or NULL for one to skip. */
ks_status ks_gl_compile(ks_context *context, const ks_step *step, ks_gl_object *const objects[],
                        ks_gl_command **compiled);
void ks_gl_execute(ks_context *context, const ks_gl_command *command);
void ks_gl_set_uniform(ks_gl_command *command, const ks_uniform *given);
void ks_gl_release(ks_gl_command *command); /* needs no ks_gl_enter(), and accepts NULL */

/* Deletes the programs that were used longest ago, if too many are idle. Enters by itself. */
void ks_gl_trim_programs(ks_context *context);

/* Numbered marks in the stream of commands, and the times in seconds at which the GPU passed them.
 */
ks_status ks_gl_reserve_marks(ks_context *context, int count);
void ks_gl_mark(ks_context *context, int index);
double ks_gl_mark_time(ks_context *context, int index);

#endif
