// Names of classes, columns and files, as they are compared and shown.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/folded_case.h"
#include "base/shape.h"

namespace circlet {

// In Unicode's form NFC: macOS spells an accented letter as two characters, and most other systems as one. Text that is
// not UTF-8 stays as it is.
std::string composed(const std::string& text);

// Without the spaces, tabs and line ends around it.
std::string_view trimmed(std::string_view text);
// The parts between commas, each trimmed.
std::vector<std::string> split_at_commas(std::string_view text);

std::size_t count_characters(std::string_view utf8);

bool is_utf8(std::string_view text);

// The value of a name that is only digits.
std::optional<Index> as_numeral(std::string_view name);

// For messages: in quotes, and cut if it is long.
std::string in_quotes(std::string_view text);
// "'cat', 'dog' and 3 more".
std::string list_some(std::span<const std::string> names);

}  // namespace circlet
