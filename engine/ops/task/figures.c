/* The numbers that an operation reports. */
#include "ops/task/runner.h"

#include <math.h>

static int count_reals(const ks_figure *figure)
{
    switch (figure->type) {
    case KS_FIGURE_REAL:
        return 1;
    case KS_FIGURE_MATRIX:
        return figure->rows * figure->columns;
    case KS_FIGURE_LIST:
        return figure->columns;
    default:
        return 0;
    }
}

void ks_figures_reset(const ks_figure_table *table, void *figures)
{
    for (int row = 0; row < table->count; row++) {
        const ks_figure *figure = &table->figures[row];
        void *field = (char *)figures + figure->offset;
        for (int i = 0; i < count_reals(figure); i++)
            ((double *)field)[i] = NAN;
        if (figure->type == KS_FIGURE_TEXT)
            *(char *)field = '\0';
    }
}

const char *ks_figure_text(const ks_figure *figure, const void *figures)
{
    const char *text = (const char *)figures + figure->offset;
    return figure->type == KS_FIGURE_TEXT && *text ? text : NULL;
}

int ks_figure_read(const ks_figure *figure, const void *figures,
                   double values[KS_MAX_FIGURE_VALUES])
{
    const void *field = (const char *)figures + figure->offset;
    if (figure->type == KS_FIGURE_INTEGER || figure->type == KS_FIGURE_FLAG) {
        *values = figure->type == KS_FIGURE_FLAG ? *(const bool *)field : *(const int *)field;
        return 1;
    }
    const bool ends_at_nan = figure->optional || figure->type == KS_FIGURE_LIST;
    int count = 0;
    for (; count < count_reals(figure); count++) {
        values[count] = ((const double *)field)[count];
        if (ends_at_nan && isnan(values[count]))
            break;
    }
    return count;
}
