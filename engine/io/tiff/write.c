/* Writes TIFF. libtiff keeps the directories, and encode.c makes the chunks.
 *
 * An image goes in strips, which every program reads. That of a ks_row_writer goes in tiles if it
 * is too large for a classic TIFF, and is a tiled pyramid under the name of an OME-TIFF. */
#include "io/tiff/write.h"
#include "io/files.h"
#include "io/polarity.h"
#include "io/tiff/classic.h"
#include "io/tiff/describe.h"
#include "io/tiff/imagej.h"

#include <errno.h>

enum {
    TILE_SIDE = 256,
    STRIP_BYTES = 128 << 10,
    MAX_LEVELS = 24,
};

ks_status ks_tiff_checked(const ks_tiff_writer *state, bool succeeded)
{
    const ks_row_writer *writer = state->writer;
    if (succeeded)
        return KS_OK;
    KS_TRY(ks_arena_status(&writer->arena));
    errno = state->file.system_error;
    if (errno)
        return ks_fail_system(writer->context, "write", writer->path);
    return ks_fail(writer->context, KS_ERROR_IO, "cannot write %s: %s", writer->path,
                   state->file.reason);
}

static bool set_layout_tags(const ks_tiff_writer *state, int channels, int bits, int photometric)
{
    TIFF *tiff = state->file.tiff;
    const ks_shape shape = state->writer->shape;
    const bool separate = state->writer->plan.separate && channels > 1;
    const int compression = state->compressed ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, shape.width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, shape.height) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                        separate ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression) &&
           (state->tiled ? TIFFSetField(tiff, TIFFTAG_TILEWIDTH, state->chunk_width) &&
                               TIFFSetField(tiff, TIFFTAG_TILELENGTH, state->chunk_height)
                         : TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP,
                                        state->end_to_end ? shape.height : state->chunk_height));
}

static bool set_sample_tags(const ks_tiff_writer *state)
{
    TIFF *tiff = state->file.tiff;
    ks_row_writer *writer = state->writer;
    ks_shape shape = writer->shape;
    if (writer->plan.separate)
        shape = (ks_shape){.channels = writer->plan.bands, shape.type, ks_meaning_of(false, false)};
    const bool real = ks_type_is_float(shape.type);
    const int format = real                             ? SAMPLEFORMAT_IEEEFP
                       : ks_type_lowest(shape.type) < 0 ? SAMPLEFORMAT_INT
                                                        : SAMPLEFORMAT_UINT;
    const bool by_value = writer->marking == KS_MARK_NAN || writer->marking == KS_MARK_NODATA ||
                          writer->marking == KS_MARK_VALUE;
    const int photometric = ks_shape_is_colour(shape)                 ? PHOTOMETRIC_RGB
                            : ks_is_min_white(&writer->tags.metadata) ? PHOTOMETRIC_MINISWHITE
                                                                      : PHOTOMETRIC_MINISBLACK;
    return set_layout_tags(state, shape.channels, 8 * (int)ks_type_size(shape.type), photometric) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, format) &&
           (!state->differenced || TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL)) &&
           ks_tiff_set_extra_samples(tiff, shape, writer->tags.premultiplied) &&
           (!by_value || ks_tiff_set_nodata(tiff, writer->nodata));
}

static bool set_image_tags(const ks_tiff_writer *state)
{
    TIFF *tiff = state->file.tiff;
    ks_row_writer *writer = state->writer;
    const int levels = ks_tiff_coarser_levels(state);
    return set_sample_tags(state) &&
           ks_tiff_set_description(tiff, writer, writer->pages_begun == 1, state->end_to_end) &&
           (!levels || TIFFSetField(tiff, TIFFTAG_SUBIFD, levels, (uint64_t[MAX_LEVELS]){0}));
}

ks_status ks_tiff_begin_level(ks_tiff_writer *state)
{
    state->next_chunk = 0;
    return ks_tiff_checked(
        state, TIFFSetField(state->file.tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE) &&
                   set_sample_tags(state));
}

/* Classic TIFF ends at 4 GB. Suppose that nothing compresses, and that every page has a mask. */
static bool may_need_big_tiff(const ks_row_writer *writer)
{
    const ks_shape shape = writer->shape;
    const double page = (double)ks_shape_bytes(shape) + (shape.width / 8.0 + 1) * shape.height;
    return writer->pages == 0 || (1.01 * page + 1024) * writer->pages > UINT32_MAX;
}

/* Floating point gains little without a predictor that many readers lack. ImageJ 1.53 takes
 * deflated differences for the samples, and scrambles deflated 16-bit samples in three planes or
 * four bands. What it would not open in any case is differenced. */
static void choose_compression(ks_tiff_writer *state)
{
    const ks_row_writer *writer = state->writer;
    const bool separate = writer->plan.separate;
    const int bands = separate ? writer->plan.bands : writer->shape.channels;
    const size_t size = ks_type_size(writer->shape.type);
    const bool real = ks_type_is_float(writer->shape.type);
    const bool imagej_opens =
        !state->tiled && (bands == 1 || separate || (size <= 2 && (bands == 3 || bands == 4)));
    const bool scrambled = imagej_opens && size == 2 && (bands == 4 || (separate && bands == 3));
    state->compressed = state->tiled || !(real || state->end_to_end || scrambled);
    state->differenced = state->compressed && !real && !imagej_opens;
}

/* The page's band among those that share its directory. */
static int layer_of(const ks_row_writer *writer, int page)
{
    return writer->plan.separate ? page % writer->plan.bands : 0;
}

static ks_status open_file(ks_tiff_writer *state)
{
    const ks_row_writer *writer = state->writer;
    const bool big = state->pyramid || may_need_big_tiff(writer);
    state->first = writer->shape;
    state->end_to_end = writer->plan.convention == KS_CONVENTION_IMAGEJ && writer->pages > 0 &&
                        !state->tiled && writer->marking != KS_MARK_MASK &&
                        ks_shape_bytes(writer->shape) < INT32_MAX;
    const char *mode = big && !state->end_to_end ? "w8" : "w";
    return ks_tiff_checked(state, ks_tiff_open(&state->file, fileno(writer->file), mode));
}

static ks_status list_pages(const ks_tiff_writer *state, int pages)
{
    const ks_row_writer *writer = state->writer;
    return ks_check_written(
        writer->context, writer->path,
        ks_tiff_list_pages(fileno(writer->file), pages, ks_shape_bytes(state->first)));
}

/* From here on, each page has its own directory. */
static ks_status leave_imagej_layout(ks_tiff_writer *state, int pages)
{
    const ks_row_writer *writer = state->writer;
    if ((double)pages * (double)ks_shape_bytes(state->first) > INT32_MAX)
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: an ImageJ stack of this size must have all its %d pages, each of %s",
                       writer->path, writer->pages, ks_shape_describe(state->first).text);
    state->end_to_end = false;
    state->first_offset = 0;
    return list_pages(state, pages);
}

static ks_status tiff_begin(ks_row_writer *writer)
{
    ks_tiff_writer *state = writer->state;
    const int page = writer->pages_begun - 1;
    state->writer = writer;
    state->pyramid =
        writer->may_tile && ks_names_ome(writer->path) && writer->marking != KS_MARK_MASK;
    state->tiled = state->pyramid || (writer->may_tile && may_need_big_tiff(writer));
    state->chunk_width = state->tiled ? TILE_SIDE : writer->shape.width;
    state->chunk_height = state->tiled ? TILE_SIDE : ks_writer_rows_in(writer, STRIP_BYTES);
    state->mask_size = 0;
    const int across = ks_divide_up(writer->shape.width, state->chunk_width);
    const int down = ks_divide_up(ks_deflate_batch(writer->context), across);
    writer->batch_rows = state->chunk_height * down;
    if (page == 0)
        KS_TRY(open_file(state));
    state->varied |= !ks_shape_equal(writer->shape, state->first);
    if (state->varied && state->end_to_end)
        KS_TRY(leave_imagej_layout(state, page));
    choose_compression(state);
    if (layer_of(writer, page) > 0 || (state->end_to_end && page > 0))
        return KS_OK;
    state->next_chunk = 0;
    return ks_tiff_checked(state,
                           set_image_tags(state) &&
                               (!state->end_to_end || TIFFCheckpointDirectory(state->file.tiff)));
}

static ks_status tiff_end(ks_row_writer *writer)
{
    ks_tiff_writer *state = writer->state;
    TIFF *tiff = state->file.tiff;
    if (layer_of(writer, writer->pages_begun) > 0 || state->first_offset)
        return KS_OK;
    if (state->end_to_end)
        state->first_offset = (int64_t)TIFFGetStrileOffset(tiff, 0);
    KS_TRY(ks_tiff_checked(state, TIFFWriteDirectory(tiff)));
    if (writer->marking != KS_MARK_MASK)
        return ks_tiff_write_levels(state);
    KS_TRY(ks_tiff_checked(state, TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_MASK) &&
                                      set_layout_tags(state, 1, 1, PHOTOMETRIC_MASK)));
    KS_TRY(ks_tiff_write_mask(state));
    return ks_tiff_checked(state, TIFFWriteDirectory(tiff));
}

/* The first directory was written when the rest was only planned. Pages that are not alike are
 * mere frames. */
static ks_status describe_again(ks_tiff_writer *state)
{
    ks_row_writer *writer = state->writer;
    TIFF *tiff = state->file.tiff;
    const bool end_to_end = state->end_to_end;
    if (end_to_end)
        KS_TRY(leave_imagej_layout(state, writer->pages_begun));
    if (state->varied)
        snprintf(writer->warning, sizeof writer->warning, "description of axes and spacing");
    return ks_tiff_checked(
        state, TIFFSetDirectory(tiff, 0) &&
                   (state->varied ? TIFFUnsetField(tiff, TIFFTAG_IMAGEDESCRIPTION)
                                  : ks_tiff_set_description(tiff, writer, true, end_to_end)) &&
                   TIFFRewriteDirectory(tiff));
}

static ks_status tiff_finish(ks_row_writer *writer, bool as_planned)
{
    ks_tiff_writer *state = writer->state;
    const bool may_have_lut = state->end_to_end;
    if (writer->plan.convention && (!as_planned || state->varied))
        KS_TRY(describe_again(state));
    else if (state->end_to_end)
        KS_TRY(list_pages(state, writer->pages));
    if (TIFFIsBigTIFF(state->file.tiff) && !state->pyramid)
        return ks_check_written(writer->context, writer->path,
                                ks_tiff_make_classic(fileno(writer->file)));
    return may_have_lut ? ks_check_written(writer->context, writer->path,
                                           ks_tiff_resolve_lut(fileno(writer->file)))
                        : KS_OK;
}

static void tiff_close(ks_row_writer *writer)
{
    ks_tiff_writer *state = writer->state;
    ks_tiff_close(&state->file);
    ks_buffer_release(&state->deflater);
    ks_free(state->mask_chunks);
    ks_spool_close(&state->coarser);
    ks_buffer_release(&state->half);
}

const ks_encoder ks_tiff_encoder = {
    .info = {"TIFF", .holds_numbers = true, .widest_type = KS_F64},
    .suffixes = {".tif", ".tiff"},
    .holds_bands = true,
    .holds_pages = true,
    .holds_every_tag = true,
    .integer_marking = KS_MARK_MASK,
    .state_size = sizeof(ks_tiff_writer),
    .begin = tiff_begin,
    .encode = ks_tiff_encode,
    .end = tiff_end,
    .finish = tiff_finish,
    .close = tiff_close,
};
