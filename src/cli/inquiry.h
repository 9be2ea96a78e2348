/* The command's side of report/requests.h. What goes wrong with it ends the command. */
#ifndef CLI_INQUIRY_H
#define CLI_INQUIRY_H

#include "cli/arguments.h"
#include "cli/remote.h"

struct inquiry {
    pid_t pid;
    long timeout_seconds;
    uint64_t deadline, most_confinement;
    struct remote remote;
    bool has_handler;
    size_t turn;
    pid_t thread; /* that was last sent the signal */
    uint64_t ticket;
};

/* Waits for other commands that are asking the process. */
void inquiry_open(struct inquiry *inquiry, const struct arguments *arguments);

/* While a copy lives, each page that the process writes is doubled. */
bool inquiry_has_room_for_copy(const struct inquiry *inquiry);

/*
 * Returns the process's errno value, which is not EAGAIN; or EPERM if its filter rules out asking,
 * ECOMM if the kernel refuses it our signal, and ENOSPC if its stacks are too full.
 */
int inquiry_ask(struct inquiry *inquiry, enum request_kind kind);

/* Has the process reap its copy. If this fails, the next request does that. */
void inquiry_tidy(const struct inquiry *finished);

/* One field at a time, since their order matters. */
#define INQUIRY_GET(inquiry, field)                                                                \
    inquiry_get(inquiry, &(inquiry)->remote.descriptor.requests->field)
#define INQUIRY_SET(inquiry, field, value)                                                         \
    inquiry_set(inquiry, &(inquiry)->remote.descriptor.requests->field, value)
uint64_t inquiry_get(const struct inquiry *inquiry, const void *field);
bool inquiry_set(const struct inquiry *inquiry, void *field, uint64_t value);

void inquiry_fail_if_late(const struct inquiry *inquiry);
_Noreturn void inquiry_fail_for_end(const struct inquiry *inquiry);

#endif
