/* Decodes the strips or tiles of one TIFF directory. Each thread has its own libtiff handle. */
#include "io/tiff_layout.h"

#include <omp.h>
#include <string.h>

typedef struct worker {
    ks_tiff_file *file;
    ks_tiff_file own_file;
    uint8_t *chunk; /* as libtiff decodes it */
    uint8_t *row;   /* one of its rows, unpacked */
    bool failed, inexact;
} worker;

/* Where a chunk lies in the image. */
typedef struct placement {
    ks_image area;
    int plane;
    int channels; /* that it holds */
} placement;

static int chunk_channels(const ks_tiff_layout *layout)
{
    return layout->planar ? 1 : layout->samples.channels;
}

static size_t chunk_row_bytes(const ks_tiff_layout *layout)
{
    return ((size_t)layout->chunk_width * chunk_channels(layout) * layout->encoding.bits + 7) / 8;
}

bool ks_tiff_decodes_in_place(const ks_tiff_layout *layout)
{
    const ks_encoding encoding = layout->encoding;
    return !layout->tiled && !layout->planar && (encoding.bits < 64 || encoding.kind == KS_REAL) &&
           (size_t)encoding.bits == 8 * ks_type_size(layout->samples.type);
}

static placement place_chunk(const ks_tiff_layout *layout, const ks_image *samples, uint32_t index)
{
    const ks_shape shape = samples->shape;
    const int width = (int)layout->chunk_width;
    const int height = (int)layout->chunk_height;
    const uint32_t across = ks_divide_up(shape.width, width);
    const uint32_t down = ks_divide_up(shape.height, height);
    const int x = (int)(index % across) * width;
    const int y = (int)(index / across % down) * height;
    return (placement){
        .area = ks_image_crop(samples, x, y, ks_min(width, shape.width - x),
                              ks_min(height, shape.height - y)),
        .plane = (int)(index / across / down),
        .channels = chunk_channels(layout),
    };
}

/* GDAL leaves out the chunks that hold nothing but nodata, or zeros. */
static void fill_absent_chunk(const ks_tiff_layout *layout, const placement *place)
{
    const ks_shape shape = place->area.shape;
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(shape.type);
    const bool in_range = !(layout->nodata < ks_type_lowest(shape.type)) &&
                          layout->nodata <= ks_type_highest(shape.type);
    _Alignas(double) uint8_t sample[sizeof(double)] = {0};
    if (layout->has_nodata && (in_range || ks_type_is_float(shape.type)))
        ks_samples_store(shape.type, &layout->nodata, 1, sample);
    for (int y = 0; y < shape.height; y++)
        ks_copy_strided(sample, 0, (char *)ks_image_row(&place->area, y) + place->plane * size,
                        size * shape.channels / place->channels,
                        (size_t)shape.width * place->channels, size);
}

static bool unpack_chunk(const ks_tiff_layout *layout, const worker *self, const placement *place)
{
    const ks_shape shape = place->area.shape;
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(shape.type);
    const size_t count = (size_t)shape.width * place->channels;
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = ks_image_row(&place->area, y);
        if (!ks_samples_unpack(layout->encoding, self->chunk + y * chunk_row_bytes(layout), count,
                               layout->planar ? self->row : row))
            return false;
        if (layout->planar)
            ks_copy_strided(self->row, size, row + place->plane * size, shape.channels * size,
                            count, size);
    }
    return true;
}

static void read_chunk(const ks_tiff_layout *layout, const ks_image *samples, uint32_t index,
                       worker *self)
{
    TIFF *tiff = self->file->tiff;
    const placement place = place_chunk(layout, samples, index);
    if (TIFFGetStrileByteCount(tiff, index) == 0 && TIFFGetStrileOffset(tiff, index) == 0) {
        fill_absent_chunk(layout, &place);
        self->failed = self->file->corrupt;
        return;
    }
    const bool in_place = ks_tiff_decodes_in_place(layout);
    void *target = in_place ? place.area.data : self->chunk;
    const size_t rows = layout->tiled ? layout->chunk_height : (size_t)place.area.shape.height;
    const tmsize_t size = (tmsize_t)(rows * chunk_row_bytes(layout));
    self->file->shift = layout->shift;
    const tmsize_t decoded = layout->tiled ? TIFFReadEncodedTile(tiff, index, target, size)
                                           : TIFFReadEncodedStrip(tiff, index, target, size);
    self->file->shift = 0;
    self->failed = decoded != size || self->file->corrupt;
    /* Writers pack 24 bits like any other odd width, but libtiff has swapped them like a word. */
    if (layout->encoding.bits == 24 && TIFFIsByteSwapped(tiff))
        ks_samples_swap_bytes(target, size / 3, 3);
    if (!self->failed && !in_place)
        self->failed = self->inexact = !unpack_chunk(layout, self, &place);
}

static ks_status hire(ks_reader *reader, const ks_tiff_layout *layout, worker *self)
{
    if (!self->file) {
        self->file = &self->own_file;
        if (!ks_tiff_open(self->file, fileno(reader->file), "rmh"))
            return ks_tiff_failure(reader, self->file);
        ks_tiff_layout same;
        KS_TRY(ks_tiff_describe(reader, self->file, layout->directory, &same));
    }
    if (ks_tiff_decodes_in_place(layout))
        return KS_OK;
    KS_TRY(ks_reader_check_claim(reader, layout->chunk_height * chunk_row_bytes(layout)));
    self->chunk = ks_alloc(reader->context, layout->chunk_height, chunk_row_bytes(layout));
    if (self->chunk)
        self->row = ks_alloc(reader->context, layout->chunk_width, sizeof(double));
    return self->row ? KS_OK : KS_ERROR_MEMORY;
}

static ks_status read_chunks(ks_reader *reader, const ks_tiff_layout *layout,
                             const ks_image *samples, int64_t chunks, worker *workers, int threads)
{
    for (int i = 0; i < threads; i++)
        KS_TRY(hire(reader, layout, &workers[i]));
#pragma omp parallel for num_threads(threads) schedule(guided)
    for (int64_t index = 0; index < chunks; index++) {
        worker *self = &workers[omp_get_thread_num()];
        if (!self->failed)
            read_chunk(layout, samples, index, self);
    }
    for (int i = 0; i < threads; i++)
        if (workers[i].failed)
            return workers[i].inexact ? ks_reader_inexact(reader)
                                      : ks_tiff_failure(reader, workers[i].file);
    return KS_OK;
}

/* Subsampled YCbCr and L*a*b*, as RGB. */
static ks_status render(ks_reader *reader, ks_tiff_file *file, const ks_image *picture)
{
    const ks_shape shape = picture->shape;
    const size_t count = (size_t)shape.width * shape.height;
    uint32_t *pixels = ks_alloc(reader->context, count, sizeof *pixels);
    if (!pixels)
        return KS_ERROR_MEMORY;
    uint16_t as_stored = ORIENTATION_TOPLEFT;
    TIFFGetField(file->tiff, TIFFTAG_ORIENTATION, &as_stored);
    const bool rendered =
        TIFFReadRGBAImageOriented(file->tiff, shape.width, shape.height, pixels, as_stored, true) &&
        !file->corrupt;
    uint8_t *rgb = picture->data;
    for (size_t i = 0; rendered && i < count; i++) {
        rgb[3 * i] = TIFFGetR(pixels[i]);
        rgb[3 * i + 1] = TIFFGetG(pixels[i]);
        rgb[3 * i + 2] = TIFFGetB(pixels[i]);
    }
    ks_free(pixels);
    return rendered ? KS_OK : ks_tiff_failure(reader, file);
}

ks_status ks_tiff_read_samples(ks_reader *reader, ks_tiff_file *file, const ks_tiff_layout *layout,
                               const ks_image *samples)
{
    if (layout->rendered)
        return render(reader, file, samples);
    const int64_t chunks =
        layout->tiled ? TIFFNumberOfTiles(file->tiff) : TIFFNumberOfStrips(file->tiff);
    const int useful = ks_coding_threads(reader->context, ks_shape_bytes(samples->shape));
    const int threads = chunks < useful ? (int)chunks : useful;
    if (threads == 0)
        return ks_tiff_failure(reader, file);
    worker *workers = ks_alloc_zeroed(reader->context, threads, sizeof *workers);
    if (!workers)
        return KS_ERROR_MEMORY;
    workers[0].file = file;
    const ks_status status = read_chunks(reader, layout, samples, chunks, workers, threads);
    for (int i = 0; i < threads; i++) {
        ks_tiff_close(&workers[i].own_file);
        ks_free(workers[i].chunk);
        ks_free(workers[i].row);
    }
    ks_free(workers);
    return status;
}
