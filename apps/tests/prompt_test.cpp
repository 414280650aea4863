// `predict --prompt`, on a decoder with random weights, a token for each byte, and a context of 48.
#include "catch.h"
#include "scratch.h"
#include "term/streamed_text.h"

namespace circlet::end_to_end {
namespace {

const std::string ask = "predict decoder.tflite --tokenizer decoder_tokenizer ";

Floats tokens_in(const Document& answer, const std::string& key) {
  Floats tokens;
  for (int i = 0; answer.has(key + std::to_string(i)); ++i) {
    tokens.push_back(static_cast<float>(answer.number(key + std::to_string(i))));
  }
  return tokens;
}

}  // namespace

TEST_CASE("an answer says why it stopped") {
  const Scratch scratch;
  const Document few = scratch.json(ask + "--prompt abc --raw --max-tokens 5");
  CHECK(tokens_in(few, "/prompt_tokens/").size() == 3);
  CHECK(few.text("/stop") == "max_tokens");
  Floats all = tokens_in(scratch.json(ask + "--prompt abc --raw"), "/tokens/");
  CHECK(all.size() == 46);
  all.resize(5);
  CHECK(all == tokens_in(few, "/tokens/"));

  const Outcome cut = scratch.run(ask + "--prompt abc --raw --context 6");
  CHECK(cut.status == 0);
  CHECK(cut.out.ends_with('\n'));
  CHECK(contains(cut.err, "after 4 tokens"));
  CHECK(contains(cut.err, "context of 6 is full"));
  CHECK(contains(scratch.run(ask + "--prompt abc --raw --max-tokens 2").err, "--max-tokens"));
}

TEST_CASE("an answer ends at the end token, which is no part of its text") {
  const Scratch scratch;
  // Some printable byte stands for itself, so it can be named as the end token.
  const Floats tokens = tokens_in(scratch.json(ask + "--prompt abc --raw"), "/tokens/");
  const auto is_letter = [](float token) { return token >= 3 + 'A' - '!' && token <= 3 + 'Z' - '!'; };
  const auto end = std::ranges::find_if(tokens, is_letter);
  REQUIRE(end != tokens.end());
  const std::string letter(1, static_cast<char>(*end - 3 + '!'));
  scratch.write("decoder_tokenizer/tokenizer_config.json", R"({"eos_token": ")" + letter + R"("})");
  const Document answer = scratch.json(ask + "--prompt abc");
  CHECK(tokens_in(answer, "/tokens/") == Floats(tokens.begin(), end + 1));
  CHECK(answer.text("/stop") == "end_token");
  CHECK(!contains(answer.text("/text"), letter));
  CHECK(scratch.run(ask + "--prompt abc").err.empty());
}

TEST_CASE("a prompt is a user's message unless it is raw") {
  const Scratch scratch;
  const Floats chat = tokens_in(scratch.json(ask + "--prompt abc --max-tokens 1"), "/prompt_tokens/");
  CHECK(chat.size() == std::string_view("<user\nabc>\n<assistant\n").size());
  CHECK(chat[0] == 1);
  CHECK(scratch.shell("circlet " + ask + "--max-tokens 1 --prompt '-- a comment'").status == 0);
}

TEST_CASE("a prompt that cannot be answered is refused with the cause") {
  const Scratch scratch;
  const auto refuses = [&](const std::string& arguments, int status, std::string_view cause) {
    const Outcome outcome = scratch.run(arguments);
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK(contains(outcome.err, cause));
  };
  refuses(ask + "--raw --prompt " + std::string(49, 'a'), 2, "49 tokens, but the model holds at most 48");
  refuses(ask + "--raw --prompt abcd --context 3", 2, "--context is 3");
  refuses(ask + "--prompt a --context 49", 2, "at most 48");
  refuses(ask + "--prompt caf\xe9", 1, "not UTF-8");
  refuses(ask + "--prompt a -o out.npy", 2, "-o does not go with --prompt");
  refuses(ask + "--prompt a --data x.npz", 2, "--data does not go with --prompt");
  refuses("predict mlp.tflite --raw", 2, "--raw needs --prompt");
  refuses("predict mlp.tflite --prompt a", 1, "needs a language model");
  CHECK(scratch.shell("circlet " + ask + "--prompt ''").status == 2);
  CHECK(scratch.run(ask + "--raw --prompt " + std::string(48, 'a')).status == 0);
}

TEST_CASE("streamed text is shown in whole characters, and without control codes") {
  const std::string text = "a\xe2\x82\xac\xf0\x9f\x99\x82\x1b[2J\xc2\x9b\t\xff\r\nb\rc\xe2\x82";
  app::StreamedText shown;
  std::vector<std::string> pieces;
  for (std::size_t size = 1; size <= text.size(); ++size) {
    if (std::string piece = shown.more(text.substr(0, size)); !piece.empty()) pieces.push_back(std::move(piece));
  }
  pieces.push_back(shown.rest(text));
  CHECK(pieces == std::vector<std::string>{"a", "\xe2\x82\xac", "\xf0\x9f\x99\x82", "\\x1b", "[", "2", "J",
                                           "\\xc2\\x9b", "\t", "\\xff", "\n", "b", "\\x0dc", "\\xe2\\x82\n"});
  CHECK(app::StreamedText().rest("whole\n") == "whole\n");
}

}  // namespace circlet::end_to_end
