/* GeoTIFF's tags are carried as they are, and only moved where the grid has. Georeferencing from
 * elsewhere is put in their form. */
#include "io/metadata/conventions.h"

#include <stdlib.h>

enum {
    MODEL_KEY = 1024,
    RASTER_KEY = 1025,
    GEOGRAPHIC_KEY = 2048,
    PROJECTED_KEY = 3072,
    CITATION_KEY = 3073,
    LINEAR_UNIT_KEY = 3076,
    TEXT_TAG = 34737,
    PROJECTED_MODEL = 1,
    GEOGRAPHIC_MODEL = 2,
    METRE = 9001,
    FOOT,
    SURVEY_FOOT,
    PIXEL_IS_AREA = 1,
    PIXEL_IS_POINT = 2,
    USER_DEFINED = 32767,
    TIE_POINT = 6,       /* numbers: column, row, 0, x, y, z */
    RPC_LINE_OFFSET = 2, /* each followed by that of the samples */
    RPC_LINE_SCALE = 7,
};

static double *numbers(const ks_tags *tags, ks_field field, size_t least)
{
    const ks_blob blob = tags->fields[field];
    return blob.size >= least * sizeof(double) ? (double *)blob.bytes : NULL;
}

/* After a header, each key is four numbers, of which the last is its value if the second is 0. */
static int key_value(const ks_tags *tags, int key)
{
    const uint16_t *keys = (const uint16_t *)tags->fields[KS_GEO_KEYS].bytes;
    for (size_t i = 4; i + 4 <= tags->fields[KS_GEO_KEYS].size / sizeof *keys; i += 4)
        if (keys[i] == key && keys[i + 1] == 0)
            return keys[i + 3];
    return 0;
}

/* Where in a pixel the tags' whole coordinates lie. */
static double anchor(const ks_tags *tags)
{
    return key_value(tags, RASTER_KEY) == PIXEL_IS_POINT ? 0.5 : 0;
}

/* A file that names its projection need not repeat the unit. WGS 84's UTM zones are in metres. */
static const char *map_unit(const ks_tags *tags)
{
    const int unit = key_value(tags, LINEAR_UNIT_KEY);
    const int zone = key_value(tags, PROJECTED_KEY);
    if (key_value(tags, MODEL_KEY) == GEOGRAPHIC_MODEL)
        return "°";
    if (unit == METRE || (!unit && zone > 32600 && zone <= 32760))
        return "m";
    return unit == FOOT || unit == SURVEY_FOOT ? "ft" : "";
}

void ks_geo_read(ks_tags *tags)
{
    ks_metadata *metadata = &tags->metadata;
    const double *scale = numbers(tags, KS_GEO_SCALE, 2);
    const double *tie = numbers(tags, KS_GEO_TIE_POINTS, TIE_POINT);
    const double *matrix = numbers(tags, KS_GEO_MATRIX, 16);
    double *t = metadata->transform;
    if (scale && tie)
        memcpy(t,
               (double[]){tie[3] - tie[0] * scale[0], scale[0], 0, tie[4] + tie[1] * scale[1], 0,
                          -scale[1]},
               sizeof metadata->transform);
    else if (matrix)
        memcpy(t, (double[]){matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]},
               sizeof metadata->transform);
    if ((scale && tie) || matrix) {
        t[0] -= anchor(tags) * (t[1] + t[2]);
        t[3] -= anchor(tags) * (t[4] + t[5]);
    }
    const int projected = key_value(tags, PROJECTED_KEY);
    const int code = projected ? projected : key_value(tags, GEOGRAPHIC_KEY);
    metadata->epsg = code == USER_DEFINED ? 0 : code;
    snprintf(metadata->map_unit, sizeof metadata->map_unit, "%s", map_unit(tags));
    metadata->georeferenced = tie || matrix || tags->fields[KS_GEO_RPC].size;
}

static void clear(ks_tags *tags, ks_field first, ks_field last)
{
    memset(&tags->fields[first], 0, (last - first + 1) * sizeof(ks_blob));
}

void ks_geo_set_transform(ks_tags *tags, const double transform[6])
{
    const double *t = transform;
    const double x = t[0] + anchor(tags) * (t[1] + t[2]);
    const double y = t[3] + anchor(tags) * (t[4] + t[5]);
    if (t[1] * t[5] == t[2] * t[4])
        return;
    clear(tags, KS_GEO_SCALE, KS_GEO_MATRIX);
    if (t[2] == 0 && t[4] == 0 && t[1] > 0 && t[5] < 0) {
        ks_tags_keep(tags, KS_GEO_SCALE, (double[]){t[1], -t[5], 0}, 3 * sizeof *t);
        ks_tags_keep(tags, KS_GEO_TIE_POINTS, (double[]){0, 0, 0, x, y, 0}, TIE_POINT * sizeof *t);
    } else {
        const double matrix[16] = {t[1], t[2], 0, x, t[4], t[5], 0, y, [15] = 1};
        ks_tags_keep(tags, KS_GEO_MATRIX, matrix, sizeof matrix);
    }
}

void ks_geo_set_control_points(ks_tags *tags, ks_blob tie_points)
{
    clear(tags, KS_GEO_SCALE, KS_GEO_MATRIX);
    ks_tags_keep(tags, KS_GEO_TIE_POINTS, tie_points.bytes, tie_points.size);
    double *ties = numbers(tags, KS_GEO_TIE_POINTS, TIE_POINT);
    for (size_t i = 0; ties && i < tie_points.size / sizeof *ties; i++)
        ties[i] -= i % TIE_POINT < 2 ? anchor(tags) : 0;
}

/* `system` is the key that names it. `unit` may be 0. */
static void set_keys(ks_tags *tags, int model, const uint16_t system[4], int unit)
{
    const uint16_t keys[][4] = {
        {1, 1, 0, unit ? 4 : 3},
        {MODEL_KEY, 0, 1, model},
        {RASTER_KEY, 0, 1, anchor(tags) > 0 ? PIXEL_IS_POINT : PIXEL_IS_AREA},
        {system[0], system[1], system[2], system[3]},
        {LINEAR_UNIT_KEY, 0, 1, unit}};
    clear(tags, KS_GEO_KEYS, KS_GEO_TEXT);
    ks_tags_keep(tags, KS_GEO_KEYS, keys, sizeof keys - (unit ? 0 : sizeof *keys));
}

static void set_code(ks_tags *tags, bool geographic, int epsg, int unit)
{
    set_keys(tags, geographic ? GEOGRAPHIC_MODEL : PROJECTED_MODEL,
             (uint16_t[]){geographic ? GEOGRAPHIC_KEY : PROJECTED_KEY, 0, 1, epsg}, unit);
}

void ks_geo_set_epsg(ks_tags *tags, int epsg)
{
    if (epsg > 0 && epsg < USER_DEFINED)
        set_code(tags, epsg >= 4000 && epsg < 5000 /* EPSG's range for them */, epsg, 0);
}

static const char *find_last(const char *text, const char *word)
{
    const char *last = NULL;
    for (; (text = strstr(text, word)); text++)
        last = text;
    return last;
}

/* The whole system's comes last, as in PROJCS[..., AUTHORITY["EPSG","32631"]]. 0 if it has none. */
static int epsg_in(const char *wkt)
{
    const char *found = find_last(wkt, "[\"EPSG\",");
    if (!found)
        return 0;
    char *end;
    const long code = strtol(found + strcspn(found, "0123456789"), &end, 10);
    const bool is_outermost =
        strncmp(end + (*end == '"'), "]]", 2) == 0 && !strpbrk(strstr(end, "]]") + 2, "[]");
    return is_outermost && code < USER_DEFINED ? (int)code : 0;
}

/* A projection's own comes last, as in UNIT["metre",1]. */
static int linear_unit_in(const char *wkt)
{
    const char *found = find_last(wkt, "UNIT[");
    double metres = 0;
    if (found)
        ks_parse_finite_numbers(found + strcspn(found, ","), 1, &metres);
    return metres == 1                           ? METRE
           : metres == 0.3048                    ? FOOT
           : fabs(metres - 1200.0 / 3937) < 1e-9 ? SURVEY_FOOT
                                                 : 0;
}

/* A system without a code is kept as text, where GDAL and ArcGIS look for that. */
void ks_geo_set_system(ks_tags *tags, const char *text)
{
    text = text ? text + strspn(text, " \t\r\n") : "";
    const bool geographic = strncmp(text, "GEOG", 4) == 0;
    const bool projected = strncmp(text, "PROJ", 4) == 0;
    const int unit = projected ? linear_unit_in(text) : 0;
    if (strncmp(text, "EPSG:", 5) == 0) {
        ks_geo_set_epsg(tags, (int)strtol(text + 5, NULL, 10));
    } else if ((geographic || projected) && epsg_in(text)) {
        set_code(tags, geographic, epsg_in(text), unit);
    } else if (*text && strlen(text) < INT16_MAX) {
        ks_builder citation = {&tags->arena};
        ks_append_text(&citation, "ESRI PE String = ");
        ks_append_text(&citation, text);
        ks_append_text(&citation, "|");
        set_keys(tags, USER_DEFINED, (uint16_t[]){CITATION_KEY, TEXT_TAG, citation.made.size, 0},
                 unit);
        tags->fields[KS_GEO_TEXT] = citation.made;
    }
}

void ks_geo_write(ks_tags *tags)
{
    const double *t = tags->metadata.transform;
    if (!tags->metadata.georeferenced || t[1] * t[5] == t[2] * t[4])
        return;
    ks_geo_set_transform(tags, t);
    ks_geo_set_epsg(tags, tags->metadata.epsg);
}

/* Along one axis, the old coordinate of a point is shift + scale * its new one. */
static void move_tags(const ks_tags *tags, int axis, int corner, double scale)
{
    const double shift = corner + anchor(tags) * (scale - 1);
    double *size = numbers(tags, KS_GEO_SCALE, 2);
    double *ties = numbers(tags, KS_GEO_TIE_POINTS, TIE_POINT);
    double *matrix = numbers(tags, KS_GEO_MATRIX, 16);
    double *rpc = numbers(tags, KS_GEO_RPC, RPC_LINE_SCALE + 2);
    const size_t count = tags->fields[KS_GEO_TIE_POINTS].size / sizeof *ties / TIE_POINT;
    if (size && ties) {
        ties[3 + axis] += (shift + ties[axis] * (scale - 1)) * (axis ? -size[1] : size[0]);
        size[axis] *= scale;
    }
    for (size_t i = 0; !size && ties && i < count; i++)
        ties[i * TIE_POINT + axis] = (ties[i * TIE_POINT + axis] - shift) / scale;
    for (int row = 0; matrix && row < 2; row++) {
        matrix[4 * row + 3] += shift * matrix[4 * row + axis];
        matrix[4 * row + axis] *= scale;
    }
    if (rpc) { /* its coordinates are those of the pixels' centres */
        double *offset = &rpc[RPC_LINE_OFFSET + !axis];
        *offset = (*offset + 0.5 - corner) / scale - 0.5;
        rpc[RPC_LINE_SCALE + !axis] /= scale;
    }
}

void ks_tags_regrid(ks_tags *tags, const int corner[2], const double scale[2])
{
    for (int axis = 0; axis < 2; axis++) {
        if (corner[axis] == 0 && scale[axis] == 1)
            continue;
        ks_ruler *ruler = &tags->metadata.rulers[axis ? KS_AXIS_Y : KS_AXIS_X];
        ruler->position += corner[axis] * ruler->spacing;
        ruler->spacing *= scale[axis];
        tags->resolution[axis] /= scale[axis];
        tags->own_grid = false;
        move_tags(tags, axis, corner[axis], scale[axis]);
    }
    if (tags->metadata.georeferenced)
        ks_geo_read(tags);
}
