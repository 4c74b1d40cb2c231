/* The transforms on OpenGL. Each axis is one dispatch of fft/transform.comp from a texture to a
 * texture. A line too long for shared memory takes two, and a convolution twice as many, with
 * buffers between them. */
#include "cpu_ref/fft/transform.h"
#include "ops/fft/plan.h"

/* How samples lie in a texture: see fft/transform.comp. */
typedef enum packing {
    COMPLEX,
    REAL_ROW_PAIRS,
    MIXED_ROW_PAIRS,
    HALF_ROW_PAIRS,
} packing;

typedef enum product {
    NO_PRODUCT,
    CHIRP,
    FILTER,
} product;

typedef struct sweep {
    bool vertical;
    int lines;
    ks_resource source, result;
    packing source_packing, result_packing;
    double scale;
} sweep;

/* One dispatch: transforms of `length` samples that join earlier ones of `span` samples. */
typedef struct dispatch {
    int length, span;
    product before;
    ks_resource from, to; /* buffers; none stands for the sweep's texture */
} dispatch;

static void add_dispatch(ks_gl_pass *pass, const sweep *job, const dispatch *part)
{
    const ks_fft_params *params = pass->params;
    const ks_fft_axis *axis = &params->axes[job->vertical];
    const ks_fft_axis shared = ks_fft_plan_axis(part->length);
    const ks_table roots = ks_fft_table(&part->length);
    const int lines = ks_fft_lines_per_group(part->length, job->lines, KS_FFT_SHARED_SAMPLES);
    const ks_step step = {
        .name = job->vertical ? "columns" : "rows",
        .compute = "fft/transform.comp",
        .bindings = {{"roots", ks_gl_table(pass, &roots), KS_READ},
                     {"table", pass->inputs[1 + job->vertical], KS_READ},
                     {"source", part->from.id ? KS_NO_RESOURCE : job->source, KS_READ},
                     {"result", part->to.id ? KS_NO_RESOURCE : job->result, KS_WRITE},
                     {"earlier", part->from, KS_READ},
                     {"later", part->to, KS_WRITE}},
        .defines = {KS_FFT_DEFINES(&shared, lines),
                    {"AXIS_LENGTH", axis->length},
                    {"AXIS_PADDED", axis->padded},
                    {"SPAN", part->span},
                    {"VERTICAL", job->vertical},
                    {"SOURCE_PACKING", (int)job->source_packing},
                    {"RESULT_PACKING", (int)job->result_packing},
                    {"PRODUCT", (int)part->before}},
        .uniforms = {KS_UNIFORM("line_count", job->lines),
                     KS_UNIFORM("sign_and_scale", params->inverse ? -1 : 1, job->scale)},
        .group = {KS_FFT_GROUP},
        .invocations = {ks_divide_up(job->lines, lines) * KS_FFT_GROUP,
                        axis->padded / part->length},
    };
    ks_gl_add_step(pass, &step);
}

/* All of a short line; else its least factor from the square root up. Columns count as short only
 * while four fit in a work group. */
static int first_length(int padded, bool vertical)
{
    if (padded <= KS_FFT_SHARED_SAMPLES / (vertical ? 4 : 1))
        return padded;
    int factor = 1;
    while (factor * factor < padded || padded % factor != 0)
        factor++;
    return factor;
}

static void add_sweep(ks_gl_pass *pass, const sweep *job)
{
    const ks_fft_params *params = pass->params;
    const ks_fft_axis *axis = &params->axes[job->vertical];
    const bool convolves = ks_fft_is_convolution(axis);
    const int first = first_length(axis->padded, job->vertical);
    dispatch parts[4];
    int count = 0;
    for (product before = convolves ? CHIRP : NO_PRODUCT;
         before <= (convolves ? FILTER : NO_PRODUCT); before++) {
        parts[count++] = (dispatch){first, 1, before};
        if (first < axis->padded)
            parts[count++] = (dispatch){axis->padded / first, first, NO_PRODUCT};
    }
    const size_t bytes = (size_t)axis->padded * job->lines * sizeof(ks_complex);
    for (int i = 0; i + 1 < count; i++) {
        parts[i].to = i < 2 ? ks_gl_buffer(pass, "lines", bytes) : parts[i - 2].to;
        parts[i + 1].from = parts[i].to;
    }
    for (int i = 0; i < count; i++)
        add_dispatch(pass, job, &parts[i]);
}

void ks_fft_on_gl(ks_gl_pass *pass)
{
    const ks_fft_params *params = pass->params;
    const int width = params->axes[0].length;
    const int height = params->axes[1].length;
    sweep rows = {.lines = params->real ? ks_divide_up(height, 2) : height, .scale = 1};
    sweep columns = {.vertical = true, .lines = params->real ? width / 2 + 1 : width, .scale = 1};
    ks_shape between = {width, rows.lines, 2, KS_F32};
    if (params->real && params->inverse) {
        between = pass->inputs[0].shape;
        rows.source_packing = HALF_ROW_PAIRS;
        rows.result_packing = REAL_ROW_PAIRS;
    } else if (params->real) {
        rows.source_packing = REAL_ROW_PAIRS;
        columns.source_packing = MIXED_ROW_PAIRS;
    }
    sweep *first = params->inverse ? &columns : &rows;
    sweep *second = params->inverse ? &rows : &columns;
    first->source = pass->inputs[0];
    first->result = ks_gl_texture(pass, "half transformed", between);
    second->source = first->result;
    second->result = pass->outputs[0];
    second->scale = params->inverse ? 1 / ((double)width * height) : 1;
    add_sweep(pass, first);
    add_sweep(pass, second);
}
