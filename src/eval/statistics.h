/* The exact tests behind a comparison with a baseline and a calibrated threshold. */
#ifndef TENON_EVAL_STATISTICS_H
#define TENON_EVAL_STATISTICS_H

#include "base/rates.h"

/* Each conclusion is drawn wrongly at most this often. */
#define TENON_SIGNIFICANCE 0.05

/** An answer that has a confidence score. The functions below take them highest score first. */
typedef struct tenon_ranked_answer {
    double score;
    bool right;
} tenon_ranked_answer;

void tenon_rank_answers(tenon_ranked_answer *answers, size_t count);

/** The chance that a right answer outscores a wrong one, where a tie counts half. It is negative
 * unless there are both. */
double tenon_auroc(const tenon_ranked_answer *answers, size_t count);

/** How many of the top answers can be accepted, such that their true precision is at least
 * `target` with 95% confidence. It is 0 if no threshold shows that. */
size_t tenon_calibrate(const tenon_ranked_answer *answers, size_t count, double target);

/** With fewer answers than this, not even a perfect record shows `target`. */
size_t tenon_calibration_minimum(double target);

#endif
