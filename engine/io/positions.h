/* Files of tile positions, and the CSV that they and drift tracks are written in. */
#ifndef KS_IO_POSITIONS_H
#define KS_IO_POSITIONS_H

#include "io/files.h"

#include <kasane/stitch.h>

typedef struct ks_position {
    const char *name; /* as written; NULL if the file has no names */
    const char *texts[2];
    double place[2];
    int line;
} ks_position;

typedef struct ks_position_list {
    ks_context *context;
    const char *path;
    char *text; /* of the file; the entries point into it */
    ks_position *entries;
    int count;
    char separator;   /* of the fields that hold the numbers */
    const char *unit; /* of length, if the file names one that is not the pixel */
} ks_position_list;

/* Each fills in the entries, but for their places. */
bool ks_is_tile_configuration(const char *text);
ks_status ks_parse_tile_configuration(ks_position_list *list, char *text);
ks_status ks_parse_position_table(ks_position_list *list, char *text);

ks_status ks_add_position(ks_position_list *list, ks_position entry);
ks_status ks_position_fail(const ks_position_list *list, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

char *ks_trim(char *text);

/* Turns the entries' texts into places. */
ks_status ks_parse_places(ks_position_list *list);

/* A path as one field of CSV. If a spreadsheet would take it for a formula it starts with "./". */
void ks_write_path_field(FILE *stream, const char *path);

#endif
