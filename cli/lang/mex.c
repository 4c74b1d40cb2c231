/* Building a MEX file from the C that a program compiles to. */
#include "cli/lang/lang.h"

#include <stdlib.h>
#include <unistd.h>

static ks_status copy_file(invocation *call, const char *source, const char *target)
{
    FILE *file = fopen(source, "rbe");
    if (!file)
        return ks_fail_system(call->context, "read", source);
    ks_output *output = NULL;
    const ks_status status = ks_output_open(call->context, target, &output);
    for (int byte; status == KS_OK && (byte = getc(file)) != EOF;)
        putc(byte, ks_output_stream(output));
    fclose(file);
    return ks_output_close(output, status);
}

/* mkoctfile hands its arguments to a shell, so it sees only names of our own. */
ks_status build_mex(invocation *call, const char *text)
{
    char folder[] = "/tmp/kasane.XXXXXX";
    char source[sizeof folder + 16];
    char built[sizeof folder + 16];
    if (!mkdtemp(folder))
        return fail(call, KS_ERROR_IO, "cannot create a folder in /tmp");
    snprintf(source, sizeof source, "%s/program.c", folder);
    snprintf(built, sizeof built, "%s/program.mex", folder);
    char *words[] = {"mkoctfile", "--mex", source, "-o", built, "-march=native", NULL};
    bool succeeded = false;
    ks_status status = write_text(call, source, text);
    if (status == KS_OK && ks_run_tool(words, STDERR_FILENO, &succeeded) != 0)
        status =
            fail(call, KS_ERROR_UNSUPPORTED,
                 "building a .mex file needs Octave's mkoctfile; name a .c file to get the source");
    if (status == KS_OK)
        status = succeeded
                     ? copy_file(call, built, call->output)
                     : fail(call, KS_ERROR_UNSUPPORTED, "mkoctfile could not build the MEX file");
    unlink(source);
    unlink(built);
    rmdir(folder);
    return status;
}
