/* Left to itself, ffmpeg sets a camera to the first format in its own list that the camera has, and
 * a change of format resets the rate. So it is told all that the camera is set to. */
#include "core/numbers.h"
#include "io/video/reader.h"

#include <linux/videodev2.h>
#include <sys/ioctl.h>

/* By ffmpeg's names. */
static const struct {
    uint32_t code;
    const char *name;
} formats[] = {
    {V4L2_PIX_FMT_MJPEG, "mjpeg"},        {V4L2_PIX_FMT_JPEG, "mjpeg"},
    {V4L2_PIX_FMT_H264, "h264"},          {V4L2_PIX_FMT_MPEG4, "mpeg4"},
    {V4L2_PIX_FMT_YUYV, "yuyv422"},       {V4L2_PIX_FMT_UYVY, "uyvy422"},
    {V4L2_PIX_FMT_NV12, "nv12"},          {V4L2_PIX_FMT_YUV420, "yuv420p"},
    {V4L2_PIX_FMT_YVU420, "yuv420p"},     {V4L2_PIX_FMT_YUV422P, "yuv422p"},
    {V4L2_PIX_FMT_YUV411P, "yuv411p"},    {V4L2_PIX_FMT_YUV410, "yuv410p"},
    {V4L2_PIX_FMT_GREY, "gray"},          {V4L2_PIX_FMT_Y16, "gray16le"},
    {V4L2_PIX_FMT_Z16, "gray16le"},       {V4L2_PIX_FMT_RGB24, "rgb24"},
    {V4L2_PIX_FMT_BGR24, "bgr24"},        {V4L2_PIX_FMT_RGB565, "rgb565le"},
    {V4L2_PIX_FMT_RGB555, "rgb555le"},    {V4L2_PIX_FMT_RGB32, "0rgb"},
    {V4L2_PIX_FMT_XRGB32, "0rgb"},        {V4L2_PIX_FMT_BGR32, "bgr0"},
    {V4L2_PIX_FMT_XBGR32, "bgr0"},        {V4L2_PIX_FMT_ARGB32, "argb"},
    {V4L2_PIX_FMT_ABGR32, "bgra"},        {V4L2_PIX_FMT_SBGGR8, "bayer_bggr8"},
    {V4L2_PIX_FMT_SGBRG8, "bayer_gbrg8"}, {V4L2_PIX_FMT_SGRBG8, "bayer_grbg8"},
    {V4L2_PIX_FMT_SRGGB8, "bayer_rggb8"},
};

static const char *name_of(uint32_t code)
{
    for (int i = 0; i < KS_COUNT(formats); i++)
        if (formats[i].code == code)
            return formats[i].name;
    return NULL;
}

/* A webcam uses Rec. 601 at any size. */
static ks_video_colour colour_of(const struct v4l2_pix_format *format)
{
    const uint32_t encoding =
        format->ycbcr_enc ? format->ycbcr_enc : V4L2_MAP_YCBCR_ENC_DEFAULT(format->colorspace);
    const uint32_t quantization =
        format->quantization ? format->quantization
                             : V4L2_MAP_QUANTIZATION_DEFAULT(false, format->colorspace, encoding);
    const bool rec_709 = encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709;
    return (ks_video_colour){
        ks_matrix_named(rec_709                             ? "bt709"
                        : encoding == V4L2_YCBCR_ENC_BT2020 ? "bt2020nc"
                                                            : "smpte170m"),
        quantization == V4L2_QUANTIZATION_FULL_RANGE ? 'F' : 'L',
    };
}

ks_status ks_camera_describe(ks_video_reader *reader)
{
    struct v4l2_format format = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    if (ioctl(reader->file.descriptor, VIDIOC_G_FMT, &format) != 0)
        return ks_fail(reader->context, KS_ERROR_UNSUPPORTED,
                       "%s does not capture video; a camera's pictures may be on its other device",
                       reader->path);
    const struct v4l2_pix_format *pixels = &format.fmt.pix;
    const char *name = name_of(pixels->pixelformat);
    if (!name)
        return ks_fail(reader->context, KS_ERROR_UNSUPPORTED,
                       "%s is set to the format '%.4s', which ffmpeg cannot capture; choose "
                       "another with v4l2-ctl",
                       reader->path, (const char *)&pixels->pixelformat);
    struct v4l2_streamparm timing = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    const struct v4l2_fract *period = &timing.parm.capture.timeperframe;
    char rate[40] = "";
    if (ioctl(reader->file.descriptor, VIDIOC_G_PARM, &timing) == 0 && period->numerator &&
        period->denominator)
        snprintf(rate, sizeof rate, "-framerate %u/%u", period->denominator, period->numerator);
    snprintf(reader->probe.input, sizeof reader->probe.input,
             "-f v4l2 -input_format %s -video_size %ux%u %s", name, pixels->width, pixels->height,
             rate);
    reader->colour = colour_of(pixels);
    return KS_OK;
}
