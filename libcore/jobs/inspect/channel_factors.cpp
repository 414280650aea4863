#include "jobs/inspect/channel_factors.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "edit/fold_preprocessing.h"
#include "ops/operator.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/normalize.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// Factors count if they leave at most this share of the weights' squared differences. Those that were fitted to the
// same weights always explain some.
constexpr double most_left_by_fitted = 0.7, most_left_by_given = 0.9;
// Rounding to 8 bits alone moves a channel's norm by less.
constexpr double least_rescaling = 0.005;

double factor_at(const ChannelFactors& factors, Index channel) {
  return factors.empty() ? 1 : factors[channel % std::ssize(factors)];
}

Index channels_of(const Tensor& tensor) { return tensor.shape.empty() ? 1 : tensor.shape.back(); }

// A layer's weights in both models. Only their magnitudes are compared, so wrong signs do not pass for a factor.
struct PairedWeights {
  enum class Layout {
    OutputsFirst,  // [output, ..., input]
    OutputsLast,   // [..., input, output]
    ByChannel,     // [..., output], where an output reads one input
  };

  Layout layout = Layout::ByChannel;
  Index inputs = 1, outputs = 1;  // channels
  Index row = 1;                  // the weights' last axis
  std::vector<float> first, other, first_bias, other_bias;

  // Calls visit(output channel, what the other's weight would be but for that channel's factor, what it is).
  template <class Visit>
  void for_each(const ChannelFactors& of_input, Visit visit) const {
    const Index count = std::ssize(first);
    for (Index i = 0; i < count; ++i) {
      const Index output = layout == Layout::OutputsFirst ? i / (count / outputs) : i % outputs;
      Index input = layout == Layout::OutputsFirst ? i % row : i / outputs;
      if (layout == Layout::ByChannel) input = output * inputs / outputs;
      if (layout == Layout::OutputsFirst && inputs > row) input += output * (inputs / row) / outputs * row;  // groups
      visit(output, std::fabs(first[i]) / factor_at(of_input, input), std::fabs(double{other[i]}));
    }
  }

  ChannelFactors fitted(const ChannelFactors& of_input) const {
    std::vector<double> expected(outputs), found(outputs);
    for_each(of_input, [&](Index output, double a, double b) {
      expected[output] += a * a;
      found[output] += b * b;
    });
    const bool has_bias = std::ssize(first_bias) == outputs && std::ssize(other_bias) == outputs;
    ChannelFactors factors(outputs);
    for (Index output = 0; output < outputs; ++output) {
      const double norm = std::sqrt(expected[output]);
      // Weights that vanish beside their bias are rounded away.
      const bool asks_bias = has_bias && norm < 1e-3 * std::fabs(first_bias[output]);
      const auto factor =
          asks_bias ? other_bias[output] / first_bias[output] : static_cast<float>(std::sqrt(found[output]) / norm);
      factors[output] = std::isnormal(factor) && factor > 0 ? factor : 1;
    }
    return factors;
  }

  double misfit(const ChannelFactors& of_input, const ChannelFactors& of_output) const {
    double sum = 0;
    for_each(of_input, [&](Index output, double a, double b) {
      const double gap = a * factor_at(of_output, output) - b;
      sum += gap * gap;
    });
    return sum;
  }

  // Empty unless they stand out from rounding and training.
  ChannelFactors output_factors(const ChannelFactors& of_input) const {
    ChannelFactors factors = fitted(of_input);
    const bool stand_out = std::ranges::any_of(factors, [](float f) { return std::fabs(f - 1) > least_rescaling; }) &&
                           misfit(of_input, factors) < most_left_by_fitted * misfit(of_input, {});
    return stand_out ? factors : ChannelFactors{};
  }

  bool undoes(const ChannelFactors& of_input) const {
    if (misfit(of_input, {}) < most_left_by_given * misfit({}, {})) return true;
    // It may rescale its own output too. By channel, that would explain anything.
    return layout != Layout::ByChannel &&
           misfit(of_input, fitted(of_input)) < most_left_by_given * misfit({}, fitted({}));
  }
};

struct ConstantReader {
  ConstantReader(const Model& whole, int subgraph)
      : model(with_signed_weights(whole)), graph(model.subgraphs[subgraph]), sources(trained_sources(model, graph)) {}

  // Empty unless that operand is a constant.
  std::vector<float> values(const Operator& op, int position) const {
    if (position >= std::ssize(op.inputs) || op.inputs[position] < 0) return {};
    const Tensor& tensor = graph.tensors[sources[op.inputs[position]]];
    if (model.data_of(tensor).empty() || !RealValues::can_read(tensor)) return {};
    return RealValues(model, graph, tensor).in_real_units() ? dense_reals(model, graph, tensor) : std::vector<float>{};
  }

  const Model model;
  const Subgraph& graph;
  std::vector<int> sources;
};

class FactorSearch {
 public:
  FactorSearch(const Model& model, int subgraph, const Model& other, int other_subgraph,
               std::span<const OperatorPair> pairs)
      : first_(model, subgraph),
        other_(other, other_subgraph),
        graph_(other_.graph),
        partners_(graph_.operators.size()),
        readers_(graph_.tensors.size()),
        factors_(graph_.tensors.size()) {
    for (const OperatorPair& pair : pairs) partners_[pair.other_op] = &first_.graph.operators[pair.op];
    for (int op = 0; op < std::ssize(graph_.operators); ++op) {
      for (const int input : graph_.operators[op].inputs) {
        if (input >= 0) readers_[input].push_back(op);
      }
    }
  }

  std::vector<ChannelFactors> run() {
    for (int index = 0; index < std::ssize(graph_.operators); ++index) {
      const Operator& op = graph_.operators[index];
      if (op.outputs.size() != 1 || op.outputs[0] < 0 || is_folded_preprocessing(graph_, op)) continue;
      ChannelFactors factors = passed_on(op);
      if (const std::optional<Weighted> layer = weighted(index)) {
        factors = layer->weights.output_factors(factors_[layer->input]);
        if (!factors.empty() && !is_undone(op.outputs[0], factors)) factors.clear();
      }
      factors_[op.outputs[0]] = std::move(factors);
    }
    for (const int output : graph_.outputs) factors_[output].clear();
    return std::move(factors_);
  }

 private:
  struct Weighted {
    int input = -1;  // tensor
    PairedWeights weights;
  };

  // A product with a constant for each channel. Where the first model lacks the operator, its constant is 1.
  std::optional<Weighted> scaling(const Operator& op, const Operator* partner) const {
    for (const int position : {1, 0}) {
      std::vector<float> other = other_.values(op, position);
      if (other.empty()) continue;
      std::vector<float> first = partner != nullptr ? first_.values(*partner, position) : std::vector{1.0F};
      const Index channels = channels_of(graph_.tensors[op.outputs[0]]);
      for (std::vector<float>* values : {&first, &other}) {
        if (values->size() == 1) *values = std::vector<float>(channels, values->front());
        if (values->empty() || std::ssize(*values) != channels) return std::nullopt;
      }
      return Weighted{op.inputs[1 - position],
                      {.inputs = channels, .outputs = channels, .first = std::move(first), .other = std::move(other)}};
    }
    return std::nullopt;
  }

  std::optional<Weighted> weighted(int index) const {
    using enum PairedWeights::Layout;
    const Operator &op = graph_.operators[index], *partner = partners_[index];
    const QuantizationFacts& facts = quantization_facts(other_.model, op);
    const int position = facts.layer ? facts.layer->input : 0;
    if (std::ssize(op.inputs) <= std::max(position, 1) || op.inputs[position] < 0) return std::nullopt;
    if (facts.formula == Formula::Product && !facts.layer) return scaling(op, partner);
    if (partner == nullptr || (!facts.layer && facts.formula != Formula::MatrixProduct)) return std::nullopt;

    PairedWeights weights{.first = first_.values(*partner, 1), .other = other_.values(op, 1)};
    if (weights.other.empty() || weights.first.size() != weights.other.size()) return std::nullopt;
    const Tensor& stored = graph_.tensors[other_.sources[op.inputs[1]]];
    if (stored.shape.empty()) return std::nullopt;
    weights.layout = !facts.layer ? OutputsLast : facts.layer->channel_axis == 0 ? OutputsFirst : ByChannel;
    weights.row = stored.shape.back();
    weights.inputs = channels_of(graph_.tensors[op.inputs[position]]);
    weights.outputs = weights.layout == OutputsFirst ? stored.shape.front() : weights.row;
    if (facts.layer) {
      weights.first_bias = first_.values(*partner, facts.layer->bias);
      weights.other_bias = other_.values(op, facts.layer->bias);
    }
    return Weighted{op.inputs[position], std::move(weights)};
  }

  // An operator that does not commute with the factors passes them on too, and shows what that costs as its own loss.
  bool keeps_channels(const Operator& op, int input) const {
    const Tensor &from = graph_.tensors[input], &to = graph_.tensors[op.outputs[0]];
    const bool reshapes =
        quantization_facts(other_.model, op).tie && element_count(from.shape) == element_count(to.shape);
    return holds_reals(to) && (channels_of(from) == channels_of(to) || reshapes);
  }
  static bool holds_reals(const Tensor& tensor) { return is_float(tensor.type) || tensor.quantized(); }

  ChannelFactors passed_on(const Operator& op) const {
    const bool multiplies = quantization_facts(other_.model, op).formula == Formula::Product;
    ChannelFactors factors;
    for (const int input : op.inputs) {
      if (input < 0 || factors_[input].empty() || !keeps_channels(op, input)) continue;
      if (factors.empty()) {
        factors = factors_[input];
      } else if (multiplies) {
        for (Index i = 0; i < std::ssize(factors); ++i) factors[i] *= static_cast<float>(factor_at(factors_[input], i));
      }
    }
    return factors;
  }

  // Whether every path from the tensor ends in weights that divide by the factors.
  bool is_undone(int start, const ChannelFactors& start_factors) const {
    std::vector<std::pair<int, ChannelFactors>> open{{start, start_factors}};
    std::set<int> seen;
    bool is_confirmed = false;
    for (std::size_t next = 0; next < open.size(); ++next) {
      const auto [tensor, factors] = open[next];
      if (std::ranges::count(graph_.outputs, tensor) > 0) return false;
      for (const int index : readers_[tensor]) {
        const Operator& op = graph_.operators[index];
        if (!seen.insert(index).second) continue;
        if (op.outputs.size() != 1 || op.outputs[0] < 0) return false;
        if (const std::optional<Weighted> layer = weighted(index)) {
          if (layer->weights.undoes(factors)) {
            is_confirmed = true;
            continue;
          }
          if (layer->weights.layout != PairedWeights::Layout::ByChannel) return false;
          open.emplace_back(op.outputs[0], layer->weights.fitted(factors));
        } else if (keeps_channels(op, tensor)) {
          open.emplace_back(op.outputs[0], factors);
        } else if (holds_reals(graph_.tensors[op.outputs[0]])) {  // and not a shape
          return false;
        }
      }
    }
    return is_confirmed;
  }

  ConstantReader first_, other_;
  const Subgraph& graph_;                  // the other's
  std::vector<const Operator*> partners_;  // by its operators; null where the first model has none
  std::vector<std::vector<int>> readers_;
  std::vector<ChannelFactors> factors_;
};

}  // namespace

std::vector<ChannelFactors> find_channel_factors(const Model& model, int subgraph, const Model& other,
                                                 int other_subgraph, std::span<const OperatorPair> pairs) {
  return FactorSearch(model, subgraph, other, other_subgraph, pairs).run();
}

}  // namespace circlet
