#include "io/fitting.h"
#include "io/polarity.h"

#include <math.h>
#include <string.h>

enum {
    RUN = 256 /* pixels handled at a time, as float64 */
};

typedef struct pixel_run {
    int count, channels;
    const uint8_t *mask;
    double values[RUN * KS_MAX_CHANNELS];
} pixel_run;

static void *pixel_at(const ks_image *image, int x, int y)
{
    const ks_shape shape = image->shape;
    return (char *)ks_image_row(image, y) + (size_t)x * shape.channels * ks_type_size(shape.type);
}

static void load_run(const ks_image *image, int x, int y, pixel_run *run)
{
    run->count = ks_min(RUN, image->shape.width - x);
    run->channels = image->shape.channels;
    run->mask = image->mask ? image->mask + y * image->mask_stride + x : NULL;
    ks_samples_load(image->shape.type, pixel_at(image, x, y), (size_t)run->count * run->channels,
                    run->values);
}

static bool is_missing(const pixel_run *run, int pixel)
{
    return run->mask && !run->mask[pixel];
}

/* For uint8, uint16 and float32: the types that formats narrow to. */
static bool holds(ks_type type, double value)
{
    if (type == KS_F32)
        return ks_same_value((float)value, value);
    return value >= 0 && value <= (type == KS_U8 ? UINT8_MAX : UINT16_MAX) && value == (int)value;
}

/* In floating point, alpha is on a scale of 1 or of the integers that it came from. */
static bool is_opaque(double alpha, double highest)
{
    if (highest > UINT32_MAX)
        return alpha == 1 || alpha == UINT8_MAX || alpha == UINT16_MAX;
    return alpha == highest;
}

bool ks_has_missing_pixels(const ks_image *image)
{
    for (int y = 0; image->mask && y < image->shape.height; y++)
        if (memchr(image->mask + y * image->mask_stride, 0, image->shape.width))
            return true;
    return false;
}

static bool fits_8_bits(const ks_image *image)
{
    pixel_run run;
    for (int y = 0; y < image->shape.height; y++) {
        for (int x = 0; x < image->shape.width; x += RUN) {
            load_run(image, x, y, &run);
            for (int i = 0; i < run.count * run.channels; i++)
                if (!holds(KS_U8, run.values[i]) && !is_missing(&run, i / run.channels))
                    return false;
        }
    }
    return true;
}

static double first_missing_value(const ks_image *image)
{
    double value = NAN;
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *mask = image->mask + y * image->mask_stride;
        const uint8_t *hole = memchr(mask, 0, image->shape.width);
        if (hole) {
            ks_samples_load(image->shape.type, pixel_at(image, (int)(hole - mask), y), 1, &value);
            break;
        }
    }
    return value;
}

/* Whether the pixels that are `nodata` in every channel are exactly the missing ones. */
static bool marks_the_mask(const ks_image *image, double nodata)
{
    uint8_t marked[RUN];
    for (int y = 0; y < image->shape.height; y++) {
        for (int x = 0; x < image->shape.width; x += RUN) {
            const ks_image run = ks_image_crop(image, x, y, ks_min(RUN, image->shape.width - x), 1);
            ks_mask_nodata(&(ks_image){run.shape, run.data, .mask = marked}, nodata);
            for (int i = 0; i < run.shape.width; i++)
                if (!marked[i] != !run.mask[i])
                    return false;
        }
    }
    return true;
}

static ks_type choose_type(const ks_row_writer *writer, const ks_image *whole)
{
    const ks_type given = writer->given.type;
    const ks_type widest = writer->encoder->info.widest_type;
    if (widest == KS_F64 || given == widest)
        return given;
    if (widest == KS_U16 && (ks_type_size(given) == 1 || (whole && fits_8_bits(whole))))
        return KS_U8;
    return widest;
}

static ks_marking choose_marking(ks_row_writer *writer, const ks_image *whole)
{
    const ks_marking for_integers = writer->encoder->integer_marking;
    writer->nodata = NAN;
    if (!writer->masked)
        return KS_MARK_NOTHING;
    if (for_integers == KS_MARK_MASK && writer->tags.metadata.has_nodata) {
        writer->nodata = writer->tags.metadata.nodata;
        return KS_MARK_VALUE;
    }
    /* A description counts on each directory being a page. */
    if (for_integers == KS_MARK_MASK && writer->plan.convention && writer->pages != 1)
        return ks_type_is_float(writer->shape.type) ? KS_MARK_NAN : KS_MARK_NOTHING;
    if (whole && for_integers == KS_MARK_MASK && !writer->plan.separate && !writer->calibrates) {
        const double nodata = first_missing_value(whole);
        if (marks_the_mask(whole, nodata)) {
            writer->nodata = nodata;
            return KS_MARK_NODATA;
        }
    }
    return ks_type_is_float(writer->shape.type) ? KS_MARK_NAN : for_integers;
}

/* What becomes of bands in a format that has only grey, RGB and alpha; NULL if nothing does. */
static const char *misreading(const ks_encoder *encoder, ks_shape given)
{
    if (given.channels % 2 == 0 && !ks_shape_has_alpha(given))
        return encoder->holds_alpha
                   ? "takes the last band for alpha, which hides the others where it is low; "
                     "declare it as alpha, or write .tif"
                   : "leaves out the last band, which looks like opaque alpha; declare it as "
                     "alpha, or write .tif";
    const bool not_colour = given.channels >= 3 && given.meaning.colour == KS_NO;
    return not_colour && !encoder->info.holds_numbers
               ? "takes three bands for red, green and blue; .tif keeps them apart"
               : NULL;
}

ks_status ks_choose_storage(ks_row_writer *writer, const ks_image *whole)
{
    const ks_encoder *encoder = writer->encoder;
    const ks_shape given = writer->given;
    writer->shape = ks_shape_retyped(given, choose_type(writer, whole));
    writer->marking = choose_marking(writer, whole);
    if (encoder->holds_bands)
        return KS_OK;
    if (given.channels == 3 && ks_shape_has_alpha(given))
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: %s cannot hold two bands and alpha; write .tif", writer->path,
                       encoder->info.name);
    if (given.channels % 2 == 0)
        writer->shape.channels -= !encoder->holds_alpha;
    else
        writer->shape.channels += writer->marking == KS_MARK_ALPHA;
    writer->shape.meaning = ks_picture_meaning(writer->shape.channels);
    writer->misread = misreading(encoder, given);
    return KS_OK;
}

static bool keeps_samples(const ks_row_writer *writer)
{
    return ks_shape_equal(writer->given, writer->shape) && !writer->calibrates;
}

bool ks_marks_by_value(const ks_row_writer *writer)
{
    return writer->marking == KS_MARK_VALUE ||
           (writer->marking == KS_MARK_NAN && keeps_samples(writer));
}

bool ks_rows_fit_already(const ks_row_writer *writer, const ks_image *rows)
{
    return keeps_samples(writer) && !writer->inverts &&
           !(rows->mask && (ks_marks_by_value(writer) || writer->marking == KS_MARK_ALPHA));
}

static bool is_gap(const ks_row_writer *writer, const pixel_run *run, int pixel)
{
    bool blank = writer->tags.has_gaps;
    for (int c = 0; c < run->channels; c++)
        blank &= !(fabs(run->values[pixel * run->channels + c]) > 0);
    return blank || is_missing(run, pixel);
}

/* Drops or adds the alpha channel. Returns the first pixel that needs the one dropped, or -1. */
static int fit_channels(const ks_row_writer *writer, pixel_run *run)
{
    const int from = run->channels;
    const int to = writer->shape.channels;
    const double given_highest = ks_type_highest(writer->given.type);
    const double opaque = ks_type_highest(writer->shape.type);
    double *values = run->values;
    for (int pixel = 0; to < from && pixel < run->count; pixel++) {
        if (!is_opaque(values[pixel * from + to], given_highest) && !is_gap(writer, run, pixel))
            return pixel;
        for (int c = 0; c < to; c++)
            values[pixel * to + c] = values[pixel * from + c];
    }
    for (int pixel = run->count - 1; to > from && pixel >= 0; pixel--) {
        values[pixel * to + from] = opaque;
        for (int c = from - 1; c >= 0; c--)
            values[pixel * to + c] = values[pixel * from + c];
    }
    run->channels = to;
    return -1;
}

static void mark_missing(const ks_row_writer *writer, pixel_run *run)
{
    const bool narrowed = writer->shape.type != writer->given.type;
    for (int pixel = 0; run->mask && pixel < run->count; pixel++) {
        if (!is_missing(run, pixel))
            continue;
        double *values = run->values + pixel * run->channels;
        for (int c = 0; c < run->channels; c++) {
            if (writer->marking == KS_MARK_NAN)
                values[c] = NAN;
            else if (narrowed && !holds(writer->shape.type, values[c]))
                values[c] = 0;
        }
        if (writer->marking == KS_MARK_ALPHA)
            values[run->channels - 1] = 0;
    }
}

static ks_status fit_run(const ks_row_writer *writer, int x, int y, pixel_run *run)
{
    const char *format = writer->encoder->info.name;
    const int translucent = fit_channels(writer, run);
    if (translucent >= 0 && !ks_shape_has_alpha(writer->given))
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: %s cannot hold %d bands; write .tif or .npy", writer->path, format,
                       writer->given.channels);
    if (translucent >= 0)
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: %s cannot hold the transparency at (%d, %d); write .png or .tif",
                       writer->path, format, x + translucent, y);
    const ks_band_info *line = writer->tags.metadata.bands;
    for (int i = 0; writer->calibrates && i < run->count * run->channels; i++)
        run->values[i] = line->offset + line->scale * run->values[i];
    mark_missing(writer, run);
    const ks_type type = writer->shape.type;
    for (int i = 0; type != writer->given.type && i < run->count * run->channels; i++)
        if (!holds(type, run->values[i]))
            return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                           "%s: %s cannot hold the %s value %.10g at (%d, %d); write .tif or .npy",
                           writer->path, format, ks_type_name(writer->given.type), run->values[i],
                           x + i / run->channels, y);
    return KS_OK;
}

static ks_status fit_runs(const ks_row_writer *writer, const ks_image *rows, const ks_image *stored)
{
    const int top = writer->rows_encoded + writer->rows_waiting;
    pixel_run run;
    for (int y = 0; y < rows->shape.height; y++) {
        for (int x = 0; x < rows->shape.width; x += RUN) {
            load_run(rows, x, y, &run);
            KS_TRY(fit_run(writer, x, top + y, &run));
            ks_samples_store(stored->shape.type, run.values, (size_t)run.count * run.channels,
                             pixel_at(stored, x, y));
        }
    }
    return KS_OK;
}

ks_status ks_fit_rows(const ks_row_writer *writer, const ks_image *rows, const ks_image *stored)
{
    const bool by_value = rows->mask && ks_marks_by_value(writer);
    ks_copy_mask(rows, stored);
    if (ks_rows_fit_already(writer, rows) || (by_value && keeps_samples(writer)))
        ks_image_copy(rows, stored);
    else
        KS_TRY(fit_runs(writer, rows, stored));
    if (writer->inverts)
        ks_invert_greys(&writer->tags, stored);
    if (by_value)
        ks_mark_nodata(stored, writer->nodata);
    return KS_OK;
}
