/* A command's task, from its start to its report. */
#include "cli/frame.h"

ks_status start_task(invocation *call, const ks_operation *operation)
{
    const void *options[KS_OPERATION_TABLES] = {0};
    for (int i = 0; i < KS_OPERATION_TABLES; i++)
        for (int j = 0; j < COMMAND_TABLES; j++)
            if (operation->options[i] == call->state->command->tables[j])
                options[i] = call->options[j];
    KS_TRY(ks_task_create(call->context, operation, options, &call->task));
    call->task->user = call;
    return KS_OK;
}

bool is_still(const invocation *call)
{
    return ks_stack_planes(ks_task_leading(call->task)) == 1 && !call->state->writes_video;
}

void begin_streaming(invocation *call)
{
    call->state->streaming = true;
    catch_interrupts();
}

/* Ctrl-C also ends the programs around us, and what breaks then is no news. */
ks_status end_streaming(invocation *call, int frames, ks_status status)
{
    if (!interrupting_signal())
        return status;
    return fail(call, KS_CANCELLED, "interrupted after %d frame%s", frames, frames == 1 ? "" : "s");
}

static json_t *json_numbers(const double values[], int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_number(values[i]));
    return list;
}

static json_t *json_figure(const ks_figure *figure, const double values[], int count)
{
    switch (figure->type) {
    case KS_FIGURE_REAL:
        return json_number(*values);
    case KS_FIGURE_INTEGER:
        return json_integer((json_int_t)*values);
    case KS_FIGURE_FLAG:
        return json_boolean(*values != 0);
    case KS_FIGURE_LIST:
        return json_numbers(values, count);
    default:
        break;
    }
    json_t *rows = json_array();
    for (int i = 0; i < count; i += figure->columns)
        json_array_append_new(rows, json_numbers(values + i, figure->columns));
    return rows;
}

void report_figures(json_t *report, const ks_task *task)
{
    const ks_figure_table *table = &task->operation->figures;
    for (int i = 0; i < table->count; i++) {
        const ks_figure *figure = &table->figures[i];
        double values[KS_MAX_FIGURE_VALUES];
        const int count = ks_figure_read(figure, task->figures, values);
        const char *text = ks_figure_text(figure, task->figures);
        if (count || text)
            json_object_set_new(report, figure->name,
                                text ? json_text(text) : json_figure(figure, values, count));
    }
}

static void trim_for_people(json_t *report, const ks_task *task)
{
    const ks_figure_table *table = &task->operation->figures;
    for (int i = 0; i < table->count; i++)
        if (table->figures[i].matters && !table->figures[i].matters(task))
            json_object_del(report, table->figures[i].name);
}

static ks_status close_outputs(invocation *call, ks_status status)
{
    for (int port = 0; port < KS_MAX_OPERANDS; port++) {
        output_file *file = &call->state->outputs[port].file;
        if (file->stack && file->result->withheld)
            ks_stack_close(file->stack, KS_CANCELLED);
        else
            status = ks_stack_close(file->stack, status);
        file->stack = NULL;
    }
    return status;
}

ks_status run_task(invocation *call)
{
    ks_task *task = call->task;
    if (ks_stack_planes(ks_task_leading(task)) != 1)
        begin_streaming(call);
    const ks_status ran = ks_task_run(task);
    KS_TRY(close_outputs(call, end_streaming(call, task->frames, ran)));
    const ks_frame_rate rate = chosen_rate(call);
    if (!is_still(call))
        report_integer(call, "frames", task->frames);
    report_figures(call->report, task);
    if (!call->json)
        trim_for_people(call->report, task);
    if (!is_still(call) && rate.frames)
        report_number(call, "frame_rate", (double)rate.frames / rate.seconds);
    call->unreliable = !task->ok;
    return KS_OK;
}

void end_task(invocation *call)
{
    struct invocation_state *state = call->state;
    close_outputs(call, KS_CANCELLED);
    ks_task_destroy(call->task);
    call->task = NULL;
    while (state->stack_count > 0) {
        ks_stack_close(state->stacks[--state->stack_count], KS_OK);
        state->stacks[state->stack_count] = NULL;
    }
    while (state->image_count > 0)
        ks_image_destroy(&state->images[--state->image_count]);
}
