/* The two estimates of ks_stereo_survey(). Each looks at the disparities low..high, and writes what
 * it finds into `options`. A range that is not `found` is a wide guess. */
#ifndef KS_OPS_STEREO_SURVEY_H
#define KS_OPS_STEREO_SURVEY_H

#include "ops/stereo/passes.h"

#include <math.h>

ks_status ks_measure_misalignment(ks_context *context, const ks_stereo_pair *pair, ks_shape size,
                                  int low, int high, ks_stereo_options *options);
ks_status ks_estimate_range(ks_context *context, const ks_stereo_pair *pair, ks_shape size, int low,
                            int high, ks_stereo_options *options, bool *found);

#endif
