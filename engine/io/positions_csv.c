/* Positions as a table. Its header is the first line that names an x and a y column, and shows the
 * separator. A table without one has the columns file, x, y, or just x, y. */
#include "io/positions.h"

#include "core/numbers.h"

#include <ctype.h>
#include <string.h>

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

static int find_column(const ks_csv_row *header, const char *core)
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

static bool is_header(const ks_csv_row *row, char separator)
{
    const bool is_prose = separator == ' ' && row->count > 4;
    return !is_prose && find_column(row, "x") >= 0 && find_column(row, "y") >= 0;
}

static bool is_first_tile(const ks_csv_row *row, char separator)
{
    (void)separator;
    const int x = row->count - 2;
    return (x == 0 || (x == 1 && !looks_numeric(row->fields[0]))) &&
           looks_numeric(row->fields[x]) && looks_numeric(row->fields[x + 1]);
}

static void read_header(ks_position_table *table, const ks_csv_row *header)
{
    static const char *const names[] = {"file",     "filename",  "path",      "filepath",
                                        "image",    "imagename", "imagefile", "tilename",
                                        "tilefile", "name",      "img",       "tile"};
    table->name = -1;
    for (int i = 0; i < KS_COUNT(names) && table->name < 0; i++)
        table->name = find_column(header, names[i]);
    table->place[0] = find_column(header, "x");
    table->place[1] = find_column(header, "y");
    table->series = find_column(header, "series");
    table->ok = find_column(header, "ok");
    table->angle = table->ok < 0 ? -1 : find_column(header, "angle"); /* only ours, not a stage's */
    table->z = table->ok < 0 ? -1 : find_column(header, "z");
    table->unit = read_title(header->fields[table->place[0]]).unit;
}

/* A tile whose name starts with # has numbers after it. */
static bool is_comment(const ks_position_table *table, const ks_csv_row *row)
{
    return row->fields[0][0] == '#' && !looks_numeric(ks_csv_field(row, table->place[1]));
}

/* A row under the header may give the units. */
static bool take_units(ks_position_table *table, const ks_csv_row *row)
{
    const title read = read_title(ks_csv_field(row, table->place[0]));
    const bool is_unit = !*read.core && read.plainness < 0;
    table->unit = is_unit ? read.unit : table->unit;
    return is_unit;
}

/* Drops the rows that are no tiles. */
static ks_status keep_tiles(ks_position_table *table, bool has_header)
{
    ks_csv *csv = &table->csv;
    const int columns = csv->rows[0].count;
    int kept = 0;
    for (const ks_csv_row *row = csv->rows + has_header; row < csv->rows + csv->row_count; row++) {
        if (is_comment(table, row) || (kept == 0 && take_units(table, row)))
            continue;
        if (row->count > columns && csv->separator == ',')
            return ks_csv_fail(csv, row->line,
                               "it has %d fields where %d are expected; put quotes around a name "
                               "or a number that has a comma",
                               row->count, columns);
        csv->rows[kept++] = *row;
    }
    csv->row_count = kept;
    if (kept > 0 && looks_numeric(ks_csv_field(csv->rows, table->name)))
        table->name = -1; /* the column numbers the tiles */
    return KS_OK;
}

ks_status ks_parse_position_csv(ks_position_table *table, const char *text)
{
    ks_csv *csv = &table->csv;
    KS_TRY(ks_csv_parse(csv, text, is_header));
    if (csv->row_count > 0) {
        read_header(table, csv->rows);
        return keep_tiles(table, true);
    }
    KS_TRY(ks_csv_parse(csv, text, is_first_tile));
    if (csv->row_count == 0)
        return ks_fail(csv->arena.context, KS_ERROR_FORMAT,
                       "%s is neither CSV with the columns file, x and y, nor a TileConfiguration",
                       csv->path);
    const int x = csv->rows[0].count - 2;
    *table = (ks_position_table){*csv, x - 1, {x, x + 1}, .series = -1, -1, -1, -1};
    return keep_tiles(table, false);
}
