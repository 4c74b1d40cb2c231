/* Positions for Fiji, or as CSV. Both name a tile from the file's own folder, so that the folders
 * can move together. */
#include "io/positions.h"

#include "core/text.h"

#include <kasane/io.h>

#include <stdlib.h>
#include <string.h>

/* The real path of the folder that holds `path`, ending in a slash. Returns the file's name. */
static const char *real_folder(const char *path, char folder[PATH_MAX + 1])
{
    char given[PATH_MAX];
    ks_folder_of(path, given);
    if (!realpath(given, folder))
        return NULL;
    const size_t length = strlen(folder);
    if (length > 1)
        memcpy(folder + length, "/", 2);
    return basename(path);
}

/* The way from `home` to the tile. A name that leads nowhere stays as it is. */
static void name_from(const char *home, const char *path, char *relative, size_t size)
{
    char folder[PATH_MAX + 1];
    const char *name = real_folder(path, folder);
    if (!name) {
        snprintf(relative, size, "%s", path);
        return;
    }
    size_t shared = 0;
    for (size_t i = 0; home[i] && home[i] == folder[i]; i++)
        shared = home[i] == '/' ? i + 1 : shared;
    size_t used = 0;
    for (const char *c = home + shared; *c; c++)
        if (*c == '/')
            used += snprintf(relative + used, size - used, "../");
    snprintf(relative + used, size - used, "%s%s", folder + shared, name);
}

/* The columns that only some mosaics need. */
typedef struct extras {
    bool series, angle, z;
} extras;

static void write_row(FILE *stream, const char *name, const ks_tile *tile, extras with)
{
    char numbers[128];
    ks_write_path_field(stream, name);
    ks_format(numbers, sizeof numbers, ",%.4f,%.4f,%s", tile->x, tile->y,
              tile->ok ? "true" : "false");
    fputs(numbers, stream);
    if (with.series)
        fprintf(stream, tile->series ? ",%d" : ",", tile->series - 1);
    ks_format(numbers, sizeof numbers, ",%.7f", tile->angle);
    fputs(with.angle ? numbers : "", stream);
    ks_format(numbers, sizeof numbers, ",%.4f", tile->z);
    fprintf(stream, "%s\n", with.z ? numbers : "");
}

static ks_status write_fiji_line(ks_context *context, FILE *stream, const char *name,
                                 const ks_tile *tile, extras with)
{
    if (strpbrk(name, ";\r\n"))
        return ks_fail(context, KS_ERROR_UNSUPPORTED,
                       "Fiji's format cannot hold the name %s; write the positions to a .csv",
                       name);
    if (tile->angle != 0)
        return ks_fail(context, KS_ERROR_UNSUPPORTED,
                       "Fiji's format cannot hold the tiles' turn; write the positions to a .csv");
    /* Fiji takes these for a comment or a setting, and a spreadsheet for a formula. */
    const bool misleads = strchr("#=+-@ \t", *name) || strncmp(name, "dim", 3) == 0 ||
                          strncmp(name, "multiseries", 11) == 0;
    char numbers[128];
    ks_format(numbers, sizeof numbers, with.z ? "(%.4f, %.4f, %.4f)" : "(%.4f, %.4f)", tile->x,
              tile->y, tile->z);
    fprintf(stream, "%s%s; ", misleads ? "./" : "", name);
    if (tile->series)
        fprintf(stream, "%d", tile->series - 1);
    fprintf(stream, "; %s\n", numbers);
    return KS_OK;
}

static ks_status write_lines(ks_context *context, const char *path, FILE *stream,
                             const ks_tile tiles[], int count)
{
    const bool is_csv = ks_has_suffix(path, ".csv");
    char home[PATH_MAX + 1];
    if (!real_folder(path, home))
        return ks_fail_system(context, "write", path);
    extras with = {0};
    for (const ks_tile *tile = tiles; tile < tiles + count; tile++)
        with = (extras){with.series || tile->series, with.angle || tile->angle != 0,
                        with.z || tile->z != 0};
    if (is_csv)
        fprintf(stream, "file,x,y,ok%s%s%s\n", with.series ? ",series" : "",
                with.angle ? ",angle" : "", with.z ? ",z" : "");
    else
        fprintf(stream, "# Top left corners in pixels\ndim = %d\n%s\n", 2 + with.z,
                with.series ? "multiseries = true\n" : "");
    for (const ks_tile *tile = tiles; tile < tiles + count; tile++) {
        if (!tile->path)
            return ks_fail(context, KS_ERROR_ARGUMENT, "tile %d has no path to write to %s",
                           (int)(tile - tiles), path);
        char name[4 * PATH_MAX];
        name_from(home, tile->path, name, sizeof name);
        if (is_csv)
            write_row(stream, name, tile, with);
        else
            KS_TRY(write_fiji_line(context, stream, name, tile, with));
    }
    return KS_OK;
}

ks_status ks_positions_write(ks_context *context, const char *path, const ks_tile tiles[],
                             int count)
{
    ks_output *output;
    KS_TRY(ks_output_open(context, path, &output));
    return ks_output_close(output,
                           write_lines(context, path, ks_output_stream(output), tiles, count));
}
