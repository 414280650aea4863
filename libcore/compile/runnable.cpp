#include "compile/runnable.h"

#include <map>

#include "compile/check_operators.h"
#include "model/calls.h"
#include "ops/operator.h"

namespace circlet {
namespace {

// What about the operator cannot run, as "RFFT2D" or "ADD on STRING tensors"; empty if it runs.
std::string describe_obstacle(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const std::string& type = model.type_of(op);
  if (type == "CUSTOM") return fmt::format("the custom operator '{}'", model.operator_codes[op.code].custom_code);
  const OperatorDefinition* definition = find_operator(type);
  if (definition == nullptr || definition->lower == nullptr) return type;
  for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
    for (const int index : *operands) {
      if (index < 0) continue;
      const Tensor& tensor = subgraph.tensors[index];
      if (!is_numeric(tensor.type)) return fmt::format("{} on {} tensors", type, to_string(tensor.type));
      if (tensor.has_quantization_scheme()) {
        return fmt::format("{} on tensors with {}", type, tensor.quantization->details.table);
      }
      if (tensor.external_buffer != 0) return fmt::format("{} on weights in another file", type);
      if (tensor.compression != 0) return fmt::format("{} on compressed weights", type);
    }
  }
  return {};
}

// By subgraph and operator.
std::vector<std::vector<bool>> operators_that_run(const Model& model, const Entry& entry) {
  std::vector<std::vector<bool>> runs(model.subgraphs.size());
  runs[entry.subgraph] = needed_operators(model.subgraphs[entry.subgraph], tensors_of(entry.outputs));
  for (std::vector<Index> pending{entry.subgraph}; !pending.empty();) {
    const Index caller = pending.back();
    pending.pop_back();
    for (std::size_t op = 0; op < runs[caller].size(); ++op) {
      if (!runs[caller][op]) continue;
      for (const SubgraphCall& call : calls_of(model.subgraphs[caller].operators[op])) {
        if (call.subgraph < 0 || call.subgraph >= std::ssize(runs) || !runs[call.subgraph].empty()) continue;
        runs[call.subgraph] = needed_operators(model.subgraphs[call.subgraph], model.subgraphs[call.subgraph].outputs);
        pending.push_back(call.subgraph);
      }
    }
  }
  return runs;
}

template <class Visit>
void for_each_obstacle(const Model& model, const Entry& entry, Visit visit) {
  const auto runs = operators_that_run(model, entry);
  for (int index = 0; index < std::ssize(runs); ++index) {
    const Subgraph& subgraph = model.subgraphs[index];
    for (int op = 0; op < std::ssize(runs[index]); ++op) {
      const std::string what = runs[index][op] ? describe_obstacle(model, subgraph, subgraph.operators[op]) : "";
      if (!what.empty()) visit(what, Place{index, op});
    }
  }
}

Code refusal_at(const Model& model, Place place) {
  const OperatorDefinition* definition =
      find_operator(model.type_of(model.subgraphs[place.subgraph].operators[place.op]));
  return definition != nullptr ? definition->refusal : Code::UnsupportedOperator;
}

std::string list_of(const std::vector<Place>& places) {
  constexpr std::size_t shown = 4;
  std::string text = places.size() == 1 ? "operator " : "operators ";
  for (std::size_t i = 0; i < std::min(places.size(), shown); ++i) {
    text += fmt::format("{}{}", i > 0 ? ", " : "", places[i].op);
    if (places[i].subgraph > 0) text += fmt::format(" of subgraph {}", places[i].subgraph);
  }
  return places.size() > shown ? fmt::format("{} and {} more", text, places.size() - shown) : text;
}

}  // namespace

std::vector<Diagnostic> find_unsupported(const Model& model, const Entry& entry) {
  std::vector<Diagnostic> found;
  for_each_obstacle(model, entry, [&](const std::string& what, Place place) {
    const std::string label = operator_label(model, place.subgraph, place.op);
    found.push_back({refusal_at(model, place), fmt::format("{}: circlet cannot run {}", label, what), place});
  });
  return found;
}

void require_runnable(const Model& model, const Entry& entry) {
  std::map<std::string, std::vector<Place>> obstacles;
  for_each_obstacle(model, entry, [&](const std::string& what, Place place) { obstacles[what].push_back(place); });
  std::string list;
  Code code = Code::UnsupportedOperator;
  for (const auto& [what, places] : obstacles) {
    const Code refusal = refusal_at(model, places[0]);
    if (code != Code::ResourceVariable && refusal != Code::UnsupportedOperator) code = refusal;
    list += fmt::format("{}{} ({})", list.empty() ? "" : "; ", what, list_of(places));
  }
  if (!list.empty()) fail(code, "circlet cannot run {}", list);

  const auto runs = operators_that_run(model, entry);
  for (const Diagnostic& diagnostic : check_operators(model).diagnostics) {
    const std::vector<bool>& operators = runs[diagnostic.place.subgraph];
    const bool matters = !operators.empty() && operators[diagnostic.place.op];
    if (matters && diagnostic.severity == Severity::Error) throw Error(diagnostic);
  }
}

}  // namespace circlet
