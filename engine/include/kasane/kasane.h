/* All of Kasane. Start at context.h, image.h and graph.h. */
#ifndef KASANE_KASANE_H
#define KASANE_KASANE_H

#include <kasane/calibration.h>
#include <kasane/check.h>
#include <kasane/colour.h>
#include <kasane/context.h>
#include <kasane/denoise.h>
#include <kasane/depth.h>
#include <kasane/dwtn.h>
#include <kasane/extend.h>
#include <kasane/fft.h>
#include <kasane/flow.h>
#include <kasane/frames.h>
#include <kasane/georeferencing.h>
#include <kasane/gpu_image.h>
#include <kasane/graph.h>
#include <kasane/image.h>
#include <kasane/inspect.h>
#include <kasane/io.h>
#include <kasane/metadata.h>
#include <kasane/operation.h>
#include <kasane/options.h>
#include <kasane/pass.h>
#include <kasane/program.h>
#include <kasane/register.h>
#include <kasane/slide.h>
#include <kasane/stabilize.h>
#include <kasane/stack.h>
#include <kasane/stereo.h>
#include <kasane/stitch.h>
#include <kasane/stream.h>
#include <kasane/tune.h>
#include <kasane/volume.h>
#include <kasane/warp.h>
#include <kasane/wavelet.h>

#endif
