/* What is remembered of each driver, in the user's cache: the outcomes of its checks, and the times
 * that `auto` has measured on it. A record that is missing or damaged is an empty one. */
#ifndef KS_GRAPH_RECORD_H
#define KS_GRAPH_RECORD_H

#include <kasane/context.h>

/* Reads the open driver's record; while OpenGL is closed, that of the latest one. */
void ks_record_load(ks_context *context);
void ks_record_make_latest(ks_context *context);
void ks_record_forget(ks_context *context);

/* 0 if it is not known, or too old to trust: a GPU may have been busy that day. */
double ks_record_figure(const ks_context *context, const char *name);

/* The rest needs OpenGL open. */

/* NULL if the check has not run. Valid until the record is loaded or changed. */
const char *ks_record_outcome(const ks_context *context, const char *check);

/* What other processes have added stays. */
void ks_record_keep_figure(ks_context *context, const char *name, double value);
void ks_record_keep_outcome(ks_context *context, const char *check, const char *outcome);

#endif
