/* A JP2 file's georeferencing: GeoJP2, which is a GeoTIFF of one pixel, or else GMLJP2, as in
 * Sentinel-2. */
#include "io/metadata/conventions.h"
#include "io/metadata/xml.h"
#include "io/tiff/layout.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static ks_status read_geotiff(const ks_reader *reader, ks_blob geotiff, ks_tags *tags)
{
    const int descriptor = memfd_create("GeoJP2", MFD_CLOEXEC);
    ks_tiff_file file = {0};
    ks_status status;
    if (descriptor < 0 || write(descriptor, geotiff.bytes, geotiff.size) != (ssize_t)geotiff.size)
        status = ks_fail_system(reader->context, "read", reader->path);
    else if (!ks_tiff_open(&file, descriptor, "rm"))
        status = ks_reader_damaged(reader, "its georeferencing is no TIFF");
    else
        status = ks_tiff_get_tags(file.tiff, tags);
    tags->fields[KS_DESCRIPTION] = (ks_blob){0};
    ks_tiff_close(&file);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static const ks_xml *find_below(const ks_xml *element, const char *name)
{
    const ks_xml *found = ks_xml_is(element, name) ? element : NULL;
    for (const ks_xml *child = element ? element->first : NULL; child && !found;
         child = child->next)
        found = find_below(child, name);
    return found;
}

/* From "urn:ogc:def:crs:EPSG::32631", or a web address that ends likewise. */
static int epsg_of(const ks_xml *element)
{
    const char *name = ks_xml_value(element, "srsName");
    if (!name || !strstr(name, "EPSG"))
        return 0;
    const char *code = name + strlen(name);
    while (!strchr(":/#G", code[-1]))
        code--;
    return (int)strtol(code, NULL, 10);
}

/* The origin is the first pixel's centre. Many systems name the north first, which shows as rows
 * that run north or south. */
static void read_grid(const ks_xml *grid, ks_tags *tags)
{
    const ks_xml *point = find_below(ks_xml_child(grid, "origin"), "Point");
    const ks_xml *step = ks_xml_child(grid, "offsetVector");
    double origin[2];
    double across[2];
    double down[2];
    if (!point || !ks_parse_finite_numbers(ks_xml_text(point->first), 2, origin) ||
        !ks_parse_finite_numbers(ks_xml_text(step), 2, across) ||
        !ks_parse_finite_numbers(ks_xml_text(ks_xml_next(step)), 2, down))
        return;
    const int x = across[0] * down[1] > across[1] * down[0] && fabs(across[1]) > fabs(across[0]);
    const int y = !x;
    ks_geo_set_transform(tags,
                         (double[]){origin[x] - (across[x] + down[x]) / 2, across[x], down[x],
                                    origin[y] - (across[y] + down[y]) / 2, across[y], down[y]});
    ks_geo_set_epsg(tags, ks_max(epsg_of(grid), ks_max(epsg_of(point), epsg_of(step))));
}

ks_status ks_jp2_read_place(const ks_reader *reader, ks_blob geotiff, ks_blob gml, ks_tags *tags)
{
    if (geotiff.size)
        KS_TRY(read_geotiff(reader, geotiff, tags));
    if (!gml.size || tags->fields[KS_GEO_TIE_POINTS].size || tags->fields[KS_GEO_MATRIX].size)
        return KS_OK;
    ks_arena tree = {reader->context};
    read_grid(find_below(ks_xml_parse(&tree, gml.bytes, &(const char *){NULL}), "RectifiedGrid"),
              tags);
    const ks_status status = ks_arena_status(&tree);
    ks_arena_release(&tree);
    return status;
}
