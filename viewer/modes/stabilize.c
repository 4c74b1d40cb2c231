#include "viewer/mode.h"

const mode stabilize_mode = {
    .samples = {"shaky_%d.jpg"},
    .travels = {{"max-shift", 0, 256, 1}, {"fill", 0, 255, 1}},
};
