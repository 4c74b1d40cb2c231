#include "tests/support/witness.h"

#include <math.h>

typedef struct conversion {
    ks_type from, to;
    int channels;
    double low, high;
} conversion;

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const conversion *c = params;
    inputs[0] =
        noise_image((ks_shape){size.width, size.height, c->channels, c->from}, c->low, c->high, 1);
    const double awkward[] = {NAN, INFINITY, -INFINITY, 0.5, 1.5, 2.5, -0.5};
    for (int x = 0; x < KS_COUNT(awkward) && size.width > KS_COUNT(awkward); x++)
        if (ks_type_is_float(c->from))
            set_sample(&inputs[0], x, 0, 0, awkward[x]);
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    (void)form;
    outputs[0] = ks_graph_convert(graph, inputs[0], ((const conversion *)params)->to);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const conversion *c = params;
    for (int y = 0; y < inputs->shape.height; y++)
        for (int x = 0; x < inputs->shape.width; x++)
            for (int i = 0; i < c->channels; i++)
                set_sample(expected, x, y, i, held_as(c->to, sample(inputs, x, y, i)));
}

#define CASE(from, to, channels, low, high)                                                  \
    {                                                                                        \
#from " to " #to, &(conversion){from, to, channels, low, high }, make_inputs, build, \
                                        oracle                                               \
    }

int main(void)
{
    const witness_case cases[] = {
        CASE(KS_F32, KS_U8, 3, -40, 300),   CASE(KS_F32, KS_I16, 1, -4e4, 4e4),
        CASE(KS_U8, KS_F32, 4, 0, 255),     CASE(KS_U16, KS_U8, 2, 0, 400),
        CASE(KS_I32, KS_U16, 1, -1e4, 1e5), CASE(KS_U32, KS_I32, 1, 0, 4e9),
        CASE(KS_U32, KS_U32, 1, 0, 4e9),    CASE(KS_I32, KS_I32, 1, -3e9, 3e9),
        CASE(KS_I8, KS_F64, 3, -128, 127),  CASE(KS_F64, KS_F32, 2, -1, 1),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}
