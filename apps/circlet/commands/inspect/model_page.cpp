#include "commands/inspect/model_page.h"

#include <algorithm>
#include <utility>

#include "commands/inspect/diagram.h"
#include "commands/inspect/model_report.h"
#include "commands/inspect/signals_report.h"
#include "embedded/model_css.h"
#include "embedded/model_js.h"
#include "model/calls.h"
#include "render/escape.h"
#include "render/graphviz.h"
#include "render/html_page.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

constexpr Index most_operators = 5000;
constexpr Index most_crossed_rows = 2500;
constexpr Index most_boxes_in_band = 300;

void require_drawable(const Model& model) {
  Index operators = 0;
  for (const Subgraph& graph : model.subgraphs) operators += std::ssize(graph.operators);
  if (operators <= most_operators) return;
  fail(Code::LimitExceeded, "--format html draws at most {} operators, found {}; use --format dot or json",
       grouped(most_operators), grouped(operators));
}

// A step of Graphviz's placement takes time in proportion to the graph, and it makes `nslimit` steps a box.
// So a small graph gets all the steps that it needs, and a larger one a fixed amount of work.
std::string bounded_dot(const Diagram& diagram, const Band& band, std::size_t subgraph) {
  constexpr double work = 6e5;
  const double boxes = static_cast<double>(band.boxes.size() + 1);
  const double effort = std::min(work / (boxes * boxes), 20.0);
  return fmt::format(
      "digraph {{\n  graph [ranksep=0.3, bgcolor=transparent, nslimit={0:f}, nslimit1={0:f}, mclimit={1:f}];\n{2}}}\n",
      effort, std::min(effort, 1.0), dot_statements(diagram, band, subgraph));
}

Json tensor_data(const Model& model, const Tensor& tensor) {
  const auto bytes = static_cast<Index>(model.data_of(tensor).size());
  return Json::object({{"name", printable(tensor.name)},
                       {"type", to_string(tensor.type)},
                       {"shape", to_string(tensor.shape_signature.empty() ? tensor.shape : tensor.shape_signature)},
                       {"constant", bytes == 0 ? "" : "constant, " + size_text(bytes)},
                       {"quantization", quantization_text(tensor)}});
}

// Pairs of a name and its value as text.
Json option_rows(Format format, const Operator& op) {
  std::vector<Json> rows;
  for (const Options* options : {&op.options, &op.options2}) {
    for (const auto& [name, value, label] : options->fields) {
      const std::string plain = std::visit([](const auto& v) { return Json(v).text(); }, value);
      rows.emplace_back(std::vector<Json>{option_name(format, name), printable(label.empty() ? plain : label)});
    }
  }
  return rows;
}

Json operator_data(const Model& model, const Operator& op, const Cost& cost, int index) {
  const OperatorCode& code = model.operator_codes[op.code];
  const std::string custom = code.custom_code.empty() ? "" : " " + printable(code.custom_code);
  return Json::object(
      {{"title", fmt::format("{} {}{}", index, code.type, custom)},
       {"inputs", op.inputs},
       {"outputs", op.outputs},
       {"options", option_rows(model.format, op)},
       {"calls", Json::array(calls_of(op), [](const SubgraphCall& call) { return Json(call.subgraph); })},
       {"parameters", cost.parameters},
       {"macs", cost.macs}});
}

Json subgraph_data(const Model& model, const Subgraph& graph, const std::vector<Cost>& costs, const Diagram& diagram,
                   const std::vector<Diagram::Arrow>& long_arrows) {
  const auto box = [&](const Diagram::Box& b) {
    if (b.kind == Diagram::Kind::Operator)
      return operator_data(model, graph.operators[b.index], costs[b.index], b.index);
    const bool is_input = b.kind == Diagram::Kind::Input;
    return Json::object({{"title", (is_input ? "Input " : "Output ") + printable(b.lines[0])},
                         {is_input ? "outputs" : "inputs", std::vector{b.index}}});
  };
  const auto arrow = [](const Diagram::Arrow& a) { return Json(std::vector{a.from, a.to}); };
  return Json::object({{"name", printable(graph.name)},
                       {"tensors", Json::array(graph.tensors, [&](const Tensor& t) { return tensor_data(model, t); })},
                       {"boxes", Json::array(diagram.boxes, box)},
                       {"long_arrows", Json::array(long_arrows, arrow)}});
}

std::size_t box_of_operator(const Subgraph& graph, int op) { return graph.inputs.size() + op; }

void label_with_noise(Diagram& diagram, const Subgraph& graph, const NoiseByLayer& noise) {
  for (const LayerNoise& layer : noise.layers) {
    diagram.boxes[box_of_operator(graph, layer.op)].lines.push_back(
        fmt::format("{}, own {}", decibel_text(layer.sqnr_db), decibel_text(layer.own_sqnr_db)));
  }
}

Json noise_data(const Model& model, const NoiseByLayer& noise) {
  const auto row = [&](const LayerNoise& layer) {
    return Json::object({{"box", box_of_operator(model.subgraphs[noise.subgraph], layer.op)},
                         {"whole", decibel_text(layer.sqnr_db)},
                         {"own", decibel_text(layer.own_sqnr_db)},
                         {"rescaled", layer.is_rescaled}});
  };
  return Json::object({{"subgraph", noise.subgraph},
                       {"layers", Json::array(noise.layers, row)},
                       {"worst", Json::array(worst_layers(noise), row)}});
}

std::string page_body(const std::string& path, const Cost& total, const std::vector<std::string>& drawings) {
  return fmt::format(R"(<header>
<h1>{}</h1><span class="note">{}, {}</span>
<select id="subgraph" aria-label="Subgraph"></select>
<input id="search" type="search" placeholder="Search operators and tensors" aria-label="Search">
<span id="matches" class="note" role="status"></span>
<button id="fit">Fit</button>
</header>
<main id="canvas">{}</main>
<aside id="details"></aside>)",
                     xml_text(shown_path(path)), counted(total.parameters, "parameter"),
                     counted(total.macs, "multiply-add"), join(drawings, "\n"));
}

}  // namespace

std::string model_page(const std::string& path, const Model& model, const ModelCosts& costs,
                       const std::optional<SignalFeed>& feed, const std::optional<NoiseByLayer>& noise) {
  require_drawable(model);
  std::string dot;
  std::vector<Json> subgraphs;
  std::vector<std::size_t> first_bands{0};  // of each subgraph, and then the number of all
  for (std::size_t s = 0; s < model.subgraphs.size(); ++s) {
    Diagram diagram = diagram_of(model, model.subgraphs[s]);
    if (noise && std::cmp_equal(noise->subgraph, s)) label_with_noise(diagram, model.subgraphs[s], *noise);
    std::vector<Diagram::Arrow> long_arrows = take_long_arrows(diagram, most_crossed_rows);
    const std::vector<Band> bands = cut_into_bands(diagram, most_boxes_in_band, long_arrows);
    for (const Band& band : bands) dot += bounded_dot(diagram, band, s);
    first_bands.push_back(first_bands.back() + bands.size());
    subgraphs.push_back(subgraph_data(model, model.subgraphs[s], costs.operators[s], diagram, long_arrows));
  }
  const std::vector<std::string> bands = draw_with_graphviz(dot);
  if (bands.size() != first_bands.back()) {
    fail(Code::Io, "expected {} from Graphviz's `dot`, found {}",
         counted(static_cast<Index>(first_bands.back()), "drawing"), bands.size());
  }
  std::vector<std::string> drawings(subgraphs.size());
  for (std::size_t s = 0; s < drawings.size(); ++s) {
    drawings[s] = stack_drawings(std::span(bands).subspan(first_bands[s], first_bands[s + 1] - first_bands[s]));
  }
  return html_text({.title = shown_path(path),
                    .body = page_body(path, costs.total, drawings),
                    .data = Json::object({{"subgraphs", subgraphs},
                                          {"feed", feed ? Json(signal_feed_rows(*feed)) : Json()},
                                          {"noise", noise ? noise_data(model, *noise) : Json()}}),
                    .style = embedded::model_css,
                    .script = embedded::model_js});
}

}  // namespace circlet::app
