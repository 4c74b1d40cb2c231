#include "io/tags.h"
#include "io/metadata/conventions.h"
#include "io/reader.h"

#include <string.h>
#include <sys/stat.h>

enum {
    PROFILE_HEADER = 128,
    COLOUR_SPACE_AT = 16, /* in that header */
};

ks_status ks_tags_keep(ks_tags *tags, ks_field field, const void *bytes, size_t size)
{
    char *copy = ks_arena_copy(&tags->arena, bytes, size);
    tags->fields[field] = (ks_blob){copy, copy ? size : 0};
    return ks_arena_status(&tags->arena);
}

ks_band_info *ks_tags_bands(ks_tags *tags)
{
    ks_metadata *metadata = &tags->metadata;
    const int count = (int)ks_axes_count(&tags->series.order, "C");
    if (!metadata->bands &&
        (metadata->bands = ks_arena_alloc(&tags->arena, count, sizeof(ks_band_info))))
        metadata->band_count = count;
    return (ks_band_info *)metadata->bands;
}

void ks_tags_release(ks_tags *tags)
{
    ks_arena_release(&tags->arena);
    *tags = (ks_tags){0};
}

void ks_tags_show_axes(ks_tags *tags, ks_axes shown)
{
    ks_metadata *metadata = &tags->metadata;
    tags->series.shown = shown;
    memset(metadata->axes, 0, sizeof metadata->axes);
    for (int i = 0, count = 0; shown.names[i]; i++) {
        if (strchr(metadata->axes, shown.names[i]) || !strchr(KS_AXIS_LETTERS, shown.names[i]))
            continue;
        metadata->sizes[count] = (int)ks_axes_count(&shown, (char[]){shown.names[i], '\0'});
        metadata->axes[count++] = shown.names[i];
    }
}

/* Programs write 72 or 96 to the inch when they know nothing. */
static void measure_pixels(ks_tags *tags)
{
    const double to_the_inch = round(tags->resolution[0] * KS_INCH / tags->unit);
    if (!ks_tags_have_resolution(tags) || tags->unit == 0 || to_the_inch == 72 ||
        to_the_inch == 96 || tags->metadata.convention != KS_CONVENTION_NONE)
        return;
    const char *unit = tags->unit == KS_INCH ? "inch" : "cm";
    tags->metadata.rulers[KS_AXIS_X] = ks_ruler_of(1 / tags->resolution[0], 0, unit);
    tags->metadata.rulers[KS_AXIS_Y] = ks_ruler_of(1 / tags->resolution[1], 0, unit);
}

static void transpose(ks_tags *tags)
{
    ks_ruler *rulers = tags->metadata.rulers;
    const ks_ruler ruler = rulers[KS_AXIS_X];
    rulers[KS_AXIS_X] = rulers[KS_AXIS_Y];
    rulers[KS_AXIS_Y] = ruler;
    const double across = tags->resolution[1];
    tags->resolution[1] = tags->resolution[0];
    tags->resolution[0] = across;
}

ks_axes ks_plain_axes(int times, ks_shape page)
{
    ks_axes axes = {0};
    ks_axes_add_long(&axes, 'T', times);
    ks_axes_add(&axes, 'Y', page.height);
    ks_axes_add(&axes, 'X', page.width);
    ks_axes_add_long(&axes, 'C', page.channels);
    return axes;
}

ks_status ks_tags_read(ks_reader *reader, ks_tags *tags)
{
    *tags = (ks_tags){{reader->context}, {reader->decoder->name, .series = 1, .levels = 1}};
    tags->series.shown = tags->series.order = ks_plain_axes(
        reader->pages, ks_upright_shape(reader->page.shape, reader->page.orientation));
    const ks_status status =
        reader->decoder->read_tags ? reader->decoder->read_tags(reader, tags) : KS_OK;
    if (ks_note_is_ours(reader->note))
        ks_note_copy(tags->note, reader->note);
    ks_tags_show_axes(tags, tags->series.shown);
    measure_pixels(tags);
    if (reader->page.orientation >= KS_TRANSPOSED)
        transpose(tags);
    tags->shape = ks_upright_shape(reader->page.shape, reader->page.orientation);
    tags->page_bands = tags->channels = tags->shape.channels;
    tags->type = tags->shape.type;
    tags->meaning = tags->shape.meaning;
    tags->pages = reader->pages;
    tags->turned = reader->page.orientation > KS_UPRIGHT;
    tags->metadata.georeferenced &= !tags->turned;
    return status == KS_OK ? ks_arena_status(&tags->arena) : status;
}

static ks_status read_file(ks_context *context, const char *path, ks_tags *tags)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return KS_OK;
    ks_reader reader;
    ks_status status = ks_reader_open(context, path, &reader);
    reader.in_list = true;
    if (status == KS_OK)
        status = ks_tags_read(&reader, tags);
    ks_reader_close(&reader);
    return status == KS_ERROR_MEMORY ? status : KS_OK;
}

ks_status ks_tags_load(ks_context *context, const ks_origin *origin, ks_tags *tags)
{
    *tags = (ks_tags){{context}};
    if (!origin)
        return KS_OK;
    const char *const paths[] = {origin->grid, origin->colours, origin->units};
    ks_tags read[KS_COUNT(paths)] = {0};
    const ks_tags *found[KS_COUNT(paths)] = {0};
    ks_status status = KS_OK;
    for (int i = 0; i < KS_COUNT(paths) && status == KS_OK; i++) {
        if (i > 0 && paths[i] == paths[i - 1]) {
            found[i] = found[i - 1];
        } else if (paths[i]) {
            found[i] = &read[i];
            status = read_file(context, paths[i], &read[i]);
        }
    }
    if (status == KS_OK)
        status =
            ks_tags_merge(context, (ks_tag_sources){found[0], found[0], found[1], found[2]}, tags);
    for (int i = 0; i < KS_COUNT(paths); i++)
        ks_tags_release(&read[i]);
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
    kept.fields[KS_IMAGEJ_SIZES] = kept.fields[KS_IMAGEJ_ITEMS] = (ks_blob){0};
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
