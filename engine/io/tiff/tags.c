/* libtiff 4.5 knows neither GeoTIFF's tags nor GDAL's, and a host that uses GDAL has declared them
 * in its own way. So each is passed as its field says: with a count of 32 bits, 16, or none. */
#include "io/tiff/tags.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/metadata/conventions.h"
#include "io/tiff/imagej.h"

#include <math.h>
#include <string.h>

typedef struct tag_kind {
    uint32_t tag;
    TIFFDataType type;
} tag_kind;

static const tag_kind kinds[KS_FIELDS] = {
    [KS_PROFILE] = {TIFFTAG_ICCPROFILE, TIFF_UNDEFINED},
    [KS_GDAL_METADATA] = {TIFFTAG_GDAL_METADATA, TIFF_ASCII},
    [KS_DESCRIPTION] = {TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII},
    [KS_IMAGEJ_SIZES] = {KS_TIFF_IMAGEJ_SIZES, TIFF_LONG},
    [KS_IMAGEJ_ITEMS] = {KS_TIFF_IMAGEJ_ITEMS, TIFF_BYTE},
    [KS_GEO_SCALE] = {33550, TIFF_DOUBLE},
    [KS_GEO_TIE_POINTS] = {33922, TIFF_DOUBLE},
    [KS_GEO_MATRIX] = {34264, TIFF_DOUBLE},
    [KS_GEO_KEYS] = {34735, TIFF_SHORT},
    [KS_GEO_NUMBERS] = {34736, TIFF_DOUBLE},
    [KS_GEO_TEXT] = {34737, TIFF_ASCII},
    [KS_GEO_RPC] = {50844, TIFF_DOUBLE},
};

static const tag_kind nodata_kind = {TIFFTAG_GDAL_NODATA, TIFF_ASCII};

/* A view of libtiff's memory, where no null need follow it. */
static ks_blob get(TIFF *tiff, tag_kind kind)
{
    const TIFFField *field = TIFFFindField(tiff, kind.tag, TIFF_ANY);
    if (!field || TIFFFieldDataType(field) != kind.type)
        return (ks_blob){0};
    char *bytes = NULL;
    uint32_t count = 0;
    uint16_t short_count = 0;
    if (TIFFFieldPassCount(field) && TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(tiff, kind.tag, &count, &bytes);
    else if (TIFFFieldPassCount(field))
        TIFFGetField(tiff, kind.tag, &short_count, &bytes);
    else if (kind.type == TIFF_ASCII && TIFFGetField(tiff, kind.tag, &bytes) && bytes)
        count = strlen(bytes);
    const size_t size = bytes ? (size_t)(count + short_count) * TIFFDataWidth(kind.type) : 0;
    return (ks_blob){bytes, size && kind.type == TIFF_ASCII ? strnlen(bytes, size) : size};
}

static bool set(TIFF *tiff, tag_kind kind, ks_blob value)
{
    const bool text = kind.type == TIFF_ASCII;
    const short count = text ? TIFF_VARIABLE : TIFF_VARIABLE2;
    const TIFFFieldInfo declared = {kind.tag,     count, count, kind.type,
                                    FIELD_CUSTOM, true,  !text, "carried"};
    if (!TIFFFindField(tiff, kind.tag, TIFF_ANY) && TIFFMergeFieldInfo(tiff, &declared, 1) != 0)
        return false;
    if (!TIFFFieldPassCount(TIFFFindField(tiff, kind.tag, TIFF_ANY)))
        return TIFFSetField(tiff, kind.tag, value.bytes);
    return TIFFSetField(tiff, kind.tag, (uint32_t)(value.size / TIFFDataWidth(kind.type) + text),
                        value.bytes);
}

static void get_resolution(TIFF *tiff, ks_tags *tags)
{
    float across = 0;
    float down = 0;
    uint16_t unit = RESUNIT_INCH;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down);
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    tags->resolution[0] = across;
    tags->resolution[1] = down;
    tags->unit = unit == RESUNIT_INCH ? KS_INCH : unit == RESUNIT_CENTIMETER ? KS_CENTIMETRE : 0;
}

static bool set_resolution(TIFF *tiff, const ks_tags *tags)
{
    const int unit = tags->unit == KS_INCH ? RESUNIT_INCH
                     : tags->unit > 0      ? RESUNIT_CENTIMETER
                                           : RESUNIT_NONE;
    return TIFFSetField(tiff, TIFFTAG_XRESOLUTION, tags->resolution[0]) &&
           TIFFSetField(tiff, TIFFTAG_YRESOLUTION, tags->resolution[1]) &&
           TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, unit);
}

int ks_tiff_last_sample(TIFF *tiff)
{
    uint16_t count = 0;
    const uint16_t *extras;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &extras);
    return count > 0 ? extras[count - 1] : EXTRASAMPLE_UNSPECIFIED;
}

bool ks_tiff_set_extra_samples(TIFF *tiff, ks_shape shape, bool premultiplied)
{
    const int count = shape.channels - (ks_shape_is_colour(shape) ? 3 : 1);
    uint16_t extras[UINT16_MAX];
    for (int i = 0; i < count; i++)
        extras[i] = EXTRASAMPLE_UNSPECIFIED;
    if (ks_shape_has_alpha(shape))
        extras[count - 1] = premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    return count == 0 || TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, count, extras);
}

ks_status ks_tiff_get_tags(TIFF *tiff, ks_tags *tags)
{
    get_resolution(tiff, tags);
    tags->premultiplied = ks_tiff_last_sample(tiff) == EXTRASAMPLE_ASSOCALPHA;
    for (int field = 0; field < KS_FIELDS; field++) {
        const ks_blob value = get(tiff, kinds[field]);
        if (value.size)
            KS_TRY(ks_tags_keep(tags, (ks_field)field, value.bytes, value.size));
    }
    return KS_OK;
}

bool ks_tiff_set_tags(TIFF *tiff, const ks_tags *tags)
{
    for (int field = 0; field < KS_FIELDS; field++)
        if (tags->fields[field].size && !set(tiff, kinds[field], tags->fields[field]))
            return false;
    return !ks_tags_have_resolution(tags) || set_resolution(tiff, tags);
}

bool ks_tiff_set_lut(TIFF *tiff, const uint8_t lut[3 * KS_LUT_SIZE], bool as_palette)
{
    uint16_t map[3][KS_LUT_SIZE];
    for (int i = 0; i < 3 * KS_LUT_SIZE; i++)
        map[i / KS_LUT_SIZE][i % KS_LUT_SIZE] = lut[i] * 257;
    if (!as_palette)
        return set(tiff, (tag_kind){KS_TIFF_LUT, TIFF_SHORT}, (ks_blob){(char *)map, sizeof map});
    return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE) &&
           TIFFSetField(tiff, TIFFTAG_COLORMAP, map[0], map[1], map[2]);
}

bool ks_tiff_get_nodata(TIFF *tiff, double *nodata)
{
    const ks_blob stored = get(tiff, nodata_kind);
    return stored.size && ks_parse_gdal_number(stored.bytes, stored.size, nodata);
}

bool ks_tiff_set_nodata(TIFF *tiff, double nodata)
{
    char text[32] = "nan";
    if (!isnan(nodata))
        ks_format(text, sizeof text, "%.17g", nodata);
    return set(tiff, nodata_kind, (ks_blob){text, strlen(text)});
}
