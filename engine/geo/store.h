/* The work folder. A finished tile is one file, named after the job's fingerprint and the tile's
 * place: a ks_tile_record, its cells row by row, its points if a cloud was asked for, and a
 * checksum. The files last only until the model is written, and no other version reads them. */
#ifndef KS_GEO_STORE_H
#define KS_GEO_STORE_H

#include "geo/job.h"

#define KS_TILE_SUFFIX ".kasane-tile"
#define KS_CAMERAS_SUFFIX ".kasane-cameras"

/* Sums over the points near a cell. A cell that is fully covered has a weight of about 1. */
typedef struct ks_cell_sums {
    float weight, height, confidence;
} ks_cell_sums;

typedef struct ks_ground_point {
    ks_point cell;
    double height;
    float confidence, grey;
} ks_ground_point;

typedef struct ks_tile_record {
    ks_box cells;          /* empty if the tile did not match */
    double base_height;    /* the sums count heights from here, to keep their precision */
    double pointing_error; /* in pixels of the second image */
    int64_t stored_points;
} ks_tile_record;

/* The file appears whole or not at all. */
ks_status ks_store_write(ks_context *context, const ks_dem_job *job, int tile,
                         const ks_tile_record *record, const ks_cell_sums cells[],
                         const ks_ground_point points[]);

/* At its first cell; NULL if the tile is missing or damaged. Close it with fclose(). */
FILE *ks_store_open(const ks_dem_job *job, int tile, ks_tile_record *record);

/* Where a cell lies in the file. The points follow the last one. */
static inline off_t ks_store_offset(size_t cell)
{
    return (off_t)(sizeof(ks_tile_record) + cell * sizeof(ks_cell_sums));
}

ks_status ks_store_fail_to_read(const ks_dem_job *job, int tile);

/* One for each view. Reading fails if they are missing or damaged. */
ks_status ks_store_write_corrections(const ks_dem_job *job, const ks_point corrections[]);
bool ks_store_read_corrections(const ks_dem_job *job, ks_point corrections[]);

/* lease.c */

/* Creates the folder, and keeps other runs from removing the job's tiles. */
ks_status ks_store_enter(ks_dem_job *job);

/* The tiles go once some run has `finished` and the last has left. From an output's own folder,
 * those of abandoned runs go too. */
void ks_store_leave(ks_dem_job *job, bool finished);

#endif
