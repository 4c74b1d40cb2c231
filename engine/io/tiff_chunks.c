/* Decodes the strips or tiles that an area of a TIFF directory touches. Each thread has its own
 * libtiff handle. */
#include "io/tiff_layout.h"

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
    uint32_t strip;     /* being decoded row by row */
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

static void read_whole_chunk(const request *job, worker *self, const placement *place)
{
    const ks_tiff_layout *layout = job->layout;
    TIFF *tiff = self->file->tiff;
    const ks_shape shape = place->area.shape;
    const size_t row_bytes = ks_tiff_chunk_row_bytes(layout);
    const int rows = layout->tiled
                         ? (int)layout->chunk_height
                         : ks_min((int)layout->chunk_height, layout->samples.height - place->top);
    const bool in_place = ks_encoding_is_native(job->encoding) && shape.height == rows &&
                          shape.channels == ks_tiff_chunk_channels(layout) &&
                          ks_shape_row_bytes(shape) == row_bytes &&
                          place->area.stride == (ptrdiff_t)row_bytes;
    void *target = in_place ? place->area.data : self->chunk;
    const tmsize_t size = (tmsize_t)(rows * row_bytes);
    self->failed = size != (layout->tiled ? TIFFReadEncodedTile
                                          : TIFFReadEncodedStrip)(tiff, place->index, target, size);
    for (int y = 0; !in_place && !self->failed && y < shape.height; y++)
        unpack_row(job, self, place, self->chunk + (place->y + y) * row_bytes, y);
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
        self->failed = TIFFReadScanline(self->file->tiff, self->chunk, self->next_row, plane) < 0;
        if (!self->failed && self->next_row >= first)
            unpack_row(job, self, place, self->chunk, self->next_row - first);
        if (self->next_row % stretch == 0)
            ks_tiff_forget_pages(self->file);
    }
}

static void read_chunk(const request *job, worker *self, int64_t number)
{
    TIFF *tiff = self->file->tiff;
    const placement place = place_chunk(job, number);
    if (!TIFFGetStrileByteCount(tiff, place.index) && !TIFFGetStrileOffset(tiff, place.index))
        fill_absent_chunk(job->layout, &place);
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

/* Each has a chunk of ours, and libtiff's copy of it as it is stored. */
static int affordable_workers(const ks_context *context, const ks_tiff_layout *layout)
{
    const size_t count = ks_memory_allowance(context) / WORKERS_SHARE / (2 * chunk_bytes(layout));
    return count < (size_t)ks_context_threads(context) ? ks_max((int)count, 1)
                                                       : ks_context_threads(context);
}

size_t ks_tiff_working_bytes(const ks_context *context, const ks_tiff_layout *layout)
{
    const size_t each = chunk_bytes(layout) + unpacked_row_bytes(layout);
    return layout->is_raw ? 0 : each * affordable_workers(context, layout);
}

static void dismiss(worker *self)
{
    ks_tiff_close(&self->own_file);
    ks_free(self->chunk);
    *self = (worker){0};
}

void ks_tiff_workers_release(ks_tiff_workers *workers)
{
    for (int i = 0; i < workers->count; i++)
        dismiss(&workers->each[i]);
    ks_free(workers->each);
    *workers = (ks_tiff_workers){0};
}

/* Without a handle that is at the directory, it opens one. */
static ks_status get_ready(ks_reader *reader, const ks_tiff_layout *layout, ks_tiff_file *file,
                           worker *self)
{
    if (self->directory == layout->directory && !self->failed)
        return KS_OK;
    dismiss(self);
    self->file = file ? file : &self->own_file;
    if (!file) {
        if (!ks_tiff_open(self->file, fileno(reader->file), layout->sequential ? "rh" : "rmh"))
            return ks_tiff_failure(reader, self->file);
        KS_TRY(ks_tiff_describe(reader, self->file, layout->directory, &(ks_tiff_layout){0}));
    }
    const size_t bytes = ks_round_up(chunk_bytes(layout), KS_ALIGNMENT);
    KS_TRY(ks_reader_check_claim(reader, bytes));
    if (!(self->chunk = ks_alloc(reader->context, bytes + unpacked_row_bytes(layout), 1)))
        return KS_ERROR_MEMORY;
    self->row = self->chunk + bytes;
    self->directory = layout->directory;
    return KS_OK;
}

static ks_status read_chunks(ks_reader *reader, ks_tiff_file *file, ks_tiff_workers *workers,
                             const request *job)
{
    const ks_tiff_layout *layout = job->layout;
    const int planes = layout->planar ? job->target->shape.channels : 1;
    const int64_t chunks = (int64_t)job->columns * job->rows * planes;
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
        KS_TRY(get_ready(reader, layout, i || layout->sequential ? NULL : file, &workers->each[i]));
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

/* Subsampled YCbCr and L*a*b*, as RGB. The area starts where a chunk does. */
static ks_status render(ks_reader *reader, ks_tiff_file *file, int x, int y, const ks_image *rgb)
{
    const ks_shape shape = rgb->shape;
    uint32_t *pixels = ks_alloc(reader->context, shape.height, shape.width * sizeof *pixels);
    if (!pixels)
        return KS_ERROR_MEMORY;
    char complaint[1024]; /* the size that libtiff assumes */
    TIFFRGBAImage renderer;
    bool rendered = TIFFRGBAImageBegin(&renderer, file->tiff, true, complaint);
    if (rendered) {
        renderer.req_orientation = renderer.orientation;
        renderer.col_offset = x;
        renderer.row_offset = y;
        rendered = TIFFRGBAImageGet(&renderer, pixels, shape.width, shape.height) && !file->corrupt;
        TIFFRGBAImageEnd(&renderer);
    }
    for (int row = 0; rendered && row < shape.height; row++) {
        const uint32_t *pixel = pixels + (size_t)row * shape.width;
        uint8_t *colour = ks_image_row(rgb, row);
        for (int i = 0; i < shape.width; i++, pixel++) {
            *colour++ = TIFFGetR(*pixel);
            *colour++ = TIFFGetG(*pixel);
            *colour++ = TIFFGetB(*pixel);
        }
    }
    ks_free(pixels);
    return rendered ? KS_OK : ks_tiff_failure(reader, file);
}

ks_status ks_tiff_read_samples(ks_reader *reader, ks_tiff_file *file, ks_tiff_workers *workers,
                               const ks_tiff_layout *layout, int band, int x, int y,
                               const ks_image *target)
{
    if (layout->rendered)
        return render(reader, file, x, y, target);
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
    return read_chunks(reader, file, workers, &job);
}
