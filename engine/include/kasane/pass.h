/* A pass of your own, from a compute shader in a file:
 *
 *     INPUT(source);
 *     OUTPUT(result);
 *     uniform float gain;
 *
 *     void main()
 *     {
 *         ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
 *         if (inside(pixel, imageSize(result)))
 *             store(result, pixel, gain * vec4(fetch(source, pixel)));
 *     }
 *
 * The engine supplies the version (430 core), the work group's size, each name's binding and type,
 * and the barriers. A texel is a uvec4, an ivec4 or a vec4, as its image's type is, and keeps its
 * value: 8-bit samples are 0 to 255. fetch_clamped() repeats the edge. A store to an integer type
 * neither rounds nor clamps.
 *
 * A graph that needs such a pass runs on OpenGL, and fails on KS_DEVICE_CPU. For a filter that
 * runs on both, see <kasane/program.h>. */
#ifndef KASANE_PASS_H
#define KASANE_PASS_H

#include <kasane/graph.h>

#define KS_SHADER_MAX_INPUTS 8
#define KS_SHADER_MAX_OUTPUTS 4
#define KS_SHADER_MAX_UNIFORMS 12
#define KS_SHADER_MAX_VALUES 32

typedef struct ks_shader_input {
    const char *name;
    ks_resource resource; /* its mask is not passed on */
} ks_shader_input;

typedef struct ks_shader_output {
    const char *name;
    ks_shape shape;
} ks_shader_output;

/* Of type float, int, uint or bool: a scalar, a vector or an array. Values left out are 0. */
typedef struct ks_shader_uniform {
    const char *name;
    double values[KS_SHADER_MAX_VALUES];
} ks_shader_uniform;

/* Each list ends at its first entry without a name. The path and the names are borrowed for the
 * graph's life. There is an invocation for each pixel of the first output, in whole work groups. */
typedef struct ks_shader_pass {
    const char *path;
    ks_shader_input inputs[KS_SHADER_MAX_INPUTS];
    ks_shader_output outputs[KS_SHADER_MAX_OUTPUTS];
    ks_shader_uniform uniforms[KS_SHADER_MAX_UNIFORMS];
    int group[2]; /* GROUP_X and GROUP_Y in the shader; 32 by 8 if left out */
} ks_shader_pass;

/* Reads the file now, and compiles it when the graph is planned. Returns the first output, and
 * puts every one into `outputs` unless that is NULL. */
KS_API ks_resource ks_graph_shader(ks_graph *graph, const ks_shader_pass *pass,
                                   ks_resource outputs[]);

#endif
