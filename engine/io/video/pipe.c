#include "io/video/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static ssize_t read_some(const ks_pipe_input *input, void *bytes, size_t size)
{
    struct pollfd waits[] = {{input->descriptor, POLLIN}, {input->cancel, POLLIN}};
    if (poll(waits, 2, -1) < 0)
        return -1;
    if (waits[1].revents) {
        errno = ECANCELED;
        return -1;
    }
    return read(input->descriptor, bytes, size);
}

ssize_t ks_pipe_read(const ks_pipe_input *input, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got = read_some(input, (char *)bytes + done, size - done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return -1;
        done += got > 0 ? got : 0;
    }
    return (ssize_t)done;
}

ssize_t ks_pipe_read_until(const ks_pipe_input *input, const char *ending, char *text,
                           size_t length, size_t size)
{
    text[length] = '\0';
    while (!strstr(text, ending) && length + 1 < size) {
        const ssize_t got = ks_pipe_read(input, text + length, 1);
        if (got <= 0)
            return got < 0 ? -1 : (ssize_t)length;
        text[++length] = '\0';
    }
    return (ssize_t)length;
}

static bool write_all(int descriptor, const char *bytes, size_t size)
{
    while (size > 0) {
        const ssize_t sent = write(descriptor, bytes, size);
        if (sent >= 0) {
            bytes += sent;
            size -= sent;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){descriptor, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool ks_pipe_write(int descriptor, const void *bytes, size_t size)
{
    sigset_t broken;
    sigset_t before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    const bool written = write_all(descriptor, bytes, size);
    const int cause = errno;
    if (!written)
        sigtimedwait(&broken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return written;
}

void ks_pipe_widen(int descriptor)
{
    const int usual_limit = 1 << 20;
    if (fcntl(descriptor, F_GETPIPE_SZ) < usual_limit)
        fcntl(descriptor, F_SETPIPE_SZ, usual_limit);
}

void ks_descriptor_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
