#include "data/text/tokenizer.h"

#include "data/text/chat_template.h"
#include "data/text/tokenizers/codec_sources.h"
#include "data/text/tokenizers/file_tokenizer.h"
#include "data/text/tokenizers/pattern.h"
#include "data/text/tokenizers/unicode.h"
#include "data_files.h"
#include "io/byte_source.h"

namespace circlet::tokenizer_test {
namespace {

using namespace data_test;
using namespace tokenizers;
using Tokens = std::vector<Token>;

std::string sample_file(const std::string& name) {
  const auto bytes = open_bytes(CIRCLET_TESTDATA "/tokenizers/" + name + ".json");
  return first_bytes(*bytes, bytes->size());
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(text.find(from) != text.npos);
  return text.replace(text.find(from), from.size(), to);
}

std::shared_ptr<const FileTokenizer> parsed(const std::string& text) { return read_json_tokenizer(text, {}); }

std::string repeated(const std::string& text, int count) {
  std::string whole;
  for (int i = 0; i < count; ++i) whole += text;
  return whole;
}

Bytes bytes_of(const std::string& text) { return Bytes(std::vector(text.begin(), text.end())); }

// A BPE model: <unk>, <s>, </s>, ▁a, ▁, a, b.
std::string sentencepiece_file() {
  const auto field = [](char number, const std::string& data) {
    return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(data.size())} + data;
  };
  std::string file;
  for (const auto& [piece, kind] :
       {std::pair("<unk>", '\2'), {"<s>", '\3'}, {"</s>", '\3'}, {"▁a", '\1'}, {"▁", '\1'}, {"a", '\1'}, {"b", '\1'}})
    file += field(1, field(1, piece) + '\x18' + kind);
  return file + field(2, "\x18\x02");
}

TEST_CASE("byte pairs merge by rank, within the pieces of the pre-tokenizer") {
  const auto tokenizer = parsed(sample_file("byte_level"));
  CHECK(tokenizer->encode("", true).empty());
  CHECK(tokenizer->encode("abc", true) == Tokens{0, 8});
  CHECK(tokenizer->encode("aaaaaaa", true) == Tokens{14, 10, 0});
  CHECK(tokenizer->encode("a   a\n11", true) == Tokens{0, 11, 12, 4, 5, 5});
  CHECK(tokenizer->encode("e\u0301", true) == Tokens{6, 7});
  CHECK(tokenizer->decode(Tokens{12, 4, 20, 999, 6}) == " a\n<end>\xc3");
  check_refused([&] { tokenizer->encode("caf\xe9", true); }, "UTF-8");

  CHECK(tokenizer->encode("cab", true) == Tokens{2, 9});
  const auto whole = parsed(edited(sample_file("byte_level"), R"("BPE",)", R"("BPE", "ignore_merges": true,)"));
  CHECK(whole->encode("cab", true) == Tokens{15});
}

TEST_CASE("added tokens are cut out as their flags say") {
  const auto tokenizer = parsed(sample_file("byte_level"));
  CHECK(tokenizer->encode("a<end><end>!", true) == Tokens{0, 20, 21});
  CHECK(tokenizer->encode("a \u3000<l> b <r> \nb", true) == Tokens{0, 22, 3, 1, 3, 23, 1});
  CHECK(tokenizer->encode("cc acc", true) == Tokens{24, 12, 2, 2});
  CHECK(tokenizer->encode("<\u00e9><e\u0301>", true) == Tokens{25, 25});
  const auto marked = parsed(edited(sample_file("metaspace"), R"("<s>", "special": true)", R"("<\t>")"));
  CHECK(marked->decode(Tokens{6, 1}) == "a< >");
}

TEST_CASE("Metaspace marks only the start of a text, and unknown characters fall back") {
  const auto tokenizer = parsed(sample_file("metaspace"));
  CHECK(tokenizer->encode("ab\ta<end>a", true) == Tokens{1, 9, 8, 2, 6});
  CHECK(tokenizer->encode("\u00e9xyb", false) == Tokens{5, 3, 4, 0, 7});
  CHECK(tokenizer->decode(Tokens{9, 8, 3}) == "ab a\xc3");
  CHECK(tokenizer->decode(Tokens{9, 8, 3, 4}) == "ab a\u00e9");
  CHECK(parsed(edited(sample_file("metaspace"), "first", "always"))->encode("a<end>a", false) == Tokens{8, 2, 8});
}

TEST_CASE("a Split keeps its matches as its behavior says") {
  const auto pieces = [](const std::string& behavior) {
    const auto tokenizer = parsed(R"({"pre_tokenizer": {"type": "Split", "pattern": {"String": "-"}, "behavior": ")" +
                                  behavior + R"("}, "model": {"ignore_merges": true, "merges": [],
                                  "vocab": {"a": 0, "-": 1, "a-": 2, "-a": 3, "--": 4}}})");
    return tokenizer->decode(tokenizer->encode("a--a", false));
  };
  CHECK(pieces("Removed") == "a a");
  CHECK(pieces("Isolated") == "a - - a");
  CHECK(pieces("MergedWithPrevious") == "a- - a");
  CHECK(pieces("MergedWithNext") == "a - -a");
  CHECK(pieces("Contiguous") == "a -- a");
}

TEST_CASE("patterns mean what they do in Oniguruma, or are refused") {
  CHECK(with_replaced("a\u180e\u0085b", regular_pattern(R"([\s])"), "_") == "a\u180e_b");
  CHECK(with_replaced("\u4e00\u3002", regular_pattern(R"(\p{Han})"), "_") == "_\u3002");
  CHECK(with_replaced("axb", regular_pattern("x*"), "_") == "_a_b_");
  for (const char* const construct : {R"(\h)", R"(\w)", "{1,2}+", "{,2}", "(?m:", "(*AC"})
    check_refused([&] { regular_pattern(std::string("a") + construct); }, std::string("lacks '") + construct);
  check_refused([] { regular_pattern("[a[b]]"); }, "lacks '[b'");
  check_refused([] { regular_pattern("(a"); }, "parenthesis");
  check_refused([] { regular_pattern("(a|aa)+$")(repeated("a", 80) + "b"); }, "too much work");
}

TEST_CASE("a huge piece and a long run of marks take no quadratic time") {
  CHECK(parsed(sample_file("byte_level"))->encode(repeated("a", 60'000), false) == Tokens(15'000, 14));
  CHECK(in_normal_form(repeated("\u0301\u0323", 30'000), {.composes = true, .is_compatible = false}) ==
        repeated("\u0323", 30'000) + repeated("\u0301", 30'000));
}

TEST_CASE("what a tokenizer.json has that circlet lacks is named") {
  const auto refuses = [](const std::string& from, const std::string& to, const std::string& words) {
    check_refused([&] { parsed(edited(sample_file("byte_level"), from, to)); }, words);
  };
  refuses("NFC", "Precompiled", "normalizer 'Precompiled'");
  refuses("Digits", "Whitespace", "pre-tokenizer 'Whitespace'");
  refuses(R"(ssor": {"type": "ByteLevel)", R"(ssor": {"type": "BertProcessing)", "post-processor 'BertProcessing'");
  refuses(R"(decoder": {"type": "ByteLevel)", R"(decoder": {"type": "CTC)", "decoder 'CTC'");
  refuses("BPE", "Unigram", "Unigram");
  refuses(R"("BPE",)", R"("BPE", "dropout": 0.1,)", "dropout");
  refuses(R"("BPE",)", R"("BPE", "end_of_word_suffix": "</w>",)", "end_of_word_suffix");
  refuses(R"("a b")", R"("b a")", "merge 2 needs 'ba'");
  refuses(R"("a b")", R"(["a"])", "merge 2 is not a pair");
  refuses(R"("b": 1)", R"("b": -1)", "gives 'b' no");
  refuses(R"("b": 1)", R"("b": 4194304)", "limit");
  refuses(R"("lstrip": true)", R"("lstrip": 1)", "'lstrip' must be");
  refuses(R"("NFC")", repeated("[", 100), "nests deeper");
  refuses("]\n  }", "", "not valid JSON");

  const std::string doubling = R"({"type": "Replace", "pattern": {"String": "a"}, "content": "aa"},)";
  const auto growing =
      parsed(edited(sample_file("metaspace"), R"("normalizers": [)", R"("normalizers": [)" + repeated(doubling, 60)));
  check_refused([&] { growing->encode("a", false); }, "times as long");
}

TEST_CASE("a tokenizer's folder gives its template and its start and end") {
  const Files files;
  check_refused([&] { open_text_codec({}, {}); }, "--tokenizer");
  check_refused([&] { open_text_codec(files.folder(), {}); }, "has no tokenizer.json");
  const std::string path = files.put("tokenizer.json", "\xef\xbb\xbf" + sample_file("byte_level"));
  check_refused([&] { open_text_codec(path, {}); }, "end token");

  files.put("generation_config.json", R"({"eos_token_id": [21, 20]})");
  CHECK(open_text_codec(path, {}).end_text == "<end>!");
  files.put("special_tokens_map.json", R"({"eos_token": {"content": "<end>"}, "pad_token": "<pad>"})");
  files.put("tokenizer_config.json", R"({"bos_token": "<new>", "added_tokens_decoder": {"30": {"content": "<new>"}},
      "chat_template": [{"name": "default", "template": "plain"}, {"name": "tool_use", "template": "tools"}]})");
  const TextCodec codec = open_text_codec(files.folder(), {});
  CHECK(codec.start_text == "<new>");
  CHECK(codec.end_tokens == Tokens{20, 21});
  CHECK(codec.chat_template == "plain");
  CHECK(codec.tokenizer->encode("a<new>", true) == Tokens{0, 30});
  check_refused([&] { codec.tokenizer->encode("<pad>", true); }, "'<pad>', but gives it no number");

  files.put("chat_template.jinja", "own");
  CHECK(open_text_codec(path, {}).chat_template == "own");
  files.put("tokenizer.json", "version https://git-lfs.github.com/spec/v1\n");
  check_refused([&] { open_text_codec(path, {}); }, "Git LFS");
  files.put("tokenizer_config.json", "{");
  check_refused([&] { open_text_codec(path, {}); }, "tokenizer_config.json': it is not valid JSON");
}

TEST_CASE("a SentencePiece model adds its start token, and its special tokens are found in a text") {
  const Files files;
  const TextCodec codec = open_text_codec(files.put("pieces.model", sentencepiece_file()), {});
  CHECK(codec.tokenizer->encode("ab a</s>", true) == Tokens{1, 3, 6, 3, 2});
  CHECK(codec.tokenizer->encode("b", false) == Tokens{4, 6});
  CHECK(codec.tokenizer->decode(Tokens{3, 6, 3, 2, 99}) == "ab a</s>");
  CHECK(codec.start_text == "<s>");
  CHECK(codec.end_tokens == Tokens{2});
  check_refused([&] { open_text_codec(files.put("cut.model", sentencepiece_file().substr(0, 20)), {}); },
                "cut.model': it is neither");
}

TEST_CASE("a SentencePiece model whose character map points outside itself is refused") {
  // A trie of 256 units with the one key "b", whose value is at 1 and points to "a".
  const auto with_map = [](std::uint32_t node_of_b, std::uint32_t value) {
    std::vector<std::uint32_t> map(1 + 256 + 1, 1U << 31);
    map.front() = 256 * 4;
    map[1 + 1] |= value;
    map[1] = 2 << 10;
    map[1 + (2 ^ 'b')] = node_of_b;
    map.back() = 'a';
    const std::string field_starts = "\x1a\x8b\x08\x12\x88\x08";
    return read_sentencepiece(
        sentencepiece_file() + field_starts + std::string(reinterpret_cast<const char*>(map.data()), map.size() * 4),
        {});
  };
  const auto node_with_base = [](std::uint32_t base) { return (2U ^ 'b' ^ base) << 10 | 0x100 | 'b'; };
  CHECK(with_map(node_with_base(1), 0)->encode("b", false) == Tokens{3});
  check_refused([&] { with_map(node_with_base(1), 4); }, "whole SentencePiece model");
  check_refused([&] { with_map(node_with_base(256), 0); }, "whole SentencePiece model");
}

TEST_CASE("a bundle's stops and turns become end tokens and a template") {
  BundleText bundle;
  check_refused([&] { codec_of_bundle(bundle); }, "--tokenizer");
  bundle.tokenizer_json = bytes_of(sample_file("metaspace"));
  bundle.start = BundleToken{{1}, ""};
  bundle.stops = {{{}, "ab"}, {{}, "<end>"}};
  CHECK(codec_of_bundle(bundle).end_tokens == Tokens{2});
  CHECK_FALSE(codec_of_bundle(bundle).chat_template);
  bundle.stops = {{{7}, ""}, {{6, 6}, ""}, {{2}, ""}};
  CHECK(codec_of_bundle(bundle).end_tokens == Tokens{2, 7});

  bundle.turns = {{"user", "it's }} \\\n", "|"}, {"assistant", "A:", "<end>"}};
  const auto rendered = [&] {
    jinja::Budget budget;
    const Chat chat{{chat_message("user", "Q"), chat_message("assistant", "R")}, std::nullopt};
    return ChatTemplate(codec_of_bundle(bundle), {}).render(chat, true, budget);
  };
  CHECK(rendered() == "<s>it's }} \\\nQ|A:R<end>A:");
  bundle.turns[0].prefix = "<s>";
  CHECK(rendered() == "<s>Q|A:R<end>A:");
}

}  // namespace
}  // namespace circlet::tokenizer_test
