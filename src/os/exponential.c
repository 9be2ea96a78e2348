#include "os/exponential.h"

#include <math.h>

enum { BITS = 53, LAST_POWER = 19, HALVINGS = 16, CERTAIN_FROM = 40 };

/* With m in [1, 2) and z = (m - 1) / (m + 1), ln m = 2 (z + z^3 / 3 + z^5 / 5 + ...). */
double exponential_from_bits(uint64_t bits)
{
    size_t exponent = highest_bit(bits + 1);
    double mantissa = (double)(bits + 1) / (double)((uint64_t)1 << exponent);
    double z = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int power = LAST_POWER; power > 0; power -= 2)
        sum = sum * z * z + 1.0 / power;
    return (double)(BITS - exponent) * M_LN2 - 2 * z * sum;
}

/* A short series for a small part of x, and then p(2x) = p(x) (2 - p(x)). */
double exponential_chance_below(double x)
{
    if (x >= CERTAIN_FROM)
        return 1;
    double part = x / (1 << HALVINGS);
    double chance = part * (1 - part / 2 * (1 - part / 3));
    for (int i = 0; i < HALVINGS; i++)
        chance *= 2 - chance;
    return chance;
}
