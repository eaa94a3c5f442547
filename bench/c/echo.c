/* The least that a server can do for a trip: one thread, and one read and one write for each call.
 *
 *   echo PORT                 never touches the disk
 *   echo PORT LOG GAP_US      has commits wait for a shared write to LOG, at most one in GAP_US
 *
 * A call starts with a `struct call`, big-endian, and the rest is padding. A mailbox is only a count,
 * which makes a get wait for its put as it would on a queue.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { PEERS = 256, CALL_BYTES = 4096, BLOCK_BYTES = 4096, LOG_BYTES = 16 << 20, NONE = -1 };

struct call {
    int32_t bytes, answer_bytes;
    int32_t take_from, post_to; /* Mailboxes, or NONE. */
    int32_t logged_bytes;
};

static struct peer {
    struct call call;
    int filled;
    char input[CALL_BYTES];
} peers[PEERS];

static struct mailbox {
    int messages;
    int waiter; /* A socket, or 0. */
} mailboxes[PEERS];

static struct {
    int fd, committers[PEERS], count, bytes;
    off_t offset;
    int64_t gap_ns, due_ns;
} journal = {.fd = NONE};

static _Alignas(BLOCK_BYTES) char filler[PEERS * CALL_BYTES];

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void answer(int fd) {
    struct call *call = &peers[fd].call;
    if (call->post_to != NONE) {
        struct mailbox *mailbox = &mailboxes[call->post_to];
        if (mailbox->waiter) answer(mailbox->waiter);
        else mailbox->messages++;
        mailbox->waiter = 0;
    }
    if (send(fd, filler, call->answer_bytes, MSG_NOSIGNAL) != call->answer_bytes) err(1, "send");
}

static void run(int fd) {
    struct call *call = &peers[fd].call;
    if (call->logged_bytes && journal.fd != NONE) {
        journal.committers[journal.count++] = fd;
        journal.bytes += call->logged_bytes;
    } else if (call->take_from == NONE) {
        answer(fd);
    } else if (mailboxes[call->take_from].messages) {
        mailboxes[call->take_from].messages--;
        answer(fd);
    } else {
        mailboxes[call->take_from].waiter = fd;
    }
}

static int32_t field(const struct peer *peer, int index, int32_t least, int32_t limit) {
    uint32_t word;
    memcpy(&word, peer->input + index * sizeof word, sizeof word);
    int32_t value = (int32_t)ntohl(word);
    if (value < least || value >= limit) errx(1, "field %d of a call is %d", index, value);
    return value;
}

static void receive(int fd) {
    struct peer *peer = &peers[fd];
    ssize_t count = recv(fd, peer->input + peer->filled, CALL_BYTES - peer->filled, 0);
    if (count <= 0) {
        peer->filled = 0;
        close(fd);
        return;
    }
    peer->filled += count;
    if (peer->filled < (int)sizeof peer->call) return;
    peer->call = (struct call){
        field(peer, 0, 0, CALL_BYTES), field(peer, 1, 0, CALL_BYTES), field(peer, 2, NONE, PEERS),
        field(peer, 3, NONE, PEERS),   field(peer, 4, 0, CALL_BYTES),
    };
    if (peer->filled < peer->call.bytes) return;
    peer->filled = 0;
    run(fd);
}

static void write_log(off_t offset, ssize_t bytes) {
    if (pwrite(journal.fd, filler, bytes, offset) != bytes) err(1, "write");
}

/* The file is written in advance, so that a commit changes no metadata. */
static void open_log(const char *path) {
    journal.fd = open(path, O_CREAT | O_WRONLY | O_DIRECT | O_DSYNC, 0600);
    if (journal.fd < 0) err(1, "%s", path);
    for (size_t i = 0; i < sizeof filler; i++) filler[i] = (char)rand();
    for (off_t at = 0; at < LOG_BYTES; at += sizeof filler) write_log(at, sizeof filler);
}

static void commit(void) {
    int bytes = (journal.bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    if (journal.offset + bytes > LOG_BYTES) journal.offset = 0;
    journal.due_ns = now_ns() + journal.gap_ns;
    write_log(journal.offset, bytes);
    journal.offset += bytes;
    for (int i = 0; i < journal.count; i++) answer(journal.committers[i]);
    journal.count = journal.bytes = 0;
}

static void watch(int poller, int fd) {
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    if (fd >= PEERS) errx(1, "too many connections");
    if (fd < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event)) err(1, "accept");
}

/* Sockets that it accepts inherit TCP_NODELAY. */
static int listen_on(int port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int on = 1, fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) || listen(fd, PEERS)) err(1, "listen");
    return fd;
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 4) errx(2, "usage: echo PORT [LOG GAP_US]");
    if (argc == 4) {
        open_log(argv[2]);
        journal.gap_ns = atoi(argv[3]) * INT64_C(1000);
    }
    /* It then preempts nobody, and finds more calls at each wake-up, as Quaymaster does. */
    if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0})) err(1, "SCHED_BATCH");
    int listener = listen_on(atoi(argv[1])), poller = epoll_create1(0);
    watch(poller, listener);
    for (;;) {
        int64_t wait_ns = journal.count ? journal.due_ns - now_ns() : 0;
        if (journal.count && wait_ns <= 0) commit();
        struct epoll_event events[PEERS];
        struct timespec wait = {.tv_nsec = wait_ns};
        int count = epoll_pwait2(poller, events, PEERS, journal.count ? &wait : NULL, NULL);
        if (count < 0) err(1, "epoll");
        for (int i = 0; i < count; i++) {
            if (events[i].data.fd == listener) watch(poller, accept(listener, NULL, NULL));
            else receive(events[i].data.fd);
        }
    }
}
