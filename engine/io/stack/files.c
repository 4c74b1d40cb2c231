/* Finds the file and the page that hold a part, and keeps the stack's shape up to date. */
#include "io/stack/files.h"

#include <string.h>
#include <unistd.h>

static void name_file(const ks_stack *stack, int file, char path[PATH_MAX])
{
    const ks_files *state = stack->state;
    const char *first = stack->frames->reader.path;
    if (state->list_axis)
        ks_frame_source_name(stack->frames, file, path);
    else
        snprintf(path, PATH_MAX, "%.*s%s", file ? ks_folder_length(first) : PATH_MAX - 1, first,
                 file ? stack->tags->series.files[file - 1] : "");
}

/* The frame source has the first open, and may have drained it from a pipe. */
static ks_status open_reader(ks_stack *stack, int file, ks_reader *reader)
{
    const ks_files *state = stack->state;
    char path[PATH_MAX];
    name_file(stack, file, path);
    if (state->list_axis || file > 0)
        return ks_reader_open(stack->context, path, reader);
    char same[32];
    snprintf(same, sizeof same, "/proc/self/fd/%d", fileno(stack->frames->reader.file));
    return ks_reader_adopt(stack->context, path, fopen(access(same, R_OK) ? path : same, "rbe"),
                           reader);
}

static ks_status find_file(ks_stack *stack, int file, ks_open_file **found)
{
    ks_files *state = stack->state;
    const int count = state->list_axis == 'T' ? 1 : KS_OPEN_FILES;
    ks_open_file *open = state->open;
    for (int i = 1; i < count && !(open->used && open->file == file); i++)
        if (state->open[i].used < open->used || state->open[i].file == file)
            open = &state->open[i];
    *found = open;
    if (!open->used || open->file != file) {
        ks_reader_close(&open->reader);
        *open = (ks_open_file){.file = file, .page = -1};
        KS_TRY(open_reader(stack, file, &open->reader));
        open->reader.in_list = state->list_axis;
    }
    open->used = ++state->clock;
    return KS_OK;
}

static ks_status select_page(ks_stack *stack, ks_page_place place, ks_reader **reader)
{
    ks_open_file *open;
    KS_TRY(find_file(stack, place.file, &open));
    *reader = &open->reader;
    if (place.page >= open->reader.pages)
        return ks_reader_fail(*reader, KS_ERROR_FORMAT, "it has %d pages, but its stack needs %d",
                              open->reader.pages, place.page + 1);
    if (open->page != place.page) {
        open->page = -1;
        KS_TRY(ks_reader_select(*reader, place.page));
        open->page = place.page;
    }
    return KS_OK;
}

/* `sample` is the band within the page. */
static ks_page_place locate(const ks_stack *stack, int plane, int band, int *sample)
{
    const ks_files *state = stack->state;
    const ks_series *series = &stack->tags->series;
    const int slices = stack->shape.slices;
    const int samples = stack->tags->page_bands;
    if (state->pages_may_vary) {
        *sample = band;
        return (ks_page_place){0, plane};
    }
    const bool by_time = state->list_axis == 'T';
    const int index = ks_axes_index(by_time ? &series->order : &state->order, plane / slices,
                                    plane % slices, band);
    const int each = (int)ks_axes_count(&series->order, "TZC");
    const int page = index % each / samples;
    ks_page_place place =
        series->places ? series->places[page] : (ks_page_place){0, series->first_page + page};
    if (state->list_axis)
        place.file = by_time ? plane / slices : index / each;
    *sample = index % samples;
    return place;
}

static ks_shape upright(const ks_reader *reader)
{
    return ks_upright_shape(reader->page.shape, reader->page.orientation);
}

ks_status ks_files_find(ks_stack *stack, ks_part part, ks_page_part *found)
{
    const ks_files *state = stack->state;
    *found = (ks_page_part){.bands = 1, .area = part.area, .type = stack->shape.type};
    found->place = locate(stack, part.plane, part.band, &found->band);
    for (int sample; found->bands < part.bands; found->bands++) {
        const ks_page_place next = locate(stack, part.plane, part.band + found->bands, &sample);
        if (memcmp(&next, &found->place, sizeof next) != 0 || sample != found->band + found->bands)
            break;
    }
    found->pages = ks_divide_up(part.bands, found->bands);
    KS_TRY(select_page(stack, found->place, &found->reader));
    if (ks_shape_equal(upright(found->reader), state->page))
        return KS_OK;
    return ks_reader_fail(found->reader, KS_ERROR_FORMAT, "page %d is %s, but its stack is of %s",
                          found->place.page, ks_shape_describe(upright(found->reader)).text,
                          ks_shape_describe(state->page).text);
}

static ks_status find_channel(const ks_stack *stack, ks_meaning *meaning)
{
    const char *wanted = stack->context->options.channel;
    const ks_metadata *metadata = &stack->tags->metadata;
    char names[KS_MESSAGE_SIZE / 2] = "";
    for (int i = metadata->band_count - 1; wanted && i >= 0; i--)
        if (metadata->bands[i].name && strcasecmp(metadata->bands[i].name, wanted) == 0 &&
            (!meaning->measured || strcmp(metadata->bands[i].name, wanted) == 0))
            meaning->measured = KS_CHANNEL(i);
    if (!wanted || meaning->measured || stack->shape.bands == 1)
        return KS_OK;
    for (int i = 0; i < metadata->band_count; i++) {
        const size_t length = strlen(names);
        const char *name = metadata->bands[i].name;
        if (name)
            snprintf(names + length, sizeof names - length, "%s%d '%.*s'", length ? ", " : ": ", i,
                     (int)strcspn(name, "\r\n"), name);
    }
    return ks_fail(stack->context, KS_ERROR_ARGUMENT,
                   "%s has no channel named '%s'; its channels are 0 to %d%s", stack->path, wanted,
                   stack->shape.bands - 1, names);
}

/* What a file says of colour and alpha is of a page's samples. */
static ks_status take_shape(ks_stack *stack, const ks_reader *reader)
{
    ks_files *state = stack->state;
    ks_stack_shape *shape = &stack->shape;
    const ks_shape page = state->page = upright(reader);
    const char *order = state->order.names;
    shape->bands = state->pages_may_vary ? page.channels : (int)ks_axes_count(&state->order, "C");
    const bool together = state->pages_may_vary || (shape->bands == page.channels &&
                                                    strrchr(order, 'C') == strpbrk(order, "C") &&
                                                    !strpbrk(order + strcspn(order, "C"), "TZ"));
    shape->width = page.width;
    shape->height = page.height;
    shape->type = reader->page.wide_integers && state->narrowed ? KS_I32 : page.type;
    shape->masked = reader->page.masked;
    shape->meaning = ks_meaning_overruled(together ? page.meaning : ks_meaning_of(false, false),
                                          stack->context->options.meaning);
    state->has_nodata = reader->page.has_nodata;
    state->nodata = reader->page.nodata;
    shape->planar = shape->bands > 1 && (!together || state->has_nodata);
    KS_TRY(ks_reader_check_claim(reader, ks_shape_bytes(page)));
    KS_TRY(ks_reader_check_claim(reader,
                                 reader->page.working_bytes / ks_context_threads(stack->context)));
    KS_TRY(find_channel(stack, &shape->meaning));
    return ks_stack_shape_check(stack->context, *shape, stack->path);
}

/* With one axis more than a file has, the context's first is that of the list. */
static ks_status add_list_axis(ks_stack *stack)
{
    ks_files *state = stack->state;
    ks_tags *tags = stack->tags;
    const ks_series *series = &tags->series;
    char given[KS_MAX_AXES + 1];
    KS_TRY(ks_axes_given(stack->context, given));
    if (state->described < 0 && strlen(given) == strlen(series->shown.names) + 1 &&
        strchr("ZC", *given))
        state->list_axis = *given;
    if (ks_axes_count(&series->order, "T") > 1)
        return ks_fail(stack->context, KS_ERROR_UNSUPPORTED,
                       "%s: it has %d pages where one image is needed; in a list each file is one "
                       "time, so read it alone, or as slices with --axes ZYX",
                       stack->path, tags->pages);
    ks_axes shown = {{state->list_axis}, {stack->frames->count}};
    state->order = shown;
    for (int i = 0; series->order.names[i]; i++)
        ks_axes_add(&state->order, series->order.names[i], series->order.sizes[i]);
    for (int i = 0; series->shown.names[i]; i++)
        ks_axes_add(&shown, series->shown.names[i], series->shown.sizes[i]);
    ks_tags_show_axes(tags, shown);
    if (state->list_axis == 'C')
        tags->metadata.band_count = 0;
    tags->metadata.axes_declared |= state->list_axis != 'T';
    return KS_OK;
}

static ks_status describe(ks_stack *stack, int file)
{
    ks_files *state = stack->state;
    ks_open_file *open;
    ks_tags *tags = ks_stack_new_tags(stack);
    if (!tags)
        return KS_ERROR_MEMORY;
    name_file(stack, file, state->path);
    KS_TRY(find_file(stack, file, &open));
    open->page = -1;
    KS_TRY(ks_tags_read(&open->reader, tags));
    state->order = tags->series.order;
    if (state->list_axis)
        KS_TRY(add_list_axis(stack));
    const int slices = (int)ks_axes_count(&state->order, "Z");
    if (stack->shape.slices && slices != stack->shape.slices)
        return ks_reader_fail(&open->reader, KS_ERROR_ARGUMENT,
                              "it has %d slices, but the files before it have %d", slices,
                              stack->shape.slices);
    stack->shape.slices = slices;
    stack->shape.times = (int)ks_axes_count(&state->order, "T");
    state->pages_may_vary = !state->list_axis && open->reader.decoder == &ks_tiff_decoder &&
                            !tags->metadata.axes_declared;
    state->described = file;
    return KS_OK;
}

static ks_status seek(ks_stack *stack, int plane, bool *exists)
{
    ks_files *state = stack->state;
    *exists = true;
    if (plane == state->plane)
        return KS_OK;
    const int file = state->list_axis == 'T' && plane ? plane / stack->shape.slices : 0;
    const bool is_new = file != state->described;
    state->plane = -1;
    if (is_new) {
        state->described = stack->shape.slices ? INT_MAX : -1;
        KS_TRY(describe(stack, file));
    }
    ks_reader *reader;
    KS_TRY(select_page(stack, locate(stack, plane, 0, &(int){0}), &reader));
    ks_note_copy(state->note, *stack->tags->note && !ks_note_is_ours(reader->note)
                                  ? stack->tags->note
                                  : reader->note);
    if (is_new || state->pages_may_vary) {
        state->narrowed = false;
        KS_TRY(take_shape(stack, reader));
        const int planes = state->pages_may_vary     ? 1
                           : state->list_axis == 'T' ? stack->shape.slices
                                                     : ks_stack_planes(stack);
        if (reader->page.wide_integers)
            KS_TRY(ks_files_narrow(stack, plane - plane % planes, planes));
        stack->shape.type = state->narrowed ? KS_I32 : stack->shape.type;
    }
    state->plane = plane;
    return KS_OK;
}

static ks_status close_files(ks_stack *stack, ks_status status)
{
    ks_files *state = stack->state;
    for (int i = 0; i < KS_OPEN_FILES; i++)
        ks_reader_close(&state->open[i].reader);
    ks_cells_release(&state->cells);
    ks_buffer_release(&state->scratch);
    ks_free(state->reservation);
    ks_frame_source_close(stack->frames);
    return status;
}

ks_status ks_files_first_reader(ks_stack *stack, ks_reader **reader)
{
    ks_open_file *open;
    KS_TRY(find_file(stack, 0, &open));
    open->page = -1;
    *reader = &open->reader;
    return KS_OK;
}

ks_status ks_files_reshape(ks_stack *stack)
{
    ks_files *state = stack->state;
    state->order = stack->tags->series.order;
    stack->shape.slices = (int)ks_axes_count(&state->order, "Z");
    stack->shape.times = (int)ks_axes_count(&state->order, "T");
    state->plane = 0;
    ks_reader *reader;
    KS_TRY(select_page(stack, locate(stack, 0, 0, &(int){0}), &reader));
    return take_shape(stack, reader);
}

/* So that no output replaces one of them. */
ks_status ks_files_identify(ks_stack *stack, const ks_series *series)
{
    ks_file_set *set = &stack->frames->read_from;
    const char *first = stack->frames->reader.path;
    ks_file_identity *files =
        ks_grow(stack->context, set->files, set->count + series->file_count, sizeof *files);
    if (!files)
        return KS_ERROR_MEMORY;
    set->files = files;
    for (int i = 0; i < series->file_count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s", ks_folder_length(first), first, series->files[i]);
        set->count += ks_identify_file(path, &files[set->count]);
    }
    return KS_OK;
}

static ks_status start(ks_stack *stack)
{
    KS_TRY(seek(stack, 0, &(bool){false}));
    const ks_tags *tags = stack->tags;
    if (tags->series.warning)
        ks_log(stack->context, KS_LOG_WARNING, "%s: %s", stack->path, tags->series.warning);
    if (tags->metadata.series > 1 && stack->context->options.series == KS_AUTO)
        ks_log(stack->context, KS_LOG_WARNING,
               "%s holds %d series, and only series %d is read; --series chooses one", stack->path,
               tags->metadata.series, tags->series.index);
    KS_TRY(ks_files_identify(stack, &tags->series));
    ks_file_set_sort(&stack->frames->read_from);
    return KS_OK;
}

ks_status ks_stack_adopt_files(ks_context *context, ks_frame_source *source, ks_stack **stack)
{
    static const ks_stack_methods methods = {.seek = seek,
                                             .prepare = ks_files_prepare,
                                             .lend = ks_files_lend,
                                             .read = ks_files_read,
                                             .close = close_files};
    const ks_status status = ks_stack_make(context, &methods, sizeof(ks_files), stack);
    if (status != KS_OK) {
        ks_frame_source_close(source);
        return status;
    }
    if (source->relay) { /* its pages are not where a channel is looked for */
        source->context->options.channel = NULL;
        source->context->options.meaning.measured = 0;
    }
    ks_files *state = (*stack)->state;
    state->list_axis = source->reader.decoder ? '\0' : 'T';
    state->described = state->plane = state->frame_index = state->last_index = -1;
    (*stack)->frames = source;
    (*stack)->path = state->path;
    (*stack)->note = state->note;
    return ks_stack_keep(stack, start(*stack));
}
