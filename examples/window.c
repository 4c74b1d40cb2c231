/* A GLFW program with Kasane as its guest: it hands in its context and a texture, and draws the
 * denoised result. It sets its GL state once, because Kasane leaves that as it finds it. */
#include <GL/glew.h>
#include <GLFW/glfw3.h>
#include <kasane/kasane.h>

static GLuint make_texture(ks_shape shape, const void *rgb)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, shape.width, shape.height, 0, GL_RGB, GL_UNSIGNED_BYTE,
                 rgb);
    return texture;
}

/* One triangle covers the window. Row 0 of the texture is the top row. */
static void prepare_to_draw(GLuint texture)
{
    const char *sources[] = {
        "#version 430\n out vec2 place; void main() {"
        "    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2;"
        "    gl_Position = vec4(2 * place.x - 1, 1 - 2 * place.y, 0, 1); }",
        "#version 430\n in vec2 place; out vec4 colour; uniform sampler2D image;"
        "void main() { colour = texture(image, place); }",
    };
    const GLuint program = glCreateProgram();
    for (int i = 0; i < 2; i++) {
        const GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, &sources[i], NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    glUseProgram(program);
    GLuint vertices;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glBindTexture(GL_TEXTURE_2D, texture);
}

/* The window's rows come bottom first, which a negative stride describes. */
static ks_status save_window(ks_context *context, const ks_image *rgb, const char *path)
{
    const ks_shape shape = rgb->shape;
    glReadPixels(0, 0, shape.width, shape.height, GL_RGB, GL_UNSIGNED_BYTE, rgb->data);
    const ks_image upright = {shape, ks_image_row(rgb, shape.height - 1), -rgb->stride};
    return ks_image_write(context, path, &upright);
}

static ks_status show(GLFWwindow *window, ks_context *context, const ks_image *image,
                      const char *screenshot)
{
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    const GLuint noisy = make_texture(image->shape, image->data);
    const GLuint clean = make_texture(image->shape, NULL);
    prepare_to_draw(clean);

    ks_graph *graph = NULL;
    ks_status status = ks_context_adopt_gl(context);
    if (status != KS_OK || (status = ks_graph_create(context, &graph)) != KS_OK)
        return status;
    const ks_resource input = ks_graph_input_texture(graph, "noisy", noisy);
    ks_graph_output_texture(graph, ks_graph_denoise(graph, input, KS_U8, NULL), clean);

    while (!glfwWindowShouldClose(window) && (status = ks_graph_run(graph)) == KS_OK) {
        glDrawArrays(GL_TRIANGLES, 0, 3);
        if (screenshot) {
            status = save_window(context, image, screenshot);
            break;
        }
        glfwSwapBuffers(window);
        glfwWaitEvents();
    }
    ks_graph_destroy(graph);
    return status;
}

static GLFWwindow *open_window(ks_shape shape)
{
    if (!glfwInit())
        return NULL;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_RESIZABLE, GLFW_FALSE);
    GLFWwindow *window = glfwCreateWindow(shape.width, shape.height, "Denoised", NULL, NULL);
    if (window) {
        glfwMakeContextCurrent(window);
        glewInit();
    }
    return window;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        fputs("usage: window PHOTO [SCREENSHOT.png]\n", stderr);
        return 2;
    }
    ks_context *context = ks_context_create();
    ks_image image = {0};
    if (!context)
        return 1;

    GLFWwindow *window = NULL;
    const char *problem = NULL;
    if (ks_image_read(context, argv[1], &image) != KS_OK)
        problem = ks_context_message(context);
    else if (image.shape.channels != 3 || image.shape.type != KS_U8)
        problem = "the photo must be 8-bit RGB";
    else if (!(window = open_window(image.shape)))
        problem = "cannot open a window with OpenGL 4.3";
    if (window && show(window, context, &image, argv[2]) != KS_OK)
        problem = ks_context_message(context);
    if (problem)
        fprintf(stderr, "%s\n", problem);

    ks_image_destroy(&image);
    ks_context_destroy(context); /* while the window's context is still current */
    glfwTerminate();
    return problem != NULL;
}
