#include <cmath>

#include "catch.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"
#include "format/metadata/card_tree.h"
#include "memory/interpreter_plan.h"

namespace circlet::end_to_end {
namespace {

// Made with Python's flatbuffers and zipfile, so that they do not depend on circlet's schema. The card has a name with
// an escape code, a licence, an input with mean 127.5 and std 64, and an output with labels.txt.
constexpr std::string_view card_hex =
    "180000004d303031100010000c0000000000080000000400100000000c000000100000003c000000030000004d4954000100000010000000"
    "0c000c0000000000080004000c000000080000000c000000010000002c000000010000006c00000008000000706574731b5b324a00001200"
    "080000000000000000000000000004001200000004000000010000001000000000000a000c000800000007000a0000000000000204000000"
    "0a0000006c6162656c732e747874000000000e000800000000000000000004000e00000004000000010000000c00000008000c000b000400"
    "08000000100000000000000108000c000800040008000000080000000c0000000100000000008042010000000000ff42";
// labels.txt, deflated: a byte order mark, then "cat" and "dog" with CRLF.
constexpr std::string_view zip_hex =
    "504b030414000000080000002100279018c10f0000000d0000000a0000006c6162656c732e7478747bbf7b7f7262092f574a7e3a2f170050"
    "4b0102140314000000080000002100279018c10f0000000d0000000a00000000000000000000008001000000006c6162656c732e74787450"
    "4b0506000000000100010038000000370000000000";
// Adam at 0.25, summed MSE, operators 1 and 2.
constexpr std::string_view training_hex =
    "240000004354523000001a0014000000130012000c000b0000000000000000000a0004001a00000010000000000001021c00000000000201"
    "0200000001000000020000000000060008000400060000000000803e";

Bytes from_hex(std::string_view hex) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2)
    bytes.push_back(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return Bytes(std::move(bytes));
}

int add_tensor(Model& model, Tensor tensor, const Bytes& data = {}) {
  tensor.buffer = model.buffers.size();
  model.buffers.push_back({data});
  model.subgraphs[0].tensors.push_back(std::move(tensor));
  return static_cast<int>(model.subgraphs[0].tensors.size()) - 1;
}

void add_metadata(Model& model, const std::string& name, const Bytes& data) {
  model.metadata.push_back({name, static_cast<std::uint32_t>(model.buffers.size())});
  model.buffers.push_back({data});
}

// x (tensor 0) through two dense layers that share their weights (1), giving 2 and 3.
Model shared_layers() {
  Model model{.version = 3, .operator_codes = {{"FULLY_CONNECTED"}}, .subgraphs = {{}}, .buffers = {{}}};
  add_tensor(model, {.name = "x", .shape = {1, 2}});
  add_tensor(model, {.name = "w", .shape = {2, 2}}, Bytes(Floats{1, 2, 2, 4}));
  add_tensor(model, {.name = "h", .shape = {1, 2}});
  add_tensor(model, {.name = "y", .shape = {1, 2}});
  Subgraph& graph = model.subgraphs[0];
  graph.inputs = {0};
  graph.outputs = {3};
  graph.operators = {{.inputs = {0, 1, -1}, .outputs = {2}, .options = {"FullyConnectedOptions"}},
                     {.inputs = {2, 1, -1}, .outputs = {3}, .options = {"FullyConnectedOptions"}}};
  model.signatures = {{.key = "main", .inputs = {{"features", 0}}, .outputs = {{"scores", 3}}}};
  return model;
}

struct Inspection : DataSets {
  Model model = shared_layers();

  void save(const std::string& name = "m.tflite") const {
    OutputFile file(path(name));
    write_model(model, format_of_path(name), file);
    file.commit();
  }
};

void check_values(const Document& report, const std::string& root, const std::map<std::string, std::string>& values) {
  for (const auto& [pointer, value] : values) {
    CAPTURE(root, pointer);
    CHECK(report.text(root + pointer) == value);
  }
}

TEST_CASE_METHOD(Inspection, "inspect: the summary comes first") {
  save();
  const Document report = json("inspect m.tflite");
  check_values(report, "",
               {{"/inputs/0/signature_name", "features"}, {"/file_parts/weights", "16"}, {"/inference_bytes", "32"}});
  CHECK(report.number("/file_parts/graph") + 16 == read("m.tflite").size());
  const std::string shown = text("inspect m.tflite");
  CHECK(shown.find("Inference memory: at least 32 B") < shown.find("features"));
  CHECK(shown.find("features") < shown.find("FULLY_CONNECTED"));
}

TEST_CASE_METHOD(Inspection, "inspect: only a large language model is summed up, and -v lists it all") {
  const auto save_with_many_operators = [&](const std::string& name) {
    const Subgraph filler = shared_layers().subgraphs[0];
    Subgraph& added = model.subgraphs.emplace_back(filler);
    for (Tensor& tensor : added.tensors) tensor.buffer = 0;
    added.inputs.push_back(1);
    Operator layer = filler.operators[0];
    layer.code = model.operator_codes.size();
    model.operator_codes.push_back({"FULLY_CONNECTED"});
    for (Operator& op : added.operators) op.code = layer.code;
    for (int copy = 0; copy < 500; ++copy) {
      layer.outputs = {static_cast<int>(added.tensors.size())};
      added.tensors.push_back({.shape = {1, 2}});
      added.operators.push_back(layer);
    }
    save(name);
  };
  save_with_many_operators("m.tflite");
  CHECK(contains(text("inspect m.tflite"), "Operators of subgraph 1"));

  CHECK(contains(text("inspect decoder.tflite"), "Inputs and outputs"));
  model = read_model(path("decoder.tflite"));
  save_with_many_operators("large.tflite");
  const std::string brief = text("inspect large.tflite");
  CHECK(contains(brief, "a context of 48"));
  CHECK(contains(brief, "Add -v"));
  CHECK(std::ranges::count(brief, '\n') < 60);
  CHECK(contains(text("inspect large.tflite -v"), "Operators of subgraph 1"));
}

TEST_CASE_METHOD(Inspection, "inspect: what to feed a model of sound") {
  save();
  CHECK(!json("inspect m.tflite").has("/feed/reconstructs"));

  TableTree card = card_to_edit(model, ignore_warning);
  describe_content(first_card(card, "inputs"), {"Sound", {{"hertz", std::int64_t{8000}}}});
  store_card(model, card);
  save();
  check_values(json("inspect m.tflite"), "/feed/sound", {{"/sample_rate", "8000"}, {"/samples", "2"}});

  store_record(model, {.signals = {.features = "log-mel,mels=1", .skip_calls = 3}});
  save();
  check_values(
      json("inspect m.tflite"), "/feed/sound",
      {{"/front_end/window", "200"}, {"/frames", "2"}, {"/samples", "280"}, {"/step", "160"}, {"/skip_calls", "3"}});
  CHECK(contains(text("inspect m.tflite"), "2 frames of 1 value, from 280 samples (35 ms)"));

  store_record(model, {.signals = {.features = "log-mel,mels=x"}});
  save();
  for (const std::string command : {"inspect", "validate"}) {
    const Outcome damaged = run(command + " m.tflite");
    CHECK(damaged.status == 0);
    CHECK(contains(damaged.out + damaged.err, "front end is damaged"));
  }
}

TEST_CASE_METHOD(Inspection, "inspect: what to feed an autoencoder of logs") {
  store_record(model, {.arrays = {.scaling = {{0.5, -2}, {1, 0}}},
                       .columns = {"x", "y"},
                       .signals = {.window = LogWindow{1, 5}, .reconstructs = true},
                       .error_threshold = 0.25});
  save();
  check_values(json("inspect m.tflite"), "/feed",
               {{"/window/hop", "5"}, {"/columns/1/name", "y"}, {"/reconstructs", "true"}, {"/threshold", "0.25"}});
  CHECK(contains(text("inspect m.tflite"), "(x - 4) / 2"));
}

TEST_CASE("inspect: an interpreter keeps state throughout, and reuses the place of a dead tensor") {
  Model model = shared_layers();
  const int state = add_tensor(model, {.type = TensorType::Int8, .shape = {17}, .is_variable = true});
  model.subgraphs[0].operators[1].inputs.push_back(state);
  const Plan plan = plan_interpreter(model, 0);
  const std::vector<Index> offsets = plan_offline(model).offsets;
  CHECK(plan.total_bytes() == 64);
  CHECK(interpreter_peak_bytes(model, 0) == 64);
  CHECK(plan.arenas[0].buffers.back().first == 0);
  CHECK(offsets[1] == -1);
  CHECK(offsets[state] == -1);
  CHECK(offsets[0] == offsets[3]);
  CHECK(offsets[0] != offsets[2]);
}

TEST_CASE_METHOD(Inspection, "inspect: known metadata is decoded, and damage is shown") {
  add_metadata(model, "TFLITE_METADATA", from_hex(card_hex));
  add_metadata(model, "CIRCLE_TRAINING", from_hex(training_hex));
  add_metadata(model, "OfflineMemoryAllocation", Bytes(std::vector{1, 0, 4, 0, -1, 16, 0}));
  add_metadata(model, "ONE_op_table", Bytes(std::vector{2, 0, 1, 7, 1, 0}));
  model.appended_zip = from_hex(zip_hex);
  save();
  const Document report = json("inspect m.tflite");
  check_values(report, "/metadata/0/content",
               {{"/name", "pets\x1b[2J"},
                {"/license", "MIT"},
                {"/inputs/0/mean/0", "127.5"},
                {"/inputs/0/std/0", "64.0"},
                {"/labels/0/count", "2"},
                {"/labels/0/first/0", "cat"}});
  check_values(report, "/metadata/1/content",
               {{"/optimizer", "adam"},
                {"/learning_rate", "0.25"},
                {"/loss", "mse"},
                {"/reduction", "sum"},
                {"/trainable_operators/1", "2"}});
  check_values(report, "",
               {{"/metadata/2/content/placed", "3"},
                {"/metadata/3/content/entries", "2"},
                {"/appended_zip/files/0/name", "labels.txt"}});
  const std::string shown = text("inspect m.tflite");
  CHECK(contains(shown, "pets\\x1b[2J"));
  CHECK(contains(shown, "dog"));

  model.appended_zip = {};
  save();
  CHECK(json("inspect m.tflite").has("/metadata/0/content/labels/0/damaged"));

  for (const Metadata& entry : model.metadata) {
    Bytes& data = model.buffers[entry.buffer].data;
    data = data.slice(0, data.size() / 2);
  }
  save();
  const Document damaged = json("inspect m.tflite");
  for (const std::string entry : {"0", "1", "2", "3"}) CHECK(damaged.has("/metadata/" + entry + "/content/damaged"));
}

TEST_CASE_METHOD(Inspection, "inspect: the backward pass tells what it saves, splits and leaves out") {
  save();
  const Document all = json("inspect m.tflite --backward");
  CHECK(all.column("/backward/0/saved", "tensor") == Floats{1, 2});
  CHECK(all.column("/backward/1/saved", "tensor") == Floats{0});
  check_values(all, "/split_constants/0", {{"/operator", "1"}, {"/tensor", "1"}, {"/copy", "4"}});
  check_values(all, "/gradient_stops/0", {{"/operator", "0"}, {"/reason", "first-trained"}});
  const Document first = json("inspect m.tflite --backward --freeze 1");
  check_values(first, "", {{"/gradient_stops/0/reason", "frozen"}, {"/backward/0/saved/0/class", "frozen"}});
}

TEST_CASE_METHOD(Inspection, "inspect: weights are measured in real units") {
  const Bytes codes(std::vector<std::int8_t>{1, 3, 2, 4});
  const auto quantized = [](const Quantization& quantization) {
    return Tensor{.type = TensorType::Int8, .shape = {2, 2}, .quantization = quantization};
  };
  add_tensor(model, quantized({.scale = {1, 10}, .zero_point = {1, 0}, .quantized_dimension = 1}), codes);
  add_tensor(model, quantized({.scale = {1, 2, 3}, .zero_point = {0, 0}}), codes);
  add_tensor(model, {.type = TensorType::Int4, .shape = {3}}, Bytes(std::vector<std::uint8_t>{0x78, 0x01}));
  add_tensor(model, {.type = TensorType::Float16, .shape = {3}},
             Bytes(std::vector<std::uint16_t>{0x3c00, 0x7e00, 0x4200}));
  const Sparsity third{.traversal_order = {0},
                       .dimensions = {{true, 0, {TensorType::Int32, {0, 1}}, {TensorType::Int32, {2}}}}};
  add_tensor(model, {.shape = {4}, .sparsity = third}, Bytes(Floats{8}));
  Floats ramp(10'001);
  for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<float>(i);
  add_tensor(model, {.shape = {std::ssize(ramp)}}, Bytes(ramp));
  save();
  const Document report = json("inspect m.tflite --weights");
  CHECK(report.column("/weights", "min") == Floats{1, 0, 1, -8, 1, 0, 0});
  CHECK(report.column("/weights", "max") == Floats{4, 40, 4, 7, 3, 8, 10'000});
  CHECK(report.column("/weights", "mean") == Floats{2.25, 17.75, 2.5, 0, 2, 2, 5000});
  CHECK(report.column("/weights", "zeros") == Floats{0, 1, 0, 0, 0, 3, 1});
  CHECK(report.number("/weights/5/std") == Approx(std::sqrt(12)));
  CHECK(report.number("/weights/4/non_finite") == 1);
  CHECK(contains(report.text("/weights/2/note"), "stored codes"));
}

TEST_CASE_METHOD(Inspection, "inspect: a diff follows weights into their copies, across formats") {
  save();
  save("same.circle");
  CHECK(json("inspect m.tflite --diff same.circle").text("/diff/same") == "true");

  const int copy = add_tensor(model, {.name = "w", .shape = {2, 2}}, Bytes(Floats{1, 2, 2, 5}));
  model.subgraphs[0].operators[1].inputs[1] = copy;
  save("tuned.circle");
  const Document report = json("inspect m.tflite --diff tuned.circle");
  CHECK(report.column("/diff/weights", "largest") == Floats{0, 1});
  CHECK(report.number("/diff/weights/1/relative_l2") == Approx(0.2));
  check_values(report, "/diff/structure/0", {{"/aspect", "tensors"}, {"/value", "4"}, {"/other_value", "5"}});
  CHECK(contains(text("inspect m.tflite --diff tuned.circle"), "1 of 2 matched constants moved"));

  const Outcome missing = run("inspect m.tflite --diff missing.tflite");
  CHECK(missing.status == 1);
  CHECK(contains(missing.err, "--diff 'missing.tflite'"));
}

TEST_CASE_METHOD(Inspection, "inspect: a diff on data names the layers to keep in float") {
  text("export cnn.tflite --quantize int8 --input cnn_x.npy -o q.tflite");
  const std::string diff = "inspect cnn.tflite --diff q.tflite --input cnn_x.npy";
  const Document report = json(diff);
  CHECK(report.number("/layer_summary/samples") == samples);
  CHECK(report.number("/layers/0/sqnr_db") == Approx(report.number("/layers/0/own_sqnr_db")));
  CHECK(contains(text(diff), "--keep-float " + report.text("/layer_summary/keep_float/0")));
  CHECK(contains(text("inspect cnn.tflite --diff cnn.tflite --input cnn_x.npy --json"), R"("sqnr_db":null)"));
  CHECK(run("inspect cnn.tflite --input cnn_x.npy").status == 2);
}

TEST_CASE_METHOD(Inspection, "inspect: a diff finds its way past an added operator") {
  save();
  const int squashed = add_tensor(model, {.name = "t", .shape = {1, 2}});
  std::vector<Operator>& operators = model.subgraphs[0].operators;
  operators[1].inputs[0] = squashed;
  operators[1].options.fields = {{"fused_activation_function", std::int64_t{1}}};
  operators.insert(operators.begin() + 1, {.code = 1, .inputs = {2}, .outputs = {squashed}});
  model.operator_codes.push_back({"TANH"});
  save("other.tflite");
  const Document report = json("inspect m.tflite --diff other.tflite");
  check_values(report, "/diff/structure",
               {{"/2/other_value", "TANH"}, {"/3/other_value", "RELU"}, {"/4/aspect", "input 0"}});
  CHECK(report.column("/diff/weights", "changed") == Floats{0, 0});
}

}  // namespace
}  // namespace circlet::end_to_end
