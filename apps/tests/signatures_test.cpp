// Training one of several signatures that share their weights.
#include "catch.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"

namespace circlet::end_to_end {
namespace {

struct TwoSignatures : Training {
  // `other` is a copy of the model's subgraph, and ends at this operator's first input if one is given.
  void write_twice(const std::string& source, std::optional<int> cut = {}, bool keeps_the_rest = false) const {
    Model model = read_model(path(source));
    Subgraph other = model.subgraphs[0];
    if (cut) {
      other.outputs = {other.operators[*cut].inputs[0]};
      if (!keeps_the_rest) other.operators.resize(*cut);
    }
    model.subgraphs.push_back(std::move(other));
    model.signatures.clear();
    for (const std::uint32_t index : {0U, 1U}) {
      const Subgraph& graph = model.subgraphs[index];
      model.signatures.push_back({index == 0 ? "main" : "other",
                                  index,
                                  {{"x", static_cast<std::uint32_t>(graph.inputs[0])}},
                                  {{"y", static_cast<std::uint32_t>(graph.outputs[0])}}});
    }
    OutputFile file(path("two.tflite"));
    write_model(model, Format::Tflite, file);
    file.commit();
  }

  std::string results(const std::string& model, const std::string& signature) const {
    text("predict " + model + " --input cnn_x.npy -o y.npy --signature " + signature);
    return read("y.npy");
  }

  const std::string job = "two.tflite --input cnn_x.npy --target cnn_y.npy --epochs 4 --lr 0.02 ";
};

}  // namespace

TEST_CASE_METHOD(TwoSignatures, "what trains in one signature is new in the other, a new head too") {
  for (const std::string source : {"cnn.tflite", "cnn_int8.tflite"}) {
    write_twice(source);
    for (const std::string flags : {"--signature other", "--train 1=upper", "--signature other --new-head --classes 6",
                                    "--new-head --classes 6 --head-init random"}) {
      INFO(source << " " << flags);
      train(job + flags);
      CHECK((results("out.tflite", "main") == results("out.tflite", "other")));
      CHECK((results("out.tflite", "main") != results("two.tflite", "main")));
      CHECK(run("validate out.tflite --strict").status == 0);
    }
  }
}

TEST_CASE_METHOD(TwoSignatures, "a signature without the head follows the rest, and one that hides it is refused") {
  write_twice("cnn.tflite", 5);
  train(job + "--new-head --classes 6 --train *");
  CHECK((results("out.tflite", "other") != results("two.tflite", "other")));

  write_twice("cnn.tflite", 5, true);
  const Outcome refused = run("train -o refused.tflite --new-head --classes 6 " + job);
  CHECK(refused.status == 1);
  CHECK(contains(refused.err, "shares the weights"));
}

}  // namespace circlet::end_to_end
