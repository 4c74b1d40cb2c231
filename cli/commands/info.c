#include "cli/command.h"

static json_t *describe_gl(const ks_gl_info *gl)
{
    return json_pack("{s:o,s:o,s:b,s:i,s:I}", "renderer", json_text(gl->renderer), "version",
                     json_text(gl->version), "software", gl->software, "max_texture_size",
                     gl->max_texture_size, "max_buffer_bytes", (json_int_t)gl->max_buffer_bytes);
}

static ks_status run(invocation *call)
{
    ks_cpu_info cpu;
    KS_TRY(ks_context_cpu_info(call->context, &cpu));
    report_text(call, "version", KS_VERSION);
    json_object_set_new(call->report, "cpu",
                        json_pack("{s:s,s:i}", "isa", cpu.isa, "threads", cpu.threads));

    const ks_device device = ks_context_settings(call->context).device;
    if (device == KS_DEVICE_CPU)
        return KS_OK;
    ks_gl_info gl;
    const ks_status status = ks_context_gl_info(call->context, &gl);
    json_object_set_new(call->report, "gl", status == KS_OK ? describe_gl(&gl) : json_null());
    if (status != KS_OK)
        report_text(call, "gl_error", ks_context_message(call->context));
    return device == KS_DEVICE_GL ? status : KS_OK;
}

const command info_command = {
    .name = "info",
    .summary = "Show the version, the CPU's instruction set and the OpenGL device",
    .run = run,
};
