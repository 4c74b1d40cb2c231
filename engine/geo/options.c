/* The options of an elevation model. */
#include <kasane/dem.h>

#include <float.h>

#define FIELD(name) offsetof(ks_dem_options, name)

static const ks_option rows[] = {
    {"resolution", KS_OPTION_REAL, FIELD(resolution), 0.01, 10000, .automatic = true,
     .help = "the side of a cell in metres; auto is about a pixel of the coarser image"},
    {"heights", KS_OPTION_CHOICE, FIELD(heights), KS_CHOICES("ellipsoid", "egm96"),
     .help = "heights above the WGS 84 ellipsoid, or above the EGM96 geoid (sea level)"},
    {"crs", KS_OPTION_TEXT, FIELD(crs), KS_CHOICES("EPSG:CODE"),
     .help = "the coordinate system, in any form that GDAL takes; by default the local UTM zone"},
    {"region", KS_OPTION_TEXT, FIELD(region), KS_CHOICES("WEST,SOUTH,EAST,NORTH"),
     .help = "make only this region, in degrees or in the units of the coordinate system"},
    {"confidence", KS_OPTION_FLAG, FIELD(confidence),
     .help = "add a band that rates each height from 0 to 1"},
    {"fill", KS_OPTION_FLAG, FIELD(fill), .help = "fill holes, and add a band that marks them"},
    {"largest-hole", KS_OPTION_INTEGER, FIELD(largest_hole), 1, 512, .initial = 64,
     .help = "the widest hole that is filled, in cells"},
    {"preview-out", KS_OPTION_TEXT, FIELD(preview_out), .help = "write a hill-shaded picture"},
    {"ortho-out", KS_OPTION_TEXT, FIELD(ortho_out),
     .help = "write an orthoimage as a GeoTIFF, from the first of two images or the most nearly "
             "vertical of more"},
    {"cloud-out", KS_OPTION_TEXT, FIELD(cloud_out),
     .help = "write the measured points as a PLY file"},
    {"align-to", KS_OPTION_TEXT, FIELD(align_to), KS_CHOICES("DEM"),
     .help = "a reference elevation model; the result is shifted in x, y and z to fit it on stable "
             "ground"},
    {"rpc-out", KS_OPTION_TEXT, FIELD(rpc_out), KS_CHOICES("FOLDER"),
     .help = "write each image's corrected camera model into this folder, as NAME_RPC.TXT"},
    {"method", KS_OPTION_CHOICE, FIELD(method), KS_STEREO_METHODS,
     .help = "how tiles are matched, as in stereo"},
    {"cost", KS_OPTION_CHOICE, FIELD(cost), KS_STEREO_COSTS,
     .help = "what the matching compares, as in stereo"},
    {"shader", KS_OPTION_CHOICE, FIELD(shader), KS_STEREO_SHADERS,
     .help = "the shader variant for block matching on OpenGL, as in stereo"},
    {"min-height", KS_OPTION_REAL, FIELD(min_height), -20000, 30000, .automatic = true,
     .help = "the lowest height to search, in metres above the ellipsoid"},
    {"max-height", KS_OPTION_REAL, FIELD(max_height), -20000, 30000, .automatic = true,
     .help = "the highest height to search, in metres above the ellipsoid"},
    {"max-pointing-error", KS_OPTION_INTEGER, FIELD(max_pointing_error), 1, 500, .initial = 24,
     .help = "by how many pixels the camera models may disagree across the epipolar line"},
    {"band", KS_OPTION_INTEGER, FIELD(band), 1, 65535, .automatic = true,
     .help = "match this band alone; auto takes the mean of all"},
    {"nodata", KS_OPTION_REAL, FIELD(nodata), -FLT_MAX, FLT_MAX, .automatic = true,
     .help = "a value that means no data, beside what the files declare"},
    {"tile-size", KS_OPTION_INTEGER, FIELD(tile_size), 128, 2048, .automatic = true,
     .help = "the side of a tile, in pixels of the first image; auto is 512, or less if "
             "--max-memory needs it"},
    {"work-folder", KS_OPTION_TEXT, FIELD(work_folder), KS_CHOICES("FOLDER"),
     .help = "the folder for finished tiles, from which a run resumes; by default the output's "
             "name with .parts added"},
};

const ks_option_table ks_dem_option_table = KS_OPTION_TABLE(ks_dem_options, rows);

ks_dem_options ks_dem_defaults(void)
{
    ks_dem_options options;
    ks_options_reset(&ks_dem_option_table, &options);
    return options;
}
