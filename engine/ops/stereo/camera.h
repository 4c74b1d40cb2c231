#ifndef KS_OPS_STEREO_CAMERA_H
#define KS_OPS_STEREO_CAMERA_H

#include <kasane/depth.h>

/* Checks the rig, and replaces its automatic values for images of this size. */
ks_status ks_camera_settle(ks_context *context, ks_shape size, ks_camera_options *camera);

#endif
