/* GDAL prints its errors unless someone listens. Between these two calls, this thread's go to a
 * ks_complaints instead, which keeps the first: later ones only describe its effects. */
#ifndef KS_GEO_COMPLAINTS_H
#define KS_GEO_COMPLAINTS_H

#include <kasane/extend.h>

typedef struct ks_complaints {
    char first[512];
} ks_complaints;

void ks_complaints_begin(ks_complaints *complaints);
void ks_complaints_end(void);

/* Ends them too. Unless the work `succeeded` with no complaint, fails with "cannot `verb` `path`"
 * and GDAL's reason. */
ks_status ks_complaints_report(ks_context *context, ks_complaints *complaints, bool succeeded,
                               const char *verb, const char *path);

/* How many threads GDAL may be given. A forked child has the parent's pool without its threads, and
 * would wait for them for ever. */
int ks_gdal_threads(int wanted);

#endif
