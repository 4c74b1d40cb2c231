/* Reads a registration's report or a stabilizer's track as a table of motions. */
#include "io/csv.h"
#include "ops/image/warp.h"

#include <jansson.h>

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 28
};

static const ks_motion rest = {{1, 0, 0, 0, 1, 0, 0, 0, 1}, NAN, 1};

static ks_status create_table(ks_context *context, int frames, ks_image *motions)
{
    return ks_image_create(context, (ks_shape){KS_MOTION_VALUES, frames, 1, KS_F64}, motions);
}

static bool unpack_report(json_t *report, json_error_t *error, ks_motion *motion, int *ok)
{
    double *m = motion->matrix;
    json_t *dz = NULL;
    json_t *z_scale = NULL;
    if (json_unpack_ex(report, error, 0, "{s:[[FFF!][FFF!]], s?b, s?o, s?o}", "matrix", m, m + 1,
                       m + 2, m + 3, m + 4, m + 5, "ok", ok, "dz", &dz, "z_scale", &z_scale) != 0)
        return false;
    return (json_array_size(json_object_get(report, "matrix")) == 2 ||
            json_unpack_ex(report, error, 0, "{s:[[][][FFF!]!]}", "matrix", m + 6, m + 7, m + 8) ==
                0) &&
           (!dz || json_is_null(dz) || json_unpack_ex(dz, error, 0, "F", &motion->dz) == 0) &&
           (!z_scale || json_is_null(z_scale) ||
            json_unpack_ex(z_scale, error, 0, "F", &motion->z_scale) == 0);
}

static ks_status read_report(ks_context *context, const char *path, const char *text,
                             ks_image *motions)
{
    json_error_t error;
    json_t *report = json_loads(text, 0, &error);
    ks_motion motion = rest;
    int ok = true;
    const bool is_report = report && unpack_report(report, &error, &motion, &ok);
    json_decref(report);
    if (!is_report)
        return ks_fail(context, KS_ERROR_FORMAT,
                       "%s is not a report of `kasane register --json`: %s", path, error.text);
    if (!ok)
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "%s reports no reliable match; to use its guess, give that as the matrix",
                       path);
    KS_TRY(create_table(context, 1, motions));
    memcpy(motions->data, &motion, sizeof motion);
    return KS_OK;
}

/* The columns of a track. */
enum {
    FRAME,
    DX,
    DY,
    DZ,
    ANGLE,
    SCALE,
    MATRIX,
    COLUMNS = MATRIX + 8
};

static const char *const titles[COLUMNS] = {"frame", "dx",  "dy",  "dz",  "angle", "scale", "m00",
                                            "m01",   "m02", "m10", "m11", "m12",   "m20",   "m21"};

typedef struct track {
    ks_csv table;
    int columns[COLUMNS];
    char mark;
} track;

static bool starts_track(const ks_csv_row *row, char separator)
{
    (void)separator;
    return (ks_csv_column(row, "dx") >= 0 && ks_csv_column(row, "dy") >= 0) ||
           ks_csv_column(row, "m00") > 0 || ks_csv_column(row, "m01") > 0;
}

static bool has_matrix(const track *file)
{
    bool has_any = false;
    for (int i = MATRIX; i < COLUMNS; i++)
        has_any |= file->columns[i] >= 0;
    return has_any;
}

static ks_status find_columns(track *file)
{
    const ks_csv *table = &file->table;
    if (table->row_count < 2)
        return ks_fail(table->arena.context, KS_ERROR_FORMAT,
                       table->row_count ? "the track %s has no frames"
                                        : "%s is neither a report of `kasane register --json` nor "
                                          "a track with the columns dx and dy",
                       table->path);
    for (int i = 0; i < COLUMNS; i++)
        file->columns[i] = ks_csv_column(table->rows, titles[i]);
    for (int i = MATRIX; i < MATRIX + 6; i++)
        if (file->columns[i] < 0 && has_matrix(file))
            return ks_csv_fail(table, table->rows->line, "the matrix lacks its column %s",
                               titles[i]);
    file->mark = ks_csv_decimal_mark(table, file->columns, COLUMNS);
    return KS_OK;
}

/* The number keeps its value if the track has no such column. Only dz may be left empty. */
static ks_status read_number(const track *file, const ks_csv_row *row, int name, double *number)
{
    const int column = file->columns[name];
    if (column < 0 || (name == DZ && !*ks_csv_field(row, column)))
        return KS_OK;
    KS_TRY(ks_csv_number(&file->table, row, column, file->mark, titles[name], number));
    return fabs(*number) <= FLT_MAX
               ? KS_OK
               : ks_csv_fail(&file->table, row->line, "%s is %g", titles[name], *number);
}

static ks_status read_motion(const track *file, const ks_csv_row *row, ks_motion *motion)
{
    *motion = rest;
    double *m = motion->matrix;
    KS_TRY(read_number(file, row, DZ, &motion->dz));
    if (has_matrix(file)) {
        for (int i = MATRIX; i < COLUMNS; i++)
            KS_TRY(read_number(file, row, i, &m[i - MATRIX]));
        return KS_OK;
    }
    double degrees = 0;
    double scale = 1;
    KS_TRY(read_number(file, row, DX, &m[2]));
    KS_TRY(read_number(file, row, DY, &m[5]));
    KS_TRY(read_number(file, row, ANGLE, &degrees));
    KS_TRY(read_number(file, row, SCALE, &scale));
    m[0] = m[4] = scale * cos(degrees * (M_PI / 180));
    m[3] = scale * sin(degrees * (M_PI / 180));
    m[1] = -m[3];
    motion->centred = 1;
    return KS_OK;
}

/* A spreadsheet may have sorted the rows, or cut off the first ones. */
static ks_status read_rows(const track *file, const ks_image *motions)
{
    const ks_csv_row *rows = file->table.rows + 1;
    const int count = motions->shape.height;
    double first = INFINITY;
    for (int i = 0; i < count; i++) {
        double frame = i;
        KS_TRY(read_number(file, &rows[i], FRAME, &frame));
        first = frame < first ? frame : first; /* fmin() here crashes GCC 12 for Arm */
        *(ks_motion *)ks_image_row(motions, i) = (ks_motion){.z_scale = 0};
    }
    for (int i = 0; i < count; i++) {
        double frame = i;
        KS_TRY(read_number(file, &rows[i], FRAME, &frame));
        if (frame - first >= count || frame != floor(frame))
            return ks_csv_fail(&file->table, rows[i].line,
                               "frame %g is not among the %d from frame %g on: a row is missing",
                               frame, count, first);
        ks_motion *motion = ks_image_row(motions, (int)(frame - first));
        if (motion->z_scale != 0)
            return ks_csv_fail(&file->table, rows[i].line, "frame %g has a row already", frame);
        KS_TRY(read_motion(file, &rows[i], motion));
    }
    return KS_OK;
}

static ks_status read_track(track *file, const char *text, ks_image *motions)
{
    KS_TRY(ks_csv_parse(&file->table, text, starts_track));
    KS_TRY(find_columns(file));
    KS_TRY(create_table(file->table.arena.context, file->table.row_count - 1, motions));
    return read_rows(file, motions);
}

ks_status ks_read_motions(ks_context *context, const char *path, ks_image *motions)
{
    *motions = (ks_image){0};
    char *text;
    KS_TRY(ks_read_text(context, path, LARGEST_FILE, &text));
    track file = {{{context}, path}};
    const bool is_json = text[strspn(text, " \t\r\n")] == '{';
    const ks_status status =
        is_json ? read_report(context, path, text, motions) : read_track(&file, text, motions);
    ks_csv_release(&file.table);
    ks_free(text);
    if (status != KS_OK)
        ks_image_destroy(motions);
    return status;
}
