/* GDAL's tag holds XML: an Item for each fact, with the band as `sample` if it is of one. Its text
 * is escaped twice. */
#include "io/metadata/conventions.h"
#include "io/metadata/xml.h"

static const char *unescape(ks_arena *arena, const char *text)
{
    static const char *const entities[] = {"&&amp;", "<&lt;", ">&gt;", "\"&quot;"};
    ks_builder plain = {arena};
    while (*text) {
        int i = 0;
        while (i < KS_COUNT(entities) &&
               strncmp(text, entities[i] + 1, strlen(entities[i] + 1)) != 0)
            i++;
        ks_append(&plain, i < KS_COUNT(entities) ? entities[i] : text, 1);
        text += i < KS_COUNT(entities) ? strlen(entities[i] + 1) : 1;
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
