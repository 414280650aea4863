// Errors and warnings: their codes, their places, and the exception that carries one.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/message.h"

namespace circlet {

enum class Code {
#define CODE(name, id, meaning, remedy) name,
#include "base/codes.def"
#undef CODE
};

struct CodeInfo {
  std::string_view id;
  Message meaning;
  Message remedy;
};

const CodeInfo& info(Code code);
std::span<const CodeInfo> all_codes();

// Indexes in the file; -1 where one does not apply.
struct Place {
  int subgraph = -1;
  int op = -1;
  int tensor = -1;
};

enum class Severity { Error, Warning };

struct Diagnostic {
  Code code = Code::Internal;
  // Names its place, what was expected and what was found. Reports add the model's path and the code's remedy.
  Message message;
  Place place;
  Severity severity = Severity::Error;
  bool is_multiline = false;  // otherwise a line break comes from a name, and reports escape it
};

// Where a job's warnings go.
using Warn = std::function<void(const Diagnostic&)>;
// For a second look at what has drawn its warnings already.
inline void ignore_warning(const Diagnostic& /*warning*/) {}

// The work cannot go on. what() has bare keys, so pass on message() instead.
class Error : public std::runtime_error {
 public:
  Error(Code code, Message text, Place place = {})
      : std::runtime_error(text.text()), code_(code), message_(std::move(text)), place_(place) {}
  explicit Error(const Diagnostic& diagnostic) : Error(diagnostic.code, diagnostic.message, diagnostic.place) {
    is_multiline_ = diagnostic.is_multiline;
  }

  Code code() const { return code_; }
  const Message& message() const { return message_; }
  Diagnostic diagnostic() const { return {code_, message_, place_, Severity::Error, is_multiline_}; }

 private:
  Code code_;
  Message message_;
  Place place_;
  bool is_multiline_ = false;
};

// With a message of several lines. A line break within one of them is escaped.
[[noreturn]] void fail_with_lines(Code code, std::span<const std::string> lines);

// The format is compose()'s, so "@key" names a setting.
template <class... Args>
[[noreturn]] void fail(Code code, MessageFormat<Args...> format, Args&&... args) {
  throw Error(code, compose(format, std::forward<Args>(args)...));
}

}  // namespace circlet
