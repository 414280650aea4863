// Files of newer converters and of Vela.
#include "../format/fixtures.h"
#include "edit/cut_model.h"
#include "format/flatbuffer/external_weights.h"
#include "format/flatbuffer/model_file.h"
#include "jobs/check/check.h"
#include "memory/interpreter_plan.h"
#include "quantize/scheme/real_values.h"
#include "support/model_builder.h"

namespace circlet::test {
namespace {

std::string file_of(const Model& model, Format format) {
  std::string file;
  write_model(model, format, [&](std::span<const std::byte> bytes) {
    file.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  return file;
}

Model rewritten_as(const Model& model, Format format) {
  return parse_model(format_test::bytes_of(file_of(model, format)));
}

std::string found_in(const Model& model, Purpose purpose = Purpose::Load) {
  std::string codes;
  for (const Diagnostic& fault : validate(model, purpose)) codes += info(fault.code).id;
  return codes;
}

}  // namespace

TEST_CASE("newer files: blockwise weights are valid, and keep their scales through a cut") {
  const TensorType type = GENERATE(TensorType::Int2, TensorType::Int4, TensorType::UInt4);
  ModelBuilder net;
  const int x = net.input({1, 4});
  net.output(net.op("RELU", {x}));
  const int weights = net.constant({{1, 4}, {1, 0, 1, 1}}, type);
  const int scales = net.constant({{1, 2}, {0.5, 4}}, TensorType::Float16);
  net.tensor(weights).quantization =
      Quantization{.details = {"BlockwiseQuantization", {{"scales", scales}, {"zero_points", -1}, {"block_size", 2}}}};
  const int y = net.op("FULLY_CONNECTED", {x, weights}, {}, {.shape = Shape{1, 1}});
  net.output(y);
  const Model model = rewritten_as(rewritten_as(net.model(), Format::Tflite), Format::Circle);
  CHECK(found_in(model).empty());
  CHECK(found_in(model, Purpose::Run).empty());

  const Model cut = cut_model(model, choose_entry(model, {.outputs = {std::to_string(y)}}), ignore_warning);
  const Subgraph& graph = cut.subgraphs[0];
  std::vector<double> reals;
  for (RealValues values(cut, graph, graph.tensors[graph.operators[0].inputs[1]]); !values.done(); values.advance()) {
    reals.push_back(values.value());
  }
  CHECK(reals == std::vector<double>{0.5, 0, 4, 4});
}

TEST_CASE("newer files: an unknown type and a short INT2 buffer are errors") {
  ModelBuilder net;
  const int constant = net.constant(filled({8}), TensorType::Int2);
  net.output(constant);
  net.tensor(constant).shape = {12};
  CHECK(found_in(net.model()) == "buffer-size");
  net.tensor(constant).type = static_cast<TensorType>(99);
  CHECK(found_in(net.model()) == "unknown-type");
}

TEST_CASE("newer files: weights in a file that was not read are valid, but neither run nor are written") {
  Model model = format_test::small_model();
  model.subgraphs[0].tensors[1].buffer = 0;
  model.subgraphs[0].tensors[1].external_buffer = 7;
  CHECK(found_in(model) == "bad-index");
  model.external_buffers = {{7, "w.bin", 16}};
  CHECK(found_in(model).empty());
  CHECK(found_in(model, Purpose::Run) == "io");
  CHECK(format_test::error_of([&] { file_of(model, Format::Tflite); }).starts_with("lossy-write"));
  model.external_buffers[0].bytes = 12;
  CHECK(found_in(model) == "buffer-size");
}

TEST_CASE("newer files: weights are read from files in the model's folder only, and are written inside it") {
  namespace fs = std::filesystem;
  const format_test::Folder top;
  fs::create_directories(top / "model/data");
  for (const char* name : {"model/data/w.bin", "outside.bin"}) {
    OutputFile file(top / name);
    file.append(Bytes(std::vector<float>{9, 5, 6, 7, 8, 9}).span());
    file.commit();
  }
  fs::create_symlink("../outside.bin", top / "model/link.bin");
  fs::create_symlink("..", top / "model/up");
  const auto read = [&](const std::string& name, std::uint64_t offset = 4) {
    Model model = format_test::small_model();
    model.subgraphs[0].tensors[1].buffer = 0;
    model.subgraphs[0].tensors[1].external_buffer = 7;
    model.external_buffers = {{.id = 7, .file = name, .bytes = 20, .offset = offset}};
    map_external_weights(model, top / "model");
    return model;
  };

  const Model model = read("data/w.bin");
  CHECK(found_in(model, Purpose::Run) == "unaligned-data");
  const Model whole = rewritten_as(model, Format::Tflite);
  CHECK(whole.external_buffers.empty());
  CHECK(real_elements(whole, whole.subgraphs[0].tensors[1]) == std::vector<float>{5, 6, 7, 8});
  OutputFile weights(top / "model/data/../data/w.bin");
  CHECK(format_test::error_of([&] { write_model(model, Format::Tflite, weights); }).starts_with("usage"));

  const auto refusal = [](const Model& unread) {
    CHECK(found_in(unread) == "io");
    return format_test::error_of([&] { file_of(unread, Format::Tflite); });
  };
  for (const std::string& name :
       std::vector<std::string>{"../outside.bin", top / "outside.bin", "link.bin", "up/outside.bin", ""}) {
    CHECK_THAT(refusal(read(name)), Catch::Contains("not inside the model's folder"));
  }
  CHECK_THAT(refusal(read("absent.bin")), Catch::Contains("cannot read"));
  for (const std::uint64_t offset : {std::uint64_t{8}, ~std::uint64_t{0}}) {
    CHECK_THAT(refusal(read("data/w.bin", offset)), Catch::Contains("has 24 bytes"));
  }
}

TEST_CASE("newer files: a bundle whose weights are apart is a form that cannot be read, and no fault of a path") {
  Model model = format_test::small_model();
  model.subgraphs[0].tensors[1].buffer = 0;
  model.subgraphs[0].tensors[1].external_buffer = 7;
  model.external_buffers = {{.id = 7, .file = "weights", .bytes = 16}};
  model.external_buffers[0].fault = "they are apart";
  model.bundle = format_test::bytes_of("LITERTLM");
  CHECK(found_in(model) == "no-decoder");
  CHECK(found_in(model, Purpose::Run) == "no-decoderno-decoder");
  CHECK(format_test::error_of([&] { file_of(model, Format::Tflite); }).starts_with("no-decoder"));
}

TEST_CASE("newer files: only Vela's operator has scratch operands, and its plan is not replaced") {
  Model model = format_test::small_model();
  model.subgraphs[0].tensors[1].buffer = 0;
  model.operator_codes[0] = {"CUSTOM", "other"};
  CHECK(found_in(model) == "data-flow");
  model.operator_codes[0].custom_code = "ethos-u";
  CHECK(found_in(model) == "custom-operator");
  CHECK(format_test::error_of([&] { plan_offline(model); }).starts_with("lossy-write"));
}

TEST_CASE("newer files: constants that are not aligned get one warning") {
  Model model = format_test::small_model();
  model.buffers[1].data = Bytes(std::vector<float>(5)).slice(4, 16);
  CHECK(found_in(model) == "unaligned-data");
}

TEST_CASE("newer files: BROADCAST_TO gets a version that LiteRT has") {
  Model model = format_test::small_model();
  model.operator_codes[0] = {"BROADCAST_TO"};
  CHECK(rewritten_as(model, Format::Circle).operator_codes[0].version == 1);
  CHECK(rewritten_as(model, Format::Tflite).operator_codes[0].version == 2);
}

}  // namespace circlet::test
