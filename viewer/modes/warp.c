#include "viewer/mode.h"

// clang-format off
const mode warp_mode = {
    .sample_option = {"matrix", "0.98,-0.17,40,0.17,0.98,-45"},
    .views = {
        {"compare", {{PICTURE, FIRST_INPUT}, {PICTURE, FIRST_OUTPUT}}},
        {"warped", {{PICTURE, FIRST_OUTPUT}}},
    },
    .slider_ranges = {{"fill", 0, 255, 1}},
};
// clang-format on
