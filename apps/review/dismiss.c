#include "review/dismiss.h"

static void apply_markers(review_report *report, tenon_arena *arena, review_finding *finding,
                          const review_markers *markers, bool trusts_new)
{
    for (size_t i = 0; !finding->hidden && i < markers->count; i++) {
        const review_marker *marker = &markers->items[i];
        if (!review_marker_is_at(marker, finding))
            continue;
        const char *fault = marker->fault;
        if (!fault && !(marker->severities & 1U << finding->severity))
            fault = tenon_arena_printf(arena, "the finding there is %s",
                                       review_severity_names[finding->severity]);
        if (!fault && !trusts_new && review_marker_is_new(marker, finding))
            fault = "the change cannot excuse itself without --trust-markers";
        if (fault)
            *REVIEW_PUSH(arena, &report->warnings) =
                tenon_arena_printf(arena, "%s:%d: this marker dismisses nothing: %s",
                                   marker->file->name, marker->row->number, fault);
        else
            finding->hidden = REVIEW_SUPPRESSED;
    }
}

void review_dismiss(review_report *report, tenon_arena *arena, const review_baseline *baseline,
                    const review_options *options, review_severity least_shown)
{
    review_findings *findings = &report->findings;
    if (findings->count == 0 && !options->base)
        return;
    review_markers markers = review_markers_find(arena, report->diff);
    report->trusts_new_markers = !options->base || options->trust_markers;
    for (size_t i = 0; options->base && i < markers.count; i++) {
        if (markers.items[i].row->kind == REVIEW_ROW_ADDED && !markers.items[i].fault)
            *REVIEW_PUSH(arena, &report->new_markers) = markers.items[i];
    }
    for (size_t i = 0; i < findings->count; i++)
        apply_markers(report, arena, &findings->items[i], &markers, report->trusts_new_markers);
    review_baseline_apply(baseline, arena, findings);
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        review_finding finding = findings->items[i];
        if (!finding.hidden && finding.severity > least_shown)
            finding.hidden = REVIEW_BELOW_MIN_SEVERITY;
        if (finding.hidden)
            *REVIEW_PUSH(arena, &report->hidden) = finding;
        else
            findings->items[kept++] = finding;
    }
    findings->count = kept;
}
