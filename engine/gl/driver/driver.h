/* What the files that make GL calls share. */
#ifndef KS_GL_DRIVER_DRIVER_H
#define KS_GL_DRIVER_DRIVER_H

#include "core/image.h"
#include "core/numbers.h"
#include "gl/gl.h"

/* libepoxy loads OpenGL and EGL when they are first called, so Kasane starts without them. */
#define EGL_NO_X11
#include <epoxy/egl.h>
#include <epoxy/gl.h>

/* The binding points that a step may use: what OpenGL 4.3 guarantees. */
enum {
    KS_SAMPLER_UNITS = KS_MAX_BINDINGS,
    KS_IMAGE_UNITS = 8,
    KS_BLOCK_UNITS = 8,
    KS_TARGETS = 8
};

/* egl.c */

typedef struct ks_egl_binding {
    EGLDisplay display;
    EGLContext context;
    EGLSurface draw, read;
    EGLenum api;
} ks_egl_binding;

/* A headless 4.3 core context, not yet current. */
ks_status ks_egl_create(ks_context *context, bool hardware_only, ks_egl_binding *created);
void ks_egl_destroy(const ks_egl_binding *created);
bool ks_egl_push(const ks_egl_binding *own, ks_egl_binding *previous);
void ks_egl_pop(const ks_egl_binding *own, const ks_egl_binding *previous);
bool ks_renderer_is_software(const char *renderer);

/* Whether this process was forked from one that had opened a context. */
bool ks_egl_is_inherited(void);

/* state.c */

typedef struct ks_gl_state ks_gl_state;

ks_gl_state *ks_gl_state_create(ks_context *context);
void ks_gl_state_save(ks_gl_state *state, bool has_clip_control);
void ks_gl_state_restore(const ks_gl_state *state);
/* Whatever could change what a draw or a transfer does. */
void ks_gl_state_neutralise(bool has_clip_control);

/* formats.c */

typedef struct ks_gl_format {
    GLenum sized;       /* GL_RGBA8UI */
    char qualifier[12]; /* "rgba8ui" */
    const char *prefix; /* of the GLSL types that reach it: "u", "i" or "" */
    GLenum layout;      /* of host pixels: GL_RGB_INTEGER */
    GLenum sample;      /* of host pixels: GL_UNSIGNED_BYTE */
    size_t texel_bytes;
} ks_gl_format;

ks_gl_format ks_gl_format_of(ks_shape shape, bool normalised);

/* objects.c */

/* Deletes and zeroes the object if OpenGL could not give it storage. */
ks_status ks_gl_check_created(ks_context *context, ks_gl_object *object);

/* program.c */

typedef struct ks_gl_uniform {
    char name[48];
    GLint location;
    GLenum base; /* GL_FLOAT, GL_INT or GL_UNSIGNED_INT */
    int components, elements;
} ks_gl_uniform;

typedef struct ks_gl_program {
    uint64_t key;
    GLuint name;
    ks_gl_uniform uniforms[KS_MAX_UNIFORMS];
    int uniform_count;
    GLint first_group, group_count; /* the locations of the prelude's uniforms; -1 if unused */
    int edition;                    /* of the edited shaders that it stands for */
    int users;                      /* commands */
    uint64_t last_found;            /* the number of that search */
    struct ks_gl_program *next;
} ks_gl_program;

/* `units` has the binding point of each object. The program stays in the context's cache. */
ks_status ks_gl_find_program(ks_context *context, const ks_step *step,
                             ks_gl_object *const objects[], const int units[],
                             ks_gl_program **found);
void ks_gl_delete_programs(ks_context *context);

/* binaries.c */

/* Linked programs in the user's cache, by a hash of their text. Either may silently do nothing. */
bool ks_gl_load_binary(ks_context *context, GLuint program, uint64_t text_hash);
void ks_gl_save_binary(ks_context *context, GLuint program, uint64_t text_hash);

/* source.c */

/* The whole text of one stage of a step, built in or edited, to release with ks_free(). */
ks_status ks_gl_shader_source(ks_context *context, const char *file, const ks_step *step,
                              ks_gl_object *const objects[], const int units[], bool edited,
                              char **text);

/* edits.c */

typedef struct ks_gl_edits {
    int edition; /* counts the reloads; 0 stands for the built-in shaders */
    char folder[PATH_MAX];
    char error[KS_MESSAGE_SIZE];
} ks_gl_edits;

/* A file of the folder, to release with ks_free(). */
ks_status ks_gl_read_edited(ks_context *context, const char *name, size_t length, char **text);
void ks_gl_note_broken_edit(ks_context *context); /* keeps the context's message */

/* session.c */

typedef struct ks_gl_mark_slot {
    GLuint query;
    double seconds;
} ks_gl_mark_slot;

typedef struct ks_gl {
    ks_gl_info info;
    bool at_minimum; /* held to the limits that OpenGL 4.3 guarantees */
    bool only_computes;
    bool clip_control;
    ks_gl_features features;
    bool was_reset;
    uint64_t fingerprint;
    double
        unflushed; /* the work that has been issued since the last flush, as a step's is counted */
    ks_egl_binding own, previous;
    ks_gl_state *callers_state; /* NULL unless adopted */
    int depth;                  /* of ks_gl_enter() */
    bool bound;                 /* current, or borrowed from the caller */
    GLuint vertex_array, framebuffer, sampler;
    ks_barriers barriers;
    ks_gl_program *programs; /* the newest first */
    uint64_t searches;       /* for programs */
    ks_gl_edits edits;
    ks_gl_mark_slot *marks;
    int mark_count;
} ks_gl;

bool ks_gl_notice_reset(ks_gl *gl); /* asks the driver, and returns `was_reset` */
void ks_gl_flush(ks_gl *gl);

/* Issues the barriers that a command with these uses needs. */
void ks_gl_synchronise(ks_context *context, const ks_use uses[], int count);

/* device.c */

/* libepoxy would end the process at the first call if it were not. */
ks_status ks_gl_check_installed(ks_context *context, bool with_egl);

/* Fills in what the current context offers. */
ks_status ks_gl_describe_device(ks_context *context, ks_gl *gl);

#endif
