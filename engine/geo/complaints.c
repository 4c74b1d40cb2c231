#include "geo/complaints.h"

#include <cpl_error.h>

#include <stdio.h>

static void keep_first(CPLErr level, CPLErrorNum number, const char *message)
{
    (void)number;
    ks_complaints *complaints = CPLGetErrorHandlerUserData();
    if (level >= CE_Failure && !*complaints->first)
        snprintf(complaints->first, sizeof complaints->first, "%s", message);
}

void ks_complaints_begin(ks_complaints *complaints)
{
    *complaints->first = '\0';
    CPLPushErrorHandlerEx(keep_first, complaints);
}

void ks_complaints_end(void)
{
    CPLPopErrorHandler();
}

ks_status ks_complaints_report(ks_context *context, ks_complaints *complaints, bool succeeded,
                               const char *verb, const char *path)
{
    ks_complaints_end();
    if (succeeded && !*complaints->first)
        return KS_OK;
    return ks_fail(context, KS_ERROR_IO, "cannot %s %s: %s", verb, path,
                   *complaints->first ? complaints->first : "GDAL gives no reason");
}
