// From selectors to operators.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/model.h"

namespace circlet {

struct OperatorRange {
  int first = 0;
  int last = 0;
};

// "3" or "3-7".
std::optional<OperatorRange> parse_operator_range(const std::string& text);

// A custom operator also goes by its code.
bool selects_type(const std::string& selector, const OperatorCode& code);
// Whether a selector is this name, or a glob that fits it.
bool selects_name(const std::string& selector, const std::string& name);

// By operator of the subgraph. A selector is a number, a range, a type, "*", or a glob on the name of a constant that
// the operator reads or of a tensor that it writes. Throws at one that matches none, and names the setting `key`.
std::vector<bool> select_operators(const Model& model, int subgraph, std::span<const std::string> selectors,
                                   std::string_view key);
// The same by subgraph and operator. Numbers are those of the subgraph `numbered`, and all else counts in every one.
std::vector<std::vector<bool>> select_operators_throughout(const Model& model, int numbered,
                                                           std::span<const std::string> selectors,
                                                           std::string_view key);

}  // namespace circlet
