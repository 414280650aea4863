// What one line of a JSONL file holds: a text or a chat.
#pragma once

#include <variant>

#include "data/text/chat_template.h"

namespace circlet {

// A chat has an answer, and each content is one string. Throws Error, without the file and the line.
std::variant<std::string, Chat> parse_jsonl_row(std::string_view line);

}  // namespace circlet
