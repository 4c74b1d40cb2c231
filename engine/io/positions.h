/* Files of tile positions. Either format is parsed into a table with a row for each tile. */
#ifndef KS_IO_POSITIONS_H
#define KS_IO_POSITIONS_H

#include "io/csv.h"
#include "io/files.h"

#include <kasane/stitch.h>

typedef struct ks_position_table {
    ks_csv csv;
    int name, place[2];       /* the columns; -1 if there are no names */
    int series, ok, angle, z; /* the columns, or -1 */
    const char *unit;         /* of length, if the file names one that is not the pixel */
} ks_position_table;

bool ks_is_tile_configuration(const char *text);
ks_status ks_parse_tile_configuration(ks_position_table *table, char *text);
ks_status ks_parse_position_csv(ks_position_table *table, const char *text);

#endif
