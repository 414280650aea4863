#include "data/text/jsonl_row.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/diagnostic.h"
#include "base/one_of.h"
#include "data/files/words.h"
#include "data/text/jinja/characters.h"

namespace circlet {
namespace {

// Builds a template's values straight from the parser's events, which keeps the order of keys and bounds the depth.
class RowBuilder final : public nlohmann::json::json_sax_t {
 public:
  explicit RowBuilder(std::string_view line) : line_(line) {}

  bool null() override { return add(jinja::None{}); }
  bool boolean(bool truth) override { return add(truth); }
  bool number_integer(std::int64_t number) override { return add(number); }
  bool number_unsigned(std::uint64_t number) override {
    return number >> 63 == 0 ? add(static_cast<jinja::Integer>(number)) : add(static_cast<double>(number));
  }
  bool number_float(double number, const std::string& /*text*/) override { return add(number); }
  bool string(std::string& text) override { return add(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool key(std::string& name) override {
    open_.back().key = std::move(name);
    return true;
  }
  bool end_object() override { return close(std::move(open_.back().dict)); }
  bool end_array() override { return close(std::move(open_.back().items)); }

  bool parse_error(std::size_t position, const std::string& token, const nlohmann::json::exception& error) override {
    if (!is_utf8(line_)) fail(Code::BadData, "the text is not UTF-8; save the file as UTF-8");
    if (row_)
      fail(Code::BadData, "more follows the row's end; JSONL has one object a line, and no commas between them");
    if (position > line_.size()) {
      fail(Code::BadData,
           "the JSON is cut short, or goes on in the next line; JSONL has each object on one line, not "
           "pretty-printed, with \\n for a line break in a text");
    }
    const std::string_view before = jinja::stripped(line_.substr(0, position - 1), jinja::Ends::Right);
    if (before.ends_with(',') && is_one_of(line_.substr(position - 1, 1), {"}", "]"})) {
      fail(Code::BadData, "JSON allows no comma before a closing bracket, at column {}", count_characters(before));
    }
    // The library's message is "[its id] parse error at ...: syntax error while parsing ... - CAUSE; last read: ...".
    std::string_view cause = error.what();
    if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos) cause.remove_prefix(dash + 3);
    fail(Code::BadData, "invalid JSON at column {}: {}", count_characters(line_.substr(0, position)),
         token.ends_with('\'') ? "JSON needs double quotes"
                               : cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200)));
  }

  const jinja::Value& row() const { return *row_; }

 private:
  struct Open {
    std::optional<std::string> key;  // of the value that comes next, in an object
    jinja::Dict dict;
    jinja::Items items;
  };

  bool open() {
    open_.emplace_back();
    jinja::check_depth(static_cast<int>(open_.size()));
    return true;
  }
  bool close(jinja::Value value) {
    open_.pop_back();
    return add(std::move(value));
  }
  bool add(jinja::Value value) {
    jinja::check_size(bytes_ += jinja::item_bytes + value.own_bytes());
    if (open_.empty()) {
      row_ = std::move(value);
    } else if (Open& inner = open_.back(); inner.key) {
      inner.dict.set(*inner.key, std::move(value));
    } else {
      inner.items.push_back(std::move(value));
    }
    return true;
  }

  std::string_view line_;
  std::vector<Open> open_;
  std::optional<jinja::Value> row_;
  std::size_t bytes_ = 0;
};

// Tables that are saved as JSONL have null for what a row lacks.
const jinja::Value* given_member(const jinja::Value& object, std::string_view key) {
  const jinja::Value* value = object.dict() ? object.dict()->find(key) : nullptr;
  return value && !value->as<jinja::None>() ? value : nullptr;
}

std::string_view json_type_name(const jinja::Value* value) {
  if (!value || value->as<jinja::None>()) return "nothing";
  return value->dict() ? "an object" : value->type_name();
}

std::string key_list(const jinja::Dict& object) {
  constexpr std::size_t most_shown = 200;
  std::string keys;
  for (const auto& [key, value] : object.entries()) {
    if (keys.size() + key.size() > most_shown) return keys + "...";
    keys += fmt::format("{}\"{}\"{}", keys.empty() ? "" : ", ", key, value.as<jinja::None>() ? " (null)" : "");
  }
  return keys.empty() ? "no key" : keys;
}

std::string text_of_parts(const jinja::Items& parts, std::size_t number) {
  std::string text;
  for (const jinja::Value& part : parts) {
    const jinja::Value* words = part.string() ? &part : given_member(part, "text");
    if (!words || !words->string()) {
      fail(Code::BadData, "message {} has a part that is not text; expected {{\"type\": \"text\", \"text\": ...}}",
           number);
    }
    text += *words->string();
  }
  return text;
}

// Templates know roles by their exact spelling, and many drop a message of another role without a word.
void check_role(const std::string& role, std::size_t number) {
  std::string letters;
  for (const char c : role) {
    if (const char small = static_cast<char>(c | 0x20); small >= 'a' && small <= 'z') letters += small;
  }
  if (role.empty()) fail(Code::BadData, "the role of message {} is empty", number);
  if (role != letters && is_one_of(letters, {"system", "user", "assistant", "tool"})) {
    fail(Code::BadData, "message {} has the role \"{}\"; spell it \"{}\"", number, role, letters);
  }
}

jinja::Value plain_message(const jinja::Value& message, std::size_t number) {
  if (!message.dict())
    fail(Code::BadData, "expected an object as message {}, found {}", number, json_type_name(&message));
  const jinja::Value *role = given_member(message, "role"), *content = given_member(message, "content");
  if (!role || !role->string()) {
    fail(Code::BadData, "expected a string as the \"role\" of message {}, found {}", number,
         role ? std::string(json_type_name(role)) : key_list(*message.dict()));
  }
  check_role(*role->string(), number);
  const bool is_text = content && (content->string() || content->list());
  if (!is_text && (content || !given_member(message, "tool_calls"))) {
    fail(Code::BadData, "expected a string as the \"content\" of message {}, found {}", number,
         json_type_name(content));
  }
  jinja::Dict plain;
  for (const auto& [key, value] : message.dict()->entries()) {
    if (!value.as<jinja::None>()) plain.set(key, value);
  }
  if (!content || content->list()) plain.set("content", content ? text_of_parts(content->list()->items, number) : "");
  return plain;
}

Chat chat_of(const jinja::Value& messages, const jinja::Value* tools) {
  if (!messages.list()) fail(Code::BadData, "expected a list as \"messages\", found {}", json_type_name(&messages));
  if (tools && !tools->list()) fail(Code::BadData, "expected a list as \"tools\", found {}", json_type_name(tools));
  Chat chat;
  if (tools) chat.tools = *tools;
  for (const jinja::Value& message : messages.list()->items) {
    chat.messages.push_back(plain_message(message, chat.messages.size() + 1));
  }
  if (std::ranges::none_of(chat.messages, is_answer)) {
    fail(Code::BadData, "no message has the role \"assistant\", so the chat has nothing to learn");
  }
  return chat;
}

}  // namespace

std::variant<std::string, Chat> parse_jsonl_row(std::string_view line) try {
  if (line.find('\0') != std::string_view::npos) {
    fail(Code::BadData, "found a zero byte, as in a binary file or in UTF-16 without its mark; save the file as UTF-8");
  }
  const std::string_view start = jinja::stripped(line, jinja::Ends::Left);
  if (start.starts_with('#') || start.starts_with("//") || start.starts_with("```")) {
    fail(Code::BadData, "expected an object, found a comment or a Markdown fence; remove the line");
  }
  if (start.starts_with('[')) {
    fail(Code::BadData, "expected an object, found a JSON array; JSONL has one object a line, with no [ ] around them");
  }
  RowBuilder builder(line);
  nlohmann::json::sax_parse(line, &builder);
  const jinja::Value& row = builder.row();
  if (!row.dict()) fail(Code::BadData, "expected an object, found {}", json_type_name(&row));
  if (const jinja::Value* messages = given_member(row, "messages"))
    return chat_of(*messages, given_member(row, "tools"));
  const jinja::Value* text = given_member(row, "text");
  if (!text) fail(Code::BadData, "expected the key \"text\" or \"messages\", found {}", key_list(*row.dict()));
  if (!text->string()) fail(Code::BadData, "expected a string as \"text\", found {}", json_type_name(text));
  return *text->string();
} catch (const jinja::Fault&) {
  fail(Code::LimitExceeded, "the row is nested more than {} levels deep, or its values take over {} MiB",
       jinja::most_depth, jinja::most_made_bytes >> 20);
}

}  // namespace circlet
