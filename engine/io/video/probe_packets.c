/* What a video's packets say, without decoding them. */
#include "core/numbers.h"
#include "io/video/reader.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_GAP 10.0 /* seconds; where a clock may jump, ffmpeg takes a longer one for that */
#define FASTEST_INTERLACED 45.0 /* frames a second; anything faster counts fields */

enum {
    MAX_BYTES = 256 << 20, /* a larger file is judged by its beginning */
    MAX_PACKETS = 1 << 17
};

typedef struct tally {
    int packets;
    int leading; /* before the first key frame */
    bool complete;
    double last_time; /* these are in ticks */
    double gaps, durations;
    int gap_count;
} tally;

/* From a line such as "dts=0|duration=N/A|size=93|flags=K_". */
static double field(const char *line, const char *key)
{
    const char *place = strstr(line, key);
    return place && place[strlen(key)] != 'N' ? (double)strtoll(place + strlen(key), NULL, 10)
                                              : NAN;
}

static void count_packet(const ks_video_probe *probe, const char *line, tally *seen)
{
    const double time = field(line, "dts=");
    const double gap = time - seen->last_time;
    if (seen->leading == seen->packets && !strstr(line, "flags=K"))
        seen->leading++;
    seen->packets++;
    if (gap >= 0 && !(probe->jumps && gap * ks_period(probe->ticks) > LONGEST_GAP)) {
        seen->gaps += gap;
        seen->gap_count++;
    }
    seen->last_time = time;
    seen->durations += field(line, "duration=");
}

static ks_status scan(const ks_video_reader *reader, int most, tally *seen)
{
    *seen = (tally){.last_time = NAN};
    ks_command command = {0};
    ks_command_add(&command,
                   "ffprobe -loglevel quiet %s -i /dev/fd/3 -select_streams V:0 -of compact "
                   "-show_entries packet=dts,duration,size,flags",
                   reader->probe.input);
    const ks_child_request request = {&command, reader->path,
                                      .files = {reader->file.descriptor, -1, -1}};
    ks_child ffprobe;
    KS_TRY(ks_child_start(reader->context, &request, &ffprobe));
    FILE *lines = fdopen(ffprobe.pipe, "r");
    const ks_status status = lines ? KS_OK : ks_fail_system(reader->context, "read", reader->path);
    char line[KS_MESSAGE_SIZE];
    for (double bytes = 0; lines && seen->packets < most && bytes < MAX_BYTES;) {
        seen->complete = !fgets(line, sizeof line, lines);
        if (seen->complete)
            break;
        if (strncmp(line, "packet|", strlen("packet|")) == 0) {
            count_packet(&reader->probe, line, seen);
            bytes += field(line, "size=");
        }
    }
    if (lines) {
        fclose(lines);
        ffprobe.pipe = -1;
    }
    ks_child_kill(&ffprobe);
    return status;
}

/* To a thousandth of a frame a second. */
static ks_frame_rate as_rate(double period)
{
    if (!(period > 1e-6 && period < 1e3))
        return (ks_frame_rate){0};
    return ks_lowest_terms((ks_frame_rate){(int)lrint(1000 / period), 1000});
}

ks_status ks_video_measure_rate(ks_video_reader *reader, ks_frame_rate nominal, bool interlaced,
                                double duration)
{
    tally seen;
    KS_TRY(scan(reader, MAX_PACKETS, &seen));
    const bool timed = seen.gaps > 0 && !reader->probe.untimed;
    double period = ks_period(reader->probe.ticks) *
                    (timed ? seen.gaps / seen.gap_count : seen.durations / seen.packets);
    const int packets_a_frame = interlaced && period < 1 / FASTEST_INTERLACED ? 2 : 1;
    period *= packets_a_frame;
    /* A stated rate is exact, and is kept if the frames stay within half of one of it. The nominal
     * one may be that of fields. */
    const ks_frame_rate stated[] = {
        nominal,
        reader->playback.rate,
        {nominal.frames / 2, nominal.seconds},
    };
    ks_frame_rate rate = as_rate(period);
    reader->probe.uneven = rate.frames != 0;
    for (int i = 0; i < KS_COUNT(stated) && reader->probe.uneven; i++)
        if (fabs(period / ks_period(stated[i]) - 1) * seen.packets < 0.5) {
            rate = stated[i];
            reader->probe.uneven = false;
        }
    if (rate.frames)
        reader->playback.rate = rate;
    const int lost = reader->probe.leading = seen.leading < seen.packets ? seen.leading : 0;
    if (lost)
        ks_log(reader->context, KS_LOG_WARNING,
               "%s starts between key frames, so its first %d cannot be shown", reader->path,
               lost / packets_a_frame);
    const double frames = seen.complete ? (double)(seen.packets - lost) / packets_a_frame
                                        : duration / ks_period(reader->playback.rate);
    reader->expected = frames > 0 && frames < INT_MAX ? (int)lrint(frames) : 0;
    return KS_OK;
}

bool ks_video_starts_between_key_frames(const ks_video_reader *reader)
{
    tally seen;
    return scan(reader, 1, &seen) == KS_OK && seen.leading > 0;
}
