#include "ops/stitch/names.h"

#include "core/context.h"
#include "core/numbers.h"
#include "io/files.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CELLS_A_TILE = 16, /* numbers that are sparser are no columns and rows */
    COLUMN = 0,
    ROW,
    NUMBER,
    FIELDS
};

typedef struct named {
    const char *name;
    long fields[FIELDS]; /* -1 where it has none */
} named;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static long take_number(const char **text)
{
    const long number = strtol(*text, (char **)text, 10);
    return number < INT_MAX / 2 ? number : -1;
}

static bool matches_here(const char *pattern, const char *text, long fields[FIELDS])
{
    static const char *const marks[FIELDS] = {"{col}", "{row}", "{n}"};
    while (*pattern) {
        int field = 0;
        while (field < FIELDS && strncmp(pattern, marks[field], strlen(marks[field])) != 0)
            field++;
        if (field == FIELDS ? *pattern++ != *text++ : !is_digit(*text))
            return false;
        if (field < FIELDS) {
            fields[field] = take_number(&text);
            pattern += strlen(marks[field]);
        }
    }
    return true;
}

static bool matches(const char *pattern, named *tile)
{
    for (const char *text = tile->name; *text; text++)
        if (matches_here(pattern, text, tile->fields))
            return true;
    return false;
}

/* The number after the word, as in "_r03", "Row-3" and "TileR3"; -1 if there is none. */
static long number_after(const char *name, const char *word)
{
    for (const char *at = name; (at = strcasestr(at, word)); at++) {
        const bool starts = at == name || !isalpha((unsigned char)at[-1]) ||
                            (islower((unsigned char)at[-1]) && isupper((unsigned char)*at));
        const char *digits = at + strlen(word);
        digits += *digits && strchr("_-= ", *digits);
        if (starts && is_digit(*digits))
            return take_number(&digits);
    }
    return -1;
}

/* The number at the first place where the names differ. */
static void read_numbers(named tiles[], int count)
{
    size_t shared = strlen(tiles->name);
    for (int i = 1; i < count; i++)
        while (strncmp(tiles[i].name, tiles->name, shared) != 0)
            shared--;
    while (shared > 0 && is_digit(tiles->name[shared - 1]))
        shared--;
    for (named *tile = tiles; tile < tiles + count; tile++) {
        const char *digits = tile->name + shared;
        tile->fields[NUMBER] = is_digit(*digits) ? take_number(&digits) : -1;
    }
}

/* How many values there are from the least to the greatest; 0 if a name lacks the field. */
static long span_of(const named tiles[], int count, int field, long *least)
{
    long most = *least = tiles->fields[field];
    for (const named *tile = tiles; tile < tiles + count; tile++) {
        *least = tile->fields[field] < *least ? tile->fields[field] : *least;
        most = tile->fields[field] > most ? tile->fields[field] : most;
    }
    return *least < 0 ? 0 : most - *least + 1;
}

static int compare_numbers(const void *a, const void *b)
{
    return memcmp(&((const named *)a)->fields[NUMBER], &((const named *)b)->fields[NUMBER],
                  sizeof(long));
}

/* Takes the numbers if they differ and fit the grid. They count from 1 unless one of them is 0. */
static bool take_numbers(named names[], ks_tile tiles[], int count, ks_stitch_options *grid)
{
    long least;
    const long span = span_of(names, count, NUMBER, &least);
    const long first = least > 0;
    named *sorted = memcpy(names + count, names, count * sizeof *names);
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    bool sound = span && least + span - first <= (long)grid->columns * grid->rows;
    for (int i = 1; i < count; i++)
        sound &= compare_numbers(&sorted[i - 1], &sorted[i]) != 0;
    for (int i = 0; sound && i < count; i++)
        tiles[i].x = (double)(names[i].fields[NUMBER] - first);
    return grid->numbered = sound;
}

/* The same for columns and rows, which make their own grid within any that is given. */
static bool take_cells(named names[], ks_tile tiles[], int count, ks_stitch_options *grid)
{
    long least[2];
    const long columns = span_of(names, count, COLUMN, &least[COLUMN]);
    const long rows = span_of(names, count, ROW, &least[ROW]);
    if (!columns || !rows || columns * rows > (long)MOST_CELLS_A_TILE * count ||
        (grid->columns && (columns > grid->columns || rows > grid->rows)))
        return false;
    ks_stitch_options own = *grid;
    own.columns = (int)columns;
    own.rows = (int)rows;
    own.order = KS_ORDER_ROWS;
    for (named *name = names; name < names + count; name++)
        name->fields[NUMBER] =
            1 + (name->fields[ROW] - least[ROW]) * columns + name->fields[COLUMN] - least[COLUMN];
    if (take_numbers(names, tiles, count, &own))
        *grid = own;
    return own.numbered;
}

static ks_status follow_pattern(ks_context *context, const char *pattern, named names[],
                                ks_tile tiles[], int count, ks_stitch_options *grid)
{
    const bool numbered = strstr(pattern, "{n}");
    if (numbered ? !grid->columns : !strstr(pattern, "{col}") || !strstr(pattern, "{row}"))
        return ks_fail(context, KS_ERROR_OPTION,
                       "names must have {col} and {row}, or with a grid {n}; not '%s'", pattern);
    for (int i = 0; i < count; i++)
        if (!matches(pattern, &names[i]))
            return ks_fail(context, KS_ERROR_ARGUMENT, "the name of %s has nothing like '%s'",
                           tiles[i].path, pattern);
    if ((numbered ? take_numbers : take_cells)(names, tiles, count, grid))
        return KS_OK;
    return ks_fail(context, KS_ERROR_ARGUMENT,
                   "by '%s', the names do not give each tile its own cell of %s grid", pattern,
                   grid->columns ? "the" : "a");
}

/* Numbers without a gap do not show that tiles are missing: the grid may as well be wrong. */
static void guess(named names[], ks_tile tiles[], int count, ks_stitch_options *grid)
{
    static const char *const words[][2] = {
        {"column", "row"}, {"col", "row"}, {"x", "y"}, {"c", "r"}};
    const long cells = (long)grid->columns * grid->rows;
    if (count < 2 || (count == cells && grid->order != KS_ORDER_ROWS))
        return;
    for (int way = 0; way < KS_COUNT(words); way++) {
        for (int i = 0; i < 2 * count; i++)
            names[i / 2].fields[i % 2] = number_after(names[i / 2].name, words[way][i % 2]);
        if (take_cells(names, tiles, count, grid))
            return;
    }
    read_numbers(names, count);
    if (count < cells && span_of(names, count, NUMBER, &(long){0}) > count)
        take_numbers(names, tiles, count, grid);
}

static bool sorts_before_as_text(long first, long second)
{
    char digits[2][24];
    const int length = snprintf(digits[0], sizeof *digits, "%ld", first);
    const int other = snprintf(digits[1], sizeof *digits, "%ld", second);
    /* Locales disagree on whether 1.tif comes before 10.tif. */
    return strncmp(digits[0], digits[1], length < other ? length : other) <= 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(((const ks_tile *)a)->path, ((const ks_tile *)b)->path);
}

/* A shell lists 10.tif before 2.tif. Any other order is taken to be meant. */
static void undo_text_order(named names[], ks_tile tiles[], int count)
{
    for (int i = 0; i < count; i++)
        names[i].name = tiles[i].path;
    read_numbers(names, count);
    bool descends = false;
    for (int i = 1; i < count; i++) {
        const long before = names[i - 1].fields[NUMBER];
        const long number = names[i].fields[NUMBER];
        if (before < 0 || number < 0 || !sorts_before_as_text(before, number))
            return;
        descends |= number < before;
    }
    if (descends)
        qsort(tiles, count, sizeof *tiles, compare_paths);
}

ks_status ks_cells_from_names(ks_context *context, const char *pattern, ks_tile tiles[], int count,
                              ks_stitch_options *options)
{
    named *names = ks_alloc(context, count, 2 * sizeof *names); /* with room to sort them */
    if (!names)
        return KS_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        names[i] = (named){tiles[i].path + ks_folder_length(tiles[i].path), {-1, -1, -1}};
    ks_status status = KS_OK;
    if (pattern)
        status = follow_pattern(context, pattern, names, tiles, count, options);
    else
        guess(names, tiles, count, options);
    if (!pattern && !options->numbered)
        undo_text_order(names, tiles, count);
    ks_free(names);
    return status;
}
