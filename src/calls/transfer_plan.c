#include "calls/transfer_plan.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "calls/attempts.h"
#include "calls/devices.h"
#include "os/cpu.h"

/* Polling would wait for the whole of a terminal's minimum again, unless it has a timeout. */
static void plan_to_read_terminal(struct plan *plan)
{
    struct terminal_input input = terminal_input_of(plan->fd);
    plan->enough = input.fewest_bytes;
    plan->awaiting = input.timeout > 0 ? BY_POLL : IN_STEP;
    plan->deadline = plan->interruption + input.timeout;
    plan->timeout_of_each_piece = input.timeout;
}

/* Only these look for signals between pieces. A copy to a pipe is short by right. */
static void plan_for_file(struct plan *plan, const struct stat *file)
{
    bool is_device = S_ISCHR(file->st_mode);
    if (plan->events == POLLIN && is_device && !device_moves_all(file->st_rdev)) {
        plan_to_read_terminal(plan);
        return;
    }
    bool is_cut = plan->events == POLLIN ? is_device
                  : plan->is_copy        ? !S_ISFIFO(file->st_mode)
                                         : S_ISFIFO(file->st_mode) || plan->writes_terminal;
    plan->enough = is_cut ? SIZE_MAX : 0;
    plan->awaiting = BY_POLL;
}

/*
 * TCP wakes nobody until the whole of the low-water mark is queued, and the stop has taken a part
 * of that away. A local socket wakes at every byte, and a peek there waits for no more than the
 * first.
 */
static void plan_to_receive(struct plan *plan, int flags, uint64_t start)
{
    bool peeks = flags & MSG_PEEK;
    if (peeks && plan->is_local)
        return;
    size_t low_water = socket_option(plan->fd, SO_RCVLOWAT, 1);
    plan->enough = flags & MSG_WAITALL ? SIZE_MAX : low_water;
    plan->flags = flags | MSG_DONTWAIT;
    plan->awaiting = peeks ? BLINDLY : low_water > 1 && !plan->is_local ? BY_PROBES : BY_POLL;
    plan->starts_over = peeks && socket_option(plan->fd, SO_PEEK_OFF, -1) < 0;
    plan->deadline = socket_deadline(plan->fd, POLLIN, start);
}

/* A local socket gives each piece the whole timeout, and so does a copy. */
static void plan_to_send(struct plan *plan, int flags, uint64_t start)
{
    bool times_pieces = plan->is_local || plan->is_copy;
    plan->enough = SIZE_MAX;
    plan->flags = flags_of_later_send(flags) | MSG_DONTWAIT;
    plan->awaiting = BY_POLL;
    plan->deadline = socket_deadline(plan->fd, POLLOUT, times_pieces ? plan->interruption : start);
    if (times_pieces && plan->deadline != NO_DEADLINE)
        plan->timeout_of_each_piece = plan->deadline - plan->interruption;
}

/* Of a splice, we finish only that from a pipe into a socket or a terminal. */
struct plan plan_for(const struct system_call *call, short events, int flags,
                     struct call_history history)
{
    if (call->number == SYS_getrandom)
        return (struct plan){.enough = SIZE_MAX};
    struct plan plan = {.fd = (int)call->arguments[call->number == SYS_splice ? 2 : 0],
                        .events = events,
                        .is_copy = call_copies(call),
                        .deadline = NO_DEADLINE,
                        .interruption = history.interruption,
                        .used = history.descriptors};
    struct stat file = {0};
    if (OS_CALL(fstat, plan.fd, &file) != 0 ||
        !(S_ISREG(file.st_mode) || descriptor_blocks(plan.fd)))
        return plan;
    plan.is_socket = S_ISSOCK(file.st_mode);
    plan.is_local = plan.is_socket && socket_is_local(plan.fd);
    plan.writes_terminal = events == POLLOUT && S_ISCHR(file.st_mode) && is_terminal(plan.fd);
    if (!plan.is_socket && (call->number != SYS_splice || plan.writes_terminal))
        plan_for_file(&plan, &file);
    else if (plan.is_socket && !(flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) &&
             socket_option(plan.fd, SO_TYPE, 0) == SOCK_STREAM)
        (events == POLLIN ? plan_to_receive : plan_to_send)(&plan, flags, history.start);
    return plan;
}

/* A sandbox may forbid ioctl, so this is only for sockets that are used in rare ways. */
static int ask_socket(int fd, unsigned long question)
{
    int answer = 0;
    OS_CALL(ioctl, fd, question, &answer);
    return answer;
}

static bool has_unseen_bytes(const struct plan *plan)
{
    bool counts_peeks = plan->awaiting == BLINDLY && !plan->starts_over;
    return ask_socket(plan->fd, FIONREAD) >
           (counts_peeks ? socket_option(plan->fd, SO_PEEK_OFF, 0) : 0);
}

/* Without a hang-up, an error is only a notice in the socket's queue, and ends every poll. */
static void stop_polling(struct plan *plan)
{
    plan->awaiting = IN_STEP;
    plan->flags = (plan->flags & ~MSG_DONTWAIT) | (plan->events == POLLIN ? MSG_WAITALL : 0);
}

/*
 * A receipt ends at an urgent byte, and takes what is queued however else it ends. A socket tells
 * of an error only once, and except on a local one, that has to be to the program's next call.
 */
static bool await_input(struct plan *plan)
{
    bool probes = plan->awaiting != BY_POLL;
    uint64_t until = plan->may_be_ready ? 0
                     : probes           ? next_probe(plan->interruption, plan->deadline)
                                        : plan->deadline;
    short events = POLLPRI | POLLRDHUP | (plan->awaiting == BLINDLY ? 0 : POLLIN);
    long came = await_descriptor(plan->used, plan->fd, events, until);
    if (came <= 0) {
        plan->was_interrupted = came == -EINTR;
        plan->has_ended = came < 0 || time_left(plan->deadline) == 0;
        return probes || (came == 0 && plan->may_be_ready);
    }
    if (came & POLLPRI && ask_socket(plan->fd, SIOCATMARK))
        return false;
    if (plan->is_local)
        return true;
    if (came & POLLERR && came & POLLHUP) {
        plan->has_ended = plan->is_broken = true;
        return probes && has_unseen_bytes(plan);
    }
    if (plan->awaiting == BLINDLY)
        plan->has_ended = came != POLLERR || await_descriptor(plan->used, -1, 0, until) < 0 ||
                          time_left(plan->deadline) == 0;
    else if (came & POLLERR)
        stop_polling(plan);
    return true;
}

/*
 * A socket may take the next piece long before it polls as ready, and a local one takes such room
 * at its deadline too. Only a copy would have used up the socket's error.
 */
static bool await_output(struct plan *plan)
{
    if (plan->may_be_ready)
        return true;
    long came = plan->is_local ? await_local_room(plan->used, plan->fd, plan->deadline)
                               : await_descriptor(plan->used, plan->fd, POLLOUT, plan->deadline);
    if (came <= 0)
        return came == 0 && plan->is_local && !plan->is_copy;
    if (came & POLLERR && came & POLLHUP)
        return plan->is_copy;
    if (came & POLLERR)
        stop_polling(plan);
    return true;
}

bool plan_await(struct plan *plan)
{
    if (plan->awaiting == IN_STEP)
        return true;
    if (plan->has_ended)
        return plan->may_be_ready && (!plan->is_broken || has_unseen_bytes(plan));
    if (plan->writes_terminal)
        return await_terminal_room(plan->used, plan->fd) > 0;
    if (!plan->is_socket)
        return await_descriptor(plan->used, plan->fd, plan->events, plan->deadline) > 0;
    return plan->events == POLLIN ? await_input(plan) : await_output(plan);
}
