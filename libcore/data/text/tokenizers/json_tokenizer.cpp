// A tokenizer.json, with its stages in their order.
#include "data/text/tokenizers/added_token_fields.h"
#include "data/text/tokenizers/byte_pairs.h"
#include "data/text/tokenizers/file_tokenizer.h"
#include "data/text/tokenizers/steps.h"
#include "data/text/tokenizers/unicode.h"

namespace circlet::tokenizers {
namespace {

class JsonTokenizer final : public FileTokenizer {
 public:
  JsonTokenizer(JsonFile file, const TokenizerOptions& options)
      : source_(options.source),
        model_(file),
        normalize_(read_normalizer(file.root)),
        split_(read_pre_tokenizer(file.root)),
        frame_(read_frame(file.root)),
        join_(read_decoder(file.root)) {
    std::vector<AddedToken> all = options.listed, raw, normalized;
    for (const Json& entry : list_field(file.root, "added_tokens"))
      all.push_back(as_added_token(entry, as_token(field(entry, "id"))));
    all.insert(all.end(), options.added.begin(), options.added.end());
    all = settled(std::move(all), [&](std::string_view text) { return model_.vocabulary().find(text); });
    added_texts_ = texts_by_token(all);
    for (AddedToken& added : all) {
      if (added.is_normalized) added.text = normalize_(added.text);
      (added.is_normalized ? normalized : raw).push_back(std::move(added));
    }
    normalized_texts_ = texts_by_token(normalized);
    raw_cutter_ = AddedTokenCutter(std::move(raw));
    normalized_cutter_ = AddedTokenCutter(std::move(normalized));
  }

  std::vector<Token> encode(std::string_view text, bool frames) const override {
    std::vector<Token> tokens;
    if (frames) tokens = frame_.before;
    naming(source_, [&] {
      check_utf8(text);
      raw_cutter_.cut(text, tokens, [&](std::string_view raw, bool is_at_start) { append(raw, is_at_start, tokens); });
    });
    if (frames) tokens.insert(tokens.end(), frame_.after.begin(), frame_.after.end());
    return tokens;
  }

  std::string decode(std::span<const Token> tokens) const override {
    std::vector<std::string> texts;
    for (const Token token : tokens) {
      if (const auto normal = normalized_texts_.find(token); normal != normalized_texts_.end())
        texts.push_back(normal->second);
      else if (std::optional<std::string> text = text_of(token))
        texts.push_back(std::move(*text));
    }
    return naming(source_, [&] { return join_(std::move(texts)); });
  }

  std::optional<std::string> text_of(Token token) const override {
    if (const auto added = added_texts_.find(token); added != added_texts_.end()) return added->second;
    return std::optional<std::string>(model_.vocabulary().text_of(token));
  }

  std::optional<Token> find(std::string_view text) const override {
    for (const auto& [token, added] : added_texts_)
      if (added == text) return token;
    return model_.vocabulary().find(text);
  }

 private:
  void append(std::string_view raw, bool is_at_start, std::vector<Token>& tokens) const {
    normalized_cutter_.cut(normalize_(raw), tokens, [&](std::string_view plain, bool is_first) {
      for (const Piece& piece : split_(plain, is_at_start && is_first)) model_.encode(piece.text, tokens);
    });
  }

  std::string source_;
  BytePairModel model_;
  Normalizer normalize_;
  PreTokenizer split_;
  Frame frame_;
  Detokenizer join_;
  std::map<Token, std::string> added_texts_, normalized_texts_;
  AddedTokenCutter raw_cutter_, normalized_cutter_;
};

}  // namespace

std::shared_ptr<const FileTokenizer> read_json_tokenizer(std::string_view text, const TokenizerOptions& options) {
  return std::make_shared<JsonTokenizer>(parse_json_file(text), options);
}

}  // namespace circlet::tokenizers
