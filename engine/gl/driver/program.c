/* Programs, compiled on first use and cached by a hash of all that specialises them. */
#include "gl/driver/driver.h"

#include <string.h>

/* A driver's memory for a program cannot be asked for. This is about what llvmpipe takes for an
 * FFT. Idle programs may take a quarter of the budget. */
#define BYTES_OF_A_PROGRAM ((size_t)2 << 20)
enum {
    FEWEST_IDLE = 16,
    MOST_IDLE = 128,
    STAGES = 3
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? ks_hash(hash, text, strlen(text) + 1) : ks_hash(hash, "", 1);
}

static uint64_t key_of(const ks_step *step, ks_gl_object *const objects[], const int units[])
{
    uint64_t key = ks_hash(KS_HASH_SEED, step->group, sizeof step->group);
    const char *const sources[] = {step->compute, step->text, step->vertex, step->fragment};
    for (int i = 0; i < KS_COUNT(sources); i++)
        key = hash_text(key, sources[i]);
    for (const ks_define *define = step->defines; define < step->defines + KS_MAX_DEFINES; define++)
        if (define->name)
            key = ks_hash(hash_text(key, define->name), &define->value, sizeof define->value);
    for (int i = 0; i < KS_MAX_BINDINGS; i++) {
        if (!objects[i])
            continue;
        const ks_shape meant = step->bindings[i].resource.shape;
        const int traits[] = {units[i],
                              objects[i]->is_buffer,
                              objects[i]->normalised,
                              objects[i]->shape.channels,
                              objects[i]->shape.type,
                              ks_shape_is_colour(meant),
                              ks_shape_has_alpha(meant),
                              ks_shape_measured(meant)};
        key = ks_hash(hash_text(key, step->bindings[i].name), traits, sizeof traits);
    }
    return key;
}

static ks_status attach_stage(ks_context *context, GLuint program, GLenum stage, const char *file,
                              const char *source)
{
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    GLint compiled = GL_FALSE;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    char log[KS_MESSAGE_SIZE] = "";
    if (compiled)
        glAttachShader(program, shader);
    else
        glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glDeleteShader(shader);
    return compiled ? KS_OK : ks_fail(context, KS_ERROR_DEVICE, "cannot compile %s: %s", file, log);
}

typedef struct stages {
    const char *files[STAGES]; /* compute, vertex and fragment; NULL where there is none */
    char *sources[STAGES];
} stages;

static ks_status compile_and_link(ks_context *context, GLuint program, const ks_step *step,
                                  const stages *own)
{
    const GLenum kinds[STAGES] = {GL_COMPUTE_SHADER, GL_VERTEX_SHADER, GL_FRAGMENT_SHADER};
    for (int i = 0; i < STAGES; i++)
        if (own->files[i])
            KS_TRY(attach_stage(context, program, kinds[i], own->files[i], own->sources[i]));
    glProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    glLinkProgram(program);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (linked)
        return KS_OK;
    char log[KS_MESSAGE_SIZE] = "";
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    return ks_fail(context, KS_ERROR_DEVICE, "cannot link %s: %s", ks_step_file(step), log);
}

static ks_status load_or_link(ks_context *context, GLuint program, const ks_step *step,
                              const stages *own)
{
    uint64_t hash = KS_HASH_SEED;
    for (int i = 0; i < STAGES; i++) {
        hash = hash_text(hash, own->sources[i]);
        if (own->files[i] && context->checks.shader_compiled)
            context->checks.shader_compiled(own->files[i], own->sources[i]);
    }
    if (ks_gl_load_binary(context, program, hash))
        return KS_OK;
    KS_TRY(compile_and_link(context, program, step, own));
    ks_gl_save_binary(context, program, hash);
    return KS_OK;
}

static ks_status build_program(ks_context *context, GLuint program, const ks_step *step,
                               ks_gl_object *const objects[], const int units[], bool edited)
{
    const char *vertex = step->vertex ? step->vertex : "common/quad.vert";
    stages own = {{step->compute, step->compute ? NULL : vertex, step->fragment}};
    ks_status status = KS_OK;
    for (int i = 0; i < STAGES && status == KS_OK; i++)
        if (own.files[i])
            status = ks_gl_shader_source(context, own.files[i], step, objects, units, edited,
                                         &own.sources[i]);
    if (status == KS_OK)
        status = load_or_link(context, program, step, &own);
    for (int i = 0; i < STAGES; i++)
        ks_free(own.sources[i]);
    return status;
}

/* False for samplers and images, which the shader binds by itself. */
static bool classify(GLenum type, ks_gl_uniform *uniform)
{
    static const GLenum kinds[][4] = {
        {GL_FLOAT, GL_FLOAT_VEC2, GL_FLOAT_VEC3, GL_FLOAT_VEC4},
        {GL_INT, GL_INT_VEC2, GL_INT_VEC3, GL_INT_VEC4},
        {GL_UNSIGNED_INT, GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT_VEC3, GL_UNSIGNED_INT_VEC4},
        {GL_BOOL, GL_BOOL_VEC2, GL_BOOL_VEC3, GL_BOOL_VEC4},
    };
    for (int kind = 0; kind < KS_COUNT(kinds); kind++) {
        for (int i = 0; i < 4; i++) {
            if (kinds[kind][i] == type) {
                uniform->base = kinds[kind][0] == GL_BOOL ? GL_INT : kinds[kind][0];
                uniform->components = i + 1;
                return true;
            }
        }
    }
    return false;
}

static ks_status list_uniforms(ks_context *context, ks_gl_program *program)
{
    program->first_group = glGetUniformLocation(program->name, "ks_first_group");
    program->group_count = glGetUniformLocation(program->name, "ks_group_count");
    GLint active = 0;
    glGetProgramiv(program->name, GL_ACTIVE_UNIFORMS, &active);
    for (int i = 0; i < active; i++) {
        ks_gl_uniform uniform;
        GLenum type;
        glGetActiveUniform(program->name, i, sizeof uniform.name, NULL, &uniform.elements, &type,
                           uniform.name);
        uniform.location = glGetUniformLocation(program->name, uniform.name);
        if (uniform.location < 0 || uniform.location == program->first_group ||
            uniform.location == program->group_count || !classify(type, &uniform))
            continue;
        if (program->uniform_count == KS_MAX_UNIFORMS)
            return ks_fail(context, KS_ERROR_LIMIT, "a shader has over %d uniforms",
                           KS_MAX_UNIFORMS);
        uniform.name[strcspn(uniform.name, "[")] = '\0';
        program->uniforms[program->uniform_count++] = uniform;
    }
    return KS_OK;
}

static ks_status add_program(ks_context *context, uint64_t key, const ks_step *step,
                             ks_gl_object *const objects[], const int units[], bool edited,
                             ks_gl_program **added)
{
    ks_gl_program *program = ks_alloc(context, 1, sizeof *program);
    if (!program)
        return KS_ERROR_MEMORY;
    *program = (ks_gl_program){key, glCreateProgram(), .next = context->gl->programs};
    char label[128];
    snprintf(label, sizeof label, "%s, %s", ks_step_file(step), step->name ? step->name : "step");
    glObjectLabel(GL_PROGRAM, program->name, -1, label);
    ks_status status = build_program(context, program->name, step, objects, units, edited);
    if (status == KS_OK)
        status = list_uniforms(context, program);
    if (status != KS_OK) {
        glDeleteProgram(program->name);
        ks_free(program);
        return status;
    }
    *added = context->gl->programs = program;
    return KS_OK;
}

/* An edit hides the program that it replaces, which planned graphs may still be running. */
ks_status ks_gl_find_program(ks_context *context, const ks_step *step,
                             ks_gl_object *const objects[], const int units[],
                             ks_gl_program **found)
{
    const uint64_t key = key_of(step, objects, units);
    ks_gl_program *program = context->gl->programs;
    while (program && program->key != key)
        program = program->next;

    const int edition = context->gl->edits.edition;
    if (edition != (program ? program->edition : 0) &&
        add_program(context, key, step, objects, units, true, &program) != KS_OK)
        ks_gl_note_broken_edit(context);
    if (!program)
        KS_TRY(add_program(context, key, step, objects, units, false, &program));
    program->edition = edition;
    program->last_found = ++context->gl->searches;
    *found = program;
    return KS_OK;
}

static void delete_program(const ks_gl *gl, ks_gl_program **link)
{
    ks_gl_program *program = *link;
    *link = program->next;
    if (gl->depth > 0)
        glDeleteProgram(program->name);
    ks_free(program);
}

/* NULL unless more than `kept` are idle. */
static ks_gl_program **stalest_program(ks_gl *gl, int kept)
{
    ks_gl_program **stalest = NULL;
    for (ks_gl_program **link = &gl->programs; *link; link = &(*link)->next) {
        if ((*link)->users > 0)
            continue;
        kept--;
        if (!stalest || (*link)->last_found < (*stalest)->last_found)
            stalest = link;
    }
    return kept < 0 ? stalest : NULL;
}

void ks_gl_trim_programs(ks_context *context)
{
    const size_t budget = context->options.max_memory;
    const size_t affordable = budget ? budget / 4 / BYTES_OF_A_PROGRAM : SIZE_MAX;
    const int kept = affordable < MOST_IDLE ? ks_max((int)affordable, FEWEST_IDLE) : MOST_IDLE;
    if (!stalest_program(context->gl, kept) || ks_gl_enter(context) != KS_OK)
        return;
    for (ks_gl_program **link; (link = stalest_program(context->gl, kept));)
        delete_program(context->gl, link);
    ks_gl_leave(context, KS_OK);
}

void ks_gl_delete_programs(ks_context *context)
{
    while (context->gl->programs)
        delete_program(context->gl, &context->gl->programs);
}
