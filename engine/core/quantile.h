/* Quantiles. Each function sorts its values, of which none may be NaN. */
#ifndef KS_CORE_QUANTILE_H
#define KS_CORE_QUANTILE_H

/* The value that has this share of them below it, which is under 1; 0 if there are none. */
float ks_quantile(float values[], int count, double share);
double ks_quantile_of_doubles(double values[], int count, double share);

/* Midway between the middle two; NaN if there are none. */
float ks_median(float values[], int count);

#endif
