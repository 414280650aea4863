#include "catch.h"
#include "format/flatbuffer/model_file.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

struct Findings : Scratch {
  // Its one operator is custom, and all but the first of its inputs are unused.
  void write_named(const std::string& name, int inputs) const {
    Subgraph graph{
        .name = name, .tensors = std::vector<Tensor>(inputs + 1, {.name = name, .shape = {1}}), .outputs = {inputs}};
    for (int input = 0; input < inputs; ++input) graph.inputs.push_back(input);
    graph.operators = {{.inputs = {0}, .outputs = {inputs}}};
    OutputFile file(path("named.tflite"));
    write_model({.description = name, .operator_codes = {{"CUSTOM", name}}, .subgraphs = {graph}, .buffers = {{}}},
                Format::Tflite, file);
    file.commit();
  }
};

}  // namespace

TEST_CASE_METHOD(Findings, "findings: a line break in a name starts no line") {
  write_named("a\nforged\rforged", 2);
  for (const std::string command : {"validate", "inspect", "plan-memory", "plan-memory --mode inference"}) {
    const Outcome outcome = run(command + " named.tflite");
    CAPTURE(outcome.out, outcome.err);
    CHECK(contains(outcome.out + outcome.err, "a\\x0a"));
    for (const std::string& line : split(outcome.out + outcome.err, '\n')) {
      CHECK(!line.substr(std::min(line.find_first_not_of(' '), line.size())).starts_with("forged"));
    }
  }
}

TEST_CASE_METHOD(Findings, "findings: text groups those that repeat, and JSON lists each") {
  write_named("x", 21);
  const std::string report = text("validate named.tflite");
  CHECK(contains(report, "and 19 more like it, at tensors 2, 3, "));
  CHECK(contains(report, "21 warnings"));
  CHECK(json("validate named.tflite").has("/files/0/diagnostics/20/code"));
}

}  // namespace circlet::end_to_end
