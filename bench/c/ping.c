/* One blocking connection that exchanges 2 KB: the least that a call over TCP can cost.
 *
 *   ping PORT          serves
 *   ping PORT COUNT    makes COUNT exchanges with that server, and prints the time of each
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static char data[2048];

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int receive(int fd) {
    return recv(fd, data, sizeof data, MSG_WAITALL) == sizeof data;
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[1]))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int on = 1, fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (argc > 2) {
        if (connect(fd, (void *)&address, sizeof address)) return 1;
        for (int left = atoi(argv[2]); left > 0; left--) {
            double started = now_us();
            if (send(fd, data, sizeof data, 0) < 0 || !receive(fd)) return 1;
            printf("%.1f\n", now_us() - started);
        }
        return 0;
    }
    if (bind(fd, (void *)&address, sizeof address) || listen(fd, 8)) return 1;
    for (int peer; (peer = accept(fd, 0, 0)) >= 0;)
        while (receive(peer)) send(peer, data, sizeof data, 0);
    return 1;
}
