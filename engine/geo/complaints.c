#include "geo/complaints.h"

#include <cpl_conv.h>
#include <cpl_error.h>

#include <pthread.h>
#include <stdio.h>

static bool is_forked;

static void note_fork(void)
{
    is_forked = true;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

int ks_gdal_threads(int wanted)
{
    return is_forked ? 1 : ks_team(wanted);
}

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
    if (is_forked) /* whatever the environment asks of its readers */
        CPLSetThreadLocalConfigOption("GDAL_NUM_THREADS", "1");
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
