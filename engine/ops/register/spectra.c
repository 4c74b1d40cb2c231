/* The stages of phase-only correlation: spectra, and the peaks of their product's inverse. */
#include "ops/register/stages.h"

/* A radix of 8, since these jobs are too small to fill a GPU with fewer invocations. Across long
 * lines the work group shrinks, until it has the registers and the shared memory for its
 * reductions. */
ks_fft_lines ks_register_lines(const ks_gl_pass *pass, int length, bool across, int available,
                               size_t reduced_bytes)
{
    const ks_fft_work_size size = {length, 8, across, available, KS_REGISTER_SHARED_SAMPLES};
    ks_fft_lines lines = ks_fft_plan_lines(pass, size);
    if (across)
        lines.invocations = ks_min(lines.invocations, 256);
    const size_t left =
        KS_SHARED_BYTES - sizeof(ks_complex) * ks_round_up((size_t)length * lines.per_group, 16);
    const int spare = 4; /* for alignment, and for a flag */
    while ((lines.invocations / pass->subgroup_size + spare) * reduced_bytes > left)
        lines.invocations /= 2;
    return lines;
}

static int planes_of_both(const ks_gl_pass *pass)
{
    const ks_spectrum_params *params = pass->params;
    const ks_spectrum_params *other = ks_other_params(pass);
    return params->planes.count + (pass->next ? other->planes.count : 0);
}

/* On OpenGL a phase is left as strips, which the correlation finishes. */
static ks_resource strips_for(ks_gl_pass *pass)
{
    const ks_spectrum_params *params = pass->params;
    const size_t bytes =
        ks_strips_bytes(params->axes[0].length, ks_spectrum_rows(&params->axes[1]));
    return pass->outputs[KS_PHASE].id ? pass->outputs[KS_PHASE]
                                      : ks_gl_buffer(pass, "strips", bytes * params->planes.count);
}

static void transform_columns(ks_gl_pass *pass, const ks_resource strips[2])
{
    const ks_spectrum_params *params = pass->params;
    const ks_spectrum_params *other = ks_other_params(pass);
    const int width = params->axes[0].length;
    const ks_fft_lines pairs =
        ks_register_lines(pass, params->axes[1].length, true, width / 2, sizeof(float));
    const ks_step step = {
        .name = "window, columns",
        .compute = "register/spectrum_columns.comp",
        .bindings = {{"source", pass->inputs[0], KS_READ},
                     {"other_source", KS_OTHER_SIDE(pass, inputs[0]), KS_READ},
                     {"strips", strips[0], KS_WRITE},
                     {"other_strips", strips[1], KS_WRITE}},
        .defines = {{"SIDES", ks_sides(pass)}},
        .uniforms = {KS_UNIFORM("first_planes", params->planes.count),
                     KS_UNIFORM("planes", KS_PLANES_VALUES(params->planes),
                                KS_PLANES_VALUES(other->planes)),
                     KS_UNIFORM("tapers", params->taper[0], params->taper[1], other->taper[0],
                                other->taper[1]),
                     KS_UNIFORM("width", width), KS_UNIFORM("compress", params->compress),
                     KS_UNIFORM("power_floor", params->floor)},
        .invocations = {ks_divide_up(width / 2, pairs.per_group), 1, planes_of_both(pass)},
    };
    ks_fft_add_step(pass, &pairs, &step);
}

static void finish_amplitude(ks_gl_pass *pass, const ks_resource strips[2])
{
    const ks_spectrum_params *params = pass->params;
    const ks_spectrum_params *other = ks_other_params(pass);
    const ks_planes amplitudes[2] = {ks_amplitude_planes(params->axes, params->planes),
                                     ks_amplitude_planes(params->axes, other->planes)};
    const int rows = ks_spectrum_rows(&params->axes[1]);
    const ks_fft_lines lines =
        ks_register_lines(pass, params->axes[0].length, true, rows, sizeof(float));
    const ks_step step = {
        .name = "rows, amplitude",
        .compute = "register/amplitude.comp",
        .bindings = {{"strips", strips[0], KS_READ},
                     {"other_strips", strips[1], KS_READ},
                     {"amplitude", pass->outputs[KS_AMPLITUDE], KS_WRITE},
                     {"other_amplitude", KS_OTHER_SIDE(pass, outputs[KS_AMPLITUDE]), KS_WRITE}},
        .defines = {{"SIDES", ks_sides(pass)}},
        .uniforms = {KS_UNIFORM("first_planes", params->planes.count), KS_UNIFORM("rows", rows),
                     KS_UNIFORM("amplitudes", KS_PLANES_VALUES(amplitudes[0]),
                                KS_PLANES_VALUES(amplitudes[1]))},
        .invocations = {ks_divide_up(rows, lines.per_group), 1, planes_of_both(pass)},
    };
    ks_fft_add_step(pass, &lines, &step);
}

static void spectrum_on_gl(ks_gl_pass *pass)
{
    ks_resource strips[2] = {strips_for(pass)};
    if (pass->next)
        strips[1] = strips_for(pass->next);
    transform_columns(pass, strips);
    if (pass->outputs[KS_AMPLITUDE].id)
        finish_amplitude(pass, strips);
}

static const ks_kernel spectrum_kernel = {
    .name = "spectrum",
    .inputs = {{"planes", KS_FLOATS}, {"x table", KS_FLOATS}, {"y table", KS_FLOATS}},
    .outputs = {{"phase", KS_FLOATS, true}, {"amplitude", KS_FLOATS, true}},
    .params_size = sizeof(ks_spectrum_params),
    .cpu = KS_CPU_VARIANTS(spectrum),
    .gl = spectrum_on_gl,
};

/* Enough for the CPU's strips at the widest vector, or for those of OpenGL. */
static size_t phase_bytes(const ks_fft_axis axes[2])
{
    const size_t lanes = KS_ALIGNMENT / sizeof(float);
    const int rows = ks_spectrum_rows(&axes[1]);
    const size_t on_cpu = sizeof(ks_complex) * (ks_round_up(axes[0].length, 2 * lanes) + 1) *
                          ks_round_up(rows, lanes);
    const size_t on_gl = ks_round_up(ks_strips_bytes(axes[0].length, rows), 2 * KS_ALIGNMENT);
    return on_cpu > on_gl ? on_cpu : on_gl;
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

static void multiply_rows(ks_gl_pass *pass, ks_resource strips, ks_resource finished)
{
    const ks_correlate_params *params = pass->params;
    const int rows = ks_spectrum_rows(&params->axes[1]);
    const ks_fft_lines lines =
        ks_register_lines(pass, params->axes[0].length, false, rows, sizeof(float));
    const ks_step step = {
        .name = "rows, multiply, rows",
        .compute = "register/correlate_rows.comp",
        .bindings = {{"reference", pass->inputs[0], KS_READ},
                     {"moving", pass->inputs[1], KS_READ},
                     {"x_roots", pass->inputs[2], KS_READ},
                     {"y_roots", pass->inputs[3], KS_READ},
                     {"strips", strips, KS_WRITE},
                     {"finished", finished, KS_WRITE}},
        .uniforms = {KS_UNIFORM("rows", rows), KS_UNIFORM("pairs", params->pairs)},
        .invocations = {ks_divide_up(rows, lines.per_group), params->layers},
    };
    ks_fft_add_step(pass, &lines, &step);
}

static void find_peaks(ks_gl_pass *pass, ks_resource strips, ks_resource finished)
{
    const ks_correlate_params *params = pass->params;
    const int width = params->axes[0].length;
    const ks_fft_lines pairs = ks_register_lines(pass, params->axes[1].length, true, width / 2 + 1,
                                                 sizeof(float) + sizeof(uint32_t[KS_PEAKS]));
    const int groups = ks_divide_up(width, 2 * pairs.per_group - 2);
    const ks_resource found =
        ks_gl_buffer(pass, "found", sizeof(ks_peak[KS_PEAKS]) * params->layers * groups);
    const ks_step step = {
        .name = "columns, peaks",
        .compute = "register/correlate_columns.comp",
        .bindings = {{"strips", strips, KS_READ},
                     {"found", found, KS_UPDATE},
                     {"finished", finished, KS_UPDATE},
                     {"peaks", pass->outputs[0], KS_WRITE}},
        .uniforms = {KS_UNIFORM("width", width),
                     KS_UNIFORM("rows", ks_spectrum_rows(&params->axes[1])),
                     KS_PAIR_UNIFORM("least", params->range.least),
                     KS_PAIR_UNIFORM("most", params->range.most)},
        .invocations = {groups, params->layers},
    };
    ks_fft_add_step(pass, &pairs, &step);
}

static void correlate_on_gl(ks_gl_pass *pass)
{
    const ks_correlate_params *params = pass->params;
    const size_t samples = (size_t)params->axes[0].length * ks_spectrum_rows(&params->axes[1]);
    const ks_resource strips =
        ks_gl_buffer(pass, "strips", sizeof(ks_complex) * samples * params->layers);
    const ks_resource finished = ks_gl_buffer(pass, "counters", sizeof(uint32_t) * params->layers);
    multiply_rows(pass, strips, finished);
    find_peaks(pass, strips, finished);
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
