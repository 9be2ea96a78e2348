/* A fork that the program does not notice. */
#ifndef OS_PROCESS_COPY_H
#define OS_PROCESS_COPY_H

/*
 * As fork, in a process whose other threads are stopped; -1 on failure. By the time that it returns
 * here, the copy has closed all its other descriptors. The copy is reaped as a task is, and like a
 * task it sends no SIGCHLD, and runs no fork handlers. It has also run `first`.
 */
int os_copy_process(int kept_fd, void (*first)(void));

/* The failure that a report then gives. */
#define CANNOT_FORK "the process cannot fork"

#endif
