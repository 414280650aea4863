#include "base/message.h"

#include <charconv>

namespace circlet {
namespace {

std::string_view key_at(std::string_view text, std::size_t start) {
  return text.substr(start, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", start) - start);
}

}  // namespace

Message Message::naming(std::string_view key) {
  Message name{std::string(key)};
  name.mentions_.push_back({0, key.size()});
  return name;
}

Message Message::marked(std::string_view own_text) {
  Message whole;
  for (std::size_t at = 0; at < own_text.size(); ++at) {
    if (own_text[at] == '@') {
      whole.mentions_.push_back({whole.text_.size(), key_at(own_text, at + 1).size()});
    } else {
      whole.text_ += own_text[at];
    }
  }
  return whole;
}

// What stands at some point of the format starts, in the result, where the format up to that point ends.
Message Message::formatted(fmt::string_view format, fmt::format_args args, std::span<const Message* const> parts) {
  const std::string_view source(format.data(), format.size());
  Message whole;
  std::string unmarked;
  std::size_t fields = 0;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (source[at] == '@') {
      whole.mentions_.push_back({fmt::vformat(unmarked, args).size(), key_at(source, at + 1).size()});
      continue;
    }
    if (source.substr(at).starts_with("{{")) {
      unmarked += source[at++];
    } else if (source[at] == '{') {
      std::size_t argument = fields++;
      std::from_chars(source.data() + at + 1, source.data() + source.size(), argument);  // as in "{1}"
      if (const Message* part = parts[argument]) whole.add_mentions(*part, fmt::vformat(unmarked, args).size());
    }
    unmarked += source[at];
  }
  whole.text_ = fmt::vformat(unmarked, args);
  return whole;
}

std::string Message::spelled(const std::function<std::string(std::string_view key)>& spelling) const {
  const std::string_view whole = text_;
  std::string result;
  std::size_t done = 0;
  for (const auto [start, size] : mentions_) {
    result.append(whole.substr(done, start - done)).append(spelling(whole.substr(start, size)));
    done = start + size;
  }
  return result.append(whole.substr(done));
}

Message& Message::operator+=(const Message& more) {
  add_mentions(more, text_.size());
  text_ += more.text_;
  return *this;
}

void Message::add_mentions(const Message& part, std::size_t start) {
  for (const Mention& mention : part.mentions_) mentions_.push_back({start + mention.start, mention.size});
}

}  // namespace circlet
