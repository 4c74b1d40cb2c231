#include "io/stack/spill.h"
#include "core/image.h"
#include "core/numbers.h"

enum {
    SPILLED = UINT8_MAX,
    WASTE_SHARE = 16, /* one block in this many may be decoded needlessly */
};

void ks_spill_release(ks_spill *spill)
{
    if (spill->file)
        fclose(spill->file);
    ks_free(spill->decodings);
    *spill = (ks_spill){0};
}

ks_status ks_spill_watch(ks_context *context, ks_spill *spill, ks_page_place place, int band,
                         ks_shape page, int step)
{
    if (spill->decodings && spill->place.file == place.file && spill->place.page == place.page &&
        spill->band == band && ks_shape_equal(spill->page, page) && spill->step == step)
        return KS_OK;
    ks_spill_release(spill);
    *spill = (ks_spill){place, band, page, step, .blocks = ks_divide_up(page.height, step)};
    spill->decodings = ks_alloc_zeroed(context, spill->blocks, 1);
    return spill->decodings ? KS_OK : KS_ERROR_MEMORY;
}

/* A second pass over the whole page is no sign of trouble. */
void ks_spill_count(ks_spill *spill, int top)
{
    if (!spill->decodings || spill->file || spill->failed)
        return;
    uint8_t *count = &spill->decodings[top / spill->step];
    if (*count < KS_COUNT(spill->decoded))
        spill->decoded[(*count)++]++;
    const bool is_first_pass = spill->decoded[0] < spill->blocks / 2;
    if (spill->decoded[is_first_pass ? 1 : 2] > spill->blocks / WASTE_SHARE + 1)
        spill->failed = !(spill->file = tmpfile());
}

bool ks_spill_has(const ks_spill *spill, int top)
{
    return spill->decodings[top / spill->step] == SPILLED;
}

/* The mask follows the samples. */
static ks_raw layout_of(const ks_spill *spill, bool of_mask)
{
    const ks_shape shape = of_mask ? ks_shape_as(spill->page, 1, KS_U8) : spill->page;
    const int64_t size = (int64_t)ks_type_size(shape.type);
    return (ks_raw){fileno(spill->file),
                    .offset = of_mask ? (int64_t)ks_shape_bytes(spill->page) : 0,
                    .band_step = size,
                    .row_step = (int64_t)ks_shape_row_bytes(shape),
                    .column_step = size * shape.channels,
                    .encoding = ks_encoding_of(shape.type)};
}

void ks_spill_add(ks_spill *spill, int top, const ks_image *block)
{
    const ks_raw layouts[] = {layout_of(spill, false), layout_of(spill, true)};
    const ks_image mask = ks_image_mask(block);
    spill->failed = spill->failed || ks_raw_write(&layouts[0], 0, 0, top, block) ||
                    (block->mask && ks_raw_write(&layouts[1], 0, 0, top, &mask));
    spill->decodings[top / spill->step] = SPILLED;
}

bool ks_spill_read(ks_context *context, ks_spill *spill, int x, int y, const ks_image *target)
{
    const ks_raw layouts[] = {layout_of(spill, false), layout_of(spill, true)};
    const ks_image mask = ks_image_mask(target);
    spill->failed = spill->failed || ks_raw_read(context, &layouts[0], 0, x, y, target) ||
                    (target->mask && ks_raw_read(context, &layouts[1], 0, x, y, &mask));
    if (spill->failed) {
        fclose(spill->file);
        spill->file = NULL;
    }
    return !spill->failed;
}
