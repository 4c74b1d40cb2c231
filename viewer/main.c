/* kasane-view, which `kasane view` starts. It parses its words as the command does. */
#include "viewer/session.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MIN_WIDTH = 320,
    MIN_HEIGHT = 200,
    LARGEST_SIDE = 8192,
};

static void print_modes(void)
{
    static const command group = {
        .name = "view",
        .operands = "[FILE | OPERATION [FILE...]]",
        .summary =
            "Open a window on a file, or on an operation with a control for each of its options",
        .details = "Without files it shows the sample images. H lists the keys.",
    };
    if (!help_is_for_people()) {
        print_help(&group);
        for (int i = 0; i < mode_count; i++)
            print_help(&modes[i].command);
        return;
    }
    printf("usage: kasane view %s [options]\n\n%s.\n%s\n\n", group.operands, group.summary,
           group.details);
    for (int i = 0; i < mode_count; i++)
        printf("  %-10s %s\n", modes[i].name,
               i == find_mode(IMAGE_MODE)
                   ? "What a FILE alone means: show it, and save it in another format"
                   : modes[i].command.summary);
    puts("\n'kasane view OPERATION --help' lists its options.\n"
         "--frames N --screenshot FILE renders the same picture with no display.");
}

static ks_status choose_size(session *run)
{
    const char *text = run->options->size ? run->options->size : "1280x800";
    char *end;
    const long width = strtol(text, &end, 10);
    const long height = *end == 'x' ? strtol(end + 1, &end, 10) : 0;
    if (*end || width < MIN_WIDTH || height < MIN_HEIGHT || width > LARGEST_SIDE ||
        height > LARGEST_SIDE)
        return fail(run->app.call, KS_ERROR_OPTION, "size must be from %dx%d to %dx%d, not '%s'",
                    MIN_WIDTH, MIN_HEIGHT, LARGEST_SIDE, LARGEST_SIDE, text);
    run->width = (int)width;
    run->height = (int)height;
    return KS_OK;
}

static ks_status choose_named_view(app *viewer, const char *name)
{
    const view *views = modes[viewer->mode].views;
    char names[MESSAGE_SIZE] = "";
    for (int i = 0, used = 0; i < MAX_VIEWS && views[i].name; i++) {
        if (strcasecmp(views[i].name, name) == 0) {
            choose_view(viewer, i);
            return KS_OK;
        }
        used += snprintf(names + used, sizeof names - used, "%s%s", i ? "|" : "", views[i].name);
    }
    return fail(viewer->call, KS_ERROR_OPTION, "show must be one of %s, not '%s'", names, name);
}

static ks_status prepare(session *run, int mode_index)
{
    app *viewer = &run->app;
    invocation *call = viewer->call;
    void *const *own = call->options + modes[mode_index].table_count;
    const window_options *options = run->options = own[0];
    for (int i = 0; i < mode_count; i++)
        KS_TRY(use_samples(&viewer->settings[i], &modes[i], call));
    KS_TRY(use_arguments(&viewer->settings[mode_index], call));
    viewer->mouse_x = viewer->mouse_y = -1;
    start_with(viewer, mode_index);
    start_at(viewer, own[1]);
    if (options->show)
        KS_TRY(choose_named_view(viewer, options->show));
    if (options->pass)
        snprintf(viewer->job.probe.pass, sizeof viewer->job.probe.pass, "%s", options->pass);
    KS_TRY(check_outputs(call));
    if (call->output)
        KS_TRY(check_target(viewer, call->output));
    if (options->screenshot)
        KS_TRY(check_target(viewer, options->screenshot));
    if (options->screenshot && call->output && ks_same_file(options->screenshot, call->output))
        return fail(call, KS_ERROR_OPTION, "%s is named for two outputs", call->output);
    return choose_size(run);
}

static ks_status show(session *run)
{
    int mode_index = 0;
    while (&modes[mode_index].command != run->app.call->state->command)
        mode_index++;
    KS_TRY(prepare(run, mode_index));
    const bool offscreen = run->options->screenshot || run->options->frames != KS_AUTO;
    return offscreen ? render_offscreen(run) : show_window(run);
}

static ks_status start_session(invocation *call)
{
    session *run = calloc(1, sizeof *run);
    if (!run)
        return fail(call, KS_ERROR_MEMORY, "out of memory");
    run->app.call = call;
    const ks_status status = show(run);
    free(run->app.command_line);
    free(run);
    forget_paths();
    return status;
}

static int view_mode(int mode_index, int count, char **words)
{
    const command *chosen = &modes[mode_index].command;
    words[0] = (char *)chosen->name;
    return carry_out_as("view", start_session, chosen, count, words);
}

/* A word that is not there, and has nothing of a path, was meant for an operation. */
static bool names_file(const char *word)
{
    return strpbrk(word, "./%") || is_standard_stream(word) || access(word, F_OK) == 0;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    list_modes();
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        print_modes();
        return EXIT_SUCCESS;
    }
    if (argc == 1 || (argv[1][0] == '-' && argv[1][1]))
        return view_mode(find_mode("stereo"), argc, argv);
    if (find_mode(argv[1]) >= 0)
        return view_mode(find_mode(argv[1]), argc - 1, argv + 1);
    if (names_file(argv[1]))
        return view_mode(find_mode(is_program(argv[1]) ? "run" : IMAGE_MODE), argc, argv);
    fprintf(stderr, "kasane view: '%s' is not an operation; 'kasane view --help' lists them\n",
            argv[1]);
    return EXIT_USAGE;
}
