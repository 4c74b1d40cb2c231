/* A source's sound is added to the finished picture, by a second ffmpeg that copies the picture.
 * Only then is it known how much of the sound belongs to it, and a track that fails costs nothing
 * else. A track is copied too if it is wanted whole and the format holds its codec. */
#include "core/numbers.h"
#include "io/video/writer.h"

#include <inttypes.h>
#include <string.h>

/* Those that Opus has a mapping for. ffmpeg picks the nearest. */
#define OPUS_LAYOUTS "mono|stereo|3.0|quad|5.0|5.1|6.1|7.1"

typedef enum treatment {
    LEAVE_OUT,
    ENCODE,
    COPY
} treatment;

typedef struct sound_plan {
    const ks_video_writer *writer;
    double start, end; /* on the source's clock; 0 and infinity keep all */
    int count;
    treatment tracks[KS_MAX_TRACKS];
} sound_plan;

static bool has_sound(const ks_video_writer *writer)
{
    return writer->source && writer->source->probe.track_count > 0 && !writer->retimed;
}

double ks_sound_start(const ks_video_writer *writer)
{
    const bool skipped = has_sound(writer) && writer->first_time > ks_video_time(writer->source, 0);
    return has_sound(writer) && !skipped ? fmin(0, writer->first_time) : writer->first_time;
}

static int64_t microseconds(double seconds)
{
    return llrint(seconds * 1e6);
}

static sound_plan make_plan(const ks_video_writer *writer, double end)
{
    const ks_video_probe *probe = &writer->source->probe;
    sound_plan made = {writer, ks_sound_start(writer), end,
                       ks_min(probe->track_count, KS_MAX_TRACKS)};
    /* A copy would bring to light what an MP4 hides, unless it goes into another. */
    const bool as_stored = made.start == 0 && isinf(end) &&
                           (!probe->edited || strstr("mp4 mov", writer->format->container));
    for (int i = 0; i < made.count; i++) {
        char word[sizeof probe->tracks[i].codec + 2];
        snprintf(word, sizeof word, " %s ", probe->tracks[i].codec);
        const bool held = strstr(writer->format->copied_sound, word) != NULL;
        if (*probe->tracks[i].codec)
            made.tracks[i] = held && as_stored ? COPY : ENCODE;
    }
    return made;
}

/* Gaps are filled with silence, and so is the start where the format has no times. */
static void add_encoding(const sound_plan *plan, int number, ks_command *command)
{
    const ks_video_format *format = plan->writer->format;
    ks_command_add(command, " -c:a:%d %s -filter:a:%d atrim=start=%" PRId64 "us", number,
                   format->sound, number, microseconds(plan->start));
    if (isfinite(plan->end))
        ks_command_add(command, ":end=%" PRId64 "us", microseconds(plan->end));
    ks_command_add(command, ",asetpts=PTS-(%" PRId64 "e-6)/TB,aresample=async=1%s",
                   microseconds(plan->start), format->has_slots ? ":first_pts=0" : "");
    if (strcmp(format->sound, "libopus") == 0)
        ks_command_add(command, ",aformat=channel_layouts=" OPUS_LAYOUTS);
}

static void add_tracks(const sound_plan *plan, int input, ks_command *command)
{
    int number = 0;
    for (int i = 0; i < plan->count; i++) {
        if (plan->tracks[i] == LEAVE_OUT)
            continue;
        ks_command_add(command, " -map %d:%d", input, plan->writer->source->probe.tracks[i].stream);
        if (plan->tracks[i] == COPY)
            ks_command_add(command, " -c:a:%d copy", number++);
        else
            add_encoding(plan, number++, command);
    }
}

static void add_inputs(const sound_plan *plan, const char *picture, ks_command *command)
{
    ks_command_add(command, " -itsoffset %" PRId64 "us -i %s %s -i /dev/fd/4 -map 0:v",
                   microseconds(plan->writer->origin - plan->start), picture,
                   plan->writer->source->probe.input);
    add_tracks(plan, 1, command);
}

static void warn_of_losses(const sound_plan *plan)
{
    const ks_video_reader *source = plan->writer->source;
    char numbers[4 * KS_MAX_TRACKS + 1] = "";
    int lost = 0;
    for (int i = 0; i < plan->count; i++)
        if (plan->tracks[i] == LEAVE_OUT)
            sprintf(strchr(numbers, '\0'), "%s%d", lost++ ? ", " : "", i + 1);
    if (lost)
        ks_log(plan->writer->context, KS_LOG_WARNING,
               "%s: ffmpeg cannot convert sound track%s %s of %s, so that is left out",
               plan->writer->path, lost > 1 ? "s" : "", numbers, source->path);
    if (source->probe.track_count > plan->count)
        ks_log(plan->writer->context, KS_LOG_WARNING,
               "%s: only the first %d sound tracks of %s are kept", plan->writer->path, plan->count,
               source->path);
}

/* False also if ffmpeg cannot be started. */
static bool run(const ks_video_writer *writer, ks_command *command, int source_input, int target,
                ks_child_errors *errors)
{
    ks_command_add(command, " -f %s -y /dev/fd/3", writer->format->container);
    ks_video_share_clock(writer->source, source_input, command);
    const ks_child_request request = {
        command, writer->path, .files = {target, writer->source->file.descriptor, writer->file}};
    ks_child ffmpeg;
    if (ks_child_start(writer->context, &request, &ffmpeg) == KS_OK)
        return ks_child_finish(&ffmpeg, errors);
    snprintf(errors->first, KS_MESSAGE_SIZE, "it could not be started");
    return false;
}

static bool survives_trial(const sound_plan *whole, int track)
{
    sound_plan alone = {whole->writer, whole->start, whole->end, whole->count};
    alone.tracks[track] = whole->tracks[track];
    ks_command command = {0};
    ks_command_add(&command, "ffmpeg -nostdin -loglevel error %s -i /dev/fd/4",
                   whole->writer->source->probe.input);
    add_tracks(&alone, 0, &command);
    ks_command_add(&command, " -frames:a 8");
    return run(whole->writer, &command, 0, -1, &(ks_child_errors){0});
}

/* A track that cannot be copied is encoded, and one that cannot be encoded is left out. Returns
 * whether any was found. */
static bool drop_failing_tracks(sound_plan *plan)
{
    bool changed = false;
    for (int i = 0; i < plan->count; i++)
        while (plan->tracks[i] != LEAVE_OUT && !survives_trial(plan, i)) {
            plan->tracks[i] = plan->tracks[i] == COPY ? ENCODE : LEAVE_OUT;
            changed = true;
        }
    return changed;
}

int ks_sound_alongside(const ks_video_writer *writer, ks_command *command)
{
    if (!has_sound(writer)) {
        ks_command_add(command, " -i pipe:0");
        return -1;
    }
    sound_plan plan = make_plan(writer, INFINITY);
    drop_failing_tracks(&plan);
    warn_of_losses(&plan);
    add_inputs(&plan, "pipe:0", command);
    return writer->source->file.descriptor;
}

static bool join(const sound_plan *plan, int target, ks_child_errors *errors)
{
    ks_command command = {"ffmpeg -nostdin -loglevel error"};
    add_inputs(plan, "/dev/fd/0", &command);
    ks_command_add(&command, " -c:v copy");
    if (plan->start != 0 || isfinite(plan->end))
        ks_command_add(&command, " -map_chapters -1"); /* they would not fit a part */
    return run(plan->writer, &command, 1, target, errors);
}

ks_status ks_sound_add(const ks_video_writer *writer, ks_output **draft)
{
    *draft = NULL;
    if (!has_sound(writer))
        return KS_OK;
    const bool whole = ks_timeline_ends_by(writer->source->timeline, writer->time);
    sound_plan plan =
        make_plan(writer, whole ? INFINITY : writer->time + ks_period(writer->playback.rate));
    ks_output *joined;
    KS_TRY(ks_output_open(writer->context, writer->path, &joined));
    const int target = fileno(ks_output_stream(joined));
    ks_child_errors errors;
    if (!join(&plan, target, &errors) &&
        !(drop_failing_tracks(&plan) && join(&plan, target, &errors)))
        return ks_output_close(joined, ks_fail(writer->context, KS_ERROR_IO,
                                               "ffmpeg could not add the sound to %s: %s",
                                               writer->path, errors.first));
    warn_of_losses(&plan);
    *draft = joined;
    return KS_OK;
}
