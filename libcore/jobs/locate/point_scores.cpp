#include "jobs/locate/point_scores.h"

#include <cmath>

#include "compile/keypoints.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/session.h"
#include "primitives/slot_names.h"

namespace circlet {

PointScores score_points(Prepared prepared, const RunSettings& settings) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  add_objective(prepared, {.kind = settings.loss});
  Session session(compile(std::move(prepared), settings, inference_batch(*data)));
  const Metrics sums = session.infer({*data});
  if (!std::isfinite(sums[metric::loss])) {
    fail(Code::BadData, "the model's keypoints are no numbers; `circlet validate` finds weights that are not finite");
  }
  const double points = sums[keypoint_metric::points];
  return {sums[metric::loss] / static_cast<double>(data->size()), std::llround(points),
          points > 0 ? std::optional(sums[keypoint_metric::distance] / points) : std::nullopt};
}

}  // namespace circlet
