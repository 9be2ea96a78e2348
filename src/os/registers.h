/* A stopped thread's registers, and a load whose fault can be survived. */
#ifndef OS_REGISTERS_H
#define OS_REGISTERS_H

#include <sys/user.h>
#include <ucontext.h>

#include "os/compiler.h"

struct stopped_thread {
    int id;
    uintptr_t lowest_live, thread_pointer;
};

/* Room for every register of a thread, matrix tiles aside. */
enum { REGISTER_BYTES = 12 * 1024 };

/* For a traced thread. Returns the bytes written, general registers first; 0 on failure. */
size_t registers_read(int thread, void *buffer);

bool registers_write(int thread, const struct user_regs_struct *general);

/* No frame reaches further below the stack pointer. */
enum { RED_ZONE_BYTES = 128 };

/* From what registers_read() wrote. Frames may reach a little below the stack pointer. */
uintptr_t registers_lowest_live(const void *buffer);
uintptr_t registers_thread_pointer(const void *buffer);

/*
 * A signal's frame has gaps, which keep what dead frames left there. This visits its registers, and
 * returns the lowest address of the thread's stack that is in use besides.
 */
uintptr_t context_each_register(const ucontext_t *context,
                                void (*visit)(const void *start, size_t bytes));

/* Of a fault: the instruction, and what it tried, where the CPU tells that. */
enum access { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE };

uintptr_t context_instruction(const ucontext_t *context);
enum access context_access(const ucontext_t *context);

enum probe {
    PROBE_READ,
    PROBE_FORBIDDEN, /* by the page's protection or key */
    PROBE_ABSENT,    /* unmapped, a guard region, or past the end of a file */
};

/* Reads a byte. It survives a fault, given a handler that calls context_fail_probe(). */
enum probe os_probe(const void *address);

/* False if the fault did not come from os_probe(). */
bool context_fail_probe(ucontext_t *context, enum probe result);

#endif
