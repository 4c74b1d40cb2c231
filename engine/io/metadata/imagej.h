/* ImageJ describes a stack in lines of key=value. What does not fit a line is in a list of items:
 * a header of a signature and pairs of a kind and a count, and then so many items of each kind. */
#ifndef KS_IO_METADATA_IMAGEJ_H
#define KS_IO_METADATA_IMAGEJ_H

#include "io/metadata/conventions.h"

enum {
    KS_IMAGEJ_SIGNATURE = 0x494a494a,  /* "IJIJ" */
    KS_IMAGEJ_INFO = 0x696e666f,       /* "info" */
    KS_IMAGEJ_LABELS = 0x6c61626c,     /* "labl" */
    KS_IMAGEJ_RANGES = 0x72616e67,     /* "rang" */
    KS_IMAGEJ_LUTS = 0x6c757473,       /* "luts" */
    KS_IMAGEJ_PROPERTIES = 0x70726f70, /* "prop" */
    KS_IMAGEJ_ROI = 0x726f6920,        /* "roi " */
    KS_IMAGEJ_OVERLAY = 0x6f766572,    /* "over" */
};

/* The items of one kind that are yet to be taken. */
typedef struct ks_imagej_items {
    int count;
    bool big_endian;
    const uint32_t *sizes;
    const uint8_t *bytes;
} ks_imagej_items;

ks_imagej_items ks_imagej_find(const ks_tags *tags, uint32_t kind);
ks_blob ks_imagej_take(ks_imagej_items *items);
const char *ks_imagej_take_text(ks_arena *arena, ks_imagej_items *items);

/* What follows "key=" in the description, or NULL. */
const char *ks_imagej_value(const ks_tags *tags, const char *key);

/* ImageJ holds int16 as uint16, and its ranges and calibrations are of that. */
static inline double ks_imagej_bias(ks_type type)
{
    return type == KS_I16 ? 32768 : 0;
}

#endif
