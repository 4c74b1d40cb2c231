/* Searches many pairs at once. Registering a narrow overlap is too little work to share among
 * threads, so each thread takes whole pairs, in a context of its own. The first has the caller's.
 */
#include "ops/stitch/alignment.h"

#include <omp.h>

enum {
    PAIRS_PER_THREAD = 8 /* between reports of progress */
};

typedef struct member {
    ks_alignment alignment;
    ks_status status;
} member;

/* Other contexts would escape a budget or a profile, and each would open OpenGL. */
static int team_size(const ks_mosaic *mosaic, int searches)
{
    const ks_context_options *options = &mosaic->context->options;
    const int threads = ks_context_threads(mosaic->context);
    const bool alone = options->max_memory || options->profile || options->device == KS_DEVICE_GL;
    const size_t tile_bytes = ks_shape_bytes(mosaic->slots[0].shape);
    const bool fits = tile_bytes <= mosaic->capacity / 2 / PAIRS_PER_THREAD / threads;
    return alone || !fits || searches <= threads / 2 ? 1 : threads;
}

static ks_status search(ks_alignment *alignment, const ks_pair_search *wanted)
{
    return wanted->only_examine
               ? ks_examine_pair(alignment, wanted->pair)
               : ks_search_near(alignment, wanted->pair, wanted->expected, wanted->widely);
}

static ks_status search_together(member team[], int size, const ks_pair_search searches[],
                                 int count)
{
    ks_mosaic *mosaic = team->alignment.mosaic;
    for (int i = 0; i < 2 * count; i++) {
        const ks_pair *pair = searches[i / 2].pair;
        KS_TRY(ks_mosaic_fetch(mosaic, i % 2 ? pair->second : pair->first, i, &(ks_image){0}));
    }
    const int setting = mosaic->context->options.threads;
    mosaic->context->options.threads = 1;
#pragma omp parallel for num_threads(size) schedule(static, 1)
    for (int i = 0; i < count; i++) {
        member *own = &team[omp_get_thread_num()];
        if (own->status == KS_OK)
            own->status = search(&own->alignment, &searches[i]);
    }
    mosaic->context->options.threads = setting;
    for (int i = 1; i < size && team->status == KS_OK; i++)
        if (team[i].status != KS_OK)
            return ks_fail(mosaic->context, team[i].status, "%s",
                           ks_context_message(team[i].alignment.in_team));
    return team->status;
}

static ks_status form_team(const ks_alignment *alignment, member team[], int size)
{
    ks_context *context = alignment->mosaic->context;
    const ks_context_options settings = {KS_DEVICE_CPU, .threads = 1};
    for (int i = 0; i < size; i++) {
        ks_context *own = context;
        if (i > 0)
            KS_TRY(ks_context_create_child(context, &settings, &own));
        team[i].alignment = *alignment;
        team[i].alignment.in_team = own;
    }
    return KS_OK;
}

ks_status ks_search_all(ks_alignment *alignment, const ks_pair_search searches[], int count)
{
    ks_context *context = alignment->mosaic->context;
    const int size = team_size(alignment->mosaic, count);
    member *team = ks_alloc_zeroed(context, size, sizeof *team);
    ks_status status = team ? form_team(alignment, team, size) : KS_ERROR_MEMORY;
    const int batch = size > 1 ? size * PAIRS_PER_THREAD : 1;
    for (int done = 0; status == KS_OK && done < count; done += batch) {
        status = ks_progress(context, "matching", (double)done / count);
        if (status == KS_OK)
            status = size > 1
                         ? search_together(team, size, searches + done, ks_min(batch, count - done))
                         : search(alignment, &searches[done]);
    }
    for (int i = 1; team && i < size; i++)
        ks_context_destroy(team[i].alignment.in_team);
    ks_free(team);
    return status == KS_OK ? ks_progress(context, "matching", 1) : status;
}
