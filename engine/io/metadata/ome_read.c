/* OME-XML lists images, each with the sizes and order of its planes, and TiffData elements that say
 * in which directory of which file each plane is. */
#include "core/text.h"
#include "io/metadata/conventions.h"
#include "io/metadata/xml.h"

enum {
    MAX_COMPANION_BYTES = 256 << 20,
    RECENT_FILES = 64, /* whose names are looked through before another is added */
};

typedef struct ome {
    ks_reader *reader;
    ks_tags *tags;
    ks_arena tree;
    const char *uuid;  /* of this file, if it says */
    const char *alias; /* or else the one name that all its planes give */
    const ks_xml *root, *image, *pixels;
    ks_axes axes; /* of the pages */
    ks_series series;
} ome;

static ks_status damaged(const ome *state, const char *cause)
{
    return ks_reader_fail(state->reader, KS_ERROR_FORMAT, "its OME description is damaged: %s",
                          cause);
}

static ks_status parse(ome *state)
{
    const char *reason = NULL;
    state->root = ks_xml_parse(&state->tree, state->tags->fields[KS_DESCRIPTION].bytes, &reason);
    KS_TRY(ks_arena_status(&state->tree));
    return state->root ? KS_OK : damaged(state, reason);
}

/* A description must not make us read whatever it likes. */
static ks_status find_beside(const ome *state, const char *name, char path[PATH_MAX])
{
    const ks_reader *reader = state->reader;
    if (!name || !*name || strpbrk(name, "/\\\r\n"))
        return damaged(state, "it names a file outside its folder");
    if (reader->in_list)
        return damaged(state, "it is one of a set");

    snprintf(path, PATH_MAX, "%.*s%s", ks_folder_length(reader->path), reader->path, name);
    if (!ks_is_regular_file(path))
        return ks_reader_fail(reader, KS_ERROR_FORMAT, "%.200s, a file of its OME set, is missing",
                              name);
    return KS_OK;
}

static ks_status load_companion(ome *state, const char *name)
{
    char path[PATH_MAX];
    KS_TRY(find_beside(state, name, path));
    if (ks_has_suffix(name, ".tif") || ks_has_suffix(name, ".tiff")) {
        ks_tags master;
        ks_status status = ks_tags_load(state->tree.context, &(ks_origin){path}, &master);
        const ks_blob text = master.fields[KS_DESCRIPTION];
        if (status == KS_OK)
            status =
                ks_tags_keep(state->tags, KS_DESCRIPTION, text.size ? text.bytes : "", text.size);
        ks_tags_release(&master);
        return status == KS_OK ? parse(state) : status;
    }
    char *text;
    KS_TRY(ks_read_text(state->tree.context, path, MAX_COMPANION_BYTES, &text));
    const ks_status status = ks_tags_keep(state->tags, KS_DESCRIPTION, text, strlen(text));
    ks_free(text);
    return status == KS_OK ? parse(state) : status;
}

static const ks_xml *first_data(const ks_xml *image)
{
    return ks_xml_child(ks_xml_child(image, "Pixels"), "TiffData");
}

static const char *file_name(const ks_xml *data)
{
    return ks_xml_value(ks_xml_child(data, "UUID"), "FileName");
}

/* A file that stands alone may have been renamed since. */
static const char *find_alias(const ks_xml *root)
{
    const ks_xml *image = ks_xml_child(root, "Image");
    const char *first = file_name(first_data(image));
    for (; first && image; image = ks_xml_next(image))
        for (const ks_xml *data = first_data(image); data; data = ks_xml_next(data))
            if (file_name(data) && strcmp(file_name(data), first) != 0)
                return NULL;
    return first;
}

static bool is_here(const ome *state, const ks_xml *data)
{
    const char *name = file_name(data);
    const char *path = state->reader->path;
    return !name || state->alias || strcmp(name, path + ks_folder_length(path)) == 0 ||
           (state->uuid && strcmp(state->uuid, ks_xml_text(ks_xml_child(data, "UUID"))) == 0);
}

static const ks_xml *first_data_here(const ome *state, const ks_xml *image)
{
    const ks_xml *data = first_data(image);
    while (data && !is_here(state, data))
        data = ks_xml_next(data);
    return data;
}

/* In a set with a file for each position, the usual series is the one in this file. */
static ks_status choose_image(ome *state)
{
    const ks_xml *first = ks_xml_child(state->root, "Image");
    int count = 0;
    int usual = -1;
    for (const ks_xml *image = first; image; image = ks_xml_next(image), count++)
        if (usual < 0 && first_data_here(state, image))
            usual = count;
    if (count == 0)
        return damaged(state, "it has no image");
    KS_TRY(ks_series_choose(state->reader, count, ks_max(usual, 0), state->tags));
    state->image = first;
    for (int i = 0; i < state->tags->series.index; i++)
        state->image = ks_xml_next(state->image);
    state->pixels = ks_xml_child(state->image, "Pixels");
    return KS_OK;
}

/* -1 unless it is from 0 to KS_MAX_FRAMES. */
static int count_of(const ks_xml *element, const char *attribute, int otherwise)
{
    const double count = ks_xml_number(element, attribute, otherwise);
    return count >= 0 && count <= KS_MAX_FRAMES ? (int)count : -1;
}

static ks_status read_axes(ome *state, int samples)
{
    const char *order = ks_xml_value(state->pixels, "DimensionOrder");
    if (!order || !ks_word_in(order, "XYZCT XYZTC XYCTZ XYCZT XYTCZ XYTZC"))
        return damaged(state, "it gives no order of the dimensions");
    for (int i = 4; i >= 2; i--) {
        const int size = count_of(state->pixels, (char[]){'S', 'i', 'z', 'e', order[i], '\0'}, 1);
        ks_axes_add(&state->axes, order[i],
                    order[i] == 'C' && size % samples == 0 ? size / samples : size);
        if (size < 1 || ks_axes_count(&state->axes, "TZC") > KS_MAX_FRAMES)
            return ks_reader_fail(state->reader, KS_ERROR_FORMAT,
                                  "its OME description has a count of planes outside 1..%d",
                                  KS_MAX_FRAMES);
    }
    return KS_OK;
}

static ks_status find_file(ome *state, const ks_xml *data, int *file)
{
    ks_series *series = &state->series;
    const char *name = file_name(data);
    *file = 0;
    if (is_here(state, data))
        return KS_OK;
    for (*file = series->file_count; *file > ks_max(series->file_count - RECENT_FILES, 0); --*file)
        if (strcmp(series->files[*file - 1], name) == 0)
            return KS_OK;
    KS_TRY(find_beside(state, name, (char[PATH_MAX]){0}));
    series->files[series->file_count++] = ks_arena_text(&state->tags->arena, name);
    *file = series->file_count;
    return ks_arena_status(&state->tags->arena);
}

/* The index of the element's first plane, or -1. */
static int first_plane(const ome *state, const ks_xml *data)
{
    int index = 0;
    for (int i = 0; i < 3; i++) {
        const int first =
            count_of(data, (char[]){'F', 'i', 'r', 's', 't', state->axes.names[i], '\0'}, 0);
        if (first < 0 || first >= state->axes.sizes[i])
            return -1;
        index = index * state->axes.sizes[i] + first;
    }
    return index;
}

static ks_status place_planes(ome *state, const ks_xml *data, ks_page_place *places, int planes,
                              int64_t *placed)
{
    const int first = first_plane(state, data);
    const int page = count_of(data, "IFD", 0);
    int count = count_of(data, "PlaneCount", count_of(data, "NumPlanes", 0));
    if (first < 0 || page < 0 || count < 0)
        return damaged(state, "it places a plane that the image does not have");
    int file;
    KS_TRY(find_file(state, data, &file));
    if (count == 0)
        count = ks_xml_value(data, "IFD") ? 1 : planes;
    count = ks_min(ks_min(count, planes - first), file ? INT_MAX : state->reader->pages - page);
    *placed += ks_max(count, 0);
    if (*placed > 4 * (int64_t)KS_MAX_FRAMES)
        return damaged(state, "it places the same planes over and over");
    for (int i = 0; i < count; i++)
        places[first + i] = (ks_page_place){file, page + i};
    return KS_OK;
}

/* An acquisition that was stopped lacks its last times. */
static ks_status check_places(ome *state, int planes)
{
    int present = 0;
    while (present < planes && state->series.places[present].page >= 0)
        present++;
    int missing = 0;
    for (int i = present; i < planes; i++)
        missing += state->series.places[i].page < 0;
    ks_axes *axes = &state->axes;
    const int each = planes / axes->sizes[0];
    if (missing && (*axes->names != 'T' || present < each || missing <= planes - present - each))
        return ks_reader_fail(state->reader, KS_ERROR_FORMAT,
                              "%d of the %d planes in its OME description are missing", missing,
                              planes);
    if (missing) {
        ks_builder warning = {&state->tags->arena};
        ks_append_format(&warning, "only %d of the %d times in its OME description are there",
                         present / each, axes->sizes[0]);
        state->series.warning = warning.made.bytes;
        axes->sizes[0] = present / each;
    }
    return KS_OK;
}

static ks_status read_places(ome *state)
{
    const int planes = (int)ks_axes_count(&state->axes, "TZC");
    const ks_xml *first = first_data(state->image);
    size_t elements = 0;
    for (const ks_xml *data = first; data; data = ks_xml_next(data))
        elements++;
    ks_page_place *places = ks_arena_alloc(&state->tags->arena, planes, sizeof *places);
    state->series.files = ks_arena_alloc(&state->tags->arena, elements, sizeof(char *));
    if (!places || !state->series.files)
        return KS_ERROR_MEMORY;
    state->series.places = memset(places, -1, planes * sizeof *places);
    int64_t placed = 0;
    if (!first && state->series.index == 0)
        KS_TRY(place_planes(state, NULL, places, planes, &placed));
    for (const ks_xml *data = first; data; data = ks_xml_next(data))
        KS_TRY(place_planes(state, data, places, planes, &placed));
    return check_places(state, planes);
}

/* Stages that name no length, or only their "reference frame", count in micrometres. */
static double length_of(const char *unit)
{
    const double size = unit ? ks_unit_size(KS_AXIS_X, unit) : 0;
    return size > 0 ? size : 1e-6;
}

static ks_ruler read_ruler(const ome *state, char axis)
{
    char key[24];
    const double spacing =
        ks_xml_number(state->pixels, ks_ome_key(key, "PhysicalSize", axis, ""), 0);
    const char *unit = ks_xml_value(state->pixels, ks_ome_key(key, "PhysicalSize", axis, "Unit"));
    const ks_xml *stage = ks_xml_child(state->pixels, "Plane");
    const char *stem = ks_xml_value(stage, ks_ome_key(key, "Position", axis, "")) ? "Position" : "";
    stage = *stem ? stage : ks_xml_child(state->image, "StageLabel");
    const double position = ks_xml_number(stage, ks_ome_key(key, stem, axis, ""), 0);
    const char *own = ks_xml_value(stage, ks_ome_key(key, stem, axis, "Unit"));
    const bool in_pixels = own && strcmp(own, "pixel") == 0;
    if (in_pixels && spacing == 0)
        return ks_ruler_of(0, position, own);
    return ks_ruler_of(spacing, position * (in_pixels ? spacing : length_of(own) / length_of(unit)),
                       unit ? unit : "µm");
}

static void read_rulers(const ome *state)
{
    ks_ruler *rulers = state->tags->metadata.rulers;
    rulers[KS_AXIS_Z] = read_ruler(state, 'Z');
    rulers[KS_AXIS_Y] = read_ruler(state, 'Y');
    rulers[KS_AXIS_X] = read_ruler(state, 'X');
    const char *unit = ks_xml_value(state->pixels, "TimeIncrementUnit");
    rulers[KS_AXIS_T] =
        ks_ruler_of(ks_xml_number(state->pixels, "TimeIncrement", 0), 0, unit ? unit : "s");
}

/* A colour is RGBA in a signed integer. */
static void read_channels(const ome *state, int samples)
{
    ks_tags *tags = state->tags;
    ks_band_info *bands = ks_tags_bands(tags);
    const ks_xml *channel = ks_xml_child(state->pixels, "Channel");
    for (int i = 0; samples == 1 && i < tags->metadata.band_count && channel; i++) {
        const double colour = ks_xml_number(channel, "Color", 0);
        const uint32_t rgba = fabs(colour) <= UINT32_MAX ? (uint32_t)(int64_t)colour : 0;
        bands[i] = (ks_band_info){ks_arena_text(&tags->arena, ks_xml_value(channel, "Name")),
                                  {rgba >> 24, rgba >> 16, rgba >> 8}};
        channel = ks_xml_next(channel);
    }
}

/* Makes the image the tags' series. */
static ks_status read_series(ome *state)
{
    ks_reader *reader = state->reader;
    ks_tags *tags = state->tags;
    const int page = count_of(first_data_here(state, state->image), "IFD", 0);
    KS_TRY(ks_reader_select(reader, ks_clamp(page, 0, reader->pages - 1)));
    state->series = tags->series;
    state->axes = (ks_axes){0};
    KS_TRY(read_axes(state, reader->page.shape.channels));
    KS_TRY(read_places(state));
    if (reader->in_list && state->series.warning)
        return damaged(state, state->series.warning);
    ks_axes long_axes = {0};
    for (int i = 0; i < 3; i++)
        ks_axes_add_long(&long_axes, state->axes.names[i], state->axes.sizes[i]);
    tags->series = state->series;
    ks_series_set_axes(reader, long_axes, tags);
    return KS_OK;
}

static ks_status read_all(ome *state)
{
    ks_tags *tags = state->tags;
    KS_TRY(parse(state));
    state->uuid = ks_xml_value(state->root, "UUID");
    const ks_xml *pointer = ks_xml_child(state->root, "BinaryOnly");
    if (pointer)
        KS_TRY(load_companion(state, ks_xml_value(pointer, "MetadataFile")));
    state->alias = find_alias(state->root);
    KS_TRY(choose_image(state));
    tags->metadata.name = ks_arena_text(&tags->arena, ks_xml_value(state->image, "Name"));
    tags->metadata.info =
        ks_arena_text(&tags->arena, ks_xml_text(ks_xml_child(state->image, "Description")));
    read_rulers(state);
    KS_TRY(read_series(state));
    tags->metadata.axes_declared = true;
    read_channels(state, state->reader->page.shape.channels);
    return KS_OK;
}

ks_status ks_ome_read(ks_reader *reader, ks_tags *tags)
{
    ome state = {reader, tags, {reader->context}};
    tags->metadata.convention = KS_CONVENTION_OME;
    const ks_status status = read_all(&state);
    ks_arena_release(&state.tree);
    return status;
}

static ks_status list_all(ome *state, ks_series_entry entries[])
{
    ks_tags *tags = state->tags;
    KS_TRY(parse(state));
    state->uuid = ks_xml_value(state->root, "UUID");
    state->alias = find_alias(state->root);
    state->image = ks_xml_child(state->root, "Image");
    for (int i = 0; i < tags->metadata.series; i++, state->image = ks_xml_next(state->image)) {
        state->pixels = ks_xml_child(state->image, "Pixels");
        tags->series = (ks_series){i, .separate = tags->series.separate};
        KS_TRY(read_series(state));
        entries[i] = (ks_series_entry){tags->series,
                                       state->reader->page.shape,
                                       {read_ruler(state, 'X'), read_ruler(state, 'Y')}};
    }
    return KS_OK;
}

ks_status ks_ome_list(ks_reader *reader, ks_tags *tags, const ks_series_entry **entries)
{
    ome state = {reader, tags, {reader->context}};
    const ks_series own = tags->series;
    ks_series_entry *listed = ks_arena_alloc(&tags->arena, tags->metadata.series, sizeof *listed);
    const ks_status status = listed ? list_all(&state, listed) : KS_ERROR_MEMORY;
    ks_arena_release(&state.tree);
    tags->series = own;
    *entries = status == KS_OK ? listed : NULL;
    return status;
}
