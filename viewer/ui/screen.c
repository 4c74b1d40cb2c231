/* The whole picture: the bars at the top and the bottom, and the room left for the rest. */
#include "viewer/ui/app.h"

#include <math.h>

enum {
    TOP_BAR = 44,
    BOTTOM_BAR = 32,
    VIEW_BAR = 36,
    SIDEBAR = 316,
};

static void draw_logo(canvas *sheet, box area)
{
    static const colour sheets[] = {0x7E22A0FF, 0xE4605EE8, 0xFCCC3EE0};
    for (int i = 0; i < COUNT(sheets); i++)
        fill_box(sheet, (box){area.x + 16 + 4 * i, area.y + 19 - 4 * i, 14, 14}, 3, sheets[i]);
    cut_left(&area, 46);
    draw_text(sheet, area, LEFT, LARGE, INK, "Kasane");
}

static void draw_right_button(app *viewer, box *area, action done, int index, const char *label,
                              bool chosen)
{
    const box place = cut_right(area, button_width(viewer, label));
    if (area->width >= 0)
        draw_button(viewer, (hot_spot){place, done, index}, label, chosen);
}

static float tab_width(app *viewer, int index)
{
    return button_width(viewer, modes[index].title) + 2;
}

/* In a narrow window, those up to the one after the current, as far as they fit. */
static void draw_tabs(app *viewer, box *area)
{
    int first = viewer->mode;
    float width = viewer->mode + 1 < mode_count ? tab_width(viewer, first + 1) : 0;
    width += tab_width(viewer, first);
    while (first > 0 && (width += tab_width(viewer, first - 1)) <= area->width)
        first--;
    for (int i = first; i < mode_count && tab_width(viewer, i) <= area->width; i++) {
        box tab = cut_left(area, tab_width(viewer, i));
        const bool hovered = add_spot(viewer, (hot_spot){tab, CHOOSE_MODE, i});
        draw_text(&viewer->canvas, tab, CENTRE, BODY, hovered || i == viewer->mode ? INK : MUTED,
                  modes[i].title);
        if (i == viewer->mode)
            fill_box(&viewer->canvas, inset(cut_bottom(&tab, 3), 8, 0), 1, ACCENT);
    }
}

static void draw_top_bar(app *viewer, box area)
{
    canvas *sheet = &viewer->canvas;
    add_spot(viewer, (hot_spot){area, NOTHING});
    fill_box(sheet, area, 0, PANEL);
    fill_box(sheet, (box){area.x, area.y + area.height - 1, area.width, 1}, 0, GROUND);
    draw_logo(sheet, cut_left(&area, 132));
    draw_tabs(viewer, &area);

    area = inset(area, 8, 10);
    draw_right_button(viewer, &area, TOGGLE_HELP, 0, "Help", viewer->help);
    draw_right_button(viewer, &area, SAVE_SCREENSHOT, 0, "Screenshot", false);
    draw_right_button(viewer, &area, SAVE_RESULT, 0, "Save", false);
    cut_right(&area, 12);
    box both = area;
    const box pair = cut_right(&both, button_width(viewer, "OpenGL") + button_width(viewer, "CPU"));
    if (both.width < 0)
        return;
    fill_box(sheet, pair, RADIUS, FIELD_GROUND);
    const bool on_gl = viewer->job.device == KS_DEVICE_GL;
    draw_right_button(viewer, &area, CHOOSE_DEVICE, KS_DEVICE_CPU, "CPU", !on_gl);
    draw_right_button(viewer, &area, CHOOSE_DEVICE, KS_DEVICE_GL, "OpenGL", on_gl);
    if (on_gl)
        draw_text(sheet, inset(area, 12, 0), RIGHT, SMALL, FAINT, viewer->gl.renderer);
}

static void draw_view_bar(app *viewer, box area)
{
    const view *views = modes[viewer->mode].views;
    cut_top(&area, 6);
    area = inset(area, 8, 3);
    for (int i = 0; i < MAX_VIEWS && views[i].name; i++) {
        const box place = cut_left(&area, button_width(viewer, views[i].name));
        draw_button(viewer, (hot_spot){place, CHOOSE_VIEW, i}, views[i].name,
                    i == viewer->views[viewer->mode] && !*viewer->job.probe.pass);
        cut_left(&area, 2);
    }
    const double waited = viewer->now - viewer->job_started;
    char text[OPTION_TEXT];
    snprintf(text, sizeof text, "● %s  %.1f s", *viewer->saving.target ? "saving" : "computing",
             waited);
    if (viewer->busy && waited >= PROGRESS_DELAY_SECONDS)
        draw_text(&viewer->canvas, inset(area, 4, 0), RIGHT, BODY, ACCENT, text);
}

/* The command line; or, while the mouse is on a control, what that does. */
static void draw_bottom_bar(app *viewer, box area, const hot_spot *hovered)
{
    canvas *sheet = &viewer->canvas;
    add_spot(viewer, (hot_spot){area, COPY_COMMAND});
    fill_box(sheet, area, 0, PANEL);
    fill_box(sheet, (box){area.x, area.y, area.width, 1}, 0, GROUND);
    area = inset(area, 8, 4);
    cut_left(&area, 8);
    if (hovered && viewer->held.action == NOTHING) {
        const ks_option *option = &viewer->controls[hovered->index].option;
        cut_left(&area, draw_text(sheet, area, LEFT, BOLD, INK, option->name) + 12);
        draw_text(sheet, area, LEFT, BODY, MUTED, option->help);
        return;
    }
    draw_right_button(viewer, &area, COPY_COMMAND, 0, "Copy", false);
    draw_text(sheet, cut_left(&area, 16), LEFT, MONO, ACCENT, "$");
    draw_text(sheet, area, LEFT, MONO, MUTED, describe_command(viewer, true));
}

void draw_app(app *viewer)
{
    canvas *sheet = &viewer->canvas;
    const box screen = {0, 0, sheet->width / sheet->scale, sheet->height / sheet->scale};
    box area = screen;
    const box top = cut_top(&area, TOP_BAR);
    const box bottom = cut_bottom(&area, BOTTOM_BAR);
    viewer->spot_count = 0;
    begin_canvas(sheet, GROUND);

    draw_sidebar(viewer, cut_left(&area, SIDEBAR));
    const hot_spot *hovered = spot_at_mouse(viewer, NOTHING);
    const bool on_label =
        hovered && hovered->action == FOCUS_CONTROL && spot_at_mouse(viewer, SCROLL_SIDEBAR);
    draw_top_bar(viewer, top);
    draw_bottom_bar(viewer, bottom, on_label ? hovered : NULL);
    draw_view_bar(viewer, cut_top(&area, VIEW_BAR));
    draw_transport(viewer, &area);
    draw_panes(viewer, area);

    if (*viewer->error.message)
        draw_error(viewer, area);
    if (viewer->now < viewer->notice_until)
        draw_notice(viewer, area);
    if (viewer->menu >= 0)
        draw_menu(viewer, screen);
    if (viewer->help)
        draw_help(viewer, screen);
    flush_canvas(sheet);
}
