/* From a task to what the window shows of it: layers by its ports, and facts by its figures. */
#include "viewer/mode.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

void title_layer(workbench *bench, int index, const char *title)
{
    layer *titled = &bench->filling->layers[index];
    snprintf(titled->title, sizeof titled->title, "%s", title);
    *titled->title = (char)toupper((unsigned char)*title);
}

/* Limits hold from one plane to the next, so that brightness can be compared. */
static void keep_limits(layer *input, const layer *before)
{
    if (before->files != input->files || before->shape.bands != input->shape.bands ||
        before->shape.type != input->shape.type)
        return;
    for (int i = 0; i < input->shape.bands; i++)
        input->bands[i].limits = before->bands[i].limits;
}

/* An input that lacks an axis stands beside every place along it. */
static ks_status read_input(workbench *bench, int port)
{
    ks_stack *source = bench->call.task->inputs[port];
    const timeline *line = &bench->filling->timeline;
    layer *input = &bench->filling->layers[FIRST_INPUT + port];
    const int time = source->shape.times == 1 ? 0 : line->frame;
    const int slice = line->slice < source->shape.slices ? line->slice : 0;
    const int number = time * source->shape.slices + slice;
    input->present = input->files == bench->job.files && input->plane == number;
    if (input->present)
        return KS_OK;
    const int lent_plane = number - (time ? bench->inputs.first * source->shape.slices : 0);
    KS_TRY(ks_stack_seek(source, lent_plane, &(bool){false}));
    KS_TRY(read_plane(&bench->display, input, source, lent_plane));
    describe_bands(input, ks_stack_metadata(source));
    input->has_input_values = true;
    input->files = bench->job.files;
    input->plane = number;
    keep_limits(input, &last_result(bench)->layers[FIRST_INPUT + port]);
    snprintf(input->title, sizeof input->title, "%s", source->path ? file_name(source->path) : "");
    return KS_OK;
}

ks_status read_inputs(workbench *bench)
{
    const ks_task *task = bench->call.task;
    bench->filling->leading = FIRST_INPUT + task->leading;
    const layer_set wanted = bench->job.layers | LAYER_BIT(FIRST_INPUT + task->leading);
    for (int port = 0; port < KS_MAX_OPERANDS; port++)
        if (task->inputs[port] && wanted & LAYER_BIT(FIRST_INPUT + port))
            KS_TRY(read_input(bench, port));
    return KS_OK;
}

static void describe_output(workbench *bench, int port)
{
    const ks_task *task = bench->call.task;
    const ks_output_port *declared = &task->operation->outputs[port];
    const ks_result *given = &task->results[port];
    const layer *input = &bench->filling->layers[bench->filling->leading];
    layer *output = &bench->filling->layers[FIRST_OUTPUT + port];
    upload_layer(output);
    if (declared->kind != KS_OUTPUT_MAP && output->shape.bands == input->shape.bands)
        inherit_bands(output, input, given->lineage.units != NULL);
    else
        describe_bands(output, NULL);
    if (given->scale[0] != given->scale[1])
        set_limits(output, (span){(float)given->scale[0], (float)given->scale[1]});
    const ks_stack *grid = given->lineage.grid;
    output->ruler = grid ? ruler_across(ks_stack_metadata(grid)) : (ks_ruler){0};
    title_layer(bench, FIRST_OUTPUT + port, declared->name);
}

void describe_outputs(workbench *bench)
{
    for (int port = 0; port < KS_MAX_OPERANDS; port++)
        if (bench->filling->layers[FIRST_OUTPUT + port].present)
            describe_output(bench, port);
}

void add_fact(workbench *bench, const char *key, const char *label, int decimals, const char *unit)
{
    result *made = bench->filling;
    const json_t *reported = json_object_get(bench->call.report, key);
    if (!reported || json_is_array(reported) || made->fact_count == MAX_FACTS)
        return;
    const double value = json_is_number(reported) ? json_number_value(reported) : NAN;
    fact *added = &made->facts[made->fact_count++];
    *added = (fact){key, label, value, "none"};
    if (json_is_boolean(reported))
        snprintf(added->text, sizeof added->text, "%s", json_is_true(reported) ? "yes" : "no");
    else if (!isnan(value))
        snprintf(added->text, sizeof added->text, "%.*f%s", decimals,
                 fabs(value) < pow(10, -decimals) / 2 ? 0 : value, unit ? unit : "");
}

void describe_figures(workbench *bench)
{
    const ks_task *task = bench->call.task;
    const ks_operation *operation = task->operation;
    result *made = bench->filling;
    made->ok = task->ok;
    report_figures(bench->call.report, task);
    json_object_set_new(bench->call.report, "ok", json_boolean(task->ok && bench->earlier_ok));
    const ks_figure *figures = operation->figures.figures;
    for (int i = 0; i < operation->figures.count; i++)
        if (figures[i].label && (!figures[i].matters || figures[i].matters(task)))
            add_fact(bench, figures[i].name, figures[i].label, figures[i].decimals,
                     figures[i].unit);

    memcpy(made->used, bench->job.settings.options, sizeof made->used);
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++)
        for (int j = 0; j < COMMAND_TABLES; j++)
            if (made->mode->original->tables[j] == operation->options[i])
                memcpy(&made->used[j], task->options[i], operation->options[i]->struct_size);
}
