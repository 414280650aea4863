#include "catch.h"
#include "data/files/npy_header.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"
#include "model/quant_params.h"

namespace circlet::end_to_end {
namespace {

const std::string cnn_int8 = " cnn_int8.tflite --input cnn_x.npy --target cnn_y.npy ";

struct QuantizedTraining : Training {
  // Operators 0, 1 and 5 are layers.
  Tensor operand(const std::string& model, int op, int position) const {
    const Subgraph graph = read_model(path(model)).subgraphs[0];
    return graph.tensors[graph.operators[op].inputs[position]];
  }

  std::vector<std::byte> bytes_of(const std::string& model, int op, int position) const {
    const Bytes data = read_model(path(model)).data_of(operand(model, op, position));
    return {data.span().begin(), data.span().end()};
  }

  bool keeps_scale(int op, int position) const {
    return operand("out.tflite", op, position).quantization->scale ==
           operand("cnn_int8.tflite", op, position).quantization->scale;
  }
};

}  // namespace

TEST_CASE_METHOD(QuantizedTraining, "an int8 model takes reals or codes, and gives codes near its float source") {
  const QuantParams input = *qparams_of(operand("cnn_int8.tflite", 0, 0));
  const Npy images = read_npy("cnn_x.npy");
  std::string codes = npy_header(TensorType::Int8, images.shape);
  for (const float value : images.values) codes += static_cast<char>(input.code(value));
  write("codes.npy", codes);
  text("predict cnn_int8.tflite --input cnn_x.npy -o from_reals.npy");
  text("predict cnn_int8.tflite --input codes.npy -o from_codes.npy");
  const std::string written = read("from_reals.npy");
  CHECK((read("from_codes.npy") == written));

  const NpyHeader header = parse_npy_header(written, "");
  REQUIRE(header.type == TensorType::Int8);
  Floats scores;
  for (const char code : written.substr(header.bytes))
    scores.push_back((static_cast<signed char>(code) + 128) / 256.0F);
  text("predict cnn.tflite --input cnn_x.npy -o float.npy");
  CHECK(largest_difference(scores, read_npy("float.npy").values) < 0.01);
  CHECK(json("eval" + cnn_int8).number("/loss") == Approx(json("eval" + cnn).number("/loss")).epsilon(0.01));
  CHECK(json("eval cnn_int8.tflite --input codes.npy --target from_codes.npy --loss mse").number("/loss") == 0);
  CHECK(run("eval" + cnn_int8).err.empty());
  CHECK(contains(run("eval --rescale 255" + cnn_int8).err, "lie outside"));
}

TEST_CASE_METHOD(QuantizedTraining, "an int8 model learns as its float source does, and reports the written file") {
  const std::string flags = "--epochs 60 --lr 0.02 --batch-size 8 --val-input cnn_x.npy --val-target cnn_y.npy";
  const Floats float_curve = losses(cnn + flags);
  const Document report = train(cnn_int8 + flags);
  const Document score = json("eval out.tflite --input cnn_x.npy --target cnn_y.npy");
  CHECK(score.number("/loss") < float_curve.front() / 2);
  CHECK(score.number("/loss") < float_curve.back() + 0.15);
  CHECK(report.number("/written/loss") == Approx(score.number("/loss")));
  CHECK(report.number("/epochs/59/val_accuracy") == score.number("/accuracy"));
  CHECK(report.number("/epochs/59/val_loss") == Approx(score.number("/loss")).margin(0.02));
  CHECK(run("validate out.tflite --strict --runtime tflite-micro").status == 0);
  CHECK(keeps_scale(0, 0));
  CHECK(!keeps_scale(0, 1));
  CHECK(!keeps_scale(6, 0));
}

TEST_CASE_METHOD(QuantizedTraining, "frozen int8 weights keep their bytes, and ranges ahead of training stay") {
  train(cnn_int8 + "--train 1=upper --lr 0.05");
  CHECK(run("validate out.tflite --strict").status == 0);
  for (const auto& [op, position] : {std::pair{0, 1}, {0, 2}, {5, 1}}) {
    CHECK(bytes_of("out.tflite", op, position) == bytes_of("cnn_int8.tflite", op, position));
    CHECK(keeps_scale(op, position));
  }
  CHECK(keeps_scale(1, 0));
  CHECK(!keeps_scale(5, 2));
  const auto before = bytes_of("cnn_int8.tflite", 1, 1), after = bytes_of("out.tflite", 1, 1);
  CHECK(before != after);
  for (std::size_t i = 0; i < before.size(); ++i) CHECK((i % 8 < 4 || before[i] == after[i]));

  train(cnn_int8 + "--train *=bias --lr 0.05");
  CHECK(bytes_of("out.tflite", 0, 1) == bytes_of("cnn_int8.tflite", 0, 1));
  CHECK(bytes_of("out.tflite", 0, 2) != bytes_of("cnn_int8.tflite", 0, 2));
}

TEST_CASE_METHOD(QuantizedTraining, "new heads, checkpoints, budgets and selection work on an int8 model") {
  const std::string base = cnn_int8 + "--new-head --classes 6 --keep-best --lr 0.05 --batch-size 8 --threads 2 ";
  const std::string whole = trained_file(base + "--epochs 4");
  CHECK(operand("out.tflite", 5, 1).quantization->scale.size() == 6);
  CHECK(run("validate out.tflite --strict").status == 0);
  train(base + "--epochs 2 --checkpoint run.ckpt");
  CHECK((trained_file(base + "--epochs 4 --checkpoint run.ckpt --resume") == whole));
  text("export cnn_int8.tflite --checkpoint run.ckpt -o applied.tflite");
  CHECK((read("applied.tflite") == whole));

  const std::string least =
      Document(run("plan-memory --memory-budget 1B --json" + base).out).text("/error/least_bytes");
  const Floats roomy = losses(base + "--epochs 2");
  CHECK(largest_difference(losses(base + "--epochs 2 --memory-budget " + least + "B"), roomy) < 0.01);
  CHECK(train(cnn_int8 + "--auto-select --memory-budget " + least + "B").number("/planned_bytes") <= std::stod(least));
  CHECK(json("inspect cnn_int8.tflite --backward").number("/backward/0/operator") == 5);
}

}  // namespace circlet::end_to_end
