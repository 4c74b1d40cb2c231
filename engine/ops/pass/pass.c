/* The user's own compute shader, as a kernel that has no CPU function. */
#include "core/text_file.h"
#include "graph/gl_pass.h"

#include <kasane/pass.h>

#include <string.h>

enum {
    MOST_SOURCE_BYTES = 1 << 20
};

_Static_assert(KS_SHADER_MAX_INPUTS <= KS_MAX_PORTS && KS_SHADER_MAX_UNIFORMS <= KS_MAX_UNIFORMS &&
                   KS_SHADER_MAX_INPUTS + KS_SHADER_MAX_OUTPUTS <= KS_MAX_BINDINGS,
               "a step holds all that a user's pass can name");

typedef struct shader_params {
    ks_shader_pass described;
    char text[];
} shader_params;

static void shader_on_gl(ks_gl_pass *pass)
{
    const shader_params *params = pass->params;
    const ks_shader_pass *described = &params->described;
    ks_step step = {
        .name = "shader",
        .compute = described->path,
        .text = params->text,
        KS_FOR_EACH_PIXEL(pass->outputs[0].shape),
    };
    if (described->group[0])
        memcpy(step.group, described->group, sizeof described->group);

    ks_binding *binding = step.bindings;
    for (int i = 0; i < KS_SHADER_MAX_INPUTS && pass->inputs[i].id; i++)
        *binding++ = (ks_binding){described->inputs[i].name, pass->inputs[i], KS_READ};
    for (int i = 0; i < KS_SHADER_MAX_OUTPUTS && described->outputs[i].name; i++) {
        const ks_shader_output *output = &described->outputs[i];
        /* The plan drops an output that nothing reads, but the shader still writes it. */
        const ks_resource target = pass->outputs[i].id
                                       ? pass->outputs[i]
                                       : ks_gl_texture(pass, output->name, output->shape);
        *binding++ = (ks_binding){output->name, target, KS_WRITE};
    }
    for (int i = 0; i < KS_SHADER_MAX_UNIFORMS && described->uniforms[i].name; i++) {
        const ks_shader_uniform *uniform = &described->uniforms[i];
        step.uniforms[i] = (ks_uniform){uniform->name, uniform->values, KS_SHADER_MAX_VALUES};
    }
    ks_gl_add_step(pass, &step);
}

#define ANY                                    \
    {                                          \
        "image", KS_ANY_TYPE, .optional = true \
    }

static const ks_kernel kernel = {
    .name = "shader",
    .inputs = {ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY},
    .outputs = {{"image", KS_ANY_TYPE}, ANY, ANY, ANY},
    .gl = shader_on_gl,
};

/* Editors and validators want a #version line, but the engine has written one already. */
static void comment_out_version(char *text)
{
    char *directive = strstr(text, "#version");
    if (directive)
        directive[0] = directive[1] = '/';
}

static ks_status add_with_source(ks_graph *graph, ks_pass *pass, const ks_shader_pass *described)
{
    ks_context *context = ks_graph_context(graph);
    char *text;
    KS_TRY(ks_read_text(context, described->path, MOST_SOURCE_BYTES, &text));
    const size_t text_bytes = strlen(text) + 1;
    pass->params_size = sizeof(shader_params) + text_bytes;
    shader_params *params = ks_alloc(context, 1, pass->params_size);
    const ks_status status = params ? KS_OK : KS_ERROR_MEMORY;
    if (params) {
        params->described = *described;
        comment_out_version(memcpy(params->text, text, text_bytes));
        pass->params = params;
        ks_graph_add_pass(graph, pass);
    }
    ks_free(params);
    ks_free(text);
    return status;
}

static ks_status connect_ports(ks_graph *graph, ks_pass *pass, const ks_shader_pass *described)
{
    ks_context *context = ks_graph_context(graph);
    const int *group = described->group;
    if (!described->path || !described->outputs[0].name)
        return ks_fail(context, KS_ERROR_ARGUMENT, "a shader pass needs a path and an output");
    if ((group[0] || group[1]) && (group[0] < 1 || group[1] < 1))
        return ks_fail(context, KS_ERROR_ARGUMENT, "a work group of %dx%d is empty", group[0],
                       group[1]);
    for (int i = 0; i < KS_SHADER_MAX_INPUTS && described->inputs[i].name; i++) {
        pass->inputs[i] = described->inputs[i].resource;
        if (!pass->inputs[i].id)
            return ks_fail(context, KS_ERROR_ARGUMENT, "the input '%s' of %s has no resource",
                           described->inputs[i].name, described->path);
    }
    for (int i = 0; i < KS_SHADER_MAX_OUTPUTS && described->outputs[i].name; i++)
        pass->outputs[i] =
            ks_graph_image(graph, described->outputs[i].name, described->outputs[i].shape);
    return KS_OK;
}

ks_resource ks_graph_shader(ks_graph *graph, const ks_shader_pass *pass, ks_resource outputs[])
{
    ks_pass added = {&kernel, pass->path};
    const bool sound = ks_graph_check(graph, connect_ports(graph, &added, pass)) &&
                       ks_graph_check(graph, add_with_source(graph, &added, pass));
    for (int i = 0; outputs && i < KS_SHADER_MAX_OUTPUTS && pass->outputs[i].name; i++)
        outputs[i] = sound ? added.outputs[i] : KS_NO_RESOURCE;
    return sound ? added.outputs[0] : KS_NO_RESOURCE;
}
