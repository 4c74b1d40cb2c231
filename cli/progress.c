/* The progress bar and the warnings, which share standard error. */
#include "cli/clock.h"
#include "cli/frame.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 30,
    STREAM_BAR_WIDTH = 10 /* its task is longer, and the line must not wrap */
};

void erase_progress(struct invocation_state *state)
{
    if (state->progress_shown > 0 && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    state->progress_shown = 0;
}

void show_warning(void *user, ks_log_level level, const char *message)
{
    if (level == KS_LOG_WARNING) {
        erase_progress(user);
        fprintf(stderr, "kasane: warning: %s\n", message);
    }
}

void warn(invocation *call, const char *format, ...)
{
    char message[sizeof call->state->message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (!call->state->common.quiet)
        show_warning(call->state, KS_LOG_WARNING, message);
}

/* A stream of unknown length stays at fraction 0, and its task says how far it is. */
void show_progress(struct invocation_state *state, const char *task, double fraction)
{
    const double time = seconds_now();
    const bool on_terminal = isatty(STDERR_FILENO); /* a log gets a line now and then */
    if ((fraction <= 0 && !state->streaming) || state->progress_started == 0)
        state->progress_started = time;
    if (fraction >= 1) {
        erase_progress(state);
        state->progress_started = 0;
        return;
    }
    if (time - fmax(state->progress_shown, state->progress_started) <= (on_terminal ? 0.1 : 2))
        return;
    const int width = state->streaming ? STREAM_BAR_WIDTH : BAR_WIDTH;
    char bar[BAR_WIDTH + 1] = "";
    char outlook[2 * BAR_WIDTH] = "";
    if (fraction > 0) {
        memset(bar, '#', (size_t)(fraction * width));
        snprintf(outlook, sizeof outlook, " [%-*s] %3.0f%%, %.0f s left", width, bar,
                 100 * fraction, (time - state->progress_started) * (1 - fraction) / fraction);
    }
    fprintf(stderr, on_terminal ? "\r%s%s\033[K" : "%s%s\n", task, outlook);
    state->progress_shown = time;
}
