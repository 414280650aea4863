#include "base/diagnostic.h"

namespace circlet {

std::span<const CodeInfo> all_codes() {
  static const CodeInfo codes[] = {
#define CODE(name, id, meaning, remedy) {id, Message::marked(meaning), Message::marked(remedy)},
#include "base/codes.def"
#undef CODE
  };
  return codes;
}

const CodeInfo& info(Code code) { return all_codes()[static_cast<std::size_t>(code)]; }

void fail_with_lines(Code code, std::span<const std::string> lines) {
  std::string message;
  for (const std::string& line : lines) {
    if (!message.empty()) message += '\n';
    for (const char& letter : line) message += letter == '\n' ? "\\x0a" : std::string_view(&letter, 1);
  }
  throw Error({.code = code, .message = message, .is_multiline = true});
}

}  // namespace circlet
