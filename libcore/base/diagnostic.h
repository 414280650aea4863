// Errors and warnings: their codes, their places, and the exception that carries one.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace circlet {

enum class Code {
#define CODE(name, id, meaning, remedy) name,
#include "base/codes.def"
#undef CODE
};

struct CodeInfo {
  std::string_view id;
  std::string_view meaning;
  std::string_view remedy;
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
  std::string message;
  Place place;
  Severity severity = Severity::Error;
  bool is_multiline = false;  // otherwise a line break comes from a name, and reports escape it
};

// Where a job's warnings go.
using Warn = std::function<void(const Diagnostic&)>;

// The work cannot go on.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message, Place place = {})
      : std::runtime_error(message), code_(code), place_(place) {}
  explicit Error(const Diagnostic& diagnostic) : Error(diagnostic.code, diagnostic.message, diagnostic.place) {
    is_multiline_ = diagnostic.is_multiline;
  }

  Code code() const { return code_; }
  Diagnostic diagnostic() const { return {code_, what(), place_, Severity::Error, is_multiline_}; }

 private:
  Code code_;
  Place place_;
  bool is_multiline_ = false;
};

// With a message of several lines. A line break within one of them is escaped.
[[noreturn]] void fail_with_lines(Code code, std::span<const std::string> lines);

template <class... Args>
[[noreturn]] void fail(Code code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace circlet
