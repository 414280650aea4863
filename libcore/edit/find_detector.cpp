#include "edit/find_detector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/files/array_file.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "edit/data_metadata.h"
#include "edit/detector_metadata.h"
#include "edit/find_yolo.h"
#include "edit/output_sources.h"
#include "model/producers.h"
#include "ops/operator.h"
#include "quantize/scheme/real_values.h"
#include "select/parameters.h"

namespace circlet {
namespace {

enum class Squashing { None, Logistic, Softmax };

Squashing squashing_of(const Model& model, const Subgraph& subgraph, int tensor) {
  const OutputSources sources = find_output_sources(model, subgraph, tensor);
  if (elements_from(model, subgraph, sources, "SOFTMAX") > 0) return Squashing::Softmax;
  return elements_from(model, subgraph, sources, "LOGISTIC") > 0 ? Squashing::Logistic : Squashing::None;
}

std::vector<Anchor> anchors_in(const std::vector<float>& numbers, Index count) {
  std::vector<Anchor> anchors;
  for (Index at = 0; at + 4 <= std::min(4 * count, std::ssize(numbers)); at += 4) {
    anchors.push_back({numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3]});
  }
  return anchors;
}

// The result of a post-processing operator that an output shows, as the operator and the result's position.
std::optional<std::pair<int, int>> post_processed_result(const Model& model, const Subgraph& subgraph, int tensor) {
  const OutputSources sources = find_output_sources(model, subgraph, tensor);
  if (sources.computing.size() != 1 || !sources.joining.empty()) return std::nullopt;
  const int index = sources.computing[0];
  const Operator& op = subgraph.operators[index];
  if (model.operator_codes[op.code].custom_code != post_processing_code) return std::nullopt;
  const std::vector<int> producers = find_producers(subgraph);
  while (producers[tensor] != index) tensor = subgraph.operators[producers[tensor]].inputs[0];
  return std::pair(index, static_cast<int>(std::ranges::find(op.outputs, tensor) - op.outputs.begin()));
}

std::optional<Detector> find_post_processed(const Model& model, const Entry& entry) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  if (std::ranges::count(model.operator_codes, post_processing_code, &OperatorCode::custom_code) == 0)
    return std::nullopt;
  Detector detector{.kind = Detector::Kind::PostProcessed};
  detector.results.fill(-1);
  int index = -1;
  for (int position = 0; position < std::ssize(entry.outputs); ++position) {
    const auto result = post_processed_result(model, subgraph, entry.outputs[position].tensor);
    if (!result) continue;
    if (index >= 0 && result->first != index) return std::nullopt;
    if (index < 0) detector.boxes_output = position;
    index = result->first;
    detector.results.at(result->second) = position;
  }
  if (index < 0) return std::nullopt;

  const Operator& op = subgraph.operators[index];
  const Tensor& anchors = subgraph.tensors[stored_sources(model, subgraph)[op.inputs[2]]];
  const Shape& scores = subgraph.tensors[op.inputs[1]].shape;
  if (!is_real_constant(model, anchors) || scores.size() != 3) return std::nullopt;
  const Options options = find_operator(model, op)->custom.read_options(op.custom_options);
  const auto scale = [&](std::string_view name) { return static_cast<float>(options.real(name)); };
  detector.classes = options.integer("num_classes");
  detector.first_class = scores[2] - detector.classes;
  detector.anchors = anchors_in(dense_reals(model, subgraph, anchors), scores[1]);
  detector.scales = {scale("y_scale"), scale("x_scale"), scale("h_scale"), scale("w_scale")};
  detector.scores_output = detector.boxes_output + 1;
  detector.scores_are_logits = squashing_of(model, subgraph, op.inputs[1]) == Squashing::None;
  return detector;
}

std::vector<Anchor> read_anchors(const std::string& path) {
  const ArrayFile file = open_array_file(path, Port{}, ArrayUse::Input);
  const Shape& shape = file.array.shape;
  if (file.is_raw() || shape.size() < 2 || shape.back() != 4 || element_count(shape) != 4 * shape[shape.size() - 2]) {
    fail(Code::BadData, "{}: expected anchors as an array of N x 4 numbers, found {}", path,
         file.is_raw() ? "no .npy or CSV file" : "the shape " + to_string(shape));
  }
  std::vector<float> numbers(element_count(shape));
  file.array.read(0, numbers);
  std::vector<Anchor> anchors = anchors_in(numbers, std::ssize(numbers) / 4);
  for (std::size_t row = 0; row < anchors.size(); ++row) {
    const auto [y, x, height, width] = anchors[row];
    // A coarse grid's last anchors may lie a little beyond the picture, and large ones reach far beyond it.
    if (std::abs(y - 0.5F) <= 1 && std::abs(x - 0.5F) <= 1 && height > 0 && width > 0 && std::isfinite(height * width))
      continue;
    fail(Code::BadData,
         "{}: row {} is {:g}, {:g}, {:g}, {:g}; expected the centre's y and x in 0..1, then a height and a width above "
         "0",
         path, row, y, x, height, width);
  }
  return anchors;
}

bool is_named_as_scores(const Port& port) {
  const std::string name = folded_case(port.name + " " + port.signature_name);
  const auto has_word = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return std::ranges::any_of(std::array{"class", "cls", "conf", "logit", "score"}, has_word);
}

// By the first clue that tells the two outputs apart. Without any, the boxes come first.
bool has_scores_first(const Model& model, const Entry& entry, const Detector& detector, bool is_stored) {
  const auto clues = [&](int position) {
    const Port& port = entry.outputs[position];
    const Index width = port.shape.back();
    // MediaPipe's models with anchors of one size have keypoints behind each box, so four numbers prove nothing there.
    return std::array{width < 4,
                      squashing_of(model, model.subgraphs[entry.subgraph], port.tensor) != Squashing::None,
                      is_stored && position == detector.scores_output,
                      is_named_as_scores(port),
                      width % 2 == 1,
                      width != 4 && !matches_by_position(detector)};
  };
  return clues(0) > clues(1);
}

bool gives_boxes_and_scores(const Entry& entry, Index anchors) {
  const auto fits = [&](const Port& port) {
    return port.takes_reals() && port.shape.size() >= 3 && port.shape[1] == anchors && element_count(port.shape) > 0 &&
           element_count(port.shape) == port.shape[0] * port.shape[1] * port.shape.back();
  };
  return entry.outputs.size() == 2 && std::ranges::all_of(entry.outputs, fits) &&
         std::max(entry.outputs[0].shape.back(), entry.outputs[1].shape.back()) >= 4;
}

std::optional<Detector> find_anchored(const Model& model, const Entry& entry, const DetectorRequest& request,
                                      const std::optional<Detector>& stored) {
  if (!stored && !request.anchors) return std::nullopt;
  Detector detector = stored.value_or(Detector{});
  if (request.anchors) detector.anchors = read_anchors(*request.anchors);
  if (!request.scales.empty() && request.scales.size() != detector.scales.size()) {
    fail(Code::Usage, "@box_scales: expected four numbers, found {}", request.scales.size());
  }
  std::ranges::transform(request.scales, detector.scales.begin(),
                         [](double scale) { return static_cast<float>(scale); });
  detector.order = request.order.value_or(detector.order);
  detector.size = request.size.value_or(detector.size);
  if (!gives_boxes_and_scores(entry, std::ssize(detector.anchors))) {
    if (!request.anchors) return std::nullopt;
    fail(Code::BadData,
         "{} has {} anchors; expected a model that gives boxes and scores with a row for each, found the outputs {}",
         *request.anchors, detector.anchors.size(), describe_ports(entry.outputs));
  }
  detector.kind = Detector::Kind::Anchored;
  detector.boxes_output = has_scores_first(model, entry, detector, stored.has_value()) ? 1 : 0;
  detector.scores_output = 1 - detector.boxes_output;
  const Port& scores = entry.outputs[detector.scores_output];
  const Squashing squashing = squashing_of(model, model.subgraphs[entry.subgraph], scores.tensor);
  detector.scores_are_logits = squashing == Squashing::None;
  const bool has_background = squashing == Squashing::Softmax || detector.first_class == 1;
  detector.first_class = has_background && scores.shape.back() > 1 ? 1 : 0;
  detector.classes = scores.shape.back() - detector.first_class;
  return detector;
}

std::optional<Detector> find_grid(const Model& model, const Entry& entry) {
  if (entry.outputs.size() != 1) return std::nullopt;
  const Port& output = entry.outputs[0];
  if (!output.takes_reals() || output.shape.size() != 4 || output.shape[3] < 2 || output.shape[1] * output.shape[2] < 2)
    return std::nullopt;
  Detector detector{.kind = Detector::Kind::Grid, .classes = output.shape[3] - 1, .first_class = 1};
  detector.scores_are_logits = squashing_of(model, model.subgraphs[entry.subgraph], output.tensor) == Squashing::None;
  return detector;
}

Index stored_keypoints(const Model& model, const Entry& entry) {
  return read_stored_metadata(model, entry, ignore_warning).record.keypoints;
}

// Whether such data makes a grid of an output that has a grid's shape. Points and their heat maps may have that shape
// too, but only classes compete.
bool suits_grid(const Model& model, const Entry& entry, Labelling labelling) {
  if (labelling == Labelling::Boxes) return stored_keypoints(model, entry) == 0;
  return labelling == Labelling::Keypoints &&
         squashing_of(model, model.subgraphs[entry.subgraph], entry.outputs[0].tensor) == Squashing::Softmax;
}

// The key of a setting that the request has; empty if it has none.
std::string_view first_given(const DetectorRequest& request) {
  if (request.anchors) return "anchors";
  if (!request.scales.empty()) return "box_scales";
  if (request.order) return "box_order";
  return request.size ? "box_size" : "";
}

}  // namespace

std::optional<Detector> find_detector(const Model& model, const Entry& whole, const DetectorRequest& request,
                                      Labelling labelling, const Warn& warn) {
  const std::string_view given = first_given(request);
  if (std::optional<Detector> detector = find_post_processed(model, whole)) {
    if (given.empty()) return detector;
    fail(Code::Usage, "{} does not apply: the model's TFLite_Detection_PostProcess operator says how its boxes decode",
         Message::naming(given));
  }
  const std::optional<Detector> stored = whole.subgraph == 0 ? stored_detector(model, warn) : std::nullopt;
  const bool is_known_grid = stored && stored->kind == Detector::Kind::Grid;
  if (auto detector = find_anchored(model, whole, request, is_known_grid ? std::nullopt : stored)) return detector;
  if (!given.empty()) fail(Code::Usage, "{} needs @anchors, since the model has none", Message::naming(given));
  if (std::optional<Detector> yolo = find_yolo(model, whole, has_boxes(labelling))) {
    // Without cells, an output of that shape may as well hold the points.
    if (labelling == Labelling::Keypoints && yolo->anchors.empty()) return std::nullopt;
    return yolo;
  }
  std::optional<Detector> grid = find_grid(model, whole);
  if (!grid || (is_known_grid && tensors_of(whole.outputs) == model.subgraphs[whole.subgraph].outputs)) return grid;
  return suits_grid(model, whole, labelling) ? grid : std::nullopt;
}

void refuse_boxes(const Model& model, const Entry& whole) {
  if (const Index points = stored_keypoints(model, whole); points > 0) {
    fail(Code::BadData,
         "the model gives {} keypoints, and the data has boxes alone; expected a COCO file whose annotations have "
         "\"keypoints\"",
         points);
  }
  if (!whole.outputs.empty() && whole.outputs[0].shape.size() >= 3 &&
      gives_boxes_and_scores(whole, whole.outputs[0].shape[1])) {
    fail(Code::BadData,
         "the model seems to give boxes and scores for {} anchors, which its file does not hold: {}; pass @anchors, "
         "and @box_scales, @box_order and @box_size as the code that decodes its outputs has them",
         whole.outputs[0].shape[1], describe_ports(whole.outputs));
  }
  fail(
      Code::BadData,
      "the data has boxes alone, and the model is not known as a detector: it gives {}. A classifier takes a folder of "
      "pictures for each class, and a keypoint model a COCO file with \"keypoints\". A detector ends in "
      "TFLite_Detection_PostProcess, gives boxes and scores for the anchors in its metadata or in @anchors, gives a "
      "grid [1,H,W,1+classes], or gives YOLOv8's [1,4+classes,N]",
      describe_ports(whole.outputs));
}

void refuse_box_settings(const DetectorRequest& request) {
  if (const std::string_view given = first_given(request); !given.empty()) {
    fail(Code::Usage, "{} applies only to labelled boxes as @data; other targets are met by the outputs as they are",
         Message::naming(given));
  }
}

bool matches_by_position(const Detector& detector) {
  const auto covers_picture = [](const Anchor& anchor) { return std::min(anchor.height, anchor.width) > 0.99F; };
  return std::ranges::all_of(detector.anchors, covers_picture);
}

}  // namespace circlet
