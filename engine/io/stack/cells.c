#include "io/stack/cells.h"

enum {
    CELL_BYTES = 2 << 20, /* enough to keep the decoding threads busy */
    CELL_SHARE = 128,     /* of the memory, a cell aims at one part in this many at most */
    CACHE_SHARE = 4,      /* and the cells that only save time take one part in this many */
    MAX_HELD_BYTES = 1 << 30,
};

typedef struct ks_cell {
    ks_buffer buffer;
    ks_image image; /* without data while it holds nothing */
    ks_page_place place;
    int band, x, y;
    int64_t used;
} cell;

typedef struct grid {
    ks_shape page;
    ks_shape cell; /* without a width, if any area is best read from the file */
    bool masked;
} grid;

static size_t spare_bytes(const ks_context *context)
{
    const size_t share = ks_memory_allowance(context) / CACHE_SHARE;
    return share < MAX_HELD_BYTES ? share : MAX_HELD_BYTES;
}

static int multiple_within(int unit, size_t unit_bytes, size_t bytes, int most)
{
    const size_t length = (bytes > unit_bytes ? bytes / unit_bytes : 1) * unit;
    return length < (size_t)most ? (int)length : most;
}

static grid choose_grid(const ks_page_part *part)
{
    const ks_reader *reader = part->reader;
    const ks_page *page = &reader->page;
    const ks_shape whole = ks_upright_shape(page->shape, page->orientation);
    grid chosen = {whole, ks_shape_as(whole, whole.channels, part->type),
                   page->masked && !page->has_nodata};
    if (!ks_reader_has_areas(reader))
        return chosen;
    const size_t bands_that_fit =
        spare_bytes(reader->context) / ks_shape_bytes(ks_shape_as(whole, 1, part->type));
    if (page->interleaved && !page->indivisible && part->bands < whole.channels &&
        bands_that_fit >= 2 * (size_t)part->bands) {
        chosen.cell.channels = multiple_within(1, 1, bands_that_fit, whole.channels);
        return chosen;
    }
    chosen.cell.channels = page->indivisible ? whole.channels : part->bands;
    if (!page->chunk[0]) {
        chosen.cell.width = 0;
        return chosen;
    }
    const size_t share = ks_memory_allowance(reader->context) / CELL_SHARE;
    const size_t bytes = share < CELL_BYTES ? share : CELL_BYTES;
    const size_t chunk =
        ks_shape_bytes(ks_shape_resized(chosen.cell, page->chunk[0], page->chunk[1]));
    chosen.cell.width = multiple_within(page->chunk[0], chunk, bytes, whole.width);
    chosen.cell.height = multiple_within(
        page->chunk[1], ks_shape_row_bytes(chosen.cell) * page->chunk[1], bytes, whole.height);
    return chosen;
}

static size_t cell_bytes(const grid *cells)
{
    return ks_round_up(ks_shape_bytes(cells->cell), KS_ALIGNMENT) +
           (cells->masked ? (size_t)cells->cell.width * cells->cell.height : 0);
}

/* Whether the cells that lie within the part are decoded straight into it. */
static bool bypasses(const grid *cells, const ks_page_part *part)
{
    return part->area.width == cells->page.width && part->bands == cells->cell.channels &&
           (part->area.height == cells->page.height || !part->reader->page.sequential);
}

static bool is_direct(const grid *cells, const ks_page_part *part)
{
    return !cells->cell.width || (bypasses(cells, part) && part->area.height == cells->page.height);
}

/* Strips must all stay until their row of parts is done, or each part would decode them again. */
static int count_cells(const grid *cells, const ks_page_part *part)
{
    if (is_direct(cells, part))
        return 0;
    const int across = ks_divide_up(cells->page.width, cells->cell.width);
    const int spanned =
        bypasses(cells, part) ? 2 : ks_divide_up(part->area.height - 1, cells->cell.height) + 1;
    const int rows = ks_min(spanned, ks_divide_up(cells->page.height, cells->cell.height));
    const size_t wanted = (size_t)rows * across * part->pages;
    const size_t affordable = spare_bytes(part->reader->context) / cell_bytes(cells);
    return ks_max((int)(across > 1 && affordable < wanted ? affordable : wanted), 1);
}

void ks_cells_release(ks_cells *cells)
{
    for (int i = 0; i < cells->count; i++)
        ks_buffer_release(&cells->each[i].buffer);
    ks_free(cells->each);
    ks_spill_release(&cells->spill);
    *cells = (ks_cells){0};
}

static ks_status add_cell(ks_context *context, ks_cells *cells, size_t bytes)
{
    cell *each = ks_grow(context, cells->each, cells->count + 1, sizeof *each);
    if (!each)
        return KS_ERROR_MEMORY;
    cells->each = each;
    each[cells->count] = (cell){{ks_alloc(context, bytes, 1), bytes}};
    if (!each[cells->count].buffer.bytes)
        return KS_ERROR_MEMORY;
    cells->count++;
    return KS_OK;
}

static void fit_to(ks_cells *cells, size_t bytes)
{
    if (cells->count && cells->each->buffer.size != bytes)
        ks_cells_release(cells);
}

ks_status ks_cells_prepare(ks_cells *cells, const ks_page_part *largest)
{
    const grid chosen = choose_grid(largest);
    const int count = count_cells(&chosen, largest);
    fit_to(cells, cell_bytes(&chosen));
    while (cells->count > count)
        ks_buffer_release(&cells->each[--cells->count].buffer);
    while (cells->count < count)
        KS_TRY(add_cell(largest->reader->context, cells, cell_bytes(&chosen)));
    return KS_OK;
}

static bool holds(const cell *kept, const ks_page_part *part, ks_region area)
{
    return kept->image.data && kept->x == area.x && kept->y == area.y &&
           kept->image.shape.width == area.width && kept->image.shape.height == area.height &&
           kept->place.page == part->place.page && kept->place.file == part->place.file &&
           kept->band <= part->band &&
           part->band + part->bands <= kept->band + kept->image.shape.channels;
}

/* A reader that was not prepared for gets more cells while there is memory to spare. */
static ks_status find_free_cell(ks_cells *cells, const grid *chosen, const ks_page_part *part,
                                cell **found)
{
    ks_context *context = part->reader->context;
    const size_t bytes = cell_bytes(chosen);
    int oldest = 0;
    for (int i = 1; i < cells->count; i++)
        oldest = cells->each[i].used < cells->each[oldest].used ? i : oldest;
    if (cells->count == 0 ||
        (cells->each[oldest].used && cells->count < count_cells(chosen, part) &&
         (cells->count + 1) * bytes <= spare_bytes(context) &&
         ks_memory_available(context) > spare_bytes(context) / 2 + bytes)) {
        oldest = cells->count;
        KS_TRY(add_cell(context, cells, bytes));
    }
    *found = &cells->each[oldest];
    return KS_OK;
}

static ks_status fetch(ks_cells *cells, const grid *chosen, const ks_page_part *part,
                       ks_region area, cell **found)
{
    for (int i = 0; i < cells->count; i++) {
        *found = &cells->each[i];
        if (holds(*found, part, area)) {
            (*found)->used = ++cells->clock;
            return KS_OK;
        }
    }
    KS_TRY(find_free_cell(cells, chosen, part, found));
    const ks_buffer buffer = (*found)->buffer;
    const int band = ks_min(part->band, chosen->page.channels - chosen->cell.channels);
    **found = (cell){buffer, .place = part->place, band, area.x, area.y, ++cells->clock};
    ks_image image =
        ks_image_wrap(buffer.bytes, ks_shape_resized(chosen->cell, area.width, area.height));
    if (chosen->masked) {
        image.mask = (uint8_t *)buffer.bytes + ks_shape_bytes(image.shape);
        image.mask_stride = area.width;
    }
    KS_TRY(ks_reader_read_area(part->reader, part->place.page, band, area.x, area.y, &image));
    ks_spill_count(&cells->spill, area.y);
    (*found)->image = image;
    return KS_OK;
}

static ks_region cell_at(const grid *chosen, int x, int y)
{
    return (ks_region){x, y, ks_min(chosen->cell.width, chosen->page.width - x),
                       ks_min(chosen->cell.height, chosen->page.height - y)};
}

static ks_status copy_cell(ks_cells *cells, const grid *chosen, const ks_page_part *part, int x,
                           int y, const ks_image *target)
{
    const ks_region wanted = part->area;
    const ks_region area = cell_at(chosen, x, y);
    const int left = ks_max(x, wanted.x);
    const int top = ks_max(y, wanted.y);
    const int width = ks_min(x + area.width, wanted.x + wanted.width) - left;
    const int height = ks_min(y + area.height, wanted.y + wanted.height) - top;
    const ks_image to = ks_image_crop(target, left - wanted.x, top - wanted.y, width, height);
    if (bypasses(chosen, part) && height == area.height) {
        ks_spill_count(&cells->spill, y);
        return ks_reader_read_area(part->reader, part->place.page, part->band, x, y, &to);
    }
    cell *kept;
    KS_TRY(fetch(cells, chosen, part, area, &kept));
    const ks_image from = ks_image_crop(&kept->image, left - x, top - y, width, height);
    ks_copy_bands(&from, part->band - kept->band, &to, 0, part->bands);
    ks_copy_mask(&from, &to);
    return KS_OK;
}

/* Or a part that has moved up would evict each cell just before it needs it. */
static void mark_needed(ks_cells *cells, const ks_page_part *part)
{
    const ks_region area = part->area;
    for (cell *kept = cells->each; cells->count && kept < cells->each + cells->count; kept++) {
        const ks_shape size = kept->image.shape;
        if (holds(kept, part, (ks_region){kept->x, kept->y, size.width, size.height}) &&
            kept->y < area.y + area.height && area.y < kept->y + size.height &&
            kept->x < area.x + area.width && area.x < kept->x + size.width)
            kept->used = ++cells->clock;
    }
}

static ks_status try_spill(ks_cells *cells, const grid *chosen, const ks_page_part *part,
                           const ks_image *target, bool *served)
{
    ks_context *context = part->reader->context;
    ks_spill *spill = &cells->spill;
    const ks_region area = part->area;
    const int step = chosen->cell.height;
    *served = false;
    if (chosen->cell.width < chosen->page.width || step == chosen->page.height || part->pages > 1 ||
        part->bands != chosen->cell.channels) {
        ks_spill_release(spill);
        return KS_OK;
    }
    KS_TRY(ks_spill_watch(context, spill, part->place, part->band,
                          ks_shape_as(chosen->page, part->bands, part->type), step));
    for (int y = area.y - area.y % step; spill->file && y < area.y + area.height; y += step) {
        cell *kept;
        if (ks_spill_has(spill, y))
            continue;
        KS_TRY(fetch(cells, chosen, part, cell_at(chosen, 0, y), &kept));
        ks_spill_add(spill, y, &kept->image);
    }
    *served = spill->file && ks_spill_read(context, spill, area.x, area.y, target);
    return KS_OK;
}

ks_status ks_cells_read(ks_cells *cells, const ks_page_part *part, const ks_image *target)
{
    const grid chosen = choose_grid(part);
    const ks_region area = part->area;
    ks_image filled = *target;
    if (!chosen.masked)
        filled.mask = NULL;
    if (is_direct(&chosen, part))
        return ks_reader_read_area(part->reader, part->place.page, part->band, area.x, area.y,
                                   &filled);
    fit_to(cells, cell_bytes(&chosen));
    mark_needed(cells, part);
    bool served;
    KS_TRY(try_spill(cells, &chosen, part, &filled, &served));
    const ks_shape step = chosen.cell;
    for (int y = area.y - area.y % step.height; !served && y < area.y + area.height;
         y += step.height)
        for (int x = area.x - area.x % step.width; x < area.x + area.width; x += step.width)
            KS_TRY(copy_cell(cells, &chosen, part, x, y, &filled));
    return KS_OK;
}
