#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

using Taps = std::vector<double>;

Outcome pooled(double (*reduce)(const Taps&)) {
  return [reduce](const NdArrays& in, const Options& options) {
    const NdArray& x = in[0];
    const SlidingWindow window(x.shape, {options.integer("filter_height"), options.integer("filter_width")}, options);
    const auto element = [&](const Shape& at) {
      Taps taps;
      window.for_each_tap(
          at, [&](Index row, Index column, Index, Index) { taps.push_back(x[{at[0], row, column, at[3]}]); });
      return reduce(taps);
    };
    return with_activation(tabulate(window.output_shape(x.shape[3]), element), options);
  };
}

double largest(const Taps& taps) { return std::ranges::max(taps); }
double average(const Taps& taps) { return std::reduce(taps.begin(), taps.end()) / static_cast<double>(taps.size()); }
double root_mean_square(const Taps& taps) {
  return std::sqrt(std::inner_product(taps.begin(), taps.end(), taps.begin(), 0.0) / static_cast<double>(taps.size()));
}

Options pool(Padding padding, Extent filter, Extent stride, Activation activation = linear) {
  Options options = window_options("Pool2DOptions", padding, stride, {}, activation);
  options.fields.push_back({"filter_height", filter.height});
  options.fields.push_back({"filter_width", filter.width});
  return options;
}

CaseList cases_of(const char* type, const Outcome& oracle) {
  return {
      {type, pool(valid, {2, 2}, {2, 2}), {reals({1, 4, 5, 17})}, oracle},
      {type, pool(same, {3, 3}, {2, 2}), {reals({2, 5, 4, 3})}, oracle},
      {type, pool(same, {2, 3}, {1, 1}, relu), {reals({1, 3, 4, 2})}, oracle},
      {type, pool(valid, {1, 2}, {2, 3}, relu6), {reals({1, 5, 6, 2}, -9, 12)}, oracle},
      {type, pool(valid, {3, 4}, {3, 4}), {reals({1, 3, 4, 5})}, oracle},
      {type, pool(same, {5, 5}, {1, 1}), {reals({1, 2, 2, 2}, -2, -1)}, oracle},
      {type, pool(same, {0, 2}, {1, 1}), {reals({1, 2, 2, 1})}, Code::BadOption},
      {type, pool(same, {2, 2}, {1, 1}), {reals({2, 2})}, Code::RankMismatch},
      {type, pool(same, {2, 2}, {1, 1}), {integers({1, 2, 2, 1}, 0, 1)}, Code::UnsupportedOperator},
  };
}

const Cases max_cases("max pooling", [] { return cases_of("MAX_POOL_2D", pooled(largest)); });
const Cases average_cases("average pooling", [] { return cases_of("AVERAGE_POOL_2D", pooled(average)); });
const Cases l2_cases("L2 pooling", [] { return cases_of("L2_POOL_2D", pooled(root_mean_square)); });

}  // namespace
}  // namespace circlet::test
