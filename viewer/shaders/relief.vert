#version 430 core
// A grid of triangles over a layer: an instance is a row of cells, each of six vertices. In the
// world, x runs right, y up and z towards the viewer, and the relief is about 1 across.

layout(binding = 1) uniform sampler2DArray values;

layout(location = 0) uniform bool is_scene; // else a surface
layout(location = 1) uniform int spacing;   // in texels
layout(location = 2) uniform vec2 range;
layout(location = 3) uniform mat3 turn;
layout(location = 4) uniform vec2 lens; // from the direction of a point to clip space
layout(location = 5) uniform vec2 shift;
layout(location = 7) uniform vec4 rig; // principal point, focal length or 0, disparity offset

const float EYE = 1.6;          // how far from the middle
const float FOCAL_LENGTH = 1.1; // of the scene's camera, in image widths
const float DEPTH_RATIO = 2.2;  // of the least disparity to the greatest
const float FARTHEST = 12.0;    // of a calibrated scene, in distances of its middle
const float TEAR = 0.025;       // of the range: a larger step within a triangle is an object's edge
const float PEAK_HEIGHT = 0.42;

out vec2 place;
out vec3 point;
out float level;

const ivec2 corners[6] = {ivec2(0, 0), ivec2(1, 0), ivec2(0, 1),
                          ivec2(1, 0), ivec2(1, 1), ivec2(0, 1)};

ivec2 texel_of(int corner)
{
    ivec2 cell = ivec2(gl_VertexID / 6, gl_InstanceID);
    return min((cell + corners[corner]) * spacing, textureSize(values, 0).xy - 1);
}

float level_at(int corner)
{
    return (texelFetch(values, ivec3(texel_of(corner), 0), 0).r - range.x) / (range.y - range.x);
}

// The disparity's inverse, as a share of that in the middle of the range.
float true_depth(float of_level)
{
    vec2 ends = max(range + rig.w, 1e-3);
    return mix(ends.x, ends.y, 0.45) / max(mix(range.x, range.y, of_level) + rig.w, 1e-6);
}

// Without a calibration the scale of depth is a choice, but planes stay planes.
vec3 scene_point(vec2 in_image)
{
    if (rig.z > 0.0)
        return vec3(rig.xy, rig.z) + vec3(in_image - rig.xy, -rig.z) * true_depth(level);
    float middle = mix(1.0, DEPTH_RATIO, 0.45);
    float depth = middle / mix(1.0, DEPTH_RATIO, clamp(level, 0.0, 1.0));
    return vec3(in_image * depth, FOCAL_LENGTH * (1.0 - depth));
}

void main()
{
    int corner = gl_VertexID % 6;
    int first = corner / 3 * 3;
    vec3 levels = vec3(level_at(first), level_at(first + 1), level_at(first + 2));
    level = levels[corner - first];
    vec2 size = vec2(textureSize(values, 0).xy);
    place = (vec2(texel_of(corner)) + 0.5) / size;
    vec2 in_image = (place - 0.5) * size / max(size.x, size.y) * vec2(1, -1);
    point = is_scene ? scene_point(in_image)
                     : vec3(in_image.x, (level - 0.3) * PEAK_HEIGHT, -in_image.y);

    vec3 seen = turn * point - vec3(0, 0, EYE);
    const float near = 0.1;
    gl_Position = vec4(seen.xy * lens - shift * seen.z, -seen.z - 2.0 * near, -seen.z);

    vec3 steps = abs(levels - levels.yzx);
    float tear = TEAR * sqrt(float(spacing));
    // NaN is told by its bits, because a driver may fold isnan() away.
    bool unknown = any(greaterThan(floatBitsToUint(levels) & 0x7fffffffu, uvec3(0x7f800000u)));
    bool too_far = rig.z > 0.0 && true_depth(min(levels.x, min(levels.y, levels.z))) > FARTHEST;
    if (unknown || (is_scene && (too_far || any(greaterThan(steps, vec3(tear))))))
        gl_Position = vec4(2, 2, 2, 1);
}
