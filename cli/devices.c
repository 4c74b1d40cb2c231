/* What `info` and `check` say of the machine. */
#include "cli/command.h"

#include <kasane/check.h>

static ks_status report_gl(invocation *call)
{
    ks_gl_info gl;
    ks_gl_features features;
    KS_TRY(ks_context_gl_info(call->context, &gl));
    KS_TRY(ks_context_gl_features(call->context, &features));
    json_object_set_new(
        call->report, "gl",
        json_pack("{s:o,s:o,s:b,s:i,s:I,s:i,s:b,s:b,s:b}", "renderer", json_text(gl.renderer),
                  "version", json_text(gl.version), "software", gl.software, "max_texture_size",
                  gl.max_texture_size, "max_buffer_bytes", (json_int_t)gl.max_buffer_bytes,
                  "subgroup_size", features.subgroup_size, "persistent_mapping",
                  features.persistent_mapping, "program_binaries", features.program_binaries,
                  "reset_notification", features.reset_notification));
    return KS_OK;
}

ks_status report_devices(invocation *call, bool needs_gl)
{
    ks_cpu_info cpu;
    KS_TRY(ks_context_cpu_info(call->context, &cpu));
    report_text(call, "version", KS_VERSION);
    json_object_set_new(call->report, "cpu",
                        json_pack("{s:s,s:i}", "isa", cpu.isa, "threads", cpu.threads));
    if (ks_context_settings(call->context).device == KS_DEVICE_CPU)
        return KS_OK;
    const ks_status status = report_gl(call);
    if (status != KS_OK) {
        json_object_set_new(call->report, "gl", json_null());
        report_text(call, "gl_error", ks_context_message(call->context));
    }
    return needs_gl ? status : KS_OK;
}
