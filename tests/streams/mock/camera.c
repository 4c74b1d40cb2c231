/* Preloaded, this makes the file $MOCK_CAMERA a Video4Linux camera, for the command and for ffmpeg.
 * The file is the one buffer that the camera fills. It is set to YUYV at 1280x16 and 15 frames a
 * second. Like a webcam, it also has other formats, and forgets its rate when it is given one. Each
 * capture adds a line with its mode to the file $MOCK_CAMERA_LOG. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    VIDEO4LINUX = 81,
    BUFFERS = 32
};

static struct v4l2_pix_format mode = {1280, 16, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE,
                                      .colorspace = V4L2_COLORSPACE_SRGB};
static struct v4l2_fract period = {1, 15};
static unsigned frames;

static bool is_camera(const struct stat *facts)
{
    const char *path = getenv("MOCK_CAMERA");
    struct stat camera;
    return path && stat(path, &camera) == 0 && facts->st_dev == camera.st_dev &&
           facts->st_ino == camera.st_ino;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fstat(int descriptor, struct stat *facts)
{
    int (*real)(int, struct stat *) = dlsym(RTLD_NEXT, "fstat");
    const int result = real(descriptor, facts);
    if (result == 0 && is_camera(facts)) {
        facts->st_mode = S_IFCHR | S_IRUSR | S_IWUSR;
        facts->st_rdev = makedev(VIDEO4LINUX, 0);
    }
    return result;
}

static int fill(struct v4l2_buffer *buffer)
{
    const long microseconds = 1000000L * frames * period.numerator / period.denominator;
    usleep(5000);
    buffer->index = frames++ % BUFFERS;
    buffer->bytesused =
        mode.width * mode.height * (mode.pixelformat == V4L2_PIX_FMT_YUYV ? 4 : 3) / 2;
    buffer->timestamp = (struct timeval){1 + microseconds / 1000000, microseconds % 1000000};
    return 0;
}

static int log_mode(void)
{
    FILE *log = fopen(getenv("MOCK_CAMERA_LOG"), "a");
    fprintf(log, "%.4s %ux%u %u/%u\n", (char *)&mode.pixelformat, mode.width, mode.height,
            period.denominator, period.numerator);
    return fclose(log);
}

static int answer(unsigned request, void *argument)
{
    struct v4l2_format *format = argument;
    struct v4l2_captureparm *timing = &((struct v4l2_streamparm *)argument)->parm.capture;
    switch (request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities =
            V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_INPUT:
        *(int *)argument = 0;
        return 0;
    case VIDIOC_S_FMT:
        mode = format->fmt.pix;
        period = (struct v4l2_fract){1, 30};
        return 0;
    case VIDIOC_G_FMT:
        format->fmt.pix = mode;
        return 0;
    case VIDIOC_S_PARM:
        period = timing->timeperframe;
        return 0;
    case VIDIOC_G_PARM:
        *timing = (struct v4l2_captureparm){V4L2_CAP_TIMEPERFRAME, .timeperframe = period};
        return 0;
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return 0;
    case VIDIOC_QUERYBUF:
        ((struct v4l2_buffer *)argument)->length = 2 * mode.width * mode.height;
        return 0;
    case VIDIOC_DQBUF:
        return fill(argument);
    case VIDIOC_STREAMON:
        return log_mode();
    case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF:
    case VIDIOC_STREAMOFF:
        return 0;
    default:
        errno = ENOTTY;
        return -1;
    }
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    struct stat facts;
    if (fstat(descriptor, &facts) == 0 && is_camera(&facts))
        return answer((unsigned)request, argument);
    return (int)syscall(SYS_ioctl, descriptor, request, argument);
}
