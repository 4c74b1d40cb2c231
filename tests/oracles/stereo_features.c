#include "tests/oracles/stereo.h"

static double usable_grey(const ks_image *image, int x, int y)
{
    const double grey = is_inside(image, x, y) ? grey_sample(image, x, y) : NAN;
    return fabs(grey) < KS_LARGEST_GREY ? grey : NAN;
}

void oracle_grey(const ks_image *image, int factor, bool whole, const ks_image *grey)
{
    EACH_PIXEL (grey, x, y) {
        double sum = 0;
        double count = 0;
        for (int i = 0; i < factor * factor; i++) {
            const double value =
                usable_grey(image, x * factor + i % factor, y * factor + i / factor);
            sum += isnan(value) ? 0 : value;
            count += !isnan(value);
        }
        set_sample(grey, x, y, 0, whole ? floor(sum / count + 0.5) : sum / count);
    }
}

void oracle_patch(const ks_image *grey, const ks_image *patched)
{
    const int side = 2 * KS_PATCH_RADIUS + 1;
    EACH_PIXEL (grey, x, y) {
        double sum = 0;
        double count = 0;
        for (int i = 0; i < side * side; i++) {
            const double value =
                level_at(grey, x + i % side - KS_PATCH_RADIUS, y + i / side - KS_PATCH_RADIUS);
            sum += isnan(value) ? 0 : value;
            count += !isnan(value);
        }
        set_sample(patched, x, y, 0,
                   isnan(level_at(grey, x, y)) ? sum / count : level_at(grey, x, y));
    }
}

double oracle_gain(const ks_image *image)
{
    const int run = ks_min(KS_GAIN_RUN, image->shape.width);
    double logs = 0;
    double count = 0;
    for (int i = 0; i < KS_GAIN_ROWS; i++) {
        const int y = (int)((i + 0.5) * image->shape.height / KS_GAIN_ROWS);
        const int left =
            (image->shape.width - run) * (i * KS_GAIN_STAGGER % KS_GAIN_ROWS) / (KS_GAIN_ROWS - 1);
        for (int x = left; x + 1 < left + run; x++) {
            const double step = fabs(usable_grey(image, x + 1, y) - usable_grey(image, x, y));
            logs += step > 0 ? log(step) : 0;
            count += step > 0;
        }
    }
    return count > 0 ? exp(-logs / count) : 0;
}

void oracle_census(const ks_image *grey, double gain, int radius, const ks_image *signatures)
{
    EACH_PIXEL (grey, x, y) {
        const double gradient =
            KS_GRADIENT_SCALE * gain * (level_at(grey, x + 1, y) - level_at(grey, x - 1, y));
        uint32_t words[KS_MAX_CHANNELS] = {(uint32_t)(128 + rint(fmin(fmax(gradient, -127), 127)))};
        bool flat = true;
        int bit = 8;
        for (int j = -radius; j <= radius; j++) {
            for (int i = -radius; i <= radius; i++) {
                const double difference = level_at(grey, x + i, y + j) - level_at(grey, x, y);
                if (difference < 0)
                    words[bit / 32] |= 1u << bit % 32;
                flat &= i * i + j * j == 2 * radius * radius ? difference == 0 : difference >= 0;
                bit += i != 0 || j != 0;
            }
        }
        for (int word = 0; word < signatures->shape.channels; word++)
            set_sample(signatures, x, y, word, flat ? 0 : words[word]);
    }
}

void oracle_guide(const ks_image *image, double gain, int factor, const ks_image *guide)
{
    const int height = ks_divide_up(image->shape.height, factor);
    EACH_PIXEL (guide, x, y) {
        double sum = 0;
        for (int i = 0; i < factor * factor; i++) {
            const int u = ks_min(x * factor + i % factor, image->shape.width - 1);
            const int v = ks_min(y % height * factor + i / factor, image->shape.height - 1);
            const double grey = usable_grey(image, u, v);
            sum += isnan(grey) || guide->shape.height == height ? grey
                                                                : sample(image, u, v, y / height);
        }
        set_sample(guide, x, y, 0, gain * sum / (factor * factor));
    }
}

double guide_difference(const ks_image *guide, int height, int x, int y, int u, int v)
{
    double largest = 0;
    for (int top = 0; top < guide->shape.height && !isnan(largest); top += height) {
        const double apart = fabs(level_at(guide, x, top + y) -
                                  level_at(guide, u, top + ks_clamp(v, 0, height - 1)));
        largest = apart <= largest ? largest : apart;
    }
    return largest;
}

void oracle_penalties(const ks_image *guide, const ks_penalties *params, const ks_image *penalties)
{
    EACH_PIXEL (penalties, x, y) {
        for (int above = 0; above < 2; above++) {
            const double step =
                guide_difference(guide, penalties->shape.height, x, y, x - !above, y - above);
            const double softened = params->jumps[above] / (1 + step / params->edge);
            set_sample(penalties, x, y, above, floor(fmax(softened + 0x1p-10, params->step)));
        }
    }
}
