/* The transforms on OpenGL. Each axis is one dispatch of fft/transform.comp from a texture to a
 * texture. A line too long for shared memory takes two, or four for a convolution, with buffers
 * between them. */
#include "cpu_ref/fft/transform.h"
#include "ops/fft/lines.h"

/* How samples lie in a texture: see fft/transform.comp. */
typedef enum packing {
    COMPLEX,
    REAL_ROW_PAIRS,
    MIXED_ROW_PAIRS,
    HALF_ROW_PAIRS,
} packing;

/* Which of a convolution's two transforms a dispatch starts. */
typedef enum product {
    NO_PRODUCT,
    CHIRP,
    FILTER,
    CHIRP_AND_FILTER,
} product;

typedef enum portion {
    WHOLE,
    FIRST_STEP,
    SECOND_STEP,
} portion;

typedef struct sweep {
    bool vertical;
    int lines;
    ks_resource source, result;
    packing source_packing, result_packing;
    double scale;
} sweep;

typedef struct dispatch {
    int length; /* of its transforms */
    portion portion;
    product before;
    ks_resource from, to; /* buffers; none stands for the sweep's texture */
} dispatch;

/* Only the length of the transforms and the packings choose the program: no size of the image. */
static void add_dispatch(ks_gl_pass *pass, const sweep *job, const dispatch *part)
{
    const ks_fft_params *params = pass->params;
    const ks_fft_axis *axis = &params->axes[job->vertical];
    const bool convolves = ks_fft_is_convolution(axis);
    /* Two transforms in a row keep their twiddle factors, and with two stages of 16 would spill. */
    const bool crowded = part->before == CHIRP_AND_FILTER && part->length % 256 == 0;
    const ks_fft_work_size size = {
        .length = part->length,
        .largest_radix = crowded ? 8 : 16,
        .across = job->vertical || part->portion != WHOLE,
        .available = INT_MAX,
        .shared_samples = KS_FFT_SHARED_SAMPLES,
    };
    const ks_fft_lines lines = ks_fft_plan_lines(pass, size);
    const int parts = axis->padded / part->length;
    const bool needs_table = convolves || part->portion == SECOND_STEP;
    const ks_step step = {
        .name = job->vertical ? "columns" : "rows",
        .compute = "fft/transform.comp",
        .bindings = {{"table", needs_table ? pass->inputs[1 + job->vertical] : KS_NO_RESOURCE,
                      KS_READ},
                     {"source", part->from.id ? KS_NO_RESOURCE : job->source, KS_READ},
                     {"result", part->to.id ? KS_NO_RESOURCE : job->result, KS_WRITE},
                     {"earlier", part->from, KS_READ},
                     {"later", part->to, KS_WRITE}},
        .defines = {{"VERTICAL", job->vertical},
                    {"SOURCE_PACKING", (int)job->source_packing},
                    {"RESULT_PACKING", (int)job->result_packing},
                    {"CONVOLVES", convolves},
                    {"PORTION", (int)part->portion},
                    {"PRODUCT", (int)part->before}},
        .uniforms = {KS_UNIFORM("line_count", job->lines), KS_UNIFORM("axis_length", axis->length),
                     KS_UNIFORM("sign_and_scale", params->inverse ? -1 : 1, job->scale)},
        .invocations = {ks_divide_up(job->lines, lines.per_group), parts},
    };
    ks_fft_add_step(pass, &lines, &step);
}

/* The least factor from the square root up. */
static int first_step_length(int padded)
{
    int factor = 1;
    while (factor * factor < padded || padded % factor != 0)
        factor++;
    return factor;
}

static void add_sweep_in_steps(ks_gl_pass *pass, const sweep *job, const ks_fft_axis *axis)
{
    const bool convolves = ks_fft_is_convolution(axis);
    const int first = first_step_length(axis->padded);
    const size_t bytes = (size_t)axis->padded * job->lines * sizeof(ks_complex);
    const ks_resource stepped = ks_gl_buffer(pass, "lines", bytes);
    const ks_resource whole = convolves ? ks_gl_buffer(pass, "lines", bytes) : KS_NO_RESOURCE;
    const dispatch parts[] = {
        {first, FIRST_STEP, convolves ? CHIRP : NO_PRODUCT, .to = stepped},
        {axis->padded / first, SECOND_STEP, NO_PRODUCT, stepped, whole},
        {first, FIRST_STEP, FILTER, whole, stepped},
        {axis->padded / first, SECOND_STEP, NO_PRODUCT, stepped},
    };
    for (int i = 0; i < (convolves ? 4 : 2); i++)
        add_dispatch(pass, job, &parts[i]);
}

/* Columns go whole while two fit in a work group: GPUs keep a texture in tiles that are at least
 * two such samples wide, so that little of what they fetch is wasted. */
static void add_sweep(ks_gl_pass *pass, const sweep *job)
{
    const ks_fft_params *params = pass->params;
    const ks_fft_axis *axis = &params->axes[job->vertical];
    const product before = ks_fft_is_convolution(axis) ? CHIRP_AND_FILTER : NO_PRODUCT;
    if (axis->padded <= KS_FFT_SHARED_SAMPLES / (job->vertical ? 2 : 1))
        add_dispatch(pass, job, &(dispatch){axis->padded, WHOLE, before});
    else
        add_sweep_in_steps(pass, job, axis);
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

void ks_fft_columns_on_gl(ks_gl_pass *pass)
{
    const ks_fft_params *params = pass->params;
    const sweep columns = {
        .vertical = true,
        .lines = pass->inputs[0].shape.width,
        .source = pass->inputs[0],
        .result = pass->outputs[0],
        .scale = params->inverse ? 1.0 / params->axes[1].length : 1,
    };
    add_sweep(pass, &columns);
}
