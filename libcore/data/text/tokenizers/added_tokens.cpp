#include "data/text/tokenizers/added_tokens.h"

#include <algorithm>

#include "data/text/tokenizers/tokenizer_limits.h"
#include "data/text/tokenizers/unicode.h"

namespace circlet::tokenizers {
namespace {

bool touches_word(std::string_view before, std::string_view after) {
  return (!before.empty() && is_word_character(last_character(before).code)) ||
         (!after.empty() && is_word_character(first_character(after).code));
}

std::string_view without_last_spaces(std::string_view text) {
  while (!text.empty() && is_white_space(last_character(text).code)) text.remove_suffix(last_character(text).size);
  return text;
}

std::string_view without_first_spaces(std::string_view text) {
  while (!text.empty() && is_white_space(first_character(text).code)) text.remove_prefix(first_character(text).size);
  return text;
}

}  // namespace

std::vector<AddedToken> settled(std::vector<AddedToken> tokens,
                                const std::function<std::optional<Token>(std::string_view)>& find) {
  std::vector<AddedToken> distinct;
  std::map<std::string, std::size_t> places;
  for (AddedToken& added : tokens) {
    const bool has_number = added.token.has_value();
    if (const std::optional<Token> known = find(added.text)) added.token = known;
    const auto [place, is_new] = places.try_emplace(added.text, distinct.size());
    if (is_new)
      distinct.push_back(std::move(added));
    else if (has_number)
      distinct[place->second] = std::move(added);
  }
  return distinct;
}

std::map<Token, std::string> texts_by_token(std::span<const AddedToken> tokens) {
  std::map<Token, std::string> texts;
  for (const AddedToken& added : tokens)
    if (added.token) texts[*added.token] = added.text;
  return texts;
}

AddedTokenCutter::AddedTokenCutter(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::erase_if(tokens_, [](const AddedToken& added) { return added.text.empty(); });
  std::ranges::stable_sort(tokens_, {}, &AddedToken::text);
  for (const AddedToken& added : tokens_) {
    if (added.text.size() > most_added_token_bytes)
      fail(Code::LimitExceeded, "an added token has more than {} bytes", most_added_token_bytes);
    first_bytes_.set(static_cast<unsigned char>(added.text[0]));
  }
}

const AddedToken* AddedTokenCutter::longest_at_start(std::string_view text) const {
  if (!first_bytes_[static_cast<unsigned char>(text[0])]) return nullptr;
  const AddedToken* longest = nullptr;
  std::span<const AddedToken> candidates = tokens_;  // those that start with the bytes so far
  for (std::size_t at = 0; at < text.size() && !candidates.empty(); ++at) {
    const auto byte_of = [at](std::string_view bytes) {
      return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : -1;
    };
    const int byte = byte_of(text);
    const auto begin = std::partition_point(candidates.begin(), candidates.end(),
                                            [&](const AddedToken& added) { return byte_of(added.text) < byte; });
    const auto end = std::partition_point(begin, candidates.end(),
                                          [&](const AddedToken& added) { return byte_of(added.text) == byte; });
    candidates = {begin, end};
    if (begin != end && begin->text.size() == at + 1) longest = &*begin;
  }
  return longest;
}

void AddedTokenCutter::cut(std::string_view text, std::vector<Token>& tokens, const EncodeBetween& encode) const {
  std::size_t done = 0;  // may lie past `at`, behind stripped spaces
  for (std::size_t at = 0; at < text.size();) {
    const AddedToken* const added = longest_at_start(text.substr(at));
    const std::size_t begin = at;
    at += added != nullptr ? added->text.size() : 1;
    if (added == nullptr || (added->is_single_word && touches_word(text.substr(0, begin), text.substr(at)))) continue;
    if (!added->token) fail(Code::BadTokenizer, "its configuration names '{}', but gives it no number", added->text);

    std::string_view before = text.substr(done, std::max(begin, done) - done);
    if (added->strips_left) before = without_last_spaces(before);
    if (!before.empty()) encode(before, done == 0);
    tokens.push_back(*added->token);
    done = added->strips_right ? text.size() - without_first_spaces(text.substr(std::max(at, done))).size() : at;
  }
  if (done < text.size()) encode(text.substr(done), done == 0);
}

}  // namespace circlet::tokenizers
