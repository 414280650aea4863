#include "select/constant_patterns.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

constexpr Index rows_for_sinusoids = 16, rows_for_filters = 256, most_judged_values = Index{1} << 18;
constexpr Index shortest_sinusoid = 8;

// The start of a constant, as a matrix whose rows run along its first axis above 1.
struct LeadingRows {
  std::vector<float> values;  // none if it cannot be read so
  Index rows = 0, columns = 0;
  Index innermost = 1;  // the size of its last axis above 1
};

LeadingRows leading_rows(const Model& model, const Subgraph& subgraph, const Tensor& tensor, Index most_rows) {
  Shape sizes = tensor.shape;
  std::erase(sizes, 1);
  if (sizes.size() < 2 || element_count(sizes) == 0 || tensor.sparsity || !ConstantDecoder::can_read(tensor)) return {};
  const Index columns = element_count(sizes) / sizes[0];
  const Index count = std::min(std::min(sizes[0], most_rows) * columns, most_judged_values);
  LeadingRows start{std::vector<float>(count), count / columns, columns, sizes.back()};
  ConstantDecoder(model, &subgraph, tensor).read(0, std::span(start.values));
  return start;
}

// If the lines along one axis are sinusoids, how far their frequencies differ. Any sinusoid has
// x[i - 1] + x[i + 1] = c x[i], where c is twice the cosine of its step; this gives the spread of c.
std::optional<double> sinusoid_spread(const LeadingRows& matrix, bool along_rows) {
  const Index lines = along_rows ? matrix.rows : matrix.columns, length = along_rows ? matrix.columns : matrix.rows;
  const Index step = along_rows ? 1 : matrix.columns;
  if (length < shortest_sinusoid) return std::nullopt;
  double misfit = 0, change = 0, least = 2, most = -2;
  for (Index line = 0; line < lines; ++line) {
    const float* x = matrix.values.data() + line * (along_rows ? matrix.columns : 1);
    double middles = 0, products = 0, sides = 0;
    for (Index i = step; i < (length - 1) * step; i += step) {
      const double middle = x[i], before = x[i - step], side = before + x[i + step];
      middles += middle * middle;
      products += middle * side;
      sides += side * side;
      change += (middle - before) * (middle - before);
    }
    if (middles == 0) continue;
    const double c = products / middles;
    misfit += sides - c * products;
    least = std::min(least, c);
    most = std::max(most, c);
  }
  // Noise misses by about as much as it changes. The margin allows for a table that was rounded to 8 bits.
  return misfit < change / 100 && change > 0 ? std::optional(most - least) : std::nullopt;
}

// The share of the values that equal the one so many places before.
double repeated_share(const std::vector<float>& values, Index distance) {
  Index repeats = 0;
  for (Index i = distance; i < std::ssize(values); ++i) repeats += values[i] == values[i - distance] ? 1 : 0;
  return static_cast<double>(repeats) / static_cast<double>(std::max<Index>(std::ssize(values) - distance, 1));
}

}  // namespace

bool is_fourier_basis(const Model& model, const Subgraph& subgraph, const Tensor& tensor) {
  if (element_count(tensor.shape) < least_values_to_judge) return false;
  const LeadingRows start = leading_rows(model, subgraph, tensor, rows_for_sinusoids);
  constexpr double least_spread = 0.05;
  return sinusoid_spread(start, false) > least_spread || sinusoid_spread(start, true) > least_spread;
}

bool is_filter_bank(const Model& model, const Subgraph& subgraph, const Tensor& tensor) {
  if (element_count(tensor.shape) < least_values_to_judge) return false;
  const std::vector<float> values = leading_rows(model, subgraph, tensor, rows_for_filters).values;
  const Index zeros = std::ranges::count(values, 0.0F);
  return zeros < std::ssize(values) && 2 * zeros > std::ssize(values) &&
         std::ranges::all_of(values, [](float value) { return value >= 0; });
}

bool is_fixed_table(const Model& model, const Subgraph& subgraph, const Tensor& tensor) {
  const LeadingRows start = leading_rows(model, subgraph, tensor, rows_for_sinusoids);
  const std::vector<float>& values = start.values;
  constexpr float least_masking_value = 1e4F;
  if (!std::ranges::all_of(values, [](float value) { return std::abs(value) < least_masking_value; })) return true;
  if (std::ranges::adjacent_find(values, std::ranges::not_equal_to{}) == values.end()) return false;
  // A table over a picture repeats in half of its columns, and a mask nearly everywhere.
  if (std::max(repeated_share(values, 1), repeated_share(values, start.innermost)) > 1.0 / 3) return true;
  return sinusoid_spread(start, false) || sinusoid_spread(start, true);
}

}  // namespace circlet
