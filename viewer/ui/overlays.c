/* What lies over the panes: errors, notices and the help. */
#include "viewer/ui/app.h"

#include <math.h>

enum {
    PADDING = 14,
    HELP_ROW = 22,
    HELP_COLUMN = 390,
    KEY_WIDTH = 132,
};

/* A row without keys is a heading. */
typedef struct help_row {
    const char *keys, *meaning;
} help_row;

static const help_row help_columns[2][20] = {
    {
        {NULL, "LOOK"},
        {"Tab", "the next operation"},
        {"1 … 6", "a view"},
        {"wheel   +   −", "zoom all panes"},
        {"drag", "pan, or orbit in 3-D"},
        {"Shift drag", "pan in 3-D"},
        {"F", "fit the images again"},
        {"[   ]", "show each pass's output in turn"},
        {"Esc", "back from a pass, or a setting"},
        {"B", "the scale bar"},
        {NULL, "PLAY"},
        {"Space", "play or pause; hold a blink"},
        {",   .", "a frame back or on"},
        {"<   >", "a slice back or on"},
        {"Home", "the first frame"},
        {"drop files", "images, a video or a program"},
        {NULL, "WINDOW"},
        {"H   ?   F1", "this help"},
        {"Q", "quit"},
    },
    {
        {NULL, "CHANGE"},
        {"↑   ↓", "choose a setting"},
        {"←   →", "change it; with Shift, by ten"},
        {"Enter", "type its value"},
        {"Backspace", "back to its default"},
        {"G", "compute on OpenGL or the CPU"},
        {NULL, "CHANNELS"},
        {"L", "open or close their list"},
        {"N", "select the next"},
        {"V", "switch it on or off"},
        {"O", "show only it, or all again"},
        {"A", "fit its contrast to this plane"},
        {"R", "back to its colour and contrast"},
        {NULL, "KEEP"},
        {"S", "save the result"},
        {"P", "save a screenshot"},
        {"C", "copy and print the command line"},
    },
};

static void draw_card(canvas *sheet, box area, colour edge, colour ground)
{
    fill_box(sheet, inset(area, -1, -1), 2 * RADIUS + 1, edge);
    fill_box(sheet, area, 2 * RADIUS, ground);
}

void draw_help(app *viewer, box screen)
{
    canvas *sheet = &viewer->canvas;
    add_spot(viewer, (hot_spot){screen, TOGGLE_HELP});
    fill_box(sheet, screen, 0, 0x000000A0);
    const int rows = COUNT(help_columns[0]);
    const float pitch = fmaxf(fminf(HELP_ROW, floorf((screen.height - 92) / rows)), 14);
    const float height = rows * pitch + 84;
    box card = inset(screen, screen.width / 2 - HELP_COLUMN, (screen.height - height) / 2);
    draw_card(sheet, card, RAISED, PANEL);
    card = inset(card, 28, 20);
    draw_text(sheet, cut_top(&card, 30), LEFT, LARGE, INK, "Keys and mouse");
    const float width = card.width / 2;
    for (int column = 0; column < 2; column++) {
        box rest = cut_left(&card, width);
        for (const help_row *row = help_columns[column]; row->meaning; row++) {
            cut_top(&rest, row->keys ? 0 : 10);
            box line = cut_top(&rest, pitch);
            if (row->keys)
                draw_text(sheet, cut_left(&line, KEY_WIDTH - 16), LEFT, BOLD, ACCENT, row->keys);
            draw_text(sheet, line, LEFT, row->keys ? BODY : HEADING, row->keys ? INK : FAINT,
                      row->meaning);
        }
    }
}

void draw_error(app *viewer, box area)
{
    canvas *sheet = &viewer->canvas;
    const job_error *shown = &viewer->error;
    const bool failed = shown->status != KS_OK;
    const char *note = failed && shown_result(viewer) ? "This is the last result that worked." : "";
    area = inset(area, 24 + PADDING, 24 + PADDING);
    const float height = draw_paragraph(sheet, area, BODY, 0, shown->message) +
                         draw_paragraph(sheet, area, MONO, 0, shown->excerpt) +
                         draw_paragraph(sheet, area, SMALL, 0, note);
    box text = cut_bottom(&area, fminf(height, area.height));
    draw_card(sheet, inset(text, -PADDING, -PADDING + 4), failed ? ERROR_INK : ACCENT,
              failed ? 0x2A1618FF : 0x2A2014FF);
    cut_top(&text, draw_paragraph(sheet, text, BODY, INK, shown->message));
    cut_top(&text, draw_paragraph(sheet, text, MONO, ERROR_INK, shown->excerpt));
    draw_paragraph(sheet, text, SMALL, MUTED, note);
}

void draw_notice(app *viewer, box area)
{
    canvas *sheet = &viewer->canvas;
    const float width =
        fminf(text_width(sheet, BODY, viewer->notice) + 2 * PADDING + 2, area.width - 32);
    const box card = {area.x + (area.width - width) / 2, area.y + 48, width, 32};
    draw_card(sheet, card, RAISED, FIELD_GROUND);
    draw_text(sheet, inset(card, PADDING, 0), CENTRE, BODY, INK, viewer->notice);
}
