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
} tenon_page;

/** Everything up to the content, for the page of `tenon COMMAND`. */
void tenon_page_begin(const tenon_page *page, const char *command);

void tenon_page_tile(const tenon_page *page, const char *title, const char *figure,
                     const char *note);

/** The numbered dot that stands for the model at `index` in tables and plots. */
void tenon_page_badge(const tenon_page *page, size_t index);

/** "2026-01-31 09:30" from the RFC 3339 time at `key`, or its first `len` characters. */
const char *tenon_page_time(const tenon_page *page, const tenon_json *object, const char *key,
                            size_t len);

enum {
    TENON_PAGE_DAY = 10,
    TENON_PAGE_MINUTE = 16,
};

void tenon_page_matrix(const tenon_page *page);

/** Each of `models` by its cost_per_GOAL_usd and its `rate`, which has an `interval`. */
void tenon_page_cost_plot(const tenon_page *page, const tenon_json *models, const char *rate,
                          const char *interval);

void tenon_page_timeline(const tenon_page *page, const tenon_json *periods);

#endif
