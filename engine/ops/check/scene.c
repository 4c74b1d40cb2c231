/* A synthetic scene: value noise summed over octaves, which has the falling spectrum of a
 * photograph and needs no file. */
#include <kasane/check.h>
#include <kasane/extend.h>

enum {
    OCTAVES = 7
};

static float lattice(int x, int y, int salt)
{
    uint32_t bits =
        (uint32_t)x * 0x9e3779b1u ^ (uint32_t)y * 0x85ebca77u ^ (uint32_t)salt * 0xc2b2ae3du;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 12) * 0x297a2d39u;
    return (float)(bits >> 8) * 0x1p-24f;
}

static float mix(float from, float to, float amount)
{
    return from + (to - from) * amount;
}

/* In 0..1. */
static float scene_at(int x, int y, int channel)
{
    float sum = 0;
    float weights = 0;
    for (int octave = 0; octave < OCTAVES; octave++) {
        const int cell = 1 << octave;
        const int column = x >> octave;
        const int row = y >> octave;
        const int salt = octave == OCTAVES - 1 ? OCTAVES + channel : octave;
        const float across = (float)(x & (cell - 1)) / (float)cell;
        const float down = (float)(y & (cell - 1)) / (float)cell;
        const float top = mix(lattice(column, row, salt), lattice(column + 1, row, salt), across);
        const float bottom =
            mix(lattice(column, row + 1, salt), lattice(column + 1, row + 1, salt), across);
        const float weight = (float)(octave + 1);
        sum += weight * mix(top, bottom, down);
        weights += weight;
    }
    return sum / weights;
}

ks_status ks_test_scene(ks_context *context, int x, int y, const ks_image *image)
{
    const ks_shape shape = image->shape;
    ks_image line;
    KS_TRY(ks_image_create(context, (ks_shape){shape.width, 1, shape.channels, KS_F32}, &line));
    const float white = shape.type == KS_U16 ? UINT16_MAX : UINT8_MAX;
    ks_status status = KS_OK;
    for (int row = 0; status == KS_OK && row < shape.height; row++) {
        float *samples = line.data;
        for (int channel = 0; channel < shape.channels; channel++)
            for (int i = 0; i < shape.width; i++)
                samples[i * shape.channels + channel] = white * scene_at(x + i, y + row, channel);
        const ks_image target = ks_image_crop(image, 0, row, shape.width, 1);
        status = ks_image_convert(context, &line, &target);
    }
    ks_image_destroy(&line);
    return status;
}
