/* Video files and cameras. ffprobe gives the rate and the length. ffmpeg sends each frame once,
 * upright, as a PAM image: it knows the file's colour matrix, and leaves grey and RGB exact. */
#include "core/text.h"
#include "io/samples.h"
#include "io/video/reader.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INPUT "-loglevel error -protocol_whitelist file %s -i /dev/fd/3 "

#define PROBE                                                                                  \
    "ffprobe " INPUT "-of json -show_entries format=duration:stream_disposition=attached_pic:" \
    "stream=codec_type,duration,r_frame_rate,avg_frame_rate,sample_aspect_ratio"

#define DECODE                                                   \
    "ffmpeg -nostdin " INPUT "-map 0:V:0 -fps_mode passthrough " \
    "-vf format=gray|gray16be|rgb24|rgb48be|rgba|rgba64be "      \
    "-c:v pam -f image2pipe -flush_packets 1 pipe:1"

#define HEADER_END "ENDHDR\n"

static ks_status start(ks_video_reader *reader, bool probing)
{
    char command[KS_MESSAGE_SIZE];
    snprintf(command, sizeof command, probing ? PROBE : DECODE,
             S_ISCHR(reader->facts.st_mode) ? "-f v4l2" : "");
    const ks_child_request request = {command, reader->path,
                                      .files = {reader->file.descriptor, -1}};
    return ks_child_start(reader->context, &request, &reader->ffmpeg);
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* "30000/1001" or "4:3"; zeros if it is neither. */
static ks_frame_rate parse_ratio(const char *text)
{
    char *end;
    const int above = (int)strtol(text, &end, 10);
    const int below = *end ? (int)strtol(end + 1, NULL, 10) : 0;
    return above > 0 && below > 0 ? (ks_frame_rate){above, below} : (ks_frame_rate){0};
}

static double per_second(ks_frame_rate rate)
{
    return rate.seconds ? (double)rate.frames / rate.seconds : 0;
}

/* The nominal rate is the exact one. Where frames come unevenly, their mean keeps the duration. */
static ks_frame_rate choose_rate(const json_t *stream)
{
    const ks_frame_rate nominal = parse_ratio(text_of(stream, "r_frame_rate"));
    const ks_frame_rate mean = parse_ratio(text_of(stream, "avg_frame_rate"));
    const bool even = fabs(per_second(nominal) - per_second(mean)) < 1e-3 * per_second(mean);
    return even || !mean.frames ? nominal : mean;
}

static void take_facts(ks_video_reader *reader, const json_t *stream, const json_t *format)
{
    const ks_frame_rate aspect = parse_ratio(text_of(stream, "sample_aspect_ratio"));
    reader->playback = (ks_playback){choose_rate(stream), aspect.frames, aspect.seconds};
    const char *duration = text_of(*text_of(stream, "duration") ? stream : format, "duration");
    const double frames = ks_parse_real(duration, NULL) * per_second(reader->playback.rate);
    reader->expected = frames > 0 && frames < INT_MAX ? (int)lrint(frames) : 0;
}

/* The first that is not a cover picture. */
static const json_t *find_stream(const json_t *facts, const char *type)
{
    size_t index;
    const json_t *stream;
    json_array_foreach (json_object_get(facts, "streams"), index, stream) {
        const json_t *cover =
            json_object_get(json_object_get(stream, "disposition"), "attached_pic");
        if (strcmp(text_of(stream, "codec_type"), type) == 0 && !json_integer_value(cover))
            return stream;
    }
    return NULL;
}

static ks_status open_with_ffmpeg(ks_video_reader *reader)
{
    KS_TRY(ks_child_find(reader->context, "ffmpeg", reader->path));
    KS_TRY(ks_child_find(reader->context, "ffprobe", reader->path));
    KS_TRY(start(reader, true));
    json_t *facts = json_loadfd(reader->ffmpeg.pipe, 0, NULL);
    char complaint[KS_MESSAGE_SIZE];
    const bool probed = ks_child_finish(&reader->ffmpeg, complaint);
    const json_t *stream = find_stream(facts, "video");
    reader->has_sound = find_stream(facts, "audio") != NULL;
    ks_status status = KS_OK;
    if (!probed)
        status = ks_fail(reader->context, KS_ERROR_FORMAT,
                         "%s: the video is damaged or cut off: %s", reader->path, complaint);
    else if (!stream)
        status = ks_fail(reader->context, KS_ERROR_FORMAT, "%s has no video in it", reader->path);
    else
        take_facts(reader, stream, json_object_get(facts, "format"));
    json_decref(facts);
    return status;
}

/* ffmpeg succeeds on a file that is cut off, and only its log tells. */
static ks_status finish(ks_video_reader *reader, bool between_frames)
{
    char complaint[KS_MESSAGE_SIZE];
    reader->ended = true;
    if (ks_child_finish(&reader->ffmpeg, complaint) && !*complaint && between_frames)
        return KS_OK;
    return ks_fail(reader->context, KS_ERROR_FORMAT,
                   "%s is damaged or breaks off: ffmpeg gave %d frames and said: %s", reader->path,
                   reader->next, complaint);
}

static int number_after(const char *header, const char *key)
{
    const char *place = strstr(header, key);
    return place ? (int)strtol(place + strlen(key), NULL, 10) : 0;
}

static ks_status read_pam(ks_video_reader *reader, ks_image *frame)
{
    const ks_inlet inlet = {reader->ffmpeg.pipe, reader->file.alarm};
    char header[128];
    const ssize_t length = ks_inlet_read_until(&inlet, HEADER_END, header, 0, sizeof header);
    if (length < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    if (!strstr(header, HEADER_END))
        return finish(reader, length == 0);
    const ks_shape shape = {number_after(header, "WIDTH"), number_after(header, "HEIGHT"),
                            number_after(header, "DEPTH"),
                            number_after(header, "MAXVAL") > UINT8_MAX ? KS_U16 : KS_U8};
    KS_TRY(ks_video_reuse(reader->context, shape, frame));
    const size_t bytes = ks_shape_bytes(shape);
    const ssize_t got = ks_inlet_read(&inlet, frame->data, bytes);
    if (got < 0)
        return ks_fail_system(reader->context, "read", reader->path);
    if ((size_t)got < bytes)
        return finish(reader, false);
    if (shape.type == KS_U16 && !KS_BIG_ENDIAN)
        ks_samples_swap_bytes(frame->data, bytes / 2, 2);
    return KS_OK;
}

static ks_status read_from_ffmpeg(ks_video_reader *reader, ks_image *frame, bool *ended)
{
    if (!reader->ffmpeg.id && !reader->ended)
        KS_TRY(start(reader, false));
    ks_image skipped = {0};
    const ks_status status = reader->ended ? KS_OK : read_pam(reader, frame ? frame : &skipped);
    ks_image_destroy(&skipped);
    *ended = reader->ended;
    return status;
}

static ks_status stop_ffmpeg(ks_video_reader *reader)
{
    ks_child_kill(&reader->ffmpeg);
    reader->ended = false;
    return KS_OK;
}

const ks_video_decoder ks_ffmpeg_decoder = {open_with_ffmpeg, read_from_ffmpeg, stop_ffmpeg};
