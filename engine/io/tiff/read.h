/* A TIFF being read. */
#ifndef KS_IO_TIFF_READ_H
#define KS_IO_TIFF_READ_H

#include "io/tiff/layout.h"

typedef struct ks_tiff_page {
    /* Offsets of directories. The last two are at the context's level of the pyramid. */
    uint64_t finest, image;
    uint64_t mask; /* 0 if it has none */
    int overviews, mask_overviews;
} ks_tiff_page;

typedef struct ks_tiff_reader {
    ks_tiff_file file;
    ks_tiff_page *pages;
    bool bare;        /* the first directory stands for every page */
    bool shows_luts;  /* a palette only says how to show the values, as in ImageJ's stacks */
    bool of_ome;      /* its series have nothing to do with each other */
    bool shows_white; /* the first page is min-is-white, and keeps its numbers */
    int current;
    ks_tiff_layout layout;
    ks_tiff_workers workers, mask_workers;
    ks_reader *mask_file; /* NAME.msk, or NULL */
} ks_tiff_reader;

/* Also finds the series that the context asks for, and how its pages are arranged. */
ks_status ks_tiff_read_tags(ks_reader *reader, ks_tags *tags);

#endif
