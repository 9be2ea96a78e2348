/* The steps with which a thread finishes a recvmsg, which may bring ancillary data. */
#ifndef CALLS_ANCILLARY_H
#define CALLS_ANCILLARY_H

#include "calls/receipts.h"
#include "os/interruption.h"

/* The bytes that came with descriptors may fill several pieces, and must be taken by one call. */
struct pieces {
    struct iovec each[MOST_PIECES_AT_ONCE];
    size_t count, bytes;
};

/* The size of the buffer for ancillary data, or 0 unless the header is our wrapper's. */
size_t ancillary_room_of(const struct msghdr *message);

/* A receipt ends with the byte that brings descriptors, whether or not it had room for them. */
bool ancillary_ends_receipt(int fd, const struct msghdr *receipt);

/*
 * Takes the place of `step`, a recvfrom, and notes in `receipt` what came with the bytes. It gives
 * 0 where the call has to end, as before ancillary data for which the room is unknown.
 */
struct attempt ancillary_receive(const struct system_call *step, struct pieces *pieces,
                                 struct msghdr *receipt);

#endif
