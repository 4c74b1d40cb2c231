#include "io/jpeg_file.h"
#include "io/samples.h"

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

/* A segment is 0xff, its marker, and its length from there on. */
uint8_t *ks_jpeg_find_segment(uint8_t *file, size_t size, int first, int last)
{
    if (size < 2 || file[1] != KS_JPEG_START_OF_IMAGE)
        return NULL;
    for (size_t at = 2; at + KS_JPEG_HEIGHT_AT + 4 <= size && file[at] == 0xff;) {
        if (file[at + 1] >= first && file[at + 1] <= last)
            return file + at;
        if (file[at + 1] == 0xff || file[at + 1] == KS_JPEG_START_OF_SCAN)
            break;
        at += 2 + ks_load_big(file + at + 2, 2);
    }
    return NULL;
}

void ks_jpeg_set_height(uint8_t *frame_segment, int height)
{
    frame_segment[KS_JPEG_HEIGHT_AT] = height >> 8;
    frame_segment[KS_JPEG_HEIGHT_AT + 1] = height & 0xff;
}
