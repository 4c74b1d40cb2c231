/* The stages of phase-only correlation: spectra, and the peaks of their product's inverse. */
#include "ops/register/stages.h"

static void spectrum_on_gl(ks_gl_pass *pass)
{
    const ks_spectrum_params *params = pass->params;
    const ks_fft_axis *x = &params->axes[0];
    const ks_fft_axis *y = &params->axes[1];
    const int count = params->planes.count;
    const int rows = ks_spectrum_rows(y);
    const int pairs = ks_fft_lines_per_group(y->length, x->length / 2, KS_REGISTER_SHARED_SAMPLES);
    const int lines = ks_fft_lines_per_group(x->length, rows, KS_REGISTER_SHARED_SAMPLES);
    const int groups = ks_divide_up(x->length, 2 * pairs);
    const ks_resource strips =
        ks_gl_buffer(pass, "strips", sizeof(ks_complex) * count * rows * x->length);
    const ks_resource energies = ks_gl_buffer(pass, "energies", sizeof(float) * count * groups);
    const ks_step columns = {
        .name = "window, columns",
        .compute = "register/spectrum_columns.comp",
        .bindings = {{"source", pass->inputs[0], KS_READ},
                     {"roots", pass->inputs[2], KS_READ},
                     {"strips", strips, KS_WRITE},
                     {"energies", energies, KS_WRITE}},
        .defines = {KS_FFT_DEFINES(y, pairs), {"WIDTH", x->length}, {"ROWS", rows}},
        .uniforms = {KS_PLANES_UNIFORM("planes", params->planes),
                     KS_PAIR_UNIFORM("taper", params->taper),
                     KS_UNIFORM("compress", params->compress)},
        .group = {KS_FFT_GROUP},
        .invocations = {groups * KS_FFT_GROUP, count},
    };
    const ks_step finish = {
        .name = "rows, normalise",
        .compute = "register/spectrum_rows.comp",
        .bindings = {{"strips", strips, KS_READ},
                     {"energies", energies, KS_READ},
                     {"roots", pass->inputs[1], KS_READ},
                     {"y_roots", pass->outputs[0].id ? pass->inputs[2] : KS_NO_RESOURCE, KS_READ},
                     {"phase", pass->outputs[0], KS_WRITE},
                     {"amplitude", pass->outputs[1], KS_WRITE}},
        .defines = {KS_FFT_DEFINES(x, lines), {"ROWS", rows}, {"ENERGIES", groups}},
        .uniforms = {KS_UNIFORM("power_floor", params->floor)},
        .group = {KS_FFT_GROUP},
        .invocations = {ks_divide_up(rows, lines) * KS_FFT_GROUP, count},
    };
    ks_gl_add_step(pass, &columns);
    ks_gl_add_step(pass, &finish);
}

static const ks_kernel spectrum_kernel = {
    .name = "spectrum",
    .inputs = {{"planes", KS_FLOATS}, {"x table", KS_FLOATS}, {"y table", KS_FLOATS}},
    .outputs = {{"phase", KS_FLOATS, true}, {"amplitude", KS_FLOATS, true}},
    .params_size = sizeof(ks_spectrum_params),
    .cpu = KS_CPU_VARIANTS(spectrum),
    .gl = spectrum_on_gl,
};

/* Room for the CPU's strips at the widest vector. On OpenGL the planes are packed: [v][u]. */
static size_t phase_bytes(const ks_fft_axis axes[2])
{
    const size_t lanes = KS_ALIGNMENT / sizeof(float);
    return sizeof(ks_complex) * (ks_round_up(axes[0].length, 2 * lanes) + 1) *
           ks_round_up(ks_spectrum_rows(&axes[1]), lanes);
}

ks_resource ks_stage_spectrum(ks_graph *graph, const char *label, ks_resource planes,
                              ks_spectrum_form form, const ks_spectrum_params *params)
{
    ks_pass pass = {
        .kernel = &spectrum_kernel,
        .label = label,
        .inputs = {planes, ks_graph_roots(graph, params->axes[0].length),
                   ks_graph_roots(graph, params->axes[1].length)},
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->planes) * KS_SPECTRUM_NANOSECONDS,
    };
    pass.outputs[form] =
        form == KS_PHASE
            ? ks_graph_records(graph, "phase", phase_bytes(params->axes), params->planes.count)
            : ks_graph_image(graph, "amplitude",
                             ks_planes_shape(ks_amplitude_planes(params->axes, params->planes)));
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[form];
}

/* Each of a layer's `groups` has found its own highest. */
static void merge_peaks(ks_gl_pass *pass, ks_resource found, int groups)
{
    const ks_correlate_params *params = pass->params;
    const ks_step merge = {
        .name = "merge peaks",
        .compute = "register/correlate_merge.comp",
        .bindings = {{"found", found, KS_READ}, {"peaks", pass->outputs[0], KS_WRITE}},
        .uniforms = {KS_UNIFORM("found_count", groups * KS_PEAKS),
                     KS_UNIFORM("sample_count", params->axes[0].length * params->axes[1].length)},
        .group = {KS_FFT_GROUP},
        .invocations = {KS_FFT_GROUP, params->layers},
    };
    ks_gl_add_step(pass, &merge);
}

static void correlate_on_gl(ks_gl_pass *pass)
{
    const ks_correlate_params *params = pass->params;
    const ks_fft_axis *x = &params->axes[0];
    const ks_fft_axis *y = &params->axes[1];
    const int layers = params->layers;
    const int rows = ks_spectrum_rows(y);
    const int lines = ks_fft_lines_per_group(x->length, rows, KS_REGISTER_SHARED_SAMPLES);
    const int pairs =
        ks_fft_lines_per_group(y->length, x->length / 2 + 1, KS_REGISTER_SHARED_SAMPLES);
    const int groups = ks_divide_up(x->length, 2 * pairs - 2);
    const ks_resource strips =
        ks_gl_buffer(pass, "strips", sizeof(ks_complex) * layers * rows * x->length);
    const ks_resource found =
        ks_gl_buffer(pass, "found", sizeof(ks_peak[KS_PEAKS]) * layers * groups);
    const ks_step multiply = {
        .name = "multiply, rows",
        .compute = "register/correlate_rows.comp",
        .bindings = {{"reference", pass->inputs[0], KS_READ},
                     {"moving", pass->inputs[1], KS_READ},
                     {"roots", pass->inputs[2], KS_READ},
                     {"strips", strips, KS_WRITE}},
        .defines = {KS_FFT_DEFINES(x, lines), {"ROWS", rows}},
        .uniforms = {KS_UNIFORM("pairs", params->pairs)},
        .group = {KS_FFT_GROUP},
        .invocations = {ks_divide_up(rows, lines) * KS_FFT_GROUP, layers},
    };
    const ks_step search = {
        .name = "columns, peaks",
        .compute = "register/correlate_columns.comp",
        .bindings = {{"strips", strips, KS_READ},
                     {"roots", pass->inputs[3], KS_READ},
                     {"found", found, KS_WRITE}},
        .defines = {KS_FFT_DEFINES(y, pairs), {"WIDTH", x->length}, {"ROWS", rows}},
        .uniforms = {KS_PAIR_UNIFORM("least", params->range.least),
                     KS_PAIR_UNIFORM("most", params->range.most)},
        .group = {KS_FFT_GROUP},
        .invocations = {groups * KS_FFT_GROUP, layers},
    };
    ks_gl_add_step(pass, &multiply);
    ks_gl_add_step(pass, &search);
    merge_peaks(pass, found, groups);
}

static const ks_kernel correlate_kernel = {
    .name = "correlate",
    .inputs = {{"reference", KS_FLOATS},
               {"moving", KS_FLOATS},
               {"x table", KS_FLOATS},
               {"y table", KS_FLOATS}},
    .outputs = {{"peaks", KS_FLOATS}},
    .params_size = sizeof(ks_correlate_params),
    .cpu = KS_CPU_VARIANTS(correlate),
    .gl = correlate_on_gl,
};

ks_resource ks_stage_correlate(ks_graph *graph, const char *label, ks_resource reference,
                               ks_resource moving, const ks_correlate_params *params)
{
    const int width = params->axes[0].length;
    const int height = params->axes[1].length;
    const ks_pass pass = {
        .kernel = &correlate_kernel,
        .label = label,
        .inputs = {reference, moving, ks_graph_roots(graph, width), ks_graph_roots(graph, height)},
        .outputs = {ks_graph_records(graph, "peaks", sizeof(ks_peak[KS_PEAKS]), params->layers)},
        .params = params,
        .cpu_nanoseconds = KS_SPECTRUM_NANOSECONDS * width * height * params->layers,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}
