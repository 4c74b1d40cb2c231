/* A calibration file as a flat list of named values. A key is the path to a value, in small letters
 * and digits alone, so that `LEFT.K`, `left_K` and `left: {K: {data: [...]}}` are all "leftk". The
 * first failure sticks, so that a long run of look-ups is checked once. */
#ifndef KS_IO_CALIBRATION_ENTRIES_H
#define KS_IO_CALIBRATION_ENTRIES_H

#include "io/calibration/calibration.h"
#include "io/metadata/arena.h"

#define KS_CALIBRATION_FORMATS \
    "OpenCV's, ROS's, Kalibr's, EuRoC's or KITTI's, or a Middlebury calib.txt"

typedef struct ks_entry {
    const char *key;
    const char *path, *name; /* of its file, and as that spells it */
    const char *text;        /* a word, or numbers between spaces */
    const char *anchor;      /* YAML's, or NULL */
    struct ks_entry *next;
} ks_entry;

typedef struct ks_entries {
    ks_arena arena;
    const char *path; /* of the file that is being added */
    ks_entry *latest;
    int count;
    bool is_kitti, has_warned;
    ks_status status;
} ks_entries;

/* entries.c */

ks_status ks_entries_status(const ks_entries *entries);
void ks_entries_fail(ks_entries *entries, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* "parent.child" in the arena. The `data` of a matrix has the matrix's name. */
const char *ks_entries_name(ks_entries *entries, const char *parent, const char *child);
void ks_entries_add(ks_entries *entries, const char *name, const char *text, const char *anchor);
const char *ks_entries_key(ks_entries *entries, const char *name);

/* Says of the entries that came after `earlier` which camera they describe. */
void ks_entries_tag(ks_entries *entries, const ks_entry *earlier, const char *tag);

/* The entry for the first of `names`, with any of `tags` before or after it; or with no tag, if
 * that is NULL. Both are words between spaces. A list is never taken for a single value, which
 * tells the matrix K1 from the coefficient k1. */
const ks_entry *ks_entries_list(ks_entries *entries, const char *names, const char *tags);
const ks_entry *ks_entries_value(ks_entries *entries, const char *names, const char *tags);

/* Returns how many numbers the entry has, which must be one of `counts`, such as "3 or 9". Without
 * an entry, or after a failure, it is 0. */
int ks_entries_numbers(ks_entries *entries, const ks_entry *entry, const char *counts,
                       double values[]);

/* trees.c */
void ks_entries_add_yaml(ks_entries *entries, const char *text);
void ks_entries_add_xml(ks_entries *entries, const char *text);

/* lines.c */
bool ks_is_kitti(const char *text);
bool ks_is_ost(const char *text);
void ks_entries_add_kitti(ks_entries *entries, char *text);
void ks_entries_add_ost(ks_entries *entries, char *text);

/* lenses.c: one camera's own entries. These return whether there are any. */
bool ks_entries_have_lens(ks_entries *entries, const char *tags);
bool ks_entries_lens(ks_entries *entries, const char *tags, ks_lens_model model, ks_lens *lens);
bool ks_entries_projection(ks_entries *entries, const char *tags, ks_calibrated_camera *camera);
void ks_entries_sizes(ks_entries *entries, const char *tags, ks_calibrated_camera *camera);

/* cameras.c */
void ks_entries_interpret(ks_entries *entries, const ks_camera_options *options, bool grey,
                          ks_calibration *calibration);

#endif
