/* A FUSE server may give up a request when its caller is interrupted, whichever call made it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

#define FOLDER "/mnt"

static int device;

static void reply(uint64_t request, int error, void *body, size_t bytes)
{
    struct fuse_out_header head = {(uint32_t)(sizeof head + bytes), -error, request};
    REQUIRE(writev(device, (struct iovec[]){{&head, sizeof head}, {body, bytes}}, 2) == head.len);
}

/* It holds every other request until that is interrupted, and refuses the next with EDOM. */
static void serve(void *unused)
{
    static uint64_t request[FUSE_MIN_READ_BUFFER];
    const struct fuse_in_header *head = (const void *)request;
    struct fuse_init_out greeting = {.major = FUSE_KERNEL_VERSION, .minor = 23};
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (uint64_t held = 0; read(device, request, sizeof request) > 0;) {
        if (head->opcode == FUSE_INIT) {
            reply(head->unique, 0, &greeting, sizeof greeting);
        } else if (head->opcode == FUSE_INTERRUPT) {
            reply(held, EINTR, NULL, 0);
        } else if (held) {
            reply(head->unique, EDOM, NULL, 0);
            held = 0;
        } else {
            held = head->unique;
        }
    }
}

static void mount_server(void)
{
    char options[64];
    device = open("/dev/fuse", O_RDWR);
    (void)snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("test", FOLDER, "fuse", 0, options) != 0)
        exit_skipped("needs the right to mount FUSE");
    child_start(serve, NULL);
    close(device);
}

static int get_status(void)
{
    return stat(FOLDER, &(struct stat){0});
}

static int count_blocks(void)
{
    return statfs(FOLDER, &(struct statfs){0});
}

static int make_folder(void)
{
    return mkdir(FOLDER "/new", 0700);
}

static int list_attributes(void)
{
    return (int)listxattr(FOLDER, NULL, 0);
}

struct caller {
    int (*call)(void);
    int error;
};

static void *make_call(void *context)
{
    const struct caller *caller = context;
    REQUIRE_THAT(caller->call() < 0 && errno == caller->error, "errno is %d", errno);
    return NULL;
}

CASE(wait_for_a_file_server_is_made_again)
{
    int (*calls[])(void) = {get_status, count_blocks, make_folder, list_attributes};
    mount_server();
    disturb();
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct caller caller = {calls[i], EDOM};
        pthread_t thread = start_sleeping(make_call, &caller, NULL);
        disturb();
        thread_join(thread);
    }
}

static void ignore(int number)
{
    (void)number;
}

CASE(wait_for_a_file_server_is_still_ended_by_the_programs_signal)
{
    struct caller caller = {get_status, EINTR};
    mount_server();
    disturb();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    pthread_t thread = start_sleeping(make_call, &caller, NULL);
    pthread_kill(thread, SIGUSR1);
    disturb();
    thread_join(thread);
}
