/* What the user wants, the jobs that follow from it, and their results. */
#include "viewer/ui/app.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define NOTICE_SECONDS 3.5

void notify(app *viewer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(viewer->notice, sizeof viewer->notice, format, values);
    va_end(values);
    viewer->notice_until = viewer->now + NOTICE_SECONDS;
}

const char *describe_command(app *viewer, bool brief)
{
    ks_context_options context = viewer->call->state->settings;
    context.device = viewer->job.device;
    free(viewer->command_line);
    viewer->command_line = write_command(current_settings(viewer), context, brief);
    return viewer->command_line ? viewer->command_line : "";
}

void revise(app *viewer)
{
    viewer->saved = NULL;
    viewer->job.revision++;
    viewer->job_is_new = viewer->changed = true;
    list_controls(viewer);
}

void reset_cameras(app *viewer)
{
    viewer->camera = (camera){0.5f, 0.5f, 1};
    viewer->eye = (orbit){0.3f, 0.1f, 1.02f, 0.08f, 0.02f};
    for (int i = 0; i < MAX_PANES; i++)
        if (modes[viewer->mode].views[0].panes[i].style == SURFACE)
            viewer->eye = (orbit){-0.45f, 0.5f, 0.95f, 0, -0.08f};
}

static void start_afresh(app *viewer)
{
    viewer->job.files++;
    viewer->error = (job_error){0};
    if (viewer->job.settings.operands != current_settings(viewer)->operands) {
        viewer->job.frame = viewer->job.slice = 0;
        viewer->timeline = (timeline){.length = 1};
        viewer->playing = viewer->has_pin = false;
        viewer->may_play = true;
        viewer->channels.count = 0;
    }
    reset_cameras(viewer);
    revise(viewer);
}

/* A file that is being looked at is also the input of each operation that takes one. */
static void share_file(app *viewer)
{
    const settings *looked_at = current_settings(viewer);
    if (viewer->mode != find_mode(IMAGE_MODE))
        return;
    for (int i = 0; i < mode_count; i++) {
        if (takes_one_input(&modes[i])) {
            viewer->settings[i].operands = looked_at->operands;
            viewer->settings[i].operand_count = looked_at->operand_count;
        }
    }
}

void start_with(app *viewer, int index)
{
    viewer->mode = index;
    if (viewer->call->operand_count > 0)
        share_file(viewer);
    choose_mode(viewer, index);
}

void choose_mode(app *viewer, int index)
{
    viewer->mode = (index + mode_count) % mode_count;
    viewer->job.probe = (probe){0};
    viewer->focus = viewer->menu = -1;
    viewer->held.action = NOTHING;
    viewer->scroll = 0;
    start_afresh(viewer);
}

void choose_view(app *viewer, int index)
{
    const mode *shown = &modes[viewer->mode];
    if (index >= MAX_VIEWS || !shown->views[index].name)
        return;
    const layer_set before = layers_for(shown, viewer->views[viewer->mode]);
    viewer->views[viewer->mode] = index;
    if (layers_for(shown, index) != before || *viewer->job.probe.pass)
        revise(viewer);
    viewer->job.probe = (probe){0};
}

static int find_probe(const result *made, const probe *wanted)
{
    int index = made->probe_count - 1;
    while (index >= 0 && (made->probes[index].resource != wanted->resource ||
                          strcmp(made->probes[index].pass, wanted->pass) != 0))
        index--;
    return index;
}

/* The pass's last result first; choosing it again goes back through the others, and then off. */
void choose_pass(app *viewer, int row)
{
    const result *made = shown_result(viewer);
    if (!made || row >= made->pass_count)
        return;
    const char *name = made->passes[row].name;
    probe *chosen = &viewer->job.probe;
    int index = strcmp(chosen->pass, name) == 0 ? find_probe(made, chosen) : made->probe_count;
    do
        index--;
    while (index >= 0 && strcmp(made->probes[index].pass, name) != 0);
    *chosen = index >= 0 ? made->probes[index] : (probe){0};
    revise(viewer);
}

void step_probe(app *viewer, int direction)
{
    const result *made = shown_result(viewer);
    if (!made)
        return;
    const int places = made->probe_count + 1; /* the last is none */
    const int index = (find_probe(made, &viewer->job.probe) + direction + places) % places;
    viewer->job.probe = index < made->probe_count ? made->probes[index] : (probe){0};
    revise(viewer);
}

void go_to_frame(app *viewer, int frame)
{
    const timeline *line = &viewer->timeline;
    if (line->length > 0 && line->rewinds)
        frame = (frame % line->length + line->length) % line->length;
    const bool ended = line->length > 0 && frame >= line->length;
    if (ended || frame < (line->rewinds ? 0 : line->frame)) {
        viewer->playing = false;
    } else if (frame != viewer->job.frame) {
        viewer->job.frame = frame;
        viewer->job_is_new = true;
    }
}

void go_to_slice(app *viewer, int slice)
{
    slice = (int)fmax(fmin(slice, viewer->timeline.slices - 1), 0);
    viewer->job_is_new |= slice != viewer->job.slice;
    viewer->job.slice = slice;
}

void toggle_play(app *viewer)
{
    if (viewer->timeline.length == 1)
        viewer->blink_held = !viewer->blink_held;
    else
        viewer->playing = !viewer->playing;
}

/* A single image replaces the input that it falls on. */
void drop_files(app *viewer, const char *const paths[], int count)
{
    const hot_spot *under = spot_at_mouse(viewer, GRAB_PANE);
    const int slot = under && viewer->panes[under->index].pane.layer == SECOND_INPUT;
    for (int i = 0; i < count; i++)
        while (is_program(paths[i]) && !modes[viewer->mode].runs_program)
            choose_mode(viewer, viewer->mode + 1);
    use_files(current_settings(viewer), viewer->call->context, paths, count, slot);
    share_file(viewer);
    start_afresh(viewer);
}

static bool is_moving(const app *viewer)
{
    return viewer->playing && viewer->timeline.length != 1;
}

const job *next_job(app *viewer)
{
    if (viewer->busy)
        return NULL;
    if (*viewer->saving.target) {
        viewer->job_started = viewer->now;
        viewer->busy = true;
        return &viewer->saving;
    }
    if (is_moving(viewer) && viewer->now >= viewer->next_frame_due) {
        const double period = 1 / viewer->timeline.rate;
        const double last = viewer->now - viewer->job_started;
        viewer->frame_seconds += (fmin(last, 10) - viewer->frame_seconds) / 4;
        viewer->next_frame_due = fmax(viewer->next_frame_due + period, viewer->now + period / 2);
        go_to_frame(viewer, viewer->job.frame + 1);
    }
    if (!viewer->job_is_new)
        return NULL;
    viewer->job.settings = *current_settings(viewer);
    viewer->job.layers = layers_for(&modes[viewer->mode], viewer->views[viewer->mode]);
    viewer->job_is_new = false;
    viewer->job_started = viewer->now;
    viewer->busy = true;
    return &viewer->job;
}

/* Keeps the assignments that the program took. */
static void prune_assignments(settings *chosen, const result *made)
{
    int kept = 0;
    for (int i = 0; i < chosen->assignment_count; i++)
        for (int n = 0; n < made->parameter_count; n++)
            if (strcmp(chosen->assignments[i].name, made->parameters[n].name) == 0 &&
                chosen->assignments[i].value == made->parameters[n].value)
                chosen->assignments[kept++] = chosen->assignments[i];
    chosen->assignment_count = kept;
}

static void follow_timeline(app *viewer, const result *made)
{
    const timeline *line = &made->timeline;
    const layer *listed = listed_layer(made);
    if (viewer->may_play && made->revision == viewer->job.revision) {
        viewer->playing = line->plays;
        viewer->may_play = false;
    }
    if (viewer->timeline.length == 1) {
        viewer->frame_seconds = 1 / line->rate;
        viewer->next_frame_due = viewer->now + viewer->frame_seconds;
        viewer->job_started = viewer->now;
    }
    viewer->timeline = *line;
    settings *chosen = current_settings(viewer);
    chosen->moving = line->length != 1 && line->plays;
    chosen->is_stack =
        (line->length != 1 && !line->plays) || line->slices > 1 || has_extra_bands(listed);
}

void receive_result(app *viewer, const result *made)
{
    viewer->busy = false;
    if (made->is_of_saving) {
        receive_save_result(viewer, made);
        return;
    }
    viewer->answered = made->revision;
    if (made->error.status == KS_OK)
        viewer->latest = made;
    if (made->mode != &modes[viewer->mode])
        return;
    viewer->error = made->error;
    if (made->error.status != KS_OK) {
        viewer->playing &= !made->error.in_input;
        return;
    }
    follow_timeline(viewer, made);
    fit_channels(&viewer->channels, made);
    if (!viewer->job_is_new) {
        viewer->job.frame = made->timeline.frame;
        viewer->job.slice = made->timeline.slice;
        viewer->job.probe = made->probed;
        prune_assignments(current_settings(viewer), made);
    }
    list_controls(viewer);
}

double next_change(const app *viewer)
{
    const double now = viewer->now;
    double soonest = viewer->notice_until > now ? viewer->notice_until : INFINITY;
    if (viewer->busy)
        soonest = fmin(soonest, now + PROGRESS_DELAY_SECONDS);
    else if (is_moving(viewer))
        soonest = fmin(soonest, viewer->next_frame_due);
    if (viewer->blinking && !viewer->blink_held)
        soonest = fmin(soonest, (floor(now / BLINK_SECONDS) + 1) * BLINK_SECONDS);
    return soonest;
}
