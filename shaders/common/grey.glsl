// Rec. 601 luma, or NaN where the pixel is missing: the same bits as ks_load_grey().

float grey_of(vec4 texel, int channels)
{
    precise float grey = texel.r;
    if (channels >= 3)
        grey = texel.g + (0.299 * (texel.r - texel.g) + 0.114 * (texel.b - texel.g));
    bool transparent = (channels == 2 && texel.g == 0.0) || (channels == 4 && texel.a == 0.0);
    return is_finite(grey) && !transparent ? grey : NAN;
}

#define fetch_grey(image, pixel) grey_of(vec4(fetch(image, pixel)), image##_CHANNELS)
#define fetch_masked_grey(image, mask, pixel) \
    (fetch(mask, pixel).r != 0u ? fetch_grey(image, pixel) : NAN)
