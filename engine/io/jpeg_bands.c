/* Each band has a decoder of its own. It cannot enter the coded data at any row: it enters at a
 * restart marker, as cameras and we write them, or else at the top, and skips down to its rows.
 * Skipping still costs the Huffman decoding, so then two bands are all that pays.
 *
 * A unit is the blocks that are coded together. A band skips at least a row of units, because
 * chroma is interpolated from the row above. The pixels are then those of a single pass. */
#include "io/jpeg_bands.h"

#include <string.h>

enum {
    INKS = 4,
    MOST_SCANS = 500, /* each takes a pass over the image; ten are usual */
    SAMPLES_A_BYTE =
        22, /* that the rest of decoding makes in the time of one byte's Huffman codes */
};

typedef struct band {
    struct jpeg_decompress_struct codec; /* first, so that libjpeg's pointer is one to the band */
    ks_jpeg_trap trap;
    struct jpeg_progress_mgr monitor;
    int entry, top, bottom; /* rows */
    int restarts;           /* that come before its entry */
    uint8_t *inks;          /* a row of CMYK */
    bool failed;
} band;

typedef struct coded_file {
    uint8_t *bytes;
    size_t size;
    uint8_t *frame; /* its segment; NULL if the header has junk in it */
} coded_file;

ks_status ks_jpeg_failure(const ks_reader *reader, const ks_jpeg_trap *trap)
{
    switch (trap->errors.msg_code) {
    case JWRN_JPEG_EOF:
        return ks_reader_cut_off(reader);
    case JERR_OUT_OF_MEMORY:
        return ks_reader_fail(reader, KS_ERROR_MEMORY, "out of memory");
    case JERR_BAD_SCAN_SCRIPT:
        return ks_reader_fail(reader, KS_ERROR_LIMIT, "it is past the limit of %d scans",
                              MOST_SCANS);
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "12-bit, lossless and hierarchical JPEG cannot be read");
    default:
        return ks_reader_damaged(reader, trap->message);
    }
}

static uint8_t *find_frame(uint8_t *bytes, size_t size)
{
    return ks_jpeg_find_segment(bytes, size, KS_JPEG_START_OF_FRAME, KS_JPEG_START_OF_FRAME + 2);
}

/* Returns how many bands the restart markers allow, up to `threads`, and places those. */
static int cut_at_restarts(j_decompress_ptr header, int threads, band bands[])
{
    const int interval = (int)header->restart_interval;
    const int unit_rows = (int)header->total_iMCU_rows;
    const int unit_height = DCTSIZE * header->max_v_samp_factor;
    const bool grey = header->num_components == 1;
    const int across =
        ks_divide_up((int)header->image_width, DCTSIZE * (grey ? 1 : header->max_h_samp_factor));
    if (!interval || (grey && unit_height != DCTSIZE))
        return 1;
    int count = 1;
    for (int row = 1; row + 1 < unit_rows && count < threads; row++)
        if (row * across % interval == 0 && (row + 1) * threads >= count * unit_rows)
            bands[count++] = (band){.entry = row * unit_height,
                                    .top = (row + 1) * unit_height,
                                    .restarts = row * across / interval};
    return count;
}

/* The lower band starts where both will finish together. */
static int cut_in_two(const coded_file *file, ks_shape shape, band bands[])
{
    const double skipping = SAMPLES_A_BYTE * (double)file->size;
    const double rest = (double)ks_shape_bytes(shape);
    bands[1].top = (int)(shape.height * (skipping + rest) / (skipping + 2 * rest));
    return bands[1].top > 0 ? 2 : 1;
}

static int plan_bands(const ks_reader *reader, j_decompress_ptr header, const coded_file *file,
                      int threads, band bands[])
{
    int count = 1;
    if (threads > 1 && file->frame && !jpeg_has_multiple_scans(header)) {
        count = cut_at_restarts(header, threads, bands);
        if (count == 1 && !reader->context->in_pipeline)
            count = cut_in_two(file, reader->page.shape, bands);
    }
    for (int i = 0; i < count; i++)
        bands[i].bottom = i + 1 < count ? bands[i + 1].top : reader->page.shape.height;
    return count;
}

static void count_scans(j_common_ptr codec)
{
    if (((j_decompress_ptr)codec)->input_scan_number > MOST_SCANS)
        ERREXIT(codec, JERR_BAD_SCAN_SCRIPT);
}

/* Markers count from the top of the image, and the decoder expects them to count from its entry. */
static boolean take_restart(j_decompress_ptr codec, int expected)
{
    const int number = (((band *)codec)->restarts + expected) % KS_JPEG_RESTART_MARKERS;
    if (codec->unread_marker != JPEG_RST0 + number)
        ERREXIT2(codec, JWRN_MUST_RESYNC, codec->unread_marker, number);
    codec->unread_marker = 0;
    return TRUE;
}

/* The decoder is shown an image that starts at its entry. */
static bool open_band(const coded_file *file, int height, band *self)
{
    self->codec.err = ks_jpeg_set_trap(&self->trap);
    if (setjmp(self->trap.escape))
        return false;
    if (file->frame)
        ks_jpeg_set_height(file->frame, height - self->entry);
    jpeg_create_decompress(&self->codec);
    jpeg_mem_src(&self->codec, file->bytes, file->size);
    jpeg_read_header(&self->codec, TRUE);
    self->codec.src->resync_to_restart = take_restart;
    self->monitor.progress_monitor = count_scans;
    self->codec.progress = &self->monitor;
    return true;
}

static void pass_restarts(j_decompress_ptr codec, int count)
{
    struct jpeg_source_mgr *source = codec->src;
    const uint8_t *end = source->next_input_byte + source->bytes_in_buffer;
    const uint8_t *next = source->next_input_byte;
    while (count > 0 && next < end) {
        const uint8_t *mark = memchr(next, 0xff, end - next - 1);
        const bool is_restart = mark && (mark[1] & -KS_JPEG_RESTART_MARKERS) == JPEG_RST0;
        next = mark ? mark + 1 + is_restart : end;
        count -= is_restart;
    }
    source->next_input_byte = next;
    source->bytes_in_buffer = end - next;
}

/* CMYK files follow Adobe in storing 255 for no ink. */
static void inks_to_rgb(const uint8_t *inks, int width, uint8_t *rgb)
{
    for (int x = 0; x < width; x++)
        for (int c = 0; c < 3; c++)
            rgb[3 * x + c] = (inks[INKS * x + c] * inks[INKS * x + 3] + 127) / 255;
}

static void read_rows(band *self, const ks_image *image)
{
    j_decompress_ptr codec = &self->codec;
    pass_restarts(codec, self->restarts);
    jpeg_start_decompress(codec);
    jpeg_skip_scanlines(codec, self->top - self->entry);
    for (int y = self->top; y < self->bottom; y++) {
        JSAMPROW row = self->inks ? self->inks : ks_image_row(image, y);
        jpeg_read_scanlines(codec, &row, 1);
        if (self->inks)
            inks_to_rgb(self->inks, image->shape.width, ks_image_row(image, y));
    }
    if (self->bottom == image->shape.height)
        jpeg_finish_decompress(codec);
}

static void read_band(band *self, const ks_image *image)
{
    if (setjmp(self->trap.escape))
        self->failed = true;
    else
        read_rows(self, image);
}

/* Stereo cameras and Motion JPEG append pictures. Smaller ones are previews or gain maps, and a
 * gain map of the full size must not make a photograph unreadable. */
static void warn_of_next_picture(const ks_reader *reader, const coded_file *file, size_t left)
{
    uint8_t *next = memchr(file->bytes + file->size - left, 0xff, left);
    const uint8_t *frame = next ? find_frame(next, file->bytes + file->size - next) : NULL;
    const ks_shape shape = reader->page.shape;
    if (frame && ks_load_big(frame + KS_JPEG_HEIGHT_AT, 4) ==
                     ((uint32_t)shape.height << 16 | (uint32_t)shape.width))
        ks_log(reader->context, KS_LOG_WARNING,
               "%s has more than one picture, and only the first is read", reader->path);
}

static ks_status read_bands(ks_reader *reader, const coded_file *file, band bands[], int count,
                            const ks_image *image)
{
    for (band *self = bands; self < bands + count; self++) {
        if (!open_band(file, image->shape.height, self))
            return ks_jpeg_failure(reader, &self->trap);
        if (self->codec.out_color_space == JCS_CMYK) {
            self->inks = ks_alloc(reader->context, image->shape.width, INKS);
            if (!self->inks)
                return KS_ERROR_MEMORY;
        }
    }
#pragma omp parallel for num_threads(count)
    for (int i = 0; i < count; i++)
        read_band(&bands[i], image);
    for (int i = 0; i < count; i++)
        if (bands[i].failed)
            return ks_jpeg_failure(reader, &bands[i].trap);
    warn_of_next_picture(reader, file, bands[count - 1].codec.src->bytes_in_buffer);
    return KS_OK;
}

ks_status ks_jpeg_read_bands(ks_reader *reader, j_decompress_ptr header, const ks_image *image)
{
    const int threads = ks_coding_threads(reader->context, ks_shape_bytes(image->shape));
    band *bands = ks_alloc(reader->context, 1, threads * sizeof *bands + reader->size);
    if (!bands)
        return KS_ERROR_MEMORY;
    memset(bands, 0, threads * sizeof *bands);
    coded_file file = {(uint8_t *)(bands + threads), reader->size};
    rewind(reader->file);
    ks_status status = ks_reader_bytes(reader, file.bytes, file.size);
    if (status == KS_OK) {
        file.frame = find_frame(file.bytes, file.size);
        status = read_bands(reader, &file, bands, plan_bands(reader, header, &file, threads, bands),
                            image);
    }
    for (int i = 0; i < threads; i++) {
        jpeg_destroy_decompress(&bands[i].codec);
        ks_free(bands[i].inks);
    }
    ks_free(bands);
    return status;
}
