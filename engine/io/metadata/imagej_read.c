#include "io/metadata/imagej.h"
#include "io/metadata/xml.h"

#include <stdlib.h>

const char *ks_imagej_value(const ks_tags *tags, const char *key)
{
    char opening[32];
    const int length = snprintf(opening, sizeof opening, "\n%s=", key);
    const char *description = tags->fields[KS_DESCRIPTION].bytes;
    const char *found = ks_is_imagej(description) ? strstr(description, opening) : NULL;
    return found ? found + length : NULL;
}

static double number(const ks_tags *tags, const char *key, double otherwise)
{
    return ks_number_or(ks_imagej_value(tags, key), otherwise);
}

/* With Java's escapes, as in \u00B5m. */
static const char *text(ks_tags *tags, const char *key, const char *otherwise)
{
    const char *value = ks_imagej_value(tags, key);
    ks_builder plain = {&tags->arena};
    while (value && !strchr("\r\n", *value)) {
        uint32_t character = ks_take_character(&value);
        if (character == '\\' && *value == 'u' &&
            strspn(value + 1, "0123456789abcdefABCDEF") >= 4) {
            character = strtoul((char[]){value[1], value[2], value[3], value[4], '\0'}, NULL, 16);
            value += 5;
        } else if (character == '\\' && *value == '\\') {
            value++;
        }
        ks_append_character(&plain, character);
    }
    return plain.made.size ? plain.made.bytes : otherwise;
}

static uint32_t load(const ks_imagej_items *items, const void *bytes, int size)
{
    return items->big_endian ? ks_load_big(bytes, size) : ks_load_little(bytes, size);
}

ks_imagej_items ks_imagej_find(const ks_tags *tags, uint32_t kind)
{
    const ks_blob all = tags->fields[KS_IMAGEJ_ITEMS];
    const uint32_t *sizes = (const uint32_t *)tags->fields[KS_IMAGEJ_SIZES].bytes;
    size_t left = tags->fields[KS_IMAGEJ_SIZES].size / sizeof *sizes;
    uint64_t total = 0;
    for (size_t i = 0; i < left; i++)
        total += sizes[i];
    if (left-- == 0 || sizes[0] < 4 || total > all.size)
        return (ks_imagej_items){0};
    ks_imagej_items items = {0, *all.bytes == 'I', sizes + 1, (uint8_t *)all.bytes + sizes[0]};
    const bool is_signed = load(&items, all.bytes, 4) == KS_IMAGEJ_SIGNATURE;
    for (size_t at = 4; is_signed && at + 8 <= sizes[0]; at += 8) {
        const uint32_t count = load(&items, all.bytes + at + 4, 4);
        if (count > left)
            break;
        left -= count;
        items.count = (int)count;
        if (load(&items, all.bytes + at, 4) == kind)
            return items;
        while (items.count > 0)
            ks_imagej_take(&items);
    }
    return (ks_imagej_items){0};
}

ks_blob ks_imagej_take(ks_imagej_items *items)
{
    if (items->count == 0)
        return (ks_blob){0};
    const ks_blob item = {(char *)items->bytes, *items->sizes++};
    items->bytes += item.size;
    items->count--;
    return item;
}

/* From UTF-16. */
const char *ks_imagej_take_text(ks_arena *arena, ks_imagej_items *items)
{
    const ks_blob item = ks_imagej_take(items);
    ks_builder plain = {arena};
    for (size_t at = 0; at + 2 <= item.size; at += 2) {
        uint32_t character = load(items, item.bytes + at, 2);
        const uint32_t low = at + 4 <= item.size ? load(items, item.bytes + at + 2, 2) : 0;
        if (character >> 10 == 0x36 && low >> 10 == 0x37) {
            character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
            at += 2;
        }
        ks_append_character(&plain, character);
    }
    return plain.made.bytes;
}

static ks_status read_axes(ks_reader *reader, ks_tags *tags)
{
    double sizes[] = {number(tags, "frames", 1), number(tags, "slices", 1),
                      number(tags, "channels", 1)};
    if (sizes[KS_AXIS_C] == reader->page.shape.channels &&
        sizes[KS_AXIS_T] * sizes[KS_AXIS_Z] == reader->pages)
        sizes[KS_AXIS_C] = 1; /* Bio-Formats counts a pixel's samples */
    if (sizes[0] == 1 && sizes[1] == 1 && sizes[2] == 1)
        return KS_OK;
    if (floor(sizes[0]) * floor(sizes[1]) * floor(sizes[2]) != reader->pages ||
        fmin(sizes[0], fmin(sizes[1], sizes[2])) < 1)
        return ks_reader_fail(reader, KS_ERROR_FORMAT,
                              "its ImageJ description has %.10g frames, %.10g slices and %.10g "
                              "channels, but it has %d pages",
                              sizes[0], sizes[1], sizes[2], reader->pages);
    const char *order = text(tags, "order", "");
    if (strlen(order) != 3 || !strchr(order, 'c') || !strchr(order, 'z') || !strchr(order, 't'))
        order = "czt";
    ks_axes axes = {0};
    for (int i = 2; i >= 0; i--) {
        const ks_axis axis = order[i] == 't' ? KS_AXIS_T : order[i] == 'z' ? KS_AXIS_Z : KS_AXIS_C;
        ks_axes_add_long(&axes, KS_AXIS_LETTERS[axis], (int)sizes[axis]);
    }
    ks_series_set_axes(reader, axes, tags);
    tags->metadata.axes_declared = true;
    return KS_OK;
}

/* An origin is the pixel at which the coordinate is 0. */
static ks_ruler ruler_of(double spacing, double origin, const char *unit)
{
    return ks_ruler_of(spacing, origin == 0 ? 0 : -origin * (spacing > 0 ? spacing : 1), unit);
}

static void read_rulers(ks_tags *tags)
{
    ks_ruler *rulers = tags->metadata.rulers;
    const char *named = tags->unit == KS_INCH ? "inch" : tags->unit > 0 ? "cm" : NULL;
    const char *unit = text(tags, "unit", named);
    const bool converted = tags->unit == KS_CENTIMETRE && strcmp(unit, "um") == 0;
    const bool is_one = tags->resolution[0] == 1 && tags->resolution[1] == 1;
    const bool measured = ks_tags_have_resolution(tags) && (unit || !is_one);
    const double scale = converted ? 1e4 : 1;
    rulers[KS_AXIS_X] =
        ruler_of(measured ? scale / tags->resolution[0] : 0, number(tags, "xorigin", 0), unit);
    rulers[KS_AXIS_Y] = ruler_of(measured ? scale / tags->resolution[1] : 0,
                                 number(tags, "yorigin", 0), text(tags, "yunit", unit));
    const bool has_depth = ks_imagej_value(tags, "unit") && ks_imagej_value(tags, "slices");
    rulers[KS_AXIS_Z] = ruler_of(fabs(number(tags, "spacing", has_depth)),
                                 number(tags, "zorigin", 0), text(tags, "zunit", unit));
    rulers[KS_AXIS_T] = ks_ruler_of(number(tags, "finterval", 0), 0, text(tags, "tunit", "sec"));
}

/* ImageJ applies it only to integers of 8 and 16 bits, and only with a unit. */
static void read_calibration(ks_tags *tags, ks_type type, ks_band_info *bands)
{
    const char *unit = text(tags, "vunit", NULL);
    const double function = number(tags, "cf", -1);
    ks_curve curve = {function >= 0 && function < 100 ? (int)function : -1};
    for (; curve.count < KS_COUNT(curve.coefficients); curve.count++) {
        const double value = number(tags, (char[]){'c', (char)('0' + curve.count), '\0'}, NAN);
        if (isnan(value))
            break;
        curve.coefficients[curve.count] = value;
    }
    const bool applies = curve.function >= 0 && ks_type_size(type) <= 2;
    if (applies && curve.function > 0)
        tags->metadata.curve = curve;
    for (int i = 0; i < tags->metadata.band_count; i++) {
        bands[i].unit = unit;
        if (applies && curve.function == 0 && curve.count >= 2) {
            bands[i].scale = curve.coefficients[1];
            bands[i].offset = curve.coefficients[0] + bands[i].scale * ks_imagej_bias(type);
        }
    }
}

static double load_real(const ks_imagej_items *items, const char *bytes)
{
    double value;
    memcpy(&value, bytes, sizeof value);
    if (items->big_endian != KS_BIG_ENDIAN)
        ks_samples_swap_bytes(&value, 1, sizeof value);
    return isfinite(value) ? value : 0;
}

static void read_display(ks_tags *tags, ks_type type, ks_band_info *bands)
{
    ks_imagej_items luts = ks_imagej_find(tags, KS_IMAGEJ_LUTS);
    ks_imagej_items listed = ks_imagej_find(tags, KS_IMAGEJ_RANGES);
    const ks_blob ranges = ks_imagej_take(&listed);
    const double common[] = {number(tags, "min", 0), number(tags, "max", 0)};
    for (int i = 0; i < tags->metadata.band_count; i++) {
        const ks_blob lut = ks_imagej_take(&luts);
        if (lut.size == 3 * KS_LUT_SIZE)
            ks_band_set_lut(&bands[i], (const uint8_t *)lut.bytes);
        for (size_t end = 0; end < 2; end++) {
            const size_t at = (2 * (size_t)i + end) * sizeof(double);
            const bool is_listed = ranges.size >= 2 * sizeof(double) * (i + 1);
            bands[i].range[end] =
                (is_listed ? load_real(&listed, ranges.bytes + at) : common[end]) -
                ks_imagej_bias(type);
        }
    }
}

/* A channel whose images all have one label is named by it. */
static void read_labels(ks_reader *reader, ks_tags *tags, ks_band_info *bands)
{
    ks_imagej_items items = ks_imagej_find(tags, KS_IMAGEJ_LABELS);
    const int count = reader->pages;
    const char **stored =
        items.count ? ks_arena_alloc(&tags->arena, 2 * (size_t)count, sizeof *stored) : NULL;
    if (!stored)
        return;
    for (int i = 0; i < count; i++)
        stored[i] = ks_imagej_take_text(&tags->arena, &items);
    const ks_axes *order = &tags->series.order;
    const int samples = reader->page.shape.channels;
    const int channels = tags->metadata.band_count / samples;
    const int slices = (int)ks_axes_count(order, "Z");
    const char **labels = stored + count;
    for (int i = 0; i < count; i++) {
        const int plane = i / channels;
        const int index =
            ks_axes_index(order, plane / slices, plane % slices, i % channels * samples);
        labels[i] = stored[index / samples];
    }
    tags->metadata.labels = labels;
    tags->metadata.label_count = count;
    for (int band = 0; samples == 1 && channels > 1 && band < channels; band++) {
        bands[band].name = labels[band];
        for (int i = band; i < count && bands[band].name; i += channels)
            if (!labels[i] || strcmp(labels[i], labels[band]) != 0)
                bands[band].name = NULL;
    }
}

ks_status ks_imagej_read(ks_reader *reader, ks_tags *tags)
{
    tags->metadata.convention = KS_CONVENTION_IMAGEJ;
    read_rulers(tags);
    KS_TRY(read_axes(reader, tags));
    ks_band_info *bands = ks_tags_bands(tags);
    if (!bands)
        return KS_ERROR_MEMORY;
    read_calibration(tags, reader->page.shape.type, bands);
    read_display(tags, reader->page.shape.type, bands);
    read_labels(reader, tags, bands);
    ks_imagej_items info = ks_imagej_find(tags, KS_IMAGEJ_INFO);
    tags->metadata.info = ks_imagej_take_text(&tags->arena, &info);
    return KS_OK;
}
