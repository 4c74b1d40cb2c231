#include "io/tags.h"
#include "io/reader.h"

#include <string.h>
#include <sys/stat.h>

enum {
    PROFILE_HEADER = 128,
    COLOUR_SPACE_AT = 16, /* in that header */
};

ks_status ks_tags_keep(ks_context *context, ks_tags *tags, ks_field field, const void *bytes,
                       size_t size)
{
    char *copy = ks_alloc(context, size + 1, 1);
    if (!copy)
        return KS_ERROR_MEMORY;
    *(char *)mempcpy(copy, bytes, size) = '\0';
    tags->fields[field] = (ks_blob){copy, size};
    return KS_OK;
}

void ks_tags_release(ks_tags *tags)
{
    for (int field = 0; field < KS_FIELDS; field++)
        ks_free(tags->fields[field].bytes);
    *tags = (ks_tags){0};
}

static ks_status read_tags(ks_context *context, const char *path, ks_tags *tags)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return KS_OK;
    ks_reader reader;
    ks_status status = ks_reader_open(context, path, &reader);
    if (status == KS_OK && reader.decoder->read_tags)
        status = reader.decoder->read_tags(&reader, tags);
    if (strncmp(reader.note, KS_NOTE_OPENING, strlen(KS_NOTE_OPENING)) == 0)
        ks_note_copy(tags->note, reader.note);
    tags->shape = ks_upright_shape(reader.page.shape, reader.page.orientation);
    tags->channels = tags->shape.channels;
    tags->meaning = tags->shape.meaning;
    tags->pages = reader.pages;
    tags->turned = reader.page.orientation > KS_UPRIGHT;
    if (reader.page.orientation >= KS_TRANSPOSED) {
        const double across = tags->resolution[1];
        tags->resolution[1] = tags->resolution[0];
        tags->resolution[0] = across;
    }
    ks_reader_close(&reader);
    return status == KS_ERROR_MEMORY ? status : KS_OK;
}

static void move_fields(ks_tags *from, ks_tags *to, int first, int last)
{
    for (int field = first; field <= last; field++) {
        to->fields[field] = from->fields[field];
        from->fields[field] = (ks_blob){0};
    }
}

static void take_grid(ks_tags *from, ks_tags *to)
{
    move_fields(from, to, KS_DESCRIPTION, KS_FIELDS - 1);
    to->shape = from->shape;
    to->pages = from->pages;
    to->turned = from->turned;
    to->unit = from->unit;
    memcpy(to->resolution, from->resolution, sizeof to->resolution);
}

static void take_colours(ks_tags *from, ks_tags *to)
{
    move_fields(from, to, KS_PROFILE, KS_PROFILE);
    to->channels = from->channels;
    to->meaning = from->meaning;
    to->premultiplied = from->premultiplied;
}

static void take_units(ks_tags *from, ks_tags *to)
{
    move_fields(from, to, KS_GDAL_METADATA, KS_GDAL_METADATA);
    ks_note_copy(to->note, from->note);
}

ks_status ks_tags_load(ks_context *context, const ks_origin *origin, ks_tags *tags)
{
    static void (*const takers[])(ks_tags *, ks_tags *) = {take_grid, take_colours, take_units};
    *tags = (ks_tags){0};
    if (!origin)
        return KS_OK;
    const char *const paths[] = {origin->grid, origin->colours, origin->units};
    ks_tags found = {0};
    ks_status status = KS_OK;
    for (int i = 0; i < KS_COUNT(paths) && status == KS_OK; i++) {
        if (i == 0 || paths[i] != paths[i - 1]) {
            ks_tags_release(&found);
            status = paths[i] ? read_tags(context, paths[i], &found) : KS_OK;
        }
        takers[i](&found, tags);
    }
    ks_tags_release(&found);
    if (origin->note)
        ks_note_copy(tags->note, origin->note);
    tags->has_gaps = origin->has_gaps;
    return status;
}

static bool suits(ks_blob profile, ks_shape shape)
{
    return profile.size >= PROFILE_HEADER &&
           memcmp(profile.bytes + COLOUR_SPACE_AT, ks_shape_is_colour(shape) ? "RGB " : "GRAY",
                  4) == 0;
}

/* ImageJ's is lines of key=value. With images= it would take our pages to lie end to end. */
static ks_blob pick_lines(const char *text, bool same_pages, char picked[KS_DESCRIPTION_SIZE])
{
    const char *keys = same_pages ? " ImageJ unit yunit zunit tunit spacing finterval fps channels "
                                    "slices frames hyperstack mode "
                                  : " ImageJ unit yunit ";
    size_t size = 0;
    for (; *text; text += strspn(text, "\n")) {
        char key[16];
        const size_t length = strcspn(text, "\n");
        snprintf(key, sizeof key, " %.*s ", (int)strcspn(text, "=\n"), text);
        if (strstr(keys, key) && size + length + 1 < KS_DESCRIPTION_SIZE)
            size += sprintf(picked + size, "%.*s\n", (int)length, text);
        text += length;
    }
    return (ks_blob){picked, size};
}

static bool is_ome(ks_blob description)
{
    return description.size && strstr(description.bytes, "<OME");
}

/* Other programs' descriptions may tell how the samples are stored, which we change. OME's does
 * that for colour, and may list the files of a set. */
static ks_blob description_for(const ks_tags *tags, ks_shape shape, int pages, char *scratch)
{
    const ks_blob given = tags->fields[KS_DESCRIPTION];
    if (given.size && strncmp(given.bytes, "ImageJ=", 7) == 0)
        return pick_lines(given.bytes, pages == tags->pages, scratch);
    const bool holds = is_ome(given) && ks_shape_equal(shape, tags->shape) && shape.channels == 1 &&
                       pages == tags->pages && !strstr(given.bytes, "FileName=");
    return holds ? given : (ks_blob){0};
}

ks_meaning ks_tags_meaning(const ks_tags *tags, ks_shape shape)
{
    return tags->channels == shape.channels ? ks_meaning_overruled(tags->meaning, shape.meaning)
                                            : shape.meaning;
}

ks_tags ks_tags_for(const ks_tags *tags, ks_shape shape, int pages,
                    char scratch[KS_DESCRIPTION_SIZE])
{
    ks_tags kept = *tags;
    if (!suits(kept.fields[KS_PROFILE], shape))
        kept.fields[KS_PROFILE] = (ks_blob){0};
    kept.fields[KS_DESCRIPTION] = description_for(tags, shape, pages, scratch);
    if (tags->turned || !ks_shape_same_size(shape, tags->shape))
        for (int field = KS_GEO_SCALE; field < KS_FIELDS; field++)
            kept.fields[field] = (ks_blob){0};
    return kept;
}

const char *ks_tags_lost(const ks_tags *given, const ks_tags *kept)
{
    for (int field = KS_GEO_SCALE; field < KS_FIELDS; field++)
        if (given->fields[field].size && !kept->fields[field].size)
            return "the input's georeferencing";
    if (is_ome(given->fields[KS_DESCRIPTION]) && !kept->fields[KS_DESCRIPTION].size)
        return "the input's OME description";
    return given->premultiplied && !kept->premultiplied ? "the mark that alpha is premultiplied"
                                                        : NULL;
}
