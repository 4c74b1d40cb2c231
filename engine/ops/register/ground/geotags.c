#include "ops/register/ground/geotags.h"

#include "io/metadata/conventions.h"
#include "io/stack/stack.h"

enum {
    MODEL_KEY = 1024,
    RASTER_KEY = 1025,
    PROJECTED_MODEL = 1,
    GEOGRAPHIC_MODEL = 2,
    PIXEL_IS_POINT = 2,
};

bool ks_geotags_read(const ks_stack *file, ks_mapping *to_map)
{
    const ks_tags *tags = ks_stack_tags(file);
    if (!tags || !tags->metadata.georeferenced || tags->turned)
        return false;
    const double *t = tags->metadata.transform;
    const ks_mapping from_corners = {{t[1], t[2], t[0], t[4], t[5], t[3], 0, 0, 1}};
    *to_map = ks_mapping_after(from_corners, ks_mapping_scaled(1, (ks_xy){0.5, 0.5}));
    return isnormal(ks_mapping_gain(*to_map)) && isfinite(t[0] + t[3]);
}

void ks_geotags_transform(ks_mapping to_map, double transform[6])
{
    const double *m = to_map.m;
    const ks_xy corner = ks_mapping_apply(to_map, (ks_xy){-0.5, -0.5});
    memcpy(transform, (double[]){corner.x, m[0], m[1], corner.y, m[3], m[4]}, sizeof(double[6]));
}

/* After a header, each key is four numbers, of which the last is its value if the second is 0. */
static int key_value(const ks_tags *tags, int key)
{
    const uint16_t *keys = (const uint16_t *)tags->fields[KS_GEO_KEYS].bytes;
    for (size_t i = 4; i + 4 <= tags->fields[KS_GEO_KEYS].size / sizeof *keys; i += 4)
        if (keys[i] == key && keys[i + 1] == 0)
            return keys[i + 3];
    return 0;
}

static bool names_system(const ks_tags *tags)
{
    const int model = key_value(tags, MODEL_KEY);
    return tags->metadata.epsg || model == PROJECTED_MODEL || model == GEOGRAPHIC_MODEL;
}

static bool same_field(const ks_tags *a, const ks_tags *b, ks_field field)
{
    const size_t size = a->fields[field].size;
    return size == b->fields[field].size &&
           (!size || memcmp(a->fields[field].bytes, b->fields[field].bytes, size) == 0);
}

bool ks_geotags_share_system(const ks_stack *const files[2])
{
    const ks_tags *a = ks_stack_tags(files[0]);
    const ks_tags *b = ks_stack_tags(files[1]);
    if (!names_system(a) || !names_system(b))
        return true;
    if (a->metadata.epsg || b->metadata.epsg)
        return a->metadata.epsg == b->metadata.epsg;
    return same_field(a, b, KS_GEO_KEYS) && same_field(a, b, KS_GEO_NUMBERS) &&
           same_field(a, b, KS_GEO_TEXT);
}

/* The keys stay as they are, so the numbers must be in their terms. */
static ks_status replace_transform(ks_tags *tags, const double transform[6])
{
    double *stored = memcpy(tags->metadata.transform, transform, sizeof(double[6]));
    if (key_value(tags, RASTER_KEY) == PIXEL_IS_POINT) {
        stored[0] += (stored[1] + stored[2]) / 2;
        stored[3] += (stored[4] + stored[5]) / 2;
    }
    for (int field = KS_GEO_SCALE; field <= KS_GEO_MATRIX; field++)
        tags->fields[field] = (ks_blob){0};
    if (tags->fields[KS_GEO_KEYS].size)
        tags->metadata.epsg = 0;
    ks_geo_write(tags);
    ks_geo_read(tags);
    return ks_arena_status(&tags->arena);
}

ks_status ks_geotags_make_grid(const ks_stack *like, const double transform[6], ks_stack **grid)
{
    static const ks_stack_methods none;
    KS_TRY(ks_stack_make(like->context, &none, 0, grid));
    KS_TRY(ks_stack_keep(grid, ks_stack_copy_metadata(*grid, like)));
    return ks_stack_keep(grid, replace_transform((*grid)->tags, transform));
}
