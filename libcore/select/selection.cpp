#include "select/selection.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/diagnostic.h"
#include "data/files/words.h"
#include "select/operator_selection.h"

namespace circlet {
namespace {

constexpr std::array<std::string_view, 4> rank_names{"all", "bias", "upper", "lower"};

// "last3": the weights of that many units at a layer's end, without the bias.
std::optional<Index> parse_last_units(std::string_view rank) {
  constexpr std::string_view word = "last";
  if (!rank.starts_with(word)) return std::nullopt;
  const std::optional<Index> count = as_numeral(rank.substr(word.size()));
  return count > 0 ? count : std::nullopt;
}

struct RankedSelector {
  std::string selector;
  TrainRank train_rank = TrainRank::All;
  std::optional<Index> last_units;  // in place of the lower half
};

class Matcher {
 public:
  Matcher(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses)
      : model_(model), entry_(model.subgraphs[entry_subgraph]), uses_(uses) {}

  // Splits "3=upper". A name may contain '=' too.
  RankedSelector split_rank(const std::string& text) const {
    const std::size_t sign = text.rfind('=');
    const auto is_name = [&](const ConstantUse& use) {
      return model_.subgraphs[use.subgraph].tensors[use.tensor].name == text;
    };
    if (sign == std::string::npos || std::ranges::any_of(uses_, is_name)) return {text, TrainRank::All};
    if (const auto units = parse_last_units(std::string_view(text).substr(sign + 1))) {
      return {text.substr(0, sign), TrainRank::Lower, units};
    }
    const auto* name = std::ranges::find(rank_names, std::string_view(text).substr(sign + 1));
    if (name == rank_names.end()) return {text, TrainRank::All};
    return {text.substr(0, sign), static_cast<TrainRank>(name - rank_names.begin())};
  }

  // The indexes of the uses that a selector matches, of which there must be some.
  std::vector<std::size_t> find(std::string_view key, const std::string& selector) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      if (matches(selector, uses_[i])) found.push_back(i);
    }
    if (!found.empty()) return found;
    const bool tries_rank = selector.find('=') != std::string::npos;
    fail(Code::BadSelector, "{} '{}' matches no parameter{}", Message::naming(key), selector,
         tries_rank ? compose("; only @train takes a rank, which is all, bias, upper or lower")
                    : frozen_by_rule(selector));
  }

 private:
  bool matches_operator(const std::string& selector, const ConstantUse& use) const {
    if (const auto range = parse_operator_range(selector))
      return use.entry_op >= range->first && use.entry_op <= range->last;
    const OperatorCode& code = model_.operator_codes[model_.subgraphs[use.subgraph].operators[use.op].code];
    return selects_type(selector, code) || selector == model_.type_of(entry_.operators[use.entry_op]);
  }

  // A weight that the rule misses, such as a position embedding, is likely the operators' largest constant.
  Message frozen_by_rule(const std::string& selector) const {
    Message note;
    Index largest = 0;
    for (const ConstantUse& use : uses_) {
      const Shape& shape = model_.subgraphs[use.subgraph].tensors[use.tensor].shape;
      if (!matches_operator(selector, use) || element_count(shape) <= largest) continue;
      largest = element_count(shape);
      note = compose(": the constant {} {} stays frozen unless @train gives its name",
                     tensor_label(model_, use.subgraph, use.tensor), to_string(shape));
    }
    return note;
  }

  bool matches(const std::string& selector, const ConstantUse& use) const {
    if (selector == "*" || matches_operator(selector, use)) return use.is_parameter;
    if (parse_operator_range(selector)) return false;
    const Subgraph& subgraph = model_.subgraphs[use.subgraph];
    const auto names = [&](int tensor) { return selects_name(selector, subgraph.tensors[tensor].name); };
    return names(use.tensor) || names(subgraph.operators[use.op].inputs[use.position]);
  }

  const Model& model_;
  const Subgraph& entry_;
  std::span<const ConstantUse> uses_;
};

// What the flags say of one use.
struct Choice {
  int order = -1;  // of the last flag that matched it
  bool trains = false;
  std::optional<UnitRange> units;
};

Choice choice_at_rank(const Model& model, const ConstantUse& use, TrainRank train_rank, int order) {
  if (train_rank == TrainRank::All || use.is_bias) return {order, true};
  if (train_rank == TrainRank::Bias) return {order, false};
  const Tensor& weights = model.subgraphs[use.subgraph].tensors[use.tensor];
  if (use.units_axis < 0 || use.units_axis >= std::ssize(weights.shape)) return {order, true};
  const Index units = weights.shape[use.units_axis];
  if (units < 2) return {order, train_rank == TrainRank::Lower};
  const Index first = train_rank == TrainRank::Upper ? 0 : units / 2;
  return {order, true, UnitRange{use.units_axis, first, train_rank == TrainRank::Upper ? units / 2 : units - first}};
}

Choice choice_of_last_units(const Model& model, const ConstantUse& use, Index count, int order) {
  const Shape& shape = model.subgraphs[use.subgraph].tensors[use.tensor].shape;
  if (use.is_bias || use.units_axis < 0 || use.units_axis >= std::ssize(shape)) return {order, !use.is_bias};
  const Index units = shape[use.units_axis];
  return count < units ? Choice{order, true, UnitRange{use.units_axis, units - count, count}} : Choice{order, true};
}

void choose_last_operators(std::span<const ConstantUse> uses, int count, std::vector<Choice>& choices) {
  int current = -1;
  for (std::size_t i = uses.size(); i-- > 0;) {
    if (!uses[i].is_parameter) continue;
    if (uses[i].entry_op != current && count-- == 0) return;
    current = uses[i].entry_op;
    choices[i] = {0, true};
  }
}

// A tied constant is one parameter: the last flag that matches any of its uses holds for all of them.
void spread_over_ties(std::span<const ConstantUse> uses, std::vector<Choice>& choices) {
  std::map<TensorRef, Choice> last;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    Choice& choice = last[uses[i].stored()];
    if (choices[i].order > choice.order) choice = choices[i];
  }
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].is_parameter || choices[i].order >= 0) choices[i] = last[uses[i].stored()];
  }
}

std::vector<Choice> choose(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses,
                           const Selection& selection) {
  const Matcher matcher(model, entry_subgraph, uses);
  std::vector<Choice> choices(uses.size());
  if (selection.train_last || selection.train.empty()) {
    choose_last_operators(uses, selection.train_last.value_or(static_cast<int>(uses.size())), choices);
  }
  int order = 0;
  for (const std::string& text : selection.train) {
    const auto [selector, train_rank, last_units] = matcher.split_rank(text);
    const std::vector<std::size_t> found = matcher.find("train", selector);
    const bool has_halves = std::ranges::any_of(found, [&](std::size_t i) { return uses[i].units_axis >= 0; });
    if (!has_halves && (train_rank == TrainRank::Upper || train_rank == TrainRank::Lower)) {
      fail(Code::BadSelector,
           "@train '{}' matches no layer that has halves: expected a dense layer, or a 2-D convolution of any kind",
           text);
    }
    ++order;
    for (const std::size_t i : found) {
      choices[i] = last_units ? choice_of_last_units(model, uses[i], *last_units, order)
                              : choice_at_rank(model, uses[i], train_rank, order);
    }
  }
  for (const std::string& selector : selection.freeze) {
    for (const std::size_t i : matcher.find("freeze", selector)) choices[i] = {order + 1, false};
  }
  if (selection.tie_shared_constants) spread_over_ties(uses, choices);
  return choices;
}

}  // namespace

std::string_view to_string(TrainRank train_rank) { return rank_names[static_cast<std::size_t>(train_rank)]; }

std::vector<ConstantUse> select_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses,
                                     const Selection& selection) {
  const std::vector<Choice> choices = choose(model, entry_subgraph, uses, selection);
  std::vector<ConstantUse> selected;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (!choices[i].trains) continue;
    ConstantUse& use = selected.emplace_back(uses[i]);
    use.trained_units = choices[i].units;
    if (use.trained_units && model.subgraphs[use.subgraph].tensors[use.tensor].sparsity) {
      fail(Code::BadSelector, "{} is sparse, so it has no halves: give operator {} the rank all or bias",
           tensor_label(model, use.subgraph, use.tensor), use.entry_op);
    }
  }
  if (selected.empty()) {
    const bool has_any = std::ranges::any_of(uses, &ConstantUse::is_parameter);
    fail(Code::NothingTrains, "nothing trains: {}",
         has_any ? "every parameter is frozen" : "the model has no parameters");
  }
  return selected;
}

}  // namespace circlet
