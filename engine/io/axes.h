/* The axes along which a file's samples run. */
#ifndef KS_IO_AXES_H
#define KS_IO_AXES_H

#include <kasane/stack.h>

#define KS_AXIS_LETTERS "TZCYX" /* by ks_axis */

enum {
    KS_MAX_AXES = 8
};

/* The slowest first. A letter may come twice: C for a file's channels, and for a pixel's samples.
 */
typedef struct ks_axes {
    char names[KS_MAX_AXES + 1];
    int sizes[KS_MAX_AXES];
} ks_axes;

void ks_axes_add(ks_axes *axes, char name, int size);
void ks_axes_add_long(ks_axes *axes, char name, int size); /* unless its length is 1 */

/* The product of the sizes of the axes that have one of these letters. */
int64_t ks_axes_count(const ks_axes *axes, const char *letters);

/* The place of an image of rows and columns among all those that the other axes run through. */
int ks_axes_index(const ks_axes *axes, int time, int slice, int band);

/* The axes that the context gives, in capitals and with C for S; "" if it gives none. */
ks_status ks_axes_given(ks_context *context, char names[KS_MAX_AXES + 1]);

typedef struct ks_axes_text {
    char text[128];
} ks_axes_text;

/* "TYX (5, 480, 640)", for messages. */
ks_axes_text ks_axes_describe(const ks_axes *axes);

#endif
