#include <algorithm>
#include <cstring>

#include "catch.h"
#include "commands/plan_memory/plan_report.h"
#include "format/flatbuffer/model_file.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

using Words = std::vector<std::int32_t>;

// Each int8 tensor, of these sizes, is made from the one before it by a custom operator.
Subgraph chain(std::initializer_list<Index> sizes) {
  Subgraph graph{.inputs = {0}, .outputs = {static_cast<int>(sizes.size()) - 1}};
  for (const Index size : sizes) {
    const int tensor = static_cast<int>(graph.tensors.size());
    graph.tensors.push_back({.type = TensorType::Int8, .shape = {size}});
    if (tensor > 0) graph.operators.push_back({.inputs = {tensor - 1}, .outputs = {tensor}});
  }
  return graph;
}

struct Planning : Scratch {
  Model model{.version = 3,
              .operator_codes = {{"CUSTOM", "Mystery"}, {"CALL_ONCE"}},
              .subgraphs = {chain({32, 64, 128, 16})},
              .buffers = {{}}};

  void save() const {
    OutputFile file(path("m.tflite"));
    write_model(model, Format::Tflite, file);
    file.commit();
  }

  void call(int caller, int op, Index callee) {
    model.subgraphs[caller].operators[op].code = 1;
    model.subgraphs[caller].operators[op].options = {"CallOnceOptions", {{"init_subgraph_index", callee}}};
  }

  double inference_bytes(const std::string& flags = "") const {
    save();
    return json("plan-memory m.tflite --mode inference" + flags).number("/total_bytes");
  }

  Words offline_plan(const std::string& name) const {
    const Model planned = read_model(path(name));
    REQUIRE(planned.metadata.size() == 1);
    CHECK(planned.metadata[0].name == "OfflineMemoryAllocation");
    const Bytes& bytes = planned.buffers[planned.metadata[0].buffer].data;
    Words words(bytes.size() / sizeof(std::int32_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
  }
};

TEST_CASE_METHOD(Planning, "plan: inference needs no operator that circlet can run") {
  CHECK(inference_bytes() == 64 + 128);
  const std::string shown = text("plan-memory m.tflite --mode inference");
  for (const char* phrase : {"Inference plan: 192 B", "not an interpreter's own bookkeeping",
                             "Peak: 192 B at step 1, operator 1", "66.67%", "at the lower bound"}) {
    CAPTURE(shown, phrase);
    CHECK(contains(shown, phrase));
  }
}

TEST_CASE_METHOD(Planning, "plan: inference refuses the flags of training") {
  for (const std::string flag : {"--batch-size", "--samples", "--train-last", "--threads", "--input-shape"}) {
    const Outcome outcome = run("plan-memory mlp.tflite --mode inference " + flag + " 1");
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "takes no " + flag));
  }
}

TEST_CASE_METHOD(Planning, "plan: inference follows a signature, and the subgraphs that it calls") {
  model.subgraphs.push_back(chain({256, 256}));
  model.subgraphs.push_back(chain({16, 16}));
  model.signatures = {{.key = "other", .subgraph = 1}};
  CHECK(inference_bytes() == 192);
  CHECK(inference_bytes(" --signature other") == 512);
  call(0, 0, 1);
  CHECK(inference_bytes() == 32 + 64 + 512);
  call(1, 0, 2);
  CHECK(inference_bytes() == 32 + 64 + 512 + 32);
  call(0, 2, 1);  // both callees now keep their places across the widest operator
  CHECK(inference_bytes() == 192 + 512 + 32);
}

TEST_CASE_METHOD(Planning, "plan: an offline plan lists every subgraph's tensors, and leaves variables alone") {
  model.subgraphs[0].tensors.push_back({.shape = {64}, .is_variable = true});
  model.subgraphs[0].operators[0].inputs.push_back(4);
  model.subgraphs.push_back(chain({16, 16}));
  model.subgraphs.push_back(chain({16}));  // never called
  call(0, 0, 1);
  save();
  CHECK(json("export m.tflite --offline-plan -o out.tflite").number("/offline_plan_bytes") == 192);
  const Words words = offline_plan("out.tflite");
  REQUIRE(words.size() == 3 + 8);
  CHECK(Words(words.begin(), words.begin() + 3) == Words{1, 3, 8});
  const std::span offsets = std::span(words).subspan(3);
  CHECK(offsets[4] == -1);
  CHECK(offsets[7] == -1);

  std::vector<int> users(192);  // of each byte, during the call
  for (const auto& [tensor, bytes] : {std::pair{0, 32}, {1, 64}, {5, 16}, {6, 16}}) {
    for (int byte = 0; byte < bytes; ++byte) ++users.at(offsets[tensor] + byte);
  }
  CHECK(std::ranges::max(users) == 1);
}

TEST_CASE_METHOD(Planning, "plan: an offline plan replaces the old one") {
  save();
  text("export m.tflite --offline-plan -o once.tflite");
  text("export once.tflite --offline-plan -o twice.tflite");
  CHECK(read("twice.tflite") == read("once.tflite"));
  CHECK(run("export once.tflite --offline-plan --output 1 -o cut.tflite").err.empty());
  CHECK(offline_plan("cut.tflite").size() == 3 + 2);
}

TEST_CASE_METHOD(Planning, "plan: offsets past 32 bits are refused") {
  model.subgraphs = {chain({1 << 30, 1 << 30, 1})};
  save();
  const Outcome outcome = run("export m.tflite --offline-plan -o out.tflite");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "at most 2147483647 bytes"));
  CHECK_FALSE(files().contains("out.tflite"));
}

TEST_CASE_METHOD(Planning, "plan: CSV has a row a buffer, and names stay text in it and on the page") {
  model = read_model(path("mlp.tflite"));
  Subgraph& graph = model.subgraphs[0];
  graph.tensors[graph.operators[0].inputs[1]].name = " =1+\"a\",\n</script>";
  save();
  const std::string csv = text("plan-memory m.tflite --threads 1 --format csv");
  CHECK(csv.starts_with("name,class,arena,copies,bytes,offset,first,last\n"));
  CHECK(contains(csv, R"("' =1+""a"",\x0a</script>",trainable,)"));
  CHECK(std::ranges::count(csv, '\n') ==
        1 + std::ssize(json("plan-memory m.tflite --threads 1").column("/arenas/0/buffers", "bytes")));

  const std::string page = text("plan-memory m.tflite --format html");
  CHECK(contains(page, R"(\\x0a\u003c/script>)"));
  CHECK_FALSE(contains(page, "x0a</script>"));
}

TEST_CASE("plan: the reports give the peak over all copies, the distance to the bound and a budget's cost") {
  const Plan plan{.arenas = {{"shared", 1, 120, 100, {{"early", TensorClass::Frozen, 100, 0, 0, 0}}},
                             {"worker", 2, 60, 50, {{"late", TensorClass::Backprop, 60, 0, 1, 1}}}},
                  .steps = {"first", "second"},
                  .budget_bytes = 256,
                  .savings = {"one thread", "recomputation"},
                  .estimated_slowdown = 1.5};
  const std::string shown = app::plan_text(plan, false);
  for (const char* phrase : {"Peak: 120 B at step 1, second", "2 x 60 B", "40 B (20.00%) above the lower bound",
                             "budget of 256 B: one thread; recomputation.", "1.50 times"}) {
    CAPTURE(shown, phrase);
    CHECK(contains(shown, phrase));
  }
  const Document report(app::plan_json(plan));
  CHECK(report.text("/savings/1") == "recomputation");
  CHECK(report.number("/estimated_slowdown") == 1.5);
}

}  // namespace
}  // namespace circlet::end_to_end
