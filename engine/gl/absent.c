/* Stands in for gl/driver/ in a build without OpenGL. Opening fails, so nothing reaches the calls
 * that need an open context; they exist for the linker. */
#include "gl/gl.h"

#include <kasane/inspect.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static ks_status absent(ks_context *context)
{
    return ks_fail(context, KS_ERROR_DEVICE, "this build has no OpenGL (KASANE_GL is OFF)");
}

// clang-format off
ks_status ks_gl_open(ks_context *context, bool hardware_only) { return absent(context); }
ks_status ks_context_adopt_gl(ks_context *context) { return absent(context); }
ks_status ks_context_reload_shaders(ks_context *context, const char *folder) { return absent(context); }
const char *ks_context_shader_error(const ks_context *context) { return NULL; }
void ks_gl_close(ks_context *context) {}
const ks_gl_info *ks_gl_device(const ks_context *context) { return NULL; }
ks_gl_features ks_gl_features_of(const ks_context *context) { return (ks_gl_features){1}; }
bool ks_gl_is_adopted(const ks_context *context) { return false; }
bool ks_gl_only_computes(const ks_context *context) { return false; }
uint64_t ks_gl_fingerprint(const ks_context *context) { return 0; }
bool ks_gl_is_lost(const ks_context *context) { return false; }
void ks_gl_hold(ks_context *context) {}
void ks_gl_let_go(ks_context *context) {}
ks_status ks_gl_enter(ks_context *context) { return absent(context); }
ks_status ks_gl_leave(ks_context *context, ks_status status) { return status; }
ks_status ks_gl_create_texture(ks_context *context, ks_shape shape, ks_gl_object *texture) { return absent(context); }
ks_status ks_gl_create_buffer(ks_context *context, size_t bytes, ks_gl_object *buffer) { return absent(context); }
void ks_gl_delete(ks_context *context, const ks_gl_object *object) {}
ks_status ks_gl_describe_texture(ks_context *context, unsigned name, ks_gl_object *texture) { return absent(context); }
void ks_gl_take_over(ks_context *context, ks_gl_object *texture) {}
void ks_gl_hand_back(ks_context *context, ks_gl_object *texture) {}
void ks_gl_copy(ks_context *context, ks_gl_object *source, ks_gl_object *target, ks_shape shape) {}
void ks_gl_fill_bytes(ks_context *context, ks_gl_object *object, int byte) {}
ks_status ks_gl_create_staging(ks_context *context, size_t bytes, bool upload, ks_gl_object *staging) { return absent(context); }
void *ks_gl_map(ks_context *context, ks_gl_object *staging, bool upload) { return NULL; }
void ks_gl_unmap(ks_context *context, ks_gl_object *staging) {}
void ks_gl_move(ks_context *context, ks_gl_object *staging, ks_gl_object *object, ks_shape shape, ks_region part, bool upload) {}
void ks_gl_submit(ks_context *context, ks_gl_object *staging, bool stored_by_shader) {}
ks_status ks_gl_compile(ks_context *context, const ks_step *step, ks_gl_object *const objects[], ks_gl_command **compiled) { return absent(context); }
void ks_gl_execute(ks_context *context, const ks_gl_command *command) {}
void ks_gl_set_uniform(ks_gl_command *command, const ks_uniform *given) {}
void ks_gl_release(ks_gl_command *command) {}
void ks_gl_trim_programs(ks_context *context) {}
ks_status ks_gl_reserve_marks(ks_context *context, int count) { return absent(context); }
void ks_gl_mark(ks_context *context, int index) {}
double ks_gl_mark_time(ks_context *context, int index) { return 0; }
// clang-format on
