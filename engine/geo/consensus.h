/* One height from several that may lie on different surfaces, such as a roof and the street. */
#ifndef KS_GEO_CONSENSUS_H
#define KS_GEO_CONSENSUS_H

#include <math.h>

typedef struct ks_vote {
    float height, weight;
} ks_vote;

/* The vote that has the most weight within `tolerance` of it. There is at least one. */
static inline float ks_best_supported(const ks_vote votes[], int count, float tolerance)
{
    float best = votes->height;
    float most = 0;
    for (int i = 0; i < count; i++) {
        float support = 0;
        for (int j = 0; j < count; j++)
            support += fabsf(votes[j].height - votes[i].height) <= tolerance ? votes[j].weight : 0;
        best = support > most ? votes[i].height : best;
        most = support > most ? support : most;
    }
    return best;
}

/* The weighted mean of the votes within `tolerance` of a height, of which there is at least one. */
static inline float ks_mean_near(const ks_vote votes[], int count, float height, float tolerance)
{
    float sum = 0;
    float weights = 0;
    for (int i = 0; i < count; i++) {
        const float weight = fabsf(votes[i].height - height) <= tolerance ? votes[i].weight : 0;
        sum += weight > 0 ? weight * (votes[i].height - height) : 0;
        weights += weight;
    }
    return height + sum / weights;
}

#endif
