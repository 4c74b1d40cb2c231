#include "io/video/timeline.h"

#include <math.h>
#include <pthread.h>

#define MIN_STEP 0.001 /* seconds: Matroska tells no closer times apart */
#define RESTART 0.5    /* a clock that goes back by more has started again */

struct ks_timeline {
    ks_context *context;
    double period;
    int expected;
    double shift; /* that makes up for restarts */

    pthread_mutex_t lock; /* for the rest */
    double *times;
    int count;
    bool ended;
};

ks_timeline *ks_timeline_create(ks_context *context, double period, int expected)
{
    ks_timeline *timeline = ks_alloc(context, 1, sizeof *timeline);
    if (timeline)
        *timeline = (ks_timeline){context, period, expected, .lock = PTHREAD_MUTEX_INITIALIZER};
    return timeline;
}

void ks_timeline_destroy(ks_timeline *timeline)
{
    if (timeline)
        ks_free(timeline->times);
    ks_free(timeline);
}

static double mend(ks_timeline *timeline, double seconds)
{
    if (timeline->count == 0)
        return isnan(seconds) ? 0 : seconds;
    const double before = timeline->times[timeline->count - 1];
    if (isnan(seconds))
        return before + timeline->period;
    if (seconds + timeline->shift < before - RESTART)
        timeline->shift = before + timeline->period - seconds;
    seconds += timeline->shift;
    return seconds > before ? seconds : before + fmin(MIN_STEP, timeline->period);
}

ks_status ks_timeline_add(ks_timeline *timeline, int index, double seconds)
{
    if (index < timeline->count)
        return KS_OK;
    seconds = mend(timeline, seconds);
    pthread_mutex_lock(&timeline->lock);
    double *times = ks_grow(timeline->context, timeline->times, timeline->count + 1, sizeof *times);
    if (times) {
        timeline->times = times;
        times[timeline->count++] = seconds;
    }
    pthread_mutex_unlock(&timeline->lock);
    return times ? KS_OK : KS_ERROR_MEMORY;
}

void ks_timeline_end(ks_timeline *timeline)
{
    pthread_mutex_lock(&timeline->lock);
    timeline->ended = true;
    pthread_mutex_unlock(&timeline->lock);
}

double ks_timeline_at(ks_timeline *timeline, int index)
{
    pthread_mutex_lock(&timeline->lock);
    const double seconds = index >= 0 && index < timeline->count ? timeline->times[index] : NAN;
    pthread_mutex_unlock(&timeline->lock);
    return seconds;
}

/* A caller who takes exactly as many frames as are expected never lets the decoder see the end. */
bool ks_timeline_ends_by(ks_timeline *timeline, double seconds)
{
    pthread_mutex_lock(&timeline->lock);
    const int count = timeline->count;
    const bool ends = count > 0 && (timeline->ended || count == timeline->expected) &&
                      timeline->times[count - 1] <= seconds;
    pthread_mutex_unlock(&timeline->lock);
    return ends;
}
