/* What ffprobe says of a video file or a camera: its rate, length, colours and sound. */
#include "core/numbers.h"
#include "core/text.h"
#include "io/video/reader.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A recording that starts between key frames says nothing of itself until the next. */
#define FILE_INPUT "-protocol_whitelist file -analyzeduration 30M -probesize 100M"

#define WOBBLE 0.02 /* a phone's mean rate is within this of its nominal one */

#define SIDE_DATA \
    "-select_streams V:0 -read_intervals %+#1 -show_entries frame_side_data:stream_side_data"

#define STREAMS                                                                              \
    "-show_entries "                                                                         \
    "format=format_name,duration:stream_disposition=attached_pic:stream_side_data=rotation:" \
    "stream=index,codec_type,codec_name,channels,start_time,duration,nb_frames,time_base,"   \
    "r_frame_rate,avg_frame_rate,field_order,width,height,sample_aspect_ratio,pix_fmt,"      \
    "color_space,color_range,color_primaries,color_transfer,chroma_location"

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static int integer_of(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

/* "30000/1001" or "4:3"; zeros if it is neither. */
static ks_frame_rate ratio_of(const json_t *object, const char *key)
{
    char *end;
    const int above = (int)strtol(text_of(object, key), &end, 10);
    const int below = *end ? (int)strtol(end + 1, NULL, 10) : 0;
    return above > 0 && below > 0 ? (ks_frame_rate){above, below} : (ks_frame_rate){0};
}

/* `beginnings` has a space after each. */
static bool begins_with_any(const char *text, const char *beginnings)
{
    for (const char *next = beginnings; *next; next = strchr(next, ' ') + 1)
        if (strncmp(text, next, strcspn(next, " ")) == 0)
            return true;
    return false;
}

/* ffmpeg turns the frames upright, and their pixels with them. */
static void take_aspect(ks_video_reader *reader, const json_t *stream)
{
    ks_frame_rate aspect = ratio_of(stream, "sample_aspect_ratio");
    size_t index;
    const json_t *side_data;
    json_array_foreach (json_object_get(stream, "side_data_list"), index, side_data)
        if (abs(integer_of(side_data, "rotation")) % 180 == 90)
            aspect = (ks_frame_rate){aspect.seconds, aspect.frames};
    reader->playback.pixel_width = aspect.frames;
    reader->playback.pixel_height = aspect.seconds;
}

/* Only MP4 and QuickTime list all their frames. Other headers give the rate of the first few. */
static ks_status take_rate(ks_video_reader *reader, const json_t *stream, const json_t *format)
{
    const ks_frame_rate nominal = ratio_of(stream, "r_frame_rate");
    const ks_frame_rate mean = ratio_of(stream, "avg_frame_rate");
    const ks_frame_rate tick = ratio_of(stream, "time_base");
    const double duration =
        ks_parse_real(text_of(*text_of(stream, "duration") ? stream : format, "duration"), NULL);
    reader->probe.ticks = (ks_frame_rate){tick.seconds, tick.frames};
    reader->playback.rate = mean.frames ? mean : nominal;
    if (S_ISCHR(reader->facts.st_mode))
        return KS_OK;
    reader->probe.untimed = !*text_of(stream, "start_time");
    reader->probe.jumps = begins_with_any(text_of(format, "format_name"), "mpeg ogg ");
    reader->probe.edited = begins_with_any(text_of(format, "format_name"), "mov ");
    if (!reader->probe.edited || !*text_of(stream, "nb_frames"))
        return ks_video_measure_rate(
            reader, nominal, begins_with_any(text_of(stream, "field_order"), "t b "), duration);
    const double frames = duration / ks_period(reader->playback.rate);
    reader->expected = frames > 0 && frames < INT_MAX ? (int)lrint(frames) : 0;
    reader->probe.uneven = !(fabs(duration / ks_period(nominal) - frames) < 0.5);
    if (!reader->probe.uneven)
        reader->playback.rate = nominal;
    return KS_OK;
}

/* ffmpeg 5 cuts the chroma of deep Y4M short where the width is odd. */
static void choose_transport(ks_video_reader *reader, const json_t *stream)
{
    const char *pixels = text_of(stream, "pix_fmt");
    const bool odd = integer_of(stream, "width") % 2 || integer_of(stream, "height") % 2;
    reader->probe.deep = ks_has_suffix(pixels, "le") || ks_has_suffix(pixels, "be");
    if (begins_with_any(pixels, "yuv4 yuvj yuyv uyvy yvyu nv p0 p2 p4 y2 xv "))
        reader->probe.transport = reader->probe.deep && odd ? KS_AS_WHOLE_PLANES : KS_AS_PLANES;
}

/* What the stream states comes before what a camera's driver has said. */
static ks_status take_colour(ks_video_reader *reader, const json_t *stream)
{
    ks_video_colour *colour = &reader->colour;
    const char *pixels = text_of(stream, "pix_fmt");
    const char *matrix = text_of(stream, "color_space");
    const char *range = text_of(stream, "color_range");
    colour->primaries = ks_primaries_named(text_of(stream, "color_primaries"));
    colour->transfer = ks_transfer_named(text_of(stream, "color_transfer"));
    if (reader->probe.transport == KS_AS_PIXELS && !begins_with_any(pixels, "yuva ayuv vuy ")) {
        colour->matrix = NULL;
        return KS_OK;
    }
    if (ks_matrix_named(matrix))
        colour->matrix = ks_matrix_named(matrix);
    else if (*matrix && !begins_with_any(matrix, "unknown reserved gbr "))
        return ks_fail(reader->context, KS_ERROR_UNSUPPORTED,
                       "%s: the colour matrix %s is not Rec. 601, 709 or 2020 with ordinary luma; "
                       "convert it with ffmpeg's zscale filter",
                       reader->path, matrix);
    else if (!colour->matrix)
        colour->matrix = ks_guess_matrix(integer_of(stream, "width"), integer_of(stream, "height"));
    if (begins_with_any(range, "pc tv "))
        colour->range = *range == 'p' ? 'F' : 'L';
    if (begins_with_any(pixels, "yuvj "))
        colour->range = 'F';
    colour->siting = ks_siting_named(text_of(stream, "chroma_location"));
    return KS_OK;
}

static void take_track(ks_video_probe *probe, const json_t *stream)
{
    if (probe->track_count++ >= KS_MAX_TRACKS)
        return;
    ks_sound_track *track = &probe->tracks[probe->track_count - 1];
    const char *codec = text_of(stream, "codec_name");
    track->stream = integer_of(stream, "index");
    if (integer_of(stream, "channels") > 0 && strcmp(codec, "unknown") != 0)
        snprintf(track->codec, sizeof track->codec, "%s", codec);
}

static ks_status take_facts(ks_video_reader *reader, const json_t *facts)
{
    const json_t *picture = NULL;
    size_t index;
    const json_t *stream;
    json_array_foreach (json_object_get(facts, "streams"), index, stream) {
        const char *type = text_of(stream, "codec_type");
        const bool cover = integer_of(json_object_get(stream, "disposition"), "attached_pic");
        if (strcmp(type, "audio") == 0)
            take_track(&reader->probe, stream);
        else if (strcmp(type, "video") == 0 && !cover && !picture)
            picture = stream;
    }
    if (!picture)
        return ks_fail(reader->context, KS_ERROR_FORMAT, "%s has no video in it", reader->path);
    reader->probe.h264 = strcmp(text_of(picture, "codec_name"), "h264") == 0;
    take_aspect(reader, picture);
    choose_transport(reader, picture);
    KS_TRY(take_colour(reader, picture));
    KS_TRY(take_rate(reader, picture, json_object_get(facts, "format")));
    const double nominal = ks_period(ratio_of(picture, "r_frame_rate"));
    reader->probe.erratic =
        reader->probe.uneven && !(fabs(nominal / ks_period(reader->playback.rate) - 1) < WOBBLE);
    return KS_OK;
}

/* The caller releases `facts`, whether or not this succeeds. */
static ks_status ask(const ks_video_reader *reader, const char *question, json_t **facts)
{
    *facts = NULL;
    ks_command command = {0};
    ks_command_add(&command, "ffprobe -loglevel error %s -i /dev/fd/3 -of json %s",
                   reader->probe.input, question);
    const ks_child_request request = {&command, reader->path,
                                      .files = {reader->file.descriptor, -1, -1}};
    ks_child ffprobe;
    KS_TRY(ks_child_start(reader->context, &request, &ffprobe));
    *facts = json_loadfd(ffprobe.pipe, 0, NULL);
    ks_child_errors errors;
    if (ks_child_finish(&ffprobe, &errors))
        return KS_OK;
    return ks_fail(reader->context, KS_ERROR_FORMAT, "%s: %s: %s", reader->path,
                   S_ISCHR(reader->facts.st_mode) ? "the camera cannot be read"
                                                  : "the video is damaged or cut off",
                   errors.first);
}

/* The first frame's side data that has this key, or else the stream's; or NULL. */
static const json_t *find_side_data(const json_t *facts, const char *key)
{
    static const char *const lists[] = {"frames", "streams"};
    for (int i = 0; i < KS_COUNT(lists); i++) {
        const json_t *first = json_array_get(json_object_get(facts, lists[i]), 0);
        size_t index;
        const json_t *side_data;
        json_array_foreach (json_object_get(first, "side_data_list"), index, side_data)
            if (json_object_get(side_data, key))
                return side_data;
    }
    return NULL;
}

static long in_steps(const json_t *object, const char *key, double steps)
{
    const ks_frame_rate ratio = ratio_of(object, key);
    return ratio.frames ? lrint(fmin(steps * ratio.frames / ratio.seconds, INT_MAX)) : 0;
}

/* In the steps of SMPTE ST 2086. A display that is not wholly described is passed over. */
static void take_mastering(ks_video_colour *colour, const json_t *facts)
{
    static const char *const keys[] = {"green_x", "green_y", "blue_x",        "blue_y",
                                       "red_x",   "red_y",   "white_point_x", "white_point_y"};
    const json_t *display = find_side_data(facts, "max_luminance");
    const json_t *light = find_side_data(facts, "max_content");
    const long brightest = in_steps(display, "max_luminance", 10000);
    const long darkest = in_steps(display, "min_luminance", 10000);
    bool described = brightest > darkest;
    long xy[KS_COUNT(keys)];
    for (int i = 0; i < KS_COUNT(keys); i++) {
        xy[i] = in_steps(display, keys[i], 50000);
        described &= xy[i] > 0 && xy[i] <= UINT16_MAX;
    }
    char *text = colour->mastering;
    if (described)
        text +=
            sprintf(text, "mastering-display=G(%ld,%ld)B(%ld,%ld)R(%ld,%ld)WP(%ld,%ld)L(%ld,%ld)",
                    xy[0], xy[1], xy[2], xy[3], xy[4], xy[5], xy[6], xy[7], brightest, darkest);
    if (light)
        sprintf(text, "%scll=%d,%d", described ? ":" : "",
                ks_clamp(integer_of(light, "max_content"), 0, UINT16_MAX),
                ks_clamp(integer_of(light, "max_average"), 0, UINT16_MAX));
}

ks_status ks_video_probe_file(ks_video_reader *reader)
{
    if (S_ISCHR(reader->facts.st_mode))
        KS_TRY(ks_camera_describe(reader));
    else
        snprintf(reader->probe.input, sizeof reader->probe.input, FILE_INPUT);
    json_t *facts;
    ks_status status = ask(reader, STREAMS, &facts);
    if (status == KS_OK)
        status = take_facts(reader, facts);
    json_decref(facts);
    if (status != KS_OK || !ks_colour_is_hdr(&reader->colour))
        return status;
    status = ask(reader, SIDE_DATA, &facts);
    take_mastering(&reader->colour, facts);
    json_decref(facts);
    return status;
}

void ks_video_share_clock(const ks_video_reader *reader, int input, ks_command *command)
{
    const ks_video_probe *probe = &reader->probe;
    if (!probe->jumps || probe->track_count == 0)
        return;
    ks_command_add(command, " -map %d:V:0", input);
    for (int i = 0; i < ks_min(probe->track_count, KS_MAX_TRACKS); i++)
        if (*probe->tracks[i].codec)
            ks_command_add(command, " -map %d:%d", input, probe->tracks[i].stream);
    ks_command_add(command, " -c copy -t 0 -f null -");
}
