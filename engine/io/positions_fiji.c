/* Positions in Fiji's TileConfiguration format:
 *
 *     dim = 2
 *     tile_01.tif; ; (0.0, 0.0)
 */
#include "io/positions.h"

#include "core/text.h"

#include <string.h>

/* Ends the line at `*cursor` in place, returns it, and moves on. NULL at the end of the text. */
static char *take_line(char **cursor)
{
    char *line = *cursor;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *cursor = end + (end[0] == '\r' && end[1] == '\n') + (end[0] != '\0');
    *end = '\0';
    return line;
}

bool ks_is_tile_configuration(const char *text)
{
    for (const char *mark = strchr(text, ';'); mark; mark = strchr(mark + 1, ';')) {
        const char *next = mark + 1 + strspn(mark + 1, " \t");
        if (*next == '(' && strchr("0123456789+-.", next[1 + strspn(next + 1, " \t")]) &&
            next[strcspn(next, ",;\r\n")] == ',')
            return true;
    }
    return false;
}

/* name; series; (x, y) or (x, y, z). */
static ks_status parse_tile_line(ks_csv *csv, char *line, int number, int dimensions)
{
    char *open = strrchr(line, '(');
    char *close = open ? strchr(open, ')') : NULL;
    char *separator = open ? memrchr(line, ';', open - line) : NULL;
    if (!close || !separator)
        return ks_csv_fail(csv, number, "expected 'file; ; (x, y)', not '%.60s'", line);
    char *series = memrchr(line, ';', separator - line);
    *close = '\0';
    *separator = *(series ? series : separator) = '\0';

    const char *fields[5] = {ks_trim(line), [3] = series ? ks_trim(series + 1) : "", ""};
    char *rest = open + 1;
    int count = 0;
    for (char *field; (field = strsep(&rest, ",")); count++)
        if (count < 3)
            fields[count < 2 ? 1 + count : 4] = ks_trim(field);
    if (count < 2 || count > dimensions)
        return ks_csv_fail(csv, number,
                           "expected (x, y) with decimal points, but there are %d numbers", count);
    return ks_csv_add_row(csv, &(ks_csv_row){fields, 5, number});
}

ks_status ks_parse_tile_configuration(ks_position_table *table, char *text)
{
    *table =
        (ks_position_table){table->csv, .name = 0, .place = {1, 2}, .series = -1, -1, -1, .z = 4};
    int dimensions = 2;
    char *line;
    for (int number = 1; (line = take_line(&text)); number++) {
        line = ks_trim(line);
        const bool is_setting = strchr(line, '=') && !strchr(line, ';');
        if (!*line || *line == '#')
            continue;
        if (!is_setting)
            KS_TRY(parse_tile_line(&table->csv, line, number, dimensions));
        else if (strncasecmp(line, "dim", 3) == 0 && strchr(line, '3'))
            dimensions = 3;
        else if (strncasecmp(line, "multiseries", 11) == 0 && strcasestr(line, "true"))
            table->series = 3;
    }
    return KS_OK;
}
