// Values as text, as Python's str() and json.dumps() write them.
#pragma once

#include "data/text/jinja/value.h"

namespace circlet::jinja {

// An undefined value is no text at all.
void print(const Value& value, std::string& out, Budget& budget);
std::string printed(const Value& value, Budget& budget);

struct JsonStyle {
  bool is_ascii = false, sorts_keys = false;
  std::optional<std::string> indent;
  std::string comma = ", ", colon = ": ";
};

std::string json_text(const Value& value, const JsonStyle& style, Budget& budget);

}  // namespace circlet::jinja
