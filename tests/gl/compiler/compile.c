/* compile FILE...: compiles and links each shader on the driver at hand, for scripts/check-drivers.
 * A file's name starts with CS, FS or VS, as Mesa writes them. Its name is printed first, so that
 * the driver's statistics follow it, and a crash has a culprit. */
#include "core/text_file.h"
#include "gl/driver/driver.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

static bool compiles(ks_context *context, const char *path)
{
    char *text;
    fprintf(stderr, "compiling %s\n", path);
    if (ks_read_text(context, path, 1 << 24, &text) != KS_OK)
        return false;
    const char kind = *basename(path);
    const GLenum stage = kind == 'C'   ? GL_COMPUTE_SHADER
                         : kind == 'F' ? GL_FRAGMENT_SHADER
                                       : GL_VERTEX_SHADER;
    const double start = omp_get_wtime();
    const GLuint program = glCreateShaderProgramv(stage, 1, (const char *const[]){text});
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    char log[KS_MESSAGE_SIZE] = "";
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    fprintf(stderr, "%s in %.2f s\n%s", linked ? "compiled" : "refused", omp_get_wtime() - start,
            linked ? "" : log);
    glDeleteProgram(program);
    ks_free(text);
    return linked;
}

int main(int argc, char **argv)
{
    ks_context *context = ks_context_create();
    if (!context || ks_gl_open(context, true) != KS_OK || ks_gl_enter(context) != KS_OK) {
        fprintf(stderr, "%s\n", context ? ks_context_message(context) : "out of memory");
        return EXIT_FAILURE;
    }
    int refused = 0;
    for (int i = 1; i < argc; i++)
        refused += !compiles(context, argv[i]);
    ks_gl_leave(context, KS_OK);
    ks_context_destroy(context);
    return refused ? EXIT_FAILURE : EXIT_SUCCESS;
}
