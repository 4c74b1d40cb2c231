/* From a file of positions to tiles. */
#include "io/plan.h"
#include "io/positions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE ((size_t)64 << 20)

typedef struct position {
    const char *name; /* as written; NULL if the file has no names */
    double place[2];
    int line;
    int series; /* as in ks_tile */
    bool ok;
    double angle, z;
} position;

typedef struct position_list {
    ks_context *context;
    const char *path;
    ks_position_table table;
    position *entries;
    int count;
} position_list;

/* The path of an entry's tile: beside the list, unless it is only in the working folder. Returns
 * its length. */
static size_t locate(const position_list *list, const position *entry, char path[PATH_MAX])
{
    const int folder = entry->name[0] == '/' ? 0 : ks_folder_length(list->path);
    const char *name = entry->name + (strncmp(entry->name, "./", 2) == 0 ? 2 : 0);
    snprintf(path, PATH_MAX, "%.*s%s", folder, list->path, name);
    struct stat found;
    if (stat(path, &found) != 0 && stat(name, &found) == 0)
        snprintf(path, PATH_MAX, "%s", name);
    else if (stat(path, &found) != 0)
        for (char *c = path + strnlen(path, folder); (c = strchr(c, '\\'));)
            *c = '/';
    return strlen(path);
}

/* Excel saves names in the local code page, which the file does not state. */
static bool is_garbled(const position_list *list, const position *entry)
{
    char path[PATH_MAX];
    if (ks_is_utf8(entry->name))
        return false;
    locate(list, entry, path);
    return access(path, F_OK) != 0;
}

/* The columns that a table may lack. */
static ks_status read_extras(const ks_position_table *table, const ks_csv_row *row,
                             char decimal_mark, position *entry)
{
    const char *ok = ks_csv_field(row, table->ok);
    entry->ok = strcasecmp(ok, "false") != 0 && strcmp(ok, "0") != 0;
    double series = -1;
    if (*ks_csv_field(row, table->series))
        KS_TRY(ks_csv_number(&table->csv, row, table->series, decimal_mark, "series", &series));
    if (series < -1 || series >= KS_MAX_FRAMES || series != floor(series))
        return ks_csv_fail(&table->csv, row->line, "a series cannot be %g", series);
    entry->series = KS_SERIES((int)series);
    if (*ks_csv_field(row, table->z))
        KS_TRY(ks_csv_number(&table->csv, row, table->z, decimal_mark, "z", &entry->z));
    if (table->angle < 0)
        return KS_OK;
    return ks_csv_number(&table->csv, row, table->angle, decimal_mark, "angle", &entry->angle);
}

static ks_tile tile_of(const position *entry, const char *path)
{
    return (ks_tile){path,
                     .x = entry->place[0],
                     .y = entry->place[1],
                     .ok = entry->ok,
                     .series = entry->series,
                     .angle = entry->angle,
                     .z = entry->z};
}

static ks_status read_entry(const position_list *list, const ks_csv_row *row, char decimal_mark,
                            position *entry)
{
    const ks_position_table *table = &list->table;
    *entry = (position){table->name < 0 ? NULL : ks_csv_field(row, table->name), .line = row->line};
    if (entry->name && !*entry->name)
        return ks_csv_fail(&table->csv, row->line, "the file name is missing");
    if (entry->name && is_garbled(list, entry))
        return ks_csv_fail(&table->csv, row->line,
                           "the file name is not UTF-8: save the list as that");
    KS_TRY(read_extras(table, row, decimal_mark, entry));
    KS_TRY(ks_csv_number(&table->csv, row, table->place[0], decimal_mark, "x", &entry->place[0]));
    return ks_csv_number(&table->csv, row, table->place[1], decimal_mark, "y", &entry->place[1]);
}

static ks_status read_table(position_list *list)
{
    char *text;
    KS_TRY(ks_read_text(list->context, list->path, LARGEST_FILE, &text));
    const ks_status status = ks_is_tile_configuration(text)
                                 ? ks_parse_tile_configuration(&list->table, text)
                                 : ks_parse_position_csv(&list->table, text);
    ks_free(text);
    return status;
}

static ks_status read_list(position_list *list)
{
    KS_TRY(read_table(list));
    const ks_csv *csv = &list->table.csv;
    list->count = csv->row_count;
    if (list->count == 0)
        return ks_fail(list->context, KS_ERROR_FORMAT, "%s lists no tiles", list->path);
    if (list->count > KS_STITCH_MAX_TILES)
        return ks_fail(list->context, KS_ERROR_LIMIT, "%s lists more than the limit of %d tiles",
                       list->path, KS_STITCH_MAX_TILES);
    list->entries = ks_alloc(list->context, list->count, sizeof *list->entries);
    if (!list->entries)
        return KS_ERROR_MEMORY;
    const char decimal_mark = ks_csv_decimal_mark(csv, list->table.place, 2);
    for (int i = 0; i < list->count; i++)
        KS_TRY(read_entry(list, &csv->rows[i], decimal_mark, &list->entries[i]));
    return KS_OK;
}

/* Also of a path from Windows. */
static const char *file_name(const char *path)
{
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    return path;
}

static int compare_names(const void *a, const void *b)
{
    const position *one = a;
    const position *other = b;
    const int order = strcasecmp(file_name(one->name), file_name(other->name));
    return order ? order : one->series - other->series;
}

static bool leads_to(const position_list *list, const position *entry, const char *path)
{
    char listed[PATH_MAX];
    locate(list, entry, listed);
    return ks_same_file(listed, path);
}

/* By name, whatever the folder, unless several entries have that name. The list is sorted. */
static ks_status look_up(const position_list *list, const char *path, int series,
                         const position **found)
{
    const position key = {path, .series = series};
    const position *first = bsearch(&key, list->entries, list->count, sizeof key, compare_names);
    if (!first)
        return ks_fail(list->context, KS_ERROR_ARGUMENT, "%s has no position for %s", list->path,
                       path);
    const position *last = first;
    while (first > list->entries && compare_names(first - 1, &key) == 0)
        first--;
    while (last + 1 < list->entries + list->count && compare_names(last + 1, &key) == 0)
        last++;
    int candidates = 0;
    for (const position *entry = first; entry <= last; entry++) {
        if (first == last || leads_to(list, entry, path)) {
            *found = entry;
            candidates++;
        }
    }
    if (candidates == 1)
        return KS_OK;
    return ks_fail(list->context, KS_ERROR_FORMAT,
                   "%s has two positions for %s, on lines %d and %d", list->path, path, first->line,
                   last->line);
}

static ks_status place_given(position_list *list, const char *const paths[], int count,
                             ks_tile **tiles)
{
    const bool named = list->entries[0].name != NULL;
    if (!named && list->count != count)
        return ks_fail(list->context, KS_ERROR_ARGUMENT,
                       "%s has %d positions and no column of file names, but %d tiles are given",
                       list->path, list->count, count);
    *tiles = ks_alloc(list->context, count, sizeof **tiles);
    if (!*tiles)
        return KS_ERROR_MEMORY;
    if (named)
        qsort(list->entries, list->count, sizeof *list->entries, compare_names);
    for (int i = 0; i < count; i++) {
        const position *entry = &list->entries[named ? 0 : i];
        if (named)
            KS_TRY(look_up(list, paths[i], 0, &entry));
        (*tiles)[i] = tile_of(entry, paths[i]);
    }
    return KS_OK;
}

/* Whether the rows are the series of one file: by their column, or else in order. */
static bool lists_series(const position_list *list, const char *const paths[], int path_count)
{
    const position *first = list->entries;
    for (const position *entry = first; first->name && entry < first + list->count; entry++)
        if (!entry->series || strcmp(entry->name, first->name) != 0)
            return false;
    return path_count > 0 && (first->series || (path_count == 1 && ks_names_ome(*paths)));
}

/* Of several files, which are then a set, any leads to all the series. */
static ks_status place_series(const position_list *list, const char *path, ks_tile **tiles)
{
    if (!(*tiles = ks_alloc(list->context, list->count, sizeof **tiles)))
        return KS_ERROR_MEMORY;
    for (int i = 0; i < list->count; i++) {
        (*tiles)[i] = tile_of(&list->entries[i], path);
        (*tiles)[i].series = list->entries[i].series ? list->entries[i].series : KS_SERIES(i);
    }
    return KS_OK;
}

/* The paths follow the tiles in one block. */
static ks_status place_listed(position_list *list, ks_tile **tiles)
{
    char path[PATH_MAX];
    size_t bytes = list->count * sizeof **tiles;
    for (int i = 0; i < list->count; i++)
        bytes += locate(list, &list->entries[i], path) + 1;
    *tiles = ks_alloc(list->context, bytes, 1);
    if (!*tiles)
        return KS_ERROR_MEMORY;
    size_t used = list->count * sizeof **tiles;
    for (int i = 0; i < list->count; i++) {
        const position *entry = &list->entries[i];
        const size_t size = locate(list, entry, path) + 1;
        if (size > bytes - used)
            return ks_fail(list->context, KS_ERROR_IO, "%s moved while it was being found", path);
        (*tiles)[i] = tile_of(entry, memcpy((char *)*tiles + used, path, size));
        used += size;
    }
    /* A tile that is listed twice shows as it does when it is given. */
    qsort(list->entries, list->count, sizeof *list->entries, compare_names);
    const position *entry;
    for (int i = 0; i < list->count; i++)
        KS_TRY(look_up(list, (*tiles)[i].path, (*tiles)[i].series, &entry));
    return KS_OK;
}

static ks_status make_tiles(position_list *list, double pixel_size, const char *const paths[],
                            int path_count, ks_tile **tiles)
{
    if (pixel_size <= 0 || isinf(pixel_size))
        return ks_fail(list->context, KS_ERROR_OPTION, "a pixel cannot be %g long", pixel_size);
    KS_TRY(read_list(list));
    if (list->table.unit && isnan(pixel_size))
        return ks_fail(list->context, KS_ERROR_OPTION,
                       "the positions in %s are in %s; give the pixel-size in that unit",
                       list->path, list->table.unit);
    for (int i = 0; i < 2 * list->count && !isnan(pixel_size); i++) {
        list->entries[i / 2].place[i % 2] /= pixel_size;
        list->entries[i / 2].z = 0; /* it is not in slices */
    }
    if (lists_series(list, paths, path_count))
        return place_series(list, *paths, tiles);
    if (path_count == 0 && list->entries[0].name)
        return place_listed(list, tiles);
    KS_TRY(place_given(list, paths, path_count, tiles));
    list->count = path_count;
    return KS_OK;
}

ks_status ks_positions_read(ks_context *context, const char *path, double pixel_size,
                            const char *const paths[], int path_count, ks_tile **tiles, int *count)
{
    position_list list = {context, path, {{{context}, path}}};
    *tiles = NULL;
    const ks_status status = make_tiles(&list, pixel_size, paths, path_count, tiles);
    *count = status == KS_OK ? list.count : 0;
    if (status != KS_OK) {
        ks_free(*tiles);
        *tiles = NULL;
    }
    ks_free(list.entries);
    ks_csv_release(&list.table.csv);
    return status;
}

void ks_positions_free(ks_tile *tiles)
{
    ks_free(tiles);
}
