// For the forms that draw: one output of a CDF filter, from the window of inputs centred on it.
// Coefficients count as interleaved: low, high, low ...

#define TAPS (2 * REACH + 1)

Sample window[TAPS]; // not an argument, which NVIDIA's compiler would pass in memory

// Mesa warns unless the text writes a global before it reads it.
void set_tap(int t, Sample value)
{
    window[t] = value;
}

// Which filter an output takes.
#define EVEN 0
#define ODD 1
#define LEFTOVER 2

#if INTEGER

// The input at an offset from the centre. The clamp only keeps the unchosen filters compilable.
#define at(offset) window[clamp(REACH + (offset), 0, TAPS - 1)]

Sample filter_window(int choice)
{
    if (choice == LEFTOVER)
        return at(0);
#if INVERSE
    if (choice == EVEN)
        return at(0) - update(at(-1), at(1));
    return at(0) + prediction(at(-1) - update(at(-2), at(0)), at(1) - update(at(0), at(2)));
#else
    if (choice == ODD)
        return at(0) - prediction(at(-1), at(1));
    return at(0) + update(at(-1) - prediction(at(-2), at(0)), at(1) - prediction(at(0), at(2)));
#endif
}

#else

#define MOST_REACH 4
uniform float weights[3 * (MOST_REACH + 1)]; // for each choice, from the centre outwards

Sample filter_window(int choice)
{
    int centre = choice * (MOST_REACH + 1);
    Sample sum = weights[centre] * window[REACH];
    for (int t = 1; t <= REACH; t++)
        sum += weights[centre + t] * (window[REACH - t] + window[REACH + t]);
    return sum;
}

#endif
