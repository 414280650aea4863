#include <fmt/core.h>

#include <cmath>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

const std::string cnn_data = " --input cnn_x.npy --target cnn_y.npy ";
const std::string adapted_mlp = mlp + "--lora 2 --lr 0.05 --batch-size 5 --threads 1 ";

}  // namespace

TEST_CASE_METHOD(Training, "adapters give one loss apart and merged, and only in the selected layers") {
  const Document report = train(adapted_mlp + "--epochs 8 --train-last 1 --save-adapter a.safetensors");
  const double written = report.number("/written/loss");
  CHECK(written < 0.9 * json("eval" + mlp).number("/loss"));
  CHECK(std::abs(json("eval" + mlp + "--adapter a.safetensors").number("/loss") - written) < rounding);
  CHECK(weights("out.tflite", 0) == weights("mlp.tflite", 0));
  text("predict mlp.tflite --input mlp_x.npy --adapter a.safetensors -o apart.npy");
  text("predict out.tflite --input mlp_x.npy -o merged.npy");
  CHECK(largest_difference(read_npy("apart.npy").values, read_npy("merged.npy").values) < rounding);
  text("export mlp.tflite --adapter a.safetensors -o merged.tflite");
  CHECK(weights("merged.tflite") == weights("out.tflite"));
}

TEST_CASE_METHOD(Training, "training goes on from saved adapters as if it had not stopped") {
  const std::string plain = mlp + "--optimizer sgd --lr 0.1 --no-shuffle --threads 1 ";
  const Floats whole = trained_weights(plain + "--lora 2,3 --epochs 6");
  train(plain + "--lora 2,3 --epochs 2 --save-adapter a.safetensors");
  train(plain + "--adapter a.safetensors --epochs 2 --save-adapter a.safetensors");
  CHECK(trained_weights(plain + "--adapter a.safetensors --lora 2,3 --epochs 2") == whole);
}

TEST_CASE_METHOD(Training, "adapters resume to the same bytes, and a checkpoint exports them merged") {
  for (const std::string& job : {adapted_mlp + "--val-split 0.3 --keep-best ",
                                 " cnn_int8.tflite" + cnn_data + "--lora 2 --lr 0.05 --batch-size 5 --seed 7 "}) {
    CAPTURE(job);
    const std::string whole = trained_file(job + "--epochs 4 --save-adapter whole.safetensors");
    train(job + "--epochs 2 --checkpoint run.ckpt");
    CHECK((trained_file(job + "--epochs 4 --checkpoint run.ckpt --resume --save-adapter a.safetensors") == whole));
    CHECK((read("a.safetensors") == read("whole.safetensors")));
    text(fmt::format("export {} --checkpoint run.ckpt -o exported.tflite", split(job.substr(1), ' ')[0]));
    CHECK((read("exported.tflite") == whole));
  }
}

TEST_CASE_METHOD(Training, "adapters learn without a rate, and plan-memory gives their plan") {
  const Document report = train(mlp + "--lora 2 --threads 1");
  CHECK(report.number("/written/loss") < 0.8 * json("eval" + mlp).number("/loss"));
  const double planned = train(adapted_mlp + "--epochs 2").number("/planned_bytes");
  CHECK(json("plan-memory" + adapted_mlp + "--epochs 2").number("/total_bytes") == planned);
}

TEST_CASE_METHOD(Training, "a run with adapters that is refused writes nothing") {
  train(adapted_mlp + "--epochs 1 --save-adapter a.safetensors --checkpoint run.ckpt");
  const std::set<std::string> before = files();
  const std::pair<std::string, const char*> cases[] = {
      {mlp + "--save-adapter b.safetensors", "needs --lora"},
      {mlp + "--lora 2 --save-adapter missing/b.safetensors", "missing/b.safetensors"},
      {mlp + "--lora 2 --save-adapter mlp.tflite", "would overwrite"},
      {mlp + "--lora 2 --save-adapter b.safetensors --optimizer sgd --lr 1e30", "the loss is"},
      {mlp + "--lora 2 --prune 0.5", "--prune"},
      {mlp + "--lora 2000", "at most 1024"},
      {mlp + "--lora 2 --train 0=upper", "without a rank"},
      {mlp + "--lora 3 --adapter a.safetensors", "rank 2"},
      {mlp + "--adapter mlp.tflite", "expected a .safetensors file"},
      {adapted_mlp + "--adapter a.safetensors --checkpoint run.ckpt --resume", "adapters at the start"},
      {cnn + "--adapter a.safetensors", "'a.safetensors' has an adapter for"},
      {cnn + "--lora 2 --train CONV_2D", "none is selected"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run("train -o never.tflite" + arguments);
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.status != 0);
    CHECK(contains(outcome.err, cause));
    CHECK(files() == before);
  }
}

}  // namespace circlet::end_to_end
