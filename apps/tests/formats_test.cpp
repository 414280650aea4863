#include <filesystem>
#include <pugixml.hpp>

#include "catch.h"
#include "format/flatbuffer/model_file.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

const std::string awkward_name = "</script><b>&lt;\"'\\N\x1b\n\xff";
const std::string awkward_xml = R"(&lt;/script&gt;&lt;b&gt;&amp;lt;&quot;&#39;\N\x1b\x0a\xff)";

struct Formats : Scratch {
  template <class Change>
  void write_changed(const std::string& name, Change change) const {
    Model model = read_model(path("mlp.tflite"));
    change(model);
    OutputFile file(path(name));
    write_model(model, Format::Tflite, file);
    file.commit();
  }

  // Two subgraphs, with the awkward name everywhere. Its custom operators draw warnings.
  void write_awkward(const std::string& name) const {
    write_changed(name, [](Model& model) {
      Subgraph& graph = model.subgraphs[0];
      graph.name = awkward_name;
      for (Tensor& tensor : graph.tensors) tensor.name = awkward_name;
      model.operator_codes[graph.operators[1].code] = {"CUSTOM", awkward_name};
      model.subgraphs.push_back(graph);
    });
  }

  // Each operator adds the last result to the one from half as deep.
  void write_chain(const std::string& name, int length) const {
    write_changed(name, [&](Model& model) {
      Subgraph graph{.tensors = std::vector<Tensor>(length + 1, {.shape = {1, 4}}), .inputs = {0}, .outputs = {length}};
      for (int k = 0; k < length; ++k) graph.operators.push_back({.inputs = {k, k / 2}, .outputs = {k + 1}});
      model.operator_codes = {{"ADD"}};
      model.subgraphs = {graph};
      model.signatures.clear();
    });
  }
};

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

Document page_data(const std::string& page) {
  const std::size_t first = page.find('>', page.find("<script id=\"data\"")) + 1;
  return Document(page.substr(first, page.find("</script>") - first));
}

}  // namespace

TEST_CASE_METHOD(Formats, "formats: --strict fails on warnings, and --ignore drops them") {
  write_awkward("custom.tflite");
  CHECK(run("validate custom.tflite").status == 0);
  CHECK(run("validate custom.tflite --strict").status == 1);
  CHECK(json("validate custom.tflite").has("/files/0/diagnostics/0/hint"));
  CHECK_FALSE(contains(text("validate custom.tflite --ignore no-rule --ignore custom-operator"), "[custom-operator]"));
  const Outcome slip = run("validate custom.tflite --ignore custom-operater");
  CHECK(slip.status == 2);
  CHECK(contains(slip.err, "did you mean custom-operator?"));
}

TEST_CASE_METHOD(Formats, "formats: --ignore cannot pass a file that was not checked to the end") {
  write("empty.tflite", "not a model at all");
  write_changed("index.tflite", [](Model& model) { model.subgraphs[0].operators[0].inputs[0] = 999; });
  write_changed("shape.tflite", [](Model& model) {
    Tensor& output = model.subgraphs[0].tensors[model.subgraphs[0].outputs[0]];
    output.shape = output.shape_signature = {1, 99};
  });
  CHECK(run("validate missing.tflite --ignore io").status == 1);
  CHECK(run("validate empty.tflite --ignore not-a-model").status == 1);
  CHECK(run("validate index.tflite --ignore bad-index").status == 1);
  CHECK(run("validate shape.tflite --ignore declared-shape --for train").status == 1);
  CHECK(run("validate shape.tflite --ignore declared-shape").status == 0);
}

TEST_CASE_METHOD(Formats, "formats: a folder stands for its visible models, in order") {
  for (const char* folder : {"all/a", "all/.cache", "none"}) std::filesystem::create_directories(path(folder));
  for (const char* name : {"all/b.tflite", "all/a/z.circle"}) write(name, read("mlp.tflite"));
  for (const char* name : {"all/._b.tflite", "all/.cache/c.tflite", "all/notes.txt"}) write(name, "junk");
  const Document report = json("validate all");
  CHECK(report.text("/files/0/path") == "all/a/z.circle");
  CHECK(report.text("/files/1/path") == "all/b.tflite");
  CHECK_FALSE(report.has("/files/2/path"));
  const Outcome empty = run("validate none all");
  CHECK(empty.status == 1);
  CHECK(contains(empty.out, "2 passed, 1 failed"));
}

TEST_CASE_METHOD(Formats, "formats: JUnit and SARIF keep names as text") {
  write_awkward("a&b#.tflite");
  const std::string junit = run("validate a&b#.tflite mlp.tflite --strict --format junit").out;
  CHECK(contains(junit, R"(tests="2" failures="1")"));
  CHECK(contains(junit, R"(name="a&amp;b#.tflite")"));
  pugi::xml_document xml;
  REQUIRE(xml.load_string(junit.c_str()));
  const pugi::xml_node failure = xml.select_node("/testsuites/testsuite/testcase/failure").node();
  const std::string shown = R"(</script><b>&lt;"'\N\x1b\x0a\xff)";
  CHECK(contains(failure.attribute("message").value(), shown));
  CHECK(contains(failure.text().get(), shown));
  CHECK(junit.find_first_of("\x1b\xff") == std::string::npos);

  const Document sarif(text("validate ./a&b#.tflite --format sarif"));
  const std::string result = "/runs/0/results/0";
  CHECK(sarif.text("/version") == "2.1.0");
  CHECK(sarif.text(result + "/level") == "warning");
  CHECK(sarif.text(result + "/locations/0/physicalLocation/artifactLocation/uri") == "a%26b%23.tflite");
  CHECK(sarif.text("/runs/0/tool/driver/rules/" + sarif.text(result + "/ruleIndex") + "/id") ==
        sarif.text(result + "/ruleId"));
}

TEST_CASE_METHOD(Formats, "formats: DOT and HTML keep names as text") {
  write_awkward("<i>.tflite");
  const std::string dot = text("inspect <i>.tflite --format dot");
  CHECK(contains(dot, R"(</script><b>&amp;lt;\"'\\N\\x1b\\x0a\\xff)"));
  CHECK(contains(dot, "subgraph cluster_1"));
  CHECK(contains(dot, "s1n0 -> s1n1;"));

  const std::string page = text("inspect <i>.tflite --format html");
  CHECK(occurrences(page, "</script>") == 2);
  CHECK(occurrences(page, "</svg>") == 2);
  CHECK(occurrences(page, "<b>") + occurrences(page, "<i>") == 0);
  CHECK(page.find_first_of("\x1b\xff") == std::string::npos);
  CHECK(contains(page, awkward_xml + "</text>"));
  CHECK(page_data(page).text("/subgraphs/1/tensors/0/name") == R"(</script><b>&lt;"'\N\x1b\x0a\xff)");
}

TEST_CASE_METHOD(Formats, "formats: the page keeps every arrow, and refuses a model past its limit") {
  const int length = GENERATE(150, 700);  // one band, and three
  write_chain("long.tflite", length);
  const std::string page = text("inspect long.tflite --format html");
  const Document data = page_data(page);
  int long_arrows = 0;
  while (data.has("/subgraphs/0/long_arrows/" + std::to_string(long_arrows) + "/0")) ++long_arrows;
  CHECK(long_arrows > 0);
  CHECK(occurrences(page, "</svg>") == 1);
  CHECK(occurrences(page, "class=\"graph\"") == length / 300 + 1);
  CHECK(occurrences(page, "class=\"node\"") == length + 2);
  CHECK(occurrences(page, "class=\"edge\"") + long_arrows == 2 * length);

  write_chain("huge.tflite", 5001);
  CHECK(contains(run("inspect huge.tflite --format html").err, "at most 5,000 operators, found 5,001"));
  CHECK(contains(text("inspect huge.tflite --format dot"), "5000 ADD"));
}

}  // namespace circlet::end_to_end
