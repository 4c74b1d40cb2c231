#include "ops/register/ground/geotags.h"

#include "io/metadata/conventions.h"
#include "ops/register/attempt.h"

enum {
    MODEL_KEY = 1024,
    PROJECTED_MODEL = 1,
    GEOGRAPHIC_MODEL = 2,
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

const char *ks_geotags_system_text(const ks_stack *file, size_t *length)
{
    static const char marker[] = "ESRI PE String = ";
    const ks_blob field = ks_stack_tags(file)->fields[KS_GEO_TEXT];
    const char *text = field.size ? strstr((const char *)field.bytes, marker) : NULL;
    text = text ? text + strlen(marker) : NULL;
    *length = text ? strcspn(text, "|") : 0;
    return text;
}

/* After a header, each key is four numbers, of which the last is its value. */
static bool names_system(const ks_stack *file)
{
    const ks_blob field = ks_stack_tags(file)->fields[KS_GEO_KEYS];
    const uint16_t *keys = (const uint16_t *)field.bytes;
    for (size_t i = 4; i + 4 <= field.size / sizeof *keys; i += 4)
        if (keys[i] == MODEL_KEY &&
            (keys[i + 3] == PROJECTED_MODEL || keys[i + 3] == GEOGRAPHIC_MODEL))
            return true;
    return ks_stack_metadata(file)->epsg || ks_geotags_system_text(file, &(size_t){0});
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
    if (!names_system(files[0]) || !names_system(files[1]))
        return true;
    if (a->metadata.epsg || b->metadata.epsg)
        return a->metadata.epsg == b->metadata.epsg;
    return same_field(a, b, KS_GEO_KEYS) && same_field(a, b, KS_GEO_NUMBERS) &&
           same_field(a, b, KS_GEO_TEXT);
}

ks_status ks_geotags_make_grid(const ks_stack *like, const double transform[6], ks_stack **grid)
{
    KS_TRY(ks_stack_of_metadata(like, grid));
    ks_tags *tags = (*grid)->tags;
    ks_geo_set_transform(tags, transform);
    ks_geo_read(tags);
    return ks_stack_keep(grid, ks_arena_status(&tags->arena));
}
