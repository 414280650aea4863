#include "compile/probabilities.h"

#include <cmath>
#include <set>
#include <vector>

#include "graph/primitive.h"
#include "primitives/binary.h"
#include "primitives/movement.h"
#include "primitives/rounding.h"
#include "primitives/softmax.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

bool applies(kernels::Unary::Function function, Value value) {
  const auto* unary = value.as<prim::Unary>();
  return unary != nullptr && unary->function.function == function;
}

// exp(x) / sum(exp(x)), as converters spell a softmax over another axis than the last.
bool is_spelled_out_softmax(Value value) {
  const auto* binary = value.as<prim::Binary>();
  if (binary == nullptr || binary->function != kernels::Binary::Divide) return false;
  const Value powers = behind_rounding(value.input(0)), total = behind_rounding(value.input(1));
  return applies(kernels::Unary::Exp, powers) && total.node().inputs.size() == 1 && total.count() < powers.count() &&
         behind_rounding(total.input(0)).id == powers.id;
}

// What a value picks from, joins or is the mean of; empty if it comes about in another way.
std::vector<Value> drawn_from(Value value) {
  const auto* picked = value.as<prim::Gather>();
  if (value.as<prim::View>() != nullptr || (picked != nullptr && !picked->scatters)) return {value.input(0)};
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (std::vector<Value> parts = concatenated_parts(value, axis); !parts.empty()) return parts;
  }
  if (!applies(kernels::Unary::Affine, value) || value.input(0).node().inputs.size() != 1) return {};
  const Value terms = value.input(0).input(0);
  const kernels::Unary& line = value.as<prim::Unary>()->function;
  const double share = static_cast<double>(value.count()) / static_cast<double>(terms.count());
  const bool is_mean = share < 1 && line.b == 0 && std::abs(line.a / share - 1) < 1e-6;
  return is_mean ? std::vector{terms} : std::vector<Value>{};
}

bool has_classes_on_another_axis(Value value) {
  const auto* view = value.as<prim::View>();
  return view != nullptr && value.rank() > 0 && value.shape().back() > 1 && view->window.strides.back() != 1 &&
         behind_rounding(value.input(0)).as<prim::Softmax>() != nullptr;
}

}  // namespace

bool is_probability(Value output) {
  std::set<NodeId> seen;
  for (std::vector<Value> open{output}; !open.empty();) {
    const Value value = behind_rounding(open.back());
    open.pop_back();
    if (!seen.insert(value.id).second || own_cross_entropy(value) || is_spelled_out_softmax(value)) continue;
    const std::vector<Value> sources = drawn_from(value);
    if (sources.empty()) return false;
    open.insert(open.end(), sources.begin(), sources.end());
  }
  return true;
}

std::optional<kernels::Loss> own_cross_entropy(Value output) {
  const Value last = behind_rounding(output);
  if (last.as<prim::Softmax>() != nullptr) return kernels::Loss::CrossEntropy;
  if (applies(kernels::Unary::Logistic, last)) return kernels::Loss::BinaryCrossEntropy;
  return std::nullopt;
}

Value log_of_probability(Value probability) {
  constexpr double least = 1e-7;  // as in Keras
  return unary(kernels::Unary::Log, affine(probability, 1, least));
}

Value logits_for(kernels::Loss kind, Value output) {
  const Value last = behind_rounding(output);
  const bool is_binary = kernels::is_binary(kind);
  // The model's own logits are best: their gradient cannot vanish.
  if (own_cross_entropy(output) == (is_binary ? kernels::Loss::BinaryCrossEntropy : kind)) {
    return is_binary ? reshape(last.input(0), output.shape()) : affine(last.input(0), last.as<prim::Softmax>()->beta);
  }
  if (!is_probability(output)) return convert(output, Element::Real);
  if (!is_binary && has_classes_on_another_axis(last)) {
    fail(Code::BadOption,
         "cross-entropy needs the classes on the output's last axis, and its SOFTMAX runs along another; use "
         "binary-cross-entropy, or @output with the SOFTMAX's own tensor");
  }
  const Value probability = reshape(last, output.shape());
  const Value logarithm = log_of_probability(probability);
  return is_binary ? logarithm - log_of_probability(affine(probability, -1, 1)) : logarithm;
}

TargetUse target_use(Value output, std::optional<kernels::Loss> loss) {
  const std::optional<kernels::Loss> own = own_cross_entropy(output);
  if (!loss) loss = own;
  TargetUse use{.is_probability = is_probability(output),
                .is_categorical = (loss == kernels::Loss::Dice ? own : loss) == kernels::Loss::CrossEntropy};
  if (loss) use.loss = kernels::classifies(*loss) ? TargetUse::CrossEntropy : TargetUse::Regression;
  return use;
}

}  // namespace circlet
