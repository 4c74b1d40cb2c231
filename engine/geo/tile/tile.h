/* The steps that turn one tile into ground points. tile.c has their order. */
#ifndef KS_GEO_TILE_TILE_H
#define KS_GEO_TILE_TILE_H

#include "geo/mesh.h"
#include "geo/store.h"

enum {
    KS_PATTERN_PATCH = 96,
    KS_LANES = 32, /* a range of disparities costs the same up to the next multiple of this */
};

/* Pixels in the tile's frame: (x, y) lies at corner + step (x, y). */
typedef struct ks_window {
    ks_point corner;
    int width, height, step;
} ks_window;

/* The second image is laid onto the first through the guide, so a slope looks alike in both. */
typedef struct ks_rectified {
    ks_window window;
    ks_box core;       /* the window without its margins */
    ks_mesh in_second; /* where the window's pixels were taken from */
    ks_image images[2];
} ks_rectified;

/* Where the ground repeats, in patches of the tile without its margins. */
typedef struct ks_pattern {
    ks_box patches;
    bool *repeats;
    double share;  /* of the patches */
    double period; /* the longest, in pixels; 0 if there is none */
} ks_pattern;

typedef struct ks_tile_work {
    ks_context *context;
    ks_dem_job *job;
    const ks_dem_tile *tile;
    ks_device device;
    ks_parallax parallax;
    ks_frame frame; /* at the tile's centre, with its own epipolar direction */
    ks_point reach; /* from there to the sides of the imaged part */
    bool lost;      /* a step found nothing to match, and the others are skipped */
    ks_pattern pattern;

    /* The survey finds a smooth surface near the ground, and how far the ground departs from it. */
    ks_window survey_window;
    ks_image survey; /* heights, NaN where unknown */
    ks_mesh guide;   /* over the same window */
    int min_disparity, max_disparity;
    int tower_disparity; /* at least the greatest of those */
    double pointing_error;

    ks_rectified rectified;
    ks_image disparity, correlation, confidence;

    ks_ground_point *points;
    size_t point_count;
    ks_point cells_per_pixel; /* the spacing of the points along the grid's x and y */
    double points_per_cell;
} ks_tile_work;

/* Matches a tile and stores the result. */
ks_status ks_match_tile(ks_context *context, ks_dem_job *job, int tile);

/* The steps up to the disparities, and the end of what they made, even if they failed. */
ks_status ks_measure_tile(ks_tile_work *work);
void ks_release_tile(ks_tile_work *work);

/* rectify.c */

/* The tile at every `step`th pixel, with room for the partners up to `max_disparity`. `result` is
 * zeroed, or from an earlier call. */
ks_status ks_rectify(const ks_tile_work *work, int step, int max_disparity, ks_rectified *result);
void ks_release_rectified(ks_rectified *rectified);
ks_status ks_rectify_pair(ks_tile_work *work);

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

/* Where a pixel of a window lies in the survey. */
static inline ks_point ks_in_survey(const ks_tile_work *work, ks_window window, double x, double y)
{
    const ks_point corner = ks_difference(window.corner, work->survey_window.corner);
    const double step = work->survey_window.step;
    return (ks_point){(corner.x + x * window.step) / step, (corner.y + y * window.step) / step};
}

/* guide.c: sets the guide and the disparities. */
ks_status ks_fit_guide(ks_tile_work *work);

/* The guide's height at a pixel of a window. */
double ks_guide_height(const ks_tile_work *work, ks_window window, double x, double y);

/* pointing.c: these add what the rectified images still show to the pointing error. */
ks_status ks_look_past_pattern(ks_tile_work *work);
ks_status ks_measure_pointing(ks_tile_work *work);

/* towers.c: raises the tower disparity. */
ks_status ks_find_towers(ks_tile_work *work);

/* match.c */

/* Sets the disparity, the correlation and the confidence. */
ks_status ks_match_window(ks_tile_work *work);
ks_status ks_remove_speckles(ks_tile_work *work);

/* Where the second image shows a pixel of the first; NaN if the tile has not measured that. */
ks_point ks_tile_match(const ks_tile_work *work, ks_point pixel);

/* outliers.c and repeats.c: these make doubtful disparities NaN. */
ks_status ks_remove_outliers(ks_tile_work *work);
ks_status ks_check_repeats(ks_tile_work *work);
void ks_keep_disparities(const ks_tile_work *work, ks_box pixels, ks_span kept);

/* pattern.c */
ks_status ks_find_ground_period(ks_tile_work *work);

/* Whether the survey and the pointing error have to look past a pattern. */
static inline bool ks_is_patterned(const ks_tile_work *work)
{
    return work->pattern.share >= 0.25;
}

/* Whether the search is to be one period long. */
static inline bool ks_is_all_pattern(const ks_tile_work *work)
{
    return work->pattern.share >= 0.75;
}

/* blur.c: these remove a pattern, and keep every `step`th pixel. The results are created if need
 * be, and are NaN near whatever is missing. */
ks_status ks_blur(ks_context *context, const ks_image *image, double period, int step,
                  ks_image *blurred);
ks_status ks_blur_pair(const ks_tile_work *work, ks_image blurred[2], int *step);

/* triangulate.c */
ks_status ks_triangulate(ks_tile_work *work);

/* gather.c: spreads the points over cells. The caller frees those with ks_free(). */
ks_status ks_gather_points(const ks_tile_work *work, ks_tile_record *record, ks_cell_sums **cells);

#endif
