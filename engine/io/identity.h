/* Which file a name leads to, whatever links lie between. */
#ifndef KS_IO_IDENTITY_H
#define KS_IO_IDENTITY_H

#include "io/files.h"

typedef struct ks_file_identity {
    uint64_t device, inode;
} ks_file_identity;

typedef struct ks_file_set {
    ks_file_identity *files; /* sorted; for ks_free() */
    int count;
} ks_file_set;

bool ks_identify_file(const char *path, ks_file_identity *identity); /* false sets errno */

void ks_file_set_sort(const ks_file_set *set);
bool ks_file_set_holds(const ks_file_set *set, const char *path);
bool ks_file_sets_meet(const ks_file_set *a, const ks_file_set *b);

/* The existing files that writing to `output` could replace. Free them even after a failure. */
ks_status ks_files_replaced(ks_context *context, const char *output, ks_file_set *set);

#endif
