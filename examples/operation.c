/* Any operation from files to a file, with any options, and its figures as JSON. */
#include <kasane/kasane.h>

#include <string.h>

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

/* `word` is NAME=VALUE, for one of the operation's tables or for the context's. */
static ks_status set_option(ks_task *task, char *word, ks_context_options *settings)
{
    const char *name = strtok(word, "=");
    const char *value = name + strlen(name) + 1;
    for (int i = 0; i < KS_OPERATION_TABLES && task->operation->options[i]; i++)
        if (ks_options_set(task->context, task->operation->options[i], task->options[i], name,
                           value) == KS_OK)
            return KS_OK;
    return ks_options_set(task->context, &ks_context_option_table, settings, name, value);
}

static ks_status run(ks_task *task, const char *output, char **words)
{
    ks_context *context = task->context;
    ks_context_options settings = ks_context_defaults();
    char **option = words;
    while (*option && !strchr(*option, '='))
        option++;
    const ptrdiff_t inputs = option - words;
    for (; *option; option++)
        KS_TRY(set_option(task, *option, &settings));
    KS_TRY(ks_context_configure(context, &settings));
    for (int i = 0; i < inputs && i < KS_MAX_OPERANDS; i++)
        KS_TRY(ks_stack_open(context, (const char **)&words[i], 1, true, &task->inputs[i]));
    KS_TRY(ks_stack_create(context, output, ks_task_leading(task), (ks_frame_rate){0}, true,
                           &task->results[0].sink));
    const ks_status status = ks_task_run(task);
    if (status != KS_OK || !task->results[0].withheld)
        return ks_stack_close(task->results[0].sink, status);
    ks_stack_close(task->results[0].sink, KS_CANCELLED);
    return KS_OK;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: operation NAME OUT.tif IN... [OPTION=VALUE...]\n", stderr);
        return 2;
    }
    ks_context *context = ks_context_create();
    if (!context)
        return 1;
    ks_task *task = NULL;
    const bool failed = ks_task_create(context, ks_find_operation(argv[1]), NULL, &task) ||
                        run(task, argv[2], argv + 3);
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
