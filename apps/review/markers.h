/* Comments that dismiss a finding: "tenon-ignore[SEVERITY]: REASON", or CommitBrief's spelling. */
#ifndef TENON_REVIEW_MARKERS_H
#define TENON_REVIEW_MARKERS_H

#include "review/findings.h"

typedef struct review_marker {
    const review_file *file;
    const review_row *row;
    unsigned severities; /* a bit for each that it dismisses */
    const char *reason;  /* safe to print */
    const char *fault;   /* why it dismisses nothing, or NULL */
    bool stands_alone;   /* with no code before it, so it is about the next line too */
} review_marker;

typedef struct review_markers {
    review_marker *items;
    size_t count;
    size_t capacity;
} review_markers;

/** Those on the added and unchanged lines of the diff. */
review_markers review_markers_find(tenon_arena *arena, const review_diff *diff);

/** Whether it is on the finding's line, or above it. */
bool review_marker_is_at(const review_marker *marker, const review_finding *finding);

/** Whether the change itself put the marker there, or brought the finding's line to an old marker.
 */
bool review_marker_is_new(const review_marker *marker, const review_finding *finding);

#endif
