/* What `kasane stereo` reports: the settings, the share that matched, and the errors. */
#include "cli/stereo/stereo.h"

void report_settings(invocation *call, ks_shape size, const ks_stereo_options *used)
{
    report_integer(call, "width", size.width);
    report_integer(call, "height", size.height);
    report_integer(call, "min_disparity", used->min_disparity);
    report_integer(call, "max_disparity", used->max_disparity);
    report_number(call, "vertical_offset", used->vertical_offset);
    report_number(call, "vertical_tilt", used->vertical_tilt);
    report_number(call, "vertical_stretch", used->vertical_stretch);
}

void report_verdict(invocation *call, ks_stereo_verdict verdict)
{
    report_number(call, "matched", verdict.matched);
    json_object_set_new(call->report, "ok", json_boolean(verdict.ok));
    call->unreliable = !verdict.ok;
}

ks_status report_errors(invocation *call, const ks_image *disparity, const ks_image *truth,
                        const ks_stereo_pair *pair)
{
    ks_image counted = *truth;
    counted.mask = pair->left_map ? NULL : pair->left->mask;
    counted.mask_stride = pair->left->mask_stride;
    ks_stereo_errors errors;
    KS_TRY(ks_stereo_score(call->context, disparity, &counted, &errors));
    report_number(call, "bad1", errors.bad1);
    report_number(call, "bad2", errors.bad2);
    report_number(call, "mean_error", errors.mean_error);
    return KS_OK;
}
