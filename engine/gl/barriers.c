#include "gl/barriers.h"

static bool is_shader_store(const ks_use *use)
{
    return use->writes && (use->route == KS_VIA_IMAGE || use->route == KS_VIA_STORAGE_BLOCK);
}

unsigned ks_barriers_before(ks_barriers *barriers, const ks_use uses[], int count)
{
    unsigned needed = 0;
    for (const ks_use *use = uses; use < uses + count; use++) {
        const uint64_t hazard =
            is_shader_store(use) ? use->object->used_at : use->object->stored_at;
        if (hazard > barriers->covers[use->route]) {
            needed |= 1u << use->route;
            barriers->covers[use->route] = barriers->now;
        }
    }
    barriers->now++;
    for (const ks_use *use = uses; use < uses + count; use++) {
        use->object->used_at = barriers->now;
        if (is_shader_store(use))
            use->object->stored_at = barriers->now;
    }
    return needed;
}

void ks_barriers_distrust(ks_barriers *barriers, ks_object_history *object)
{
    barriers->now++;
    *object = (ks_object_history){barriers->now, barriers->now};
}

int ks_find_feedback(const ks_use uses[], int count)
{
    for (int i = 0; i < count; i++)
        for (int other = 0; other < count; other++)
            if (other != i && uses[other].object == uses[i].object && uses[other].writes)
                return i;
    return -1;
}
