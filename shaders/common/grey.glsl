// One channel, Rec. 601 luma or the mean of the bands, or NaN where the pixel is missing: the same
// bits as ks_load_grey().

float grey_of(vec4 texel, int channels, int bands, bool colour, int measured)
{
    precise float grey = texel[max(measured, 0)];
    if (measured < 0 && colour) {
        grey = texel.g + (0.299 * (texel.r - texel.g) + 0.114 * (texel.b - texel.g));
    } else if (measured < 0 && bands > 1) {
        for (int band = 1; band < bands; band++)
            grey += texel[band];
        grey *= bands == 2 ? 0.5 : bands == 3 ? 0.33333334 : 0.25;
    }
    bool transparent = bands < channels && texel[channels - 1] == 0.0;
    return is_finite(grey) && !transparent ? grey : NAN;
}

#define fetch_grey(image, pixel) \
    grey_of(vec4(fetch(image, pixel)), image##_CHANNELS, image##_BANDS, image##_COLOUR == 1, \
            image##_MEASURED)
#define fetch_masked_grey(image, mask, pixel) \
    (fetch(mask, pixel).r != 0u ? fetch_grey(image, pixel) : NAN)
