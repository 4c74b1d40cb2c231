#include "viewer/mode.h"

const mode denoise_mode = {
    .usual_output = "denoised.png",
    .samples = {"chelsea_noisy.png"},
    .travels = {{"sigma", 0, 80, 0.5}, {"levels", 1, 9, 1}},
};
