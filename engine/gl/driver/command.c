/* Turns a step into a command, checking it against the rules that a forgiving driver would let
 * pass, and executes commands. */
#include "gl/driver/driver.h"

#include <math.h>
#include <string.h>

enum {
    MAX_GROUPS = 65535
}; /* along an axis: what OpenGL 4.3 guarantees */

/* A desktop's watchdog resets the GPU when one submission takes about 2 s. Work is counted in
 * nanoseconds of one CPU core, and this much takes 0.6 s on a GPU that is 30 times slower. */
#define LONGEST_PIECE 20e6
#define LEAST_WORK_OF_AN_INVOCATION 0.25

typedef union word {
    GLfloat real;
    GLint integer;
    GLuint natural;
} word;

typedef struct slot {
    const ks_gl_object *object;
    int unit;
    GLenum format, access; /* of an image */
} slot;

struct ks_gl_command {
    ks_gl_program *program;
    int slot_count;
    slot slots[KS_MAX_BINDINGS];
    ks_use uses[KS_MAX_BINDINGS];
    bool draws;
    int groups[3];
    int piece[3]; /* the groups that one glDispatchCompute() takes */
    double work;  /* of a piece */
    ks_region region;
    word values[]; /* of the program's uniforms, in order */
};

static ks_route route_of(const ks_gl_object *object, ks_access access)
{
    if (object->is_buffer)
        return KS_VIA_STORAGE_BLOCK;
    return access == KS_READ   ? KS_VIA_SAMPLER
           : access == KS_DRAW ? KS_VIA_FRAMEBUFFER
                               : KS_VIA_IMAGE;
}

/* Gives each binding the next free unit of its kind. */
static ks_status assign_units(ks_context *context, const ks_step *step,
                              ks_gl_object *const objects[], int units[], ks_gl_command *command)
{
    static const int limits[KS_ROUTE_COUNT] = {KS_SAMPLER_UNITS, KS_IMAGE_UNITS, KS_BLOCK_UNITS,
                                               KS_TARGETS};
    int taken[KS_ROUTE_COUNT] = {0};
    const char *names[KS_MAX_BINDINGS];
    for (int i = 0; i < KS_MAX_BINDINGS; i++) {
        ks_gl_object *object = objects[i];
        if (!object)
            continue;
        const ks_access access = step->bindings[i].access;
        const ks_route route = route_of(object, access);
        units[i] = taken[route]++;
        if (units[i] >= limits[route])
            return ks_fail(context, KS_ERROR_LIMIT,
                           "%s has more bindings like '%s' than the %d "
                           "that OpenGL 4.3 guarantees",
                           ks_step_file(step), step->bindings[i].name, limits[route]);
        const int n = command->slot_count++;
        names[n] = step->bindings[i].name;
        command->uses[n] = (ks_use){&object->history, route, access != KS_READ};
        command->slots[n] = (slot){object, units[i]};
        if (route == KS_VIA_IMAGE) {
            command->slots[n].format = ks_gl_format_of(object->shape, object->normalised).sized;
            command->slots[n].access = access == KS_UPDATE ? GL_READ_WRITE : GL_WRITE_ONLY;
        }
        if (route == KS_VIA_FRAMEBUFFER && command->region.width == 0)
            command->region = (ks_region){0, 0, object->shape.width, object->shape.height};
    }
    const int loop = ks_find_feedback(command->uses, command->slot_count);
    if (loop >= 0)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "%s is a feedback loop: it also writes '%s' under another name",
                       ks_step_file(step), names[loop]);
    return KS_OK;
}

/* Only a shader that uses the prelude's GROUP_ID can be cut. Rows are cut before columns. */
static ks_status cut_into_pieces(ks_context *context, const ks_step *step, ks_gl_command *command)
{
    const bool divisible = command->program->first_group >= 0;
    const double longest = context->checks.short_pieces ? 1e-9 : LONGEST_PIECE;
    command->work = fmax(step->cpu_nanoseconds,
                         LEAST_WORK_OF_AN_INVOCATION * (double)ks_step_invocations(step));
    for (int axis = 2; axis >= 0; axis--) {
        const int groups = ks_divide_up(ks_step_extent(step->invocations, axis),
                                        ks_step_extent(step->group, axis));
        if (!divisible && groups > MAX_GROUPS)
            return ks_fail(context, KS_ERROR_LIMIT,
                           "the job is too large for one dispatch of %s: use the cpu device",
                           ks_step_file(step));
        const double most = context->checks.short_pieces ? 3 : groups;
        const int pieces = divisible ? (int)fmin(ceil(command->work / longest), most) : 1;
        command->groups[axis] = groups;
        command->piece[axis] = ks_min(ks_divide_up(groups, pieces), MAX_GROUPS);
        command->work *= (double)command->piece[axis] / groups;
    }
    return KS_OK;
}

void ks_gl_set_uniform(ks_gl_command *command, const ks_uniform *given)
{
    word *values = command->values;
    for (int i = 0; i < command->program->uniform_count; i++) {
        const ks_gl_uniform *uniform = &command->program->uniforms[i];
        const int room = uniform->components * uniform->elements;
        const int count = strcmp(given->name, uniform->name) == 0 ? ks_min(given->count, room) : 0;
        for (int n = 0; n < count; n++) {
            if (uniform->base == GL_FLOAT)
                values[n].real = (GLfloat)given->values[n];
            else
                values[n].natural = (GLuint)(int64_t)given->values[n];
        }
        values += room;
    }
}

/* An array may be given fewer values than it has room for; the rest are zero. */
static ks_status resolve_uniform(ks_context *context, const ks_step *step,
                                 const ks_gl_uniform *uniform, ks_gl_command *command)
{
    for (const ks_uniform *given = step->uniforms; given < step->uniforms + KS_MAX_UNIFORMS;
         given++) {
        if (given->name && strcmp(given->name, uniform->name) == 0 &&
            given->count >= uniform->components) {
            ks_gl_set_uniform(command, given);
            return KS_OK;
        }
    }
    return ks_fail(context, KS_ERROR_ARGUMENT, "%s needs %d values for its uniform '%s'",
                   ks_step_file(step), uniform->components, uniform->name);
}

/* The limits that real devices are far above, so that only the tests are held to them. */
static ks_status check_minimum(ks_context *context, const ks_step *step,
                               const ks_gl_command *command, size_t words)
{
    int outputs = 0;
    for (int i = 0; i < command->slot_count; i++)
        outputs += command->uses[i].route != KS_VIA_SAMPLER;
    const int invocations = ks_step_extent(step->group, 0) * ks_step_extent(step->group, 1) *
                            ks_step_extent(step->group, 2);
    if (outputs > 8 || words > (command->draws ? 1024 : 512) || invocations > 1024 ||
        step->group[2] > 64)
        return ks_fail(context, KS_ERROR_LIMIT,
                       "%s has more outputs (%d), uniforms (%zu) or invocations (%d) than OpenGL "
                       "4.3 guarantees",
                       ks_step_file(step), outputs, words, invocations);
    return KS_OK;
}

ks_status ks_gl_compile(ks_context *context, const ks_step *step, ks_gl_object *const objects[],
                        ks_gl_command **compiled)
{
    ks_gl_command head = {.draws = !step->compute, .region = step->region};
    if (head.draws && context->gl->only_computes)
        return ks_fail(context, KS_ERROR_UNSUPPORTED, "%s draws, but KASANE_GL_LIMITS is 'compute'",
                       ks_step_file(step));
    int units[KS_MAX_BINDINGS] = {0};
    KS_TRY(assign_units(context, step, objects, units, &head));
    KS_TRY(ks_gl_find_program(context, step, objects, units, &head.program));
    KS_TRY(cut_into_pieces(context, step, &head));

    const ks_gl_uniform *uniforms = head.program->uniforms;
    size_t words = 0;
    for (int i = 0; i < head.program->uniform_count; i++)
        words += (size_t)uniforms[i].components * uniforms[i].elements;
    if (context->gl->at_minimum)
        KS_TRY(check_minimum(context, step, &head, words));
    ks_gl_command *command = ks_alloc_zeroed(context, 1, sizeof head + words * sizeof(word));
    if (!command)
        return KS_ERROR_MEMORY;
    memcpy(command, &head, sizeof head);

    for (int i = 0; i < head.program->uniform_count; i++) {
        const ks_status status = resolve_uniform(context, step, &uniforms[i], command);
        if (status != KS_OK) {
            ks_free(command);
            return status;
        }
    }
    command->program->users++;
    *compiled = command;
    return KS_OK;
}

void ks_gl_release(ks_gl_command *command)
{
    if (command)
        command->program->users--;
    ks_free(command);
}

static void set_uniforms(const ks_gl_command *command)
{
    const PFNGLUNIFORM1FVPROC reals[] = {glUniform1fv, glUniform2fv, glUniform3fv, glUniform4fv};
    const PFNGLUNIFORM1IVPROC integers[] = {glUniform1iv, glUniform2iv, glUniform3iv, glUniform4iv};
    const PFNGLUNIFORM1UIVPROC naturals[] = {glUniform1uiv, glUniform2uiv, glUniform3uiv,
                                             glUniform4uiv};
    const word *values = command->values;
    for (int i = 0; i < command->program->uniform_count; i++) {
        const ks_gl_uniform *uniform = &command->program->uniforms[i];
        const int form = uniform->components - 1;
        if (uniform->base == GL_FLOAT)
            reals[form](uniform->location, uniform->elements, &values->real);
        else if (uniform->base == GL_INT)
            integers[form](uniform->location, uniform->elements, &values->integer);
        else
            naturals[form](uniform->location, uniform->elements, &values->natural);
        values += uniform->components * uniform->elements;
    }
}

/* Returns how many targets it attached. */
static int bind_slots(const ks_gl *gl, const ks_gl_command *command)
{
    int targets = 0;
    for (int i = 0; i < command->slot_count; i++) {
        const slot *bound = &command->slots[i];
        const GLuint name = bound->object->name;
        switch (command->uses[i].route) {
        case KS_VIA_SAMPLER:
            glActiveTexture(GL_TEXTURE0 + bound->unit);
            glBindTexture(GL_TEXTURE_2D, name);
            glBindSampler(bound->unit, gl->sampler);
            break;
        case KS_VIA_IMAGE:
            glBindImageTexture(bound->unit, name, 0, GL_FALSE, 0, bound->access, bound->format);
            break;
        case KS_VIA_STORAGE_BLOCK:
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, bound->unit, name);
            break;
        default:
            glFramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0 + targets++,
                                   GL_TEXTURE_2D, name, 0);
            break;
        }
    }
    return targets;
}

static void draw(const ks_gl *gl, const ks_gl_command *command)
{
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, gl->framebuffer);
    glBindVertexArray(gl->vertex_array);
    const int targets = bind_slots(gl, command);
    GLenum attachments[KS_TARGETS];
    for (int i = 0; i < targets; i++)
        attachments[i] = GL_COLOR_ATTACHMENT0 + i;
    glDrawBuffers(targets, attachments);
    const ks_region region = command->region;
    glViewportIndexedf(0, (float)region.x, (float)region.y, (float)region.width,
                       (float)region.height);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    /* A target left attached would limit the next draw to its size, and could feed back. */
    for (int i = 0; i < targets; i++)
        glFramebufferTexture2D(GL_DRAW_FRAMEBUFFER, attachments[i], GL_TEXTURE_2D, 0, 0);
}

/* The watchdog times a submission, which may hold many dispatches. */
static void count_work(ks_gl *gl, double work)
{
    if (gl->unflushed + work > LONGEST_PIECE)
        ks_gl_flush(gl);
    gl->unflushed += work;
}

static void dispatch(ks_gl *gl, const ks_gl_command *command)
{
    const int *groups = command->groups;
    const int *piece = command->piece;
    bind_slots(gl, command);
    glUniform3ui(command->program->group_count, groups[0], groups[1], groups[2]);
    for (int z = 0; z < groups[2]; z += piece[2]) {
        for (int y = 0; y < groups[1]; y += piece[1]) {
            for (int x = 0; x < groups[0]; x += piece[0]) {
                count_work(gl, command->work);
                glUniform3ui(command->program->first_group, x, y, z);
                glDispatchCompute(ks_min(piece[0], groups[0] - x), ks_min(piece[1], groups[1] - y),
                                  ks_min(piece[2], groups[2] - z));
            }
        }
    }
}

void ks_gl_execute(ks_context *context, const ks_gl_command *command)
{
    ks_gl_synchronise(context, command->uses, command->slot_count);
    glUseProgram(command->program->name);
    set_uniforms(command);
    if (command->draws) {
        count_work(context->gl, command->work);
        draw(context->gl, command);
    } else {
        dispatch(context->gl, command);
    }
}
