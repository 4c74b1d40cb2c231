#include "io/plan.h"
#include "io/polarity.h"
#include "io/stack/stack.h"

#include <kasane/wavelet.h>

#include <string.h>

enum {
    PROFILE_HEADER = 128,
    COLOUR_SPACE_AT = 16, /* in that header */
};

bool ks_names_ome(const char *path)
{
    return ks_has_suffix(path, ".ome.tif") || ks_has_suffix(path, ".ome.tiff");
}

static bool has_names(const ks_metadata *metadata)
{
    for (int i = 0; i < metadata->band_count; i++)
        if (metadata->bands[i].name)
            return true;
    return false;
}

bool ks_has_calibration(const ks_metadata *metadata)
{
    for (int i = 0; i < metadata->band_count; i++) {
        const ks_band_info *band = &metadata->bands[i];
        if (band->scale != 0 && (band->scale != 1 || band->offset != 0))
            return true;
    }
    return metadata->curve.function > 0;
}

/* Beyond a resolution, which is no more than a size to print at. */
static bool has_spacing(const ks_tags *tags)
{
    const bool printed =
        tags->metadata.convention == KS_CONVENTION_NONE && ks_tags_have_resolution(tags);
    for (int axis = 0; axis < (printed ? KS_AXIS_C : KS_AXES); axis++)
        if (tags->metadata.rulers[axis].spacing > 0)
            return true;
    return false;
}

static bool has_bands_first(const ks_metadata *metadata)
{
    const char *bands = strchr(metadata->axes, 'C');
    return bands && strchr(bands, 'Y');
}

/* Beyond min-is-white, which any page can say. */
static bool describes_bands(const ks_metadata *metadata)
{
    if (!ks_is_min_white(metadata))
        return metadata->bands;
    const ks_band_info *first = metadata->bands;
    return has_names(metadata) || ks_has_calibration(metadata) || first->unit ||
           first->range[0] != first->range[1];
}

/* What plain pages cannot say is said in ImageJ's way, which tifffile and Bio-Formats read too. */
static ks_convention choose_convention(const char *path, ks_stack_shape shape, const ks_tags *tags)
{
    const ks_metadata *metadata = &tags->metadata;
    if (ks_names_ome(path))
        return KS_CONVENTION_OME;
    if (metadata->convention || metadata->georeferenced || metadata->has_nodata ||
        tags->fields[KS_GDAL_METADATA].size)
        return metadata->convention;
    /* The subbands of a stationary transform are not times. ImageJ would reorder their channels. */
    const bool is_wavelet = strncmp(tags->note, KS_DWT_NOTE, strlen(KS_DWT_NOTE)) == 0;
    const bool declared = (metadata->axes_declared || !metadata->format) && !is_wavelet;
    const bool has_axes = shape.slices > 1 || (declared && shape.times > 1) ||
                          (shape.bands > 1 && has_bands_first(metadata));
    return has_axes || has_spacing(tags) || describes_bands(metadata) || metadata->labels ||
                   metadata->info
               ? KS_CONVENTION_IMAGEJ
               : KS_CONVENTION_NONE;
}

static void plan_tiff(ks_plan *plan, const char *path, ks_stack_shape shape, const ks_tags *tags)
{
    plan->convention = choose_convention(path, shape, tags);
    const bool declared = ks_stack_is_colour(shape) || ks_stack_has_alpha(shape);
    const bool is_picture = declared && shape.bands <= KS_MAX_CHANNELS;
    if (plan->convention == KS_CONVENTION_NONE) {
        const bool singly = shape.planar || shape.bands > KS_MAX_CHANNELS;
        const bool like_rgba = shape.bands == 4 && ks_type_size(shape.type) == 1;
        plan->separate = tags->series.separate && shape.bands > 1 && singly && !declared &&
                         !like_rgba && /* which ImageJ takes to be interleaved */
                         tags->page_bands == shape.bands && shape.times == 1;
        plan->page_bands = plan->separate ? 1 : shape.bands;
    } else if (plan->convention == KS_CONVENTION_IMAGEJ) {
        plan->page_bands =
            is_picture && (shape.type == KS_U8 || shape.type == KS_U16) ? shape.bands : 1;
    } else {
        plan->page_bands = is_picture ? shape.bands : 1;
    }
}

/* The source's, as far as the result has them. */
static void order_axes(char axes[KS_AXES + 1], ks_stack_shape shape, const ks_metadata *metadata)
{
    const int sizes[KS_AXES] = {shape.times, shape.slices, shape.bands};
    const char *given =
        strchr(metadata->axes, 'Y') && strchr(metadata->axes, 'X') ? metadata->axes : "YX";
    for (int axis = KS_AXIS_T; axis <= KS_AXIS_Z; axis++)
        if (sizes[axis] != 1 && !strchr(given, KS_AXIS_LETTERS[axis]))
            *axes++ = KS_AXIS_LETTERS[axis];
    for (int i = 0; given[i]; i++) {
        const ptrdiff_t axis = strchr(KS_AXIS_LETTERS, given[i]) - KS_AXIS_LETTERS;
        if (sizes[axis] != 1 || metadata->sizes[i] == 1)
            *axes++ = given[i];
    }
    if (shape.bands > 1 && !strchr(given, 'C'))
        *axes++ = 'C';
    *axes = '\0';
}

ks_plan ks_plan_stack(const char *path, ks_stack_shape shape, const ks_tags *tags)
{
    ks_plan plan = {true,        .bands = shape.bands, shape.slices,
                    shape.times, shape.bands,          .all_planes = shape.times * shape.slices,
                    shape.bands};
    order_axes(plan.axes, shape, &tags->metadata);
    const bool singly = shape.planar || shape.bands > KS_MAX_CHANNELS;
    if (ks_has_suffix(path, ".tif") || ks_has_suffix(path, ".tiff"))
        plan_tiff(&plan, path, shape, tags);
    else if (ks_has_suffix(path, ".npy") && singly && plan.axes[strlen(plan.axes) - 1] != 'C')
        plan.page_bands = 1;
    return plan;
}

ks_plan ks_plan_frames(const char *path, int frames, ks_shape first, const ks_tags *tags)
{
    const ks_axes *order = &tags->series.order;
    ks_plan plan = {.convention =
                        ks_names_ome(path) ? KS_CONVENTION_OME : tags->metadata.convention,
                    .bands = first.channels,
                    .slices = 1,
                    .times = frames,
                    .page_bands = first.channels};
    const char *rest = order->names;
    for (const char *letter = "TZC"; *letter; letter++)
        rest += *rest == *letter;
    if (frames > 1 && first.channels == tags->page_bands &&
        ks_axes_count(order, "TZC") == (int64_t)frames * first.channels &&
        (*rest == 'Y' || plan.convention == KS_CONVENTION_OME)) {
        plan.bands = (int)ks_axes_count(order, "C");
        plan.slices = (int)ks_axes_count(order, "Z");
        plan.times = (int)ks_axes_count(order, "T");
        plan.page_order = *order;
    }
    plan.all_planes = plan.times * plan.slices;
    plan.all_bands = plan.bands;
    const ks_stack_shape shape = {.bands = plan.bands, plan.slices, plan.times};
    order_axes(plan.axes, shape, plan.page_order.names[0] ? &tags->metadata : &(ks_metadata){0});
    return plan;
}

static bool suits(ks_blob profile, ks_shape shape)
{
    return profile.size >= PROFILE_HEADER &&
           memcmp(profile.bytes + COLOUR_SPACE_AT, ks_shape_is_colour(shape) ? "RGB " : "GRAY",
                  4) == 0;
}

/* A stack's lineage vouches for its grid. Of a mere origin, only the size can tell. */
ks_tags ks_tags_for(const ks_tags *tags, const ks_plan *plan, ks_shape page)
{
    ks_tags kept = *tags;
    ks_metadata *metadata = &kept.metadata;
    kept.arena = (ks_arena){0};
    if (!suits(kept.fields[KS_PROFILE], page))
        kept.fields[KS_PROFILE] = (ks_blob){0};
    if (tags->turned || (!plan->of_stack && !ks_shape_same_size(page, tags->shape))) {
        for (int field = KS_GEO_SCALE; field < KS_FIELDS; field++)
            kept.fields[field] = (ks_blob){0};
        kept.own_grid = false;
        metadata->rulers[KS_AXIS_X].position = metadata->rulers[KS_AXIS_Y].position = 0;
    }
    const bool same_bands = metadata->band_count == plan->all_bands;
    metadata->bands = same_bands ? metadata->bands + plan->first_band : NULL;
    metadata->band_count = same_bands ? plan->bands : 0;
    kept.own_bands &=
        same_bands && plan->bands == plan->all_bands && tags->page_bands == plan->page_bands;
    metadata->has_nodata = ks_keeps_nodata(metadata, page.type);
    metadata->rulers[KS_AXIS_Z].position +=
        plan->first_plane % ks_max((int)ks_axes_count(&tags->series.shown, "Z"), 1) *
        metadata->rulers[KS_AXIS_Z].spacing;
    return kept;
}

const char *ks_label_of(const ks_tags *tags, const ks_plan *plan, int plane, int band)
{
    const ks_metadata *metadata = &tags->metadata;
    plane += plan->first_plane;
    if (plane >= plan->all_planes)
        return NULL;
    if (metadata->label_count == plan->all_planes)
        return metadata->labels[plane];
    if (metadata->label_count == (int64_t)plan->all_planes * plan->all_bands)
        return metadata->labels[plane * plan->all_bands + plan->first_band + band];
    return NULL;
}

void ks_note_lost(ks_builder *lost, const char *what)
{
    ks_append_text(lost, lost->made.size ? ", " : "");
    ks_append_text(lost, what);
}

void ks_tags_lost(const ks_tags *given, const ks_tags *kept, ks_builder *lost)
{
    bool moved = false;
    for (int field = KS_GEO_SCALE; field < KS_FIELDS; field++)
        moved |= given->fields[field].size && !kept->fields[field].size;
    if (moved)
        ks_note_lost(lost, "georeferencing");
    if (given->premultiplied && !kept->premultiplied)
        ks_note_lost(lost, "mark that alpha is premultiplied");
    if (given->metadata.convention == KS_CONVENTION_OME && !kept->metadata.convention)
        ks_note_lost(lost, "OME description");
    if (has_spacing(given) && !has_spacing(kept))
        ks_note_lost(lost, "spacing");
    if (has_names(&given->metadata) && !has_names(&kept->metadata))
        ks_note_lost(lost, "channel names");
    if (ks_has_calibration(&given->metadata) && !ks_has_calibration(&kept->metadata))
        ks_note_lost(lost, "calibration of values");
}
