/* Files that the assembler puts into the program. Each ends with a zero. */
#ifndef VIEWER_DRAW_EMBEDDED_H
#define VIEWER_DRAW_EMBEDDED_H

extern const char box_vert[], box_frag[], pane_vert[], pane_frag[], relief_vert[], relief_frag[];
extern const unsigned char regular_font[], bold_font[], mono_font[];

#endif
