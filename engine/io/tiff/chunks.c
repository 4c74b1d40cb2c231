/* Decodes the strips or tiles that an area of a TIFF directory touches. Each thread has its own
 * libtiff handle. */
#include "io/jpeg2000.h"
#include "io/tiff/inflate.h"

#include <omp.h>
#include <string.h>

enum {
    WORKERS_SHARE = 8,      /* of the memory, their buffers take at most one part in this many */
    MAPPED_BYTES = 1 << 20, /* that are decoded from a map before its pages are given back */
};

typedef struct ks_tiff_worker {
    ks_tiff_file *file;
    ks_tiff_file own_file;
    uint64_t directory; /* that it is ready for */
    uint8_t *chunk;     /* as libtiff decodes it */
    uint8_t *row;       /* one of its rows, unpacked */
    ks_tiff_inflater *inflater;
    uint32_t strip; /* being decoded row by row */
    int next_row;
    bool failed, inexact;
} worker;

typedef struct request {
    const ks_tiff_layout *layout;
    ks_encoding encoding;
    int band, x, y;
    const ks_image *target;
    int first_column, columns, first_row, rows; /* of chunks */
} request;

/* The part of a chunk that is wanted, and where it goes. */
typedef struct placement {
    uint32_t index;
    int x, y; /* within the chunk */
    int top;  /* of the chunk */
    ks_image area;
    int from, to, bands;
} placement;

static int64_t count_chunks(const request *job)
{
    return (int64_t)job->columns * job->rows *
           (job->layout->planar ? job->target->shape.channels : 1);
}

static placement place_chunk(const request *job, int64_t number)
{
    const ks_tiff_layout *layout = job->layout;
    const ks_shape wanted = job->target->shape;
    const int width = (int)layout->chunk_width;
    const int height = (int)layout->chunk_height;
    const int column = job->first_column + (int)(number % job->columns);
    const int row = job->first_row + (int)(number / job->columns % job->rows);
    const int band = (int)(number / job->columns / job->rows);
    const int left = ks_max(job->x, column * width);
    const int top = ks_max(job->y, row * height);
    const uint32_t across = ks_divide_up(layout->samples.width, width);
    const uint32_t down = ks_divide_up(layout->samples.height, height);
    return (placement){
        .index = ((layout->planar ? job->band + band : 0) * down + row) * across + column,
        .x = left - column * width,
        .y = top - row * height,
        .top = row * height,
        .area = ks_image_crop(job->target, left - job->x, top - job->y,
                              ks_min(job->x + wanted.width, (column + 1) * width) - left,
                              ks_min(job->y + wanted.height, (row + 1) * height) - top),
        .from = layout->planar ? 0 : job->band,
        .to = band,
        .bands = layout->planar ? 1 : wanted.channels,
    };
}

/* GDAL leaves out the chunks that hold nothing but nodata, or zeros. */
static void fill_absent_chunk(const ks_tiff_layout *layout, const placement *place)
{
    const ks_shape shape = place->area.shape;
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(shape.type);
    _Alignas(double) uint8_t sample[sizeof(double)] = {0};
    if (layout->has_nodata && ks_type_holds(shape.type, layout->nodata))
        ks_samples_store(shape.type, &layout->nodata, 1, sample);
    for (int y = 0; y < shape.height; y++)
        ks_copy_strided(sample, 0, (char *)ks_image_row(&place->area, y) + place->to * size,
                        size * shape.channels / place->bands, (size_t)shape.width * place->bands,
                        size);
}

static void unpack_row(const request *job, worker *self, const placement *place, uint8_t *stored,
                       int y)
{
    const ks_shape shape = place->area.shape;
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(shape.type);
    const ptrdiff_t channels = ks_tiff_chunk_channels(job->layout);
    const size_t count = (size_t)(place->x + shape.width) * channels;
    /* Writers pack 24 bits like any other odd width, but libtiff has swapped them like a word. */
    if (job->encoding.bits == 24 && TIFFIsByteSwapped(self->file->tiff))
        ks_samples_swap_bytes(stored, count, 3);
    if (!ks_encoding_is_native(job->encoding)) {
        self->failed = self->inexact = !ks_samples_unpack(job->encoding, stored, count, self->row);
        stored = self->row;
    }
    ks_copy_strided(stored + (place->x * channels + place->from) * size, channels * size,
                    (char *)ks_image_row(&place->area, y) + place->to * size, shape.channels * size,
                    shape.width, place->bands * size);
}

static bool decode_chunk(const ks_tiff_layout *layout, worker *self, uint32_t index, int rows,
                         uint8_t *target)
{
    if (layout->codec == KS_TIFF_DEFLATE) {
        ks_tiff_inflate_begin(self->inflater, self->file, layout, index);
        return ks_tiff_inflate_rows(self->inflater, target, rows) &&
               ks_tiff_inflate_finish(self->inflater);
    }
    const tmsize_t size = (tmsize_t)(rows * ks_tiff_chunk_row_bytes(layout));
    return size == (layout->tiled ? TIFFReadEncodedTile
                                  : TIFFReadEncodedStrip)(self->file->tiff, index, target, size);
}

static void read_whole_chunk(const request *job, worker *self, const placement *place)
{
    const ks_tiff_layout *layout = job->layout;
    const ks_shape shape = place->area.shape;
    const size_t row_bytes = ks_tiff_chunk_row_bytes(layout);
    const int rows = layout->tiled
                         ? (int)layout->chunk_height
                         : ks_min((int)layout->chunk_height, layout->samples.height - place->top);
    const bool in_place = ks_encoding_is_native(job->encoding) && shape.height == rows &&
                          shape.channels == ks_tiff_chunk_channels(layout) &&
                          ks_shape_row_bytes(shape) == row_bytes &&
                          place->area.stride == (ptrdiff_t)row_bytes;
    self->failed =
        !decode_chunk(layout, self, place->index, rows, in_place ? place->area.data : self->chunk);
    for (int y = 0; !in_place && !self->failed && y < shape.height; y++)
        unpack_row(job, self, place, self->chunk + (place->y + y) * row_bytes, y);
}

static bool decode_next_row(const ks_tiff_layout *layout, worker *self, int top, int plane)
{
    if (layout->codec != KS_TIFF_DEFLATE)
        return TIFFReadScanline(self->file->tiff, self->chunk, self->next_row, plane) >= 0;
    if (self->next_row == top)
        ks_tiff_inflate_begin(self->inflater, self->file, layout, self->strip);
    const int bottom = ks_min(top + (int)layout->chunk_height, layout->samples.height);
    return ks_tiff_inflate_rows(self->inflater, self->chunk, 1) &&
           (self->next_row + 1 < bottom || ks_tiff_inflate_finish(self->inflater));
}

/* A codec cannot skip, so the rows above the area are decoded too, unless they were just now. */
static void read_strip_by_rows(const request *job, worker *self, const placement *place)
{
    const int first = place->top + place->y;
    const int plane = job->layout->planar ? job->band + place->to : 0;
    const int stretch = ks_max((int)(MAPPED_BYTES / ks_tiff_chunk_row_bytes(job->layout)), 1);
    if (self->strip != place->index || self->next_row > first || self->next_row < place->top)
        self->next_row = place->top;
    self->strip = place->index;
    for (; self->next_row < first + place->area.shape.height && !self->failed; self->next_row++) {
        self->failed = !decode_next_row(job->layout, self, place->top, plane);
        if (!self->failed && self->next_row >= first)
            unpack_row(job, self, place, self->chunk, self->next_row - first);
        if (self->next_row % stretch == 0)
            ks_tiff_forget_pages(self->file);
    }
}

static void read_jpeg2000(const request *job, worker *self, const placement *place)
{
    TIFF *tiff = self->file->tiff;
    ks_jpeg2000 source = {self->file->descriptor, (int64_t)TIFFGetStrileOffset(tiff, place->index),
                          (int64_t)TIFFGetStrileByteCount(tiff, place->index),
                          .ycbcr = job->layout->codes_ycbcr};
    self->failed = !ks_jpeg2000_decode(&source, place->x, place->y, place->from, &place->area,
                                       place->to, place->bands);
    if (self->failed)
        ks_tiff_set_error(self->file, source.reason);
}

static void read_chunk(const request *job, worker *self, int64_t number)
{
    TIFF *tiff = self->file->tiff;
    const placement place = place_chunk(job, number);
    if (!TIFFGetStrileByteCount(tiff, place.index) && !TIFFGetStrileOffset(tiff, place.index))
        fill_absent_chunk(job->layout, &place);
    else if (job->layout->codec == KS_TIFF_JPEG2000)
        read_jpeg2000(job, self, &place);
    else
        (job->layout->sequential ? read_strip_by_rows : read_whole_chunk)(job, self, &place);
    self->failed |= self->file->corrupt;
}

static size_t chunk_bytes(const ks_tiff_layout *layout)
{
    return (layout->sequential ? 1 : layout->chunk_height) * ks_tiff_chunk_row_bytes(layout);
}

static size_t unpacked_row_bytes(const ks_tiff_layout *layout)
{
    const size_t samples = (size_t)layout->chunk_width * ks_tiff_chunk_channels(layout);
    return ks_encoding_is_native(layout->encoding) ? 0 : samples * sizeof(double);
}

static size_t inflater_bytes(const ks_tiff_layout *layout)
{
    return layout->codec == KS_TIFF_DEFLATE ? ks_tiff_inflater_size(layout) : 0;
}

/* Each has a chunk of ours, and libtiff's copy of it as it is stored. */
static int affordable_workers(const ks_context *context, const ks_tiff_layout *layout)
{
    const size_t count = ks_memory_allowance(context) / WORKERS_SHARE /
                         (2 * chunk_bytes(layout) + inflater_bytes(layout));
    return count < (size_t)ks_context_threads(context) ? ks_max((int)count, 1)
                                                       : ks_context_threads(context);
}

size_t ks_tiff_working_bytes(const ks_context *context, const ks_tiff_layout *layout)
{
    const size_t each = chunk_bytes(layout) + unpacked_row_bytes(layout) + inflater_bytes(layout);
    return layout->is_raw ? 0 : each * affordable_workers(context, layout);
}

static void close_worker(worker *self)
{
    ks_tiff_close(&self->own_file);
    ks_free(self->chunk);
    *self = (worker){0};
}

void ks_tiff_workers_release(ks_tiff_workers *workers)
{
    for (int i = 0; i < workers->count; i++)
        close_worker(&workers->each[i]);
    ks_free(workers->each);
    *workers = (ks_tiff_workers){0};
}

/* Without a handle that is at the directory, it opens one. */
static ks_status prepare_worker(ks_reader *reader, const ks_tiff_layout *layout, ks_tiff_file *file,
                                worker *self)
{
    if (self->directory == layout->directory && !self->failed)
        return KS_OK;
    close_worker(self);
    self->file = file ? file : &self->own_file;
    if (!file) {
        if (!ks_tiff_open(self->file, fileno(reader->file), layout->sequential ? "rh" : "rmh"))
            return ks_tiff_failure(reader, self->file);
        KS_TRY(ks_tiff_describe(reader, self->file, layout->directory, &(ks_tiff_layout){0}));
    }
    const size_t bytes = ks_round_up(chunk_bytes(layout), KS_ALIGNMENT);
    KS_TRY(ks_reader_check_claim(reader, bytes));
    const size_t row_bytes = unpacked_row_bytes(layout);
    if (!(self->chunk = ks_alloc(reader->context, bytes + row_bytes + inflater_bytes(layout), 1)))
        return KS_ERROR_MEMORY;
    self->row = self->chunk + bytes;
    self->inflater = (ks_tiff_inflater *)(self->row + row_bytes);
    self->directory = layout->directory;
    return KS_OK;
}

static ks_status read_chunks(ks_reader *reader, ks_tiff_file *file, ks_tiff_workers *workers,
                             const request *job)
{
    const ks_tiff_layout *layout = job->layout;
    const int planes = layout->planar ? job->target->shape.channels : 1;
    const int64_t chunks = count_chunks(job);
    const int useful = ks_min(ks_coding_threads(reader->context, chunks * chunk_bytes(layout)),
                              affordable_workers(reader->context, layout));
    const int threads = layout->sequential ? 1 : chunks < useful ? (int)chunks : useful;
    const int count = layout->sequential ? ks_min(planes, KS_MAX_CHANNELS) : threads;
    if (count > workers->count) {
        ks_tiff_workers_release(workers);
        if (!(workers->each = ks_alloc_zeroed(reader->context, count, sizeof(worker))))
            return KS_ERROR_MEMORY;
        workers->count = count;
    }
    for (int i = 0; i < count; i++)
        KS_TRY(prepare_worker(reader, layout, i || layout->sequential ? NULL : file,
                              &workers->each[i]));
#pragma omp parallel for num_threads(threads) schedule(guided)
    for (int64_t number = 0; number < chunks; number++) {
        const int64_t plane = number / job->rows;
        worker *self = &workers->each[layout->sequential ? plane % count : omp_get_thread_num()];
        if (!self->failed)
            read_chunk(job, self, number);
    }
    for (int i = 0; i < count; i++)
        if (workers->each[i].failed)
            return workers->each[i].inexact ? ks_reader_inexact(reader)
                                            : ks_tiff_failure(reader, workers->each[i].file);
    return KS_OK;
}

/* libtiff inflates what it renders, without looking at the checksums. */
static ks_status check_chunks(ks_reader *reader, ks_tiff_file *file, const request *job)
{
    ks_tiff_inflater *inflater = ks_alloc(reader->context, inflater_bytes(job->layout), 1);
    if (!inflater)
        return KS_ERROR_MEMORY;
    bool sound = true;
    for (int64_t number = 0; sound && number < count_chunks(job); number++) {
        ks_tiff_inflate_begin(inflater, file, job->layout, place_chunk(job, number).index);
        sound = ks_tiff_inflate_finish(inflater);
    }
    ks_free(inflater);
    return sound ? KS_OK : ks_tiff_failure(reader, file);
}

ks_status ks_tiff_read_samples(ks_reader *reader, ks_tiff_file *file, ks_tiff_workers *workers,
                               const ks_tiff_layout *layout, int band, int x, int y,
                               const ks_image *target)
{
    if (layout->is_raw)
        return ks_reader_read_raw(reader, layout->raw, band, x, y, target);
    const int width = (int)layout->chunk_width;
    const int height = (int)layout->chunk_height;
    request job = {layout, layout->encoding, band, x, y, target};
    job.encoding.narrowed = job.encoding.bits == 64 && target->shape.type == KS_I32;
    job.first_column = x / width;
    job.columns = ks_divide_up(x + target->shape.width, width) - job.first_column;
    job.first_row = y / height;
    job.rows = ks_divide_up(y + target->shape.height, height) - job.first_row;
    if (!layout->rendered)
        return read_chunks(reader, file, workers, &job);
    if (layout->codec == KS_TIFF_DEFLATE)
        KS_TRY(check_chunks(reader, file, &job));
    return ks_tiff_render(reader, file, x, y, target);
}
