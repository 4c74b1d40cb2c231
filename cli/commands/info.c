#include "cli/command.h"

static ks_status run(invocation *call)
{
    return report_devices(call, ks_context_settings(call->context).device == KS_DEVICE_GL);
}

const command info_command = {
    .name = "info",
    .summary = "Show the version, the CPU's instruction set and the OpenGL device",
    .run = run,
};
