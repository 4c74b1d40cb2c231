/* In place of gdal.c, in a build without GDAL. */
#include "ops/register/ground/projection.h"

ks_status ks_projection_open(const ks_stack *const files[2], ks_projection **projection)
{
    *projection = NULL;
    return ks_projection_lacks_gdal(files[0]->context, "this build is without it");
}

void ks_projection_close(ks_projection *projection)
{
    (void)projection;
}

ks_xy ks_projection_apply(const ks_projection *projection, int from, ks_xy at)
{
    (void)projection;
    (void)from;
    return at;
}
