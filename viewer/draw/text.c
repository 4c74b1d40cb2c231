/* Lines and paragraphs of UTF-8. Widths here are in screen pixels until they are returned. */
#include "viewer/draw/canvas.h"

#include <math.h>
#include <string.h>
#include <wchar.h>

#define ELLIPSIS "…"
#define CAPITAL_HEIGHT 0.73f /* in ems */
#define LINE_HEIGHT 1.45f

enum {
    REPLACEMENT = 0xFFFD
};

/* main() has chosen a UTF-8 locale. */
static int next_character(const char **text, const char *end)
{
    wchar_t character;
    const int length = mbtowc(&character, *text, end - *text);
    *text += length > 0 ? length : 1;
    return length <= 0 ? REPLACEMENT : character < ' ' ? ' ' : character;
}

/* Returns the end of what fits in `space`. */
static const char *fit(canvas *sheet, font face, const char *text, const char *end, float space,
                       float *width)
{
    *width = 0;
    for (const char *next = text; text < end; text = next) {
        const float advance =
            find_glyph(&sheet->glyphs, face, next_character(&next, end), 0)->advance;
        if (*width + advance > space)
            break;
        *width += advance;
    }
    return text;
}

static void write_run(canvas *sheet, float pen, float middle, font face, colour paint,
                      const char *text, const char *end)
{
    const float baseline = roundf((middle + CAPITAL_HEIGHT * font_size(face) / 2) * sheet->scale);
    while (text < end) {
        const float whole = floorf(pen);
        const glyph *shape = find_glyph(&sheet->glyphs, face, next_character(&text, end),
                                        (int)((pen - whole) * GLYPH_PHASES) % GLYPH_PHASES);
        const box place = {whole + shape->left, baseline + shape->top, shape->width, shape->height};
        queue_glyph(sheet, place, shape, paint);
        pen += shape->advance;
    }
}

float text_width(canvas *sheet, font face, const char *text)
{
    float width;
    fit(sheet, face, text, strchr(text, '\0'), INFINITY, &width);
    return width / sheet->scale;
}

float draw_text(canvas *sheet, box area, alignment side, font face, colour paint, const char *text)
{
    const float space = area.width * sheet->scale + 0.5f;
    const float middle = area.y + area.height / 2;
    float width;
    float dots = 0;
    const char *end = fit(sheet, face, text, strchr(text, '\0'), space, &width);
    if (*end) {
        dots = text_width(sheet, face, ELLIPSIS) * sheet->scale;
        end = fit(sheet, face, text, end, space - dots, &width);
    }
    if (dots > space)
        return 0;
    const float pen = roundf(area.x * sheet->scale + (space - 0.5f - width - dots) * side / 2);
    write_run(sheet, pen, middle, face, paint, text, end);
    if (dots > 0)
        write_run(sheet, pen + width, middle, face, paint, ELLIPSIS, &ELLIPSIS[strlen(ELLIPSIS)]);
    return (width + dots) / sheet->scale;
}

float draw_paragraph(canvas *sheet, box area, font face, colour paint, const char *text)
{
    const float line = roundf(LINE_HEIGHT * font_size(face));
    float height = 0;
    while (*text && height + line <= area.height) {
        const char *line_end = strchrnul(text, '\n');
        float width;
        const char *end = fit(sheet, face, text, line_end, area.width * sheet->scale, &width);
        const char *space = end < line_end ? memrchr(text, ' ', end - text + 1) : NULL;
        end = space ? space : end;
        if (paint)
            write_run(sheet, roundf(area.x * sheet->scale), area.y + height + line / 2, face, paint,
                      text, end);
        height += line;
        text = end + (*end == ' ' || *end == '\n');
    }
    return height;
}
