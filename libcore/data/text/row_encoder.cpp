#include "data/text/row_encoder.h"

#include <algorithm>

#include "data/text/jsonl_row.h"
#include "data/text/token_places.h"

namespace circlet {
namespace {

// Data must give the same tokens on any day, or a run could not be resumed. Llama 3's template falls back on this date.
std::tm date_of_all_data() {
  constexpr std::time_t july_26_2024 = 1'721'952'000;
  std::tm date{};
  gmtime_r(&july_26_2024, &date);
  return date;
}

}  // namespace

void require_in_vocabulary(std::span<const Token> tokens, const TextCodec& codec, Index vocabulary) {
  const auto beyond = std::ranges::find_if(tokens, [&](Token token) { return token >= vocabulary; });
  if (beyond == tokens.end()) return;
  fail(Code::BadTokenizer, "{} gives the token {}, but the model has only {} tokens", codec.source, *beyond,
       vocabulary);
}

const ChatTemplate& RowEncoder::chat_template() const {
  if (!codec_.chat_template) fail(Code::BadTemplate, "the row is a chat, but {} has no chat template", codec_.source);
  const std::lock_guard lock(mutex_);
  if (!template_) template_.emplace(codec_, date_of_all_data());
  return *template_;
}

TokenRow RowEncoder::encode_text(const std::string& text) const {
  TokenRow row;
  if (text.empty()) return row;
  row.tokens = codec_.tokenizer->encode(text, true);
  const std::vector<Token>& ends = codec_.end_tokens;
  if (!ends.empty() && (row.tokens.empty() || row.tokens.back() != ends[0])) row.tokens.push_back(ends[0]);
  row.counts.assign(row.tokens.size(), true);
  return row;
}

TokenRow RowEncoder::encode_chat(const Chat& chat) const {
  const ChatTemplate& form = chat_template();
  jinja::Budget budget;
  const std::string text = form.render(chat, false, budget);
  TokenRow row;
  row.tokens = codec_.tokenizer->encode(text, false);
  row.counts.resize(row.tokens.size());
  TokenPlaces places(*codec_.tokenizer, text, row.tokens);
  for (std::size_t i = 0; i < chat.messages.size(); ++i) {
    if (!is_answer(chat.messages[i])) continue;
    const TextRange answer = form.find_answer(chat, i, text, budget);
    const std::size_t first = places.tokens_before(answer.begin), end = places.tokens_before(answer.end);
    for (std::size_t k = first; k < end; ++k) row.counts[k] = true;
    if (static_cast<Index>(end) >= limits_.context) break;
  }
  return row;
}

EncodedRow RowEncoder::encode(std::string_view line) const {
  const auto content = parse_jsonl_row(line);
  const Chat* chat = std::get_if<Chat>(&content);
  TokenRow row = chat ? encode_chat(*chat) : encode_text(std::get<std::string>(content));
  const std::size_t length = row.tokens.size(), kept = std::min<std::size_t>(length, limits_.context);
  row.tokens.resize(kept);
  row.counts.resize(kept);
  if (kept > 0) row.counts[0] = false;
  require_in_vocabulary(row.tokens, codec_, limits_.vocabulary);
  return {std::move(row), length};
}

}  // namespace circlet
