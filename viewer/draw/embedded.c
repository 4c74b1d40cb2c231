#include "viewer/draw/embedded.h"

#define EMBED(name, path)                                                                    \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n.balign 16\n" #name \
            ":\n.incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(box_vert, SHADER_FOLDER "/box.vert");
EMBED(box_frag, SHADER_FOLDER "/box.frag");
EMBED(pane_vert, SHADER_FOLDER "/pane.vert");
EMBED(pane_frag, SHADER_FOLDER "/pane.frag");
EMBED(relief_vert, SHADER_FOLDER "/relief.vert");
EMBED(relief_frag, SHADER_FOLDER "/relief.frag");
EMBED(regular_font, REGULAR_FONT);
EMBED(bold_font, BOLD_FONT);
EMBED(mono_font, MONO_FONT);
