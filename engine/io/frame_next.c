/* Handing out a source's frames: each as it is asked for, or from a worker that reads ahead. */
#include "io/frame_source.h"

#include <sys/eventfd.h>

enum {
    STALL_MILLISECONDS = 500
};

static ks_status read_next(ks_frame_source *source, ks_image *frame)
{
    KS_TRY(source->read(source, frame));
    source->next += frame->data != NULL;
    return KS_OK;
}

static ks_status read_ahead(void *argument)
{
    ks_frame_source *source = argument;
    for (ks_image *buffer; (buffer = ks_relay_buffer(source->relay));) {
        KS_TRY(read_next(source, buffer));
        if (!buffer->data)
            break;
        ks_relay_push(source->relay);
    }
    return KS_OK;
}

ks_status ks_frame_source_prefetch(ks_frame_source *source)
{
    if (!source->relay || source->relay->running || source->count == 1)
        return KS_OK;
    return ks_relay_start(source->relay, read_ahead, source);
}

void ks_frame_source_stop(ks_frame_source *source)
{
    if (!source->relay || !source->relay->running)
        return;
    eventfd_t rung;
    eventfd_write(source->cancel, 1);
    ks_relay_stop(source->relay);
    eventfd_read(source->cancel, &rung);
    source->lent = false;
}

static ks_status take_from_worker(ks_frame_source *source, const ks_image **frame)
{
    ks_relay *relay = source->relay;
    if (source->lent)
        ks_relay_pop(relay);
    source->lent = false;
    while (!ks_relay_ready(relay, STALL_MILLISECONDS))
        KS_TRY(ks_progress(relay->caller, "waiting for frames", 0));
    *frame = ks_relay_front(relay);
    source->lent = *frame != NULL;
    return ks_relay_report(relay, *frame ? KS_OK : ks_relay_stop(relay));
}

static ks_status lend_next(ks_frame_source *source, ks_image *frame)
{
    ks_relay *relay = source->relay;
    const ks_image *held = relay->frames;
    ks_image_destroy(frame);
    KS_TRY(ks_frame_source_prefetch(source));
    KS_TRY(relay->running ? take_from_worker(source, &held)
                          : ks_relay_report(relay, read_next(source, relay->frames)));
    if (held)
        *frame = *held;
    frame->owns_data = frame->owns_mask = false;
    return KS_OK;
}

ks_status ks_frame_source_next(ks_frame_source *source, ks_image *frame)
{
    KS_TRY(source->relay ? lend_next(source, frame) : read_next(source, frame));
    if (frame->data)
        ks_frame_source_name(source, source->given++, source->path);
    return KS_OK;
}

static ks_status go_to(ks_frame_source *source, int index, bool interrupted)
{
    if (source->video.decoder)
        KS_TRY(ks_video_seek(&source->video, index, interrupted));
    else if (index < 0 || index >= source->count)
        return ks_fail(source->context, KS_ERROR_ARGUMENT, "there is no frame %d among %d", index,
                       source->count);
    source->next = source->given = index;
    return KS_OK;
}

ks_status ks_frame_source_visit(ks_frame_source *source, int index)
{
    const bool interrupted = source->relay && source->relay->running;
    ks_frame_source_stop(source);
    return ks_relay_report(source->relay, go_to(source, index, interrupted));
}

ks_status ks_frame_source_seek(ks_frame_source *source, int index)
{
    KS_TRY(ks_frame_source_visit(source, index));
    source->start = index;
    return KS_OK;
}
