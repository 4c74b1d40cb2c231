/* Frames go to a video, to the pages of one file, or to numbered files. */
#include "io/files.h"
#include "io/frame_sink.h"
#include "io/polarity.h"

#include <string.h>
#include <unistd.h>

static ks_status fail_replacing(ks_context *context, const char *path)
{
    return ks_fail(context, KS_ERROR_ARGUMENT, "the output %s would replace an input", path);
}

static ks_status check_not_input(ks_context *context, const ks_frame_source *source,
                                 const char *path)
{
    const bool read = !ks_is_standard_stream(path) && ks_frame_source_reads(source, path);
    return read ? fail_replacing(context, path) : KS_OK;
}

ks_status ks_frame_source_spare(ks_context *context, const ks_frame_source *source,
                                const char *path)
{
    ks_file_set replaced;
    ks_status status = ks_files_replaced(context, path, &replaced);
    if (status == KS_OK && source && ks_file_sets_meet(&replaced, &source->read_from))
        status = fail_replacing(context, path);
    ks_free(replaced.files);
    return status;
}

ks_status ks_frame_files_open(ks_frame_sink *sink, const char *path)
{
    KS_TRY(ks_frame_sink_format(sink->context, path, &(ks_format_info){0}));
    sink->file_pages = 1;
    sink->numbered = !ks_path_names_video(path) && ks_sequence_parse(path, &sink->sequence);
    if (sink->numbered)
        return KS_OK;
    KS_TRY(check_not_input(sink->context, sink->source, path));
    if (ks_path_names_video(path))
        return ks_video_create(sink->context, path, ks_frame_source_video(sink->source),
                               &sink->video);
    return ks_writer_open(sink->context, path, 0, &sink->writer);
}

static ks_status check_frame_count(const ks_frame_sink *sink, int frames)
{
    const ks_row_writer *writer = sink->writer;
    const ks_encoder *encoder = writer->encoder;
    if (frames <= 1 || encoder->holds_pages || (encoder->holds_stacks && sink->plan.of_stack))
        return KS_OK;
    return ks_fail(sink->context, KS_ERROR_UNSUPPORTED,
                   "%s: %s holds one image, not %d pages; write .tif, a video, or a numbered "
                   "sequence such as frame_%%04d%s",
                   writer->path, encoder->info.name, frames, encoder->suffixes[0]);
}

static bool is_plain_name(const ks_frame_sink *sink)
{
    return sink->sequence.in_word && sink->plan.of_stack &&
           ks_plan_pages(&sink->plan) == sink->file_pages &&
           !(sink->source && sink->source->numbers);
}

static ks_status name_file(const ks_frame_sink *sink, int index, char *path)
{
    const ks_sequence *names = &sink->sequence;
    if (is_plain_name(sink))
        snprintf(path, PATH_MAX, "%.*s%%d%s", names->number_at, names->around,
                 names->around + names->number_at);
    else
        ks_sequence_name(names, ks_frame_source_number(sink->source, index), path);
    return check_not_input(sink->context, sink->source, path);
}

ks_status ks_frame_files_expect(ks_frame_sink *sink, int pages)
{
    char name[PATH_MAX];
    for (int i = 0; sink->numbered && i < pages / sink->file_pages; i++)
        KS_TRY(name_file(sink, i, name));
    if (!sink->writer)
        return KS_OK;
    sink->writer->pages = pages;
    sink->writer->plan = sink->plan;
    return check_frame_count(sink, pages || !sink->source ? pages
                                                          : ks_frame_source_expected(sink->source));
}

static int pages_a_time(const ks_plan *plan)
{
    return plan->of_stack ? plan->slices * (plan->bands / plan->page_bands) : 1;
}

static bool follows(const ks_frame_sink *sink)
{
    const ks_following *parts = &sink->following;
    return parts->planes || parts->grid || parts->colours || parts->units;
}

static ks_status follow_source(ks_frame_sink *sink)
{
    const ks_following *parts = &sink->following;
    const ks_tags *first = &sink->tags;
    char path[PATH_MAX] = "";
    const int time = sink->written / pages_a_time(&sink->plan);
    ks_frame_source_name(sink->source, ks_min(time, sink->source->count - 1), path);
    ks_tags_release(&sink->own_tags);
    ks_tags own;
    const ks_origin origin = ks_origin_of(path);
    ks_status status = ks_tags_load(sink->context, &origin, &own);
    ks_tags_regrid(&own, parts->corner, (double[]){1, 1});
    const ks_tag_sources sources = {parts->planes ? &own : first, parts->grid ? &own : first,
                                    parts->colours ? &own : first, parts->units ? &own : first};
    if (status == KS_OK)
        status = ks_tags_merge(sink->context, sources, &sink->own_tags);
    ks_tags_release(&own);
    sink->own_tags.has_gaps = first->has_gaps;
    if (parts->keeps_note)
        ks_note_copy(sink->own_tags.note, first->note);
    if (parts->keeps_nodata) {
        sink->own_tags.metadata.has_nodata = first->metadata.has_nodata;
        sink->own_tags.metadata.nodata = first->metadata.nodata;
    }
    return status;
}

/* A file of a sequence holds a time, or a plane, or a page. */
static ks_plan plan_file(const ks_frame_sink *sink)
{
    ks_plan plan = sink->plan;
    plan.quiet = sink->written > 0;
    if (!plan.of_stack)
        return plan;
    const int plane_pages = plan.bands / plan.page_bands;
    const int page = sink->following.planes ? sink->written % pages_a_time(&plan) : sink->written;
    plan.first_plane = page / plane_pages;
    plan.first_band = page % plane_pages * plan.page_bands;
    plan.all_planes = sink->following.planes ? plan.slices : plan.all_planes;
    plan.times = 1;
    plan.slices = ks_divide_up(sink->file_pages, plane_pages);
    plan.bands = sink->file_pages < plane_pages ? plan.page_bands : plan.bands;
    plan.separate &= plan.bands > 1;
    char *kept = plan.axes;
    for (const char *axis = sink->plan.axes; *axis; axis++)
        if (*axis != 'T' && (*axis != 'Z' || plan.slices > 1) && (*axis != 'C' || plan.bands > 1))
            *kept++ = *axis;
    *kept = '\0';
    return plan;
}

static ks_status prepare_frame(ks_frame_sink *sink, const ks_tags **tags)
{
    if (sink->written == KS_MAX_FRAMES)
        return ks_fail(sink->context, KS_ERROR_LIMIT, "the output is past the limit of %d frames",
                       KS_MAX_FRAMES);
    if (!sink->numbered) {
        KS_TRY(check_frame_count(sink, sink->written + 1));
    } else if (!sink->writer) {
        char path[PATH_MAX];
        KS_TRY(name_file(sink, sink->written / sink->file_pages, path));
        KS_TRY(ks_writer_open(sink->context, path, sink->file_pages, &sink->writer));
        sink->writer->plan = plan_file(sink);
    }
    /* A description is of all the pages, so only plain ones have tags of their own. */
    const bool own = follows(sink) && (sink->numbered || !sink->writer->plan.convention);
    if (own && sink->written % pages_a_time(&sink->plan) == 0)
        KS_TRY(follow_source(sink));
    *tags = own ? &sink->own_tags : &sink->tags;
    return KS_OK;
}

static ks_status write_to_file(ks_frame_sink *sink, const ks_image *rows, int top, int height,
                               bool whole)
{
    const ks_tags *tags = NULL;
    if (top == 0)
        KS_TRY(prepare_frame(sink, &tags));
    if (top == 0 && !whole)
        KS_TRY(ks_writer_begin_page(sink->writer,
                                    ks_shape_resized(rows->shape, rows->shape.width, height),
                                    rows->mask != NULL, NULL, tags));
    KS_TRY(whole ? ks_writer_add_page(sink->writer, rows, tags)
                 : ks_writer_add_rows(sink->writer, rows));
    if (top + rows->shape.height < height || !sink->numbered ||
        (sink->written + 1) % sink->file_pages)
        return KS_OK;
    ks_row_writer *writer = sink->writer;
    sink->writer = NULL;
    return ks_row_writer_close(writer, KS_OK);
}

static ks_status write_to_video(ks_frame_sink *sink, const ks_image *frame)
{
    const ks_type type = frame->shape.type;
    if (!ks_needs_inverting(&sink->tags, frame->shape) || (type != KS_U8 && type != KS_U16))
        return ks_video_write(&sink->video, frame);
    ks_image inverted;
    KS_TRY(ks_image_create(sink->context, frame->shape, &inverted));
    ks_image_copy(frame, &inverted);
    ks_invert_greys(&sink->tags, &inverted);
    const ks_status status = ks_video_write(&sink->video, &inverted);
    ks_image_destroy(&inverted);
    return status;
}

ks_status ks_frame_files_write(ks_frame_sink *sink, const ks_image *rows, int top, int height,
                               bool whole)
{
    if (sink->failure == KS_OK)
        sink->failure = sink->video.format ? write_to_video(sink, rows)
                                           : write_to_file(sink, rows, top, height, whole);
    sink->written += sink->failure == KS_OK && top + rows->shape.height == height;
    return sink->failure;
}

/* Whoever reads the sequence would take such a file for one of its frames. */
static void warn_of_older_frames(const ks_frame_sink *sink)
{
    char path[PATH_MAX];
    const int next = ks_frame_source_number(sink->source, sink->written / sink->file_pages);
    ks_sequence_name(&sink->sequence, next, path);
    if (access(path, F_OK) == 0)
        ks_log(sink->context, KS_LOG_WARNING, "%s follows the last frame, but is an older file",
               path);
}

ks_status ks_frame_files_close(ks_frame_sink *sink, ks_status status)
{
    if (status == KS_OK)
        status = sink->failure;
    if (status == KS_OK && sink->written == 0)
        status = ks_fail(sink->context, KS_ERROR_ARGUMENT, "there were no frames to write");
    if (status == KS_OK && sink->numbered && !is_plain_name(sink))
        warn_of_older_frames(sink);
    status = ks_video_finish(&sink->video, ks_row_writer_close(sink->writer, status));
    ks_tags_release(&sink->tags);
    ks_tags_release(&sink->own_tags);
    return status;
}
