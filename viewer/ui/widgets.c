/* Hot spots, buttons, and the row of the sidebar that each kind of control has. */
#include "viewer/ui/app.h"

#include <math.h>

enum {
    BUTTON_PADDING = 11,
    LABEL_WIDTH = 108,
    AUTO_WIDTH = 36,
    NUMBER_WIDTH = 48,
    MENU_ROW = 24,
    MENU_ROWS = 10,
};

bool add_spot(app *viewer, hot_spot spot)
{
    if (viewer->spot_count < MAX_SPOTS)
        viewer->spots[viewer->spot_count++] = spot;
    return !viewer->help && contains(spot.area, viewer->mouse_x, viewer->mouse_y);
}

const hot_spot *spot_at_mouse(const app *viewer, action wanted)
{
    for (const hot_spot *spot = viewer->spots + viewer->spot_count; spot-- > viewer->spots;)
        if ((wanted == NOTHING || spot->action == wanted) &&
            contains(spot->area, viewer->mouse_x, viewer->mouse_y))
            return spot;
    return NULL;
}

float button_width(app *viewer, const char *label)
{
    return ceilf(text_width(&viewer->canvas, BODY, label)) + 2 * BUTTON_PADDING;
}

void draw_button(app *viewer, hot_spot spot, const char *label, bool chosen)
{
    const bool hovered = add_spot(viewer, spot);
    if (chosen || hovered)
        fill_box(&viewer->canvas, spot.area, RADIUS, chosen ? RAISED : HOVER);
    draw_text(&viewer->canvas, spot.area, CENTRE, BODY, chosen || hovered ? INK : MUTED, label);
}

void format_number(double value, char text[OPTION_TEXT])
{
    const bool whole = value == rint(value) || fabs(value) >= 1000;
    if (isnan(value))
        snprintf(text, OPTION_TEXT, "none");
    else
        snprintf(text, OPTION_TEXT, whole && fabs(value) < 1e9 ? "%.0f" : "%.4g", value + 0.0);
}

static void draw_switch(app *viewer, box area, int index)
{
    const bool on = viewer->controls[index].value != 0;
    add_spot(viewer, (hot_spot){area, CHOOSE_VALUE, index, !on});
    box track = inset(cut_left(&area, 30), 0, 2);
    fill_box(&viewer->canvas, track, track.height, on ? ACCENT : RAISED);
    const box knob = (on ? cut_right : cut_left)(&track, track.height);
    fill_box(&viewer->canvas, inset(knob, 2, 2), knob.height, on ? PANEL : MUTED);
}

/* Side by side if they fit, else a button that opens a menu. */
static void draw_choices(app *viewer, box area, int index)
{
    canvas *sheet = &viewer->canvas;
    const control *row = &viewer->controls[index];
    const char *const *names = row->option.choices;
    const int count = count_choices(row);
    float spare = area.width;
    for (int i = 0; i < count; i++)
        spare -= text_width(sheet, BODY, names[i]);
    fill_box(sheet, area, RADIUS, FIELD_GROUND);
    if (spare >= 8.0f * count) {
        for (int i = 0; i < count; i++) {
            const box part = cut_left(&area, text_width(sheet, BODY, names[i]) + spare / count);
            draw_button(viewer, (hot_spot){part, CHOOSE_VALUE, index, i}, names[i],
                        i == row->value);
        }
        return;
    }
    if (add_spot(viewer,
                 (hot_spot){area, viewer->menu == index ? FOCUS_CONTROL : OPEN_MENU, index}))
        fill_box(sheet, area, RADIUS, HOVER);
    draw_text(sheet, inset(area, 8, 0), LEFT, BODY, INK, names[(int)row->value]);
    draw_text(sheet, inset(area, 8, 0), RIGHT, BODY, MUTED, "▾");
    if (viewer->menu == index)
        viewer->menu_anchor = area;
}

static void draw_slider(app *viewer, box area, int index)
{
    canvas *sheet = &viewer->canvas;
    const control *row = &viewer->controls[index];
    const bool is_auto = isnan(row->value);
    char text[OPTION_TEXT] = "–";
    if (!isnan(row->used))
        format_number(is_auto ? round(100 * row->used) / 100 : row->used, text);
    const box number = cut_right(&area, NUMBER_WIDTH);
    if (add_spot(viewer, (hot_spot){number, TYPE_VALUE, index}))
        fill_box(sheet, number, RADIUS, HOVER);
    draw_text(sheet, inset(number, 2, 0), RIGHT, BODY, is_auto ? MUTED : INK, text);
    if (row->option.automatic) {
        const box chip = inset(cut_left(&area, AUTO_WIDTH), 0, 1);
        const bool hovered = add_spot(viewer, (hot_spot){chip, TOGGLE_AUTO, index});
        fill_box(sheet, chip, RADIUS, is_auto ? RAISED : FIELD_GROUND);
        draw_text(sheet, chip, CENTRE, SMALL, is_auto || hovered ? INK : FAINT, "auto");
        cut_left(&area, 5);
    }
    area = inset(area, 5, 0);
    add_spot(viewer, (hot_spot){area, SLIDE, index});
    box track = inset(area, 0, area.height / 2 - 2);
    fill_box(sheet, track, 2, FIELD_GROUND);
    const double position = slider_position(row);
    if (isnan(position))
        return;
    const box knob = {roundf(track.x + track.width * (float)position) - 6, track.y - 4, 12, 12};
    const double zero =
        fmin(fmax(row->slider_range.low / (row->slider_range.low - row->slider_range.high), 0), 1);
    track.x += track.width * (float)fmin(zero, position);
    track.width *= (float)fabs(position - zero);
    fill_box(sheet, track, 2, is_auto ? RAISED : ACCENT);
    fill_box(sheet, knob, knob.width, is_auto ? FAINT : INK);
}

static void draw_typed(app *viewer, box area)
{
    fill_box(&viewer->canvas, area, RADIUS, ACCENT);
    fill_box(&viewer->canvas, inset(area, 1, 1), RADIUS - 1, GROUND);
    area = inset(area, 8, 0);
    cut_left(&area, draw_text(&viewer->canvas, area, LEFT, BODY, INK, viewer->typed) + 1);
    fill_box(&viewer->canvas, inset(cut_left(&area, 1), 0, 4), 0, ACCENT);
}

void draw_control(app *viewer, box area, int index)
{
    const control *row = &viewer->controls[index];
    const bool focused = index == viewer->focus;
    const bool usual =
        row->option.automatic ? isnan(row->value) : row->value == row->option.initial;
    add_spot(viewer, (hot_spot){area, FOCUS_CONTROL, index});
    if (focused) {
        fill_box(&viewer->canvas, inset(area, -8, 0), RADIUS, 0xFFFFFF0C);
        fill_box(&viewer->canvas, (box){area.x - 8, area.y + 4, 2, area.height - 8}, 1, ACCENT);
    }
    draw_text(&viewer->canvas, cut_left(&area, LABEL_WIDTH), LEFT, BODY,
              !usual    ? ACCENT
              : focused ? INK
                        : MUTED,
              row->option.name);
    area = inset(area, 0, (area.height - 20) / 2);
    if (focused && viewer->typing)
        draw_typed(viewer, area);
    else if (row->option.type == KS_OPTION_FLAG)
        draw_switch(viewer, area, index);
    else if (row->option.type == KS_OPTION_CHOICE)
        draw_choices(viewer, area, index);
    else
        draw_slider(viewer, area, index);
}

void draw_menu(app *viewer, box screen)
{
    const control *row = &viewer->controls[viewer->menu];
    const box anchor = viewer->menu_anchor;
    const int count = count_choices(row);
    const int columns = (count + MENU_ROWS - 1) / MENU_ROWS;
    const int rows = (count + columns - 1) / columns;
    const float width = columns > 1 ? 76 : anchor.width - 8;
    box area = {anchor.x, anchor.y + anchor.height + 3, columns * width + 8,
                rows * MENU_ROW + 8.0f};
    area.x = fminf(area.x, screen.width - area.width);
    area.y = fminf(area.y, screen.height - area.height);
    add_spot(viewer, (hot_spot){screen, NOTHING});
    fill_box(&viewer->canvas, inset(area, -1, -1), RADIUS + 3, RAISED);
    fill_box(&viewer->canvas, area, RADIUS + 2, FIELD_GROUND);
    for (int i = 0; i < count; i++) {
        const int column = i / rows;
        const box cell = {area.x + 4 + column * width, area.y + 4 + i % rows * MENU_ROW, width,
                          MENU_ROW};
        draw_button(viewer, (hot_spot){cell, CHOOSE_VALUE, viewer->menu, i}, row->option.choices[i],
                    i == row->value);
    }
}
