#include "support/server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/unit.h"
#include "json/writer.h"

static void read_request(FILE *peer, char *head, size_t size)
{
    static const char length_header[] = "Content-Length:";
    char line[1024];
    long left = 0;
    while (fgets(line, sizeof line, peer) && strcmp(line, "\r\n") != 0) {
        if (head)
            snprintf(head + strlen(head), size - strlen(head), "%s", line);
        if (tenon_str_starts_with(tenon_str_of(line), length_header))
            left = strtol(line + strlen(length_header), NULL, 10);
    }
    while (left > 0 && fgetc(peer) != EOF)
        left--;
}

static void send_answer(int peer, const char *answer)
{
    tenon_buf reply = TENON_BUF_INIT;
    tenon_buf_puts(&reply, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
                           "{\"choices\":[{\"finish_reason\":\"stop\",\"message\":{\"content\":");
    tenon_json_write_string(&reply, tenon_str_of(answer));
    tenon_buf_puts(&reply, "}}]}");
    send(peer, reply.data, reply.len, MSG_NOSIGNAL);
    tenon_buf_release(&reply);
}

static void *serve(void *data)
{
    test_server *server = data;
    for (int descriptor; (descriptor = accept(server->listener, NULL, NULL)) >= 0;) {
        FILE *peer = fdopen(descriptor, "r");
        const char *answer = server->answers[0];
        server->answers += server->answers[1] != NULL;
        size_t call = (size_t)server->calls;
        read_request(peer, call < TENON_COUNT(server->heads) ? server->heads[call] : NULL,
                     sizeof server->heads[0]);
        server->calls++;
        if (*answer)
            send_answer(descriptor, answer);
        else
            (void)fgetc(peer);
        fclose(peer);
    }
    return NULL;
}

void test_server_start(test_server *server, const char *const *answers)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    *server = (test_server){.answers = answers, .listener = socket(AF_INET, SOCK_STREAM, 0)};
    assert_int_equal(bind(server->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(server->listener, 128), 0);
    assert_int_equal(getsockname(server->listener, (struct sockaddr *)&address, &size), 0);
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
}

void test_server_stop(test_server *server)
{
    shutdown(server->listener, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close(server->listener);
}
