/* What a TIFF's pages are: by its description, by the context's axes, or else times. */
#include "io/metadata/conventions.h"
#include "io/tiff/imagej.h"
#include "io/tiff/read.h"

#include <jansson.h>
#include <stdlib.h>

void ks_series_set_axes(const ks_reader *reader, ks_axes of_pages, ks_tags *tags)
{
    const ks_axes page =
        ks_plain_axes(1, ks_upright_shape(reader->page.shape, reader->page.orientation));
    for (int i = 0; page.names[i]; i++)
        ks_axes_add(&of_pages, page.names[i], page.sizes[i]);
    tags->series.shown = tags->series.order = of_pages;
}

ks_status ks_series_choose(const ks_reader *reader, int count, int usual, ks_tags *tags)
{
    const int asked = reader->context->options.series;
    tags->metadata.series = count;
    tags->series.index = asked == KS_AUTO ? usual : asked;
    if (tags->series.index < count)
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_ARGUMENT, "it has the series 0 to %d, and no series %d",
                          count - 1, asked);
}

static ks_status go_to_finest(ks_reader *reader, int page, ks_tiff_layout *layout)
{
    ks_tiff_reader *state = reader->state;
    return ks_tiff_describe(reader, &state->file, state->pages[state->bare ? 0 : page].finest,
                            layout);
}

/* tifffile's description of an array, such as {"shape": [5, 3, 480, 640], "axes": "TCYX"}. */
typedef struct shaped {
    ks_axes axes; /* any that it does not name are times */
    bool named;
    int pages; /* 0 if there is no such description, or it does not fit */
} shaped;

static shaped match_shape(const json_t *sizes, const char *names, const ks_tiff_layout *layout)
{
    const int count = (int)json_array_size(sizes);
    if (count < 2 || count > KS_MAX_AXES || (names && (int)strlen(names) != count))
        return (shaped){0};
    shaped found = {.named = names};
    for (int i = 0; i < count; i++) {
        const json_int_t size = json_integer_value(json_array_get(sizes, i));
        const char *known = names ? strchr("TZCS", names[i]) : NULL;
        if (size < 1 || size > KS_MAX_SIDE)
            return (shaped){0};
        ks_axes_add(&found.axes, (char)(!known ? 'T' : *known == 'S' ? 'C' : *known), (int)size);
        found.named &= known || size == 1 || (names && strchr("YX", names[i]));
    }
    const ks_shape page = layout->samples;
    const int *size = found.axes.sizes;
    const bool trailing = page.channels > 1 ? !layout->planar : size[count - 1] != page.width;
    const int y = count - 2 - trailing;
    const int sample = trailing ? count - 1 : y - 1;
    if (y < 0 || size[y] != page.height || size[y + 1] != page.width ||
        (names && strncmp(names + y, "YX", 2) != 0) ||
        ((trailing || page.channels > 1) && (sample < 0 || size[sample] != page.channels)))
        return (shaped){0};
    memcpy(found.axes.names + y, "YX", 2);
    if ((trailing || page.channels > 1) && !(names && strchr("TZ", names[sample])))
        found.axes.names[sample] = 'C';
    const int64_t pages = ks_axes_count(&found.axes, "TZC") / page.channels;
    found.pages = pages <= KS_MAX_FRAMES ? (int)pages : 0;
    return found;
}

static ks_status read_shaped(ks_reader *reader, int page, shaped *found)
{
    const ks_tiff_reader *state = reader->state;
    ks_tiff_layout layout;
    const char *text = "";
    *found = (shaped){0};
    KS_TRY(go_to_finest(reader, page, &layout));
    TIFFGetField(state->file.tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    json_t *root = *text == '{' ? json_loads(text, 0, NULL) : NULL;
    if (layout.photometric != PHOTOMETRIC_PALETTE && layout.photometric != PHOTOMETRIC_SEPARATED)
        *found = match_shape(json_object_get(root, "shape"),
                             json_string_value(json_object_get(root, "axes")), &layout);
    json_decref(root);
    return KS_OK;
}

/* Counts the arrays that follow one another up to the last page; 0 if they do not. */
static ks_status count_shaped(ks_reader *reader, int most, int *count, int *page)
{
    shaped found;
    for (*count = *page = 0; *page < reader->pages && *count < most; ++*count) {
        KS_TRY(read_shaped(reader, *page, &found));
        *page += found.pages;
        if (!found.pages || *page > reader->pages) {
            *count = 0;
            break;
        }
    }
    return KS_OK;
}

/* Frames that were appended one by one each have a description, but are one series. */
static ks_status find_shaped(ks_reader *reader, ks_tags *tags, shaped *found)
{
    KS_TRY(read_shaped(reader, 0, found));
    int count = found->pages == reader->pages;
    if (!count && found->named && found->pages > 1)
        KS_TRY(count_shaped(reader, INT_MAX, &count, &(int){0}));
    KS_TRY(ks_series_choose(reader, ks_max(count, 1), 0, tags));
    if (count > 1) {
        KS_TRY(count_shaped(reader, tags->series.index, &count, &tags->series.first_page));
        KS_TRY(read_shaped(reader, tags->series.first_page, found));
    } else if (count == 0) {
        *found = (shaped){0};
    }
    KS_TRY(ks_reader_select(reader, tags->series.first_page));
    const ks_shape page = ks_upright_shape(reader->page.shape, reader->page.orientation);
    char *rows = strchr(found->axes.names, 'Y');
    if (rows) {
        found->axes.sizes[rows - found->axes.names] = page.height;
        found->axes.sizes[rows - found->axes.names + 1] = page.width;
    }
    tags->series.shown = tags->series.order =
        found->named ? found->axes : ks_plain_axes(rows ? found->pages : reader->pages, page);
    tags->metadata.axes_declared = found->named;
    return KS_OK;
}

/* Gives the names to as many axes. A page's samples may be named before or after its rows and
 * columns, if they are stored apart. */
static bool rename_axes(const ks_axes *stored, const char *names, bool separate, ks_axes *named)
{
    const char *rows = strstr(names, "YX");
    const int y = (int)strcspn(stored->names, "Y");
    if (!rows || strlen(names) != strlen(stored->names) ||
        (rows - names != y && !(separate && abs((int)(rows - names) - y) == 1)))
        return false;
    *named = (ks_axes){0};
    for (int i = 0, other = 0; names[i]; i++) {
        const bool of_page = names[i] == 'Y' || names[i] == 'X';
        other += !of_page && other == y ? 2 : 0;
        ks_axes_add(named, names[i], stored->sizes[of_page ? y + (names[i] == 'X') : other++]);
    }
    return true;
}

static ks_status apply_given_axes(ks_reader *reader, ks_tags *tags, const ks_axes *as_array)
{
    char names[KS_MAX_AXES + 1];
    KS_TRY(ks_axes_given(reader->context, names));
    ks_series *series = &tags->series;
    ks_axes named;
    if (!*names)
        return KS_OK;
    if (rename_axes(as_array, names, series->separate, &named) ||
        rename_axes(&series->order, names, series->separate, &named)) {
        tags->own_bands &= strcmp(named.names, series->order.names) == 0;
        if (ks_axes_count(&named, "C") != tags->metadata.band_count) {
            tags->metadata.band_count = 0;
            tags->metadata.bands = NULL;
        }
        series->shown = series->order = named;
        tags->metadata.axes_declared = true;
        return KS_OK;
    }
    const char *own = series->order.names;
    if (reader->pages == 1 || (tags->metadata.axes_declared && !own[strspn(own, names)]))
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_ARGUMENT, "its axes are %s, which cannot be named %s",
                          ks_axes_describe(*as_array->names ? as_array : &series->order).text,
                          reader->context->options.axes);
}

static ks_status read_description(ks_reader *reader, ks_tags *tags, shaped *array)
{
    const char *text = tags->fields[KS_DESCRIPTION].bytes;
    if (!ks_is_imagej(text) && !ks_is_ome(text))
        return find_shaped(reader, tags, array);
    KS_TRY(ks_reader_select(reader, 0));
    if (ks_is_imagej(text))
        KS_TRY(ks_series_choose(reader, 1, 0, tags));
    const ks_status status = (ks_is_ome(text) ? ks_ome_read : ks_imagej_read)(reader, tags);
    if (status != KS_ERROR_FORMAT)
        return status;
    if (!reader->in_list && !reader->context->options.axes)
        return ks_fail(reader->context, status, "%s; --axes %s reads its pages as they are",
                       ks_context_message(reader->context), tags->series.order.names);
    tags->own_bands = false;
    return ks_reader_select(reader, 0);
}

/* Aperio gives the microns to a pixel as in "|MPP = 0.499|". */
static void read_slide_resolution(ks_tags *tags)
{
    const char *text = tags->fields[KS_DESCRIPTION].bytes;
    const char *found = ks_is_aperio(text) ? strstr(text, "|MPP") : NULL;
    double microns;
    if (found && ks_parse_finite_numbers(found + strlen("|MPP"), 1, &microns) && microns > 0.001) {
        tags->resolution[0] = tags->resolution[1] = 1e4 / microns;
        tags->unit = KS_CENTIMETRE;
    }
}

static void read_lut(const ks_reader *reader, ks_tags *tags)
{
    const ks_tiff_reader *state = reader->state;
    uint8_t lut[3 * KS_LUT_SIZE];
    if (tags->metadata.convention == KS_CONVENTION_IMAGEJ && tags->metadata.band_count == 1 &&
        ks_tiff_get_lut(&state->file, lut)) {
        const uint8_t *kept = ks_arena_copy(&tags->arena, lut, sizeof lut);
        if (kept)
            ks_band_set_lut(ks_tags_bands(tags), kept);
    }
}

/* Min-is-white is a LUT that runs from white to black, as in ImageJ. Of a page's samples, it speaks
 * of the first. */
static void read_polarity(const ks_reader *reader, ks_tags *tags)
{
    const ks_tiff_reader *state = reader->state;
    ks_band_info *bands = state->shows_white ? ks_tags_bands(tags) : NULL;
    uint8_t *lut = bands ? ks_arena_alloc(&tags->arena, 3, KS_LUT_SIZE) : NULL;
    if (!lut)
        return;
    for (int i = 0; i < 3 * KS_LUT_SIZE; i++)
        lut[i] = UINT8_MAX - i % KS_LUT_SIZE;
    for (int i = 0; i < (reader->page.shape.channels > 1 ? 1 : tags->metadata.band_count); i++)
        if (!bands[i].lut)
            ks_band_set_lut(&bands[i], lut);
    tags->bits = state->layout.encoding.bits;
}

static ks_status apply_level(ks_reader *reader, ks_tags *tags)
{
    const ks_tiff_reader *state = reader->state;
    const int level = reader->context->options.pyramid_level;
    const int page = state->current;
    tags->metadata.levels = 1 + state->pages[page].overviews;
    if (level == 0)
        return KS_OK;
    if (level >= tags->metadata.levels)
        return ks_reader_no_level(reader, tags->metadata.levels);
    ks_tiff_layout finest;
    KS_TRY(go_to_finest(reader, page, &finest));
    const ks_shape coarse = state->layout.samples;
    tags->reduction[0] = (double)finest.samples.width / coarse.width;
    tags->reduction[1] = (double)finest.samples.height / coarse.height;
    return ks_reader_select(reader, page);
}

ks_status ks_tiff_read_tags(ks_reader *reader, ks_tags *tags)
{
    const ks_tiff_reader *state = reader->state;
    shaped array = {0};
    KS_TRY(go_to_finest(reader, 0, &(ks_tiff_layout){0}));
    KS_TRY(ks_tiff_get_tags(state->file.tiff, tags));
    tags->own_bands = tags->own_grid = true;
    KS_TRY(read_description(reader, tags, &array));
    tags->series.separate = state->layout.planar;
    tags->metadata.has_nodata = reader->page.has_nodata;
    tags->metadata.nodata = reader->page.has_nodata ? state->layout.nodata : 0;
    read_slide_resolution(tags);
    read_lut(reader, tags);
    KS_TRY(apply_given_axes(reader, tags, &array.axes));
    read_polarity(reader, tags);
    return apply_level(reader, tags);
}
