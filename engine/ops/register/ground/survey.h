/* The survey of the operation "register", where there is georeferencing to use or to correct. */
#ifndef KS_OPS_REGISTER_GROUND_SURVEY_H
#define KS_OPS_REGISTER_GROUND_SURVEY_H

#include "ops/register/ground/match.h"

#include <kasane/operation.h>

bool ks_ground_applies(const ks_task *task, const ks_plane_pair *pair);

/* Fills in the task's figures, and its `found`, a ks_resampling. If the image is not to be
 * resampled, `grid` gets a stack with its corrected georeferencing, for the caller to close. */
ks_status ks_ground_survey(ks_task *task, const ks_plane_pair *pair, ks_stack **grid);

#endif
