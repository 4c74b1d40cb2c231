/* Every kind of option is handled as one number, except text. */
#include "core/context.h"
#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char byte_units[] = "KMGT";

/* A flag that may be left open is held as an integer is, unless it is an answer. */
static ks_option_type held_as(const ks_option *option)
{
    return option->type == KS_OPTION_FLAG && option->automatic && !option->answer
               ? KS_OPTION_INTEGER
               : option->type;
}

static double number_of(ks_answer answer)
{
    return answer == KS_UNSAID ? NAN : (double)(answer == KS_YES);
}

/* NaN stands for "auto". */
static double get(const ks_option *option, const void *values)
{
    const void *field = (const char *)values + option->offset;
    switch (held_as(option)) {
    case KS_OPTION_FLAG:
        return option->answer ? number_of(*(const ks_answer *)field) : *(const bool *)field;
    case KS_OPTION_INTEGER:
        return *(const int *)field == KS_AUTO ? NAN : (double)*(const int *)field;
    case KS_OPTION_CHOICE:
        return *(const int *)field;
    case KS_OPTION_REAL:
        return *(const double *)field;
    case KS_OPTION_BYTES:
        return (double)*(const size_t *)field;
    default:
        return 0;
    }
}

static void put(const ks_option *option, void *values, double value)
{
    void *field = (char *)values + option->offset;
    switch (held_as(option)) {
    case KS_OPTION_FLAG:
        if (option->answer)
            *(ks_answer *)field = isnan(value) ? KS_UNSAID : value != 0 ? KS_YES : KS_NO;
        else
            *(bool *)field = value != 0;
        break;
    case KS_OPTION_INTEGER:
    case KS_OPTION_CHOICE:
        *(int *)field = isnan(value) ? KS_AUTO : (int)value;
        break;
    case KS_OPTION_REAL:
        *(double *)field = value;
        break;
    case KS_OPTION_BYTES:
        *(size_t *)field = (size_t)value;
        break;
    default:
        break;
    }
}

static int count_choices(const ks_option *option)
{
    int count = 0;
    while (option->choices[count])
        count++;
    return count;
}

static bool allowed(const ks_option *option, double value)
{
    if (isnan(value))
        return option->automatic;
    switch (option->type) {
    case KS_OPTION_INTEGER:
        return value >= option->minimum && value <= option->maximum && value == floor(value);
    case KS_OPTION_REAL:
        return value >= option->minimum && value <= option->maximum;
    case KS_OPTION_CHOICE:
        return value >= 0 && value < count_choices(option);
    case KS_OPTION_BYTES:
        return value >= 0 && value <= (double)PTRDIFF_MAX;
    default:
        return true;
    }
}

static bool parse_word(const char *const *words, const char *text, double *value)
{
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(words[i], text) == 0) {
            *value = i;
            return true;
        }
    }
    return false;
}

/* Scales a count of bytes by "M", "MB" or "MiB" and the like, and returns what follows. */
static const char *parse_byte_unit(const char *text, double *value)
{
    const char *unit = *text ? strchr(byte_units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        *value = ldexp(*value, 10 * (int)(unit - byte_units + 1));
        text += text[1] == 'i' ? 2 : 1;
    }
    return toupper((unsigned char)*text) == 'B' ? text + 1 : text;
}

static bool parse(const ks_option *option, const char *text, double *value)
{
    if (option->type == KS_OPTION_CHOICE)
        return parse_word(option->choices, text, value);
    *value = NAN;
    if (strcasecmp(text, "auto") == 0)
        return true;
    if (option->type == KS_OPTION_FLAG)
        return parse_word((const char *const[]){"false", "true", NULL}, text, value);
    char *end;
    *value = ks_parse_real(text, &end);
    const char *rest = option->type == KS_OPTION_BYTES ? parse_byte_unit(end, value) : end;
    return end != text && !*rest && isfinite(*value);
}

static ks_status refuse(ks_context *context, const ks_option *option, const char *given)
{
    char range[KS_MESSAGE_SIZE / 2];
    ks_option_describe_range(option, range, sizeof range);
    return ks_fail(context, KS_ERROR_OPTION, "%s must be %s%s, not '%s'", option->name,
                   option->type == KS_OPTION_INTEGER ? "a whole number in "
                   : option->type == KS_OPTION_REAL  ? "a number in "
                   : option->type == KS_OPTION_BYTES ? "a size such as "
                                                     : "one of ",
                   range, given);
}

void ks_options_reset(const ks_option_table *table, void *values)
{
    memset(values, 0, table->struct_size);
    for (const ks_option *option = table->options; option < table->options + table->count; option++)
        put(option, values, option->automatic ? NAN : option->initial);
}

ks_status ks_options_check(ks_context *context, const ks_option_table *table, const void *values)
{
    for (int i = 0; i < table->count; i++) {
        const ks_option *option = &table->options[i];
        if (!allowed(option, get(option, values))) {
            char given[64];
            ks_option_describe_value(option, values, given, sizeof given);
            return refuse(context, option, given);
        }
    }
    return KS_OK;
}

ks_status ks_options_set(ks_context *context, const ks_option_table *table, void *values,
                         const char *name, const char *text)
{
    for (int i = 0; i < table->count; i++) {
        const ks_option *option = &table->options[i];
        if (strcmp(option->name, name) != 0)
            continue;
        if (option->type == KS_OPTION_TEXT) {
            *(const char **)((char *)values + option->offset) = text;
            return KS_OK;
        }
        double value;
        if (!parse(option, text, &value) || !allowed(option, value))
            return refuse(context, option, text);
        put(option, values, value);
        return KS_OK;
    }
    return ks_fail(context, KS_ERROR_OPTION, "there is no option '%s'", name);
}

void ks_option_describe_value(const ks_option *option, const void *values, char *text, size_t size)
{
    const double value = get(option, values);
    if (option->type == KS_OPTION_TEXT) {
        const char *held = *(const char *const *)((const char *)values + option->offset);
        snprintf(text, size, "%s", held ? held : "");
    } else if (isnan(value)) {
        snprintf(text, size, "auto");
    } else if (option->type == KS_OPTION_FLAG) {
        snprintf(text, size, "%s", value != 0 ? "true" : "false");
    } else if (option->type == KS_OPTION_CHOICE && allowed(option, value)) {
        snprintf(text, size, "%s", option->choices[(int)value]);
    } else {
        ks_format(text, size, "%.15g", value);
    }
}

void ks_option_describe_range(const ks_option *option, char *text, size_t size)
{
    switch (option->type) {
    case KS_OPTION_FLAG:
        snprintf(text, size, "false|true");
        break;
    case KS_OPTION_INTEGER:
    case KS_OPTION_REAL:
        ks_format(text, size, "%.15g..%.15g", option->minimum, option->maximum);
        break;
    case KS_OPTION_CHOICE:
        for (size_t i = 0, used = 0; option->choices[i] && used < size; i++)
            used += snprintf(text + used, size - used, "%s%s", i ? "|" : "", option->choices[i]);
        break;
    case KS_OPTION_BYTES:
        snprintf(text, size, "512M or 2G");
        break;
    default:
        snprintf(text, size, "any text");
        break;
    }
}
