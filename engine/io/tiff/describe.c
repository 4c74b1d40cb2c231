#include "io/tiff/describe.h"
#include "io/metadata/conventions.h"
#include "io/polarity.h"

/* ImageJ's is in the unit that its description names. */
static void choose_resolution(const ks_row_writer *writer, ks_tags *tags)
{
    const bool of_imagej = writer->plan.convention == KS_CONVENTION_IMAGEJ;
    if (!of_imagej && ks_tags_have_resolution(tags) &&
        tags->metadata.convention != KS_CONVENTION_IMAGEJ)
        return;
    for (int i = 0; i < 2; i++) {
        const ks_axis axis = i ? KS_AXIS_Y : KS_AXIS_X;
        const ks_ruler *ruler = &tags->metadata.rulers[axis];
        const double spacing =
            ruler->spacing * (of_imagej ? 1 : ks_unit_size(axis, ruler->unit) / KS_CENTIMETRE);
        if (spacing > 0 || !of_imagej) {
            tags->resolution[i] = spacing > 0 && 1 / spacing < UINT32_MAX ? 1 / spacing : 0;
            tags->unit = of_imagej ? 0 : KS_CENTIMETRE;
        }
    }
}

/* A lone image with a palette would be read as colour. */
static bool set_lut(TIFF *tiff, const ks_row_writer *writer)
{
    const ks_metadata *metadata = &writer->tags.metadata;
    const bool as_palette = writer->shape.type == KS_U8 && writer->pages > 1;
    uint8_t lut[3 * KS_LUT_SIZE];
    return metadata->band_count != 1 || ks_is_min_white(metadata) ||
           !ks_band_lut(metadata->bands, lut) || ks_tiff_set_lut(tiff, lut, as_palette);
}

bool ks_tiff_set_description(TIFF *tiff, ks_row_writer *writer, bool first, bool end_to_end)
{
    const ks_plan *plan = &writer->plan;
    ks_builder unsaid = {&writer->arena};
    const ks_description file = {&writer->tags,
                                 plan,
                                 writer->shape,
                                 &writer->arena,
                                 first ? &writer->lost : &unsaid,
                                 writer->calibrates,
                                 end_to_end};
    ks_tags stored = writer->tags;
    for (int field = KS_GDAL_METADATA; field <= KS_IMAGEJ_ITEMS; field++)
        stored.fields[field] = (ks_blob){0};
    if (plan->convention == KS_CONVENTION_NONE)
        ks_gdal_write(&file, stored.fields);
    else if (first)
        (plan->convention == KS_CONVENTION_OME ? ks_ome_write : ks_imagej_write)(&file,
                                                                                 stored.fields);
    if (first && plan->convention == KS_CONVENTION_NONE && plan->slices > 1)
        ks_note_lost(file.lost, "axis Z");
    choose_resolution(writer, &stored);
    const int note_tag = plan->convention ? TIFFTAG_DOCUMENTNAME : TIFFTAG_IMAGEDESCRIPTION;
    return !writer->arena.failed && ks_tiff_set_tags(tiff, &stored) &&
           (!end_to_end || set_lut(tiff, writer)) &&
           (!*stored.note || TIFFSetField(tiff, note_tag, stored.note));
}
