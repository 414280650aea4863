#include "base/diagnostic.h"

namespace circlet {
namespace {

constexpr CodeInfo code_infos[] = {
#define CODE(name, id, meaning, remedy) {id, meaning, remedy},
#include "base/codes.def"
#undef CODE
};

}  // namespace

const CodeInfo& info(Code code) { return code_infos[static_cast<int>(code)]; }
std::span<const CodeInfo> all_codes() { return code_infos; }

void fail_with_lines(Code code, std::span<const std::string> lines) {
  std::string message;
  for (const std::string& line : lines) {
    if (!message.empty()) message += '\n';
    for (const char& letter : line) message += letter == '\n' ? "\\x0a" : std::string_view(&letter, 1);
  }
  throw Error({.code = code, .message = message, .is_multiline = true});
}

}  // namespace circlet
