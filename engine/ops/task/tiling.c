#include "ops/task/tiling.h"

#include "core/numbers.h"

typedef struct span {
    int start, length;
} span;

static int count_along(const ks_tiled_axis *axis)
{
    return ks_divide_up(axis->length, axis->core);
}

int ks_tiling_count(const ks_tiling *tiling)
{
    return count_along(&tiling->axes[0]) * count_along(&tiling->axes[1]);
}

static span core_along(const ks_tiled_axis *axis, int index)
{
    const int offset = index * axis->core;
    return (span){axis->start + offset, ks_min(axis->core, axis->length - offset)};
}

ks_region ks_tiling_core(const ks_tiling *tiling, int index)
{
    const int columns = count_along(&tiling->axes[0]);
    const span x = core_along(&tiling->axes[0], index % columns);
    const span y = core_along(&tiling->axes[1], index / columns);
    return (ks_region){x.start, y.start, x.length, y.length};
}

static span with_halo(const ks_tiled_axis *axis, span core, bool uniform)
{
    if (uniform) {
        const int length = ks_min(axis->core + 2 * axis->halo, axis->limit);
        return (span){ks_clamp(core.start - axis->halo, 0, axis->limit - length), length};
    }
    const int start = ks_max(core.start - axis->halo, 0);
    return (span){start, ks_min(core.start + core.length + axis->halo, axis->limit) - start};
}

ks_region ks_tiling_area(const ks_tiling *tiling, int index)
{
    const ks_region core = ks_tiling_core(tiling, index);
    const span x = with_halo(&tiling->axes[0], (span){core.x, core.width}, tiling->uniform);
    const span y = with_halo(&tiling->axes[1], (span){core.y, core.height}, tiling->uniform);
    return (ks_region){x.start, y.start, x.length, y.length};
}

/* Of even tiles, about a third smaller. */
static int smaller_core(const ks_tiled_axis *axis, int alignment)
{
    const int count = count_along(axis);
    const int even = ks_divide_up(axis->length, count + ks_max(count / 2, 1));
    const int core = (int)ks_round_up(even, alignment);
    if (core < axis->core)
        return core;
    return ks_max((axis->core - 1) / alignment * alignment, ks_min(axis->core, alignment));
}

bool ks_tiling_shrink(ks_tiling *tiling, bool lower)
{
    int cores[2];
    double shares[2]; /* of a tile that are kept */
    for (int i = 0; i < 2; i++) {
        const ks_tiled_axis *axis = &tiling->axes[i];
        cores[i] = smaller_core(axis, tiling->alignment);
        const bool helps = cores[i] < axis->core && 4 * cores[i] >= axis->halo;
        shares[i] = helps ? (double)cores[i] / (cores[i] + 2 * axis->halo + tiling->square) : 0;
    }
    /* The source of a wide tile that is turned is tall, however low the tile. */
    const bool is_flat = tiling->square && tiling->axes[1].core < tiling->axes[0].core / 2;
    const int chosen = shares[1] >= shares[0] || (lower && !is_flat && shares[1] > 0);
    tiling->axes[chosen].core = cores[chosen];
    return shares[chosen] > 0;
}
