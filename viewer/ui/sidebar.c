/* The settings, the figures of the result, and the passes with their times. */
#include "viewer/ui/app.h"

#include <math.h>
#include <string.h>

enum {
    MARGIN = 16,
    HEADING_ROW = 34,
    CONTROL_ROW = 24,
    LIST_ROW = 19,
    TIME_WIDTH = 66,
    BAR_WIDTH = 70,
};

box draw_heading(app *viewer, box *area, const char *title, const char *note)
{
    box row = cut_top(area, HEADING_ROW);
    cut_top(&row, 8);
    const box whole = row;
    cut_left(&row, draw_text(&viewer->canvas, row, LEFT, HEADING, FAINT, title) + 8);
    draw_text(&viewer->canvas, row, RIGHT, SMALL, MUTED, note);
    return whole;
}

static void draw_controls(app *viewer, box *area, int parameters)
{
    if (parameters > 0)
        draw_heading(viewer, area, "PARAMETERS", "");
    for (int i = 0; i < viewer->control_count; i++) {
        if (i == parameters)
            draw_heading(viewer, area, modes[viewer->mode].runs_program ? "COMPILER" : "SETTINGS",
                         "");
        draw_control(viewer, cut_top(area, CONTROL_ROW), i);
    }
}

static void draw_facts(app *viewer, box *area, const result *made)
{
    draw_heading(viewer, area, "RESULT", "");
    for (const fact *shown = made->facts; shown < made->facts + made->fact_count; shown++) {
        const box row = cut_top(area, LIST_ROW);
        draw_text(&viewer->canvas, row, LEFT, BODY, MUTED, shown->label);
        draw_text(&viewer->canvas, row, RIGHT, BODY, INK, shown->text);
    }
}

static void format_time(double seconds, char text[OPTION_TEXT])
{
    snprintf(text, OPTION_TEXT, "%.*f ms", seconds < 0.01 ? 2 : seconds < 0.1, 1e3 * seconds);
}

static void draw_pass(app *viewer, box row, const result *made, int index, double longest)
{
    canvas *sheet = &viewer->canvas;
    const ks_timing_total *pass = &made->passes[index];
    const bool chosen = strcmp(pass->name, viewer->job.probe.pass) == 0;
    int results = 0;
    int place = 0;
    for (const probe *each = made->probes; each < made->probes + made->probe_count; each++) {
        results += strcmp(each->pass, pass->name) == 0;
        place = chosen && each->resource == viewer->job.probe.resource ? results : place;
    }
    const box wide = inset(row, -8, 0);
    const bool hovered = results > 0 && add_spot(viewer, (hot_spot){wide, CHOOSE_PASS, index});
    if (chosen || hovered)
        fill_box(sheet, wide, RADIUS, chosen ? ACCENT_WASH : HOVER);

    char text[OPTION_TEXT];
    format_time(pass->sum.seconds, text);
    draw_text(sheet, cut_right(&row, TIME_WIDTH), RIGHT, SMALL, MUTED, text);
    box bar = inset(cut_right(&row, BAR_WIDTH), 0, (LIST_ROW - 5) / 2.0f);
    bar.width = fmaxf(2, bar.width * (float)(pass->sum.seconds / longest));
    fill_box(sheet, bar, 2, chosen ? ACCENT : 0xBA5C8CFF);
    cut_left(&row, draw_text(sheet, row, LEFT, BODY, results ? INK : FAINT, pass->name) + 6);
    if (place > 0)
        snprintf(text, sizeof text, "%d/%d", place, results);
    else
        snprintf(text, sizeof text, "×%d", results);
    if (results > 1)
        draw_text(sheet, row, LEFT, SMALL, chosen ? INK : FAINT, text);
}

static void draw_passes(app *viewer, box *area, const result *made)
{
    char total[OPTION_TEXT];
    char note[2 * OPTION_TEXT];
    format_time(made->seconds, total);
    snprintf(note, sizeof note, "%s on %s", total,
             made->device == KS_DEVICE_CPU ? "the CPU"
             : viewer->gl.software         ? "software OpenGL"
                                           : "the GPU");
    draw_heading(viewer, area, "PASSES", note);
    double longest = 1e-9;
    for (int i = 0; i < made->pass_count; i++)
        longest = fmax(longest, made->passes[i].sum.seconds);
    for (int i = 0; i < made->pass_count; i++)
        draw_pass(viewer, cut_top(area, LIST_ROW), made, i, longest);
}

/* By the height that it had when it was last drawn. */
static void clamp_scroll(app *viewer, float space)
{
    const float focus = (float)viewer->focus * CONTROL_ROW;
    if (viewer->follows_focus)
        viewer->scroll = fminf(fmaxf(viewer->scroll, focus + 3 * HEADING_ROW - space), focus);
    viewer->follows_focus = false;
    viewer->scroll = roundf(fmaxf(fminf(viewer->scroll, viewer->sidebar_height - space), 0));
}

void draw_sidebar(app *viewer, box area)
{
    canvas *sheet = &viewer->canvas;
    const result *made = shown_result(viewer);
    clamp_scroll(viewer, area.height);
    add_spot(viewer, (hot_spot){area, SCROLL_SIDEBAR});
    fill_box(sheet, area, 0, PANEL);
    clip_canvas(sheet, &area);
    box rest = inset(area, MARGIN, 0);
    rest.y -= viewer->scroll;
    draw_controls(viewer, &rest, made ? made->parameter_count : 0);
    if (made && made->fact_count > 0)
        draw_facts(viewer, &rest, made);
    if (made && viewer->channels.count > 0)
        draw_channel_panel(viewer, &rest, area, made);
    if (made && made->pass_count > 0)
        draw_passes(viewer, &rest, made);
    viewer->sidebar_height = rest.y + viewer->scroll - area.y + MARGIN / 2.0f;
    if (viewer->sidebar_height > area.height || viewer->scroll > 0) {
        const float share =
            area.height / fmaxf(viewer->sidebar_height, viewer->scroll + area.height);
        const box thumb = {area.x + area.width - 5, area.y + viewer->scroll * share, 3,
                           area.height * share};
        fill_box(sheet, inset(thumb, 0, 3), 2, RAISED);
    }
    clip_canvas(sheet, NULL);
}
