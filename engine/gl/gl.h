/* The engine's door to OpenGL. Only gl/driver/ makes GL calls; gl/absent.c stands in for it in a
 * build without OpenGL. */
#ifndef KS_GL_GL_H
#define KS_GL_GL_H

#include "core/context.h"
#include "gl/barriers.h"
#include "gl/shader.h"

/* A texture, or a storage block of packed rows. */
typedef struct ks_gl_object {
    unsigned name;
    bool is_buffer;
    ks_shape shape;  /* of a texture */
    bool normalised; /* a caller's texture that holds its integers as fractions */
    bool foreign;    /* a caller's texture */
    int filters[2];  /* its own, while it is taken over */
    size_t bytes;
    ks_object_history history;
} ks_gl_object;

/* A step with its program compiled and its uniforms resolved. Release it with ks_free(). */
typedef struct ks_gl_command ks_gl_command;

/* Opens a private headless context, unless the context has one already or has adopted one. */
ks_status ks_gl_open(ks_context *context, bool hardware_only);
void ks_gl_close(ks_context *context);
const ks_gl_info *ks_gl_device(const ks_context *context);
int ks_gl_subgroup_size(const ks_context *context); /* 1 without shuffles */
bool ks_gl_is_adopted(const ks_context *context);

/* Every call below stands between these two, which nest. They make the GL context current or save
 * the caller's state, and undo that. Leaving returns `status`, or else any error that GL raised. */
ks_status ks_gl_enter(ks_context *context);
ks_status ks_gl_leave(ks_context *context, ks_status status);

ks_status ks_gl_create_texture(ks_context *context, ks_shape shape, ks_gl_object *texture);
ks_status ks_gl_create_buffer(ks_context *context, size_t bytes, ks_gl_object *buffer);
void ks_gl_delete(ks_context *context, const ks_gl_object *object);

/* A caller's texture: describe it once, then take it over and hand it back around each run. */
ks_status ks_gl_describe_texture(ks_context *context, unsigned name, ks_gl_object *texture);
void ks_gl_take_over(ks_context *context, ks_gl_object *texture);
void ks_gl_hand_back(ks_context *context, ks_gl_object *texture);

void ks_gl_upload(ks_context *context, ks_gl_object *object, const ks_image *image);
void ks_gl_download(ks_context *context, ks_gl_object *object, const ks_image *image);
void ks_gl_copy(ks_context *context, ks_gl_object *source, ks_gl_object *target, ks_shape shape);
void ks_gl_fill_bytes(ks_context *context, ks_gl_object *object, int byte);

/* The same transfers without waiting, through a staging buffer for an image of this shape. Only
 * finishing a download waits. An upload is to a texture. */
ks_status ks_gl_create_staging(ks_context *context, ks_shape shape, bool upload,
                               ks_gl_object *staging);
void ks_gl_start_upload(ks_context *context, ks_gl_object *staging, ks_gl_object *object,
                        const ks_image *image);
void ks_gl_start_download(ks_context *context, ks_gl_object *object, ks_gl_object *staging);
void ks_gl_finish_download(const ks_gl_object *staging, const ks_image *image);

/* `objects` has the object of each of the step's bindings, or NULL for one to skip. */
ks_status ks_gl_compile(ks_context *context, const ks_step *step, ks_gl_object *const objects[],
                        ks_gl_command **compiled);
void ks_gl_execute(ks_context *context, const ks_gl_command *command);

/* Numbered marks in the stream of commands, and the times in seconds at which the GPU passed them.
 */
ks_status ks_gl_reserve_marks(ks_context *context, int count);
void ks_gl_mark(ks_context *context, int index);
double ks_gl_mark_time(ks_context *context, int index);

#endif
