/* Frames come from a video, from the pages of one file, or from one file each. */
#include "io/frame_source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

static ks_status read_video(ks_frame_source *source, ks_image *frame)
{
    return ks_video_read(&source->video, frame);
}

static ks_status read_page(ks_frame_source *source, ks_image *frame)
{
    ks_image_destroy(frame);
    if (source->next == source->count)
        return KS_OK;
    return ks_reader_read(&source->reader, source->next, frame);
}

void ks_frame_source_name(const ks_frame_source *source, int index, char path[PATH_MAX])
{
    if (source->paths)
        snprintf(path, PATH_MAX, "%s", source->paths[index]);
    else if (source->numbers)
        ks_sequence_name(&source->sequence, source->numbers[index], path);
}

static ks_status read_file(ks_frame_source *source, ks_image *frame)
{
    ks_image_destroy(frame);
    if (source->next == source->count)
        return KS_OK;
    char path[PATH_MAX];
    ks_frame_source_name(source, source->next, path);
    return ks_image_read(source->context, path, frame);
}

/* This also finds a missing file before any work is done. */
static ks_status identify_files(ks_frame_source *source, int count)
{
    ks_file_identity *files = ks_alloc(source->context, count, sizeof *files);
    if (!files)
        return KS_ERROR_MEMORY;
    source->read_from = (ks_file_set){files, count};
    for (int i = 0; i < count; i++) {
        if (source->paths)
            KS_TRY(ks_keep_path(source->context, source->paths[i], source->path));
        ks_frame_source_name(source, i, source->path);
        if (!ks_identify_file(source->path, &files[i]))
            return ks_fail_system(source->context, "read", source->path);
    }
    ks_file_set_sort(&source->read_from);
    ks_frame_source_name(source, 0, source->path);
    return KS_OK;
}

static ks_status open_pages(ks_frame_source *source, FILE *file)
{
    ks_reader *reader = &source->reader;
    const ks_status status = ks_reader_adopt(source->context, source->video.path, file, reader);
    source->count = reader->pages;
    if (status == KS_ERROR_FORMAT && !reader->decoder && S_ISFIFO(source->video.facts.st_mode) &&
        !feof(file))
        return ks_fail(source->context, status, "%s; a video on a pipe must be Y4M",
                       ks_context_message(source->context));
    return status;
}

static ks_status open_file(ks_frame_source *source, const char *path)
{
    FILE *image;
    KS_TRY(ks_keep_path(source->context, path, source->path));
    KS_TRY(ks_video_open(source->context, source->path, &source->video, &image));
    source->video.file.cancel = source->cancel;
    source->read = image ? read_page : read_video;
    if (image)
        KS_TRY(open_pages(source, image));
    ks_file_identity *file = ks_alloc(source->context, 1, sizeof *file);
    if (!file)
        return KS_ERROR_MEMORY;
    *file = (ks_file_identity){source->video.facts.st_dev, source->video.facts.st_ino};
    source->read_from = (ks_file_set){file, 1};
    return KS_OK;
}

static ks_status open_sequence(ks_frame_source *source, const char *pattern)
{
    KS_TRY(ks_sequence_find(source->context, &source->sequence, &source->numbers, &source->count));
    if (source->count == 0)
        return ks_fail(source->context, KS_ERROR_IO, "no file matches %s", pattern);
    const int first = source->numbers[0];
    const int last = source->numbers[source->count - 1];
    if (last - first >= source->count)
        ks_log(source->context, KS_LOG_WARNING, "%s: %d of the numbers from %d to %d are missing",
               pattern, last - first + 1 - source->count, first, last);
    source->read = read_file;
    return identify_files(source, source->count);
}

static ks_status open_paths(ks_frame_source *source, const char *const *paths, int count)
{
    if (count == 1) {
        const bool numbered =
            ks_sequence_parse(paths[0], &source->sequence) && access(paths[0], F_OK) != 0;
        return numbered ? open_sequence(source, paths[0]) : open_file(source, paths[0]);
    }
    source->read = read_file;
    source->paths = paths;
    source->count = count;
    return identify_files(source, count);
}

static ks_status add_relay(ks_frame_source *source)
{
    source->cancel = eventfd(0, EFD_CLOEXEC);
    if (source->cancel < 0)
        return ks_fail_system(source->context, "open", "a descriptor");
    KS_TRY(ks_relay_create(source->context, &source->relay));
    source->context = source->relay->own;
    return KS_OK;
}

static ks_status open_source(ks_context *context, const char *const *paths, int count, bool ahead,
                             ks_frame_source **source)
{
    *source = NULL;
    if (count < 1 || count > KS_MAX_FRAMES)
        return ks_fail(context, KS_ERROR_LIMIT, "a list of %d files is outside the limits 1..%d",
                       count, KS_MAX_FRAMES);
    ks_frame_source *opened = ks_alloc_zeroed(context, 1, sizeof *opened);
    if (!opened)
        return KS_ERROR_MEMORY;
    opened->context = context;
    opened->cancel = -1;
    ks_status status = ahead ? add_relay(opened) : KS_OK;
    if (status == KS_OK)
        status = ks_relay_report(opened->relay, open_paths(opened, paths, count));
    if (status == KS_OK)
        *source = opened;
    else
        ks_frame_source_close(opened);
    return status;
}

ks_status ks_frame_source_open(ks_context *context, const char *path, ks_frame_source **source)
{
    return open_source(context, &path, 1, false, source);
}

ks_status ks_frame_source_open_list(ks_context *context, const char *const *paths, int count,
                                    ks_frame_source **source)
{
    return open_source(context, paths, count, false, source);
}

ks_status ks_frame_source_open_ahead(ks_context *context, const char *const *paths, int count,
                                     ks_frame_source **source)
{
    return open_source(context, paths, count, true, source);
}

int ks_frame_source_count(const ks_frame_source *source)
{
    return source->count;
}

int ks_frame_source_expected(const ks_frame_source *source)
{
    return source->count ? source->count : source->video.expected;
}

ks_frame_rate ks_frame_source_rate(const ks_frame_source *source)
{
    return source->video.playback.rate;
}

double ks_frame_source_time(const ks_frame_source *source)
{
    return source->given > source->start ? ks_video_time(&source->video, source->given - 1) : NAN;
}

bool ks_frame_source_is_still(const ks_frame_source *source)
{
    return source->read == read_page && source->count == 1;
}

bool ks_frame_source_is_hyperstack(const ks_frame_source *source)
{
    return source->reader.hyperstack;
}

const ks_video_reader *ks_frame_source_video(const ks_frame_source *source)
{
    return source && source->video.decoder ? &source->video : NULL;
}

void ks_frame_source_skip_decoding(ks_frame_source *source)
{
    if (source->video.decoder == &ks_y4m_decoder && source->given == 0 &&
        !(source->relay && source->relay->running))
        source->video.verbatim = true;
}

const char *ks_frame_source_path(const ks_frame_source *source)
{
    return source->path;
}

void ks_frame_source_close(ks_frame_source *source)
{
    if (!source)
        return;
    ks_frame_source_stop(source);
    ks_video_close(&source->video);
    ks_reader_close(&source->reader);
    ks_free(source->numbers);
    ks_free(source->read_from.files);
    ks_relay_destroy(source->relay);
    ks_descriptor_close(&source->cancel);
    ks_free(source);
}

int ks_frame_source_number(const ks_frame_source *source, int index)
{
    if (!source || !source->numbers)
        return index;
    const int known = ks_min(index, source->count - 1);
    return source->numbers[known] + index - known;
}

bool ks_frame_source_reads(const ks_frame_source *source, const char *path)
{
    return source && ks_file_set_holds(&source->read_from, path);
}
