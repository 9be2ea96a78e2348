/* The thread that answers requests.h, since an idle process runs none of our code. */
#ifndef REPORT_SERVER_H
#define REPORT_SERVER_H

/* From the process's first thread: at start-up, and in the child of a fork. */
void server_start(void);

#endif
