// Text for users that can name settings, which each front end spells in its own way.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace circlet {

// Where it names a setting is kept beside the text and not in it, so no path or name can pose as one.
class Message {
 public:
  Message() = default;
  // Plain text, whatever it holds.
  Message(std::string plain) : text_(std::move(plain)) {}
  Message(const char* plain) : text_(plain) {}

  // Only a setting's name.
  static Message naming(std::string_view key);
  // For text that is the program's own, in which "@memory_budget" names a setting.
  static Message marked(std::string_view own_text);
  // What compose() does. `parts` has, for each argument, the message that it is, or null.
  static Message formatted(fmt::string_view format, fmt::format_args args, std::span<const Message* const> parts);

  bool empty() const { return text_.empty(); }
  // With bare keys: for comparing, and for tests. Users get spelled().
  const std::string& text() const { return text_; }
  std::string spelled(const std::function<std::string(std::string_view key)>& spelling) const;

  Message& operator+=(const Message& more);
  friend Message operator+(Message first, const Message& second) { return std::move(first += second); }

 private:
  struct Mention {
    std::size_t start, size;  // of a key in the text
  };
  void add_mentions(const Message& part, std::size_t start);

  std::string text_;
  std::vector<Mention> mentions_;
};

// A message has no formatter, since fmt::format() would lose its settings. compose() formats its text.
template <class T>
concept IsMessage = std::same_as<std::remove_cvref_t<T>, Message>;
template <class... Args>
using MessageFormat = fmt::format_string<std::conditional_t<IsMessage<Args>, std::string, Args>...>;

const std::string& format_argument(IsMessage auto& argument) { return argument.text(); }
auto& format_argument(auto& argument) { return argument; }
const Message* as_message(IsMessage auto& argument) { return &argument; }
const Message* as_message(auto&) { return nullptr; }

// As fmt::format(), and "@key" in the format names a setting: compose("'{}' is too large; raise @memory_budget", path).
// An argument is plain text, unless it is a message.
template <class... Args>
Message compose(MessageFormat<Args...> format, Args&&... args) {
  const Message* const parts[] = {as_message(args)..., nullptr};
  return Message::formatted(format, fmt::make_format_args(format_argument(args)...), parts);
}

}  // namespace circlet
