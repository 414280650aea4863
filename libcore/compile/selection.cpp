#include "compile/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "graph/diagnostic.h"

namespace circlet {
namespace {

struct OperatorRange {
  int first = 0;
  int last = 0;
};

// "3" or "3-7".
std::optional<OperatorRange> parse_range(const std::string& text) {
  OperatorRange range;
  const char* end = text.data() + text.size();
  std::from_chars_result parsed = std::from_chars(text.data(), end, range.first);
  range.last = range.first;
  if (parsed.ec == std::errc{} && parsed.ptr != end && *parsed.ptr == '-') {
    parsed = std::from_chars(parsed.ptr + 1, end, range.last);
  }
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(range) : std::nullopt;
}

class Matcher {
 public:
  Matcher(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses)
      : model_(model), entry_(model.subgraphs[entry_subgraph]), uses_(uses) {}

  // Marks each use that one of the selectors matches.
  void mark(std::string_view flag, std::span<const std::string> selectors, std::vector<bool>& marks) const {
    for (const std::string& selector : selectors) {
      bool matched = false;
      for (std::size_t i = 0; i < uses_.size(); ++i) {
        if (!matches(selector, uses_[i])) continue;
        marks[i] = true;
        matched = true;
      }
      if (!matched) fail(Code::BadSelector, "{} '{}' matches no parameter{}", flag, selector, frozen_by_rule(selector));
    }
  }

 private:
  bool matches_operator(const std::string& selector, const ConstantUse& use) const {
    if (const auto range = parse_range(selector)) return use.entry_op >= range->first && use.entry_op <= range->last;
    return selector == model_.type_of(model_.subgraphs[use.subgraph].operators[use.op]) ||
           selector == model_.type_of(entry_.operators[use.entry_op]);
  }

  // A weight that the rule misses, such as a position embedding, is likely the operators' largest constant.
  std::string frozen_by_rule(const std::string& selector) const {
    std::string note;
    Index largest = 0;
    for (const ConstantUse& use : uses_) {
      const Shape& shape = model_.subgraphs[use.subgraph].tensors[use.tensor].shape;
      if (!matches_operator(selector, use) || element_count(shape) <= largest) continue;
      largest = element_count(shape);
      note = fmt::format(": the constant {} {} stays frozen unless --train gives its name",
                         tensor_label(model_, use.subgraph, use.tensor), to_string(shape));
    }
    return note;
  }

  bool matches(const std::string& selector, const ConstantUse& use) const {
    if (selector == "*" || matches_operator(selector, use)) return use.is_parameter;
    if (parse_range(selector)) return false;
    const Subgraph& subgraph = model_.subgraphs[use.subgraph];
    const auto names = [&](int tensor) {
      const std::string& name = subgraph.tensors[tensor].name;
      return selector == name || fnmatch(selector.c_str(), name.c_str(), 0) == 0;
    };
    return names(use.tensor) || names(subgraph.operators[use.op].inputs[use.position]);
  }

  const Model& model_;
  const Subgraph& entry_;
  std::span<const ConstantUse> uses_;
};

void mark_last_operators(std::span<const ConstantUse> uses, int count, std::vector<bool>& marks) {
  int current = -1;
  for (std::size_t i = uses.size(); i-- > 0;) {
    if (!uses[i].is_parameter) continue;
    if (uses[i].entry_op != current && count-- == 0) return;
    current = uses[i].entry_op;
    marks[i] = true;
  }
}

// A tied constant is one parameter: it trains or is frozen in all its uses.
void spread_over_ties(std::span<const ConstantUse> uses, std::vector<bool>& marks) {
  std::set<TensorRef> marked;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (marks[i]) marked.insert(uses[i].stored());
  }
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].is_parameter && marked.contains(uses[i].stored())) marks[i] = true;
  }
}

}  // namespace

std::vector<ConstantUse> select_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses,
                                     const Selection& selection) {
  const Matcher matcher(model, entry_subgraph, uses);
  std::vector<bool> trained(uses.size());
  std::vector<bool> frozen(uses.size());
  if (selection.train.empty() && !selection.train_last) {
    for (std::size_t i = 0; i < uses.size(); ++i) trained[i] = uses[i].is_parameter;
  }
  matcher.mark("--train", selection.train, trained);
  if (selection.train_last) mark_last_operators(uses, *selection.train_last, trained);
  matcher.mark("--freeze", selection.freeze, frozen);
  if (selection.tie_shared_constants) {
    spread_over_ties(uses, trained);
    spread_over_ties(uses, frozen);
  }

  std::vector<ConstantUse> selected;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (trained[i] && !frozen[i]) selected.push_back(uses[i]);
  }
  if (selected.empty()) {
    const bool has_any = std::ranges::any_of(uses, &ConstantUse::is_parameter);
    fail(Code::NothingTrains, "nothing trains: {}",
         has_any ? "every parameter is frozen" : "the model has no parameters");
  }
  return selected;
}

}  // namespace circlet
