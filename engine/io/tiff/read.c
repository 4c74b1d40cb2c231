/* Reads TIFF: finds the pages among the directories, and the mask of each. */
#include "io/tiff/read.h"
#include "io/files.h"
#include "io/metadata/conventions.h"
#include "io/sidecars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool tiff_recognises(const uint8_t *head)
{
    const uint32_t version =
        head[0] == 'I' ? ks_load_little(head + 2, 2) : ks_load_big(head + 2, 2);
    return (head[0] == 'I' || head[0] == 'M') && head[1] == head[0] &&
           (version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG);
}

static bool chunks_are_in_file(TIFF *tiff, uint64_t file_size)
{
    const uint32_t chunks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < chunks; i++) {
        const uint64_t offset = TIFFGetStrileOffset(tiff, i);
        if (offset > file_size || TIFFGetStrileByteCount(tiff, i) > file_size - offset)
            return false;
    }
    return true;
}

static ks_status too_many_pages(const ks_reader *reader)
{
    return ks_reader_fail(reader, KS_ERROR_LIMIT, "it is past the limit of %d pages",
                          KS_MAX_FRAMES);
}

/* Files the current directory as a page, or as the last page's mask or overview. */
static ks_status classify_directory(ks_reader *reader, bool of_aperio)
{
    ks_tiff_reader *state = reader->state;
    TIFF *tiff = state->file.tiff;
    const int level = reader->context->options.pyramid_level;
    ks_tiff_page *last = reader->pages ? &state->pages[reader->pages - 1] : &(ks_tiff_page){0};
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    if (of_aperio && reader->pages) { /* its thumbnail, label and view of the glass are in strips */
        if (!TIFFIsTiled(tiff))
            return KS_OK;
        kind = FILETYPE_REDUCEDIMAGE;
    }
    if (kind & FILETYPE_MASK) {
        if ((kind & FILETYPE_REDUCEDIMAGE ? ++last->mask_overviews : 0) == level)
            last->mask = TIFFCurrentDirOffset(tiff);
        return KS_OK;
    }
    if (kind & FILETYPE_REDUCEDIMAGE) {
        if (++last->overviews == level)
            last->image = TIFFCurrentDirOffset(tiff);
        return KS_OK;
    }
    if (reader->pages == KS_MAX_FRAMES)
        return too_many_pages(reader);
    ks_tiff_page *pages = ks_grow(reader->context, state->pages, reader->pages + 1, sizeof *pages);
    if (!pages)
        return KS_ERROR_MEMORY;
    state->pages = pages;
    uint16_t children = 0;
    const uint64_t *offsets = NULL;
    TIFFGetField(tiff, TIFFTAG_SUBIFD, &children, &offsets);
    const uint64_t finest = TIFFCurrentDirOffset(tiff);
    pages[reader->pages++] =
        (ks_tiff_page){finest, level > 0 && level <= children ? offsets[level - 1] : finest,
                       .overviews = children};
    return KS_OK;
}

/* What the first directory's description says of the whole file. */
typedef struct stack {
    long images;       /* by ImageJ's count */
    long longest_axis; /* of channels, slices and times; 0 if they are not given */
    bool truncated;    /* tifffile has left out the directories */
    bool of_imagej, of_ome, of_aperio;
} stack;

static stack describe_stack(TIFF *tiff)
{
    static const char *const axes[] = {
        "\nchannels=", "\nslices=", "\nframes=", " SizeC=\"", " SizeZ=\"", " SizeT=\""};
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    stack found = {ks_integer_after(text, "\nimages="),
                   .truncated = strstr(text, "\"truncated\": true") != NULL,
                   .of_imagej = ks_is_imagej(text), .of_ome = ks_is_ome(text),
                   .of_aperio = ks_is_aperio(text) && TIFFIsTiled(tiff)};
    for (int i = 0; i < KS_COUNT(axes); i++)
        if (ks_integer_after(text, axes[i]) > found.longest_axis)
            found.longest_axis = ks_integer_after(text, axes[i]);
    return found;
}

/* Past 4 GB, ImageJ writes one directory, and the other pages' samples straight after its own. */
static ks_status adopt_bare_pages(ks_reader *reader, stack described)
{
    ks_tiff_reader *state = reader->state;
    const ks_tiff_layout *layout = &state->layout;
    const uint64_t bytes = ks_shape_bytes(layout->samples);
    if (described.images < 2 || !layout->is_raw || !ks_encoding_is_native(layout->encoding))
        return ks_reader_fail(
            reader, KS_ERROR_UNSUPPORTED,
            "this stack of images under one directory cannot be read; save it as BigTIFF");
    if (described.images > KS_MAX_FRAMES)
        return too_many_pages(reader);
    if (layout->raw.offset > reader->size ||
        (uint64_t)described.images > (reader->size - layout->raw.offset) / bytes)
        return ks_reader_cut_off(reader);
    state->bare = true;
    reader->pages = (int)described.images;
    return KS_OK;
}

static ks_status find_pages(ks_reader *reader)
{
    ks_tiff_reader *state = reader->state;
    ks_tiff_file *file = &state->file;
    const stack described = describe_stack(file->tiff);
    reader->pages = 0;
    for (;;) {
        KS_TRY(classify_directory(reader, described.of_aperio));
        if (file->cut_off || !chunks_are_in_file(file->tiff, reader->size))
            return ks_reader_cut_off(reader);
        if (TIFFLastDirectory(file->tiff))
            break;
        if (!TIFFReadDirectory(file->tiff))
            return ks_tiff_failure(reader, file);
    }
    if (reader->pages == 0)
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "it holds only a preview, as a camera raw file or an overview does");
    if (reader->pages == 1 && (described.images > 1 || described.truncated))
        KS_TRY(adopt_bare_pages(reader, described));
    state->of_ome = described.of_ome;
    state->shows_luts = described.of_imagej && reader->pages > 1;
    reader->hyperstack = described.longest_axis > 1 && reader->pages > described.longest_axis;
    return KS_OK;
}

/* The nodata value as it comes out of ks_samples_unpack(). */
static double unpacked_nodata(const ks_tiff_layout *layout)
{
    const ks_encoding encoding = layout->encoding;
    if (encoding.kind == KS_UNSIGNED && encoding.bits < 8)
        return floor(layout->nodata * UINT8_MAX / ((1 << encoding.bits) - 1) + 0.5);
    return layout->samples.type == KS_F32 ? (float)layout->nodata : layout->nodata;
}

static bool page_has_mask(const ks_tiff_reader *state)
{
    return state->pages[state->current].mask || (state->mask_file && state->current == 0);
}

static ks_page describe_page(const ks_reader *reader)
{
    const ks_tiff_reader *state = reader->state;
    const ks_tiff_layout *layout = &state->layout;
    const bool has_mask = page_has_mask(state); /* as in GDAL, it overrules nodata */
    const bool indivisible = layout->rendered || ks_tiff_needs_interpreting(layout);
    uint16_t orientation = KS_UPRIGHT;
    TIFFGetField(state->file.tiff, TIFFTAG_ORIENTATION, &orientation);
    ks_page page = {
        .shape = ks_tiff_picture_shape(state->file.tiff, layout),
        .orientation = orientation,
        .masked = layout->has_nodata || has_mask,
        .wide_integers = layout->encoding.bits == 64 && layout->encoding.kind != KS_REAL,
        .interleaved = !layout->planar,
        .indivisible = indivisible,
        .sequential = layout->sequential,
        .has_nodata = layout->has_nodata && !has_mask && !indivisible,
        .nodata = unpacked_nodata(layout),
        .working_bytes = ks_tiff_working_bytes(reader->context, layout),
    };
    if (!layout->is_raw || has_mask || indivisible) {
        page.chunk[0] = (int)layout->chunk_width;
        page.chunk[1] = layout->is_raw || layout->sequential ? 1 : (int)layout->chunk_height;
    }
    return page;
}

/* Ours is the description, or where that says something else, the document's name. */
static void find_note(ks_reader *reader, TIFF *tiff)
{
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_DOCUMENTNAME, &text);
    if (!ks_note_is_ours(text)) {
        text = NULL;
        TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    }
    ks_note_copy(reader->note, text);
}

static bool is_white_measurement(const ks_tiff_layout *layout)
{
    return layout->photometric == PHOTOMETRIC_MINISWHITE && layout->encoding.bits > 1;
}

/* The first page's tags stand for all, so a page whose greys run the other way is inverted. So is
 * a min-is-white bitmap, which is a picture and no measurement. */
static ks_status choose_polarity(const ks_reader *reader, ks_tiff_layout *layout)
{
    ks_tiff_reader *state = reader->state;
    const bool is_white = layout->photometric == PHOTOMETRIC_MINISWHITE;
    if (state->of_ome)
        state->shows_white = is_white_measurement(layout);
    layout->inverted = (is_white || layout->photometric == PHOTOMETRIC_MINISBLACK) &&
                       is_white != state->shows_white;
    if (!layout->inverted || (layout->samples.channels <= KS_MAX_CHANNELS &&
                              (layout->encoding.bits <= 32 || layout->encoding.kind == KS_REAL)))
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                          "a page of %d %d-bit channels cannot be read with its greys reversed",
                          layout->samples.channels, layout->encoding.bits);
}

static ks_status tiff_select(ks_reader *reader, int page)
{
    ks_tiff_reader *state = reader->state;
    ks_tiff_layout *layout = &state->layout;
    state->current = state->bare ? 0 : page;
    KS_TRY(ks_tiff_describe(reader, &state->file, state->pages[state->current].image, layout));
    const ks_shape size = layout->samples;
    KS_TRY(ks_reader_set_shape(reader, size.width, size.height, size.channels, size.type));
    if (state->bare)
        layout->raw.offset += page * (int64_t)ks_shape_bytes(layout->samples);
    if (state->shows_luts && layout->photometric == PHOTOMETRIC_PALETTE &&
        layout->encoding.bits == 8)
        layout->photometric = PHOTOMETRIC_MINISBLACK;
    KS_TRY(choose_polarity(reader, layout));
    find_note(reader, state->file.tiff);
    reader->page = describe_page(reader);
    return KS_OK;
}

static ks_status open_mask_file(ks_reader *reader)
{
    ks_tiff_reader *state = reader->state;
    char path[PATH_MAX];
    if (state->pages->mask || state->bare || !ks_find_appended(reader->path, ".msk", path))
        return KS_OK;
    state->mask_file = ks_alloc(reader->context, 1, sizeof *state->mask_file);
    return state->mask_file ? ks_reader_open(reader->context, path, state->mask_file)
                            : KS_ERROR_MEMORY;
}

static ks_status tiff_open(ks_reader *reader)
{
    ks_tiff_reader *state = reader->state;
    if (!ks_tiff_open(&state->file, fileno(reader->file), "rm"))
        return ks_tiff_failure(reader, &state->file);
    /* The limits come first: a header past them is refused as that, whatever else it lacks. */
    KS_TRY(ks_tiff_describe(reader, &state->file, TIFFCurrentDirOffset(state->file.tiff),
                            &state->layout));
    state->shows_white = is_white_measurement(&state->layout);
    KS_TRY(find_pages(reader));
    KS_TRY(open_mask_file(reader));
    return tiff_select(reader, 0);
}

static ks_status read_mask(ks_reader *reader, int x, int y, const ks_image *picture)
{
    ks_tiff_reader *state = reader->state;
    const ks_image mask = ks_image_mask(picture);
    const uint64_t directory = state->pages[state->current].mask;
    ks_tiff_layout layout = {0};
    if (directory)
        KS_TRY(ks_tiff_describe(reader, &state->file, directory, &layout));
    const ks_shape stored = directory ? layout.samples : state->mask_file->page.shape;
    if (!ks_shape_equal(stored, ks_shape_as(reader->page.shape, 1, KS_U8)))
        return ks_reader_fail(
            reader, KS_ERROR_UNSUPPORTED, "a mask of %s for an image of %s cannot be read",
            ks_shape_describe(stored).text, ks_shape_describe(reader->page.shape).text);
    if (!directory)
        return ks_reader_read_area(state->mask_file, 0, 0, x, y, &mask);
    return ks_tiff_read_samples(reader, &state->file, &state->mask_workers, &layout, 0, x, y,
                                &mask);
}

static ks_status read_area(ks_reader *reader, int band, int x, int y, ks_image samples,
                           const ks_image *picture)
{
    ks_tiff_reader *state = reader->state;
    const ks_tiff_layout *layout = &state->layout;
    const bool has_mask = page_has_mask(state);
    KS_TRY(
        ks_tiff_read_samples(reader, &state->file, &state->workers, layout, band, x, y, &samples));
    samples.mask = picture->mask;
    samples.mask_stride = picture->mask_stride;
    if (picture->mask && !has_mask)
        ks_mask_nodata(&samples, reader->page.nodata);
    if (ks_tiff_needs_interpreting(layout))
        ks_tiff_interpret(state->file.tiff, layout, &samples, picture);
    return picture->mask && has_mask ? read_mask(reader, x, y, picture) : KS_OK;
}

static ks_status tiff_decode_area(ks_reader *reader, int band, int x, int y, const ks_image *target)
{
    ks_tiff_reader *state = reader->state;
    const ks_tiff_layout *layout = &state->layout;
    if (TIFFCurrentDirOffset(state->file.tiff) != layout->directory)
        KS_TRY(ks_tiff_describe(reader, &state->file, layout->directory, &(ks_tiff_layout){0}));
    if (ks_shape_equal(layout->samples, reader->page.shape))
        return read_area(reader, band, x, y, *target, target);
    ks_image samples;
    KS_TRY(ks_image_create(
        reader->context,
        ks_shape_resized(layout->samples, target->shape.width, target->shape.height), &samples));
    const ks_status status = read_area(reader, 0, x, y, samples, target);
    ks_image_destroy(&samples);
    return status;
}

static void tiff_release(ks_reader *reader)
{
    ks_tiff_reader *state = reader->state;
    ks_tiff_workers_release(&state->workers);
    ks_tiff_workers_release(&state->mask_workers);
    if (state->mask_file)
        ks_reader_release(state->mask_file);
}

static void tiff_close(ks_reader *reader)
{
    ks_tiff_reader *state = reader->state;
    tiff_release(reader);
    ks_tiff_close(&state->file);
    ks_free(state->pages);
    if (state->mask_file)
        ks_reader_close(state->mask_file);
    ks_free(state->mask_file);
}

const ks_decoder ks_tiff_decoder = {
    .name = "TIFF",
    .holds_arrays = true,
    .state_size = sizeof(ks_tiff_reader),
    .recognises = tiff_recognises,
    .open = tiff_open,
    .select = tiff_select,
    .decode_area = tiff_decode_area,
    .release = tiff_release,
    .read_tags = ks_tiff_read_tags,
    .close = tiff_close,
};
