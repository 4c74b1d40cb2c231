/* Positions as a table. Its header is the first line that names an x and a y column, and shows the
 * separator. A table without one has the columns file, x, y, or just x, y. */
#include "io/positions.h"

#include "core/numbers.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_FIELDS = 256,
    LONGEST_HEADER = 8192,
};

typedef struct record {
    char *fields[MOST_FIELDS];
    int count;
} record;

typedef struct columns {
    int name, place[2]; /* -1: none */
    int count;
    bool titled;
} columns;

static const char separators[] = ",;\t| ";

/* Undoes the quotes in place, and returns what follows them. */
static char *unquote(char *field)
{
    char *from = field + 1;
    for (; *from && (*from != '"' || from[1] == '"'); from++) {
        from += *from == '"';
        *field++ = *from;
    }
    *field = '\0';
    return *from ? from + 1 : NULL;
}

/* Splits the record at `text` in place, and returns the next; NULL if a quote is left open. */
static char *split(char *text, char separator, record *row)
{
    const char ends[] = {separator, '\r', '\n', '\0'};
    row->count = 0;
    for (char ended = separator; ended == separator;) {
        char *field = text + strspn(text, separator == '\t' ? " " : " \t");
        const bool quoted = *field == '"';
        char *end = quoted ? unquote(field) : field;
        if (!end)
            return NULL;
        end += strcspn(end, ends);
        ended = *end;
        text = end + (ended == '\r' && end[1] == '\n') + (ended != '\0');
        *end = '\0';
        if (row->count < MOST_FIELDS)
            row->fields[row->count++] = ks_trim(field);
    }
    while (row->count > 0 && !*row->fields[row->count - 1])
        row->count--;
    return text;
}

/* Removes the word from the text, if it is there. */
static bool take_word(char *text, const char *word)
{
    char *found = strstr(text, word);
    if (found)
        memmove(found, found + strlen(word), strlen(found + strlen(word)) + 1);
    return found != NULL;
}

typedef struct title {
    char core[48];
    int plainness; /* of two titles for one column, the one with fewer extra words wins */
    const char *unit;
} title;

/* "Stage X (um)" has the core "x". */
static title read_title(const char *text)
{
    static const char *const fillers[] = {"position", "pos",    "coordinate", "coord", "stage",
                                          "offset",   "pixels", "pixel",      "px"};
    static const char *const units[] = {"micrometers", "micrometres", "microns", "micron", "um",
                                        "\xc2\xb5m",   "\xce\xbcm",   "mm",      "nm"};
    title read = {""};
    for (size_t length = 0; *text && length + 1 < sizeof read.core; text++)
        if (isalnum((unsigned char)*text) || *text & 0x80)
            read.core[length++] = (char)tolower((unsigned char)*text);
    for (int i = 0; i < KS_COUNT(fillers); i++)
        read.plainness -= take_word(read.core, fillers[i]);
    for (int i = 0; i < KS_COUNT(units) && !read.unit; i++)
        read.unit = take_word(read.core, units[i]) ? units[i] : NULL;
    read.plainness -= 2 * (read.unit != NULL);
    return read;
}

static int find_column(const record *header, const char *core)
{
    int best = -1;
    for (int i = 0; i < header->count; i++) {
        const title read = read_title(header->fields[i]);
        if (strcmp(read.core, core) == 0 &&
            (best < 0 || read.plainness > read_title(header->fields[best]).plainness))
            best = i;
    }
    return best;
}

static bool looks_numeric(const char *field)
{
    return strpbrk(field, "0123456789") && !field[strspn(field, "0123456789+-.,eE")];
}

static bool find_titled(ks_position_list *list, const record *row, columns *found)
{
    static const char *const names[] = {"file",     "filename",  "path",      "filepath",
                                        "image",    "imagename", "imagefile", "tilename",
                                        "tilefile", "name",      "img",       "tile"};
    *found = (columns){-1, {find_column(row, "x"), find_column(row, "y")}, row->count, true};
    if (found->place[0] < 0 || found->place[1] < 0)
        return false;
    for (int i = 0; i < KS_COUNT(names) && found->name < 0; i++)
        found->name = find_column(row, names[i]);
    list->unit = read_title(row->fields[found->place[0]]).unit;
    return true;
}

static bool find_untitled(const record *row, columns *found)
{
    const int x = row->count - 2;
    *found = (columns){x - 1, {x, x + 1}, row->count};
    return (x == 0 || (x == 1 && !looks_numeric(row->fields[0]))) &&
           looks_numeric(row->fields[x]) && looks_numeric(row->fields[x + 1]);
}

/* Returns the line at which the table starts, or NULL. */
static char *find_table(ks_position_list *list, char *text, bool titled, columns *found)
{
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        const size_t length = strcspn(line, "\r\n");
        for (const char *separator = separators; *separator && length < LONGEST_HEADER;
             separator++) {
            char copy[LONGEST_HEADER];
            record row;
            *(char *)mempcpy(copy, line, length) = '\0';
            list->separator = *separator;
            const bool is_prose = *separator == ' ' && strpbrk(copy, ",;");
            if (!is_prose && split(copy, *separator, &row) &&
                (titled ? (*separator != ' ' || row.count <= 4) && find_titled(list, &row, found)
                        : find_untitled(&row, found)))
                return line;
        }
        line += length;
    }
    return NULL;
}

static ks_status add_row(ks_position_list *list, const record *row, columns *layout, int line)
{
    if (row->count > layout->count && list->separator == ',')
        return ks_position_fail(list, line,
                                "it has %d fields where %d are expected; put quotes around a name "
                                "or a number that has a comma",
                                row->count, layout->count);
    ks_position entry = {.line = line};
    for (int axis = 0; axis < 2; axis++)
        entry.texts[axis] =
            layout->place[axis] < row->count ? row->fields[layout->place[axis]] : "";
    if (layout->name >= 0)
        entry.name = layout->name < row->count ? row->fields[layout->name] : "";
    if (list->count == 0 && entry.name && looks_numeric(entry.name)) { /* it numbers the tiles */
        layout->name = -1;
        entry.name = NULL;
    }
    return ks_add_position(list, entry);
}

/* An empty row, or a comment. A tile whose name starts with # has numbers after it. */
static bool is_remark(const record *row, const columns *layout)
{
    const int y = layout->place[1];
    return row->count == 0 ||
           (row->fields[0][0] == '#' && !(y < row->count && looks_numeric(row->fields[y])));
}

/* A row under the header may give the units. */
static bool take_units(ks_position_list *list, const record *row, const columns *layout)
{
    if (list->count > 0 || layout->place[0] >= row->count)
        return false;
    const title read = read_title(row->fields[layout->place[0]]);
    const bool is_unit = !*read.core && read.plainness < 0;
    list->unit = is_unit ? read.unit : list->unit;
    return is_unit;
}

ks_status ks_parse_position_table(ks_position_list *list, char *text)
{
    columns layout;
    char *start = find_table(list, text, true, &layout);
    start = start ? start : find_table(list, text, false, &layout);
    if (!start)
        return ks_fail(list->context, KS_ERROR_FORMAT,
                       "%s is neither CSV with the columns file, x and y, nor a TileConfiguration",
                       list->path);
    int line = 1 + ks_count_lines(text, start);
    for (char *next = start; *next; line++) {
        const bool is_header = layout.titled && next == start;
        record row;
        next = split(next, list->separator, &row);
        if (!next)
            return ks_position_fail(list, line, "a quote is never closed");
        if (!is_header && !is_remark(&row, &layout) && !take_units(list, &row, &layout))
            KS_TRY(add_row(list, &row, &layout, line));
    }
    return KS_OK;
}

void ks_write_path_field(FILE *stream, const char *path)
{
    const bool quoted = strpbrk(path, ",;\"\t\r\n") != NULL;
    fputs(quoted ? "\"" : "", stream);
    fputs(*path && strchr("=+-@#' \t\r\n", *path) ? "./" : "", stream);
    for (; *path; path++)
        fprintf(stream, *path == '"' ? "%c\"" : "%c", *path);
    fputs(quoted ? "\"" : "", stream);
}
