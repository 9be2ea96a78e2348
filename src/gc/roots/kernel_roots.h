/* Pointers that a program may have given to the kernel, and kept no copy of. */
#ifndef GC_ROOTS_KERNEL_ROOTS_H
#define GC_ROOTS_KERNEL_ROOTS_H

#include <signal.h>
#include <stdbool.h>

/* Adds the data of epoll sets and timers, and this thread's signal stack. False if in doubt. */
bool kernel_roots_add(void);

/* Among the descriptors that the last such call went through. */
bool kernel_roots_saw_userfaultfd(void);

/* sigaltstack, with a copy of the address in thread-local storage: ptrace cannot ask for it. */
long kernel_roots_set_signal_stack(const stack_t *stack, stack_t *old);

#endif
