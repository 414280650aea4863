// The part of stored_metadata.h that is about preprocessing.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "format/metadata/card_tree.h"
#include "format/metadata/stored_metadata.h"

namespace circlet {
namespace {

// The values that pixels of 0 and 255 become.
TableTree normalized_bounds(const Normalization& normalization) {
  const auto& [mean, deviation] = normalization;
  std::vector<float> lowest(std::max(mean.size(), deviation.size())), highest(lowest.size());
  for (std::size_t i = 0; i < lowest.size(); ++i) {
    const auto scaled = [&](float pixel) { return (pixel - mean[i % mean.size()]) / deviation[i % deviation.size()]; };
    lowest[i] = std::min(scaled(0), scaled(255));
    highest[i] = std::max(scaled(0), scaled(255));
  }
  return {"Bounds", {{"highest", highest}, {"lowest", lowest}}};
}

// MediaPipe wants as many means as deviations.
Normalization of_equal_lengths(Normalization normalization) {
  auto& [mean, deviation] = normalization;
  if (mean.empty() && deviation.empty()) return {};
  const std::size_t count = std::max(mean.size(), deviation.size());
  if (mean.size() <= 1) mean = std::vector(count, mean.empty() ? 0.0F : mean[0]);
  if (deviation.size() <= 1) deviation = std::vector(count, deviation.empty() ? 1.0F : deviation[0]);
  return normalization;
}

}  // namespace

Normalization stored_normalization(const Model& model, const Warn& warn) {
  const ModelCard::Port input = first_port(model, &ModelCard::inputs, warn);
  Normalization stored = of_equal_lengths({input.mean, input.deviation});
  const Shape shape = first_shape(model, &Subgraph::inputs);
  const Index count = std::ssize(stored.mean);
  const bool fits =
      count == std::ssize(stored.deviation) && (count <= 1 || shape.empty() || std::ranges::count(shape, count) > 0);
  const bool is_usable = std::ranges::all_of(stored.mean, [](float mean) { return std::isfinite(mean); }) &&
                         std::ranges::all_of(stored.deviation, [](float value) { return std::isnormal(value); });
  if (fits && is_usable) return stored;
  warn_of_card(warn, Code::BadMetadata,
               fmt::format("its preprocessing is ignored: expected one finite mean and one deviation other than 0, or "
                           "one for each channel of {}; found the mean [{}] and the deviation [{}]",
                           to_string(shape), fmt::join(input.mean, ","), fmt::join(input.deviation, ",")));
  return {};
}

void store_normalization(Model& model, const Normalization& normalization, const Warn& warn) {
  const Normalization wanted = of_equal_lengths(normalization), old = stored_normalization(model, ignore_warning);
  if (model.subgraphs[0].inputs.empty() || (wanted.mean == old.mean && wanted.deviation == old.deviation)) return;

  TableTree card = card_to_edit(model, warn);
  TableTree& input = first_card(card, "inputs");
  drop_steps(input, "Normalization");
  input.tables("bounds").clear();
  if (!wanted.mean.empty()) {
    const Shape shape = first_shape(model, &Subgraph::inputs);
    const bool is_colour = std::ranges::count(shape, 3) > 0 || (!shape.empty() && shape.back() == 4);
    describe_content(input, {"Picture", {{"colours", enum_value("Colours", is_colour ? "rgb" : "grey")}}});
    const TableTree options{"Normalization", {{"mean", wanted.mean}, {"std", wanted.deviation}}};
    input.tables("steps").push_back({"ProcessingStep", {{"options", TableTree::Tables{options}}}});
    input.tables("bounds").push_back(normalized_bounds(wanted));
  }
  store_card(model, card);
}

}  // namespace circlet
