// A SentencePiece model. The library encodes the text between its special tokens.
#include "data/text/tokenizers/byte_spelling.h"
#include "data/text/tokenizers/file_tokenizer.h"
#include "data/text/tokenizers/pattern.h"
#include "data/text/tokenizers/sentencepiece_library.h"
#include "data/text/tokenizers/unicode.h"

namespace circlet::tokenizers {
namespace {

constexpr const char* space_mark = "▁";

class SentencePieceTokenizer final : public FileTokenizer {
 public:
  SentencePieceTokenizer(std::string_view model, const TokenizerOptions& options)
      : source_(options.source), model_(model), adds_start_(options.adds_start) {
    std::vector<AddedToken> all = options.listed;
    for (Token token = 0; token < model_.size(); ++token) {
      if (!model_.is_special(token)) continue;
      check_utf8(model_.piece(token));
      all.push_back({.text = model_.piece(token), .token = token});
    }
    all.insert(all.end(), options.added.begin(), options.added.end());
    all = settled(std::move(all), [&](std::string_view text) { return model_.find(text); });
    added_texts_ = texts_by_token(all);
    cutter_ = AddedTokenCutter(std::move(all));
    const std::vector<Token> probe = model_.encode("a");
    adds_space_ = !probe.empty() && model_.piece(probe[0]).starts_with(space_mark);
  }

  std::vector<Token> encode(std::string_view text, bool frames) const override {
    std::vector<Token> tokens;
    if (const std::optional<Token> start = start_token(); start && frames && adds_start_) tokens.push_back(*start);
    naming(source_, [&] {
      check_utf8(text);
      cutter_.cut(text, tokens, [&](std::string_view between, bool /*is_at_start*/) {
        const std::vector<Token> more = model_.encode(between);
        tokens.insert(tokens.end(), more.begin(), more.end());
      });
    });
    return tokens;
  }

  // The library's own would drop special tokens, and replace the bytes of an unfinished character.
  std::string decode(std::span<const Token> tokens) const override {
    std::string text;
    for (const Token token : tokens) {
      const std::string piece = text_of(token).value_or("");
      if (const std::optional<char> byte = byte_of_fallback_token(piece))
        text += *byte;
      else
        text += with_replaced(piece, mark_, " ");
    }
    if (adds_space_ && text.starts_with(' ')) text.erase(0, 1);
    return text;
  }

  std::optional<std::string> text_of(Token token) const override {
    if (const auto added = added_texts_.find(token); added != added_texts_.end()) return added->second;
    if (token < 0 || token >= model_.size()) return std::nullopt;
    return model_.piece(token);
  }

  std::optional<Token> find(std::string_view text) const override {
    for (const auto& [token, added] : added_texts_)
      if (added == text) return token;
    return model_.find(text);
  }

  std::optional<Token> start_token() const override { return model_.start_token(); }
  std::optional<Token> end_token() const override { return model_.end_token(); }

 private:
  std::string source_;
  SentencePieceModel model_;
  bool adds_start_;
  bool adds_space_ = false;  // ahead of every text
  Pattern mark_ = literal_pattern(space_mark);
  std::map<Token, std::string> added_texts_;
  AddedTokenCutter cutter_;
};

}  // namespace

std::shared_ptr<const FileTokenizer> read_sentencepiece(std::string_view model, const TokenizerOptions& options) {
  return std::make_shared<SentencePieceTokenizer>(model, options);
}

}  // namespace circlet::tokenizers
