/* The exponential distribution with mean 1, to nine digits. The library does not link libm. */
#ifndef OS_EXPONENTIAL_H
#define OS_EXPONENTIAL_H

#include "os/compiler.h"

/* Turns 53 uniform bits into a draw: -ln((bits + 1) / 2^53). */
double exponential_from_bits(uint64_t bits);

/* The chance of a draw below `x`: 1 - e^-x. */
double exponential_chance_below(double x);

#endif
