/* A bar of a round length, in the unit of the file or a multiple of it. */
#include "viewer/ui/app.h"

#include <math.h>

enum {
    LONGEST_BAR = 140,
    MIN_SPACE = 90,
    MARGIN = 10,
    PLATE_HEIGHT = 32,
};

/* The largest of 1, 2 and 5 times a power of ten that is not longer. */
static double round_down(double length)
{
    const double power = pow(10, floor(log10(length) + 1e-9));
    const double digit = length / power + 1e-9;
    return power * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1);
}

void format_length(double length, const char *unit, char text[OPTION_TEXT])
{
    static const char *const names[] = {"pm", "nm", "µm", "mm", "m", "km"};
    const double size = ks_unit_size(KS_AXIS_X, unit);
    if (size > 0 && fabs(log10(size) - round(log10(size))) < 1e-9) {
        const double metres = length * size;
        const double measure = length != 0 ? fabs(metres) : size;
        const int index =
            (int)fmin(fmax(floor(log10(measure) / 3 + 1e-9) + 4, 0), COUNT(names) - 1);
        length = metres / pow(1000, index - 4);
        unit = names[index];
    }
    snprintf(text, OPTION_TEXT, "%.4g %s", length, unit);
}

void draw_scale_bar(app *viewer, const placed_pane *placed, const layer *source)
{
    canvas *sheet = &viewer->canvas;
    const box image = placed->image;
    const box bounds = placed->bounds;
    const float left = fmaxf(image.x, bounds.x);
    const float space = fminf(image.x + image.width, bounds.x + bounds.width) - left;
    const double unit_width = image.width / source->shape.width / fabs(source->ruler.spacing);
    if (!viewer->scale_bar || !isfinite(unit_width) || unit_width <= 0 || space < MIN_SPACE)
        return;
    const double length = round_down(fminf(LONGEST_BAR, space / 3) / unit_width);
    const float width = (float)(length * unit_width);
    char text[OPTION_TEXT];
    format_length(length, source->ruler.unit, text);
    if (!*viewer->scale_text)
        snprintf(viewer->scale_text, sizeof viewer->scale_text, "%s", text);

    const float bottom = fminf(image.y + image.height, bounds.y + bounds.height);
    box plate = {roundf(left) + MARGIN, roundf(bottom) - MARGIN - PLATE_HEIGHT,
                 fmaxf(width, text_width(sheet, SMALL, text)) + 16, PLATE_HEIGHT};
    fill_box(sheet, plate, RADIUS, SHADE & 0xFFFFFFA0);
    draw_text(sheet, cut_top(&plate, 22), CENTRE, SMALL, INK, text);
    fill_box(sheet, (box){roundf(plate.x + (plate.width - width) / 2), plate.y, width, 4}, 0, INK);
}
