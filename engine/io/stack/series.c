#include "io/stack/series.h"
#include "io/metadata/conventions.h"
#include "io/stack/files.h"

ks_status ks_stack_list_series(ks_stack *stack, const ks_series_entry **entries, int *count)
{
    const ks_metadata *metadata = ks_stack_metadata(stack);
    *entries = NULL;
    *count = 0;
    if (metadata->convention != KS_CONVENTION_OME || stack->methods->read != ks_files_read)
        return KS_OK;
    ks_files *state = stack->state;
    if (!state->entries) {
        ks_reader *reader;
        KS_TRY(ks_files_first_reader(stack, &reader));
        KS_TRY(ks_ome_list(reader, stack->tags, &state->entries));
        for (int i = 0; i < metadata->series; i++)
            KS_TRY(ks_files_identify(stack, &state->entries[i].series));
        ks_file_set_sort(&stack->frames->read_from);
    }
    *entries = state->entries;
    *count = metadata->series;
    return KS_OK;
}

ks_status ks_stack_turn_to_series(ks_stack *stack, int index)
{
    ks_tags *tags = stack->tags;
    if (tags && index == tags->series.index)
        return KS_OK;
    const ks_series_entry *entries;
    int count;
    KS_TRY(ks_stack_list_series(stack, &entries, &count));
    if (!tags || !entries || index < 0 || index >= count)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT, "%s has no OME series %d", stack->path,
                       index);
    /* Each series numbers the other files of a set in its own way. */
    ks_files *state = stack->state;
    for (ks_open_file *open = state->open; open < state->open + KS_OPEN_FILES; open++) {
        if (open->file > 0) {
            ks_reader_close(&open->reader);
            *open = (ks_open_file){0};
        }
    }
    ks_cells_release(&state->cells);
    stack->held = (ks_image){0};
    tags->series = entries[index].series;
    tags->page_bands = entries[index].page.channels;
    return ks_files_reshape(stack);
}
