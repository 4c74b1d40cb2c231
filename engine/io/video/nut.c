#include "io/video/nut.h"

#include <stdio.h>
#include <string.h>

#define SIGNATURE "nut/multimedia container"
#define MAIN_HEADER "NM\x7A\x56\x1F\x5F\x04\xAD"
#define STREAM_HEADER "NS\x11\x40\x5B\xF2\xF9\xDB"
#define INFO "NI\xAB\x68\xB5\x96\xBA\x78"
#define SYNCPOINT "NK\xE4\xAD\xEE\xCA\x45\x69"
#define POLYNOMIAL 0x04C11DB7u

enum {
    VERSION = 3,
    STARTCODE_SIZE = 8,
    CHECKSUM_SIZE = 4,
    LOW_TIME_BITS = 7, /* of a short time, which we never write */
    /* A frame is a key frame, and states its time, its size and a checksum of these. */
    FRAME_FLAGS = 1 | 8 | 32 | 64,
    TEXT_VALUE = 2 /* the type -1, as a signed number is written */
};

static void put_bytes(ks_nut_bytes *out, const void *bytes, size_t size)
{
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

/* Seven bits a byte, the highest first. */
static void put_number(ks_nut_bytes *out, uint64_t value)
{
    for (int shift = 63; shift > 0; shift -= 7)
        if (value >> shift)
            out->bytes[out->size++] = (uint8_t)(0x80 | value >> shift);
    out->bytes[out->size++] = value & 0x7F;
}

static void put_string(ks_nut_bytes *out, const char *bytes, size_t size)
{
    put_number(out, size);
    put_bytes(out, bytes, size);
}

static void put_checked(ks_nut_bytes *out, const ks_nut_bytes *body)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < body->size; i++) {
        sum ^= (uint32_t)body->bytes[i] << 24;
        for (int bit = 0; bit < 8; bit++)
            sum = sum << 1 ^ (sum >> 31 ? POLYNOMIAL : 0);
    }
    put_bytes(out, body->bytes, body->size);
    put_bytes(out, (uint8_t[]){sum >> 24, sum >> 16, sum >> 8, sum}, CHECKSUM_SIZE);
}

static void put_packet(ks_nut_bytes *out, const char *startcode, const ks_nut_bytes *body)
{
    put_bytes(out, startcode, STARTCODE_SIZE);
    put_number(out, body->size + CHECKSUM_SIZE);
    put_checked(out, body);
}

static void put_main_header(ks_nut_bytes *out, ks_frame_rate ticks)
{
    ks_nut_bytes body = {0};
    put_number(&body, VERSION);
    put_number(&body, 1);          /* streams */
    put_number(&body, UINT16_MAX); /* bytes between syncpoints, unless one frame has more */
    put_number(&body, 1);          /* time bases */
    put_number(&body, ticks.seconds);
    put_number(&body, ticks.frames);
    /* All 255 frame codes are alike, but for a size to add, which is 0 in the first. */
    const int fields[] = {0 /* time */, 1 /* size factor */, 0 /* stream */,
                          0 /* size */, 0 /* reserved */,    255};
    put_number(&body, FRAME_FLAGS);
    put_number(&body, sizeof fields / sizeof *fields);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        put_number(&body, fields[i]);
    put_number(&body, 0); /* elided headers */
    put_packet(out, MAIN_HEADER, &body);
}

static void put_stream_header(ks_nut_bytes *out, const ks_nut_stream *stream)
{
    ks_nut_bytes body = {0};
    put_number(&body, 0); /* the stream */
    put_number(&body, 0); /* is video */
    put_string(&body, stream->layout, 4);
    put_number(&body, 0); /* its time base */
    put_number(&body, LOW_TIME_BITS);
    put_bytes(&body, (uint8_t[4]){0}, 4); /* no longest gap, delay, flags or codec data */
    put_number(&body, stream->width);
    put_number(&body, stream->height);
    put_bytes(&body, (uint8_t[3]){0}, 3); /* no pixel aspect or colour space */
    put_packet(out, STREAM_HEADER, &body);
}

static void put_rate(ks_nut_bytes *out, ks_frame_rate rate)
{
    char text[24];
    snprintf(text, sizeof text, "%d/%d", rate.frames, rate.seconds);
    ks_nut_bytes body = {0};
    put_number(&body, 1);                 /* of the first stream */
    put_bytes(&body, (uint8_t[3]){0}, 3); /* and no chapter, with no start and no length */
    put_number(&body, 1);                 /* items */
    put_string(&body, "r_frame_rate", strlen("r_frame_rate"));
    put_number(&body, TEXT_VALUE);
    put_string(&body, text, strlen(text));
    put_packet(out, INFO, &body);
}

ks_nut_bytes ks_nut_header(const ks_nut_stream *stream)
{
    ks_nut_bytes out = {0};
    put_bytes(&out, SIGNATURE, sizeof SIGNATURE);
    put_main_header(&out, stream->ticks);
    put_stream_header(&out, stream);
    put_rate(&out, stream->rate);
    return out;
}

ks_nut_bytes ks_nut_frame_header(int64_t tick, size_t size)
{
    ks_nut_bytes out = {0};
    ks_nut_bytes syncpoint = {0};
    put_number(&syncpoint, tick);
    put_number(&syncpoint, 0); /* decoding can start here */
    put_packet(&out, SYNCPOINT, &syncpoint);
    ks_nut_bytes frame = {0};
    put_number(&frame, 0); /* its code */
    put_number(&frame, tick + (1 << LOW_TIME_BITS));
    put_number(&frame, size);
    put_checked(&out, &frame);
    return out;
}
