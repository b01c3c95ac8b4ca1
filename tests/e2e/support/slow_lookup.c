/* Preloaded into tenon. It answers every name look-up with the loopback address and never asks a
 * resolver. A name that starts with "slow" takes ten minutes first. */
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct answer {
    struct addrinfo info;
    struct sockaddr_in address;
} answer;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **out)
{
    (void)hints;
    if (name && strncmp(name, "slow", strlen("slow")) == 0)
        sleep(600);
    answer *made = calloc(1, sizeof *made);
    if (!made)
        return EAI_MEMORY;
    made->address.sin_family = AF_INET;
    made->address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    made->address.sin_port = htons(service ? (uint16_t)strtol(service, NULL, 10) : 0);
    made->info.ai_family = AF_INET;
    made->info.ai_socktype = SOCK_STREAM;
    made->info.ai_addr = (struct sockaddr *)&made->address;
    made->info.ai_addrlen = sizeof made->address;
    *out = &made->info;
    return 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
void freeaddrinfo(struct addrinfo *info)
{
    free(info);
}
