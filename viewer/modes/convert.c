/* `kasane view FILE` computes nothing. Saving converts the file. */
#include "viewer/mode.h"

const mode convert_mode = {
    .title = "Image",
    .views = {{"image", {{PICTURE, FIRST_INPUT}}}, {"map", {{COLOUR_MAP, FIRST_INPUT}}}},
};
