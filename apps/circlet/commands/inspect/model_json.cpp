#include "commands/inspect/backward_report.h"
#include "commands/inspect/bundle_report.h"
#include "commands/inspect/metadata_report.h"
#include "commands/inspect/model_report.h"
#include "commands/inspect/signals_report.h"
#include "render/json.h"

namespace circlet::app {
namespace {

Json options_json(Format format, const Operator& op) {
  Json json = Json::object({});
  for (const Options* options : {&op.options, &op.options2}) {
    for (const Options::Field& field : options->fields) {
      const auto plain = [](const auto& value) { return Json(value); };
      json.add(option_name(format, field.name), field.label.empty() ? std::visit(plain, field.value) : field.label);
    }
  }
  return json;
}

Json quantization_json(const Tensor& tensor) {
  if (!tensor.quantization || tensor.quantization->scale.empty()) return {};
  return Json::object({{"scale", tensor.quantization->scale},
                       {"zero_point", tensor.quantization->zero_point},
                       {"quantized_dimension", tensor.quantization->quantized_dimension}});
}

Json tensor_json(const Model& model, const Tensor& tensor, std::size_t index) {
  return Json::object({{"index", index},
                       {"name", tensor.name},
                       {"type", to_string(tensor.type)},
                       {"shape", tensor.shape},
                       {"shape_signature", tensor.shape_signature.empty() ? Json() : tensor.shape_signature},
                       {"buffer", tensor.buffer},
                       {"constant_bytes", model.data_of(tensor).size()},
                       {"is_variable", tensor.is_variable},
                       {"is_sparse", tensor.sparsity.has_value()},
                       {"quantization", quantization_json(tensor)}});
}

Json operator_json(const Model& model, const Operator& op, const Cost& cost, std::size_t index) {
  const OperatorCode& code = model.operator_codes[op.code];
  return Json::object({{"index", index},
                       {"type", code.type},
                       {"custom_code", code.custom_code.empty() ? Json() : code.custom_code},
                       {"version", code.version},
                       {"inputs", op.inputs},
                       {"outputs", op.outputs},
                       {"options", options_json(model.format, op)},
                       {"parameters", cost.parameters},
                       {"macs", cost.macs}});
}

Json subgraph_json(const ModelReport& report, std::size_t index) {
  const Subgraph& graph = report.model.subgraphs[index];
  const auto tensor = [&](std::size_t t) { return tensor_json(report.model, graph.tensors[t], t); };
  const auto op = [&](std::size_t k) {
    return operator_json(report.model, graph.operators[k], report.costs.operators[index][k], k);
  };
  return Json::object({{"index", index},
                       {"name", graph.name},
                       {"inputs", graph.inputs},
                       {"outputs", graph.outputs},
                       {"inference_bytes", report.costs.inference_bytes[index]},
                       {"tensors", Json::indexed(graph.tensors.size(), tensor)},
                       {"operators", Json::indexed(graph.operators.size(), op)}});
}

Json signature_json(const Signature& signature) {
  const auto entry = [](const Signature::Entry& e) { return Json::object({{"name", e.name}, {"tensor", e.tensor}}); };
  return Json::object({{"key", signature.key},
                       {"subgraph", signature.subgraph},
                       {"inputs", Json::array(signature.inputs, entry)},
                       {"outputs", Json::array(signature.outputs, entry)}});
}

Json ports_json(const Model& model, const std::vector<int>& tensors, const std::map<int, std::string>& names) {
  return Json::array(tensors, [&](int t) {
    Json json = tensor_json(model, model.subgraphs[0].tensors[t], t);
    if (names.contains(t)) json.add("signature_name", names.at(t));
    return json;
  });
}

Json file_parts_json(const FileParts& parts) {
  return Json::object(
      {{"weights", parts.weights}, {"graph", parts.graph}, {"metadata", parts.metadata}, {"zip", parts.zip}});
}

}  // namespace

std::string model_json(const ModelReport& report) {
  const Model& model = report.model;
  const auto subgraph = [&](std::size_t s) { return subgraph_json(report, s); };
  const auto each = [](const auto& items) {
    return Json::array(items, [](const auto& item) { return to_json(item); });
  };
  const PortNames names = signature_names(model)[0];
  Json json = document_object(
      {{"path", report.path},
       {"format", format_name(model)},
       {"version", model.version},
       {"description", model.description},
       {"file_bytes", model.file_bytes},
       {"file_parts", file_parts_json(measure_file_parts(model))},
       {"parameters", report.costs.total.parameters},
       {"macs", report.costs.total.macs},
       {"subgraphs_counted_once", report.costs.subgraphs_counted_once},
       {"inference_bytes", report.costs.inference_bytes[0]},
       {"inputs", ports_json(model, model.subgraphs[0].inputs, names.inputs)},
       {"outputs", ports_json(model, model.subgraphs[0].outputs, names.outputs)},
       {"feed", report.feed ? signal_feed_json(*report.feed) : Json()},
       {"signatures", Json::array(model.signatures, signature_json)},
       {"metadata", metadata_json(model)},
       {"appended_zip_bytes", model.appended_zip.size()},
       {"appended_zip", appended_zip_json(model)},
       {"bundle", bundle_json(model)},
       {"unknown_parts", model.unknown_parts},
       {"subgraphs", Json::indexed(model.subgraphs.size(), subgraph)},
       {"backward", report.backward ? each(report.backward->operators) : Json()},
       {"split_constants", report.backward ? each(report.backward->splits) : Json()},
       {"gradient_stops", report.backward ? each(report.backward->stops) : Json()},
       {"nodes", report.backward && !report.backward->nodes.empty() ? each(report.backward->nodes) : Json()},
       {"weights", report.weights ? weights_json(model, *report.weights) : Json()},
       {"diff", report.diff ? comparison_json(model, *report.diff) : Json()}});
  if (report.noise) add_layers_json(json, model, *report.noise);
  return json.text() + "\n";
}

}  // namespace circlet::app
