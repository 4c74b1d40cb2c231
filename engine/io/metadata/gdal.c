/* GDAL's tag holds XML: an Item for each fact, with the band as `sample` if it is of one. Its text
 * is escaped twice. */
#include "core/text.h"
#include "io/metadata/conventions.h"
#include "io/metadata/xml.h"

bool ks_parse_gdal_number(const char *text, size_t size, double *number)
{
    char copy[400]; /* the lowest float64, without an exponent */
    snprintf(copy, sizeof copy, "%.*s", (int)(size < sizeof copy ? size : sizeof copy), text);
    char *end = strchr(copy, ',');
    if (end)
        *end = '.';
    *number = ks_parse_real(copy, &end);
    if (*end == '#')
        *number = strncmp(end, "#INF", 4) == 0 ? copysign(INFINITY, *number) : NAN;
    return end != copy;
}

static const char *unescape(ks_arena *arena, const char *text)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    static const char signs[] = "&<>\"";
    ks_builder plain = {arena};
    while (*text) {
        int i = 0;
        while (i < KS_COUNT(entities) && strncmp(text, entities[i], strlen(entities[i])) != 0)
            i++;
        ks_append(&plain, i < KS_COUNT(entities) ? &signs[i] : text, 1);
        text += i < KS_COUNT(entities) ? strlen(entities[i]) : 1;
    }
    return plain.made.bytes;
}

static const ks_xml *first_item(ks_arena *arena, const ks_tags *tags)
{
    const char *text = tags->fields[KS_GDAL_METADATA].bytes;
    return text ? ks_xml_child(ks_xml_parse(arena, text, &(const char *){NULL}), "Item") : NULL;
}

static void read_item(ks_tags *tags, const ks_xml *item, const char *role, ks_band_info *band)
{
    const double number = ks_parse_real(ks_xml_text(item), &(char *){NULL});
    if (strcmp(role, "description") == 0) {
        band->name = unescape(&tags->arena, ks_xml_text(item));
    } else if (strcmp(role, "unittype") == 0) {
        band->unit = unescape(&tags->arena, ks_xml_text(item));
    } else if (strcmp(role, "scale") == 0 && isfinite(number)) {
        band->scale = number;
    } else if (strcmp(role, "offset") == 0 && isfinite(number)) {
        band->offset = number;
        band->scale = band->scale == 0 ? 1 : band->scale;
    }
}

void ks_gdal_read(ks_tags *tags)
{
    ks_arena tree = {tags->arena.context};
    for (const ks_xml *item = first_item(&tree, tags); item; item = ks_xml_next(item)) {
        const char *role = ks_xml_value(item, "role");
        const double band = ks_xml_number(item, "sample", -1);
        ks_band_info *bands = role ? ks_tags_bands(tags) : NULL;
        if (bands && band >= 0 && band < tags->metadata.band_count)
            read_item(tags, item, role, &bands[(int)band]);
    }
    tags->arena.failed |= tree.failed;
    ks_arena_release(&tree);
}

static void open_item(ks_builder *text, const char *name, int band, const char *role)
{
    ks_append_text(text, "<Item");
    ks_xml_append_value(text, "name", name);
    if (band >= 0)
        ks_append_format(text, " sample=\"%d\"", band);
    ks_xml_append_value(text, "role", role);
    ks_append_text(text, ">");
}

void ks_gdal_add_item(ks_builder *text, const char *name, int band, const char *role,
                      const char *value)
{
    if (!value)
        return;
    open_item(text, name, band, role);
    while (*value) { /* GDAL reads UTF-8 as it is */
        const uint32_t character = ks_take_character(&value);
        const char *entity = character == '&'   ? "&amp;amp;"
                             : character == '<' ? "&amp;lt;"
                             : character == '>' ? "&amp;gt;"
                                                : NULL;
        if (entity)
            ks_append_text(text, entity);
        else
            ks_append_character(text, character < ' ' ? ' ' : character);
    }
    ks_append_text(text, "</Item>");
}

static void add_number(ks_builder *text, const char *name, int band, const char *role, double value)
{
    open_item(text, name, band, role);
    ks_append_number(text, value);
    ks_append_text(text, "</Item>");
}

void ks_gdal_extend(ks_tags *tags, const char *items)
{
    ks_arena tree = {tags->arena.context};
    ks_builder text = {&tags->arena};
    ks_append_text(&text, "<GDALMetadata>");
    for (const ks_xml *item = first_item(&tree, tags); item; item = ks_xml_next(item))
        ks_xml_append(&text, item);
    ks_append_text(&text, items);
    ks_append_text(&text, "</GDALMetadata>");
    tags->fields[KS_GDAL_METADATA] = text.made;
    tags->arena.failed |= tree.failed;
    ks_arena_release(&tree);
}

/* EXIF and XMP could tell where a photograph was taken. */
static bool still_holds(const ks_description *file, const ks_xml *item)
{
    const char *name = ks_xml_value(item, "name");
    const char *role = ks_xml_value(item, "role");
    const char *domain = ks_xml_value(item, "domain");
    if (!name || strncasecmp(name, "EXIF_", 5) == 0 ||
        (domain && ks_word_in(domain, "IMAGE_STRUCTURE EXIF xml:XMP")) ||
        (role && ks_word_in(role, "description unittype scale offset")))
        return false;
    const bool same_bands = file->plan->bands == file->tags->unit_bands;
    return (same_bands || !ks_xml_value(item, "sample")) &&
           (file->plan->copied || strncmp(name, "STATISTICS_", 11) != 0);
}

void ks_gdal_write(const ks_description *file, ks_blob fields[KS_FIELDS])
{
    const ks_metadata *metadata = &file->tags->metadata;
    ks_builder text = {file->arena};
    ks_append_text(&text, "<GDALMetadata>");
    const size_t empty = text.made.size;
    for (const ks_xml *item = first_item(file->arena, file->tags); item; item = ks_xml_next(item))
        if (still_holds(file, item))
            ks_xml_append(&text, item);
    for (int i = 0; i < metadata->band_count; i++) {
        const ks_band_info *band = &metadata->bands[i];
        if (band->scale != 0 && band->offset != 0)
            add_number(&text, "OFFSET", i, "offset", band->offset);
        if (band->scale != 0)
            add_number(&text, "SCALE", i, "scale", band->scale);
        ks_gdal_add_item(&text, "UNITTYPE", i, "unittype", band->unit);
        ks_gdal_add_item(&text, "DESCRIPTION", i, "description", band->name);
    }
    if (text.made.size == empty)
        return;
    ks_append_text(&text, "</GDALMetadata>");
    fields[KS_GDAL_METADATA] = text.made;
}
