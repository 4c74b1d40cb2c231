/* Controls, made from the option tables and a program's parameters. Every value passes through the
 * engine's own parser, so a control accepts just what the flag does. */
#include "viewer/ui/app.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    REAL_STEPS = 100, /* at least, along a slider */
    LOGARITHMIC_STEPS = 24,
    FARTHEST_END = 10000, /* of a slider; a bound beyond it only keeps out nonsense */
};

int count_choices(const control *row)
{
    int count = row->option.type == KS_OPTION_FLAG ? 2 : 0;
    while (row->option.type == KS_OPTION_CHOICE && row->option.choices[count])
        count++;
    return count;
}

static double value_of(const ks_option *option, const void *values)
{
    char text[OPTION_TEXT];
    ks_option_describe_value(option, values, text, sizeof text);
    if (option->type == KS_OPTION_FLAG)
        return strcmp(text, "true") == 0;
    for (int i = 0; option->type == KS_OPTION_CHOICE && option->choices[i]; i++)
        if (strcmp(text, option->choices[i]) == 0)
            return i;
    return strcmp(text, "auto") == 0 ? NAN : strtod(text, NULL);
}

static slider_range slider_range_of(const mode *shown, const ks_option *option, bool whole)
{
    for (const slider_range *given = shown->slider_ranges; given->option; given++)
        if (strcmp(given->option, option->name) == 0)
            return *given;
    const double reach = option->initial != 0 ? 4 * fabs(option->initial) : whole ? 10 : 1;
    const double low = fabs(option->minimum) <= FARTHEST_END ? option->minimum
                       : option->initial < 0                 ? -reach
                                                             : 0;
    const double high = fabs(option->maximum) <= FARTHEST_END ? option->maximum : low + 2 * reach;
    const double step = pow(10, floor(log10(fmax(high - low, 1e-30) / REAL_STEPS)));
    return (slider_range){option->name, low, high, whole ? fmax(step, 1) : step};
}

/* What "auto" came to is in the task's options, or else in a figure of the same name. */
static double value_used(const result *made, int table, const ks_option *option)
{
    double value = value_of(option, &made->used[table]);
    for (int i = 0; isnan(value) && i < made->fact_count; i++)
        if (strcmp(made->facts[i].key, option->name) == 0)
            value = made->facts[i].value;
    return value;
}

static void add_options(app *viewer, int index)
{
    static const char *const answers[] = {"auto", "false", "true", NULL}; /* as ks_answer */
    settings *chosen = current_settings(viewer);
    const ks_option_table *table = chosen->mode->command.tables[index];
    const result *made = shown_result(viewer);
    for (const ks_option *option = table->options; option < table->options + table->count;
         option++) {
        if (option->type == KS_OPTION_TEXT || option->type == KS_OPTION_BYTES ||
            viewer->control_count == MAX_CONTROLS)
            continue;
        control *row = &viewer->controls[viewer->control_count++];
        *row = (control){*option, &chosen->options[index],
                         slider_range_of(chosen->mode, option, option->type == KS_OPTION_INTEGER)};
        if (option->type == KS_OPTION_FLAG && option->automatic)
            row->option = (ks_option){option->name, KS_OPTION_CHOICE, option->offset,
                                      .choices = answers, .help = option->help};
        row->value = value_of(&row->option, row->values);
        row->used = isnan(row->value) && made ? value_used(made, index, option) : row->value;
    }
}

static void add_parameter(app *viewer, const ks_parameter *parameter)
{
    settings *chosen = current_settings(viewer);
    const assignment *given = find_assignment(chosen, parameter->name);
    control *row = &viewer->controls[viewer->control_count++];
    *row = (control){{parameter->name, KS_OPTION_REAL, 0, parameter->minimum, parameter->maximum,
                      parameter->initial, .help = "a parameter of the program"}};
    row->slider_range = slider_range_of(chosen->mode, &row->option, parameter->integer);
    row->live = !parameter->fixed;
    row->value = row->used = given ? given->value : parameter->initial;
}

void list_controls(app *viewer)
{
    const result *made = shown_result(viewer);
    viewer->control_count = 0;
    for (int i = 0; made && i < made->parameter_count; i++)
        add_parameter(viewer, &made->parameters[i]);
    const mode *shown = &modes[viewer->mode];
    for (int i = 0; i < shown->table_count; i++)
        for (int j = 0; j < KS_OPERATION_TABLES; j++)
            if (shown->command.tables[i] == shown->controls[j])
                add_options(viewer, i);
    if (viewer->focus >= viewer->control_count || viewer->menu >= viewer->control_count) {
        viewer->focus = viewer->menu = -1;
        viewer->typing = false;
    }
}

void type_control(app *viewer, int index, const char *text)
{
    const control *row = &viewer->controls[index];
    const ks_option_table table = {&row->option, 1};
    ks_context *context = viewer->call->context;
    double parameter = 0;
    void *values = row->values ? row->values : &parameter;
    if (ks_options_set(context, &table, values, row->option.name, text) != KS_OK) {
        notify(viewer, "%s", ks_context_message(context));
        return;
    }
    if (!row->values)
        assign(current_settings(viewer), row->option.name, parameter);
    viewer->job.live_revisions += row->live;
    revise(viewer);
}

void set_control(app *viewer, int index, double value)
{
    const control *row = &viewer->controls[index];
    const ks_option *option = &row->option;
    char text[OPTION_TEXT] = "auto";
    if (option->type == KS_OPTION_FLAG)
        snprintf(text, sizeof text, "%s", value != 0 ? "true" : "false");
    else if (option->type == KS_OPTION_CHOICE)
        snprintf(text, sizeof text, "%s", option->choices[(int)value]);
    else if (!isnan(value))
        snprintf(text, sizeof text, "%.12g", fmin(fmax(value, option->minimum), option->maximum));
    if (value != row->value)
        type_control(viewer, index, text);
}

static double position_of(const slider_range *along, double value)
{
    return along->step > 0 ? (value - along->low) / (along->high - along->low)
                           : log(fmax(value / along->low, 1)) / log(along->high / along->low);
}

double slider_position(const control *row)
{
    return isnan(row->used) ? NAN : fmin(fmax(position_of(&row->slider_range, row->used), 0), 1);
}

/* A whole number of steps, or two digits on a logarithmic scale. */
static double value_at(const slider_range *along, double position)
{
    if (along->step > 0) {
        const double steps = round(position * (along->high - along->low) / along->step);
        const double value = along->low + steps * along->step;
        return fabs(value) < along->step * 1e-6 ? 0 : value;
    }
    const double value = along->low * pow(along->high / along->low, position);
    const double digit = pow(10, floor(log10(value)) - 1);
    return round(value / digit) * digit;
}

void slide_control(app *viewer, int index, double position)
{
    set_control(viewer, index, value_at(&viewer->controls[index].slider_range, position));
}

static double starting_value(const control *row)
{
    return isnan(row->used) ? fmin(fmax(0, row->slider_range.low), row->slider_range.high)
                            : row->used;
}

void nudge_control(app *viewer, int index, int steps)
{
    const control *row = &viewer->controls[index];
    const slider_range *along = &row->slider_range;
    const int choices = count_choices(row);
    if (choices > 0) {
        set_control(viewer, index, (((int)row->value + steps) % choices + choices) % choices);
        return;
    }
    const double step =
        along->step > 0 ? along->step / (along->high - along->low) : 1.0 / LOGARITHMIC_STEPS;
    const double from = position_of(along, starting_value(row));
    slide_control(viewer, index, isnan(row->used) ? from : from + steps * step);
}

void toggle_auto(app *viewer, int index)
{
    const control *row = &viewer->controls[index];
    set_control(viewer, index, isnan(row->value) ? starting_value(row) : NAN);
}
