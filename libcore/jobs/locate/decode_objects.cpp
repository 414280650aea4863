#include "jobs/locate/decode_objects.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/diagnostic.h"
#include "jobs/locate/grid_centres.h"

namespace circlet {
namespace {

constexpr std::size_t most_kept_objects = 100;
constexpr double suppressing_overlap = 0.5;

// Scores, or any numbers in their order, by place and class.
struct ScoreTable {
  const float* first;
  Index places, classes, place_stride, class_stride;
};

struct ScoredPlace {
  float score;
  Index place, class_index;

  // The better is the lesser.
  bool operator<(const ScoredPlace& other) const {
    if (score != other.score) return score > other.score;
    return place != other.place ? place < other.place : class_index < other.class_index;
  }
};

// In order. A heap with the worst on top turns nearly all of a million scores away by one comparison.
std::vector<ScoredPlace> best_places(const ScoreTable& table, Index count) {
  std::vector<ScoredPlace> best;
  for (Index place = 0; place < table.places; ++place) {
    for (Index class_index = 0; class_index < table.classes; ++class_index) {
      const float score = table.first[place * table.place_stride + class_index * table.class_stride];
      if (std::ssize(best) == count) {
        if (score <= best.front().score) continue;
        std::pop_heap(best.begin(), best.end());
        best.pop_back();
      }
      best.push_back({score, place, class_index});
      std::push_heap(best.begin(), best.end());
    }
  }
  std::sort_heap(best.begin(), best.end());
  return best;
}

// Greedy suppression within each class. It looks at more places only if too few of the best survive.
std::vector<FoundObject> surviving_objects(const ScoreTable& table, const std::function<Box(Index place)>& box_at) {
  std::vector<FoundObject> kept;
  for (Index seen = 0, count = 1024; seen < table.places * table.classes; seen = count, count *= 8) {
    const std::vector<ScoredPlace> best = best_places(table, count);
    for (const ScoredPlace& next : std::span(best).subspan(seen)) {
      const FoundObject object{box_at(next.place), next.score, static_cast<int>(next.class_index)};
      const auto hides = [&](const FoundObject& better) {
        return better.class_index == object.class_index && overlap(better.box, object.box) > suppressing_overlap;
      };
      if (std::ranges::none_of(kept, hides)) kept.push_back(object);
      if (kept.size() == most_kept_objects) return kept;
    }
  }
  return kept;
}

Box box_about(double x, double y, double width, double height) {
  const double across = std::max(width, 0.0) / 2, down = std::max(height, 0.0) / 2;
  return {x - across, y - down, x + across, y + down};
}

std::vector<FoundObject> post_processed_objects(const Detector& detector, std::span<const SampleOutput> outputs) {
  const auto [boxes, classes, scores, count] = detector.results;
  if (boxes < 0 || scores < 0) {
    fail(Code::BadData,
         "expected the boxes and the scores of the detector's post-processing among its outputs, found "
         "only a part of them; @o OUT.npy writes any output");
  }
  const std::span<const float> corners = outputs[boxes].values, scored = outputs[scores].values;
  std::vector<FoundObject> found;
  for (std::size_t row = 0; row < scored.size(); ++row) {
    if (count >= 0 ? static_cast<float>(row) >= std::round(outputs[count].values[0]) : scored[row] == 0) break;
    const float* corner = &corners[4 * row];
    // A quantized output may have moved it off a whole number.
    const float class_number = classes >= 0 ? std::round(outputs[classes].values[row]) : 0;
    found.push_back({{corner[1], corner[0], corner[3], corner[2]},
                     scored[row],
                     static_cast<int>(std::clamp(class_number, 0.0F, static_cast<float>(detector.classes - 1)))});
  }
  return found;
}

std::vector<FoundObject> anchored_objects(const Detector& detector, std::span<const SampleOutput> outputs) {
  const std::span<const float> boxes = outputs[detector.boxes_output].values;
  const std::span<const float> scores = outputs[detector.scores_output].values;
  const Index places = std::ssize(detector.anchors);
  const auto size_of = [&](double number) {
    constexpr double largest_exponent = 20;  // so that an area stays finite
    return detector.size == BoxSize::Linear ? number : std::exp(std::min(number, largest_exponent));
  };
  const int y = detector.order == BoxOrder::Yxhw ? 0 : 1, x = 1 - y;
  const auto box_at = [&](Index place) {
    const Anchor& anchor = detector.anchors[place];
    const float* numbers = &boxes[place * (std::ssize(boxes) / places)];
    return box_about(anchor.x + numbers[x] / detector.scales[1] * anchor.width,
                     anchor.y + numbers[y] / detector.scales[0] * anchor.height,
                     size_of(numbers[2 + x] / detector.scales[3]) * anchor.width,
                     size_of(numbers[2 + y] / detector.scales[2]) * anchor.height);
  };
  return surviving_objects({&scores[detector.first_class], places, detector.classes, std::ssize(scores) / places, 1},
                           box_at);
}

std::vector<FoundObject> yolo_objects(const Detector& detector, std::span<const SampleOutput> outputs) {
  const std::span<const float> values = outputs[detector.boxes_output].values;
  const Index numbers = 4 + detector.classes, places = std::ssize(values) / numbers;
  const Index place_stride = detector.places_first ? numbers : 1, stride = detector.places_first ? 1 : places;
  const auto box_at = [&](Index place) {
    const float* at = &values[place * place_stride];
    return box_about(at[0] / detector.whole_width, at[stride] / detector.whole_height,
                     at[2 * stride] / detector.whole_width, at[3 * stride] / detector.whole_height);
  };
  return surviving_objects({&values[4 * stride], places, detector.classes, place_stride, stride}, box_at);
}

Box within_picture(const Box& box) {
  const double left = std::clamp(box.left, 0.0, 1.0), top = std::clamp(box.top, 0.0, 1.0);
  return {left, top, std::clamp(box.right, left, 1.0), std::clamp(box.bottom, top, 1.0)};
}

}  // namespace

std::vector<FoundObject> decode_objects(const Detector& detector, std::span<const SampleOutput> outputs) {
  using enum Detector::Kind;
  const Detector::Kind kind = detector.kind;
  std::vector<FoundObject> found = kind == PostProcessed ? post_processed_objects(detector, outputs)
                                   : kind == Anchored    ? anchored_objects(detector, outputs)
                                   : kind == Yolo        ? yolo_objects(detector, outputs)
                                                         : grid_centres(detector, outputs[detector.scores_output]);
  for (FoundObject& object : found) {
    object.box = within_picture(object.box);
    if (detector.scores_are_logits && (kind == Anchored || kind == Yolo)) {
      object.score = static_cast<float>(1 / (1 + std::exp(-static_cast<double>(object.score))));
    }
  }
  std::ranges::stable_sort(found, std::greater(), &FoundObject::score);
  return found;
}

}  // namespace circlet
