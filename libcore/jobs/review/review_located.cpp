#include "jobs/review/review_located.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "jobs/draw/marks.h"
#include "jobs/locate/claim_object.h"
#include "jobs/locate/sample_outputs.h"
#include "jobs/review/sample_views.h"
#include "jobs/review/worst_samples.h"

namespace circlet {
namespace {

struct BoxFaults {
  Index right = 0, missed = 0, wrong = 0;
};

BoxFaults count_box_faults(std::span<const FoundObject> found, std::vector<LabelledObject> unclaimed, bool by_centres) {
  BoxFaults faults;
  for (const FoundObject& one : found) {
    const Claim claim = claim_object(one, unclaimed, by_centres);
    if (claim == Claim::Right) ++faults.right;
    if (claim == Claim::Wrong) ++faults.wrong;
  }
  faults.missed = std::ranges::count(unclaimed, false, &LabelledObject::is_crowd);
  return faults;
}

struct PointPairs {
  std::vector<FoundPoint> actual, predicted;
};

}  // namespace

Review review_boxes(Prepared prepared, const RunSettings& settings) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  const std::shared_ptr<const Detector> detector = prepared.detector;
  const bool by_centres = detector->kind == Detector::Kind::Grid;
  const SampleViews views(prepared);
  WorstSamples<std::pair<std::vector<FoundObject>, BoxFaults>> worst(most_marked_views);
  for_each_sample(std::move(prepared), settings, [&](Index sample, std::span<const SampleOutput> outputs) {
    std::vector<FoundObject> found = decode_objects(*detector, outputs);
    std::erase_if(found, [](const FoundObject& object) { return object.score < FindingLimits{}.threshold; });
    const BoxFaults faults = count_box_faults(found, data->objects(sample), by_centres);
    worst.offer(sample, static_cast<double>(faults.missed + faults.wrong), [&] { return std::pair(found, faults); });
  });
  Review review{.kind = Review::Boxes};
  for (const auto& kept : worst.all()) {
    std::vector<FoundObject> labelled;
    for (const LabelledObject& object : data->objects(kept.sample))
      labelled.push_back({.box = object.box, .class_index = object.class_index});
    review.worst.push_back(views.marked(
        kept.sample, [&](Canvas& canvas) { draw_objects(labelled, data->class_names(), canvas); },
        [&](Canvas& canvas) { draw_objects(kept.details.first, data->class_names(), canvas); }));
    const BoxFaults& faults = kept.details.second;
    review.worst.back().fault = fmt::format("{} found, {} missed, {} false", faults.right, faults.missed, faults.wrong);
  }
  return review;
}

Review review_points(Prepared prepared, const RunSettings& settings) {
  constexpr FoundPoint unseen{-1, -1};
  const std::shared_ptr<const Dataset> data = prepared.data;
  const SampleViews views(prepared);
  const std::optional<Sought> sought = sought_by(prepared);
  if (!sought || !views.layout()) return {};
  const int output = sought->output;
  const auto width = static_cast<double>(views.layout()->width), height = static_cast<double>(views.layout()->height);
  const Index keypoints = data->keypoints();
  std::vector<float> targets(3 * keypoints);
  WorstSamples<PointPairs> worst(most_marked_views);
  for_each_sample(std::move(prepared), settings, [&](Index sample, std::span<const SampleOutput> outputs) {
    data->read_part(target_part::points, sample, targets);
    const std::span<const float> values = outputs[output].values;
    PointPairs pairs;
    double distance = 0, counted = 0;
    for (Index point = 0; point < keypoints; ++point) {
      const float *target = &targets[3 * point], *found = &values[point * (std::ssize(values) / keypoints)];
      pairs.predicted.push_back({found[0] / width, found[1] / height});
      pairs.actual.push_back(target[2] > 0 ? FoundPoint{target[0], target[1]} : unseen);
      distance += target[2] * std::hypot(target[0] * width - found[0], target[1] * height - found[1]);
      counted += target[2];
    }
    if (counted > 0) worst.offer(sample, distance / counted, [&] { return pairs; });
  });
  Review review{.kind = Review::Keypoints};
  for (const auto& kept : worst.all()) {
    review.worst.push_back(views.marked(
        kept.sample, [&](Canvas& canvas) { draw_points(kept.details.actual, canvas); },
        [&](Canvas& canvas) { draw_points(kept.details.predicted, canvas); }));
    review.worst.back().fault = fmt::format("off by {:.1f} of the input's pixels, on average", kept.badness);
  }
  return review;
}

}  // namespace circlet
