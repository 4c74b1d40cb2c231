// Squares of neighbouring pixels, for resampling.

// Of the first channel, in one fetch: the pixels at (0, 1), (1, 1), (1, 0) and (0, 0) from the
// corner. One beyond the texture has no meaning.
#define gather(image, corner) textureGather(image, vec2((corner) + 1) / vec2(textureSize(image, 0)))

// Runs a statement for each `texel` of a square, at column i and row j from the pixel `first`.
// Beyond the image its edge repeats. Fetches set the pace, so a grey image gives four in each.
#define EACH_TAP(image, first, side, statement)                                      \
    if (image##_CHANNELS == 1 && side > 1 && inside(first, textureSize(image, 0)) && \
        inside(first + side - 1, textureSize(image, 0))) {                           \
        for (int square = 0; square < side * side / 4; square++) {                   \
            ivec2 corner = 2 * ivec2(square & 1, square >> 1);                       \
            vec4 four = vec4(image##_DECODE(gather(image, first + corner))).wzxy;    \
            for (int n = 0; n < 4; n++) {                                            \
                int i = corner.x + (n & 1);                                          \
                int j = corner.y + (n >> 1);                                         \
                vec4 texel = vec4(four[n], 0.0, 0.0, 1.0);                           \
                statement;                                                           \
            }                                                                        \
        }                                                                            \
    } else {                                                                         \
        for (int j = 0; j < side; j++) {                                             \
            for (int i = 0; i < side; i++) {                                         \
                vec4 texel = vec4(fetch_clamped(image, first + ivec2(i, j)));        \
                statement;                                                           \
            }                                                                        \
        }                                                                            \
    }
