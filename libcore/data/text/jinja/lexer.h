// Cuts a template into its text and the words of its tags, and drops comments and the white space that tags take.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace circlet::jinja {

struct Lexeme {
  enum class Kind { Text, OutputStart, BlockStart, TagEnd, Name, String, Number, Symbol, End };
  Kind kind = Kind::End;
  std::string text;  // a string's has its escapes resolved
  int line = 0;
};

// With Jinja's trim_blocks and lstrip_blocks. The last is the End. Throws Fault.
std::vector<Lexeme> lex(std::string_view source);

}  // namespace circlet::jinja
