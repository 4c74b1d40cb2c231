/* What a file says beside its samples, on its way to a file that is made from it. */
#ifndef KS_IO_TAGS_H
#define KS_IO_TAGS_H

#include "io/note.h"

/* Each is kept as TIFF stores it. */
typedef enum ks_field {
    KS_PROFILE,
    KS_GDAL_METADATA,
    KS_DESCRIPTION,
    KS_GEO_SCALE, /* georeferencing, from here on */
    KS_GEO_TIE_POINTS,
    KS_GEO_MATRIX,
    KS_GEO_KEYS,
    KS_GEO_NUMBERS,
    KS_GEO_TEXT,
    KS_GEO_RPC,
    KS_FIELDS,
} ks_field;

typedef struct ks_blob {
    char *bytes; /* followed by a null */
    size_t size;
} ks_blob;

/* Zeroed, it says nothing. */
typedef struct ks_tags {
    ks_blob fields[KS_FIELDS];
    char note[KS_NOTE_SIZE];
    bool has_gaps; /* as in ks_origin */

    /* Of the colours' file. */
    int channels;
    ks_meaning meaning;
    bool premultiplied;

    /* Of the grid's file. */
    ks_shape shape;
    int pages;
    bool turned;
    double resolution[2]; /* pixels a unit, across and down */
    double unit;          /* in metres; 0 if it has no name, or the description gives it */
} ks_tags;

#define KS_INCH 0.0254
#define KS_CENTIMETRE 0.01

static inline bool ks_tags_have_resolution(const ks_tags *tags)
{
    return tags->resolution[0] > 0 && tags->resolution[1] > 0;
}

/* Reads the origin's files. One that is no image, or cannot be read again, says nothing. Release
 * the tags whether or not this succeeds. `origin` may be NULL. */
ks_status ks_tags_load(ks_context *context, const ks_origin *origin, ks_tags *tags);
void ks_tags_release(ks_tags *tags);

/* For decoders. */
ks_status ks_tags_keep(ks_context *context, ks_tags *tags, ks_field field, const void *bytes,
                       size_t size);

/* What an image does not say of its channels, the file that it came from may. */
ks_meaning ks_tags_meaning(const ks_tags *tags, ks_shape shape);

/* A view of those that are true of this image, as one of so many pages. `scratch` holds a
 * description that had to be changed. */
#define KS_DESCRIPTION_SIZE 512
ks_tags ks_tags_for(const ks_tags *tags, ks_shape shape, int pages,
                    char scratch[KS_DESCRIPTION_SIZE]);

/* What matters in `given` and is not in `kept`, for a warning; NULL if there is nothing. */
const char *ks_tags_lost(const ks_tags *given, const ks_tags *kept);

#endif
