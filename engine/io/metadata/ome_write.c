/* Writes OME-XML. Where the source is OME too, what it says of the instrument and the acquisition
 * is copied, and only how the pixels are stored is said anew. */
#include "io/metadata/imagej.h"
#include "io/metadata/xml.h"

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

typedef struct writing {
    const ks_description *file;
    const ks_metadata *metadata;
    const ks_plan *plan;
    ks_builder text;
    const ks_xml *root, *image, *pixels; /* the source's, or NULL */
    ks_axes axes;                        /* of the pages, as DimensionOrder has them */
} writing;

static void find_source(writing *state)
{
    const ks_tags *tags = state->file->tags;
    const ks_plan *plan = state->plan;
    const char *given = tags->fields[KS_DESCRIPTION].bytes;
    if (!ks_is_ome(given))
        return;
    const bool is_part =
        plan->bands < plan->all_bands || plan->times * plan->slices < plan->all_planes;
    const ks_xml *root =
        is_part ? NULL : ks_xml_parse(state->text.arena, given, &(const char *){NULL});
    const ks_xml *image = ks_xml_child(root, "Image");
    for (int i = 0; i < tags->series.index; i++)
        image = ks_xml_next(image);
    const ks_xml *pixels = ks_xml_child(image, "Pixels");
    if (pixels && strcmp(pixels->name, "Pixels") == 0 && ks_xml_value(pixels, "Type")) {
        state->root = root;
        state->image = image;
        state->pixels = pixels;
    } else {
        ks_note_lost(state->file->lost, "OME description of the acquisition");
    }
}

static void order_axes(writing *state)
{
    const ks_plan *plan = state->plan;
    const int sizes[] = {ks_max(plan->times, 1), plan->slices, plan->bands / plan->page_bands};
    const char *given = ks_xml_value(state->pixels, "DimensionOrder");
    char order[2 * KS_AXES] = "";
    if (given && strlen(given) == KS_AXES)
        snprintf(order, sizeof order, "%c%c%cTZC", given[4], given[3], given[2]);
    else
        snprintf(order, sizeof order, "%sTZC", plan->axes);
    for (const char *name = order; *name; name++) {
        const char *known = strchr("TZC", *name);
        if (known && !strchr(state->axes.names, *name))
            ks_axes_add(&state->axes, *name, sizes[*name == 'T' ? 0 : *name == 'Z' ? 1 : 2]);
    }
}

/* OME lists its units, and the usual ones need not be said. */
static void add_quantity(writing *state, const char *attribute, ks_axis axis, double value,
                         bool unit_needed)
{
    const char *symbol = ks_unit_symbol(axis, state->metadata->rulers[axis].unit);
    if (!symbol || value == 0)
        return;
    char key[32];
    snprintf(key, sizeof key, "%sUnit", attribute);
    ks_xml_append_number(&state->text, attribute, value);
    if (unit_needed || strcmp(symbol, axis == KS_AXIS_T ? "s" : "µm") != 0)
        ks_xml_append_value(&state->text, key, symbol);
}

static bool has_units(const writing *state)
{
    const char *schema = ks_xml_value(state->root, "xmlns");
    return !schema || strstr(schema, "/2015-") || strstr(schema, "/2016-");
}

static void add_spacing(writing *state)
{
    bool lost = false;
    for (int axis = KS_AXIS_X; axis >= 0; axis--) {
        const ks_ruler *ruler = &state->metadata->rulers[axis];
        char key[24];
        ks_ome_key(key, "PhysicalSize", KS_AXIS_LETTERS[axis], "");
        if (axis != KS_AXIS_C)
            add_quantity(state, axis == KS_AXIS_T ? "TimeIncrement" : key, (ks_axis)axis,
                         ruler->spacing, has_units(state));
        lost |= ruler->spacing > 0 && ruler->spacing != 1 &&
                !ks_unit_symbol((ks_axis)axis, ruler->unit);
    }
    if (lost)
        ks_note_lost(state->file->lost, "spacing, in a unit that OME lacks");
}

static void add_channels(writing *state)
{
    ks_builder *text = &state->text;
    const ks_xml *given =
        state->file->tags->own_bands ? ks_xml_child(state->pixels, "Channel") : NULL;
    const int samples = state->plan->page_bands;
    for (int i = 0; i < state->plan->bands / samples; i++, given = ks_xml_next(given)) {
        if (given) {
            ks_xml_append(text, given);
            continue;
        }
        ks_append_format(text, "<Channel ID=\"Channel:%d:%d\" SamplesPerPixel=\"%d\"",
                         state->file->tags->series.index, i, samples);
        const ks_band_info *band =
            samples == 1 && state->metadata->bands ? &state->metadata->bands[i] : NULL;
        const uint32_t rgb = band ? ks_load_big(band->colour, 3) : 0;
        ks_xml_append_value(text, "Name", band ? band->name : NULL);
        if (rgb)
            ks_xml_append_number(text, "Color", (int32_t)(rgb << 8 | UINT8_MAX));
        ks_append_text(text, "/>");
    }
}

static int page_of(const writing *state, int time, int slice, int channel)
{
    const ks_plan *plan = state->plan;
    const ks_axes usual = {"TZC", {ks_max(plan->times, 1), plan->slices, plan->bands}};
    const ks_axes *order = plan->page_order.names[0] ? &plan->page_order : &usual;
    return ks_axes_index(order, time, slice, channel * plan->page_bands) / plan->page_bands;
}

static void add_places(writing *state)
{
    const int slices = state->plan->slices;
    const int channels = (int)ks_axes_count(&state->axes, "C");
    const int count = (int)ks_axes_count(&state->axes, "TZC");
    bool in_order = true;
    for (int pass = 0; pass < 2 - in_order; pass++) {
        for (int i = 0; i < count; i++) {
            const int time = i / channels / slices;
            const int slice = i / channels % slices;
            const int page = page_of(state, time, slice, i % channels);
            in_order &= page == ks_axes_index(&state->axes, time, slice, i % channels);
            if (pass == 1)
                ks_append_format(&state->text,
                                 "<TiffData IFD=\"%d\" FirstT=\"%d\" FirstZ=\"%d\" FirstC=\"%d\" "
                                 "PlaneCount=\"1\"/>",
                                 page, time, slice, i % channels);
        }
    }
    if (in_order)
        ks_append_format(&state->text, "<TiffData IFD=\"0\" PlaneCount=\"%d\"/>", count);
}

static void add_position(writing *state, ks_axis axis)
{
    char key[24];
    add_quantity(state, ks_ome_key(key, "Position", KS_AXIS_LETTERS[axis], ""), axis,
                 state->metadata->rulers[axis].position, has_units(state));
}

static void add_planes(writing *state)
{
    ks_builder *text = &state->text;
    const ks_tags *tags = state->file->tags;
    const ks_ruler *rulers = state->metadata->rulers;
    const bool same_planes = tags->own_bands &&
                             ks_xml_number(state->pixels, "SizeT", 1) == state->plan->times &&
                             ks_xml_number(state->pixels, "SizeZ", 1) == state->plan->slices;
    const ks_xml *plane = same_planes ? ks_xml_child(state->pixels, "Plane") : NULL;
    if (!plane && (rulers[KS_AXIS_X].position != 0 || rulers[KS_AXIS_Y].position != 0 ||
                   rulers[KS_AXIS_Z].position != 0)) {
        ks_append_text(text, "<Plane TheZ=\"0\" TheT=\"0\" TheC=\"0\"");
        add_position(state, KS_AXIS_X);
        add_position(state, KS_AXIS_Y);
        add_position(state, KS_AXIS_Z);
        ks_append_text(text, "/>");
    }
    for (; plane; plane = ks_xml_next(plane)) {
        ks_append_text(text, "<Plane");
        ks_xml_append_attributes(
            text, plane, tags->own_grid ? "" : "PositionX PositionXUnit PositionY PositionYUnit");
        if (!tags->own_grid) {
            add_position(state, KS_AXIS_X);
            add_position(state, KS_AXIS_Y);
        }
        ks_append_text(text, "/>");
    }
}

static void add_pixels(writing *state)
{
    ks_builder *text = &state->text;
    const ks_plan *plan = state->plan;
    const ks_shape page = state->file->page;
    const char *id = ks_xml_value(state->pixels, "ID");
    const char *order = state->axes.names;
    ks_append_text(text, "<Pixels");
    ks_xml_append_value(text, "ID", id ? id : "Pixels:0");
    ks_append_format(text,
                     " DimensionOrder=\"XY%c%c%c\" Type=\"%s\" SizeX=\"%d\" SizeY=\"%d\" "
                     "SizeZ=\"%d\" SizeC=\"%d\" SizeT=\"%d\"",
                     order[2], order[1], order[0],
                     page.type == KS_F32   ? "float"
                     : page.type == KS_F64 ? "double"
                                           : ks_type_name(page.type),
                     page.width, page.height, plan->slices, plan->bands, ks_max(plan->times, 1));
    if (plan->page_bands > 1 && has_units(state))
        ks_xml_append_value(text, "Interleaved", "true");
    add_spacing(state);
    ks_append_text(text, ">");
    add_channels(state);
    add_places(state);
    add_planes(state);
    ks_append_text(text, "</Pixels>");
}

static void add_image(writing *state)
{
    ks_builder *text = &state->text;
    ks_append_text(text, "<Image");
    if (state->image) {
        ks_xml_append_attributes(text, state->image, "");
        ks_append_text(text, ">");
    } else {
        ks_xml_append_value(text, "ID", "Image:0");
        ks_xml_append_value(text, "Name", state->metadata->name);
        ks_append_text(text, state->metadata->info ? "><Description>" : ">");
        ks_xml_append_escaped(text, state->metadata->info);
        ks_append_text(text, state->metadata->info ? "</Description>" : "");
        add_pixels(state);
    }
    for (const ks_xml *child = state->image ? state->image->first : NULL; child;
         child = child->next) {
        if (child == state->pixels)
            add_pixels(state);
        else if (state->file->tags->own_grid || !ks_xml_is(child, "ROIRef"))
            ks_xml_append(text, child);
    }
    ks_append_text(text, "</Image>");
}

/* Plates and the like would refer to the images that are left behind. */
static bool still_holds(const writing *state, const ks_xml *element)
{
    static const char *const groups[] = {"Project", "Dataset", "Folder", "Plate", "Screen"};
    for (int i = 0; state->metadata->series > 1 && i < KS_COUNT(groups); i++)
        if (ks_xml_is(element, groups[i]))
            return false;
    return !ks_xml_is(element, "Image") &&
           (state->file->tags->own_grid || !ks_xml_is(element, "ROI"));
}

static bool has_own_labels(const ks_description *file)
{
    const ks_metadata *metadata = &file->tags->metadata;
    for (int band = 0; band < file->plan->bands; band++)
        if (ks_label_of(file->tags, file->plan, 0, band) &&
            !(metadata->bands && metadata->bands[band].name))
            return true;
    return false;
}

void ks_ome_write(const ks_description *file, ks_blob fields[KS_FIELDS])
{
    writing state = {file, &file->tags->metadata, file->plan, {file->arena}};
    ks_builder *text = &state.text;
    find_source(&state);
    order_axes(&state);
    ks_append_text(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME");
    if (state.root)
        ks_xml_append_attributes(text, state.root, "UUID");
    else
        ks_append_text(text, " xmlns=\"" SCHEMA "\""
                             " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\""
                             " xsi:schemaLocation=\"" SCHEMA " " SCHEMA "/ome.xsd\"");
    ks_append_text(text, ">");
    if (!state.root)
        add_image(&state);
    for (const ks_xml *child = state.root ? state.root->first : NULL; child; child = child->next) {
        if (child == state.image)
            add_image(&state);
        else if (still_holds(&state, child))
            ks_xml_append(text, child);
    }
    ks_append_text(text, "</OME>");
    fields[KS_DESCRIPTION] = text->made;
    if (ks_imagej_find(file->tags, KS_IMAGEJ_OVERLAY).count)
        ks_note_lost(file->lost, "overlay");
    if (has_own_labels(file))
        ks_note_lost(file->lost, "labels");
    if (ks_has_calibration(state.metadata))
        ks_note_lost(file->lost, "calibration of values");
    if (!file->tags->own_grid && ks_xml_child(state.image, "ROIRef"))
        ks_note_lost(file->lost, "regions of interest");
}
