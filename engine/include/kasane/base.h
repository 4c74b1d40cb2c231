/* What every other header needs: the version, the status codes and the context's name. */
#ifndef KASANE_BASE_H
#define KASANE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KS_VERSION "0.2.0"

#ifdef __cplusplus
#define KS_API extern "C" __attribute__((visibility("default")))
#else
#define KS_API extern __attribute__((visibility("default")))
#endif

/* The kind of a failure. ks_context_message() names its cause in one line. */
typedef enum ks_status {
    KS_OK,
    KS_ERROR_OPTION,      /* an option is unknown, malformed or out of range */
    KS_ERROR_ARGUMENT,    /* an image or a call does not suit the operation */
    KS_ERROR_IO,          /* the system could not read or write a file */
    KS_ERROR_FORMAT,      /* a file is damaged, cut off or of an unknown kind */
    KS_ERROR_UNSUPPORTED, /* a sound request that this format or build cannot serve */
    KS_ERROR_LIMIT,       /* past a limit of the engine or of the GPU */
    KS_ERROR_MEMORY,      /* out of memory, or over the context's budget */
    KS_ERROR_DEVICE,      /* OpenGL is missing or has failed */
    KS_CANCELLED,         /* the progress callback asked to stop */
} ks_status;

typedef struct ks_context ks_context;

typedef enum ks_answer {
    KS_UNSAID,
    KS_NO,
    KS_YES,
} ks_answer;

#endif
