/* Gathers a result's tags from those of the files that it was made from. */
#include "io/metadata/conventions.h"

static void copy_fields(const ks_tags *from, ks_tags *to, int first, int last)
{
    for (int field = first; field <= last; field++)
        ks_tags_keep(to, (ks_field)field, from->fields[field].bytes, from->fields[field].size);
}

static bool lies_in_order(const ks_series *series, int page_bands)
{
    const int64_t pages = series->places ? ks_axes_count(&series->order, "TZC") / page_bands : 0;
    for (int i = 0; i < pages; i++)
        if (series->places[i].file || series->places[i].page != i)
            return false;
    return true;
}

static void take_planes(const ks_tags *from, ks_tags *to)
{
    const ks_metadata *given = &from->metadata;
    ks_metadata *kept = &to->metadata;
    copy_fields(from, to, KS_DESCRIPTION, KS_IMAGEJ_ITEMS);
    kept->format = given->format;
    kept->convention = given->convention;
    kept->axes_declared = given->axes_declared;
    kept->series = given->series;
    kept->levels = given->levels;
    kept->rulers[KS_AXIS_T] = given->rulers[KS_AXIS_T];
    kept->rulers[KS_AXIS_Z] = given->rulers[KS_AXIS_Z];
    kept->name = ks_arena_text(&to->arena, given->name);
    kept->info = ks_arena_text(&to->arena, given->info);
    const int count = given->labels ? ks_max(given->label_count, 0) : 0;
    const char **labels = count ? ks_arena_alloc(&to->arena, count, sizeof *labels) : NULL;
    for (int i = 0; labels && i < count; i++)
        labels[kept->label_count++] = ks_arena_text(&to->arena, given->labels[i]);
    kept->labels = labels;
    to->series = (ks_series){from->series.index, .order = from->series.order,
                             .separate = from->series.separate};
    if (!lies_in_order(&from->series, from->page_bands))
        to->series.order = (ks_axes){0};
    ks_tags_show_axes(to, from->series.shown);
    to->pages = from->pages;
    to->page_bands = from->page_bands;
}

static void take_grid(const ks_tags *from, ks_tags *to)
{
    const ks_metadata *given = &from->metadata;
    ks_metadata *kept = &to->metadata;
    copy_fields(from, to, KS_GEO_SCALE, KS_FIELDS - 1);
    kept->convention = kept->convention ? kept->convention : given->convention;
    kept->rulers[KS_AXIS_Y] = given->rulers[KS_AXIS_Y];
    kept->rulers[KS_AXIS_X] = given->rulers[KS_AXIS_X];
    kept->georeferenced = given->georeferenced;
    kept->epsg = given->epsg;
    memcpy(kept->map_unit, given->map_unit, sizeof kept->map_unit);
    memcpy(kept->transform, given->transform, sizeof kept->transform);
    to->shape = from->shape;
    to->turned = from->turned;
    to->unit = from->unit;
    memcpy(to->resolution, from->resolution, sizeof to->resolution);
}

/* NULL unless they have as many as those that came first. */
static ks_band_info *matching_bands(const ks_tags *from, ks_tags *to)
{
    ks_metadata *kept = &to->metadata;
    const int count = from->metadata.bands ? from->metadata.band_count : 0;
    if (count > 0 && !kept->bands &&
        (kept->bands = ks_arena_alloc(&to->arena, count, sizeof(ks_band_info))))
        kept->band_count = count;
    return count == kept->band_count ? (ks_band_info *)kept->bands : NULL;
}

static void take_colours(const ks_tags *from, ks_tags *to)
{
    copy_fields(from, to, KS_PROFILE, KS_PROFILE);
    to->channels = from->channels;
    to->meaning = from->meaning;
    to->bits = from->bits;
    to->premultiplied = from->premultiplied;
    ks_band_info *bands = matching_bands(from, to);
    for (int i = 0; bands && i < to->metadata.band_count; i++) {
        const ks_band_info *given = &from->metadata.bands[i];
        bands[i].name = ks_arena_text(&to->arena, given->name);
        bands[i].lut = ks_arena_copy(&to->arena, given->lut, 3 * KS_LUT_SIZE);
        memcpy(bands[i].colour, given->colour, sizeof given->colour);
    }
}

static void take_units(const ks_tags *from, ks_tags *to)
{
    copy_fields(from, to, KS_GDAL_METADATA, KS_GDAL_METADATA);
    ks_note_copy(to->note, from->note);
    to->type = from->type;
    to->unit_bands = from->unit_bands;
    to->metadata.curve = from->metadata.curve;
    to->metadata.has_nodata = from->metadata.has_nodata;
    to->metadata.nodata = from->metadata.nodata;
    ks_band_info *bands = matching_bands(from, to);
    for (int i = 0; bands && i < to->metadata.band_count; i++) {
        const ks_band_info *given = &from->metadata.bands[i];
        bands[i].scale = given->scale;
        bands[i].offset = given->offset;
        bands[i].unit = ks_arena_text(&to->arena, given->unit);
        memcpy(bands[i].range, given->range, sizeof given->range);
    }
}

ks_status ks_tags_merge(ks_context *context, ks_tag_sources sources, ks_tags *tags)
{
    *tags = (ks_tags){{context}};
    const ks_tags *planes = sources.planes;
    if (planes)
        take_planes(planes, tags);
    if (sources.grid)
        take_grid(sources.grid, tags);
    if (sources.colours)
        take_colours(sources.colours, tags);
    if (sources.units)
        take_units(sources.units, tags);
    tags->own_bands = planes && planes->own_bands && sources.colours == planes;
    tags->own_grid = planes && planes->own_grid && sources.grid == planes;
    return ks_arena_status(&tags->arena);
}
