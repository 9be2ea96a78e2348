/*
 * Lets a thread of the program make a report in passing: in an allocator call or a signal handler.
 *
 * One job runs at a time, on a stack of ours and with the program's signals held back. It keeps
 * errno, and so does its thread's place in the heap's fast paths.
 */
#ifndef REPORT_REPORT_JOB_H
#define REPORT_REPORT_JOB_H

#include "gc/core/inspection.h"

/* Without it, no job runs. It may be repeated, and in a signal handler. 0, EAGAIN or ENOMEM. */
int report_job_prepare(void);

/*
 * False if another job is running, if the thread is at work under a lock of ours, or in a child
 * that ran no fork handlers. In a handler, `context` is the handler's; else NULL.
 */
bool report_job_run(void (*job)(struct caller caller), const ucontext_t *context);

/* What that needs, but for its turn. */
bool report_job_is_possible(void);

/* Waits for a job that is running, and keeps others out. It gives up once the flag is set. */
bool report_job_close(const _Atomic bool *is_needless);

/* For the thread that has done that. */
void report_job_run_closed(void (*job)(struct caller caller), const ucontext_t *context);
void report_job_reopen(void);

void report_job_after_fork_in_child(void);

#endif
