/* A correlation surface to look at. The engine searches its own as it comes out of the transform
 * and never stores it, so this one is made from small grey copies:
 *
 *     r = ifft(w M conj(R) / |M conj(R)|)
 *
 * with a Gaussian w that makes a perfect match a smooth peak of height 1. */
#include "viewer/modes/register/correlation.h"

#include <kasane/fft.h>
#include <kasane/warp.h>

#include <complex.h>
#include <math.h>
#include <string.h>

enum {
    LARGEST_SIDE = 192,
    MAX_TAPS = 4, /* along each side of a bin */
};

#define PEAK_WIDTH 1.2f /* a standard deviation, in pixels */

typedef struct scratch {
    ks_image greys[2], turned, spectra[2];
} scratch;

static ks_status bin_to_grey(invocation *call, const layer *source, int bin, ks_image *grey)
{
    const ks_shape shape = shape_of_layer(source);
    const int width = (shape.width + bin - 1) / bin;
    const int height = (shape.height + bin - 1) / bin;
    KS_TRY(ks_image_create(call->context, (ks_shape){width, height, 1, KS_F32}, grey));
    memset(grey->data, 0, (size_t)grey->stride * height);
    const int chosen = shape.channels > 1 ? shape.meaning.measured : 0;
    const int first = chosen ? chosen - 1 : 0;
    const int end = chosen ? chosen : ks_shape_visible_bands(shape);
    const int taps = bin < MAX_TAPS ? bin : MAX_TAPS;
    for (int j = 0; j < height * taps; j++) {
        float *sums = ks_image_row(grey, j / taps);
        const int y = j * bin / taps < shape.height ? j * bin / taps : shape.height - 1;
        for (int i = 0; i < width * taps; i++) {
            const int x = i * bin / taps < shape.width ? i * bin / taps : shape.width - 1;
            for (int c = first; c < end; c++)
                sums[i / taps] += sample_at(source, x, y, c);
        }
    }
    return KS_OK;
}

static float hann(int index, int length)
{
    return 0.5f - 0.5f * cosf(2 * (float)M_PI * (index + 0.5f) / length);
}

/* Takes off the mean, which missing pixels then equal, and fades the edges. */
static void taper(const ks_image *grey)
{
    const int width = grey->shape.width;
    const int count = width * grey->shape.height;
    float *values = grey->data;
    double sum = 0;
    int known = 0;
    for (int i = 0; i < count; i++) {
        sum += isfinite(values[i]) ? values[i] : 0;
        known += isfinite(values[i]);
    }
    for (int i = 0; i < count; i++) {
        const float window = hann(i % width, width) * hann(i / width, grey->shape.height);
        values[i] = isfinite(values[i]) ? (float)(values[i] - sum / known) * window : 0;
    }
}

/* Leaves the weighted phase in `moving`, with a ramp that moves no shift to the middle. */
static void cross_phase(const ks_image *reference, const ks_image *moving, int width)
{
    const int height = moving->shape.height;
    const int middle[2] = {width / 2, height / 2};
    const float pi = (float)M_PI;
    for (int y = 0; y < height; y++) {
        const float complex *from = ks_image_row(reference, y);
        float complex *to = ks_image_row(moving, y);
        for (int x = 0; x < moving->shape.width; x++) {
            const float u = (float)x / width;
            const float v = (float)(y > middle[1] ? y - height : y) / height;
            const float spread = 2 * pi * PEAK_WIDTH * PEAK_WIDTH;
            const float weight = spread * expf(-pi * spread * (u * u + v * v));
            const float complex product = to[x] * conjf(from[x]);
            to[x] = product / (cabsf(product) + 1e-30f) * weight *
                    cexpf(-2 * pi * I * (u * middle[0] + v * middle[1]));
        }
    }
}

/* The matrix between the binned images that leaves the reference's centre where it is. */
static void without_shift(const ks_registration *motion, int bin, double m[9])
{
    ks_registration_matrix(motion, m);
    for (int i = 0; i < 3; i++) {
        m[i] -= motion->dx * m[6 + i];
        m[3 + i] -= motion->dy * m[6 + i];
    }
    for (int i = 0; i < 2; i++) {
        m[3 * i + 2] /= bin;
        m[6 + i] *= bin;
    }
}

static ks_status make_surface(invocation *call, const layer *const images[2],
                              const ks_registration *motion, scratch *held)
{
    ks_context *context = call->context;
    const int side = (int)fmax(images[0]->shape.width, images[0]->shape.height);
    const int bin = (side + LARGEST_SIDE - 1) / LARGEST_SIDE;
    for (int i = 0; i < 2; i++)
        KS_TRY(bin_to_grey(call, images[i], bin, &held->greys[i]));
    const ks_shape shape = held->greys[0].shape;
    double turning[9];
    without_shift(motion, bin, turning);
    KS_TRY(ks_image_create(context, shape, &held->turned));
    KS_TRY(ks_warp_perspective(context, &held->greys[1], turning, &held->turned, NULL));
    for (int i = 0; i < 2; i++) {
        const ks_image *grey = i ? &held->turned : &held->greys[0];
        taper(grey);
        KS_TRY(ks_image_create(context, ks_rfft_shape(shape), &held->spectra[i]));
        KS_TRY(ks_rfft(context, grey, &held->spectra[i]));
    }
    cross_phase(&held->spectra[0], &held->spectra[1], shape.width);
    return ks_irfft(context, &held->spectra[1], &held->turned);
}

ks_status correlate(invocation *call, const layer *reference, const layer *moving,
                    const ks_registration *motion, layer *surface)
{
    scratch held = {0};
    ks_status status = make_surface(call, (const layer *[]){reference, moving}, motion, &held);
    if (status == KS_OK)
        status = fill_layer(call, surface, &held.turned);
    if (status == KS_OK) {
        describe_bands(surface, NULL);
        set_limits(surface, (span){0, 1});
    }
    ks_image_destroy(&held.turned);
    for (int i = 0; i < 2; i++) {
        ks_image_destroy(&held.greys[i]);
        ks_image_destroy(&held.spectra[i]);
    }
    return status;
}
