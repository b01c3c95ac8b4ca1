/* From a request's path to the code that answers it. */
#ifndef TENON_GATEWAY_ROUTES_H
#define TENON_GATEWAY_ROUTES_H

#include "gateway/exchange.h"

/* A session of the console stands for its key, except on a route that calls a model. */
typedef enum gw_route_access {
    OPEN,
    OPTIONAL_KEY,
    KEY,
    KEY_IN_A_BROWSER, /* also as a password */
    KEY_AND_RATE,     /* it calls a model */
} gw_route_access;

typedef struct gw_route_entry {
    const char *method;
    const char *path;
    const char *suffix; /* after an operand; NULL when the path has none */
    gw_route_access access;
    gw_step *serve;
} gw_route_entry;

/** Check the route and the key on the head alone. Only a request that passes has its body read. */
void gw_route(gw_worker *worker, gw_connection *connection);

/* Each of these finishes its exchange, now or later. */
gw_step gw_serve_chat;
gw_step gw_serve_responses;
gw_step gw_serve_messages;
gw_step gw_serve_count_tokens;
gw_step gw_serve_run;
gw_step gw_serve_models;
gw_step gw_serve_model;
gw_step gw_serve_health;
gw_step gw_serve_readiness;
gw_step gw_serve_metrics;
gw_step gw_serve_openapi;
gw_step gw_serve_ui;
gw_step gw_serve_usage;
gw_step gw_serve_traffic;
gw_step gw_serve_requests;
gw_step gw_serve_logged_request;
gw_step gw_serve_matrix;
gw_step gw_serve_queue;
gw_step gw_serve_case;
gw_step gw_serve_case_form;
gw_step gw_serve_case_attachment;
gw_step gw_serve_case_check;
gw_step gw_serve_resolve;
gw_step gw_serve_confirm;
gw_step gw_serve_reject;

#endif
