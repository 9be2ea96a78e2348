/* A program for the JIT:  jit -p primes.cache count_primes 1000 primes.c */

long is_prime(long n)
{
    for (long divisor = 2; divisor * divisor <= n; divisor++) {
        if (n % divisor == 0) {
            return 0;
        }
    }
    return n > 1;
}

long count_primes(long limit)
{
    long count = 0;
    for (long n = 0; n < limit; n++) {
        count += is_prime(n);
    }
    return count;
}
