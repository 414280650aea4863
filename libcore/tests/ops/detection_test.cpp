#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/operator_case.h"

namespace circlet::test {
namespace {

constexpr const char* post_process = "TFLite_Detection_PostProcess";

using Corners = std::array<double, 4>;

Corners decoded_corners(const NdArrays& in, Index box) {
  const auto encoded = [&](Index i) { return in[0][{0, box, i}]; };
  const auto anchor = [&](Index i) { return in[2][{box, i}]; };
  const double y = encoded(0) / 10 * anchor(2) + anchor(0), x = encoded(1) / 8 * anchor(3) + anchor(1);
  const double height = std::exp(encoded(2) / 5) * anchor(2), width = std::exp(encoded(3) / 4) * anchor(3);
  return {y - height / 2, x - width / 2, y + height / 2, x + width / 2};
}

double overlap_of(const Corners& a, const Corners& b) {
  const double both = std::max(0.0, std::min(a[2], b[2]) - std::max(a[0], b[0])) *
                      std::max(0.0, std::min(a[3], b[3]) - std::max(a[1], b[1]));
  return both / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both);
}

// One pass over all pairs of a box and a class, best first.
NdArrays detections(const NdArrays& in, const Options& options) {
  const Index classes = options.integer("num_classes"), most = options.integer("max_detections");
  const Index each = options.integer("max_classes_per_detection");
  const bool is_regular = options.flag("use_regular_nms");
  const auto score = [&](Index pair) { return in[1][{0, pair / classes, in[1].shape[2] - classes + pair % classes}]; };
  Shape pairs(in[0].shape[1] * classes), taken;
  std::iota(pairs.begin(), pairs.end(), 0);
  std::ranges::stable_sort(pairs, std::greater(), score);

  NdArrays out{filled({1, most * each, 4}), filled({1, most * each}), filled({1, most * each}), filled({1})};
  for (const Index pair : pairs) {
    const Corners box = decoded_corners(in, pair / classes);
    const auto competes = [&](Index other) { return !is_regular || other % classes == pair % classes; };
    const auto covers = [&](Index other) {
      return competes(other) &&
             overlap_of(box, decoded_corners(in, other / classes)) > options.real("nms_iou_threshold");
    };
    if (std::ssize(taken) == most || score(pair) < options.real("nms_score_threshold")) break;
    if (std::ranges::any_of(taken, covers)) continue;
    if (is_regular && std::ranges::count_if(taken, competes) == options.integer("detections_per_class")) continue;

    const Index first = std::ssize(taken) * (is_regular ? 1 : each);
    Index row = first;
    for (const Index shown : pairs) {
      if (is_regular ? shown != pair : shown / classes != pair / classes || row == first + each) continue;
      std::ranges::copy(box, out[0].values.begin() + 4 * row);
      out[1].values[row] = static_cast<double>(shown % classes);
      out[2].values[row++] = score(shown);
    }
    taken.push_back(pair);
  }
  out[3].values[0] = static_cast<double>(taken.size());
  return out;
}

struct Detector {
  Index most = 4, classes_each = 1;
  Index per_class = 0;  // the regular suppression, unless it is 0
  double least_score = 0, overlap = 0.3;
};

Options detector_options(const Detector& detector) {
  return {"map",
          {{"max_detections", detector.most},
           {"max_classes_per_detection", detector.classes_each},
           {"detections_per_class", detector.per_class},
           {"use_regular_nms", detector.per_class > 0},
           {"num_classes", Index{3}},
           {"nms_score_threshold", detector.least_score},
           {"nms_iou_threshold", detector.overlap},
           {"y_scale", 10.0},
           {"x_scale", 8.0},
           {"h_scale", 5.0},
           {"w_scale", 4.0}}};
}

std::vector<OperandSpec> detector_inputs(Index boxes, Index numbers = 4, Index scores = 4) {
  return {reals({1, boxes, numbers}), reals({1, boxes, scores}, 0, 1), reals({boxes, 4}, 0.1, 0.6)};
}

const Cases detection_cases("detection", [] {
  // Two boxes far apart, with one score for all classes. The orders are those of LiteRT.
  const std::vector<OperandSpec> ties = {option({1, 2, 4}, std::vector<double>(8), TensorType::Float32),
                                         option({1, 2, 3}, std::vector(6, 0.5), TensorType::Float32),
                                         option({2, 4}, {1, 1, 2, 2, 5, 5, 2, 2}, TensorType::Float32)};
  const auto tied = [](const std::vector<double>& third_box, const std::vector<double>& classes, double count) {
    std::vector<double> boxes{0, 0, 2, 2, 4, 4, 6, 6};
    boxes.insert(boxes.end(), third_box.begin(), third_box.end());
    return NdArrays{{{1, 3, 4}, boxes}, {{1, 3}, classes}, {{1, 3}, {0.5, 0.5, count == 3 ? 0.5 : 0}}, {{1}, {count}}};
  };
  const CaseDetails four_outputs{.outputs = std::vector<OutputSpec>(4)};
  return CaseList{
      {post_process, detector_options({}), detector_inputs(12), detections},
      {post_process, detector_options({.most = 9, .least_score = 0.75}), detector_inputs(6, 6, 3), detections},
      {post_process, detector_options({.classes_each = 2}), detector_inputs(8), detections},
      {post_process, detector_options({.most = 2, .classes_each = 5}), detector_inputs(1), detections},
      {post_process, detector_options({.most = 5, .per_class = 2}), detector_inputs(9), detections},
      {post_process, detector_options({20, 2, 100, 0.5}), detector_inputs(4, 4, 3), detections},
      {post_process, detector_options({.most = 3}), ties, tied({0, 0, 0, 0}, {0, 0, 0}, 2)},
      {post_process, detector_options({.most = 3, .per_class = 2}), ties, tied({0, 0, 2, 2}, {0, 0, 1}, 3)},
      {post_process, {}, detector_inputs(2), Code::MissingOptions, four_outputs},
      {post_process, {"struct", {{"any", Index{-1}}}}, detector_inputs(2), Code::BadOption, four_outputs},
      {post_process, detector_options({.most = -1}), detector_inputs(2), Code::BadOption, four_outputs},
      {post_process, detector_options({.overlap = 0}), detector_inputs(2), Code::BadOption, four_outputs},
      {post_process, detector_options({}), detector_inputs(2, 3), Code::ShapeMismatch, four_outputs},
      {post_process, detector_options({}), detector_inputs(2, 4, 5), Code::ShapeMismatch, four_outputs},
  };
});

}  // namespace
}  // namespace circlet::test
