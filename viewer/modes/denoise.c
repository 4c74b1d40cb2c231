#include "viewer/mode.h"

const mode denoise_mode = {
    .usual_output = "denoised.png",
    .samples = {"chelsea_noisy.png"},
    .slider_ranges = {{"sigma", 0, 80, 0.5},
                      {"levels", 1, 9, 1},
                      {"gain", 0, 20, 0.1},
                      {"offset", 0, 2000, 1},
                      {"read-noise", 0, 50, 0.1}},
};
