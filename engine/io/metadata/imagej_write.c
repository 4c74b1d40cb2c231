#include "io/metadata/imagej.h"

enum {
    MAX_KINDS = 7
};

typedef struct item_list {
    ks_builder bytes, sizes;
    uint32_t header[1 + 2 * MAX_KINDS];
    int kinds;
    size_t start; /* of the item being added */
} item_list;

static void append_unit(ks_builder *text, uint32_t unit)
{
    ks_append(text, &(uint16_t){(uint16_t)unit}, sizeof(uint16_t));
}

static void append_utf16(ks_builder *bytes, const char *text)
{
    while (text && *text) {
        const uint32_t character = ks_take_character(&text);
        if (character >= 0x10000)
            append_unit(bytes, 0xd800 | (character - 0x10000) >> 10);
        append_unit(bytes, character >= 0x10000 ? 0xdc00 | (character & 0x3ff) : character);
    }
}

static void end_item(item_list *list, uint32_t kind)
{
    if (list->kinds == 0 || list->header[2 * list->kinds - 1] != kind)
        list->header[2 * ++list->kinds - 1] = kind;
    list->header[2 * list->kinds]++;
    ks_append(&list->sizes, &(uint32_t){list->bytes.made.size - list->start}, sizeof(uint32_t));
    list->start = list->bytes.made.size;
}

static const char *label_of(const ks_tags *tags, const ks_plan *plan, int page)
{
    const int channels = plan->bands / plan->page_bands;
    const int band = page % channels * plan->page_bands;
    const char *label = ks_label_of(tags, plan, page / channels, band);
    return label || !tags->metadata.bands || plan->page_bands > 1 ? label
                                                                  : tags->metadata.bands[band].name;
}

static void add_labels(item_list *list, const ks_tags *tags, const ks_plan *plan)
{
    bool any = false;
    for (int page = 0; page < ks_plan_pages(plan); page++)
        any |= label_of(tags, plan, page) != NULL;
    for (int page = 0; any && page < ks_plan_pages(plan); page++) {
        append_utf16(&list->bytes, label_of(tags, plan, page));
        end_item(list, KS_IMAGEJ_LABELS);
    }
}

static bool has_colour(const ks_band_info *band)
{
    return band->lut || band->colour[0] || band->colour[1] || band->colour[2];
}

bool ks_band_lut(const ks_band_info *band, uint8_t lut[3 * KS_LUT_SIZE])
{
    for (int i = 0; i < 3 * KS_LUT_SIZE; i++) {
        const int full = has_colour(band) ? band->colour[i / KS_LUT_SIZE] : UINT8_MAX;
        lut[i] = band->lut ? band->lut[i] : i % KS_LUT_SIZE * full / UINT8_MAX;
    }
    return has_colour(band);
}

static bool is_coloured(const ks_metadata *metadata)
{
    for (int i = 0; i < metadata->band_count; i++)
        if (has_colour(&metadata->bands[i]))
            return true;
    return false;
}

static bool has_range(const ks_metadata *metadata)
{
    for (int i = 0; i < metadata->band_count; i++)
        if (metadata->bands[i].range[0] != metadata->bands[i].range[1])
            return true;
    return false;
}

static double range_end(const ks_description *file, int band, int end)
{
    const ks_band_info *info = &file->tags->metadata.bands[band];
    return file->calibrated ? info->offset + info->scale * info->range[end]
                            : info->range[end] + ks_imagej_bias(file->page.type);
}

static void add_display(item_list *list, const ks_description *file)
{
    const ks_metadata *metadata = &file->tags->metadata;
    if (metadata->band_count > 1 && has_range(metadata)) {
        for (int i = 0; i < 2 * metadata->band_count; i++)
            ks_append(&list->bytes, &(double){range_end(file, i / 2, i % 2)}, sizeof(double));
        end_item(list, KS_IMAGEJ_RANGES);
    }
    const int luts = is_coloured(metadata) && (metadata->band_count > 1 || !file->end_to_end)
                         ? metadata->band_count
                         : 0;
    for (int i = 0; i < luts; i++) {
        uint8_t lut[3 * KS_LUT_SIZE];
        ks_band_lut(&metadata->bands[i], lut);
        ks_append(&list->bytes, lut, sizeof lut);
        end_item(list, KS_IMAGEJ_LUTS);
    }
}

/* Selections are bytes in ImageJ's own order, and name the pages that they lie on. */
static void carry_items(item_list *list, const ks_description *file)
{
    const ks_tags *tags = file->tags;
    const bool in_place = tags->own_grid && ks_plan_pages(file->plan) == tags->pages;
    for (int i = 0; i < 2; i++) {
        const uint32_t kind = i ? KS_IMAGEJ_OVERLAY : KS_IMAGEJ_ROI;
        ks_imagej_items items = ks_imagej_find(tags, kind);
        if (items.count && !in_place)
            ks_note_lost(file->lost, i ? "overlay" : "selection");
        while (in_place && items.count) {
            const ks_blob item = ks_imagej_take(&items);
            ks_append(&list->bytes, item.bytes, item.size);
            end_item(list, kind);
        }
    }
    for (ks_imagej_items items = ks_imagej_find(tags, KS_IMAGEJ_PROPERTIES); items.count;) {
        append_utf16(&list->bytes, ks_imagej_take_text(list->bytes.arena, &items));
        end_item(list, KS_IMAGEJ_PROPERTIES);
    }
}

static void write_items(const ks_description *file, ks_blob fields[KS_FIELDS])
{
    item_list list = {{file->arena}, {file->arena}, {KS_IMAGEJ_SIGNATURE}};
    if (file->tags->metadata.info) {
        append_utf16(&list.bytes, file->tags->metadata.info);
        end_item(&list, KS_IMAGEJ_INFO);
    }
    add_labels(&list, file->tags, file->plan);
    if (file->plan->page_bands == 1)
        add_display(&list, file);
    carry_items(&list, file);
    if (list.kinds == 0)
        return;
    const uint32_t header_size = sizeof *list.header * (1 + 2 * list.kinds);
    ks_builder bytes = {file->arena};
    ks_builder sizes = {file->arena};
    ks_append(&bytes, list.header, header_size);
    ks_append(&bytes, list.bytes.made.bytes, list.bytes.made.size);
    ks_append(&sizes, &header_size, sizeof header_size);
    ks_append(&sizes, list.sizes.made.bytes, list.sizes.made.size);
    fields[KS_IMAGEJ_ITEMS] = bytes.made;
    fields[KS_IMAGEJ_SIZES] = sizes.made;
}

static void add_number(ks_builder *text, const char *key, double number)
{
    ks_append_format(text, "%s=", key);
    ks_append_number(text, number);
    ks_append_text(text, "\n");
}

static void add_text(ks_builder *text, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    ks_append_format(text, "%s=", key);
    while (*value) {
        const uint32_t character = ks_take_character(&value);
        if (character >= ' ' && character <= '~' && !strchr("\\=", (int)character))
            ks_append_character(text, character);
        else
            ks_append_format(text, "\\u%04X", character < 0x10000 ? character : 0xfffd);
    }
    ks_append_text(text, "\n");
}

static bool carry_line(ks_builder *text, const ks_tags *tags, const char *key)
{
    const char *value = ks_imagej_value(tags, key);
    if (value)
        ks_append_format(text, "%s=%.*s\n", key, ks_min((int)strcspn(value, "\r\n"), 64), value);
    return value;
}

/* With images=, ImageJ takes the pages to lie end to end. */
static void add_axes(ks_builder *text, const ks_description *file)
{
    static const char *const keys[] = {"channels", "slices", "frames"};
    const ks_plan *plan = file->plan;
    const int sizes[] = {plan->bands / plan->page_bands, plan->slices, plan->times};
    if (file->end_to_end && ks_plan_pages(plan) > 1)
        add_number(text, "images", ks_plan_pages(plan));
    int count = 0;
    for (int i = 0; i < KS_COUNT(keys) && plan->times; i++)
        if (sizes[i] > 1 && ++count)
            add_number(text, keys[i], sizes[i]);
    if (count > 0 && !carry_line(text, file->tags, "hyperstack") && count > 1)
        add_text(text, "hyperstack", "true");
    if (count > 0 && !carry_line(text, file->tags, "mode") && sizes[0] > 1)
        add_text(text, "mode", is_coloured(&file->tags->metadata) ? "composite" : "grayscale");
}

/* In ImageJ's own spelling, unless it is ImageJ's already. */
static const char *unit_of(const ks_metadata *metadata, ks_axis axis)
{
    const char *unit = metadata->rulers[axis].unit;
    if (metadata->convention != KS_CONVENTION_IMAGEJ && strcmp(unit, "µm") == 0)
        return "micron";
    return axis == KS_AXIS_T && strcmp(unit, "s") == 0 ? "sec" : unit;
}

static void add_rulers(ks_builder *text, const ks_tags *tags)
{
    static const char *const origins[] = {
        [KS_AXIS_Z] = "zorigin", [KS_AXIS_Y] = "yorigin", [KS_AXIS_X] = "xorigin"};
    const ks_metadata *metadata = &tags->metadata;
    const ks_ruler *rulers = metadata->rulers;
    const char *unit = unit_of(metadata, KS_AXIS_X);
    if (!*unit && rulers[KS_AXIS_Z].unit[0])
        unit = "pixel";
    add_text(text, "unit", unit);
    if (strcmp(unit_of(metadata, KS_AXIS_Y), unit) != 0)
        add_text(text, "yunit", unit_of(metadata, KS_AXIS_Y));
    if (strcmp(unit_of(metadata, KS_AXIS_Z), unit) != 0)
        add_text(text, "zunit", unit_of(metadata, KS_AXIS_Z));
    if (rulers[KS_AXIS_Z].spacing > 0)
        add_number(text, "spacing", rulers[KS_AXIS_Z].spacing);
    if (rulers[KS_AXIS_T].spacing > 0)
        add_number(text, "finterval", rulers[KS_AXIS_T].spacing);
    if (strcmp(unit_of(metadata, KS_AXIS_T), "sec") != 0 || ks_imagej_value(tags, "tunit"))
        add_text(text, "tunit", unit_of(metadata, KS_AXIS_T));
    for (int axis = KS_AXIS_X; axis >= 0; axis--) {
        const ks_ruler *ruler = &rulers[axis];
        if (origins[axis] && ruler->position != 0)
            add_number(text, origins[axis],
                       -ruler->position / (ruler->spacing > 0 ? ruler->spacing : 1));
    }
}

bool ks_has_one_line(const ks_metadata *metadata)
{
    const ks_band_info *bands = metadata->bands;
    for (int i = 1; i < metadata->band_count; i++)
        if (bands[i].scale != bands->scale || bands[i].offset != bands->offset)
            return false;
    return metadata->band_count > 0 && bands->scale != 0;
}

static void add_calibration(ks_builder *text, const ks_description *file)
{
    const ks_metadata *metadata = &file->tags->metadata;
    const ks_band_info *band = metadata->bands;
    const ks_type type = file->page.type;
    ks_curve curve = metadata->curve;
    if (ks_has_one_line(metadata))
        curve = (ks_curve){0, 2, {band->offset - band->scale * ks_imagej_bias(type), band->scale}};
    const bool same_bias = ks_imagej_bias(type) == ks_imagej_bias(file->tags->type);
    const bool applies = ks_type_size(type) <= 2 && (curve.function ? same_bias : curve.count > 0);
    if (applies) {
        add_number(text, "cf", curve.function);
        for (int i = 0; i < curve.count; i++)
            add_number(text, (char[]){'c', (char)('0' + i), '\0'}, curve.coefficients[i]);
        carry_line(text, file->tags, "zeroclip");
    }
    if (!applies && !file->calibrated && ks_has_calibration(metadata))
        ks_note_lost(file->lost, "calibration of values");
    else
        add_text(text, "vunit", band && band->unit ? band->unit : applies ? "Gray Value" : NULL);
}

void ks_imagej_write(const ks_description *file, ks_blob fields[KS_FIELDS])
{
    const ks_tags *tags = file->tags;
    const char *given = tags->fields[KS_DESCRIPTION].bytes;
    ks_builder text = {file->arena};
    if (ks_is_imagej(given))
        ks_append_format(&text, "%.*s\n", ks_min((int)strcspn(given, "\r\n"), 64), given);
    else
        add_text(&text, "ImageJ", "1.11a");
    add_axes(&text, file);
    add_rulers(&text, tags);
    add_calibration(&text, file);
    if (has_range(&tags->metadata) &&
        (tags->metadata.band_count == 1 || ks_imagej_value(tags, "max"))) {
        add_number(&text, "min", range_end(file, 0, 0));
        add_number(&text, "max", range_end(file, 0, 1));
    }
    carry_line(&text, tags, "fps");
    carry_line(&text, tags, "loop");
    carry_line(&text, tags, "inverty");
    fields[KS_DESCRIPTION] = text.made;
    write_items(file, fields);
}
