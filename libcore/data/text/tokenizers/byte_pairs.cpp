#include "data/text/tokenizers/byte_pairs.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

#include "base/diagnostic.h"
#include "data/text/tokenizers/unicode.h"

namespace circlet::tokenizers {
namespace {

void check_is_plain_bpe(const Json& model) {
  // Older files have no type.
  const std::string type = text_field(model, "type", model.contains("merges") ? "BPE" : "Unigram or WordPiece");
  if (type != "BPE") {
    fail(Code::BadTokenizer,
         "its model is {}, and circlet has only BPE; give @tokenizer a SentencePiece .model if "
         "there is one",
         type);
  }
  if (!field(model, "vocab").is_object() || !field(model, "merges").is_array())
    fail(Code::BadTokenizer, "'vocab' must be an object, and 'merges' a list");
  for (const char* const key : {"continuing_subword_prefix", "end_of_word_suffix"})
    if (!text_field(model, key, "").empty()) fail(Code::BadTokenizer, "circlet lacks BPE's '{}'", key);
  if (const Json* const dropout = find_field(model, "dropout"); dropout != nullptr && *dropout != 0)
    fail(Code::BadTokenizer, "circlet lacks BPE's 'dropout'");
}

}  // namespace

BytePairModel::BytePairModel(JsonFile& file) : vocabulary_(std::move(file.texts), std::move(file.tokens)) {
  const Json& model = field(file.root, "model");
  check_is_plain_bpe(model);
  unknown_ = text_field(model, "unk_token", "");
  fuses_unknown_ = flag_field(model, "fuse_unk", false);
  falls_back_to_bytes_ = flag_field(model, "byte_fallback", false);
  takes_whole_pieces_ = flag_field(model, "ignore_merges", false);
  index_merges(file.merges);
}

void BytePairModel::index_merges(const StringList& pairs) {
  merges_.reserve(pairs.size() / 2);
  std::string joined;
  for (std::size_t rank = 0; rank < pairs.size() / 2; ++rank) {
    const auto token_of = [&](std::string_view text) {
      const std::optional<Token> token = vocabulary_.find(text);
      if (!token) fail(Code::BadTokenizer, "merge {} needs '{}', which the vocabulary lacks", rank + 1, text);
      return *token;
    };
    const std::string_view left = pairs[2 * rank], right = pairs[2 * rank + 1];
    joined.assign(left).append(right);
    merges_.push_back({token_of(left), token_of(right), token_of(joined), static_cast<std::uint32_t>(rank)});
  }
  // Of a pair that is listed twice, the later one counts.
  std::ranges::sort(merges_, [](const Merge& a, const Merge& b) {
    if (a.left != b.left) return a.left < b.left;
    return a.right != b.right ? a.right < b.right : a.rank > b.rank;
  });
  merge_starts_.resize(merges_.empty() ? 0 : merges_.back().left + 2);
  for (const Merge& merge : merges_) ++merge_starts_[merge.left + 1];
  std::partial_sum(merge_starts_.begin(), merge_starts_.end(), merge_starts_.begin());
}

const BytePairModel::Merge* BytePairModel::find_merge(Token left, Token right) const {
  if (left + 1 >= std::ssize(merge_starts_)) return nullptr;
  const Merge *const begin = merges_.data() + merge_starts_[left], *const end =
                                                                       merges_.data() + merge_starts_[left + 1];
  const Merge* const found = std::ranges::lower_bound(begin, end, right, {}, &Merge::right);
  return found != end && found->right == right ? found : nullptr;
}

bool BytePairModel::append_bytes(std::string_view character, std::vector<Token>& tokens) const {
  const std::size_t before = tokens.size();
  for (const char byte : character) {
    const std::optional<Token> token = vocabulary_.find(fmt::format("<0x{:02X}>", static_cast<unsigned char>(byte)));
    if (!token) {
      tokens.resize(before);
      return false;
    }
    tokens.push_back(*token);
  }
  return true;
}

std::vector<Token> BytePairModel::characters_of(std::string_view piece) const {
  std::vector<Token> tokens;
  tokens.reserve(piece.size());
  bool owes_unknown = false;
  const auto settle_unknown = [&] {
    if (!std::exchange(owes_unknown, false)) return;
    const std::optional<Token> token = vocabulary_.find(unknown_);
    if (!token) fail(Code::BadTokenizer, "the vocabulary lacks its unk_token '{}'", unknown_);
    tokens.push_back(*token);
  };
  while (!piece.empty()) {
    const std::string_view character = piece.substr(0, first_character(piece).size);
    piece.remove_prefix(character.size());
    if (const std::optional<Token> token = vocabulary_.find(character)) {
      settle_unknown();
      tokens.push_back(*token);
    } else if (!falls_back_to_bytes_ || !append_bytes(character, tokens)) {
      if (!fuses_unknown_) settle_unknown();
      owes_unknown = !unknown_.empty();
    }
  }
  settle_unknown();
  return tokens;
}

void BytePairModel::encode(std::string_view piece, std::vector<Token>& tokens) const {
  if (const std::optional<Token> whole = takes_whole_pieces_ ? vocabulary_.find(piece) : std::nullopt)
    return tokens.push_back(*whole);

  // A linked list, in which a merge keeps the left symbol and marks the right one as gone.
  constexpr Token gone = -1;
  std::vector<Token> symbols = characters_of(piece);
  const Index count = std::ssize(symbols);
  std::vector<Index> previous(count), next(count);
  std::iota(previous.begin(), previous.end(), -1);
  std::iota(next.begin(), next.end(), 1);
  const auto merge_at = [&](Index at) {
    return at < 0 || symbols[at] == gone || next[at] == count ? nullptr : find_merge(symbols[at], symbols[next[at]]);
  };

  using Candidate = std::tuple<std::uint32_t, Index, Token>;  // rank, place, result
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto consider = [&](Index at) {
    if (const Merge* const merge = merge_at(at)) candidates.emplace(merge->rank, at, merge->result);
  };
  for (Index at = 0; at < count; ++at) consider(at);
  while (!candidates.empty()) {
    const auto [rank, at, result] = candidates.top();
    candidates.pop();
    if (const Merge* const merge = merge_at(at); merge == nullptr || merge->result != result) continue;
    symbols[at] = result;
    symbols[next[at]] = gone;
    next[at] = next[next[at]];
    if (next[at] < count) previous[next[at]] = at;
    consider(previous[at]);
    consider(at);
  }
  for (Index at = 0; at < count; at = next[at]) tokens.push_back(symbols[at]);
}

}  // namespace circlet::tokenizers
