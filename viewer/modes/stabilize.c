#include "viewer/mode.h"

const mode stabilize_mode = {
    .samples = {"shaky_%d.jpg"},
    .slider_ranges = {{"smooth", 0, 5, 0.1}, {"max-shift", 0, 256, 1}, {"fill", 0, 255, 1}},
};
