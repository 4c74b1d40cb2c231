/* One run of the viewer, in a window or offscreen. */
#ifndef VIEWER_SESSION_H
#define VIEWER_SESSION_H

#include "viewer/ui/app.h"

typedef struct session {
    app app;
    workbench bench;
    const window_options *options;
    int width, height; /* before scaling */
} session;

/* window.c and offscreen.c. Each calls what follows with the right OpenGL context current. */
ks_status show_window(session *run);
ks_status render_offscreen(session *run);

ks_status open_computing(session *run);
ks_status open_drawing(session *run);
void close_drawing(session *run);

/* Reports the last result, as the command would, unless `status` is a failure. Returns that. */
ks_status close_computing(session *run, ks_status status);
void report_command(app *viewer); /* the part of that which needs no result */

/* Makes the failure of a job the program's. */
ks_status fail_with(invocation *call, const job_error *failure);

#endif
