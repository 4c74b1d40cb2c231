#include "io/jpeg_file.h"

#include <stdbool.h>

static void on_error(j_common_ptr codec)
{
    ks_jpeg_trap *trap = (ks_jpeg_trap *)codec->err;
    trap->errors.format_message(codec, trap->message);
    longjmp(trap->escape, 1);
}

/* When data is missing or corrupt, libjpeg only warns, and makes pixels up. */
static void on_message(j_common_ptr codec, int level)
{
    const int code = codec->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless)
        on_error(codec);
}

struct jpeg_error_mgr *ks_jpeg_set_trap(ks_jpeg_trap *trap)
{
    jpeg_std_error(&trap->errors);
    trap->errors.error_exit = on_error;
    trap->errors.emit_message = on_message;
    return &trap->errors;
}
