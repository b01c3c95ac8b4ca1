/* What the parts of the report's HTML page share. */
#ifndef TENON_REPORT_PAGE_H
#define TENON_REPORT_PAGE_H

#include "report/figures.h"
#include "report/markup.h"

typedef struct tenon_page {
    tenon_buf *out;
    tenon_arena *arena;
    const tenon_json *report;
    const char *goal; /* what a good result is: "valid" in a report, and "right" in an evaluation */
    const char *style;   /* the name of that attribute */
    const char **models; /* sorted, so that each has one number and colour in every section */
    size_t model_count;
    bool has_links; /* to the requests behind a figure */
} tenon_page;

enum {
    TENON_PAGE_STEPS = 4, /* of an axis */
    TENON_PAGE_COLOURS = 8,
};

/** Everything up to the content, for the page of `tenon COMMAND`. */
void tenon_page_begin(const tenon_page *page, const char *command);

void tenon_page_tile(const tenon_page *page, const char *title, const char *figure,
                     const char *note);

/** The model's index among the page's models, or `otherwise` if the page has no such list. */
size_t tenon_page_model_number(const tenon_page *page, const char *model, size_t otherwise);

/** The numbered dot that stands for the model at `index` in tables and plots. */
void tenon_page_badge(const tenon_page *page, size_t index);

/** The figure at `key`, shown as a count or as a rate. */
const char *tenon_page_count(const tenon_page *page, const tenon_json *object, const char *key);
const char *tenon_page_rate(const tenon_page *page, const tenon_json *object, const char *key);

/** The requests in these figures, with those that the gateway turned away. */
double tenon_page_volume(const tenon_json *figures);

/** "2026-01-31 09:30" from the RFC 3339 time at `key`, or its first `len` characters. */
const char *tenon_page_time(const tenon_page *page, const tenon_json *object, const char *key,
                            size_t len);

/** That time in Unix milliseconds, or 0 if there is none. */
int64_t tenon_page_ms(const tenon_json *object, const char *key);

enum {
    TENON_PAGE_DAY = 10,
    TENON_PAGE_MINUTE = 16,
};

typedef struct tenon_page_param {
    const char *name;
    const char *value; /* NULL to leave it out */
} tenon_page_param;

#define TENON_SEARCH(...) ((const tenon_page_param[]){__VA_ARGS__, {0}})

/** If the page has links, the attribute that leads to some requests. `workflow` may be NULL. */
void tenon_page_search(const tenon_page *page, const tenon_json *workflow,
                       const tenon_page_param *search);

void tenon_page_totals(const tenon_page *page);
void tenon_page_alerts(const tenon_page *page);
void tenon_page_matrix(const tenon_page *page);
void tenon_page_workflows(const tenon_page *page);

/** The least of 1, 2, 2.5 and 5 times a power of ten that covers `span` in an axis's steps. */
double tenon_page_step(double span);

void tenon_page_rate_axis(const tenon_page *page, double low, double step);

/** Each of `models` by its cost_per_GOAL_usd and its `rate`, which has an `interval`. */
void tenon_page_cost_plot(const tenon_page *page, const tenon_json *models, const char *rate,
                          const char *interval);

void tenon_page_model_timelines(const tenon_page *page, const tenon_json *workflow);
void tenon_page_failure_timeline(const tenon_page *page, const tenon_json *workflow);

#endif
