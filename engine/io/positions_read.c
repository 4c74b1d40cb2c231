/* From a file of positions to tiles. */
#include "io/positions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE ((size_t)64 << 20)

/* The path of an entry's tile: beside the list, unless it is only in the working folder. Returns
 * its length. */
static size_t locate(const ks_position_list *list, const ks_position *entry, char path[PATH_MAX])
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
static bool is_garbled(const ks_position_list *list, const ks_position *entry)
{
    char path[PATH_MAX];
    if (ks_is_utf8(entry->name))
        return false;
    locate(list, entry, path);
    return access(path, F_OK) != 0;
}

static ks_status read_list(ks_position_list *list)
{
    KS_TRY(ks_read_text(list->context, list->path, LARGEST_FILE, &list->text));
    KS_TRY(ks_is_tile_configuration(list->text) ? ks_parse_tile_configuration(list, list->text)
                                                : ks_parse_position_table(list, list->text));
    if (list->count == 0)
        return ks_fail(list->context, KS_ERROR_FORMAT, "%s lists no tiles", list->path);
    for (const ks_position *entry = list->entries; entry < list->entries + list->count; entry++)
        if (entry->name && !*entry->name)
            return ks_position_fail(list, entry->line, "the file name is missing");
        else if (entry->name && is_garbled(list, entry))
            return ks_position_fail(list, entry->line,
                                    "the file name is not UTF-8: save the list as that");
    return ks_parse_places(list);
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
    return strcasecmp(file_name(((const ks_position *)a)->name),
                      file_name(((const ks_position *)b)->name));
}

static bool leads_to(const ks_position_list *list, const ks_position *entry, const char *path)
{
    char listed[PATH_MAX];
    locate(list, entry, listed);
    return ks_same_file(listed, path);
}

/* By name, whatever the folder, unless several entries have that name. The list is sorted. */
static ks_status look_up(const ks_position_list *list, const char *path, const ks_position **found)
{
    const ks_position key = {path};
    const ks_position *first = bsearch(&key, list->entries, list->count, sizeof key, compare_names);
    if (!first)
        return ks_fail(list->context, KS_ERROR_ARGUMENT, "%s has no position for %s", list->path,
                       path);
    const ks_position *last = first;
    while (first > list->entries && compare_names(first - 1, &key) == 0)
        first--;
    while (last + 1 < list->entries + list->count && compare_names(last + 1, &key) == 0)
        last++;
    int candidates = 0;
    for (const ks_position *entry = first; entry <= last; entry++) {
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

static ks_status place_given(ks_position_list *list, const char *const paths[], int count,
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
        const ks_position *entry = &list->entries[named ? 0 : i];
        if (named)
            KS_TRY(look_up(list, paths[i], &entry));
        (*tiles)[i] = (ks_tile){paths[i], .x = entry->place[0], .y = entry->place[1]};
    }
    return KS_OK;
}

/* The paths follow the tiles in one block. */
static ks_status place_listed(ks_position_list *list, ks_tile **tiles)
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
        const ks_position *entry = &list->entries[i];
        const size_t size = locate(list, entry, path) + 1;
        if (size > bytes - used)
            return ks_fail(list->context, KS_ERROR_IO, "%s moved while it was being found", path);
        (*tiles)[i] = (ks_tile){memcpy((char *)*tiles + used, path, size), .x = entry->place[0],
                                .y = entry->place[1]};
        used += size;
    }
    /* A tile that is listed twice shows as it does when it is given. */
    qsort(list->entries, list->count, sizeof *list->entries, compare_names);
    const ks_position *entry;
    for (int i = 0; i < list->count; i++)
        KS_TRY(look_up(list, (*tiles)[i].path, &entry));
    return KS_OK;
}

static ks_status make_tiles(ks_position_list *list, double pixel_size, const char *const paths[],
                            int path_count, ks_tile **tiles)
{
    if (pixel_size <= 0 || isinf(pixel_size))
        return ks_fail(list->context, KS_ERROR_OPTION, "a pixel cannot be %g long", pixel_size);
    KS_TRY(read_list(list));
    if (list->unit && isnan(pixel_size))
        return ks_fail(list->context, KS_ERROR_OPTION,
                       "the positions in %s are in %s; give the pixel-size in that unit",
                       list->path, list->unit);
    for (int i = 0; i < 2 * list->count && !isnan(pixel_size); i++)
        list->entries[i / 2].place[i % 2] /= pixel_size;
    if (path_count > 0 || !list->entries[0].name)
        return place_given(list, paths, path_count, tiles);
    return place_listed(list, tiles);
}

ks_status ks_positions_read(ks_context *context, const char *path, double pixel_size,
                            const char *const paths[], int path_count, ks_tile **tiles, int *count)
{
    ks_position_list list = {context, path};
    *tiles = NULL;
    const ks_status status = make_tiles(&list, pixel_size, paths, path_count, tiles);
    *count = status != KS_OK ? 0 : path_count > 0 ? path_count : list.count;
    if (status != KS_OK) {
        ks_free(*tiles);
        *tiles = NULL;
    }
    ks_free(list.entries);
    ks_free(list.text);
    return status;
}

void ks_positions_free(ks_tile *tiles)
{
    ks_free(tiles);
}
