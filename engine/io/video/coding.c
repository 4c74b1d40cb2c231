/* How a writer's frames become luma and chroma: the matrix, the range, the bits and the layout. */
#include "io/video/writer.h"

/* No reader can guess HDR, so its matrix stays, for the one who is told. */
static ks_y4m code_y4m(const ks_video_writer *writer, const ks_video_colour *given)
{
    const bool from_y4m = writer->source && writer->source->decoder == &ks_y4m_decoder;
    ks_y4m format = ks_y4m_for(writer->shape, from_y4m ? &writer->source->y4m : NULL);
    format.playback = writer->playback;
    if (given->matrix && ks_colour_is_hdr(given))
        format.colour.matrix = given->matrix;
    if (!(from_y4m && writer->source->verbatim))
        ks_y4m_avoid_top_left(&format);
    return format;
}

/* As the source is coded, so that its numbers come back. A format that cannot state that gets what
 * its readers will assume. */
static ks_y4m code_planes(const ks_video_writer *writer, ks_video_colour colour)
{
    const ks_shape shape = writer->shape;
    if (!writer->format->states_colour)
        colour = (ks_video_colour){ks_guess_matrix(shape.width, shape.height)};
    if (!colour.matrix) {
        colour.matrix = ks_matrix_named(ks_colour_is_hdr(&colour) ? "bt2020nc" : "bt709");
        colour.range = 'L';
    }
    const bool odd = shape.width % 2 || shape.height % 2;
    const int bits = shape.type == KS_U16 && ks_colour_is_hdr(&colour) ? 10 : 8;
    colour.siting = KS_SITING_LEFT; /* which players assume, whatever they are told */
    return ks_y4m_planes(shape, !odd || writer->format->pixels == KS_HALF_CHROMA, bits, colour);
}

ks_video_colour ks_video_given_colour(const ks_video_writer *writer)
{
    return writer->source && !writer->repainted ? writer->source->colour : (ks_video_colour){0};
}

ks_status ks_video_choose_coding(ks_video_writer *writer)
{
    const ks_video_format *format = writer->format;
    const ks_video_colour given = ks_video_given_colour(writer);
    if (format->container && format->pixels == KS_PIXELS)
        return KS_OK;
    writer->y4m = format->container ? code_planes(writer, given) : code_y4m(writer, &given);
    ks_free(writer->planes);
    writer->planes = ks_alloc(writer->context, ks_y4m_bytes(&writer->y4m), 1);
    return writer->planes ? KS_OK : KS_ERROR_MEMORY;
}
