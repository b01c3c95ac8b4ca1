/* What this replica has done, for Prometheus. Threads may share it. */
#ifndef TENON_GATEWAY_METRICS_H
#define TENON_GATEWAY_METRICS_H

#include "base/buf.h"
#include "gateway/keyring.h"
#include "request/result.h"
#include "store/log.h"

typedef struct gw_metrics gw_metrics;

/** No client can choose these, so the number of series stays bounded. */
typedef struct gw_labels {
    const char *tenant;
    const char *contract; /* name@version; "" for a provider/model request */
} gw_labels;

/** NULL when memory has run out. */
gw_metrics *gw_metrics_new(void);
void gw_metrics_free(gw_metrics *metrics);

void gw_metrics_count_response(gw_metrics *metrics, const char *tenant, int status);

/** `result` is NULL for a request whose client left. */
void gw_metrics_count_request(gw_metrics *metrics, gw_labels labels, const tenon_result *result);

/** `code` is that of the error, which is one of a fixed set. */
void gw_metrics_count_rejection(gw_metrics *metrics, gw_labels labels, const char *code);

/** Append the series that `caller` may see. */
void gw_metrics_write(tenon_buf *out, gw_metrics *metrics, const gw_caller *caller);

/** Append the lines that start a family. Its name says whether it is a counter. */
void gw_metrics_write_head(tenon_buf *out, const char *name, const char *help);
void gw_metrics_write_labelled(tenon_buf *out, const char *name, const char *label,
                               const char *text, size_t value);

/** Append a family of one series. */
void gw_metrics_write_one(tenon_buf *out, const char *name, const char *help, size_t value);

/** One line of a metric with the labels `contract` and `model`. */
void gw_metrics_write_of_model(tenon_buf *out, const char *name, const char *contract,
                               const char *model, size_t value);

#endif
