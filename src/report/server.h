/* The thread for requests.h and interim reports, since an idle process runs none of our code. */
#ifndef REPORT_SERVER_H
#define REPORT_SERVER_H

/* From the process's first thread: at start-up, and in the child of a fork. Only if needed. */
void server_start(void);

#endif
