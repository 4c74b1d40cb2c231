/* Ctrl-C asks a stream to stop at the next frame, so that its file can be completed. */
#include "cli/frame.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_int caught;
static atomic_long caught_at;

/* Asking again later ends the program at once. Some tools send every signal twice. */
static void note_signal(int number)
{
    const long now = time(NULL);
    if (caught && now - caught_at > 1)
        _exit(EXIT_SIGNALLED + number);
    if (!caught)
        caught_at = now;
    caught = number;
}

void catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int interrupting_signal(void)
{
    return caught;
}
