// Rows of text that share a decoder's run, against the same rows alone.
#include "catch.h"
#include "data/data_files.h"
#include "data/text_runs.h"
#include "jobs/infer/evaluate.h"
#include "jobs/session/prepare.h"
#include "support/tiny_decoder.h"

namespace circlet::data_test {
namespace {

using test::TinyDecoder;

// Of 12, 2, 7, 3, 5, 1 and 6 positions, which just fill three runs.
const std::vector<std::string> rows_of_letters{"abcdeabcdeab", "ba", "cdcdeab", "eee", "dcbaa", "c", "aabbcc"};

struct LetterRows {
  LetterRows() {
    files.put("tokenizer.json", R"({"added_tokens": [{"id": 0, "content": "<end>", "special": true}], "model":
      {"type": "BPE", "vocab": {"<end>": 0, "a": 1, "b": 2, "c": 3, "d": 4, "e": 5}, "merges": []}})");
    files.put("tokenizer_config.json", R"({"eos_token": "<end>"})");
  }

  RunSettings settings_for(const std::vector<std::string>& texts) const {
    std::string lines;
    for (const std::string& text : texts) lines += fmt::format("{{\"text\": \"{}\"}}\n", text);
    return {.data = {.path = files.put("rows.jsonl", lines), .tokenizer = files.folder()}, .threads = 1};
  }

  Files files;
};

}  // namespace

TEST_CASE_METHOD(LetterRows, "text: rows share runs where masks are inputs, and keep their losses") {
  const std::pair<TinyDecoder, Index> forms[] = {
      {{}, 3},
      {{.layers = 1, .mask = TinyDecoder::Mask::Bool, .sharing = TinyDecoder::Sharing::BroadcastsKeys}, 3},
      {{.layers = 1, .mask = TinyDecoder::Mask::FromPosition}, 7},
      {{.layers = 1, .window = 3}, 7}};
  for (const auto& [form, runs] : forms) {
    const Model model = form.build();
    double sum = 0;
    for (const std::string& text : rows_of_letters) {
      sum += evaluate(model, settings_for({text}), ignore_warning).loss * static_cast<double>(text.size());
    }
    const RunSettings settings = settings_for(rows_of_letters);
    Prepared prepared = prepare(model, settings, nullptr, ignore_warning, {DataPurpose::Evaluation});
    CHECK(prepared.entry.positions == 12);
    CHECK(TextRuns(*prepared.data, SampleOrder::shuffled(7, 1, 0), 0, 7).size() == runs);
    const Evaluation together = evaluate(std::move(prepared), settings);
    CHECK(together.tokens == 36);
    CHECK(together.loss == Approx(sum / 36).epsilon(1e-5));
  }
}

}  // namespace circlet::data_test
