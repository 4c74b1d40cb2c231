/* GDAL is loaded when it is first needed, and not linked. Loading it takes longer than most
 * commands do, and its C functions are the same in every version from 3.4 on, though its file's
 * name is not. The build makes each name in functions.txt stand for a pointer that this fills in.
 */
#ifndef KS_GEO_GDAL_LOAD_H
#define KS_GEO_GDAL_LOAD_H

/* NULL once it is loaded, and else the reason. Without a path, this takes the file that
 * KASANE_GDAL_LIBRARY names, or the system's. Any thread may call it. */
const char *ks_load_gdal(const char *path);

#endif
