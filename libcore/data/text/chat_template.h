// A chat as the text that a model's template makes of it, and where in that text the answers lie.
#pragma once

#include <ctime>

#include "data/text/jinja/syntax.h"
#include "data/text/tokenizer.h"

namespace circlet {

struct Chat {
  jinja::Items messages;  // dicts with a `role`
  std::optional<jinja::Value> tools;
};

jinja::Value chat_message(std::string_view role, std::string_view content);
bool is_answer(const jinja::Value& message);

struct TextRange {
  std::size_t begin = 0, end = 0;
};

// Safe to use from several threads at once. Its errors name the template and its line.
class ChatTemplate {
 public:
  // The codec has a template. `now` is the time that it is told.
  ChatTemplate(const TextCodec& codec, const std::tm& now);

  std::string render(const Chat& chat, bool awaits_answer, jinja::Budget& budget) const;

  // What the message at `index` adds to the generation prompt, within `whole`, which is the chat's rendering.
  TextRange find_answer(const Chat& chat, std::size_t index, std::string_view whole, jinja::Budget& budget) const;

 private:
  [[noreturn]] void fail_for(const jinja::Fault& fault) const;

  std::string source_;
  jinja::Body body_;
  jinja::Namespace variables_;
  std::tm now_;
};

}  // namespace circlet
