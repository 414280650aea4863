#include "select/operator_selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "base/diagnostic.h"
#include "select/parameters.h"

namespace circlet {

std::optional<OperatorRange> parse_operator_range(const std::string& text) {
  OperatorRange range;
  const char* end = text.data() + text.size();
  std::from_chars_result parsed = std::from_chars(text.data(), end, range.first);
  range.last = range.first;
  if (parsed.ec == std::errc{} && parsed.ptr != end && *parsed.ptr == '-') {
    parsed = std::from_chars(parsed.ptr + 1, end, range.last);
  }
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(range) : std::nullopt;
}

bool selects_type(const std::string& selector, const OperatorCode& code) {
  return selector == code.type || (code.type == "CUSTOM" && selector == code.custom_code);
}

bool selects_name(const std::string& selector, const std::string& name) {
  return selector == name || fnmatch(selector.c_str(), name.c_str(), 0) == 0;
}

namespace {

// Returns whether any matches.
bool mark_selected_operators(const Model& model, const Subgraph& graph, const std::string& selector,
                             std::vector<bool>& selected) {
  const std::vector<int> sources = stored_sources(model, graph);
  const std::optional<OperatorRange> range = parse_operator_range(selector);
  const auto is_named = [&](int tensor) { return tensor >= 0 && selects_name(selector, graph.tensors[tensor].name); };
  const auto is_named_constant = [&](int tensor) {
    return tensor >= 0 && !model.data_of(graph.tensors[sources[tensor]]).empty() &&
           (is_named(tensor) || is_named(sources[tensor]));
  };
  bool has_match = false;
  for (int index = 0; index < std::ssize(selected); ++index) {
    const Operator& op = graph.operators[index];
    const bool matches = range ? index >= range->first && index <= range->last
                               : selects_type(selector, model.operator_codes[op.code]) ||
                                     std::ranges::any_of(op.outputs, is_named) ||
                                     std::ranges::any_of(op.inputs, is_named_constant);
    if (matches) selected[index] = has_match = true;
  }
  return has_match;
}

[[noreturn]] void refuse_operator_selector(std::string_view key, const std::string& selector, std::size_t operators) {
  fail(Code::BadSelector,
       "{} '{}' matches no operator: expected a number below {}, a range, a type of operator that the model has, or "
       "the name of a constant or of a result",
       Message::naming(key), selector, operators);
}

}  // namespace

std::vector<bool> select_operators(const Model& model, int subgraph, std::span<const std::string> selectors,
                                   std::string_view key) {
  const Subgraph& graph = model.subgraphs[subgraph];
  std::vector<bool> selected(graph.operators.size());
  for (const std::string& selector : selectors) {
    if (!mark_selected_operators(model, graph, selector, selected))
      refuse_operator_selector(key, selector, selected.size());
  }
  return selected;
}

std::vector<std::vector<bool>> select_operators_throughout(const Model& model, int numbered,
                                                           std::span<const std::string> selectors,
                                                           std::string_view key) {
  std::vector<std::vector<bool>> selected;
  selected.reserve(model.subgraphs.size());
  for (const Subgraph& graph : model.subgraphs) selected.emplace_back(graph.operators.size());
  for (const std::string& selector : selectors) {
    bool has_match = false;
    for (int index = 0; index < std::ssize(selected); ++index) {
      if (index != numbered && parse_operator_range(selector)) continue;
      has_match = mark_selected_operators(model, model.subgraphs[index], selector, selected[index]) || has_match;
    }
    if (!has_match) refuse_operator_selector(key, selector, selected[numbered].size());
  }
  return selected;
}

}  // namespace circlet
