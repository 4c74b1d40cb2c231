/* What a file says beside its samples, on its way to a file that is made from it. */
#ifndef KS_IO_TAGS_H
#define KS_IO_TAGS_H

#include "io/axes.h"
#include "io/metadata/arena.h"
#include "io/note.h"

#include <kasane/metadata.h>

/* Each is kept as TIFF stores it. */
typedef enum ks_field {
    KS_PROFILE,
    KS_GDAL_METADATA,
    KS_DESCRIPTION,
    KS_IMAGEJ_SIZES, /* of the items, */
    KS_IMAGEJ_ITEMS, /* which are labels, LUTs, overlays and the like */
    KS_GEO_SCALE,    /* georeferencing, from here on */
    KS_GEO_TIE_POINTS,
    KS_GEO_MATRIX,
    KS_GEO_KEYS,
    KS_GEO_NUMBERS,
    KS_GEO_TEXT,
    KS_GEO_RPC,
    KS_FIELDS,
} ks_field;

typedef struct ks_page_place {
    int file; /* 0 for the one that describes them; the others are counted from 1 */
    int page;
} ks_page_place;

/* Where the images of a stack are. */
typedef struct ks_series {
    int index;
    ks_axes shown; /* as the user knows them */
    ks_axes order; /* ks_axes_index() counts through the bands of each page, page by page */
    bool separate; /* a page's bands are stored one after the other */
    int first_page;
    const ks_page_place *places; /* of each page, unless they follow the first */
    const char **files;          /* the others' names, in the same folder */
    int file_count;
    const char *warning;
} ks_series;

/* One of the series of an OME file. */
typedef struct ks_series_entry {
    ks_series series;
    ks_shape page;
    ks_ruler rulers[2]; /* across and down */
} ks_series_entry;

/* Zeroed, it says nothing. All that it points to is in its arena. */
typedef struct ks_tags {
    ks_arena arena;
    ks_metadata metadata;
    ks_blob fields[KS_FIELDS];
    char note[KS_NOTE_SIZE];
    bool has_gaps; /* as in ks_origin */

    /* Of the planes' file. */
    ks_series series;
    int pages;
    int page_bands;
    bool own_bands, own_grid; /* what its description says of these is still true */

    /* Of the colours' file. */
    int channels;
    ks_meaning meaning;
    bool premultiplied;
    int bits; /* of a sample, if it is min-is-white */

    /* Of the units' file. */
    ks_type type;
    int unit_bands;

    /* Of the grid's file. */
    ks_shape shape;
    bool turned;
    double reduction[2];  /* of the level of its pyramid that is read, across and down */
    double resolution[2]; /* pixels a unit, across and down */
    double unit;          /* in metres; 0 if it has no name, or the description gives it */
} ks_tags;

#define KS_INCH 0.0254
#define KS_CENTIMETRE 0.01

static inline bool ks_tags_have_resolution(const ks_tags *tags)
{
    return tags->resolution[0] > 0 && tags->resolution[1] > 0;
}

/* Of a file that has just been opened. Release the tags whether or not these succeed. */
struct ks_reader;
ks_status ks_tags_read(struct ks_reader *reader, ks_tags *tags);

/* Reads the origin's files. One that is no image, or cannot be read again, says nothing. `origin`
 * may be NULL. */
ks_status ks_tags_load(ks_context *context, const ks_origin *origin, ks_tags *tags);

/* As the stacks of a ks_lineage. Each may be NULL. */
typedef struct ks_tag_sources {
    const ks_tags *planes, *grid, *colours, *units;
} ks_tag_sources;

/* Copies what each has to give. */
ks_status ks_tags_merge(ks_context *context, ks_tag_sources sources, ks_tags *tags);
void ks_tags_release(ks_tags *tags);

/* Makes them those of a grid whose pixel (0, 0) starts at `corner`, and is `scale` pixels large. */
void ks_tags_regrid(ks_tags *tags, const int corner[2], const double scale[2]);

/* Of pages that say nothing. */
ks_axes ks_plain_axes(int times, ks_shape page);

/* Sets the series' `shown`, and the metadata's axes and sizes. */
void ks_tags_show_axes(ks_tags *tags, ks_axes shown);

/* For decoders. */
ks_status ks_tags_keep(ks_tags *tags, ks_field field, const void *bytes, size_t size);
ks_status ks_tags_read_blob(const struct ks_reader *reader, int64_t offset, int64_t size,
                            ks_tags *tags,
                            ks_blob *blob); /* into their arena, from a part of the file */
ks_band_info *ks_tags_bands(ks_tags *tags); /* made on first use; NULL if the arena has failed */

/* Whether samples of this type can go on marking missing pixels as the file did. */
bool ks_keeps_nodata(const ks_metadata *metadata, ks_type type);

/* What an image does not say of its channels, the file that it came from may. */
ks_meaning ks_tags_meaning(const ks_tags *tags, ks_shape shape);

#endif
