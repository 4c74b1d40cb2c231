/* The sliders for time and for the slices, below the panes. */
#include "viewer/ui/app.h"

#include <math.h>

enum {
    TRANSPORT_ROW = 28,
    BUTTONS = 98,
    NUMBER_WIDTH = 104,
    SHORTEST_TRACK = 16,
    WIDE = 520, /* a narrower row leaves out the note */
};

/* `count` may be 0, for a length that is not known. */
static void draw_track(app *viewer, box area, action scrub, int index, int shown, int count,
                       const char *note)
{
    canvas *sheet = &viewer->canvas;
    const bool is_wide = area.width + BUTTONS >= WIDE;
    char text[OPTION_TEXT];
    if (is_wide)
        draw_text(sheet, inset(cut_right(&area, NUMBER_WIDTH), 4, 0), RIGHT, BODY, MUTED, note);
    snprintf(text, sizeof text, count ? "%d / %d" : "%d", shown + 1, count);
    draw_text(sheet, cut_right(&area, is_wide ? NUMBER_WIDTH - 20 : 64), RIGHT, BODY, INK, text);
    if (area.width > 0)
        draw_text(sheet, cut_left(&area, 20), RIGHT, HEADING, FAINT,
                  scrub == SCRUB_SLICES ? "Z" : "T");

    area = inset(area, 12, 0);
    if (area.width < SHORTEST_TRACK)
        return;
    box track = inset(area, 0, area.height / 2 - 2);
    fill_box(sheet, track, 2, FIELD_GROUND);
    if (count < 2)
        return;
    if (scrub == SCRUB_SLICES || viewer->timeline.rewinds)
        add_spot(viewer, (hot_spot){area, scrub});
    track.width *= fminf((float)index / (count - 1), 1);
    fill_box(sheet, track, 2, ACCENT);
    fill_box(sheet, (box){roundf(track.x + track.width) - 6, track.y - 4, 12, 12}, 6, INK);
}

static void draw_times(app *viewer, box area)
{
    const timeline *line = &viewer->timeline;
    draw_button(viewer, (hot_spot){cut_left(&area, 30), STEP, -1}, "◂", false);
    draw_button(viewer, (hot_spot){cut_left(&area, 38), TOGGLE_PLAY}, viewer->playing ? "❚❚" : "▶",
                true);
    draw_button(viewer, (hot_spot){cut_left(&area, 30), STEP, 1}, "▸", false);
    char note[OPTION_TEXT] = "paused";
    if (viewer->playing)
        snprintf(note, sizeof note, "%.1f frames/s", 1 / viewer->frame_seconds);
    else if (line->time.spacing > 0)
        snprintf(note, sizeof note, "%.5g %s", line->frame * line->time.spacing, line->time.unit);
    draw_track(viewer, area, SCRUB, viewer->job.frame, line->frame, line->expected, note);
}

static void draw_slices(app *viewer, box area)
{
    const timeline *line = &viewer->timeline;
    draw_button(viewer, (hot_spot){cut_left(&area, 30), STEP_SLICE, -1}, "◂", false);
    cut_left(&area, 38);
    draw_button(viewer, (hot_spot){cut_left(&area, 30), STEP_SLICE, 1}, "▸", false);
    char note[OPTION_TEXT] = "";
    if (line->depth.spacing > 0)
        format_length(line->slice * line->depth.spacing, line->depth.unit, note);
    draw_track(viewer, area, SCRUB_SLICES, viewer->job.slice, line->slice, line->slices, note);
}

void draw_transport(app *viewer, box *area)
{
    const timeline *line = &viewer->timeline;
    if (line->length != 1 || line->slices > 1)
        cut_bottom(area, 6);
    if (line->length != 1)
        draw_times(viewer, inset(cut_bottom(area, TRANSPORT_ROW), 8, 1));
    if (line->slices > 1)
        draw_slices(viewer, inset(cut_bottom(area, TRANSPORT_ROW), 8, 1));
}
