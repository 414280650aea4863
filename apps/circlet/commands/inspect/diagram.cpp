#include "commands/inspect/diagram.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "render/escape.h"
#include "term/text.h"

namespace circlet::app {
namespace {

using Kind = Diagram::Kind;

std::string type_and_shape(const Tensor& tensor) {
  return to_string(tensor.type) + " " +
         to_string(tensor.shape_signature.empty() ? tensor.shape : tensor.shape_signature);
}

Diagram::Box tensor_box(Kind kind, const Subgraph& graph, int index) {
  const Tensor& tensor = graph.tensors[index];
  return {kind, index, {tensor.name.empty() ? fmt::format("tensor {}", index) : tensor.name, type_and_shape(tensor)}};
}

Diagram::Box operator_box(const Model& model, const Subgraph& graph, int index) {
  const Operator& op = graph.operators[index];
  const OperatorCode& code = model.operator_codes[op.code];
  Diagram::Box box{Kind::Operator, index, {fmt::format("{} {}", index, code.type)}};
  if (!code.custom_code.empty()) box.lines.push_back(code.custom_code);
  if (!op.outputs.empty() && op.outputs[0] >= 0) box.lines.push_back(type_and_shape(graph.tensors[op.outputs[0]]));
  return box;
}

// Each box lies below all that feed it, and one that nothing feeds lies just above its first reader.
std::vector<int> estimated_rows(const Diagram& diagram) {
  std::vector<int> fed(diagram.boxes.size());
  for (const auto& [from, to] : diagram.arrows) fed[to] = std::max(fed[to], fed[from] + 1);
  std::vector<int> rows = fed;
  for (auto arrow = diagram.arrows.rbegin(); arrow != diagram.arrows.rend(); ++arrow) {
    if (fed[arrow->from] == 0) rows[arrow->from] = fed[arrow->to] - 1;
  }
  return rows;
}

Band whole_of(const Diagram& diagram) {
  Band band{std::vector<int>(diagram.boxes.size()), diagram.arrows};
  std::iota(band.boxes.begin(), band.boxes.end(), 0);
  return band;
}

std::string label_line(std::string_view text) {
  constexpr int most_columns = 60;
  return dot_text(shorten(printable(text), most_columns));
}

}  // namespace

Diagram diagram_of(const Model& model, const Subgraph& graph) {
  Diagram diagram;
  std::vector<int> writer(graph.tensors.size(), -1);
  const auto add = [&](Diagram::Box box, const std::vector<int>& reads, const std::vector<int>& writes) {
    const int self = static_cast<int>(diagram.boxes.size());
    diagram.boxes.push_back(std::move(box));
    std::set<int> sources;
    for (const int tensor : reads) {
      if (tensor >= 0 && writer[tensor] >= 0) sources.insert(writer[tensor]);
    }
    for (const int source : sources) diagram.arrows.push_back({source, self});
    for (const int tensor : writes) {
      if (tensor >= 0) writer[tensor] = self;
    }
  };
  for (const int tensor : graph.inputs) add(tensor_box(Kind::Input, graph, tensor), {}, {tensor});
  for (int k = 0; k < std::ssize(graph.operators); ++k) {
    add(operator_box(model, graph, k), graph.operators[k].inputs, graph.operators[k].outputs);
  }
  for (const int tensor : graph.outputs) add(tensor_box(Kind::Output, graph, tensor), {tensor}, {});
  return diagram;
}

std::vector<Diagram::Arrow> take_long_arrows(Diagram& diagram, Index most_rows) {
  const std::vector<int> rows = estimated_rows(diagram);
  const auto crossed = [&](const Diagram::Arrow& arrow) { return std::max(0, rows[arrow.to] - rows[arrow.from] - 1); };
  std::vector<Diagram::Arrow>& arrows = diagram.arrows;
  std::ranges::stable_sort(arrows, {}, crossed);
  const auto first_long =
      std::ranges::find_if(arrows, [&](const auto& arrow) { return (most_rows -= crossed(arrow)) < 0; });
  std::vector<Diagram::Arrow> taken(first_long, arrows.end());
  arrows.erase(first_long, arrows.end());
  std::ranges::stable_sort(arrows, {}, &Diagram::Arrow::to);
  return taken;
}

std::vector<Band> cut_into_bands(const Diagram& diagram, Index most_boxes, std::vector<Diagram::Arrow>& left_out) {
  const std::vector<int> rows = estimated_rows(diagram);
  std::vector<int> from_the_top = whole_of(diagram).boxes;
  std::ranges::stable_sort(from_the_top, {}, [&](int box) { return rows[box]; });
  const Index count = std::ssize(from_the_top);
  std::vector<Band> bands(std::max<Index>(1, (count + most_boxes - 1) / most_boxes));
  std::vector<Index> band_of(count);
  for (Index place = 0; place < count; ++place) band_of[from_the_top[place]] = place * std::ssize(bands) / count;
  for (int box = 0; box < count; ++box) bands[band_of[box]].boxes.push_back(box);
  for (const Diagram::Arrow& arrow : diagram.arrows) {
    (band_of[arrow.from] == band_of[arrow.to] ? bands[band_of[arrow.to]].arrows : left_out).push_back(arrow);
  }
  return bands;
}

std::string dot_statements(const Diagram& diagram, const Band& band, std::size_t subgraph) {
  std::string text =
      R"(  node [shape=box, style=filled, fillcolor="#e8effa", color="#7d8ba1", fontname=Helvetica, fontsize=11];
  edge [color="#7d8ba1", arrowsize=0.7];
)";
  for (const int i : band.boxes) {
    const Diagram::Box& box = diagram.boxes[i];
    std::vector<std::string> lines(box.lines.size());
    std::ranges::transform(box.lines, lines.begin(), label_line);
    text += fmt::format("  s{0}n{1} [id=s{0}n{1}, label=\"{2}\"{3}];\n", subgraph, i, join(lines, "\\n"),
                        box.kind == Kind::Operator ? "" : R"(, style="filled,rounded", fillcolor="#e3f4e1")");
  }
  for (const auto& [from, to] : band.arrows) text += fmt::format("  s{0}n{1} -> s{0}n{2};\n", subgraph, from, to);
  return text;
}

std::string model_dot(const Model& model) {
  std::string text = "digraph model {\n  graph [fontname=Helvetica, ranksep=0.3];\n";
  for (std::size_t s = 0; s < model.subgraphs.size(); ++s) {
    const Subgraph& graph = model.subgraphs[s];
    const Diagram diagram = diagram_of(model, graph);
    const std::string statements = dot_statements(diagram, whole_of(diagram), s);
    text += model.subgraphs.size() == 1 ? statements
                                        : fmt::format("subgraph cluster_{0} {{\n  label=\"subgraph {0} {1}\";\n{2}}}\n",
                                                      s, label_line(graph.name), statements);
  }
  return text + "}\n";
}

}  // namespace circlet::app
