#include "compile/clip_scores.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "compile/probabilities.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/ranking.h"
#include "primitives/rounding.h"
#include "primitives/unary.h"

namespace circlet {

Value highest_of_calls(std::span<const Value> calls, Value counted) {
  const bool is_logistic = std::ranges::all_of(
      calls, [](Value output) { return own_cross_entropy(output) == kernels::Loss::BinaryCrossEntropy; });
  const bool has_probabilities = is_probability(calls.back());
  const Index elements = calls.back().count();
  std::vector<Value> scores, unrounded;
  for (const Value output : calls) {
    Value score = has_probabilities ? behind_rounding(output) : output;
    if (is_logistic) score = score.input(0);
    scores.push_back(reshape(score, {elements, 1}));
    // Rounded scores often tie, above all where they saturate, and the earliest call would then get every gradient.
    unrounded.push_back(reshape(convert(behind_rounding(score), Element::Real), {elements, 1}));
  }
  const Value order = concatenate(unrounded, 1);
  const Value best =
      ranking(select(counted, order, scalar(order, std::numeric_limits<float>::lowest())), 1, Order::LargestFirst);
  const Value highest =
      gather(concatenate(scores, 1), best, {.batch = elements, .rows = std::ssize(calls)}, calls.back().shape());
  return is_logistic ? unary(kernels::Unary::Logistic, highest) : highest;
}

}  // namespace circlet
