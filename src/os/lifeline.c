#include "os/lifeline.h"

#include <errno.h>

void lifeline_hold(struct lifeline *lifeline)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lifeline->mutex, &attributes);
    (void)pthread_mutex_trylock(&lifeline->mutex);
}

void lifeline_let_go(struct lifeline *lifeline)
{
    pthread_mutex_unlock(&lifeline->mutex);
}

bool lifeline_holder_died(struct lifeline *lifeline)
{
    if (pthread_mutex_trylock(&lifeline->mutex) != EOWNERDEAD)
        return false;
    pthread_mutex_consistent(&lifeline->mutex);
    lifeline_let_go(lifeline);
    return true;
}

int lifeline_holder(const struct lifeline *lifeline)
{
    return lifeline->mutex.__data.__owner;
}
