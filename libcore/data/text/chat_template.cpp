#include "data/text/chat_template.h"

#include <algorithm>

#include "base/byte_order_mark.h"
#include "base/diagnostic.h"
#include "data/text/jinja/renderer.h"

namespace circlet {
namespace {

// Two noncharacters, which Unicode keeps out of all texts.
constexpr std::string_view answer_mark = "\xef\xb7\x90\xef\xb7\x91";

bool is_inside_character(std::string_view text, std::size_t at) {
  return at < text.size() && (text[at] & 0xc0) == 0x80;
}

// Both count bytes, of whole characters.
std::size_t shared_start(std::string_view a, std::string_view b) {
  auto size = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  while (size > 0 && is_inside_character(a, size)) --size;
  return size;
}

std::size_t shared_end(std::string_view a, std::string_view b) {
  auto size = static_cast<std::size_t>(std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
  while (is_inside_character(a, a.size() - size)) --size;
  return size;
}

Chat first_messages(const Chat& chat, std::size_t count) {
  return {{chat.messages.begin(), chat.messages.begin() + static_cast<std::ptrdiff_t>(count)}, chat.tools};
}

}  // namespace

jinja::Value chat_message(std::string_view role, std::string_view content) {
  jinja::Dict message;
  message.set("role", role);
  message.set("content", content);
  return message;
}

bool is_answer(const jinja::Value& message) { return *message.dict()->find("role")->string() == "assistant"; }

ChatTemplate::ChatTemplate(const TextCodec& codec, const std::tm& now) : source_(codec.source), now_(now) {
  try {
    body_ = jinja::parse(without_byte_order_mark(*codec.chat_template));
  } catch (const jinja::Fault& fault) {
    fail_for(fault);
  }
  if (!codec.start_text.empty()) variables_["bos_token"] = codec.start_text;
  if (!codec.end_text.empty()) variables_["eos_token"] = codec.end_text;
  // Templates ask whether these are absent in both ways, since transformers passes none and other programs nothing.
  for (const char* name : {"tools", "documents"}) variables_[name] = jinja::Undefined{name, true};
}

void ChatTemplate::fail_for(const jinja::Fault& fault) const {
  using Kind = jinja::Fault::Kind;
  if (fault.kind == Kind::Raised)
    fail(Code::BadData, "the chat template of {} refuses the chat: {}", source_, fault.what());
  fail(fault.kind == Kind::Limit ? Code::LimitExceeded : Code::BadTemplate, "the chat template of {}, line {}: {}",
       source_, fault.line, fault.what());
}

std::string ChatTemplate::render(const Chat& chat, bool awaits_answer, jinja::Budget& budget) const try {
  jinja::Namespace variables = variables_;
  budget.step(chat.messages.size());
  variables["messages"] = chat.messages;
  variables["add_generation_prompt"] = awaits_answer;
  if (chat.tools) variables["tools"] = *chat.tools;
  return jinja::render(body_, variables, now_, budget);
} catch (const jinja::Fault& fault) {
  fail_for(fault);
}

TextRange ChatTemplate::find_answer(const Chat& chat, std::size_t index, std::string_view whole,
                                    jinja::Budget& budget) const {
  std::optional<std::size_t> prompt_end;
  if (index > 0) {  // no template expects a chat without messages
    const std::string prompt = render(first_messages(chat, index), true, budget);
    if (whole.starts_with(prompt)) prompt_end = prompt.size();
  }
  if (prompt_end) {
    if (index + 1 == chat.messages.size()) return {*prompt_end, whole.size()};
    const std::string answered = render(first_messages(chat, index + 1), false, budget);
    if (whole.starts_with(answered) && answered.size() >= *prompt_end) return {*prompt_end, answered.size()};
  }

  // The template writes a turn differently once others follow it, as Qwen 3's, Phi's and Mistral's do. So a mark takes
  // the answer's place: the answer is what that changes, and what closes the turn both here and at a chat's end.
  Chat marked = chat;
  marked.messages[index] = chat_message("assistant", answer_mark);
  const std::string around = render(marked, false, budget),
                    ending = render(first_messages(marked, index + 1), false, budget);
  const std::size_t mark = around.find(answer_mark), last_mark = ending.rfind(answer_mark);
  if (mark == std::string::npos || last_mark == std::string::npos) {
    fail(Code::BadTemplate, "the chat template of {} leaves out the content of message {}", source_, index + 1);
  }
  const std::size_t begin = shared_start(std::string_view(around).substr(0, mark), whole);
  const std::string_view after = std::string_view(around).substr(mark + answer_mark.size());
  const std::size_t kept = shared_end(after, whole.substr(begin));
  const std::size_t closing = shared_start(after, std::string_view(ending).substr(last_mark + answer_mark.size()));
  return {std::min(begin, prompt_end.value_or(begin)), whole.size() - std::min(kept, after.size() - closing)};
}

}  // namespace circlet
