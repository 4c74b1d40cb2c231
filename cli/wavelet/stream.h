#ifndef CLI_WAVELET_STREAM_H
#define CLI_WAVELET_STREAM_H

#include "cli/streams/streams.h"

#include <kasane/wavelet.h>

typedef struct band_request {
    double keep;
    const char *restored;
    bool energy;
    double gain;
} band_request;

/* `kasane dwt` on the open streams. */
ks_status transform_stream(invocation *call, const ks_dwt_options *options,
                           const band_request *request);

#endif
