// What a tokenizer looks for in a text: a string, or a regular expression.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace circlet::tokenizers {

struct Stretch {
  std::size_t begin, end;
  bool is_match;
};

// Gives the matches and what lies between them, in order. The text is valid UTF-8.
using Pattern = std::function<std::vector<Stretch>(std::string_view text)>;

Pattern literal_pattern(std::string literal);
// Its search throws if it takes too long.
Pattern regular_pattern(const std::string& expression);

std::string with_replaced(std::string_view text, const Pattern& pattern, std::string_view replacement);

}  // namespace circlet::tokenizers
