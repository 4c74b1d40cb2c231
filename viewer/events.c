#include "viewer/events.h"

#include <math.h>

#define FAR_AWAY (-1e4f)

/* Every event goes through this. */
static app *wake(GLFWwindow *window)
{
    app *viewer = glfwGetWindowUserPointer(window);
    viewer->changed = true;
    viewer->now = glfwGetTime();
    return viewer;
}

static void on_key(GLFWwindow *window, int key, int code, int motion, int modifiers)
{
    (void)code;
    if (motion != GLFW_RELEASE)
        press_key(wake(window), key, modifiers);
}

static void on_character(GLFWwindow *window, unsigned character)
{
    type_character(wake(window), character);
}

static void on_button(GLFWwindow *window, int button, int motion, int modifiers)
{
    (void)modifiers;
    if (button != GLFW_MOUSE_BUTTON_LEFT)
        return;
    /* An event just before this one may have opened or closed what the click is meant for. */
    app *viewer = glfwGetWindowUserPointer(window);
    if (motion == GLFW_PRESS && viewer->changed)
        draw_app(viewer);
    (motion == GLFW_PRESS ? press_button : release_button)(wake(window));
}

/* Some systems count the cursor in screen pixels, and some in larger units. */
static void on_move(GLFWwindow *window, double x, double y)
{
    app *viewer = wake(window);
    int width;
    glfwGetWindowSize(window, &width, NULL);
    const float scale = viewer->canvas.scale;
    const double pixels = viewer->canvas.width / fmax(width, 1);
    move_mouse(viewer, (float)(x * pixels + 0.5) / scale, (float)(y * pixels + 0.5) / scale,
               glfwGetKey(window, GLFW_KEY_LEFT_SHIFT) || glfwGetKey(window, GLFW_KEY_RIGHT_SHIFT));
}

static void on_enter(GLFWwindow *window, int entered)
{
    app *viewer = wake(window);
    if (!entered && viewer->held.action == NOTHING)
        move_mouse(viewer, FAR_AWAY, FAR_AWAY, false);
}

static void on_wheel(GLFWwindow *window, double x, double y)
{
    (void)x;
    turn_wheel(wake(window), (float)y);
}

static void on_drop(GLFWwindow *window, int count, const char *paths[])
{
    drop_files(wake(window), paths, count);
}

static void on_damage(GLFWwindow *window)
{
    wake(window);
}

static void on_resize(GLFWwindow *window, int width, int height)
{
    (void)width, (void)height;
    wake(window);
}

void listen_to(GLFWwindow *window, app *viewer)
{
    glfwSetWindowUserPointer(window, viewer);
    glfwSetKeyCallback(window, on_key);
    glfwSetCharCallback(window, on_character);
    glfwSetMouseButtonCallback(window, on_button);
    glfwSetCursorPosCallback(window, on_move);
    glfwSetCursorEnterCallback(window, on_enter);
    glfwSetScrollCallback(window, on_wheel);
    glfwSetDropCallback(window, on_drop);
    glfwSetWindowRefreshCallback(window, on_damage);
    glfwSetFramebufferSizeCallback(window, on_resize);
}
