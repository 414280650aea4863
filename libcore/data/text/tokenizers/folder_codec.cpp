// A tokenizer's file, and the configuration files beside it.
#include <algorithm>
#include <filesystem>

#include "data/files/utf8_bytes.h"
#include "data/text/tokenizers/added_token_fields.h"
#include "data/text/tokenizers/codec_sources.h"
#include "data/text/tokenizers/file_tokenizer.h"

namespace circlet::tokenizers {
namespace {

namespace fs = std::filesystem;

// A broken link counts, so that reading it tells what is wrong.
bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::string quoted_path(const fs::path& path) { return fmt::format("'{}'", path.string()); }

std::shared_ptr<const ByteSource> open_tokenizer_file(const fs::path& path) {
  std::shared_ptr<const ByteSource> bytes = open_bytes(path);
  if (std::cmp_greater(bytes->size(), most_file_bytes))
    fail(Code::LimitExceeded, "{} has more than the {} MiB of a tokenizer", quoted_path(path), most_file_bytes >> 20);
  if (first_bytes(*bytes, 64).starts_with("version https://git-lfs"))
    fail(Code::BadTokenizer, "{} is only a Git LFS pointer; fetch the file with 'git lfs pull'", quoted_path(path));
  return bytes;
}

// Calls `read` with the file's object, if the file is there.
void read_config(const fs::path& path, const std::function<void(const Json&)>& read) {
  if (!is_present(path)) return;
  const std::string text = text_in(open_tokenizer_file(path), path);
  naming(quoted_path(path), [&] { read(parse_json_file(text).root); });
}

fs::path tokenizer_in(const fs::path& folder) {
  for (const char* const name : {"tokenizer.json", "tokenizer.model", "spiece.model"})
    if (is_present(folder / name)) return folder / name;
  fail(Code::BadTokenizer, "{} has no tokenizer.json, tokenizer.model or spiece.model", quoted_path(folder));
}

struct FolderConfig {
  TokenizerOptions options;
  std::string start_text, end_text;
  std::optional<std::string> chat_template;
};

void read_named_tokens(const Json& file, FolderConfig& config) {
  const auto add = [&](const Json& entry) { return config.options.added.emplace_back(as_added_token(entry, {})).text; };
  if (const Json* const start = find_field(file, "bos_token")) config.start_text = add(*start);
  if (const Json* const end = find_field(file, "eos_token")) config.end_text = add(*end);
  for (const char* const key : {"unk_token", "pad_token", "sep_token", "cls_token", "mask_token"})
    if (const Json* const entry = find_field(file, key)) add(*entry);
  for (const char* const key : {"additional_special_tokens", "extra_special_tokens"})
    if (const Json* const entries = find_field(file, key))
      for (const Json& entry : *entries) add(entry);
}

void read_numbered_tokens(const Json& file, FolderConfig& config) {
  const Json* const entries = find_field(file, "added_tokens_decoder");
  if (entries == nullptr) return;
  for (const auto& entry : entries->items()) {
    const Token token = as_token(Json::parse(entry.key(), nullptr, false));
    config.options.added.push_back(as_added_token(entry.value(), token));
  }
}

// One template, or a list of named ones.
void read_chat_template(const Json& file, FolderConfig& config) {
  const Json* const given = find_field(file, "chat_template");
  if (given == nullptr) return;
  if (!given->is_array()) {
    config.chat_template = text_field(file, "chat_template");
    return;
  }
  for (const Json& entry : *given)
    if (text_field(entry, "name") == "default") config.chat_template = text_field(entry, "template");
}

// Later files win.
FolderConfig read_folder_config(const fs::path& folder) {
  FolderConfig config;
  bool is_complete = false;
  read_config(folder / "tokenizer_config.json", [&](const Json& file) {
    read_numbered_tokens(file, config);
    read_named_tokens(file, config);
    read_chat_template(file, config);
    config.options.adds_start = flag_field(file, "add_bos_token", true);
    if (flag_field(file, "split_special_tokens", false)) fail(Code::BadTokenizer, "circlet lacks split_special_tokens");
    is_complete = file.contains("added_tokens_decoder") && !config.end_text.empty();
  });
  if (!is_complete) {
    read_config(folder / "special_tokens_map.json", [&](const Json& file) { read_named_tokens(file, config); });
    read_config(folder / "added_tokens.json", [&](const Json& file) {
      for (const auto& entry : file.items())
        config.options.listed.push_back({.text = entry.key(), .token = as_token(entry.value())});
    });
  }
  if (const fs::path path = folder / "chat_template.jinja"; is_present(path))
    config.chat_template = text_in(open_tokenizer_file(path), path);
  return config;
}

std::shared_ptr<const FileTokenizer> read_tokenizer(const fs::path& path, const TokenizerOptions& options) {
  const std::shared_ptr<const ByteSource> bytes = open_tokenizer_file(path);
  const bool is_json = path.extension() == ".json" || first_bytes(*bytes, 1) == "{";
  const std::string content = is_json ? text_in(bytes, path) : first_bytes(*bytes, bytes->size());
  return naming(options.source, [&] { return (is_json ? read_json_tokenizer : read_sentencepiece)(content, options); });
}

// A model's configuration gives one number or a list, and -1 for none.
std::vector<Token> tokens_field(const Json& file, const char* key) {
  std::vector<Token> tokens;
  if (const Json* const numbers = find_field(file, key))
    for (const Json& number : *numbers)
      if (number != -1) tokens.push_back(as_token(number));
  return tokens;
}

void add_start_and_ends(const fs::path& folder, const FileTokenizer& tokenizer, TextCodec& codec) {
  std::optional<Token> start = tokenizer.start_token();
  const std::optional<Token> end = codec.end_text.empty() ? tokenizer.end_token() : tokenizer.find(codec.end_text);
  if (end)
    codec.end_tokens.push_back(*end);
  else if (!codec.end_text.empty())
    fail(Code::BadTokenizer, "{} lacks its eos_token '{}'", codec.source, codec.end_text);

  const auto read_numbers = [&](const Json& file) {
    for (const Token token : tokens_field(file, "eos_token_id"))
      if (std::ranges::count(codec.end_tokens, token) == 0) codec.end_tokens.push_back(token);
    if (const std::vector<Token> starts = tokens_field(file, "bos_token_id"); !end && !starts.empty())
      start = starts[0];
  };
  read_config(folder / "generation_config.json", read_numbers);
  if (codec.end_tokens.empty()) read_config(folder / "config.json", read_numbers);
  if (codec.end_tokens.empty()) {
    fail(Code::BadTokenizer,
         "nothing names the end token of {}; put a tokenizer_config.json with an eos_token beside it", codec.source);
  }
  if (codec.start_text.empty() && start) codec.start_text = tokenizer.text_of(*start).value_or("");
  if (codec.end_text.empty()) codec.end_text = tokenizer.text_of(codec.end_tokens[0]).value_or("");
}

}  // namespace

TextCodec codec_of_files(const std::string& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? tokenizer_in(path) : fs::path(path);
  FolderConfig config = read_folder_config(file.parent_path());
  config.options.source = "the tokenizer " + quoted_path(file);
  const std::shared_ptr<const FileTokenizer> tokenizer = read_tokenizer(file, config.options);
  TextCodec codec{.tokenizer = tokenizer,
                  .source = config.options.source,
                  .chat_template = std::move(config.chat_template),
                  .start_text = config.start_text,
                  .end_text = config.end_text,
                  .end_tokens = {}};
  add_start_and_ends(file.parent_path(), *tokenizer, codec);
  return codec;
}

}  // namespace circlet::tokenizers
