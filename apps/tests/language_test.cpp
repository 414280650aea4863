// Training, evaluating and planning on text, with a decoder of random int8 weights, a token for each byte, and a
// context of 48.
#include <fmt/core.h>

#include <cmath>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

const std::string decoder_flags = " decoder.tflite --tokenizer decoder_tokenizer ";
const std::string on_texts = decoder_flags + "--data texts.jsonl ";
const std::vector<std::string> uneven_texts{"ab", "a row far longer than others", "cde", "f", "ghijk", "lmnopqr"};

std::string text_line(const std::string& text) { return R"({"text": ")" + text + "\"}\n"; }

struct OnText : Training {
  OnText() {
    std::string lines;
    for (const std::string& text : uneven_texts) lines += text_line(text);
    write("texts.jsonl", lines);
  }

  void check_refused(const std::string& arguments, int status, const std::string& words) const {
    const Outcome outcome = run(arguments);
    INFO(arguments << "\n" << outcome.err);
    CHECK(outcome.status == status);
    CHECK(contains(outcome.err, words));
  }
};

}  // namespace

TEST_CASE_METHOD(OnText, "a loss on text is the mean over the tokens, as each row has them alone") {
  const std::string on_one = "eval" + decoder_flags + "--data one.jsonl";
  double sum = 0, tokens = 0;
  for (const std::string& text : uneven_texts) {
    write("one.jsonl", text_line(text));
    const Document alone = json(on_one);
    REQUIRE(alone.number("/tokens") == static_cast<double>(text.size()));
    sum += alone.number("/loss") * alone.number("/tokens");
    tokens += alone.number("/tokens");
  }
  const Document all = json("eval" + on_texts);
  CHECK(all.number("/tokens") == tokens);
  CHECK(std::abs(all.number("/loss") - sum / tokens) < rounding);
  CHECK(std::abs(std::log(all.number("/perplexity")) - sum / tokens) < rounding);

  const Document still = train(on_texts + "--lora 2 --lr 1e-12 --epochs 1 --batch-size 4 --val-data texts.jsonl");
  CHECK(std::abs(still.number("/epochs/0/loss") - sum / tokens) < rounding);
  CHECK(std::abs(still.number("/epochs/0/val_loss") - sum / tokens) < rounding);
  const double tokens_a_row = still.number("/tokens_per_second") / still.number("/samples_per_second");
  CHECK(std::abs(tokens_a_row - (tokens + 6) / 6) < 1e-3);
}

TEST_CASE_METHOD(OnText, "only a chat's answer counts") {
  write("chat.jsonl", R"({"messages": [{"role": "user", "content": "1+2"}, {"role": "assistant", "content": "=3"}]})");
  CHECK(json("eval" + decoder_flags + "--data chat.jsonl").number("/tokens") ==
        4);  // with the turn's end and a newline
}

TEST_CASE_METHOD(OnText, "steps on text do not depend on how a batch is divided") {
  const std::string job = on_texts + "--lora 2 --optimizer sgd --lr 0.1 --epochs 3 --batch-size 5 ";
  const Floats whole = losses(job + "--threads 1");
  CHECK(whole[2] < whole[0] - 0.01);
  CHECK(largest_difference(whole, losses(job + "--threads 2 --micro-batch 1")) < 1e-4);
#ifdef CIRCLET_HAS_MPI
  const Outcome ranks =
      shell(fmt::format("{}; mpirun -n 2 circlet-mpi train {} -o ranks.tflite --json", mpi_environment, job));
  INFO(ranks.err);
  REQUIRE(ranks.status == 0);
  CHECK(largest_difference(whole, Document(ranks.out).column("/epochs", "loss")) < 1e-4);
#endif
}

TEST_CASE_METHOD(OnText, "training on text keeps to a budget, with the same losses") {
  const std::string job = on_texts + "--lora 2 --optimizer sgd --lr 0.1 --epochs 2 --threads 1 --micro-batch 1 ";
  const Document unbounded = train(job);
  const Document refusal(run("plan-memory" + job + "--memory-budget 1 --json").out);
  CHECK(contains(refusal.text("/error/hint"), "--lora with a low rank"));
  CHECK_FALSE(contains(refusal.text("/error/hint"), "--auto-select"));
  const double least = refusal.number("/error/least_bytes");
  const Document bounded = train(job + fmt::format("--memory-budget {:.0f}", least));
  CHECK(bounded.number("/planned_bytes") <= least);
  CHECK(least < unbounded.number("/planned_bytes"));
  CHECK(largest_difference(bounded.column("/epochs", "loss"), unbounded.column("/epochs", "loss")) < 1e-4);
}

TEST_CASE_METHOD(OnText, "training on text resumes to the same bytes, and only on the same tokens") {
  const std::string job = on_texts + "--lora 2 --lr 0.01 --batch-size 2 --val-split 0.3 --keep-best ";
  const std::string at_once = trained_file(job + "--epochs 3");
  CHECK(at_once.size() <= read("decoder.tflite").size() * 102 / 100);
  train(job + "--epochs 1 --checkpoint run.ckpt");
  const std::string resumed = job + "--epochs 3 --checkpoint run.ckpt --resume";
  CHECK(trained_file(resumed) == at_once);
  write("texts.jsonl", text_line("ba") + read("texts.jsonl").substr(text_line("ab").size()));
  check_refused("train -o out.tflite" + resumed, 1, "data was");
}

TEST_CASE_METHOD(OnText, "a plan for text follows the longest row, also of the validation data") {
  write("short.jsonl", text_line("abc") + text_line("def"));
  const std::string job =
      decoder_flags + "--lora 2 --lr 0.01 --epochs 1 --threads 1 --micro-batch 1 --data short.jsonl ";
  const double alone = train(job).number("/planned_bytes");
  const double validated = train(job + "--val-data texts.jsonl").number("/planned_bytes");
  CHECK(alone < validated);
  CHECK(json("plan-memory" + job + "--val-data texts.jsonl").number("/total_bytes") == validated);
  CHECK(json("plan-memory decoder.tflite --lora 2 --threads 1 --micro-batch 1").number("/total_bytes") > validated);
}

TEST_CASE_METHOD(OnText, "what does not suit text is refused") {
  const std::string job = "train -o out.tflite" + on_texts;
  for (const std::string flag : {"--rescale 2", "--new-head", "--reduction sum", "--loss mse", "--signature decode",
                                 "--augment flip", "--teacher mlp.tflite", "--context 49", "--context 1"}) {
    check_refused(job + flag, 2, split(flag, ' ')[0]);
  }
  check_refused("train -o out.tflite" + decoder_flags + "--input mlp_x.npy --target mlp_y.npy", 2, "FILE.jsonl");
  check_refused("eval" + decoder_flags + "--data mlp_x.npy", 1, "JSONL");
  check_refused("eval mlp.tflite --data texts.jsonl", 1, "language model");
  check_refused("eval" + mlp + "--tokenizer decoder_tokenizer", 1, "--tokenizer");
  check_refused("predict decoder.tflite --data texts.jsonl", 2, "prompt");
}

}  // namespace circlet::end_to_end
