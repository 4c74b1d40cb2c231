/* Numbers in a table, as people write them. */
#include "io/csv.h"

#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define MINUS_SIGN "\xe2\x88\x92"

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
        const int gap = *text != mark && strchr(".,'", *text) ? 1 : ks_blank_length(text);
        if (gap && whole && length > 0 && strspn(text + gap, "0123456789") == 3)
            text += gap - 1;
        else if (*text == mark || strchr("0123456789+-eE", *text))
            plain[length++] = *text == mark ? '.' : *text;
        else
            break;
        whole &= *text != mark;
    }
    plain[length] = '\0';
    text += ks_blank_length(text);
    char *end;
    *value = ks_parse_real(plain, &end);
    return length > 0 && !*end && isfinite(*value) && (!*text || strcasecmp(text, "px") == 0);
}

char ks_csv_decimal_mark(const ks_csv *table, const int columns[], int count)
{
    for (const ks_csv_row *row = table->rows; row < table->rows + table->row_count; row++) {
        for (int i = 0; i < count; i++) {
            const char *text = ks_csv_field(row, columns[i]);
            const char mark = proven_mark(text);
            if (mark && parse_number(text, mark, &(double){0}))
                return mark;
        }
    }
    return 0;
}

ks_status ks_csv_number(const ks_csv *table, const ks_csv_row *row, int column, char mark,
                        const char *name, double *value)
{
    /* Semicolons are the sign of a locale in which a point may stand between thousands. */
    const char *unclear = mark ? "" : table->separator == ';' ? ".," : ",";
    const char *text = ks_csv_field(row, column);
    if (!*text)
        return ks_csv_fail(table, row->line, "%s is missing", name);
    if (!parse_number(text, mark ? mark : '.', value))
        return ks_csv_fail(table, row->line, "%s is '%.40s', which is not a number%s", name, text,
                           mark == ',' ? " with a decimal comma" : "");
    if (strpbrk(text, unclear))
        return ks_csv_fail(table, row->line,
                           "'%s' may have decimals or thousands; write it without a separator, or "
                           "with a fourth decimal",
                           text);
    return KS_OK;
}
