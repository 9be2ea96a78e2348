/* Which arguments of a system call that may block are descriptors. */
#ifndef CALLS_DESCRIPTORS_H
#define CALLS_DESCRIPTORS_H

#include <stdint.h>
#include <sys/syscall.h>

struct descriptors {
    int each[2];          /* or -1 */
    uint16_t closings[2]; /* of each, as closings_enter() found them */
};

static inline struct descriptors descriptors_of(long number, const long *in)
{
    switch (number) {
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return (struct descriptors){.each = {(int)in[0], -1}};
    case SYS_sendfile:
        return (struct descriptors){.each = {(int)in[0], (int)in[1]}};
    case SYS_splice:
    case SYS_copy_file_range:
        return (struct descriptors){.each = {(int)in[0], (int)in[2]}};
    default:
        return (struct descriptors){.each = {-1, -1}};
    }
}

#endif
