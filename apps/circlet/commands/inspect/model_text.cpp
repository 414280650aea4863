#include <algorithm>
#include <map>

#include "commands/inspect/backward_report.h"
#include "commands/inspect/bundle_report.h"
#include "commands/inspect/metadata_report.h"
#include "commands/inspect/model_report.h"
#include "commands/inspect/signals_report.h"
#include "render/json.h"
#include "render/table.h"
#include "select/decoder.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

using enum Table::Kind;

std::string blank_if_zero(Index count) { return count == 0 ? "" : grouped(count); }

std::string index_list(const std::vector<int>& tensors) {
  std::string text;
  for (const int tensor : tensors)
    text.append(text.empty() ? "" : ",").append(tensor < 0 ? "-" : std::to_string(tensor));
  return text;
}

std::string shape_text(const Tensor& tensor) {
  return to_string(tensor.shape_signature.empty() ? tensor.shape : tensor.shape_signature);
}

std::string storage_text(const Model& model, const Tensor& tensor) {
  if (tensor.is_variable) return "state";
  const std::size_t bytes = model.data_of(tensor).size();
  return bytes == 0 ? "" : (tensor.sparsity ? "sparse " : "") + size_text(bytes);
}

// Empty for a value that changes nothing, so that the rest stands out. The JSON report has them all.
std::string option_text(Format format, const Options::Field& field) {
  const std::string_view name = option_name(format, field.name);
  if (const bool* on = std::get_if<bool>(&field.value))
    return *on && name != "pot_scale_int16" ? std::string(name) : "";
  if (const auto* integer = std::get_if<std::int64_t>(&field.value)) {
    if (!field.label.empty()) return *integer != 0 || name == "padding" ? std::string(field.label) : "";
    const bool is_factor = name.starts_with("stride_") || name.starts_with("dilation_") || name == "depth_multiplier";
    if (is_factor ? *integer == 1 : *integer == 0 && name != "axis") return "";
  }
  if (const double* real = std::get_if<double>(&field.value)) return fmt::format("{}={:g}", name, *real);
  return fmt::format("{}={}", name, std::visit([](const auto& value) { return Json(value).text(); }, field.value));
}

// Options that come as a pair are shown as one, such as "stride=2x1".
struct HeightAndWidth {
  std::string_view height, width, shown_as;
};
constexpr HeightAndWidth option_pairs[] = {{"stride_h", "stride_w", "stride"},
                                           {"filter_height", "filter_width", "filter"},
                                           {"dilation_h_factor", "dilation_w_factor", "dilation"}};

std::string paired_option_text(Format format, const Options& options, const Options::Field& field) {
  const std::string_view name = option_name(format, field.name);
  for (const HeightAndWidth& pair : option_pairs) {
    if (name != pair.height && name != pair.width) continue;
    const std::int64_t height = options.integer(pair.height, 1), width = options.integer(pair.width, 1);
    return name == pair.width || (height == 1 && width == 1) ? ""
                                                             : fmt::format("{}={}x{}", pair.shown_as, height, width);
  }
  return option_text(format, field);
}

std::string options_text(Format format, const Operator& op) {
  std::vector<std::string> parts;
  for (const Options* options : {&op.options, &op.options2}) {
    for (const Options::Field& field : options->fields) parts.push_back(paired_option_text(format, *options, field));
  }
  std::erase(parts, "");
  return join(parts, " ");
}

std::string type_text(const Model& model, const Operator& op) {
  const OperatorCode& code = model.operator_codes[op.code];
  return code.custom_code.empty() ? code.type : fmt::format("{}({})", code.type, code.custom_code);
}

Table tensor_table(const Model& model, const Subgraph& graph) {
  Table table({{"#", Number}, {"Name", Elastic}, {"Type"}, {"Shape"}, {"Data", Number}, {"Quantization", Elastic}});
  for (std::size_t t = 0; t < graph.tensors.size(); ++t) {
    const Tensor& tensor = graph.tensors[t];
    table.add({std::to_string(t), tensor.name, to_string(tensor.type), shape_text(tensor), storage_text(model, tensor),
               quantization_text(tensor)});
  }
  return table;
}

Table operator_table(const Model& model, const Subgraph& graph, const std::vector<Cost>& costs) {
  Table table({{"#", Number},
               {"Type", Label},
               {"In", Elastic},
               {"Out", Elastic},
               {"Shape"},
               {"Params", Number},
               {"MACs", Number},
               {"Options", Wrapped}});
  for (std::size_t k = 0; k < graph.operators.size(); ++k) {
    const Operator& op = graph.operators[k];
    const bool has_output = !op.outputs.empty() && op.outputs[0] >= 0;
    table.add({std::to_string(k), type_text(model, op), index_list(op.inputs), index_list(op.outputs),
               has_output ? shape_text(graph.tensors[op.outputs[0]]) : "", blank_if_zero(costs[k].parameters),
               blank_if_zero(costs[k].macs), options_text(model.format, op)});
  }
  return table;
}

Table port_table(const Subgraph& graph, const PortNames& names) {
  Table table({{""},
               {"Signature", Label},
               {"Tensor", Number},
               {"Name", Elastic},
               {"Type"},
               {"Shape"},
               {"Quantization", Wrapped}});
  const auto add = [&](const char* role, int index, const std::map<int, std::string>& signature) {
    const Tensor& tensor = graph.tensors[index];
    table.add({role, signature.contains(index) ? signature.at(index) : "", std::to_string(index), tensor.name,
               to_string(tensor.type), shape_text(tensor), quantization_text(tensor)});
  };
  for (const int tensor : graph.inputs) add("input", tensor, names.inputs);
  for (const int tensor : graph.outputs) add("output", tensor, names.outputs);
  return table;
}

// The summary has the ports of subgraph 0.
std::string subgraph_text(const ModelReport& report, std::size_t index, const PortNames& names) {
  const Model& model = report.model;
  const Subgraph& graph = model.subgraphs[index];
  const std::string of =
      model.subgraphs.size() == 1 ? "" : fmt::format(" of subgraph {} ('{}')", index, printable(graph.name));
  const std::string ports =
      index == 0 ? ""
                 : heading("Inputs and outputs" + of) + port_table(graph, names).render() +
                       fmt::format("Inference memory: at least {}\n", size_text(report.costs.inference_bytes[index]));
  return ports + heading("Operators" + of) + operator_table(model, graph, report.costs.operators[index]).render() +
         heading("Tensors" + of) + tensor_table(model, graph).render();
}

Table signature_table(const Model& model) {
  Table table({{"Key", Elastic}, {"Subgraph", Number}, {""}, {"Name", Elastic}, {"Tensor", Number}});
  for (const Signature& signature : model.signatures) {
    const auto add = [&](const char* role, const Signature::Entry& entry) {
      table.add({signature.key, std::to_string(signature.subgraph), role, entry.name, std::to_string(entry.tensor)});
    };
    for (const Signature::Entry& entry : signature.inputs) add("input", entry);
    for (const Signature::Entry& entry : signature.outputs) add("output", entry);
  }
  return table;
}

// One row a type, the most multiply-adds first.
Table type_table(const ModelReport& report) {
  struct Sum {
    Index count = 0;
    double parameters = 0, macs = 0;  // a file's declared shapes can overflow a sum of integers
  };
  std::map<std::string, Sum> by_type;
  for (std::size_t s = 0; s < report.model.subgraphs.size(); ++s) {
    const std::vector<Operator>& operators = report.model.subgraphs[s].operators;
    for (std::size_t k = 0; k < operators.size(); ++k) {
      Sum& sum = by_type[type_text(report.model, operators[k])];
      ++sum.count;
      sum.parameters += report.costs.operators[s][k].parameters;
      sum.macs += report.costs.operators[s][k].macs;
    }
  }
  std::vector<std::pair<std::string, Sum>> sums(by_type.begin(), by_type.end());
  std::ranges::sort(sums, {}, [](const auto& entry) { return std::pair(-entry.second.macs, entry.first); });

  const auto share = [](double part, Index whole) { return part == 0 || whole == 0 ? "" : percent_text(part / whole); };
  const Cost& total = report.costs.total;
  Table table({{"Type", Label}, {"Count", Number}, {"Params", Number}, {"MACs", Number}});
  for (const auto& [type, sum] : sums) {
    table.add({type, grouped(sum.count), share(sum.parameters, total.parameters), share(sum.macs, total.macs)});
  }
  return table;
}

std::string file_parts_text(const FileParts& parts) {
  std::string text = fmt::format("weights {}, graph {}", size_text(parts.weights), size_text(parts.graph));
  if (parts.metadata > 0) text += ", metadata " + size_text(parts.metadata);
  if (parts.zip > 0) text += ", zip " + size_text(parts.zip);
  return text;
}

Index operator_count(const Model& model) {
  Index operators = 0;
  for (const Subgraph& graph : model.subgraphs) operators += std::ssize(graph.operators);
  return operators;
}

// Its layers repeat, and each has caches among the inputs and outputs, so the tables would run to thousands of rows.
bool is_large_language_model(const Model& model) {
  constexpr Index most_listed_operators = 500;
  return operator_count(model) > most_listed_operators && (!model.bundle.empty() || find_supported_decoder(model));
}

// Stands for the inputs and outputs of a large language model.
std::string language_model_text(const Model& model) {
  std::string text;
  if (const std::optional<Decoder> decoder = find_supported_decoder(model)) {
    text = fmt::format("Language model: a vocabulary of {}, a context of {}, and {}\n",
                       counted(decoder->vocabulary, "token"), grouped(decoder->context),
                       counted(std::ssize(decoder->caches), "cache"));
  }
  if (model.signatures.empty()) return text;
  Table table({{"Key", Elastic}, {"Subgraph", Number}, {"Inputs", Number}, {"Outputs", Number}, {"Operators", Number}});
  for (const Signature& signature : model.signatures) {
    table.add({signature.key, std::to_string(signature.subgraph), grouped(std::ssize(signature.inputs)),
               grouped(std::ssize(signature.outputs)),
               grouped(std::ssize(model.subgraphs[signature.subgraph].operators))});
  }
  return text + heading("Signatures") + table.render();
}

std::string summary(const ModelReport& report) {
  Index tensors = 0;
  for (const Subgraph& graph : report.model.subgraphs) tensors += std::ssize(graph.tensors);
  const ModelCosts& costs = report.costs;
  const bool has_subgraphs = report.model.subgraphs.size() > 1;
  return fmt::format("{}: {}, {}, {}\n", styled(printable(report.path), Style::Bold), format_name(report.model),
                     counted(operator_count(report.model), "operator"), counted(tensors, "tensor")) +
         fmt::format("{}, {} {}\n", counted(costs.total.parameters, "parameter"),
                     counted(costs.total.macs, "multiply-add"),
                     costs.subgraphs_counted_once ? "with each subgraph counted once" : "a run") +
         fmt::format("{}: {} ({})\n", report.model.bundle.empty() ? "File" : "Model",
                     size_text(report.model.file_bytes), file_parts_text(measure_file_parts(report.model))) +
         fmt::format("Inference memory: at least {}{}, besides the weights\n", size_text(costs.inference_bytes[0]),
                     has_subgraphs ? " for subgraph 0" : "");
}

}  // namespace

std::string model_text(const ModelReport& report, Verbosity verbosity) {
  const Model& model = report.model;
  const std::vector<PortNames> names = signature_names(model);
  const bool is_brief = verbosity != Verbosity::Verbose && is_large_language_model(model);
  std::string text = summary(report);
  text += is_brief ? language_model_text(model)
                   : heading("Inputs and outputs") + port_table(model.subgraphs[0], names[0]).render();
  if (report.backward) text += backward_text(model, *report.backward);
  if (report.weights) text += weights_text(model, *report.weights);
  if (report.diff) text += comparison_text(model, *report.diff);
  if (report.noise) text += layers_text(model, *report.noise);
  if (report.backward || report.weights || report.diff) return text;

  if (report.feed) text += signal_feed_text(*report.feed);
  if (!is_brief) {
    for (std::size_t s = 0; s < model.subgraphs.size(); ++s) text += subgraph_text(report, s, names[s]);
    if (!model.signatures.empty()) text += heading("Signatures") + signature_table(model).render();
  }
  text += metadata_text(model) + bundle_text(model) + heading("Operator types") + type_table(report).render();
  if (is_brief) text += "\nAdd -v to list every input, output, operator and tensor.\n";
  return text;
}

}  // namespace circlet::app
