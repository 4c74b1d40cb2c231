/* NAME.aux.xml, GDAL's "persistent auxiliary metadata". What it says overrules the image's tags,
 * and is put in their form. */
#include "io/metadata/conventions.h"
#include "io/metadata/xml.h"
#include "io/sidecars.h"

enum {
    MAX_BYTES = 64 << 20 /* histograms and tables of classes are in it too */
};

/* `root` is NULL if there is no such file, or it is empty. */
static ks_status load(const ks_reader *reader, ks_arena *arena, const ks_xml **root)
{
    char path[PATH_MAX];
    char *text;
    *root = NULL;
    if (!ks_find_appended(reader->path, ".aux.xml", path))
        return KS_OK;
    KS_TRY(ks_read_text(reader->context, path, MAX_BYTES, &text));
    const char *reason = NULL;
    if (text[strspn(text, " \t\r\n")])
        *root = ks_xml_parse(arena, text, &reason);
    ks_free(text);
    KS_TRY(ks_arena_status(arena));
    return *root || !reason
               ? KS_OK
               : ks_fail(reader->context, KS_ERROR_FORMAT, "%s is damaged: %s", path, reason);
}

static ks_status find_nodata(ks_reader *reader, const ks_xml *root)
{
    for (const ks_xml *band = ks_xml_child(root, "PAMRasterBand"); band; band = ks_xml_next(band)) {
        const char *text = ks_xml_text(ks_xml_child(band, "NoDataValue"));
        double nodata;
        if (!ks_parse_gdal_number(text, strlen(text), &nodata))
            continue;
        if (reader->has_nodata && !ks_same_value(nodata, reader->nodata))
            return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                                  "its .aux.xml gives the bands different nodata values");
        reader->has_nodata = true;
        reader->nodata = nodata;
    }
    return KS_OK;
}

ks_status ks_pam_read_nodata(ks_reader *reader)
{
    ks_arena tree = {reader->context};
    const ks_xml *root;
    ks_status status = load(reader, &tree, &root);
    if (status == KS_OK)
        status = find_nodata(reader, root);
    ks_arena_release(&tree);
    return status;
}

static ks_status read_transform(const ks_reader *reader, const char *text, ks_tags *tags)
{
    double transform[6];
    if (!ks_parse_finite_numbers(text, KS_COUNT(transform), transform))
        return ks_reader_fail(reader, KS_ERROR_FORMAT,
                              "the GeoTransform in its .aux.xml is not six numbers");
    ks_geo_set_transform(tags, transform);
    return KS_OK;
}

static void read_control_points(const ks_xml *list, ks_arena *arena, ks_tags *tags)
{
    ks_builder points = {arena};
    for (const ks_xml *point = ks_xml_child(list, "GCP"); point; point = ks_xml_next(point)) {
        const double tie[] = {ks_xml_number(point, "Pixel", 0),
                              ks_xml_number(point, "Line", 0),
                              0,
                              ks_xml_number(point, "X", 0),
                              ks_xml_number(point, "Y", 0),
                              ks_xml_number(point, "Z", 0)};
        ks_append(&points, tie, sizeof tie);
    }
    if (points.made.size) {
        ks_geo_set_control_points(tags, points.made);
        ks_geo_set_system(tags, ks_xml_value(list, "Projection"));
    }
}

static const ks_xml *find_items(const ks_xml *parent, const char *domain)
{
    for (const ks_xml *group = ks_xml_child(parent, "Metadata"); group;
         group = ks_xml_next(group)) {
        const char *own = ks_xml_value(group, "domain");
        if (strcmp(own ? own : "", domain) == 0)
            return ks_xml_child(group, "MDI");
    }
    return NULL;
}

static void read_rpc(const ks_xml *root, ks_arena *arena, ks_tags *tags)
{
    ks_builder text = {arena};
    for (const ks_xml *item = find_items(root, "RPC"); item; item = ks_xml_next(item)) {
        const char *key = ks_xml_value(item, "key");
        ks_append_format(&text, "\n%.32s: ", key ? key : "");
        ks_append_text(&text, ks_xml_text(item));
    }
    if (text.made.size)
        ks_rpc_parse(text.made.bytes, tags);
}

/* Statistics there are a cache, which a viewer leaves behind. */
static void add_items(ks_builder *items, const ks_xml *parent, int band)
{
    for (const ks_xml *item = find_items(parent, ""); item; item = ks_xml_next(item)) {
        const char *key = ks_xml_value(item, "key");
        if (key && strncmp(key, "STATISTICS_", 11) != 0 && strcmp(key, "AREA_OR_POINT") != 0)
            ks_gdal_add_item(items, key, band, NULL, ks_xml_text(item));
    }
}

static void read_items(const ks_xml *root, ks_arena *arena, ks_tags *tags)
{
    static const char *const facts[][2] = {{"Description", "description"},
                                           {"UnitType", "unittype"},
                                           {"Scale", "scale"},
                                           {"Offset", "offset"}};
    ks_builder items = {arena};
    add_items(&items, root, -1);
    for (const ks_xml *band = ks_xml_child(root, "PAMRasterBand"); band; band = ks_xml_next(band)) {
        const double number = ks_xml_number(band, "band", 0);
        if (!(number >= 1 && number <= KS_MAX_PAGE_BANDS))
            continue;
        add_items(&items, band, (int)number - 1);
        for (int i = 0; i < KS_COUNT(facts); i++) {
            const char *value = ks_xml_text(ks_xml_child(band, facts[i][0]));
            ks_gdal_add_item(&items, facts[i][0], (int)number - 1, facts[i][1],
                             *value ? value : NULL);
        }
    }
    if (items.made.size)
        ks_gdal_extend(tags, items.made.bytes);
}

static ks_status read_tree(const ks_reader *reader, const ks_xml *root, ks_arena *arena,
                           ks_tags *tags)
{
    const char *transform = ks_xml_text(ks_xml_child(root, "GeoTransform"));
    ks_geo_set_system(tags, ks_xml_text(ks_xml_child(root, "SRS")));
    if (*transform)
        KS_TRY(read_transform(reader, transform, tags));
    else
        read_control_points(ks_xml_child(root, "GCPList"), arena, tags);
    read_rpc(root, arena, tags);
    read_items(root, arena, tags);
    return ks_arena_status(arena);
}

ks_status ks_pam_read(const ks_reader *reader, ks_tags *tags)
{
    ks_arena tree = {reader->context};
    const ks_xml *root;
    ks_status status = load(reader, &tree, &root);
    if (status == KS_OK && root)
        status = read_tree(reader, root, &tree, tags);
    ks_arena_release(&tree);
    return status;
}
