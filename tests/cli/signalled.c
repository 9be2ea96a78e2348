/* Says for each SIGUSR1 which thread has taken it. `scalemm heap` must stop it from outside. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tests/cli/uncopyable.h"

static _Thread_local const char *name = "other\n";

static void say_name(int number)
{
    (void)number;
    if (write(STDOUT_FILENO, name, sizeof "other") < 0)
        abort();
}

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

int main(void)
{
    name = "first\n";
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = say_name}, NULL);
    for (int i = 0; i < 100000; i++) /* which lengthens the stop */
        *(void *volatile *)malloc(600) = NULL;
    confine();
    for (int i = 0; i < 6; i++)
        pthread_create(&(pthread_t){0}, NULL, sleep_for_ever, NULL);
    say_name(0);
    sleep_for_ever(NULL);
}
