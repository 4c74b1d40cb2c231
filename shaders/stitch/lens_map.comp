// Where each pixel of a corrected tile lies in the camera's: see cpu_ref/stitch/correct.h.

OUTPUT(map);

uniform vec2 origin;
uniform vec2 turn;
uniform vec2 centre;
uniform float distortion;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(map)))
        return;
    vec2 at = origin + vec2(pixel);
    vec2 turned = mat2(turn.x, turn.y, -turn.y, turn.x) * at;
    store(map, pixel, vec4(centre + (1.0 + distortion * dot(at, at)) * turned, 0.0, 0.0));
}
