// total = the total so far + weight * the sum of up to four spins, each read from its origin.
INPUT(spin0);
#ifdef spin1_BOUND
INPUT(spin1);
#endif
#ifdef spin2_BOUND
INPUT(spin2);
#endif
#ifdef spin3_BOUND
INPUT(spin3);
#endif
#ifdef earlier_BOUND
INPUT(earlier);
#endif
OUTPUT(total);

uniform float weight;
uniform ivec2 origins[4];

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(total)))
        return;
    vec4 sum = fetch(spin0, origins[0] + pixel);
#ifdef spin1_BOUND
    sum += fetch(spin1, origins[1] + pixel);
#endif
#ifdef spin2_BOUND
    sum += fetch(spin2, origins[2] + pixel);
#endif
#ifdef spin3_BOUND
    sum += fetch(spin3, origins[3] + pixel);
#endif
    sum *= weight;
#ifdef earlier_BOUND
    sum += fetch(earlier, pixel);
#endif
    store(total, pixel, sum);
}
