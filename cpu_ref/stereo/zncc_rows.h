/* ZNCC for one type of sum. zncc.c includes this with SUM, SIGNED_SUM and TYPED(name) defined. */

typedef SUM TYPED(vector) __attribute__((vector_size(LANES32 * sizeof(SUM)), aligned(sizeof(SUM))));
typedef SIGNED_SUM TYPED(signed_vector) __attribute__((vector_size(LANES32 * sizeof(SUM))));
#define VECTOR TYPED(vector)
#define WIDEN(floats) (VECTOR) __builtin_convertvector(floats, TYPED(signed_vector))

/* Missing pixels count as 0: any window that holds one is unusable anyway. */
static inline SUM TYPED(level)(float grey)
{
    return (SUM)(SIGNED_SUM)(isnan(grey) ? 0 : grey);
}

/* Pixels last, last - 1 ... of a row, with its ends repeated. */
static void TYPED(stage_levels)(const ks_image *image, int y, int last, int length,
                                SUM *restrict staged)
{
    const float *row = ks_nearest_row(image, y);
    const ks_overlap seen = ks_backward_overlap(last, length, image->shape.width);
    for (int i = 0; i < seen.begin; i++)
        staged[i] = TYPED(level)(row[image->shape.width - 1]);
    for (int i = seen.begin; i < seen.end; i += LANES32) {
        const vf32 grey = ks_load_backwards(row, image->stride, 1, last - i).channels[0];
        *(VECTOR *)(staged + i) = WIDEN(vf32_select(vf32_is_finite(grey), grey, (vf32){0}));
    }
    for (int i = seen.end; i < length; i++)
        staged[i] = TYPED(level)(row[0]);
}

static void TYPED(stage_moments)(const ks_image *image, int y, int last, int length,
                                 SUM *restrict sums, float *restrict norms)
{
    const int channels = sizeof(SUM) == sizeof(double) ? 4 : 2;
    const float *row = ks_nearest_row(image, y);
    const bool inside = y >= 0 && y < image->shape.height;
    const ks_overlap seen =
        inside ? ks_backward_overlap(last, length, image->shape.width) : (ks_overlap){0};
    if (seen.end - seen.begin < length) {
        for (int i = 0; i < length; i++) {
            sums[i] = 0;
            norms[i] = NAN;
        }
    }
    for (int i = seen.begin; i < seen.end; i += LANES32) {
        const ks_pixels moments = ks_load_backwards(row, image->stride, channels, last - i);
        *(VECTOR *)(sums + i) =
            WIDEN(moments.channels[0]) + (channels > 2 ? WIDEN(moments.channels[2]) : (VECTOR){0});
        vf32_store_part(norms + i, moments.channels[1], seen.end - i);
    }
}

/* columns(x, d) += I(x) J(x - d) in the entering row, less the same in the leaving row. */
KS_INLINE void TYPED(update_columns)(const ks_cost_rows *rows, const workspace *space, int entering,
                                     int leaving, bool sliding)
{
    const int span = rows->width + 2 * rows->params->radius;
    const int last = rows->x + rows->width + rows->params->radius - 1;
    const int lanes = space->lanes;
    SUM *staged[STAGED_ROWS];
    for (int i = 0; i < (sliding ? 4 : 2); i++) {
        const bool right = i % 2;
        staged[i] = space->staged[i];
        TYPED(stage_levels)
        (&rows->inputs[right ? KS_RIGHT_FEATURES : KS_LEFT_FEATURES],
         (i < 2 ? entering : leaving) + (right ? rows->vertical : 0),
         last - (right ? rows->first : 0), span + (right ? lanes : 0), staged[i]);
    }
    SUM *columns = space->columns;
    for (int back = span - 1; back >= 0; back--, columns += lanes) {
        const SUM own = staged[0][back];
        const SUM old = sliding ? staged[2][back] : 0;
        for (int i = 0; i < lanes; i += LANES32) {
            VECTOR change = own * *(const VECTOR *)(staged[1] + back + i);
            if (sliding)
                change -= old * *(const VECTOR *)(staged[3] + back + i);
            *(VECTOR *)(columns + i) += change;
        }
    }
}

static void TYPED(correlate)(const ks_cost_rows *rows, const workspace *space, int y,
                             uint8_t *costs)
{
    const ks_cost_params *params = rows->params;
    const int width = rows->width;
    const int last = rows->x + width - 1;
    const ptrdiff_t lanes = space->lanes;
    SUM *own_sums = space->staged[0];
    SUM *partner_sums = space->staged[1];
    float *own_norms = space->staged[2];
    float *partner_norms = space->staged[3];
    TYPED(stage_moments)(&rows->inputs[KS_LEFT_MOMENTS], y, last, width, own_sums, own_norms);
    TYPED(stage_moments)
    (&rows->inputs[KS_RIGHT_MOMENTS], y + rows->vertical, last - rows->first, width + space->lanes,
     partner_sums, partner_norms);

    const int window = 2 * params->radius + 1;
    const SUM area = (SUM)(window * window);
    const size_t pitch = ks_cost_pitch(rows->count);
    const cost_scale scale = scale_of(params);
    const bool direct = rows->direct;
    for (int i = 0; i < lanes; i += LANES32) {
        const SUM *columns = (const SUM *)space->columns + i;
        uint8_t *cost = costs + i;
        VECTOR sum = {0};
        for (int back = width - 1; back >= 0; back--, columns += lanes, cost += pitch) {
            if (back == width - 1 || direct) {
                sum = (VECTOR){0};
                for (int k = 0; k < window - 1; k++)
                    sum += *(const VECTOR *)(columns + k * lanes);
            }
            sum += *(const VECTOR *)(columns + (window - 1) * lanes);
            const VECTOR covariance =
                area * sum - own_sums[back] * *(const VECTOR *)(partner_sums + back + i);
            sum -= *(const VECTOR *)columns;
            const vf32 norms = own_norms[back] * vf32_load(partner_norms + back + i);
            const vf32 correlation =
                __builtin_convertvector((TYPED(signed_vector))covariance, vf32) * norms;
            vi32_store_bytes(cost, cost_of(correlation, &scale));
        }
    }
}

static void TYPED(zncc_row)(const ks_cost_rows *rows, int y, int step, uint8_t *costs)
{
    const workspace space = lay_out(rows);
    const int radius = rows->params->radius;
    if (step) {
        TYPED(update_columns)(rows, &space, y + step * radius, y - step * (radius + 1), true);
    } else {
        memset(space.columns, 0, space.column_bytes);
        for (int j = -radius; j <= radius; j++)
            TYPED(update_columns)(rows, &space, y + j, 0, false);
    }
    TYPED(correlate)(rows, &space, y, costs);
}

#undef VECTOR
#undef WIDEN
#undef SUM
#undef SIGNED_SUM
#undef TYPED
