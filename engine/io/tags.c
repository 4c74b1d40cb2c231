#include "io/tags.h"
#include "io/files.h"
#include "io/metadata/conventions.h"
#include "io/reader.h"

#include <string.h>

ks_status ks_tags_keep(ks_tags *tags, ks_field field, const void *bytes, size_t size)
{
    char *copy = ks_arena_copy(&tags->arena, bytes, size);
    tags->fields[field] = (ks_blob){copy, copy ? size : 0};
    return ks_arena_status(&tags->arena);
}

ks_status ks_tags_read_blob(const ks_reader *reader, int64_t offset, int64_t size, ks_tags *tags,
                            ks_blob *blob)
{
    *blob = (ks_blob){0};
    if (size <= 0)
        return KS_OK;
    char *bytes = ks_arena_alloc(&tags->arena, size + 1, 1);
    fseeko(reader->file, offset, SEEK_SET);
    KS_TRY(bytes ? ks_reader_bytes(reader, bytes, size) : KS_ERROR_MEMORY);
    *blob = (ks_blob){bytes, size};
    return KS_OK;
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

static ks_status read_fields(ks_reader *reader, ks_tags *tags)
{
    tags->reduction[0] = tags->reduction[1] = 1;
    tags->metadata.has_nodata = reader->page.has_nodata;
    tags->metadata.nodata = reader->page.nodata;
    if (reader->decoder->read_tags)
        KS_TRY(reader->decoder->read_tags(reader, tags));
    if (reader->decoder != &ks_npy_decoder)
        KS_TRY(ks_geo_read_beside(reader, tags));
    ks_geo_read(tags);
    ks_gdal_read(tags);
    ks_tags_regrid(tags, (int[]){0, 0}, tags->reduction);
    return KS_OK;
}

ks_status ks_tags_read(ks_reader *reader, ks_tags *tags)
{
    *tags = (ks_tags){{reader->context}, {reader->decoder->name, .series = 1, .levels = 1}};
    tags->series.shown = tags->series.order = ks_plain_axes(
        reader->pages, ks_upright_shape(reader->page.shape, reader->page.orientation));
    const ks_status status = read_fields(reader, tags);
    if (ks_note_is_ours(reader->note))
        ks_note_copy(tags->note, reader->note);
    ks_tags_show_axes(tags, tags->series.shown);
    measure_pixels(tags);
    if (reader->page.orientation >= KS_TRANSPOSED)
        transpose(tags);
    tags->shape = ks_upright_shape(reader->page.shape, reader->page.orientation);
    tags->page_bands = tags->channels = tags->shape.channels;
    tags->type = tags->shape.type;
    tags->unit_bands = (int)ks_axes_count(&tags->series.order, "C");
    tags->meaning = tags->shape.meaning;
    tags->pages = reader->pages;
    tags->turned = reader->page.orientation > KS_UPRIGHT;
    tags->metadata.georeferenced &= !tags->turned;
    return status == KS_OK ? ks_arena_status(&tags->arena) : status;
}

static ks_status read_file(ks_context *context, const char *path, ks_tags *tags)
{
    if (!ks_is_regular_file(path))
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

bool ks_keeps_nodata(const ks_metadata *metadata, ks_type type)
{
    const double nodata = metadata->nodata;
    return metadata->has_nodata && ks_type_holds(type, nodata) &&
           (type != KS_F32 || !isinf((float)nodata) == !isinf(nodata));
}

ks_meaning ks_tags_meaning(const ks_tags *tags, ks_shape shape)
{
    return tags->channels == shape.channels ? ks_meaning_overruled(tags->meaning, shape.meaning)
                                            : shape.meaning;
}
