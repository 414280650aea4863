// The JSON that reports are made of.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace circlet::app {

// A JSON value, held as its text. nlohmann::json spells its strings and reals, but its tree is not used: that of
// 200,000 predictions takes 68 MiB for 14 MiB of text, before the text is written.
// It is always valid: invalid UTF-8 becomes U+FFFD, and a number that is not finite becomes null.
class Json {
 public:
  struct Member;

  // No value. An object leaves such a member out.
  Json() = default;
  Json(bool value) : text_(value ? "true" : "false") {}
  Json(std::integral auto value) : text_(std::to_string(value)) {}
  Json(double value);
  Json(std::string_view value);
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& values) : Json(array(values, [](const T& value) { return Json(value); })) {}

  // For a member that is always there.
  static Json or_null(std::optional<double> value);

  static Json object(std::initializer_list<Member> members);

  // [element(0), ..., element(count - 1)]
  template <class Element>
  static Json indexed(std::size_t count, Element element) {
    Json json;
    json.text_ = "[";
    for (std::size_t i = 0; i < count; ++i) json.text_.append(i == 0 ? "" : ",").append(element(i).text_);
    json.text_ += ']';
    return json;
  }

  template <class T, class Convert>
  static Json array(const std::vector<T>& items, Convert convert) {
    return indexed(items.size(), [&](std::size_t i) { return convert(items[i]); });
  }

  // Adds to an object. Keys are the program's own identifiers, and are not escaped.
  void add(std::string_view key, const Json& value);

  // For a key that is the user's text.
  void add_escaped(std::string_view key, const Json& value);
  // An object's text up to the value of one more member, which the caller writes in pieces and follows with "}".
  std::string text_up_to(std::string_view key) const;

  const std::string& text() const { return text_; }

 private:
  friend std::string document(std::initializer_list<Member> members);

  std::string text_;
};

struct Json::Member {
  std::string_view key;
  Json value;
};

// What a command prints: an object that starts with the schema's version, and a line break.
std::string document(std::initializer_list<Json::Member> members);
// That object, to add to.
Json document_object(std::initializer_list<Json::Member> members);

}  // namespace circlet::app
