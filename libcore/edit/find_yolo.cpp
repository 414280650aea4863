#include "edit/find_yolo.h"

#include <algorithm>

#include "base/limits.h"
#include "data/images/image_layout.h"
#include "edit/detector_layers.h"
#include "edit/output_sources.h"
#include "quantize/scheme/real_values.h"
#include "select/parameters.h"

namespace circlet {
namespace {

constexpr Index coarsest_stride = 256;

// Appends the cells of the grid that has `count`, if a stride gives one.
bool add_cells(Index count, const ImageLayout& picture, std::vector<Anchor>& cells) {
  for (Index stride = 2; stride <= coarsest_stride; stride *= 2) {
    const Index rows = (picture.height - 1) / stride + 1, columns = (picture.width - 1) / stride + 1;
    if (rows * columns != count) continue;
    const float height = static_cast<float>(stride) / static_cast<float>(picture.height),
                width = static_cast<float>(stride) / static_cast<float>(picture.width);
    for (Index cell = 0; cell < count; ++cell) {
      const Index row = cell / columns, column = cell % columns;
      cells.push_back(
          {(static_cast<float>(row) + 0.5F) * height, (static_cast<float>(column) + 0.5F) * width, height, width});
    }
    return true;
  }
  return false;
}

// The concatenation that joins the grids shows their sizes and their order.
std::vector<Anchor> cells_of(const Model& model, const Subgraph& subgraph, const std::vector<int>& decoding,
                             const ImageLayout& picture, Index places) {
  std::vector<Anchor> cells;
  if (places > limits::folded_elements) return cells;
  for (const int index : decoding) {
    const Operator& op = subgraph.operators[index];
    if (model.type_of(op) != "CONCATENATION") continue;
    const Shape& joined_shape = subgraph.tensors[op.outputs[0]].shape;
    const Index given = op.options.integer("axis"), axis = given < 0 ? given + std::ssize(joined_shape) : given;
    if (axis < 0 || axis >= std::ssize(joined_shape) || joined_shape[axis] != places) continue;
    const auto is_grid = [&](int part) {
      const Shape& shape = subgraph.tensors[part].shape;
      return axis < std::ssize(shape) && shape[axis] <= places && add_cells(shape[axis], picture, cells);
    };
    if (std::ranges::all_of(op.inputs, is_grid) && std::ssize(cells) == places) return cells;
    cells.clear();
  }
  add_cells(places, picture, cells);
  return cells;
}

// Boxes are in pixels if the last thing that happens to them is a product with the strides.
bool ends_in_strides(const Model& model, const Subgraph& subgraph, const OutputSources& sources) {
  const std::vector<int> stored = stored_sources(model, subgraph);
  const auto holds_strides = [&](int tensor) {
    const Tensor& factor = subgraph.tensors[stored[tensor]];
    return is_real_constant(model, factor) &&
           std::ranges::all_of(dense_reals(model, subgraph, factor), [](float value) { return value > 1.5F; });
  };
  return std::ranges::all_of(sources.computing, [&](int index) {
    const Operator& op = subgraph.operators[index];
    return model.type_of(op) == "LOGISTIC" ||
           (model.type_of(op) == "MUL" && std::ranges::any_of(op.inputs, holds_strides));
  });
}

}  // namespace

std::optional<Detector> find_yolo(const Model& model, const Entry& entry, bool data_has_boxes) {
  if (entry.inputs.size() != 1 || entry.inputs[0].shape.size() != 4) return std::nullopt;
  if (entry.outputs.size() != 1 || entry.outputs[0].shape.size() != 3) return std::nullopt;
  const Shape &input = entry.inputs[0].shape, &shape = entry.outputs[0].shape;
  const std::optional<ImageLayout> picture = image_layout(Shape(input.begin() + 1, input.end()));
  if (!picture) return std::nullopt;

  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const OutputSources sources = find_output_sources(model, subgraph, entry.outputs[0].tensor);
  const Index squashed = elements_from(model, subgraph, sources, "LOGISTIC");
  for (const bool places_first : {false, true}) {
    const Index classes = shape[places_first ? 2 : 1] - 4, places = shape[places_first ? 1 : 2];
    // Keypoints or a mask's coefficients beside the scores would pass for classes, were the scores not counted.
    const bool gives_logits = squashed == 0 && data_has_boxes && places > classes + 4;
    if (classes < 1 || places < 1 || (squashed != shape[0] * classes * places && !gives_logits)) continue;
    Detector detector{.kind = Detector::Kind::Yolo, .classes = classes};
    detector.anchors = cells_of(model, subgraph, find_detector_layers(model, entry).decoding, *picture, places);
    // YOLOv5 has its places first, three for each cell, and a fifth number that is no class.
    if (detector.anchors.empty() && (places_first || !data_has_boxes)) continue;
    detector.scores_are_logits = gives_logits;
    detector.places_first = places_first;
    if (!gives_logits && ends_in_strides(model, subgraph, sources)) {
      detector.whole_width = static_cast<float>(picture->width);
      detector.whole_height = static_cast<float>(picture->height);
    }
    return detector;
  }
  return std::nullopt;
}

}  // namespace circlet
