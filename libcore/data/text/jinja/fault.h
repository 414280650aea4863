// Why a template cannot be parsed or rendered.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace circlet::jinja {

struct Fault : std::runtime_error {
  enum class Kind {
    Invalid,  // wrong in Jinja too, or unsupported here
    Raised,   // by the template's own raise_exception()
    Limit,
  };
  Fault(Kind why, const std::string& text, int at = 0) : std::runtime_error(text), kind(why), line(at) {}

  Kind kind;
  int line;  // from 1; the lexer and the renderer fill it in for the code that they call
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Fault(Fault::Kind::Invalid, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace circlet::jinja
