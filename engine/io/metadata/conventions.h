/* What ImageJ, OME, tifffile and GDAL put in a TIFF's tags. */
#ifndef KS_IO_METADATA_CONVENTIONS_H
#define KS_IO_METADATA_CONVENTIONS_H

#include "io/plan.h"
#include "io/reader.h"

#include <string.h>

static inline bool ks_is_imagej(const char *description)
{
    return description && strncmp(description, "ImageJ=", 7) == 0;
}

static inline bool ks_is_ome(const char *description)
{
    return description && description[strspn(description, " \t\r\n")] == '<' &&
           (strstr(description, "<OME") || strstr(description, ":OME "));
}

/* A slide in the SVS format. */
static inline bool ks_is_aperio(const char *description)
{
    return description && strncmp(description, "Aperio", 6) == 0;
}

/* These fill in the metadata and the series from the tags' fields, and select the series' first
 * page in this file. One that fails on the description has not changed the series. */
ks_status ks_imagej_read(ks_reader *reader, ks_tags *tags);
ks_status ks_ome_read(ks_reader *reader, ks_tags *tags);

/* After that: an entry for each series, in the tags' arena. Any page may then be selected. */
ks_status ks_ome_list(ks_reader *reader, ks_tags *tags, const ks_series_entry **entries);

/* Ends the axes of the pages with those of the page that is selected, and makes them the series'.
 */
void ks_series_set_axes(const ks_reader *reader, ks_axes of_pages, ks_tags *tags);

/* The series that the context asks for among so many, or else `usual`. */
ks_status ks_series_choose(const ks_reader *reader, int count, int usual, ks_tags *tags);

/* After the series is known. What they cannot make out, they pass over. */
void ks_gdal_read(ks_tags *tags);
void ks_geo_read(ks_tags *tags);

/* Adds what the files beside the image say to the fields, in GDAL's order of precedence. */
ks_status ks_geo_read_beside(const ks_reader *reader, ks_tags *tags);
ks_status ks_pam_read(const ks_reader *reader, ks_tags *tags); /* that of NAME.aux.xml */
ks_status ks_pam_read_nodata(ks_reader *reader);

/* From the contents of a JP2 file's boxes, which may be empty. */
ks_status ks_jp2_read_place(const ks_reader *reader, ks_blob geotiff, ks_blob gml, ks_tags *tags);

/* These replace their part of the fields of georeferencing. */
void ks_geo_set_transform(ks_tags *tags, const double transform[6]);
void ks_geo_set_control_points(ks_tags *tags, ks_blob tie_points);
void ks_geo_set_epsg(ks_tags *tags, int epsg);
void ks_geo_set_system(ks_tags *tags, const char *text); /* WKT or EPSG:N; may be NULL or empty */
bool ks_rpc_parse(const char *text, ks_tags *tags);      /* false if a number is missing */

/* An Item of GDAL's tag, unless `value` is NULL. `band` may be -1, and `role` NULL. */
void ks_gdal_add_item(ks_builder *text, const char *name, int band, const char *role,
                      const char *value);
void ks_gdal_extend(ks_tags *tags, const char *items);

/* As GDAL reads it, also with a decimal comma, or as Windows prints infinity. The text need not end
 * in a null. */
bool ks_parse_gdal_number(const char *text, size_t size, double *number);
bool ks_parse_finite_numbers(const char *text, int count, double *numbers); /* finite ones */

/* A file that is to be described. */
typedef struct ks_description {
    const ks_tags *tags; /* from ks_tags_for() */
    const ks_plan *plan;
    ks_shape page;
    ks_arena *arena;
    ks_builder *lost;
    bool calibrated; /* the samples are written as the values that they stand for */
    bool end_to_end; /* see io/tiff/imagej.h */
} ks_description;

/* Each sets its own fields. */
void ks_imagej_write(const ks_description *file, ks_blob fields[KS_FIELDS]);
void ks_ome_write(const ks_description *file, ks_blob fields[KS_FIELDS]);
void ks_gdal_write(const ks_description *file, ks_blob fields[KS_FIELDS]);

/* Whether all the bands have the same scale and offset. */
bool ks_has_one_line(const ks_metadata *metadata);

/* Its LUT, or a ramp to its colour. If it has neither, false and a ramp of greys. */
bool ks_band_lut(const ks_band_info *band, uint8_t lut[3 * KS_LUT_SIZE]);

/* Makes the fields from the metadata's transform and EPSG code. */
void ks_geo_write(ks_tags *tags);

static inline void ks_band_set_lut(ks_band_info *band, const uint8_t *lut)
{
    band->lut = lut;
    for (int c = 0; c < 3; c++)
        band->colour[c] = lut[(c + 1) * KS_LUT_SIZE - 1];
}

/* The name of an attribute that OME has for each axis. */
static inline const char *ks_ome_key(char key[24], const char *stem, char axis, const char *ending)
{
    snprintf(key, 24, "%s%c%s", stem, axis, ending);
    return key;
}

ks_ruler ks_ruler_of(double spacing, double position, const char *unit);
const char *ks_unit_symbol(ks_axis axis, const char *unit); /* OME's, or NULL */

#endif
