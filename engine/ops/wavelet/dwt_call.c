/* The one-call forms, which also take images that outgrow a texture or the GPU's memory.
 *
 * Such an image is transformed a level at a time until its low band fits. A level runs one graph on
 * piece after piece, each with a halo that the host fills by the border's rule. The runner's tiling
 * does not serve here: a piece's result is scattered over four bands, and a periodic halo comes
 * from the far side of the image. */
#include "ops/wavelet/dwt.h"

#include <string.h>

enum {
    PIECE_SIDE = 2048,
    HALO = KS_MAX_TAPS / 2,
    ALL = -1 /* in place of a parity */
};

/* How an axis is cut. A piece is a halo, `step` samples and a halo; then the leftover sample, if
 * the axis has one, which makes the piece's length odd as well. */
typedef struct cut {
    int filtered;
    bool periodic;
    int count, step;
    int piece_length;
} cut;

static cut cut_axis(int length, bool periodic)
{
    const int filtered = ks_filtered_length(length, periodic);
    if (length <= PIECE_SIDE)
        return (cut){filtered, periodic, 1, 0, length};
    const int count = ks_divide_up(length, PIECE_SIDE);
    const int step = (int)ks_round_up(ks_divide_up(filtered, count), 2);
    return (cut){filtered, periodic, count, step, step + 2 * HALO + length - filtered};
}

/* The position in the whole that a piece's sample stands for. For results, -1 unless this is the
 * piece that computes it. */
static int position_of(const cut *c, int piece, int sample, bool result)
{
    if (c->count == 1)
        return sample;
    if (sample == c->step + 2 * HALO)
        return c->filtered;
    const int position = piece * c->step + sample - HALO;
    if (!result)
        return ks_extended(position, c->filtered, c->periodic);
    return sample >= HALO && sample < HALO + c->step && position < c->filtered ? position : -1;
}

/* The same for an index into the band of one parity, or into ALL the samples. */
static int index_of(const cut *c, int piece, int index, int parity, bool result)
{
    if (parity == ALL)
        return position_of(c, piece, index, result);
    const int position = position_of(c, piece, 2 * index + parity, result);
    return position < 0 ? -1 : position / 2;
}

typedef struct place {
    cut across, down;
    int column, row;
} place;

/* Copies from the whole into the piece, or a result the other way, in runs of columns. */
static void exchange(const place *at, const ks_image *whole, const ks_image *piece, int parity_x,
                     int parity_y, bool result)
{
    const size_t pixel_bytes = piece->shape.channels * ks_type_size(piece->shape.type);
    for (int x = 0, run; x < piece->shape.width; x += run) {
        const int whole_x = index_of(&at->across, at->column, x, parity_x, result);
        run = 1;
        while (whole_x >= 0 && x + run < piece->shape.width &&
               index_of(&at->across, at->column, x + run, parity_x, result) == whole_x + run)
            run++;
        for (int y = 0; whole_x >= 0 && y < piece->shape.height; y++) {
            const int whole_y = index_of(&at->down, at->row, y, parity_y, result);
            if (whole_y < 0)
                continue;
            char *in_whole = (char *)ks_image_row(whole, whole_y) + whole_x * pixel_bytes;
            char *in_piece = (char *)ks_image_row(piece, y) + x * pixel_bytes;
            memcpy(result ? in_whole : in_piece, result ? in_piece : in_whole, run * pixel_bytes);
        }
    }
}

/* One level: the samples, and the bands with their LL apart. */
typedef struct level_images {
    const ks_image *image, *bands, *low;
} level_images;

static void exchange_bands(const place *at, level_images level, const ks_image *piece, bool result)
{
    for (ks_band band = KS_BAND_LL; band <= KS_BAND_HH; band++) {
        const ks_image whole = band == KS_BAND_LL ? *level.low : ks_dwt_band(level.bands, 1, band);
        const ks_image part = ks_dwt_band(piece, 1, band);
        exchange(at, &whole, &part, (int)band % 2, (int)band / 2, result);
    }
}

static void add_transform(ks_graph *graph, const ks_image *image, const ks_image *coefficients,
                          const ks_dwt_options *options, bool inverse)
{
    if (inverse) {
        const ks_resource input = ks_graph_input(graph, "coefficients", coefficients);
        ks_graph_output(graph, ks_graph_idwt(graph, input, image->shape.type, options), image);
    } else {
        const ks_resource input = ks_graph_input(graph, "image", image);
        ks_graph_output(graph, ks_graph_dwt(graph, input, options), coefficients);
    }
}

static ks_status run_piece(ks_graph *graph, const place *at, level_images level, level_images piece,
                           bool inverse)
{
    if (inverse)
        exchange_bands(at, level, piece.bands, false);
    else
        exchange(at, level.image, piece.image, ALL, ALL, false);
    KS_TRY(ks_graph_run(graph));
    if (inverse)
        exchange(at, level.image, piece.image, ALL, ALL, true);
    else
        exchange_bands(at, level, piece.bands, true);
    return KS_OK;
}

static ks_status transform_level(ks_context *context, level_images level, ks_dwt_options options,
                                 const ks_transform *transform)
{
    const ks_shape shape = level.image->shape;
    place at = {cut_axis(shape.width, transform->periodic),
                cut_axis(shape.height, transform->periodic)};
    ks_shape piece = {at.across.piece_length, at.down.piece_length, shape.channels, shape.type};
    ks_image samples = {0};
    ks_image bands = {0};
    ks_graph *graph = NULL;
    ks_status status = ks_image_create(context, piece, &samples);
    piece.type = level.bands->shape.type;
    if (status == KS_OK)
        status = ks_image_create(context, piece, &bands);
    if (status == KS_OK)
        status = ks_graph_create(context, &graph);
    options.levels = 1;
    if (status == KS_OK)
        add_transform(graph, &samples, &bands, &options, transform->inverse);

    const int pieces = at.across.count * at.down.count;
    for (int i = 0; i < pieces && status == KS_OK; i++) {
        at.column = i % at.across.count;
        at.row = i / at.across.count;
        status = run_piece(graph, &at, level, (level_images){&samples, &bands}, transform->inverse);
        if (status == KS_OK)
            status = ks_progress(context, transform->inverse ? "idwt" : "dwt", (i + 1.0) / pieces);
    }
    ks_graph_destroy(graph);
    ks_image_destroy(&bands);
    ks_image_destroy(&samples);
    return status;
}

static ks_status transform_in_pieces(ks_context *context, const ks_image *image,
                                     const ks_image *coefficients, ks_dwt_options options,
                                     bool inverse)
{
    ks_transform transform;
    KS_TRY(ks_describe_transform(context, image->shape, &options, inverse, &transform));
    const ks_image coarser = ks_dwt_band(coefficients, 1, KS_BAND_LL);
    if (transform.levels == 1)
        return transform_level(context, (level_images){image, coefficients, &coarser}, options,
                               &transform);
    ks_image low;
    KS_TRY(ks_image_create(context, coarser.shape, &low));
    options.levels = transform.levels - 1;
    ks_status status = inverse ? ks_idwt(context, &coarser, &low, &options) : KS_OK;
    if (status == KS_OK)
        status = transform_level(context, (level_images){image, coefficients, &low}, options,
                                 &transform);
    if (status == KS_OK && !inverse)
        status = ks_dwt(context, &low, &coarser, &options);
    ks_image_destroy(&low);
    return status;
}

/* ks_graph_finish(), which also tells whether a sound graph failed because it was too large for
 * OpenGL. */
static ks_status finish(ks_graph *graph, bool *outgrew_gl)
{
    const bool sound = ks_graph_status(graph) == KS_OK;
    const bool on_gl = ks_graph_context(graph)->options.device == KS_DEVICE_GL;
    const ks_status status = ks_graph_finish(graph);
    *outgrew_gl = sound && on_gl && (status == KS_ERROR_LIMIT || status == KS_ERROR_MEMORY);
    return status;
}

static ks_status transform_images(ks_context *context, const ks_image *image,
                                  const ks_image *coefficients, const ks_dwt_options *options,
                                  bool inverse)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    add_transform(graph, image, coefficients, options, inverse);
    bool outgrew_gl;
    const ks_status status = finish(graph, &outgrew_gl);
    if (!outgrew_gl || ks_max(image->shape.width, image->shape.height) <= PIECE_SIDE)
        return status;
    return transform_in_pieces(context, image, coefficients, options ? *options : ks_dwt_defaults(),
                               inverse);
}

void ks_warn_of_mask(ks_context *context)
{
    ks_log(context, KS_LOG_WARNING,
           "the transform has no place for a mask: missing pixels count with their stored values");
}

ks_status ks_dwt(ks_context *context, const ks_image *image, const ks_image *coefficients,
                 const ks_dwt_options *options)
{
    KS_TRY(transform_images(context, image, coefficients, options, false));
    if (image->mask)
        ks_warn_of_mask(context);
    return KS_OK;
}

ks_status ks_idwt(ks_context *context, const ks_image *coefficients, const ks_image *image,
                  const ks_dwt_options *options)
{
    return transform_images(context, image, coefficients, options, true);
}

ks_status ks_apply_to_bands(ks_context *context, ks_band_operation *operation,
                            const ks_image *coefficients, const ks_image *result, double amount,
                            const ks_dwt_options *options)
{
    for (bool on_host = false;; on_host = true) {
        ks_graph *graph;
        KS_TRY((on_host ? ks_graph_create_on_host : ks_graph_create)(context, &graph));
        const ks_resource input = ks_graph_input(graph, "coefficients", coefficients);
        ks_graph_output(graph, operation(graph, input, amount, options), result);
        bool outgrew_gl;
        const ks_status status = finish(graph, &outgrew_gl);
        if (on_host || !outgrew_gl)
            return status;
    }
}
