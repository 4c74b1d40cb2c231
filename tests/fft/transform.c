#include "tests/oracles/fft.h"
#include "tests/support/witness.h"

#include <kasane/fft.h>

#include <stdlib.h>

typedef struct transform {
    bool real, inverse;
    ks_type type;
} transform;

/* A real inverse gets a spectrum that no real image has, and a second input that gives the width.
 */
static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const transform *kind = params;
    const ks_shape image = {size.width, size.height, kind->real ? 1 : 2, kind->type};
    const bool from_half = kind->real && kind->inverse;
    inputs[0] = noise_image(from_half ? ks_rfft_shape(image) : image, -100, 100, 1);
    inputs[1] = test_image((ks_shape){size.width, 1, 1, KS_U8});
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    (void)form;
    const transform *kind = params;
    if (!kind->real)
        outputs[0] = (kind->inverse ? ks_graph_ifft : ks_graph_fft)(graph, inputs[0]);
    else if (kind->inverse)
        outputs[0] = ks_graph_irfft(graph, inputs[0], inputs[1].shape.width);
    else
        outputs[0] = ks_graph_rfft(graph, inputs[0]);
}

/* Columns that half a spectrum leaves out are the conjugates of their mirror images. */
static double complex value_at(const ks_image *image, int x, int y, int width)
{
    const int height = image->shape.height;
    if (x >= image->shape.width)
        return conj(value_at(image, width - x, (height - y) % height, width));
    return sample(image, x, y, 0) + I * (image->shape.channels == 2 ? sample(image, x, y, 1) : 0);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const transform *kind = params;
    const int width = inputs[1].shape.width;
    const int height = inputs[0].shape.height;
    double complex *values = malloc(sizeof *values * width * height);
    if (!values)
        abort();
    for (int i = 0; i < width * height; i++)
        values[i] = value_at(inputs, i % width, i / width, width);
    dft_2d(values, width, height, kind->inverse ? 1 : -1);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < expected->shape.width; x++) {
            const double complex value =
                values[y * width + x] / (kind->inverse ? width * height : 1);
            set_sample(expected, x, y, 0, creal(value));
            if (expected->shape.channels == 2)
                set_sample(expected, x, y, 1, cimag(value));
        }
    }
    free(values);
}

/* Between them the sizes have every radix as a first and as a later stage, teams of two and four,
 * convolutions, the longest lines of a work group, and lines that it takes in two steps. */
#define CASE(name, real, inverse, type, ...)                                 \
    {                                                                        \
        name, &(transform){real, inverse, type}, make_inputs, build, oracle, \
            .tolerances = {{.relative = 2e-6}}, .sizes = {                   \
                {1, 1},                                                      \
                __VA_ARGS__                                                  \
            }                                                                \
    }

int main(void)
{
    const witness_case cases[] = {
        CASE("rfft", true, false, KS_F32, {3, 5}, {64, 1}, {1, 37}, {257, 131}, {210, 98},
             {512, 256}, {4200, 2}),
        CASE("irfft", true, true, KS_F32, {3, 5}, {64, 1}, {1, 37}, {36, 100}, {2053, 2}),
        CASE("fft", false, false, KS_F32, {2, 7}, {45, 128}, {37, 131}, {3, 1200}, {1024, 60},
             {3, 2400}, {2187, 2}, {4096, 1}, {5, 2048}),
        CASE("ifft", false, true, KS_F32, {2, 7}, {45, 128}, {2, 521}, {2, 1031}, {2039, 2}),
        CASE("rfft of integers", true, false, KS_I16, {3, 5}, {70, 9}),
        CASE("fft of bytes", false, false, KS_U8, {37, 6}),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}
