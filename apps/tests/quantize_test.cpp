#include <filesystem>

#include "catch.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"
#include "model/quant_params.h"

namespace circlet::end_to_end {
namespace {

struct Precisions : Training {
  const std::string cnn_to_int8 = "export cnn.tflite --quantize int8 --input cnn_x.npy ";

  void save(const std::string& name, const Model& model) const {
    OutputFile file(path(name));
    write_model(model, format_of_path(name), file);
    file.commit();
  }

  Floats outputs_of(const std::string& arguments) const {
    text("predict " + arguments + " -o outputs.npy");
    return read_npy("outputs.npy").values;
  }
};

}  // namespace

TEST_CASE_METHOD(Precisions, "each precision gives a valid model that trains, and reports its true size and change") {
  const auto [source, flags, bound] =
      GENERATE(table<std::string, std::string, double>({{"cnn.tflite", "--quantize int8", 0.02},
                                                        {"cnn.tflite", "--quantize int16", 0.005},
                                                        {"cnn.tflite", "--quantize int4", 0.05},
                                                        {"cnn.tflite", "--quantize float16", 1e-3},
                                                        {"int8.tflite", "--dequantize", 0.02}}));
  CAPTURE(flags);
  text(cnn_to_int8 + "-o int8.tflite");
  const Document report = json("export " + source + " " + flags + " --input image=cnn_x.npy -o new.tflite");
  CHECK(report.number("/precision/bytes_before") == read(source).size());
  CHECK(report.number("/precision/bytes_after") == read("new.tflite").size());
  CHECK(report.number("/precision/samples") == samples);
  const double gap =
      largest_difference(outputs_of(source + " --input cnn_x.npy"), outputs_of("new.tflite --input image=cnn_x.npy"));
  CHECK(gap < bound);
  CHECK(report.number("/precision/outputs/0/largest_difference") == Approx(gap).margin(1e-6));
  CHECK(report.number("/precision/outputs/0/top_class_agreement") > 0.8);
  CHECK(run("validate --strict new.tflite").status == 0);
  const Floats curve = losses("new.tflite --input cnn_x.npy --target cnn_y.npy --epochs 10 --lr 0.02");
  CHECK(curve.back() < curve.front());
}

TEST_CASE_METHOD(Precisions, "the change in outputs leaves out the padding of a fixed batch") {
  const Document report = json("export fixed_batch.tflite --quantize int8 --input fixed_x.npy -o int8.tflite");
  const Floats before = outputs_of("fixed_batch.tflite --input fixed_x.npy"),
               after = outputs_of("int8.tflite --input fixed_x.npy");
  double sum = 0;
  for (std::size_t i = 0; i < before.size(); ++i) sum += std::abs(before[i] - after[i]);
  CHECK(report.number("/precision/outputs/0/mean_difference") == Approx(sum / samples / 3).epsilon(1e-3));
}

TEST_CASE_METHOD(Precisions, "the report calls an output by its signature's name throughout") {
  Model model = read_model(path("cnn.tflite"));
  model.signatures.at(0).outputs.at(0).name = "verdict";
  save("named.tflite", model);
  const std::string report = text("export named.tflite --quantize int8 --io int8 --input cnn_x.npy -o int8.tflite");
  CHECK(contains(report, "Output 'verdict' is INT8"));
  CHECK(contains(report, "Output 'verdict' on "));
  CHECK(contains(text("export int8.tflite --dequantize -o float.tflite"), "Output 'verdict' is now FLOAT32"));
}

TEST_CASE_METHOD(Precisions, "dequantizing names the inputs and outputs whose types change") {
  const std::string report = text("export cnn_int8.tflite --dequantize -o float.tflite");
  CHECK(contains(report, "is now FLOAT32, and was INT8: a value is (code + 128) * 0.00390625"));
  CHECK(largest_difference(outputs_of("float.tflite --input cnn_x.npy"), outputs_of("cnn.tflite --input cnn_x.npy")) <
        0.01);
}

TEST_CASE_METHOD(Precisions, "calibration reads images as the model remembers, also when it is cut") {
  write_pictures("photos", {"a", "b", "c", "d"}, 1);
  train("cnn.tflite --data photos --rescale 1/100 --epochs 1");
  const int hidden = read_model(path("out.tflite")).subgraphs[0].operators[0].outputs[0];
  for (const std::string& cut : {std::string(), " --output " + std::to_string(hidden)}) {
    text("export out.tflite --quantize int8 --data photos -o int8.tflite" + cut);
    const Subgraph graph = read_model(path("int8.tflite")).subgraphs[0];
    CHECK(graph.tensors[graph.operators[0].outputs[0]].quantization->scale[0] == Approx(2.0 / 255));
  }
}

TEST_CASE_METHOD(Precisions, "an 8-bit picture input takes plain pixels, whatever calibration saw") {
  write_pictures("photos", {"a"}, 1);
  const std::string flags = GENERATE("--rescale 1", "--rescale 1/100", "--mean 100,120,140 --std 50,60,70");
  CAPTURE(flags);
  text("export cnn.tflite --quantize int8 --io uint8 --data photos " + flags + " -o bytes.tflite");
  const Floats expected = outputs_of("cnn.tflite --data photos " + flags);
  text("export bytes.tflite --dequantize -o reals.tflite");
  CHECK(largest_difference(outputs_of("reals.tflite --data photos"), expected) < 0.03);
  const Subgraph graph = read_model(path("bytes.tflite")).subgraphs[0];
  const QuantParams input = *qparams_of(graph.tensors[graph.inputs[0]]);
  write_npy("pixels.npy", {{1, 8, 8, 3}, Floats(8 * 8 * 3, input.real(200))});
  CHECK(largest_difference(outputs_of("reals.tflite --input pixels.npy"), expected) < 0.03);
}

TEST_CASE_METHOD(Precisions, "a comparison takes no folded preprocessing for damage, in either model") {
  write_pictures("photos", {"a"}, 4);
  const std::string flags = GENERATE("--rescale 1/100,1", "--mean 100,120,140 --std 50,60,70");
  CAPTURE(flags);
  text("export cnn.tflite --quantize int8 --io uint8 --data photos " + flags + " -o bytes.tflite");
  for (const std::string& models :
       {"cnn.tflite --diff bytes.tflite " + flags, std::string("bytes.tflite --diff cnn.tflite")}) {
    CAPTURE(models);
    CHECK(json("inspect " + models + " --data photos").number("/layers/0/sqnr_db") > 25);
  }
}

TEST_CASE_METHOD(Precisions, "operators are kept float by number or type, and the report says so") {
  const std::string selector = GENERATE("0", "CONV_2D");
  const Document report = json(cnn_to_int8 + "--io int8 --keep-float " + selector + " -o mixed.tflite");
  CHECK(report.text("/precision/float_operators/0/reason") == "requested");
  CHECK(report.number("/precision/float_operators/0/index") == 1);
  CHECK(report.text("/precision/quantized_ports/1/type") == "INT8");
  const Subgraph graph = read_model(path("mixed.tflite")).subgraphs[0];
  CHECK(graph.tensors[graph.operators[1].inputs[1]].type == TensorType::Float32);
}

TEST_CASE_METHOD(Precisions, "a model with integer inputs and outputs is valid, and trains") {
  const std::string flags = GENERATE("int8 --io uint8", "int16 --io int16");
  CAPTURE(flags);
  const Document report = json("export cnn.tflite --input cnn_x.npy -o ports.tflite --quantize " + flags);
  CHECK(report.number("/precision/outputs/0/largest_difference") < 0.02);
  CHECK(run("validate --strict ports.tflite").status == 0);
  const Floats curve = losses("ports.tflite --input cnn_x.npy --target cnn_y.npy --epochs 10 --lr 0.02");
  CHECK(curve.back() < curve.front());
}

TEST_CASE_METHOD(Precisions, "what follows an operator that cannot run stays float") {
  Model model = read_model(path("cnn.tflite"));
  Operator& last = model.subgraphs[0].operators.back();
  last = {static_cast<std::uint32_t>(model.operator_codes.size()), last.inputs, last.outputs};
  model.operator_codes.push_back({"CUSTOM", "Ranker"});
  save("custom.tflite", model);
  const Outcome outcome = run("export custom.tflite --quantize int8 --input cnn_x.npy -o int8.tflite");
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "'Ranker'"));
  CHECK(contains(outcome.out, "Left in float: CUSTOM"));
  const Subgraph graph = read_model(path("int8.tflite")).subgraphs[0];
  CHECK(graph.tensors[graph.operators[1].inputs[1]].type == TensorType::Int8);
  CHECK(graph.tensors[graph.operators.back().inputs[0]].type == TensorType::Float32);
}

TEST_CASE_METHOD(Precisions, "signatures that share weights are quantized one at a time") {
  Model model = read_model(path("cnn.tflite"));
  model.subgraphs.push_back(model.subgraphs[0]);
  model.signatures.push_back(model.signatures[0]);
  model.signatures[1].key = "second";
  model.signatures[1].subgraph = 1;
  save("two.tflite", model);
  const Floats expected = outputs_of("cnn.tflite --input cnn_x.npy");
  const Document report = json("export two.tflite --quantize int8 --signature second --input cnn_x.npy -o one.tflite");
  CHECK(report.text("/precision/float_subgraphs/0") == "0");
  CHECK(outputs_of("one.tflite --input cnn_x.npy") == expected);
  CHECK_FALSE(
      json("export one.tflite --quantize int8 --input cnn_x.npy -o both.tflite").has("/precision/float_subgraphs/0"));
  const Floats first = outputs_of("both.tflite --input cnn_x.npy");
  CHECK(first == outputs_of("both.tflite --signature second --input cnn_x.npy"));
  CHECK(largest_difference(first, expected) < 0.02);
}

TEST_CASE_METHOD(Precisions, "quantizing drops a stale memory plan, unless it makes a new one") {
  text("export cnn.tflite --offline-plan -o planned.tflite");
  const std::string command = "export planned.tflite --quantize int8 --input cnn_x.npy -o int8.tflite";
  CHECK(contains(run(command).err, "OfflineMemoryAllocation"));
  CHECK(run(command + " --offline-plan").err.empty());
  CHECK(run("validate --strict int8.tflite").status == 0);
}

TEST_CASE_METHOD(Precisions, "a change of precision that makes no sense is refused, and writes nothing") {
  text("export cnn.tflite --quantize float16 -o half.tflite");
  write_npy("nan.npy", {{1, 4}, {0, NAN, 0, 0}});
  const auto [arguments, status, cause] = GENERATE(table<std::string, int, std::string>(
      {{"cnn_int8.tflite --quantize int8 --input cnn_x.npy", 1, "already quantized"},
       {"cnn_int8.tflite --quantize float16", 1, "already quantized"},
       {"half.tflite --quantize float16", 1, "already quantized"},
       {"cnn.tflite --dequantize", 1, "found none"},
       {"mlp.tflite --quantize int8 --input nan.npy", 1, "nan.npy"},
       {"cnn.tflite --quantize int8", 2, "--data or --input"},
       {"cnn.tflite --quantize int8 --keep-float 99 --input cnn_x.npy", 1, "--keep-float '99' matches no operator"},
       {"cnn.tflite --quantize int8 --io int16 --input cnn_x.npy", 2, "for --quantize int16"},
       {"cnn.tflite --quantize int8-weights --io int8", 2, "for --quantize int8 or int4"},
       {"cnn.tflite --quantize int4 --block 32 --input cnn_x.npy", 2, "--block is for"},
       {"cnn.tflite --quantize float16 --keep-float 0", 2, "--keep-float is for"},
       {"cnn.tflite --quantize int4-weights --recover", 2, "needs samples"},
       {"cnn.tflite --quantize int8 --dequantize", 2, "not both"},
       {"cnn.tflite --input cnn_x.npy", 2, "only for --quantize"}}));
  const Outcome outcome = run("export " + arguments + " -o refused.tflite");
  CAPTURE(arguments, outcome.err);
  CHECK(outcome.status == status);
  CHECK(contains(outcome.err, cause));
  CHECK_FALSE(files().contains("refused.tflite"));
}

}  // namespace circlet::end_to_end
