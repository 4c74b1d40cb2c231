/* One task surveys, and others compute areas by what it found. */
#include "ops/task/runner.h"

#include <string.h>

/* The options and `found` follow it. */
typedef struct findings_head {
    int plane, band;
    int width, height, halo[2], alignment, source_planes;
    bool crops, copies, interleaves;
    bool masked[KS_MAX_OPERANDS], withheld[KS_MAX_OPERANDS];
} findings_head;

ks_status ks_task_needs(ks_task *task, ks_region area, int port, ks_part *part)
{
    *part = (ks_part){0};
    if (!ks_task_feeds(task, port))
        return KS_OK;
    ks_footprint tile;
    KS_TRY(ks_task_cover(task, area, &tile));
    *part = ks_task_source(task, &tile, port);
    if (task->interleaves && port == task->leading) {
        part->area.y /= task->source_planes;
        part->area.height /= task->source_planes;
    }
    return KS_OK;
}

static char *append(char *end, const void *bytes, size_t size)
{
    return (char *)memcpy(end, bytes, size) + size;
}

size_t ks_task_export(const ks_task *task, void *findings)
{
    const ks_operation *operation = task->operation;
    size_t size = sizeof(findings_head) + operation->found_size;
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++)
        size += operation->options[i]->struct_size;
    if (!findings)
        return size;

    const ks_part part = task->parts[task->leading];
    findings_head head = {
        .plane = part.plane,
        .band = part.band,
        .width = task->width,
        .height = task->height,
        .halo = {task->halo[0], task->halo[1]},
        .alignment = task->alignment,
        .source_planes = task->source_planes,
        .interleaves = task->interleaves,
        .crops = task->crops,
        .copies = task->copies,
    };
    KS_EACH_OUTPUT (task, i) {
        head.masked[i] = task->results[i].masked;
        head.withheld[i] = task->results[i].withheld;
    }
    char *end = append(findings, &head, sizeof head);
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++)
        end = append(end, task->options[i], operation->options[i]->struct_size);
    append(end, task->found, operation->found_size);
    return size;
}

/* Text lies in the memory of its own process, so each task keeps what it was given. */
static void adopt_options(const ks_option_table *table, const char *shared, char *own)
{
    for (size_t at = 0; at < table->struct_size; at++) {
        bool is_text = false;
        for (const ks_option *row = table->options; row < table->options + table->count; row++)
            is_text |= row->type == KS_OPTION_TEXT && at - row->offset < sizeof(char *);
        if (!is_text)
            own[at] = shared[at];
    }
}

ks_status ks_task_adopt(ks_task *task, const void *findings, size_t size)
{
    const ks_operation *operation = task->operation;
    if (size != ks_task_export(task, NULL))
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "the survey is of another operation than %s, or of another version",
                       operation->name);
    findings_head head;
    memcpy(&head, findings, sizeof head);
    bool exists;
    task->runner->adopts = true;
    const char *found = (const char *)findings + size - operation->found_size;
    memcpy(task->found, found, operation->found_size); /* `start` may need it */
    KS_TRY(ks_task_select(task, head.plane, head.band, &exists));
    if (!exists)
        return ks_fail(task->context, KS_ERROR_ARGUMENT, "there is no plane %d", head.plane);

    const char *rest = (const char *)findings + sizeof head;
    for (int i = 0; i < KS_OPERATION_TABLES && operation->options[i]; i++) {
        adopt_options(operation->options[i], rest, task->options[i]);
        rest += operation->options[i]->struct_size;
    }
    task->width = head.width;
    task->height = head.height;
    memcpy(task->halo, head.halo, sizeof head.halo);
    task->alignment = head.alignment;
    task->source_planes = head.source_planes;
    task->interleaves = head.interleaves;
    task->crops = head.crops;
    task->copies = head.copies;
    KS_EACH_OUTPUT (task, i) {
        task->results[i].masked = head.masked[i];
        task->results[i].withheld = head.withheld[i];
    }
    task->is_surveyed = task->rebuild = true;
    return KS_OK;
}
