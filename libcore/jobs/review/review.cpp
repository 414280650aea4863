#include "jobs/review/review.h"

#include <utility>

#include "jobs/review/review_located.h"
#include "jobs/review/review_scores.h"
#include "jobs/session/add_objective.h"

namespace circlet {

Review review_samples(Prepared prepared, const RunSettings& settings) {
  if (learns_text(prepared) || prepared.data->holds_calls() || prepared.data->signals().reconstructs) return {};
  if (learns_boxes(prepared)) return review_boxes(std::move(prepared), settings);
  if (learns_points(prepared)) return review_points(std::move(prepared), settings);
  return review_scores(std::move(prepared), settings);
}

}  // namespace circlet
