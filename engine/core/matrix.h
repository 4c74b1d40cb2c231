/* The small systems of least squares. */
#ifndef KS_CORE_MATRIX_H
#define KS_CORE_MATRIX_H

enum {
    KS_MATRIX_SIDE = 8
};

/* Inverts the leading square of a positive definite matrix in place, by Gauss-Jordan. It needs no
 * pivoting. */
static inline void ks_invert(double matrix[][KS_MATRIX_SIDE], int size)
{
    for (int pivot = 0; pivot < size; pivot++) {
        const double inverse = 1 / matrix[pivot][pivot];
        matrix[pivot][pivot] = 1;
        for (int j = 0; j < size; j++)
            matrix[pivot][j] *= inverse;
        for (int i = 0; i < size; i++) {
            if (i == pivot)
                continue;
            const double factor = matrix[i][pivot];
            matrix[i][pivot] = 0;
            for (int j = 0; j < size; j++)
                matrix[i][j] -= factor * matrix[pivot][j];
        }
    }
}

#endif
