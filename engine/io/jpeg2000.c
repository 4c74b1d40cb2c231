#include "io/jpeg2000.h"
#include "core/image.h"
#include "core/numbers.h"

#include <openjpeg.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 64 << 10,
    RUN = 512, /* samples that are converted at a time */
};

typedef struct session {
    ks_jpeg2000 *source;
    int64_t position;
    opj_stream_t *stream;
    opj_codec_t *codec;
    opj_image_t *image;
    ks_jpeg2000_header header;
    bool is_bare, is_transformed; /* OpenJPEG undoes a transform of the colours by itself */
    int64_t origin[2];            /* of the image on the grid of its level */
} session;

static OPJ_SIZE_T on_read(void *bytes, OPJ_SIZE_T size, void *user)
{
    session *self = user;
    const ks_jpeg2000 *source = self->source;
    const size_t left = self->position < source->size ? source->size - self->position : 0;
    const ssize_t count = pread(source->descriptor, bytes, size < left ? size : left,
                                source->offset + self->position);
    self->position += count > 0 ? count : 0;
    return count > 0 ? (OPJ_SIZE_T)count : (OPJ_SIZE_T)-1;
}

static OPJ_OFF_T on_skip(OPJ_OFF_T size, void *user)
{
    ((session *)user)->position += size;
    return size;
}

static OPJ_BOOL on_seek(OPJ_OFF_T position, void *user)
{
    ((session *)user)->position = position;
    return position >= 0;
}

/* The first is the cause. */
static void on_error(const char *message, void *user)
{
    ks_jpeg2000 *source = user;
    if (!*source->reason)
        snprintf(source->reason, sizeof source->reason, "%.*s", (int)strcspn(message, "\r\n"),
                 message);
}

static bool is_subsampled(const opj_image_t *image)
{
    const opj_image_comp_t *c = image->comps;
    return image->numcomps >= 3 && c[0].dx * c[0].dy == 1 && c[1].dx * c[1].dy > 1 &&
           c[2].dx == c[1].dx && c[2].dy == c[1].dy;
}

static ks_encoding encoding_of(const opj_image_t *image)
{
    ks_encoding encoding = {KS_UNSIGNED};
    for (size_t c = 0; c < image->numcomps; c++)
        encoding.kind = image->comps[c].sgnd ? KS_SIGNED : encoding.kind;
    for (size_t c = 0; c < image->numcomps; c++)
        encoding.bits =
            ks_max(encoding.bits, (int)image->comps[c].prec +
                                      (encoding.kind == KS_SIGNED && !image->comps[c].sgnd));
    return encoding;
}

static int64_t reduced(int64_t position, int level)
{
    return (position + (INT64_C(1) << level) - 1) >> level;
}

static bool describe(session *self)
{
    const opj_image_t *image = self->image;
    opj_codestream_info_v2_t *coding = opj_get_cstr_info(self->codec);
    if (!coding)
        return false;
    ks_jpeg2000_header *header = &self->header;
    self->is_transformed = coding->m_default_tile_info.mct;
    *header = (ks_jpeg2000_header){
        .components = (int)image->numcomps,
        .levels = (int)coding->m_default_tile_info.tccp_info->numresolutions,
        .encoding = encoding_of(image),
        .is_colour = self->is_transformed || is_subsampled(image),
    };
    const int level = ks_clamp(self->source->level, 0, ks_max(header->levels - 1, 0));
    for (int axis = 0; axis < 2; axis++) {
        const int64_t start = axis ? image->y0 : image->x0;
        const int64_t end = axis ? image->y1 : image->x1;
        self->origin[axis] = reduced(start, level);
        header->full_size[axis] = end - start;
        header->size[axis] = reduced(end, level) - self->origin[axis];
        header->tile[axis] = reduced(axis ? coding->tdy : coding->tdx, level);
    }
    opj_destroy_cstr_info(&coding);
    return true;
}

/* OpenJPEG takes kilobytes for each component of each tile that the header claims. A true one has
 * at least a byte in the file. */
static bool is_plausible(ks_jpeg2000 *source)
{
    enum {
        IMAGE_AT = 8,
        TILE_AT = 24,
        TILE_ORIGIN_AT = 32,
        COMPONENTS_AT = 40,
        SEARCHED = 512
    };
    uint8_t head[SEARCHED + COMPONENTS_AT + 2] = {0};
    const ssize_t size =
        pread(source->descriptor, head, sizeof head, source->offset + source->codestream);
    const uint8_t *sizes = size > 0 ? memmem(head, SEARCHED, KS_CODESTREAM_SIGNATURE, 4) : NULL;
    double count = sizes ? ks_load_big(sizes + COMPONENTS_AT, 2) : 0;
    for (int at = 0; sizes && at <= 4; at += 4)
        count *= ceil(((double)ks_load_big(sizes + IMAGE_AT + at, 4) -
                       ks_load_big(sizes + TILE_ORIGIN_AT + at, 4)) /
                      fmax(ks_load_big(sizes + TILE_AT + at, 4), 1));
    if (count > (double)source->size)
        on_error("it claims more tiles and bands than it has bytes", source);
    return count <= (double)source->size;
}

static bool begin(session *self, int level)
{
    ks_jpeg2000 *source = self->source;
    char head[sizeof KS_CODESTREAM_SIGNATURE] = "";
    *source->reason = '\0';
    if (!is_plausible(source))
        return false;
    self->is_bare = pread(source->descriptor, head, sizeof head - 1, source->offset) > 0 &&
                    strcmp(head, KS_CODESTREAM_SIGNATURE) == 0;
    self->stream = opj_stream_create(BUFFER_BYTES, OPJ_TRUE);
    self->codec = opj_create_decompress(self->is_bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
    if (!self->stream || !self->codec)
        return false;
    opj_stream_set_user_data(self->stream, self, NULL);
    opj_stream_set_user_data_length(self->stream, source->size);
    opj_stream_set_read_function(self->stream, on_read);
    opj_stream_set_skip_function(self->stream, on_skip);
    opj_stream_set_seek_function(self->stream, on_seek);
    opj_set_error_handler(self->codec, on_error, source);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    parameters.cp_reduce = level;
    if (!opj_setup_decoder(self->codec, &parameters))
        return false;
    opj_codec_set_threads(self->codec, source->threads); /* without them, it does the work itself */
    return opj_read_header(self->stream, self->codec, &self->image) && describe(self);
}

static bool end(session *self, bool succeeded)
{
    if (!succeeded)
        on_error("it cannot be decoded", self->source);
    opj_image_destroy(self->image);
    opj_destroy_codec(self->codec);
    opj_stream_destroy(self->stream);
    return succeeded;
}

bool ks_jpeg2000_describe(ks_jpeg2000 *source, ks_jpeg2000_header *header)
{
    session self = {source};
    const bool described = begin(&self, 0);
    *header = self.header;
    return end(&self, described);
}

/* The decoded image will have these alone. */
static bool choose_bands(const session *self, int first, int count)
{
    uint32_t bands[KS_MAX_CHANNELS];
    for (int i = 0; i < count; i++)
        bands[i] = first + i;
    return opj_set_decoded_components(self->codec, count, bands, OPJ_FALSE);
}

/* It starts at a sample of the chroma. */
static bool decode_area(session *self, const int corner[2], const int size[2])
{
    opj_image_t *image = self->image;
    const opj_image_comp_t *chroma = &image->comps[image->numcomps > 1];
    const int level = self->source->level;
    int64_t start[2];
    int64_t stop[2];
    for (int axis = 0; axis < 2; axis++) {
        const int64_t first = self->origin[axis] + corner[axis];
        const int64_t limits[] = {axis ? image->y0 : image->x0, axis ? image->y1 : image->x1};
        start[axis] = (first - first % (axis ? chroma->dy : chroma->dx)) << level;
        start[axis] = start[axis] > limits[0] ? start[axis] : limits[0];
        stop[axis] = (first + size[axis]) << level;
        stop[axis] = stop[axis] < limits[1] ? stop[axis] : limits[1];
        if (corner[axis] + size[axis] > self->header.size[axis] || stop[axis] > INT32_MAX)
            return false;
    }
    return opj_set_decode_area(self->codec, image, (int)start[0], (int)start[1], (int)stop[0],
                               (int)stop[1]) &&
           opj_decode(self->codec, self->stream, image);
}

static int64_t index_in(int64_t position, uint32_t step, int64_t first, int64_t count)
{
    const int64_t index = position / step - first;
    return index < 0 ? 0 : index < count ? index : count - 1;
}

/* A component that is subsampled repeats its samples. */
static void load(const session *self, int band, int x, int y, int count, double *values)
{
    const opj_image_comp_t *own = &self->image->comps[band];
    const int level = self->source->level;
    const int64_t left = reduced(own->x0, level);
    const int32_t *row =
        own->data +
        index_in(self->origin[1] + y, own->dy, reduced(own->y0, level), own->h) * own->w;
    const int64_t start = self->origin[0] + x;
    if (own->dx == 1 && start >= left && start - left + count <= own->w)
        ks_samples_load(KS_I32, row + (start - left), count, values);
    else
        for (int i = 0; i < count; i++)
            values[i] = row[index_in(start + i, own->dx, left, own->w)];
    for (int i = 0; own->prec < 8 && !own->sgnd && i < count; i++)
        values[i] = floor(values[i] * UINT8_MAX / ((1 << own->prec) - 1) + 0.5);
}

/* sYCC, which is JPEG's YCbCr. */
static void load_primary(const session *self, int band, int x, int y, int count, double *values)
{
    static const double weights[3][2] = {{0, 1.402}, {-0.344136, -0.714136}, {1.772, 0}};
    const opj_image_comp_t *components = self->image->comps;
    const double highest = ldexp(1, ks_max((int)components->prec, 8)) - 1;
    double chroma[RUN];
    load(self, 0, x, y, count, values);
    for (int c = 0; c < 2; c++) {
        const double neutral = components[1 + c].sgnd ? 0 : (highest + 1) / 2;
        load(self, 1 + c, x, y, count, chroma);
        for (int i = 0; i < count; i++)
            values[i] += weights[band][c] * (chroma[i] - neutral);
    }
    for (int i = 0; i < count; i++)
        values[i] = values[i] < 0 ? 0 : values[i] > highest ? highest : values[i] + 0.5;
}

static bool is_ycbcr(const session *self)
{
    const opj_image_t *image = self->image;
    if (image->numcomps < 3 || image->comps->sgnd || self->source->by_band)
        return false;
    return image->color_space == OPJ_CLRSPC_SYCC || is_subsampled(image) ||
           (self->source->ycbcr && self->is_bare && !self->is_transformed);
}

static void copy_band(const session *self, int x, int y, int from, const ks_image *target, int to)
{
    const ks_shape shape = target->shape;
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(shape.type);
    const bool is_primary = from < 3 && is_ycbcr(self);
    double values[RUN];
    double samples[RUN];
    for (int row = 0; row < shape.height; row++) {
        for (int column = 0; column < shape.width; column += RUN) {
            const int count = ks_min(RUN, shape.width - column);
            (is_primary ? load_primary : load)(self, from, x + column, y + row, count, values);
            ks_samples_store(shape.type, values, count, samples);
            ks_copy_strided(samples, size,
                            (char *)ks_image_row(target, row) +
                                ((ptrdiff_t)column * shape.channels + to) * size,
                            shape.channels * size, count, size);
        }
    }
}

static bool suits(const session *self, int bands, ks_type type)
{
    const opj_image_t *image = self->image;
    ks_type own;
    bool sound = (int)image->numcomps >= bands && ks_encoding_type(encoding_of(image), &own) &&
                 ks_type_lowest(own) >= ks_type_lowest(type) &&
                 ks_type_highest(own) <= ks_type_highest(type);
    for (size_t c = 0; c < image->numcomps; c++)
        sound &=
            image->comps[c].data && image->comps[c].w && image->comps[c].h && image->comps[c].prec;
    if (!sound)
        on_error("its samples are not those that its header gives", self->source);
    return sound;
}

bool ks_jpeg2000_decode(ks_jpeg2000 *source, int x, int y, int from, const ks_image *target, int to,
                        int count)
{
    session self = {source};
    const ks_shape shape = target->shape;
    const bool chooses = source->by_band && count <= KS_MAX_CHANNELS;
    const int first = chooses ? 0 : from;
    const bool decoded = begin(&self, source->level) &&
                         (!chooses || choose_bands(&self, from, count)) &&
                         decode_area(&self, (int[]){x, y}, (int[]){shape.width, shape.height}) &&
                         suits(&self, first + count, shape.type);
    for (int band = 0; decoded && band < count; band++)
        copy_band(&self, x, y, first + band, target, to + band);
    return end(&self, decoded);
}
