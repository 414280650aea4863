#include "cli/toml_depth.h"

#include <string>

namespace circlet::app {
namespace {

// The offset after the string that opens at `start`.
std::size_t end_of_string(std::string_view toml, std::size_t start) {
  const char quote = toml[start];
  const std::string triple(3, quote);
  const std::string mark = toml.substr(start).starts_with(triple) ? triple : std::string(1, quote);
  for (std::size_t at = start + mark.size(); at < toml.size(); ++at) {
    if (toml[at] == '\\' && quote == '"') {
      ++at;
    } else if (toml.substr(at).starts_with(mark)) {
      // A multi-line string's content may end in quotes.
      return mark == triple ? toml.find_first_not_of(quote, at) : at + 1;
    }
  }
  return std::string_view::npos;
}

}  // namespace

std::optional<std::size_t> find_deep_key(std::string_view toml) {
  int parts = 1;
  for (std::size_t at = 0; at < toml.size();) {
    const char letter = toml[at];
    if (letter == '.' && ++parts > most_key_parts) return at;
    if (letter == '=' || letter == ',' || letter == '\n') parts = 1;
    if (letter == '"' || letter == '\'') {
      at = end_of_string(toml, at);
    } else {
      at = letter == '#' ? toml.find('\n', at) : at + 1;
    }
  }
  return std::nullopt;
}

}  // namespace circlet::app
