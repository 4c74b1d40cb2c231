// Stands before every shader. A shader declares its bindings by the names that its step gave them:
//
//     INPUT(source);
//     OUTPUT(result);
//     void main() { store(result, pixel, fetch(source, pixel)); }
//
// The engine defines the binding point and the type of each name, so a shader cannot touch what
// its step did not declare. It also defines name_BOUND and, for textures, name_CHANNELS and
// what those are: name_BANDS (all but alpha), name_COLOUR, and name_MEASURED (a channel, or -1).

#ifdef GROUP_X
#if SUBGROUP_SIZE > 1
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#endif

layout(local_size_x = GROUP_X, local_size_y = GROUP_Y, local_size_z = GROUP_Z) in;

// A long dispatch is issued in pieces, so that none nears the driver's watchdog. These stand for
// gl_WorkGroupID, gl_GlobalInvocationID and gl_NumWorkGroups over the whole of it.
uniform uvec3 ks_first_group;
uniform uvec3 ks_group_count;
#define GROUP_ID (gl_WorkGroupID + ks_first_group)
#define GLOBAL_ID (GROUP_ID * gl_WorkGroupSize + gl_LocalInvocationID)
#define GROUP_COUNT ks_group_count
#endif

#define INPUT(name) layout(binding = name##_BINDING) uniform name##_SAMPLER name
#define OUTPUT(name) \
    layout(binding = name##_BINDING, name##_FORMAT) restrict writeonly uniform name##_IMAGE name
#define UPDATE(name) layout(binding = name##_BINDING, name##_FORMAT) coherent uniform name##_IMAGE name
#define TARGET(name) layout(location = name##_BINDING) out name##_TEXEL name

// Each declares the array `element name[]`.
#define STORAGE_BLOCK(qualifiers, element, name) \
    layout(std430, binding = name##_BINDING) qualifiers buffer name##_block { element name[]; }
#define INPUT_BUFFER(element, name) STORAGE_BLOCK(restrict readonly, element, name)
#define OUTPUT_BUFFER(element, name) STORAGE_BLOCK(restrict writeonly, element, name)
#define UPDATE_BUFFER(element, name) STORAGE_BLOCK(coherent, element, name)

// Texels keep their values: a uvec4, an ivec4 or a vec4, as the image's type is. `pixel` must lie
// inside the texture. A store to an integer type neither rounds nor clamps.
#define fetch(name, pixel) name##_DECODE(texelFetch(name, pixel, 0))
#define fetch_clamped(name, pixel) fetch(name, clamp(pixel, ivec2(0), textureSize(name, 0) - 1))
#define fetch_updated(name, pixel) name##_DECODE(imageLoad(name, pixel))
#define store(name, pixel, texel) imageStore(name, pixel, name##_ENCODE(texel))
#define emit(name, texel) name = name##_ENCODE(texel)

// A caller's texture may hold its integers normalised.
#define decode_unorm8(texel) uvec4(round((texel) * 255.0))
#define decode_unorm16(texel) uvec4(round((texel) * 65535.0))
#define encode_unorm8(texel) (vec4(texel) / 255.0)
#define encode_unorm16(texel) (vec4(texel) / 65535.0)

#define NAN uintBitsToFloat(0x7fc00000u)
#define INFINITY uintBitsToFloat(0x7f800000u)

// By the bits, because a driver may assume that no float is NaN and fold isnan() away.
bool is_finite(float value)
{
    return (floatBitsToUint(value) & 0x7f800000u) != 0x7f800000u;
}

bool is_nan(float value)
{
    return (floatBitsToUint(value) & 0x7fffffffu) > 0x7f800000u;
}

bool inside(ivec2 pixel, ivec2 size)
{
    return all(lessThan(uvec2(pixel), uvec2(size)));
}

// Waits for the work group, and makes its writes to shared memory visible.
#define synchronise_shared() memoryBarrierShared(); barrier()
