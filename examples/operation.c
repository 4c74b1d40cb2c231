/* Any operation from files to a file, within a memory budget, and its figures as JSON. */
#include <kasane/kasane.h>

static void print_figures(const ks_task *task)
{
    const ks_figure_table *table = &task->operation->figures;
    printf("{\"verdict\": %s", task->ok ? "true" : "false");
    for (int i = 0; i < table->count; i++) {
        double values[KS_MAX_FIGURE_VALUES];
        if (ks_figure_read(&table->figures[i], task->figures, values) == 1)
            printf(", \"%s\": %.12g", table->figures[i].name, values[0]);
    }
    puts("}");
}

static ks_status run(ks_task *task, const char *output, char **inputs, int count)
{
    ks_context *context = task->context;
    for (int i = 0; i < count; i++)
        KS_TRY(ks_stack_open(context, (const char **)&inputs[i], 1, true, &task->inputs[i]));
    KS_TRY(ks_stack_create(context, output, ks_task_leading(task), (ks_frame_rate){0}, true,
                           &task->results[0].sink));
    if (task->operation->outputs[0].any_type)
        task->results[0].type = KS_F32;
    const ks_status status = ks_task_run(task);
    if (status != KS_OK || !task->results[0].withheld)
        return ks_stack_close(task->results[0].sink, status);
    ks_stack_close(task->results[0].sink, KS_CANCELLED);
    return KS_OK;
}

int main(int argc, char **argv)
{
    if (argc < 5 || argc > 4 + KS_MAX_OPERANDS) {
        fputs("usage: operation NAME MAX_MEMORY OUT.tif IN...\n", stderr);
        return 2;
    }
    ks_context *context = ks_context_create();
    if (!context)
        return 1;
    ks_context_options settings = ks_context_defaults();
    ks_task *task = NULL;
    const bool failed =
        ks_options_set(context, &ks_context_option_table, &settings, "max-memory", argv[2]) ||
        ks_context_configure(context, &settings) ||
        ks_task_create(context, ks_find_operation(argv[1]), NULL, &task) ||
        run(task, argv[3], argv + 4, argc - 4);
    if (failed)
        fprintf(stderr, "%s\n", ks_context_message(context));
    else
        print_figures(task);

    for (int i = 0; task && i < KS_MAX_OPERANDS; i++)
        ks_stack_close(task->inputs[i], KS_OK);
    ks_task_destroy(task);
    ks_context_destroy(context);
    return failed;
}
