// Complex numbers as vec2.

const float PI = 3.14159265358979;

vec2 times(vec2 a, vec2 b)
{
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

vec2 conjugate(vec2 a)
{
    return vec2(a.x, -a.y);
}

vec2 reciprocal(vec2 a)
{
    return conjugate(a) / dot(a, a);
}

vec2 times_minus_i(vec2 a)
{
    return vec2(a.y, -a.x);
}

// exp(i angle), by series, because OpenGL promises nothing about the precision of sin and cos.
vec2 rotation(float angle)
{
    float quarter = 0.25 * angle - 0.5 * PI * round(angle / (2.0 * PI));
    float square = quarter * quarter;
    vec2 series = vec2(1.0);
    for (int n = 8; n > 0; n -= 2)
        series = 1.0 - square * series / vec2(n * (n - 1), n * (n + 1));
    vec2 turned = vec2(series.x, series.y * quarter);
    turned = times(turned, turned);
    return times(turned, turned);
}
