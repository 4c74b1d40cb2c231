/* For libraries that are built on the engine, as <kasane/dem.h> is: report through a context, and
 * take memory from its budget. Call these from the thread that is using the context. */
#ifndef KASANE_EXTEND_H
#define KASANE_EXTEND_H

#include <kasane/context.h>

/* Records the cause of a failure and returns `status`. A message is one line in lower case with
 * no full stop; it names the file or value at fault and, where there is one, the remedy. The
 * arguments may include the current message. */
KS_API ks_status ks_fail(ks_context *context, ks_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reports errno: "cannot `verb` `path`: No such file or directory". */
KS_API ks_status ks_fail_system(ks_context *context, const char *verb, const char *path);

KS_API void ks_log(ks_context *context, ks_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* KS_CANCELLED when the caller wants the job stopped. */
KS_API ks_status ks_progress(ks_context *context, const char *task, double fraction);

KS_API ks_callbacks ks_context_callbacks(const ks_context *context);

/* A context for another thread to do part of the parent's work in. It has the parent's instruction
 * set and guard of OpenGL, no callbacks, and these settings, which must be valid. The caller
 * destroys it. */
KS_API ks_status ks_context_create_child(ks_context *parent, const ks_context_options *settings,
                                         ks_context **child);

/* The size to give the next OpenMP region of this thread: `wanted`, or less if the process cannot
 * have that many threads. OpenMP would end the process instead. */
KS_API int ks_team(int wanted);

/* Aligned to 64 bytes. On failure these return NULL with the context's message set, and the status
 * to report is KS_ERROR_MEMORY. */
KS_API void *ks_alloc(ks_context *context, size_t count, size_t size);
KS_API void *ks_alloc_zeroed(ks_context *context, size_t count, size_t size);
KS_API void ks_free(void *block); /* accepts NULL */

/* Runs a program from the PATH to its end, without a shell. `words` ends with NULL, and all that it
 * prints goes to the descriptor `log`. Returns 0, or the error number if it cannot be started. */
KS_API int ks_run_tool(char *const words[], int log, bool *succeeded);

/* A text file without its byte-order mark, to release with ks_free(); NULL on failure. UTF-16 that
 * has such a mark becomes UTF-8, and all other bytes stay as they are. */
KS_API ks_status ks_read_text(ks_context *context, const char *path, size_t most_bytes,
                              char **text);

/* strtod() that takes a decimal point in any locale. */
KS_API double ks_parse_real(const char *text, char **end);

/* Returns a failure to the caller. For functions that hold nothing to clean up. */
#define KS_TRY(call)                        \
    do {                                    \
        const ks_status ks_tried_ = (call); \
        if (ks_tried_ != KS_OK)             \
            return ks_tried_;               \
    } while (0)

#endif
