#include <cmath>

#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

// Of the elements that differ from `at` only on the axes from `first` to `last`.
double mean_around(const NdArray& x, const Shape& at, int first, int last) {
  const Shape extent(x.shape.begin() + first, x.shape.begin() + last + 1);
  double sum = 0;
  for_each_index(extent, [&](const Shape& inner) {
    Shape other = at;
    std::ranges::copy(inner, other.begin() + first);
    sum += x[other];
  });
  return sum / static_cast<double>(element_count(extent));
}

NdArray over_root_mean_square(const NdArray& x, int first, int last, double epsilon) {
  const NdArray squares = zip(x, x, std::multiplies());
  return tabulate(x.shape,
                  [&](const Shape& at) { return x[at] / std::sqrt(mean_around(squares, at, first, last) + epsilon); });
}

NdArray l2(const NdArrays& in) {
  const int last = in[0].rank() - 1;
  return map(over_root_mean_square(in[0], last, last, 0), [&](double x) { return x / std::sqrt(in[0].shape[last]); });
}

NdArray rms(const NdArrays& in, const Options& options) {
  const int last = in[0].rank() - 1;
  return zip(over_root_mean_square(in[0], last, last, options.real("epsilon")), in[1], std::multiplies());
}

NdArray instance(const NdArrays& in, const Options& options) {
  const NdArray& x = in[0];
  const int first = x.rank() == 4 ? 1 : 2;
  const NdArray centred = tabulate(x.shape, [&](const Shape& at) { return x[at] - mean_around(x, at, first, 2); });
  const NdArray normal = over_root_mean_square(centred, first, 2, options.real("epsilon"));
  const auto element = [&](const Shape& at) {
    const Shape channel = {at[x.rank() == 4 ? 3 : 1]};
    return normal[at] * in[1].broadcast_at(channel) + in[2].broadcast_at(channel);
  };
  return with_activation(tabulate(x.shape, element), options);
}

NdArray local_response(const NdArrays& in, const Options& options) {
  const NdArray& x = in[0];
  return tabulate(x.shape, [&](const Shape& at) {
    double sum = 0;
    for (Shape other = {at[0], at[1], at[2], 0}; x.contains(other); ++other[3]) {
      if (std::abs(other[3] - at[3]) <= options.integer("radius")) sum += x[other] * x[other];
    }
    return x[at] / std::pow(options.real("bias") + options.real("alpha") * sum, options.real("beta"));
  });
}

NdArray rope(const NdArrays& in, const Options& options) {
  const NdArray& x = in[0];
  const Index apart = options.integer("mode") == 0 ? x.shape[3] / 2 : 1;
  return tabulate(x.shape, [&](const Shape& at) {
    const bool leads = at[3] / apart % 2 == 0;
    const double partner = x[{at[0], at[1], at[2], at[3] + (leads ? apart : -apart)}];
    return x[at] * in[2].broadcast_at(at) + (leads ? -partner : partner) * in[1].broadcast_at(at);
  });
}

Options with_radius(Index radius) {
  return {"LocalResponseNormalizationOptions", {{"radius", radius}, {"bias", 1.5}, {"alpha", 0.5}, {"beta", 0.75}}};
}

Options with_mode(Index mode) { return {"RoPEOptions", {{"mode", mode}}}; }

const Cases normalization_cases("normalization", [] {
  const Options instance_options{"InstanceNormOptions", {{"epsilon", 0.125}, fused(relu)}};
  const Options rms_options{"RmsNormOptions", {{"epsilon", 0.125}}};
  const OperandSpec table = reals({1, 1, 3, 6});
  return CaseList{
      {"L2_NORMALIZATION", {}, {reals({2, 3, 5})}, l2},
      {"L2_NORMALIZATION", {}, {reals({})}, Code::RankMismatch},
      {"LOCAL_RESPONSE_NORMALIZATION", with_radius(2), {reals({1, 2, 3, 7})}, local_response},
      {"LOCAL_RESPONSE_NORMALIZATION", with_radius(1 << 30), {reals({2, 1, 1, 3})}, local_response},
      {"LOCAL_RESPONSE_NORMALIZATION", with_radius(-1), {reals({1, 1, 1, 3})}, Code::BadOption},
      {"INSTANCE_NORM", instance_options, {reals({2, 3, 2, 4}), reals({4}), reals({4})}, instance},
      {"INSTANCE_NORM", instance_options, {reals({2, 3, 5}), reals({3}), reals({1})}, instance},
      {"INSTANCE_NORM", instance_options, {reals({2, 3, 5}), reals({5}), reals({5})}, Code::ShapeMismatch},
      {"RMS_NORM", rms_options, {reals({2, 3, 5}), reals({5})}, rms},
      {"RMS_NORM", rms_options, {reals({1, 2, 2, 3}), reals({1})}, rms},
      {"RMS_NORM", rms_options, {reals({2, 3, 5}), reals({3})}, Code::ShapeMismatch},
      {"ROPE", with_mode(0), {reals({1, 2, 3, 6}), table, table}, rope},
      {"ROPE", with_mode(1), {reals({1, 2, 3, 6}), table, table}, rope},
      {"ROPE", with_mode(2), {table, table, table}, Code::BadOption},
      {"ROPE", with_mode(0), {reals({1, 1, 2, 6}), table, table}, Code::ShapeMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
