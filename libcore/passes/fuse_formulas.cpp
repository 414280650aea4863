// Each formula has one core that is no polynomial. From a node that could be it, the pass walks back to the tensors
// that could be the formula's input, expands what follows each of them, and looks for a node with the formula's
// polynomial.
#include "passes/fuse_formulas.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/primitive.h"
#include "passes/expansion.h"
#include "passes/fuse_attention.h"

namespace circlet {
namespace {

// What a node that ends a formula becomes.
struct Replacement {
  prim::Attributes attributes;
  std::vector<NodeId> inputs;
};

// gain (x - mean) core scale + offset, where the mean, the scale and the offset may each be missing.
std::optional<Replacement> as_normalization(const Polynomial& found, kernels::Normalization norm, NodeId x) {
  NodeId scale = no_node, offset = no_node;
  for (const auto& term : found.terms()) (term.first.core == 0 ? offset : scale) = term.first.row;
  const double gain = found[{.x = 1, .core = 1, .row = scale}];
  Polynomial::Terms wanted{{{.x = 1, .core = 1, .row = scale}, gain}};
  if (norm.centers) wanted[{.mean = 1, .core = 1, .row = scale}] = -gain;
  if (offset != no_node) wanted[{.row = offset}] = 1;
  if (!found.matches(Polynomial(std::move(wanted)))) return std::nullopt;
  norm.gain = static_cast<float>(gain);
  std::vector<NodeId> inputs{x, scale, offset};
  std::erase(inputs, no_node);
  return Replacement{prim::Normalize{norm, scale != no_node, offset != no_node}, std::move(inputs)};
}

// The function x logistic(argument), if a kernel has it.
std::optional<kernels::Unary> gated_by_logistic(const Polynomial& argument) {
  constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (argument.matches({{Monomial{.x = 1}, linear}, {Monomial{.x = 3}, linear * 0.044715}})) {
    return kernels::Unary{kernels::Unary::GeluTanh};
  }
  const double slope = argument[{.x = 1}];
  if (!argument.matches({{Monomial{.x = 1}, slope}})) return std::nullopt;
  return kernels::Unary{kernels::Unary::Swish, static_cast<float>(slope)};
}

class FormulaFuser {
 public:
  FormulaFuser(Graph& graph, const Backend& backend)
      : graph_(graph), backend_(backend), readers_(list_readers(graph)) {}

  void try_core(Value core) {
    if (readers_[core.id].empty() || !core.per_sample() || !core.is_real() || core.count() == 0) return;
    if (const std::optional<int> power = power_of_inverse_root(core)) return fuse_normalization(core, *power);
    const auto* unary = core.as<prim::Unary>();
    if (unary == nullptr) return;
    const kernels::Unary gate = unary->function;
    const bool is_bounded = gate.function == kernels::Unary::Clamp && gate.a == 0 && std::isfinite(gate.b);
    if (is_bounded || gate.function == kernels::Unary::Logistic || gate.function == kernels::Unary::Tanh) {
      fuse_activation(core, gate);
    }
  }

 private:
  // 1 for an inverse root, and -1 for a root.
  std::optional<int> power_of_inverse_root(Value value) const {
    if (const auto* unary = value.as<prim::Unary>()) {
      if (unary->function.function == kernels::Unary::Rsqrt) return 1;
      if (unary->function.function == kernels::Unary::Sqrt) return -1;
    } else if (const auto* binary = value.as<prim::Binary>();
               binary != nullptr && binary->function == kernels::Binary::Power) {
      const double exponent = stored_number(value.input(1), backend_).value_or(0);
      if (std::abs(exponent) == 0.5) return exponent < 0 ? 1 : -1;
    }
    return std::nullopt;
  }

  // The nearest values that `value` comes from by arithmetic, itself included, and the earliest first.
  std::vector<Value> sources_of(Value value) const {
    constexpr std::size_t most_sources = 24;
    std::vector<Value> sources{value};
    for (std::size_t next = 0; next < sources.size() && sources.size() < most_sources; ++next) {
      const Value source = sources[next];
      const Node& node = source.node();
      const bool is_arithmetic = node.as<prim::Unary>() != nullptr || node.as<prim::Binary>() != nullptr ||
                                 node.as<prim::View>() != nullptr || node.primitive->traits.is_alias;
      if (!is_arithmetic && !summed_width(source)) continue;
      for (const NodeId input : node.inputs) {
        if (graph_[input].per_sample() && std::ranges::count(sources, input, &Value::id) == 0) {
          sources.push_back(graph_.value(input));
        }
      }
    }
    std::ranges::sort(sources, {}, &Value::id);
    return sources;
  }

  void fuse_normalization(Value root, int power) {
    for (const Value x : sources_of(root.input(0))) {
      kernels::Normalization norm{x.count() / root.count()};
      if (norm.width < 2 || x.count() % root.count() != 0) continue;
      const auto core_of = [&](const Polynomial& radicand) -> std::optional<Polynomial> {
        const double scale = radicand[{.mean_square = 1}], epsilon = radicand[{}];
        norm.centers = radicand[{.mean = 2}] != 0;
        Polynomial::Terms variance{{{.mean_square = 1}, scale}};
        if (norm.centers) variance[{.mean = 2}] = -scale;
        if (!(scale > 0) || !radicand.matches(Polynomial(std::move(variance)) + Polynomial::constant(epsilon))) {
          return std::nullopt;
        }
        norm.epsilon = static_cast<float>(epsilon / scale);
        return Polynomial{{Monomial{.core = power}, std::pow(scale, -0.5 * power)}};
      };
      const auto recognize = [&](const Polynomial& found) { return as_normalization(found, norm, x.id); };
      if (replace({x, norm.width, root.id, core_of}, recognize)) return;
    }
  }

  // The core symbol is the gate that runs from 0 to 1.
  void fuse_activation(Value core, kernels::Unary gate) {
    for (const Value x : sources_of(core.input(0))) {
      // The input is read twice: by the gate, and by the product.
      if (x.count() != core.count() || readers_[x.id].size() < 2) continue;
      std::optional<kernels::Unary> function;
      const auto core_of = [&](const Polynomial& argument) -> std::optional<Polynomial> {
        const Polynomial symbol{{Monomial{.core = 1}, 1}};
        if (gate.function == kernels::Unary::Clamp) {
          if (!argument.matches({{Monomial{.x = 1}, gate.b / 6.0}, {Monomial{}, gate.b / 2.0}})) return std::nullopt;
          function = {kernels::Unary::HardSwish};
          return symbol * gate.b;
        }
        // tanh(u) = 2 logistic(2 u) - 1
        const bool is_tanh = gate.function == kernels::Unary::Tanh;
        function = gated_by_logistic(is_tanh ? argument * 2 : argument);
        if (!function) return std::nullopt;
        return is_tanh ? symbol * 2 + Polynomial::constant(-1) : symbol;
      };
      const auto recognize = [&](const Polynomial& found) -> std::optional<Replacement> {
        if (!function || !found.matches({{Monomial{.x = 1, .core = 1}, 1}})) return std::nullopt;
        return Replacement{prim::Unary{*function}, {x.id}};
      };
      if (replace({x, 1, core.id, core_of}, recognize)) return;
    }
  }

  // Replaces the last node that ends the formula. One that only continues a value which others read too would compute
  // it again, so it is passed over.
  bool replace(const ExpansionRequest& request,
               const std::function<std::optional<Replacement>(const Polynomial&)>& recognize) {
    const std::map<NodeId, Polynomial> expanded = expand(request, readers_, backend_);
    NodeId last = no_node;
    std::optional<Replacement> chosen;
    for (const auto& [id, polynomial] : expanded) {
      const Node& node = graph_[id];
      if (node.count() != request.x.count() || node.primitive->traits.is_alias) continue;
      std::optional<Replacement> formula = recognize(polynomial);
      if (!formula || (chosen && !leads_only_to(last, id))) continue;
      // A Unary has its input's shape.
      if (std::holds_alternative<prim::Unary>(formula->attributes) && node.shape != request.x.shape()) continue;
      chosen = std::move(formula);
      last = id;
    }
    if (!chosen) return false;
    graph_[last].primitive = make_primitive(std::move(chosen->attributes));
    graph_[last].inputs = std::move(chosen->inputs);
    return true;
  }

  bool leads_only_to(NodeId from, NodeId to) const {
    while (from < to && readers_[from].size() == 1) from = readers_[from][0];
    return from == to;
  }

  Graph& graph_;
  const Backend& backend_;
  ReaderLists readers_;  // as they were before the pass
};

}  // namespace

void fuse_formulas(Graph& graph, const PlanTarget& target) {
  if (!target.fuses_nodes) return;
  fuse_attention(graph);
  FormulaFuser fuser(graph, target.backend);
  for (NodeId id = 0; id < graph.size(); ++id) fuser.try_core(graph.value(id));
}

}  // namespace circlet
