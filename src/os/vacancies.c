#include "os/vacancies.h"

#include "os/process.h"
#include "os/tasks.h"

/* Naps are counted, and not timed, since the thread may be stopped between two. */
#define NAP (MILLISECOND / 10)
enum { MOST_NAPS = 1000 };

/* A count of each user in a half. It is sequentially consistent. */
static _Atomic uint64_t users;

static uint64_t one(enum vacancy_user user)
{
    return (uint64_t)1 << 32 * user;
}

static uint64_t all(enum vacancy_user user)
{
    return UINT32_MAX * one(user);
}

/*
 * A dup counts while it waits, so that one collection after another cannot keep it out. A child of
 * vfork has descriptors of its own, and a stop may be waiting for its parent.
 */
static void enter_as_dup(void)
{
    users += one(PROGRAMS_DUP);
    for (int naps = 0; users & all(OUR_FILE) && !os_is_child_of_vfork(); naps++)
        if (naps < MOST_NAPS)
            os_sleep(NAP);
        else
            users &= ~all(OUR_FILE);
}

static void enter_as_file(void)
{
    for (int naps = 0;;) {
        uint64_t seen = users;
        if (seen == 0 || seen & all(OUR_FILE)) {
            if (atomic_compare_exchange_weak(&users, &seen, seen + one(OUR_FILE)))
                return;
        } else if (naps++ < MOST_NAPS) {
            os_sleep(NAP);
        } else {
            users &= ~all(PROGRAMS_DUP);
        }
    }
}

void vacancies_enter(enum vacancy_user user)
{
    (user == OUR_FILE ? enter_as_file : enter_as_dup)();
}

/* The other side may have given up on this user, and cleared the count. */
void vacancies_leave(enum vacancy_user user)
{
    for (uint64_t seen = users;
         seen & all(user) && !atomic_compare_exchange_weak(&users, &seen, seen - one(user));)
        ;
}

void vacancies_after_fork_in_child(void)
{
    users = 0;
}
