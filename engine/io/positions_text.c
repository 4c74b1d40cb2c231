/* What the formats of positions share: numbers as people write them, and messages. */
#include "io/positions.h"

#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

ks_status ks_position_fail(const ks_position_list *list, int line, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    ks_fail_with(list->context, KS_ERROR_FORMAT, format, values);
    va_end(values);
    return ks_fail(list->context, KS_ERROR_FORMAT, "%s, line %d: %s", list->path, line,
                   list->context->message);
}

ks_status ks_add_position(ks_position_list *list, ks_position entry)
{
    if (list->count == KS_STITCH_MAX_TILES)
        return ks_fail(list->context, KS_ERROR_LIMIT, "%s lists more than the limit of %d tiles",
                       list->path, KS_STITCH_MAX_TILES);
    ks_position *entries = ks_grow(list->context, list->entries, list->count + 1, sizeof entry);
    if (!entries)
        return KS_ERROR_MEMORY;
    list->entries = entries;
    entries[list->count++] = entry;
    return KS_OK;
}

#define NO_BREAK_SPACE "\xc2\xa0"
#define MINUS_SIGN "\xe2\x88\x92"

static int blank_at(const char *text)
{
    return *text == ' ' || *text == '\t' ? 1 : strncmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

char *ks_trim(char *text)
{
    while (blank_at(text))
        text += blank_at(text);
    char *end = text;
    for (char *c = text; *c;) {
        const int blank = blank_at(c);
        c += blank ? blank : 1;
        end = blank ? end : c;
    }
    *end = '\0';
    return text;
}

/* The decimal mark that a number proves; 0 if it has none, or reads either way, as 1,234 does. */
static char proven_mark(const char *text)
{
    const char *first = strpbrk(text, ".,");
    const char *last = first;
    for (const char *next = first; next; next = strpbrk(next + 1, ".,"))
        last = next;
    if (first != last)
        return *first != *last ? *last : *last == '.' ? ',' : '.';
    if (!last)
        return 0;
    const char *digits = text + strcspn(text, "0123456789");
    const bool could_group = last > digits && last - digits <= 3 && *digits != '0' &&
                             strspn(last + 1, "0123456789") == 3 && tolower(last[4]) != 'e';
    return could_group ? 0 : *last;
}

/* With this decimal mark; the other one, or a space, may stand between thousands. */
static bool parse_number(const char *text, char mark, double *value)
{
    char plain[64];
    size_t length = 0;
    if (strncmp(text, MINUS_SIGN, 3) == 0) {
        plain[length++] = '-';
        text += 3;
    }
    bool whole = true;
    for (; *text && length + 1 < sizeof plain; text++) {
        const int gap = *text != mark && strchr(".,'", *text) ? 1 : blank_at(text);
        if (gap && whole && length > 0 && strspn(text + gap, "0123456789") == 3)
            text += gap - 1;
        else if (*text == mark || strchr("0123456789+-eE", *text))
            plain[length++] = *text == mark ? '.' : *text;
        else
            break;
        whole &= *text != mark;
    }
    plain[length] = '\0';
    text += blank_at(text);
    char *end;
    *value = ks_parse_real(plain, &end);
    return length > 0 && !*end && isfinite(*value) && (!*text || strcasecmp(text, "px") == 0);
}

static char decimal_mark(const ks_position_list *list)
{
    for (int i = 0; i < 2 * list->count; i++) {
        const char mark = proven_mark(list->entries[i / 2].texts[i % 2]);
        if (mark)
            return mark;
    }
    return 0;
}

ks_status ks_parse_places(ks_position_list *list)
{
    const char mark = decimal_mark(list);
    /* Semicolons are the sign of a locale in which a point may stand between thousands. */
    const char *unclear = mark ? "" : list->separator == ';' ? ".," : ",";
    for (int i = 0; i < 2 * list->count; i++) {
        ks_position *entry = &list->entries[i / 2];
        const char *text = entry->texts[i % 2];
        const char axis = "xy"[i % 2];
        if (!*text)
            return ks_position_fail(list, entry->line, "%c is missing", axis);
        if (!parse_number(text, mark ? mark : '.', &entry->place[i % 2]))
            return ks_position_fail(list, entry->line, "%c is '%.40s', which is not a number%s",
                                    axis, text, mark == ',' ? " with a decimal comma" : "");
        if (strpbrk(text, unclear))
            return ks_position_fail(list, entry->line,
                                    "'%s' may have decimals or thousands; write it without a "
                                    "separator, or with a fourth decimal",
                                    text);
    }
    return KS_OK;
}
