#include "io/video/y4m.h"
#include "cpu_ref/video/ycbcr.h"
#include "io/samples.h"

#include <stdlib.h>
#include <string.h>

typedef struct ks_chroma_layout {
    const char *name;
    const char *deep_name; /* followed by the bits, if there are more than 8 */
    int planes, shift_x, shift_y;
    ks_siting siting; /* as yuv4mpeg(5) has it for 8 bits; the deep names do not say */
} ks_chroma_layout;

enum {
    GREY,
    FULL_CHROMA,
    USUAL_CHROMA,
    MPEG_CHROMA
};

static const ks_chroma_layout layouts[] = {
    [GREY] = {"mono", "mono", 1},
    [FULL_CHROMA] = {"444", "444p", 3},
    [USUAL_CHROMA] = {"420jpeg", "420p", 3, 1, 1, KS_SITING_CENTRE},
    [MPEG_CHROMA] = {"420mpeg2", NULL, 3, 1, 1, KS_SITING_LEFT},
    {"420paldv", NULL, 3, 1, 1, KS_SITING_TOP_LEFT},
    {"420", NULL, 3, 1, 1, KS_SITING_CENTRE},
    {"422", "422p", 3, 1, 0, KS_SITING_LEFT},
    {"411", NULL, 3, 2, 0, KS_SITING_LEFT},
};

static void name_coding(const ks_y4m *format, char *name, size_t size)
{
    if (format->bits == 8)
        snprintf(name, size, "%s", format->chroma->name);
    else
        snprintf(name, size, "%s%d", format->chroma->deep_name, format->bits);
}

static bool parse_coding(const char *text, ks_y4m *format)
{
    for (format->chroma = layouts; format->chroma < layouts + KS_COUNT(layouts); format->chroma++)
        for (format->bits = 8; format->bits <= (format->chroma->deep_name ? 16 : 8);
             format->bits++) {
            char name[24];
            name_coding(format, name, sizeof name);
            if (strcmp(name, text) == 0)
                return true;
        }
    return false;
}

/* Digits, and then `ending`. Returns what follows that, or NULL. */
static const char *parse_number(const char *text, char ending, int *number)
{
    char *end;
    const long value = strtol(text, &end, 10);
    *number = value > INT_MAX ? INT_MAX : (int)value;
    return end > text && *end == ending && value >= 0 ? end + 1 : NULL;
}

static bool parse_ratio(const char *text, int *above, int *below)
{
    const char *rest = parse_number(text, ':', above);
    if (!rest || !parse_number(rest, '\0', below))
        return false;
    if (*above == 0 || *below == 0)
        *above = *below = 0;
    return true;
}

static bool parse_field(const char *field, ks_y4m *format)
{
    ks_playback *playback = &format->playback;
    switch (*field) {
    case 'W':
        return parse_number(field + 1, '\0', &format->width);
    case 'H':
        return parse_number(field + 1, '\0', &format->height);
    case 'F':
        return parse_ratio(field + 1, &playback->rate.frames, &playback->rate.seconds);
    case 'A':
        return parse_ratio(field + 1, &playback->pixel_width, &playback->pixel_height);
    case 'C':
        return parse_coding(field + 1, format);
    case 'I':
        format->interlace = field[1] == 't' || field[1] == 'b' ? field[1] : 'p';
        return true;
    default:
        if (strcmp(field, "XCOLORRANGE=FULL") == 0 || strcmp(field, "XCOLORRANGE=LIMITED") == 0)
            format->colour.range = strchr(field, '=')[1];
        return true;
    }
}

ks_status ks_y4m_parse(ks_context *context, const char *path, char *line, ks_y4m *format)
{
    *format = (ks_y4m){.chroma = &layouts[USUAL_CHROMA], .bits = 8, .interlace = 'p'};
    char *rest;
    strtok_r(line, " ", &rest);
    for (const char *field; (field = strtok_r(NULL, " \r\n", &rest));) {
        if (parse_field(field, format))
            continue;
        if (*field == 'C')
            return ks_fail(context, KS_ERROR_UNSUPPORTED,
                           "%s: the Y4M colour space %.40s is not mono, 420, 411, 422 or 444", path,
                           field + 1);
        return ks_fail(context, KS_ERROR_FORMAT, "%s: the Y4M header is damaged at '%.40s'", path,
                       field);
    }
    if (format->width == 0 || format->height == 0)
        return ks_fail(context, KS_ERROR_FORMAT, "%s: the Y4M header gives no size", path);
    if (format->chroma->planes > 1)
        format->colour.matrix = ks_guess_matrix(format->width, format->height);
    if (format->bits == 8)
        format->colour.siting = format->chroma->siting;
    return ks_shape_check(context, ks_y4m_shape(format), path);
}

void ks_y4m_describe(const ks_y4m *format, char line[KS_Y4M_LINE])
{
    const ks_playback *playback = &format->playback;
    char coding[24];
    name_coding(format, coding, sizeof coding);
    snprintf(line, KS_Y4M_LINE, KS_Y4M_SIGNATURE "W%d H%d F%d:%d I%c A%d:%d C%s%s\n", format->width,
             format->height, playback->rate.frames, playback->rate.seconds, format->interlace,
             playback->pixel_width, playback->pixel_height, coding,
             format->colour.range == 'F'   ? " XCOLORRANGE=FULL"
             : format->colour.range == 'L' ? " XCOLORRANGE=LIMITED"
                                           : "");
}

ks_y4m ks_y4m_for(ks_shape shape, const ks_y4m *model)
{
    const bool grey = shape.channels == 1;
    ks_y4m format = {
        .chroma = &layouts[grey ? GREY : FULL_CHROMA],
        .bits = 8 * (int)ks_type_size(shape.type),
        .colour.range = grey ? 'F' : 'L',
        .interlace = 'p',
    };
    if (model && ks_y4m_shape(model).channels == shape.channels &&
        ks_y4m_shape(model).type == shape.type)
        format = *model;
    format.width = shape.width;
    format.height = shape.height;
    format.colour.matrix = ks_guess_matrix(shape.width, shape.height);
    return format;
}

ks_y4m ks_y4m_planes(ks_shape shape, bool half_chroma, int bits, ks_video_colour colour)
{
    return (ks_y4m){shape.width, shape.height, &layouts[half_chroma ? USUAL_CHROMA : FULL_CHROMA],
                    bits, .colour = colour};
}

void ks_y4m_avoid_top_left(ks_y4m *format)
{
    if (format->colour.siting != KS_SITING_TOP_LEFT)
        return;
    format->colour.siting = KS_SITING_LEFT;
    format->chroma = &layouts[MPEG_CHROMA];
}

bool ks_y4m_has_whole_chroma(const ks_y4m *format)
{
    return format->chroma == &layouts[FULL_CHROMA];
}

ks_shape ks_y4m_shape(const ks_y4m *format)
{
    return (ks_shape){format->width, format->height, format->chroma->planes,
                      format->bits > 8 ? KS_U16 : KS_U8};
}

static ks_shape plane_shape(const ks_y4m *format, int plane)
{
    ks_shape shape = ks_y4m_shape(format);
    shape.channels = 1;
    if (plane > 0) {
        shape.width = ks_divide_up(shape.width, 1 << format->chroma->shift_x);
        shape.height = ks_divide_up(shape.height, 1 << format->chroma->shift_y);
    }
    return shape;
}

size_t ks_y4m_bytes(const ks_y4m *format)
{
    return ks_shape_bytes(plane_shape(format, 0)) +
           ks_shape_bytes(plane_shape(format, 1)) * (format->chroma->planes - 1);
}

static void view_planes(const ks_y4m *format, char *bytes, ks_image planes[])
{
    for (int i = 0; i < format->chroma->planes; i++) {
        planes[i] = ks_image_wrap(bytes, plane_shape(format, i));
        bytes += ks_shape_bytes(planes[i].shape);
    }
}

/* Grey keeps its values whatever range it claims, as it does in every other format. */
static ks_status convert(ks_context *context, const ks_y4m *format,
                         ks_cpu_function *const variants[], ks_job *job)
{
    const float step = (float)(1 << (format->bits - 8));
    const float whole = 256 * step - 1;
    const bool grey = format->chroma->planes == 1;
    const bool full = format->colour.range == 'F' || grey;
    const ks_siting siting = ks_colour_siting(&format->colour);
    const ks_ycbcr_params params = {
        .black = full ? 0 : 16 * step,
        .luma_range = full ? whole : 219 * step,
        .neutral = 128 * step,
        .chroma_range = full ? whole : 224 * step,
        .red_weight = grey ? 0 : format->colour.matrix->red,
        .blue_weight = grey ? 0 : format->colour.matrix->blue,
        .shift_x = format->chroma->shift_x,
        .shift_y = format->chroma->shift_y,
        .left = format->chroma->shift_x > (siting == KS_SITING_CENTRE ? 1 : 0),
        .top = siting == KS_SITING_TOP_LEFT,
    };
    ks_isa isa;
    KS_TRY(ks_context_isa(context, &isa));
    job->params = &params;
    /* Decoding and encoding run beside the computation, which has most of the work. */
    job->threads = ks_divide_up(ks_context_threads(context), 4);
    variants[isa](job);
    job->params = NULL;
    return KS_OK;
}

static void order_bytes(const ks_y4m *format, void *planes)
{
    if (KS_BIG_ENDIAN && format->bits > 8)
        ks_samples_swap_bytes(planes, ks_y4m_bytes(format) / 2, 2);
}

ks_status ks_y4m_decode(ks_context *context, const ks_y4m *format, void *planes,
                        const ks_image *frame)
{
    static ks_cpu_function *const variants[] = KS_CPU_VARIANTS(from_ycbcr);
    ks_job job = {.outputs = {*frame}};
    view_planes(format, planes, job.inputs);
    order_bytes(format, planes);
    return convert(context, format, variants, &job);
}

ks_status ks_y4m_encode(ks_context *context, const ks_y4m *format, const ks_image *frame,
                        void *planes)
{
    static ks_cpu_function *const variants[] = KS_CPU_VARIANTS(to_ycbcr);
    ks_job job = {.inputs = {*frame}};
    view_planes(format, planes, job.outputs);
    KS_TRY(convert(context, format, variants, &job));
    order_bytes(format, planes);
    return KS_OK;
}
