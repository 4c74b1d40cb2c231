/* Frames come from the pages of one file, or from one file each. */
#include "io/frame_source.h"
#include "io/reader.h"
#include "io/sequence.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_identity {
    uint64_t device, inode;
} file_identity;

struct ks_frame_source {
    ks_context *context;
    /* The back end: reads the frame at `next`, or leaves it zeroed at the end. */
    ks_status (*read)(ks_frame_source *source, ks_image *frame);
    int count, next;
    char path[PATH_MAX];
    file_identity *files; /* sorted */
    int file_count;

    ks_reader reader;         /* of pages */
    const char *const *paths; /* of a list */
    ks_sequence sequence;
    int *numbers;
};

static ks_status read_page(ks_frame_source *source, ks_image *frame)
{
    if (source->next == source->count)
        return KS_OK;
    return ks_reader_read(&source->reader, source->next, frame);
}

/* Sets the source's path to that of a frame's file. */
static ks_status name_file(ks_frame_source *source, int index)
{
    if (source->paths)
        return ks_keep_path(source->context, source->paths[index], source->path);
    if (source->numbers)
        ks_sequence_name(&source->sequence, source->numbers[index], source->path);
    return KS_OK;
}

static ks_status read_file(ks_frame_source *source, ks_image *frame)
{
    if (source->next == source->count)
        return KS_OK;
    KS_TRY(name_file(source, source->next));
    return ks_image_read(source->context, source->path, frame);
}

static bool identify(const char *path, file_identity *identity)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    *identity = (file_identity){facts.st_dev, facts.st_ino};
    return true;
}

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(file_identity));
}

/* This also finds a missing file before any work is done. */
static ks_status identify_files(ks_frame_source *source, int count)
{
    source->files = ks_alloc(source->context, count, sizeof *source->files);
    if (!source->files)
        return KS_ERROR_MEMORY;
    source->file_count = count;
    for (int i = 0; i < count; i++) {
        KS_TRY(name_file(source, i));
        if (!identify(source->path, &source->files[i]))
            return ks_fail_system(source->context, "read", source->path);
    }
    qsort(source->files, count, sizeof *source->files, compare_identities);
    return name_file(source, 0);
}

static ks_status open_pages(ks_frame_source *source, const char *path)
{
    KS_TRY(ks_keep_path(source->context, path, source->path));
    KS_TRY(ks_reader_open(source->context, path, &source->reader));
    source->read = read_page;
    source->count = source->reader.pages;
    return identify_files(source, 1);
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
        return numbered ? open_sequence(source, paths[0]) : open_pages(source, paths[0]);
    }
    source->read = read_file;
    source->paths = paths;
    source->count = count;
    return identify_files(source, count);
}

ks_status ks_frame_source_open_list(ks_context *context, const char *const *paths, int count,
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
    const ks_status status = open_paths(opened, paths, count);
    if (status == KS_OK)
        *source = opened;
    else
        ks_frame_source_close(opened);
    return status;
}

ks_status ks_frame_source_open(ks_context *context, const char *path, ks_frame_source **source)
{
    return ks_frame_source_open_list(context, &path, 1, source);
}

int ks_frame_source_count(const ks_frame_source *source)
{
    return source->count;
}

ks_status ks_frame_source_next(ks_frame_source *source, ks_image *frame)
{
    ks_image_destroy(frame);
    KS_TRY(source->read(source, frame));
    source->next += frame->data != NULL;
    return KS_OK;
}

ks_status ks_frame_source_seek(ks_frame_source *source, int index)
{
    if (index < 0 || index >= source->count)
        return ks_fail(source->context, KS_ERROR_ARGUMENT, "there is no frame %d among %d", index,
                       source->count);
    source->next = index;
    return KS_OK;
}

const char *ks_frame_source_path(const ks_frame_source *source)
{
    return source->path;
}

void ks_frame_source_close(ks_frame_source *source)
{
    if (!source)
        return;
    ks_reader_close(&source->reader);
    ks_free(source->numbers);
    ks_free(source->files);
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
    file_identity identity;
    return source && identify(path, &identity) &&
           bsearch(&identity, source->files, source->file_count, sizeof identity,
                   compare_identities);
}
