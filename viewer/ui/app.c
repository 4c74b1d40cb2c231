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

void revise(app *viewer)
{
    viewer->job.revision++;
    viewer->job_is_new = viewer->changed = true;
    list_controls(viewer);
}

void reset_cameras(app *viewer)
{
    viewer->camera = (camera){0.5f, 0.5f, 1};
    viewer->eye = modes[viewer->mode] == &register_mode ? (orbit){-0.45f, 0.5f, 0.95f, 0, -0.08f}
                                                        : (orbit){0.3f, 0.1f, 1.02f, 0.08f, 0.02f};
}

static void start_afresh(app *viewer)
{
    viewer->job.frame = 0;
    viewer->timeline = (timeline){.length = 1};
    viewer->playing = true;
    viewer->trouble = (trouble){0};
    reset_cameras(viewer);
    revise(viewer);
}

void choose_mode(app *viewer, int index)
{
    viewer->mode = (index + MODE_COUNT) % MODE_COUNT;
    viewer->job.probe = (probe){0};
    viewer->focus = viewer->menu = -1;
    viewer->held.action = NOTHING;
    viewer->scroll = 0;
    start_afresh(viewer);
}

void choose_view(app *viewer, int index)
{
    const mode *shown = modes[viewer->mode];
    if (index >= MAX_VIEWS || !shown->views[index].name)
        return;
    viewer->views[viewer->mode] = index;
    if (shown->builds_for_view || *viewer->job.probe.pass)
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
        while (is_program(paths[i]) && !modes[viewer->mode]->runs_program)
            choose_mode(viewer, viewer->mode + 1);
    use_files(current_settings(viewer), paths, count, slot);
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
    viewer->job.view = viewer->views[viewer->mode];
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

void receive_result(app *viewer, const result *made)
{
    viewer->busy = false;
    viewer->answered = made->revision;
    if (made->trouble.status == KS_OK)
        viewer->latest = made;
    if (made->mode != modes[viewer->mode])
        return;
    viewer->trouble = made->trouble;
    if (made->trouble.status != KS_OK) {
        viewer->playing &= !made->trouble.in_input;
        return;
    }
    if (viewer->timeline.length == 1) {
        viewer->frame_seconds = 1 / made->timeline.rate;
        viewer->next_frame_due = viewer->now + viewer->frame_seconds;
        viewer->job_started = viewer->now;
    }
    viewer->timeline = made->timeline;
    current_settings(viewer)->moving = made->timeline.length != 1;
    if (!viewer->job_is_new) {
        viewer->job.frame = made->timeline.frame;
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
        soonest = fmin(soonest, now + PATIENCE_SECONDS);
    else if (is_moving(viewer))
        soonest = fmin(soonest, viewer->next_frame_due);
    if (viewer->blinking && !viewer->blink_held)
        soonest = fmin(soonest, (floor(now / BLINK_SECONDS) + 1) * BLINK_SECONDS);
    return soonest;
}
