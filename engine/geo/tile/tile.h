/* The steps that turn one tile into ground points. tile.c has their order. */
#ifndef KS_GEO_TILE_TILE_H
#define KS_GEO_TILE_TILE_H

#include "geo/mesh.h"
#include "geo/store.h"

/* Pixels in the tile's frame: (x, y) lies at corner + step (x, y). */
typedef struct ks_window {
    ks_point corner;
    int width, height, step;
} ks_window;

typedef struct ks_tile_work {
    ks_context *context;
    ks_dem_job *job;
    const ks_dem_tile *tile;
    ks_parallax parallax;
    ks_frame frame; /* at the tile's centre, with its own epipolar direction */
    ks_point reach; /* from there to the sides of the imaged part */
    bool lost;      /* a step found nothing to match, and the others are skipped */

    /* The survey finds a smooth surface near the ground, and how far the ground departs from it. */
    ks_window survey_window;
    ks_image survey; /* heights, NaN where unknown */
    ks_mesh guide;   /* over the same window */
    int min_disparity, max_disparity;
    double pointing_error;

    /* The second image is laid onto the first through the guide, so a slope looks alike in both. */
    ks_window window;
    ks_box core;       /* the window without its margins */
    ks_mesh in_second; /* where the window's pixels were taken from */
    ks_image images[2];
    ks_image rough, disparity, correlation;

    ks_ground_point *points;
    size_t point_count;
    ks_point cells_per_pixel; /* the spacing of the points along the grid's x and y */
    double points_per_cell;
} ks_tile_work;

/* Matches a tile and stores the result. */
ks_status ks_match_tile(ks_context *context, ks_dem_job *job, int tile);

/* rectify.c */

static inline ks_point ks_window_pixel(const ks_tile_work *work, ks_window window, double x,
                                       double y)
{
    return ks_from_frame(&work->frame, window.corner.x + x * window.step,
                         window.corner.y + y * window.step);
}

/* Where the second image shows a pixel of the window that lies at this height. */
ks_point ks_window_transfer(const ks_tile_work *work, ks_window window, double x, double y,
                            double height);

/* Each creates `image`, or reuses it. `positions` has two channels and covers the window. */
ks_status ks_rectify_first(const ks_tile_work *work, ks_window window, ks_image *image);
ks_status ks_rectify_second(const ks_tile_work *work, ks_window window, const ks_mesh *positions,
                            ks_image *image);

/* survey.c: sets the survey, and the pointing error to a few pixels. */
ks_status ks_survey_tile(ks_tile_work *work);

/* Where a pixel of `window` lies in the survey. */
static inline ks_point ks_in_survey(const ks_tile_work *work, double x, double y)
{
    const ks_point corner = ks_difference(work->window.corner, work->survey_window.corner);
    const double step = work->survey_window.step;
    return (ks_point){(corner.x + x) / step, (corner.y + y) / step};
}

/* guide.c: sets the guide and the disparities. */
ks_status ks_fit_guide(ks_tile_work *work);

/* The guide's height at a pixel of `window`. */
double ks_guide_height(const ks_tile_work *work, double x, double y);

/* pointing.c: adds what the rectified images still show to the pointing error. */
ks_status ks_measure_pointing(ks_tile_work *work);

/* outliers.c: makes doubtful disparities NaN. */
ks_status ks_remove_outliers(ks_tile_work *work);

/* triangulate.c */
ks_status ks_triangulate(ks_tile_work *work);

/* gather.c: spreads the points over cells. The caller frees those with ks_free(). */
ks_status ks_gather_points(const ks_tile_work *work, ks_tile_record *record, ks_cell_sums **cells);

#endif
