/*
 * Holds blocks from each kind of root, or builds a graph. It answers each line of input with one:
 *
 *   roots          fills the roots
 *   vectors        fills two tables, and loses a third, with vectors whose buffers lie side by side
 *   buckets        fills a table whose words look like vectors, and are not
 *   map            maps a terabyte of a small file, shared
 *   stale          loses blocks, whose addresses stay in the unwritten part of others
 *   exhaust        lets itself map no more
 *   edge FROM TO   adds a pointer between nodes; a negative number is one of the globals
 *   confine        installs a seccomp filter that kills it for forking
 *   refuse         installs one under which forking fails
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <scalemm.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak smm_heap_create
#pragma weak smm_heap_malloc

#define NOINLINE __attribute__((noinline))

enum { NODES = 64, GLOBALS = 4, MOST_EDGES = 15 };

void *volatile by_global, *volatile first_sharer, *volatile second_sharer, *volatile secret;
void *volatile sparse;
_Thread_local void *volatile by_thread_local;
volatile struct __attribute__((packed)) {
    char before[3];
    void *pointer;
} packed;

static sem_t is_holding;

/* 1000 blocks, in a list. */
static NOINLINE void *list_of(size_t size)
{
    void *head = NULL;
    for (int i = 0; i < 1000; i++) {
        void **block = calloc(1, size);
        *block = head;
        head = block;
    }
    return head;
}

static void *hold_in_thread(void *unused)
{
    (void)unused;
    void *volatile by_stack = list_of(96);
    by_thread_local = list_of(80);
    sem_post(&is_holding);
    pause();
    return by_stack;
}

/* These end up in bins and in batches on their way home, and are no leaks. */
static void *free_list(void *head)
{
    for (void *next; head; head = next) {
        next = *(void **)head;
        free(head);
    }
    sem_post(&is_holding);
    pause();
    return NULL;
}

static NOINLINE void fill_roots(void)
{
    pthread_t thread;
    void *volatile *mapped =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    by_global = list_of(48);
    first_sharer = second_sharer = list_of(64);
    *mapped = list_of(112);
    packed.pointer = list_of(128);
    secret = strdup("the password is swordfish, and no command may show it");
    sparse = calloc(8, (size_t)1 << 30);
    smm_heap *heap = smm_heap_create(0);
    for (int i = 0; i < 1000; i++)
        memset(smm_heap_malloc(heap, 144), 0, 144);
    pthread_create(&thread, NULL, hold_in_thread, NULL);
    sem_wait(&is_holding);
    pthread_create(&thread, NULL, free_list, list_of(160));
    sem_wait(&is_holding);
}

enum { VECTORS = 12000, VECTOR_BYTES = 256 };

struct vector {
    char *begin, *end, *end_of_room;
} *volatile full_vectors, *volatile empty_vectors, *volatile lookalike;

static NOINLINE void fill_vectors(void)
{
    struct vector *tables[3];
    for (int table = 0; table < 3; table++)
        tables[table] = calloc(VECTORS, sizeof(struct vector));
    for (int i = 0; i < 3 * VECTORS; i++) {
        char *buffer = calloc(1, VECTOR_BYTES), *last = buffer + VECTOR_BYTES;
        int table = i < 2 * VECTORS ? i % 2 : 2, number = i < 2 * VECTORS ? i / 2 : i % VECTORS;
        tables[table][number] = (struct vector){buffer, table == 0 ? last : buffer, last};
    }
    full_vectors = tables[0], empty_vectors = tables[1];
    lookalike = calloc(1, sizeof(struct vector));
    char *first = calloc(1, 2048), *second = calloc(1, 2048);
    *lookalike = first < second ? (struct vector){first, first, second}
                                : (struct vector){second, second, first};
}

/* Each has one entry, with a child that points back. */
struct bucket {
    void **head, **tail;
} *volatile buckets;

static NOINLINE void fill_buckets(void)
{
    buckets = calloc(VECTORS, sizeof *buckets);
    for (int i = 0; i < VECTORS; i++) {
        void **entry = calloc(1, 48), **child = calloc(1, 1000);
        *entry = child, *child = entry;
        buckets[i] = (struct bucket){entry, entry};
    }
}

static char *volatile buffers[1000];

static NOINLINE void leave_stale_words(void)
{
    for (int i = 0; i < 1000; i++) {
        void *volatile *temporary = malloc(64);
        temporary[5] = calloc(1, 1000);
        free((void *)temporary);
        buffers[i] = malloc(64);
    }
}

static void map_much(void)
{
    if (mmap(NULL, (size_t)1 << 40, PROT_READ | PROT_WRITE, MAP_SHARED,
             open("mapped", O_RDWR | O_CREAT, 0600), 0) == MAP_FAILED)
        exit(1);
}

/* Each node points to a string of its own, and so is a type of its own. */
struct node {
    const char *name;
    struct node *targets[MOST_EDGES];
};

#define EIGHT(n) n "0", n "1", n "2", n "3", n "4", n "5", n "6", n "7"
static const char *const names[NODES] = {EIGHT("n=0"), EIGHT("n=1"), EIGHT("n=2"), EIGHT("n=3"),
                                         EIGHT("n=4"), EIGHT("n=5"), EIGHT("n=6"), EIGHT("n=7")};

struct node global_1, global_2, global_3, global_4;

static struct node *node_numbered(long number)
{
    static struct node *const globals[GLOBALS] = {&global_1, &global_2, &global_3, &global_4};
    static uintptr_t hidden[NODES];
    if (number < 0)
        return globals[-number - 1];
    if (!hidden[number]) {
        struct node *node = calloc(1, sizeof *node);
        node->name = names[number];
        hidden[number] = ~(uintptr_t)node; /* NOLINT(clang-analyzer-unix.Malloc) */
    }
    return (struct node *)~hidden[number]; /* NOLINT(clang-analyzer-unix.Malloc) */
}

static NOINLINE void add_edge(char *numbers)
{
    struct node **place = node_numbered(strtol(numbers, &numbers, 10))->targets;
    while (*place)
        place++;
    *place = node_numbered(strtol(numbers, NULL, 10));
}

static NOINLINE void wipe_stack(void)
{
    char area[16384];
    explicit_bzero(area, sizeof area);
}

static void answer_forks_with(unsigned verdict)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1), BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                &(struct sock_fprog){4, rules}) != 0)
        exit(1);
}

int main(void)
{
    char line[32] = "";
    do {
        if (strcmp(line, "roots\n") == 0)
            fill_roots();
        if (strcmp(line, "vectors\n") == 0)
            fill_vectors();
        if (strcmp(line, "buckets\n") == 0)
            fill_buckets();
        if (strcmp(line, "stale\n") == 0)
            leave_stale_words();
        if (strcmp(line, "exhaust\n") == 0)
            setrlimit(RLIMIT_AS, &(struct rlimit){0, 0});
        if (strcmp(line, "map\n") == 0)
            map_much();
        if (strncmp(line, "edge ", 5) == 0)
            add_edge(line + 5);
        if (strcmp(line, "confine\n") == 0)
            answer_forks_with(SECCOMP_RET_KILL_PROCESS);
        if (strcmp(line, "refuse\n") == 0)
            answer_forks_with(SECCOMP_RET_ERRNO | EAGAIN);
        wipe_stack();
        puts("ready");
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    return 0;
}
