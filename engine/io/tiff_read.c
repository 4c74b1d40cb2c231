/* Reads TIFF: finds the pages among the directories, and the mask of each. */
#include "io/tiff_layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Offsets of directories. */
typedef struct tiff_page {
    uint64_t image;
    uint64_t mask; /* 0 if it has none */
} tiff_page;

typedef struct tiff_reader {
    ks_tiff_file file;
    tiff_page *pages;
    bool bare; /* the first directory stands for every page */
    int current;
    ks_tiff_layout layout;
} tiff_reader;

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

/* Files the current directory as a page, as the last page's mask, or as an overview to skip. */
static ks_status classify_directory(ks_reader *reader)
{
    tiff_reader *state = reader->state;
    TIFF *tiff = state->file.tiff;
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    if (kind & FILETYPE_REDUCEDIMAGE)
        return KS_OK;
    if (kind & FILETYPE_MASK) {
        if (reader->pages > 0)
            state->pages[reader->pages - 1].mask = TIFFCurrentDirOffset(tiff);
        return KS_OK;
    }
    if (reader->pages == KS_MAX_FRAMES)
        return too_many_pages(reader);
    tiff_page *pages = ks_grow(reader->context, state->pages, reader->pages + 1, sizeof *pages);
    if (!pages)
        return KS_ERROR_MEMORY;
    state->pages = pages;
    pages[reader->pages++] = (tiff_page){.image = TIFFCurrentDirOffset(tiff)};
    return KS_OK;
}

static long number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? strtol(found + strlen(key), NULL, 10) : 0;
}

/* What the first directory's description says of the whole file. */
typedef struct stack {
    long images;       /* by ImageJ's count */
    long longest_axis; /* of channels, slices and times; 0 if they are not given */
    bool truncated;    /* tifffile has left out the directories */
} stack;

static stack describe_stack(TIFF *tiff)
{
    static const char *const axes[] = {
        "\nchannels=", "\nslices=", "\nframes=", " SizeC=\"", " SizeZ=\"", " SizeT=\""};
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    stack found = {number_after(text, "\nimages="),
                   .truncated = strstr(text, "\"truncated\": true") != NULL};
    for (int i = 0; i < KS_COUNT(axes); i++)
        if (number_after(text, axes[i]) > found.longest_axis)
            found.longest_axis = number_after(text, axes[i]);
    return found;
}

/* Past 4 GB, ImageJ writes one directory, and the other pages' samples straight after its own. */
static ks_status adopt_bare_pages(ks_reader *reader, stack described)
{
    tiff_reader *state = reader->state;
    const ks_tiff_layout *layout = &state->layout;
    const uint64_t bytes = ks_shape_bytes(layout->samples);
    const uint64_t first = TIFFGetStrileOffset(state->file.tiff, 0);
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(state->file.tiff, TIFFTAG_COMPRESSION, &compression);
    if (described.images < 2 || compression != COMPRESSION_NONE || layout->rendered ||
        !ks_tiff_decodes_in_place(layout))
        return ks_reader_fail(
            reader, KS_ERROR_UNSUPPORTED,
            "this stack of images under one directory cannot be read; save it as BigTIFF");
    if (described.images > KS_MAX_FRAMES)
        return too_many_pages(reader);
    if (first + bytes * described.images > (uint64_t)reader->size)
        return ks_reader_cut_off(reader);
    state->bare = true;
    reader->pages = (int)described.images;
    return KS_OK;
}

static ks_status find_pages(ks_reader *reader)
{
    tiff_reader *state = reader->state;
    ks_tiff_file *file = &state->file;
    const stack described = describe_stack(file->tiff);
    reader->pages = 0;
    for (;;) {
        KS_TRY(classify_directory(reader));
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
    reader->hyperstack = described.longest_axis > 1 && reader->pages > described.longest_axis;
    return KS_OK;
}

static ks_status tiff_select(ks_reader *reader, int page)
{
    tiff_reader *state = reader->state;
    const ks_tiff_layout *layout = &state->layout;
    state->current = state->bare ? 0 : page;
    const tiff_page *listed = &state->pages[state->current];
    KS_TRY(ks_tiff_describe(reader, &state->file, listed->image, &state->layout));
    state->layout.shift = state->bare ? page * ks_shape_bytes(layout->samples) : 0;
    uint16_t orientation = KS_UPRIGHT;
    TIFFGetField(state->file.tiff, TIFFTAG_ORIENTATION, &orientation);
    const char *description = NULL;
    TIFFGetField(state->file.tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    ks_note_copy(reader->note, description);
    reader->page = (ks_page){
        .shape = ks_tiff_picture_shape(state->file.tiff, layout),
        .orientation = orientation,
        .masked = layout->has_nodata || listed->mask,
        .wide_integers = layout->encoding.bits == 64 && layout->encoding.kind != KS_REAL,
    };
    return KS_OK;
}

static ks_status tiff_open(ks_reader *reader)
{
    tiff_reader *state = reader->state;
    if (!ks_tiff_open(&state->file, fileno(reader->file), "rm"))
        return ks_tiff_failure(reader, &state->file);
    /* The limits come first: a header past them is refused as that, whatever else it lacks. */
    KS_TRY(ks_tiff_describe(reader, &state->file, TIFFCurrentDirOffset(state->file.tiff),
                            &state->layout));
    KS_TRY(find_pages(reader));
    return tiff_select(reader, 0);
}

/* The nodata value as it comes out of ks_samples_unpack(). */
static double unpacked_nodata(const ks_tiff_layout *layout)
{
    const ks_encoding encoding = layout->encoding;
    if (encoding.kind == KS_UNSIGNED && encoding.bits < 8)
        return floor(layout->nodata * UINT8_MAX / ((1 << encoding.bits) - 1) + 0.5);
    return layout->samples.type == KS_F32 ? (float)layout->nodata : layout->nodata;
}

static ks_status read_mask_directory(ks_reader *reader, uint64_t directory, const ks_image *picture)
{
    tiff_reader *state = reader->state;
    const ks_image mask = ks_image_mask(picture);
    ks_tiff_layout layout;
    KS_TRY(ks_tiff_describe(reader, &state->file, directory, &layout));
    if (!ks_shape_equal(layout.samples, mask.shape))
        return ks_reader_fail(
            reader, KS_ERROR_UNSUPPORTED, "a mask of %s for an image of %s cannot be read",
            ks_shape_describe(layout.samples).text, ks_shape_describe(picture->shape).text);
    return ks_tiff_read_samples(reader, &state->file, &layout, &mask);
}

static ks_status read_page(ks_reader *reader, const ks_image *samples, ks_image *picture)
{
    tiff_reader *state = reader->state;
    const ks_tiff_layout *layout = &state->layout;
    const uint64_t mask_directory = state->pages[state->current].mask;
    KS_TRY(ks_tiff_read_samples(reader, &state->file, layout, samples));
    if (reader->page.masked)
        KS_TRY(ks_image_add_mask(reader->context, picture));
    const bool by_value = layout->has_nodata && !mask_directory; /* as in GDAL, a mask overrules */
    for (int y = 0; by_value && y < samples->shape.height; y++)
        ks_mask_nodata(samples->shape, ks_image_row(samples, y), unpacked_nodata(layout),
                       picture->mask + y * picture->mask_stride);
    ks_tiff_interpret(state->file.tiff, layout, samples, picture);
    return mask_directory ? read_mask_directory(reader, mask_directory, picture) : KS_OK;
}

static ks_status tiff_decode(ks_reader *reader, ks_image *image)
{
    const tiff_reader *state = reader->state;
    if (ks_shape_equal(state->layout.samples, image->shape))
        return read_page(reader, image, image);
    ks_image samples;
    KS_TRY(ks_image_create(reader->context, state->layout.samples, &samples));
    const ks_status status = read_page(reader, &samples, image);
    ks_image_destroy(&samples);
    return status;
}

static ks_status tiff_read_tags(ks_reader *reader, ks_tags *tags)
{
    const tiff_reader *state = reader->state;
    return ks_tiff_get_tags(reader->context, state->file.tiff, tags);
}

static void tiff_close(ks_reader *reader)
{
    tiff_reader *state = reader->state;
    ks_tiff_close(&state->file);
    ks_free(state->pages);
}

const ks_decoder ks_tiff_decoder = {
    .name = "TIFF",
    .holds_arrays = true,
    .state_size = sizeof(tiff_reader),
    .recognises = tiff_recognises,
    .open = tiff_open,
    .select = tiff_select,
    .decode = tiff_decode,
    .read_tags = tiff_read_tags,
    .close = tiff_close,
};
