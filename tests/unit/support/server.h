/* A Chat Completions server on loopback, for tests of the public API. */
#ifndef TENON_TESTS_SERVER_H
#define TENON_TESTS_SERVER_H

#include <pthread.h>
#include <stdatomic.h>

typedef struct test_server {
    char url[40];
    atomic_int calls;
    char heads[4][1024]; /* the request lines and headers of the first calls */
    const char *const *answers;
    int listener;
    pthread_t thread;
} test_server;

/** `answers` ends with NULL, and its last serves all later calls. An empty answer is never sent:
 * that call is held until the client hangs up. */
void test_server_start(test_server *server, const char *const *answers);
void test_server_stop(test_server *server);

#endif
