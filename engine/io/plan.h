/* What a file that is about to be written will hold, and which of a result's tags are true of it.
 */
#ifndef KS_IO_PLAN_H
#define KS_IO_PLAN_H

#include "io/tags.h"

/* A page is what a writer is given at a time: all the bands of a plane, or one. */
typedef struct ks_plan {
    bool of_stack; /* or else of frames, and a writer fills in the rest from its first */
    ks_convention convention;
    int bands, slices;
    int times; /* 0 if that is not known */
    int page_bands;
    bool separate; /* the pages of a plane share one TIFF directory */
    bool copied;   /* as in ks_lineage */
    char axes[KS_AXES + 1];
    ks_axes page_order; /* in which the pages come, if that is not TZC */

    /* Of a file in a sequence. */
    int first_plane, first_band;
    int all_planes, all_bands; /* that the tags are of */
    bool quiet;                /* the first has said what is lost */
} ks_plan;

static inline int ks_plan_pages(const ks_plan *plan)
{
    return plan->times * plan->slices * (plan->bands / plan->page_bands);
}

bool ks_names_ome(const char *path);

/* How a stack is laid out in a file of that name, or in the frames of a video. */
ks_plan ks_plan_stack(const char *path, ks_stack_shape shape, const ks_tags *tags);

/* So many frames, or 0 for any number, are the pages of the tags' own file if they fit it. */
ks_plan ks_plan_frames(const char *path, int frames, ks_shape first, const ks_tags *tags);

/* A view of the tags that are true of this page of the planned file. Its arena is empty. */
ks_tags ks_tags_for(const ks_tags *tags, const ks_plan *plan, ks_shape page);

/* Of such a view; NULL if it has none. */
const char *ks_label_of(const ks_tags *tags, const ks_plan *plan, int plane, int band);

/* Adds to a list, for a warning that a file is without something. */
void ks_note_lost(ks_builder *lost, const char *what);

/* Lists what matters in `given` and is not in `kept`, which may be empty. */
void ks_tags_lost(const ks_tags *given, const ks_tags *kept, ks_builder *lost);

bool ks_has_calibration(const ks_metadata *metadata); /* of values */

#endif
