#include "commands/export/precision_report.h"

#include <fmt/ranges.h>

#include <map>

#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

struct ReasonWords {
  std::string_view id, text;
};

ReasonWords words_for(FloatReason reason, Precision precision) {
  const bool is_wide = precision == Precision::Int16;
  switch (reason) {
    case FloatReason::NoIntegerForm:
      if (is_wide) return {"no-int16-form", "LiteRT or TFLite Micro has no int16 kernel for it"};
      return {"no-int8-form", "circlet has no int8 form for it"};
    case FloatReason::FrontEnd: return {"front-end", "it computes the spectrum that the layers read"};
    case FloatReason::NotCalibrated: return {"not-calibrated", "the data does not reach it"};
    case FloatReason::ComputedWeights: return {"computed-weights", "its weights or bias are not constants"};
    case FloatReason::HugeValues: return {"huge-values", "it meets huge values, such as a mask's"};
    case FloatReason::NeedsPrecision: return {"needs-precision", "it leads to a divisor or a whole number"};
    case FloatReason::KernelLimit: return {"kernel-limit", "its scales or sizes are past what integer kernels take"};
    case FloatReason::LosesAccuracy:
      return {"loses-accuracy",
              is_wide ? "integers there move the outputs too far" : "8 bits there move the outputs too far"};
    case FloatReason::Requested: return {"requested", "--keep-float asks for it"};
    case FloatReason::AmongFloats: break;
  }
  return {"among-floats", "its neighbours are float"};
}

ReasonWords words_for(Float32Reason reason) {
  switch (reason) {
    case Float32Reason::Overflows: return {"overflows", "it would overflow float16"};
    case Float32Reason::Underflows: return {"underflows", "all its values are too small for float16"};
    case Float32Reason::Sparse: break;
  }
  return {"sparse", "it is sparse"};
}

ReasonWords words_for(FloatWeightsReason reason) {
  switch (reason) {
    case FloatWeightsReason::Requested: return {"requested", "--keep-float asks for it"};
    case FloatWeightsReason::NoSmaller: return {"no-smaller", "codes with their scales would be no smaller"};
    case FloatWeightsReason::HugeValues: return {"huge-values", "there are huge values, such as a mask's"};
    case FloatWeightsReason::NoFloat32: break;
  }
  return {"no-float32-reader", "an output, or an operator that does not compute in float32, takes the values"};
}

// "operators 3, 8, 9, 12 and 20 more".
std::string numbers_text(std::string_view noun, std::span<const int> numbers) {
  constexpr std::size_t shown = 4;
  const std::string text = fmt::format("{}{} {}", noun, numbers.size() > 1 ? "s" : "",
                                       fmt::join(numbers.first(std::min(shown, numbers.size())), ", "));
  return numbers.size() > shown ? fmt::format("{} and {} more", text, numbers.size() - shown) : text;
}

std::string meaning_of_codes(const QuantParams& qparams) {
  return fmt::format("a value is (code {} {}) * {}", qparams.zero_point < 0 ? '+' : '-', std::abs(qparams.zero_point),
                     qparams.scale);
}

// The signature's name where there is one, as in the lines on how far the outputs moved.
std::string name_of_port(const Model& model, int subgraph, bool is_input, const std::string& tensor_name) {
  for (const Signature& signature : model.signatures) {
    if (static_cast<int>(signature.subgraph) != subgraph) continue;
    for (const Signature::Entry& port : is_input ? signature.inputs : signature.outputs) {
      if (model.subgraphs[subgraph].tensors[port.tensor].name == tensor_name) return port.name;
    }
  }
  return tensor_name;
}

void use_signature_names(PrecisionChange& change, const Model& model) {
  if (auto* integers = std::get_if<IntegerSummary>(&change.summary)) {
    for (auto& port : integers->ports) port.name = name_of_port(model, integers->subgraph, port.is_input, port.name);
  } else if (auto* floats = std::get_if<Float32Summary>(&change.summary)) {
    for (auto& port : floats->changed_ports) port.name = name_of_port(model, port.subgraph, port.is_input, port.name);
  }
}

std::string summary_lines(const IntegerSummary& summary) {
  std::string text = fmt::format("In {}: {} of {}\n", summary.precision == Precision::Int16 ? "int16" : "int8",
                                 grouped(summary.integer_operators),
                                 counted(summary.integer_operators + std::ssize(summary.float_operators), "operator"));
  if (summary.precision == Precision::Int4) {
    text += fmt::format("With 4-bit weights: {}\n", counted(summary.int4_layers, "layer"));
  }
  std::map<std::pair<FloatReason, std::string>, std::vector<int>> groups;
  for (const auto& op : summary.float_operators) groups[{op.reason, op.type}].push_back(op.index);
  for (const auto& [key, operators] : groups) {
    text += fmt::format("Left in float: {} ({}): {}\n", key.second, numbers_text("operator", operators),
                        words_for(key.first, summary.precision).text);
  }
  if (!summary.float_subgraphs.empty()) {
    text += fmt::format("Left in float: {}: only subgraph {} was calibrated\n",
                        numbers_text("subgraph", summary.float_subgraphs), summary.subgraph);
  }
  for (const auto& port : summary.ports) {
    text += fmt::format("{} '{}' is {}: {}\n", port.is_input ? "Input" : "Output", printable(port.name),
                        to_string(port.type), meaning_of_codes(port.qparams));
  }
  return text;
}

std::string summary_lines(const IntegerWeightsSummary& summary) {
  std::string text;
  if (summary.precision == Precision::Int4Weights)
    text += fmt::format("In int4: {}", counted(summary.int4_constants, "constant"));
  if (summary.block)
    text += fmt::format(", {} of them in blocks of {}", grouped(summary.block_constants), *summary.block);
  text += fmt::format("{}In int8: {}\n", text.empty() ? "" : "\n", counted(summary.int8_constants, "constant"));
  std::map<FloatWeightsReason, std::vector<std::string_view>> groups;
  for (const auto& kept : summary.float_constants) groups[kept.reason].push_back(kept.name);
  for (const auto& [reason, names] : groups) {
    text += fmt::format("Left in float: '{}'{}: {}\n", printable(names[0]),
                        names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", words_for(reason).text);
  }
  if (summary.hybrid_constants > 0) {
    text += fmt::format("Dense layers read the codes of {}, so LiteRT rounds their inputs to 8 bits\n",
                        counted(summary.hybrid_constants, "constant"));
  }
  if (!summary.is_only_for_litert()) return text;
  return text +
         "Run it in LiteRT. TFLite Micro and ONE's runtimes refuse such weights or give WRONG outputs: for them, use "
         "--quantize int8\n";
}

std::string summary_lines(const Float16Summary& summary) {
  std::string text = fmt::format("In float16: {}\n", counted(summary.float16_constants, "constant"));
  for (const auto& kept : summary.float32_constants) {
    text += fmt::format("Left in float32: '{}': {}\n", printable(kept.name), words_for(kept.reason).text);
  }
  return text;
}

std::string summary_lines(const Float32Summary& summary) {
  std::string text;
  for (const auto& port : summary.changed_ports) {
    text += fmt::format("{} '{}' is now FLOAT32, and was {}", port.is_input ? "Input" : "Output", printable(port.name),
                        to_string(port.old_type));
    if (port.old_qparams) text += ": " + meaning_of_codes(*port.old_qparams);
    text += '\n';
  }
  if (summary.restored_activations == 0) return text;
  return text + fmt::format("Fused RELU or RELU6 into {}, where the output's range did that work\n",
                            counted(summary.restored_activations, "operator"));
}

Json summary_object(const IntegerSummary& summary) {
  const auto describe = [&](const IntegerSummary::FloatOperator& op) {
    return Json::object(
        {{"index", op.index}, {"type", op.type}, {"reason", words_for(op.reason, summary.precision).id}});
  };
  const auto describe_port = [](const IntegerSummary::QuantizedPort& port) {
    return Json::object({{"role", port.is_input ? "input" : "output"},
                         {"name", port.name},
                         {"type", to_string(port.type)},
                         {"scale", static_cast<double>(port.qparams.scale)},
                         {"zero_point", port.qparams.zero_point}});
  };
  const bool is_wide = summary.precision == Precision::Int16;
  return Json::object({{"type", to_string(summary.precision)},
                       {"subgraph", summary.subgraph},
                       {"int8_operators", is_wide ? 0 : summary.integer_operators},
                       {"int16_operators", is_wide ? summary.integer_operators : 0},
                       {"int4_layers", summary.int4_layers},
                       {"float_operators", Json::array(summary.float_operators, describe)},
                       {"float_subgraphs", summary.float_subgraphs},
                       {"quantized_ports", Json::array(summary.ports, describe_port)}});
}

Json summary_object(const IntegerWeightsSummary& summary) {
  const auto describe = [](const IntegerWeightsSummary::Kept& kept) {
    return Json::object({{"name", kept.name}, {"reason", words_for(kept.reason).id}});
  };
  return Json::object({{"type", to_string(summary.precision)},
                       {"int8_constants", summary.int8_constants},
                       {"int4_constants", summary.int4_constants},
                       {"block", summary.block},
                       {"block_constants", summary.block_constants},
                       {"hybrid_constants", summary.hybrid_constants},
                       {"float_constants", Json::array(summary.float_constants, describe)},
                       {"only_for_litert", summary.is_only_for_litert()}});
}

Json summary_object(const Float16Summary& summary) {
  const auto describe = [](const Float16Summary::Kept& kept) {
    return Json::object({{"subgraph", kept.subgraph},
                         {"tensor", kept.tensor},
                         {"name", kept.name},
                         {"reason", words_for(kept.reason).id}});
  };
  return Json::object({{"type", "float16"},
                       {"float16_constants", summary.float16_constants},
                       {"float32_constants", Json::array(summary.float32_constants, describe)}});
}

Json summary_object(const Float32Summary& summary) {
  const auto describe = [](const Float32Summary::ChangedPort& port) {
    return Json::object({{"subgraph", port.subgraph},
                         {"role", port.is_input ? "input" : "output"},
                         {"name", port.name},
                         {"old_type", to_string(port.old_type)},
                         {"scale", port.old_qparams ? Json(static_cast<double>(port.old_qparams->scale)) : Json()},
                         {"zero_point", port.old_qparams ? Json(port.old_qparams->zero_point) : Json()}});
  };
  return Json::object({{"type", "float32"},
                       {"changed_ports", Json::array(summary.changed_ports, describe)},
                       {"restored_activations", summary.restored_activations}});
}

std::string recovery_lines(const Recovery& recovery) {
  if (!recovery.errors) return fmt::format("Not tuned: {}\n", recovery.reason);
  return fmt::format("Tuned in {} on {}, and judged on {} others:\n  error {:.3g} plain, {:.3g} tuned; kept the {}\n",
                     counted(recovery.steps, "step"), counted(recovery.tuned_samples, "sample"),
                     grouped(recovery.held_out_samples), recovery.errors->plain, recovery.errors->tuned,
                     recovery.keeps_tuned ? "tuned model" : "plain model: " + recovery.reason);
}

Json recovery_object(const Recovery& recovery) {
  return Json::object({{"kept", recovery.keeps_tuned ? "tuned" : "plain"},
                       {"reason", recovery.keeps_tuned ? Json() : Json(recovery.reason)},
                       {"plain_error", recovery.errors ? Json(recovery.errors->plain) : Json()},
                       {"tuned_error", recovery.errors ? Json(recovery.errors->tuned) : Json()},
                       {"steps", recovery.steps},
                       {"tuned_samples", recovery.tuned_samples},
                       {"held_out_samples", recovery.held_out_samples}});
}

Json part_object(const PartError& part) {
  return Json::object({{"axis", part.axis}, {"index", part.index}, {"relative_error", part.error}});
}

}  // namespace

std::string precision_text(PrecisionChange change, const Model& converted, ModelSizes sizes) {
  use_signature_names(change, converted);
  std::string text = fmt::format("Size: {} -> {} ({})\n", size_text(sizes.before), size_text(sizes.after),
                                 percent_text(static_cast<double>(sizes.after) / static_cast<double>(sizes.before)));
  text += std::visit([](const auto& summary) { return summary_lines(summary); }, change.summary);
  if (change.recovery) text += recovery_lines(*change.recovery);
  for (const OutputChange& output : change.outputs) {
    text += fmt::format("Output '{}' on {}, with values up to {:.3g}:\n  largest difference {:.3g}, mean {:.3g}",
                        printable(output.name), counted(*change.samples, "sample"), output.largest_value,
                        output.largest_difference, output.mean_difference);
    if (output.top_class_agreement) text += ", same top class " + percent_text(*output.top_class_agreement);
    text += "\n  relative error " + percent_text(output.relative_error);
    if (const auto& part = output.worst_part) {
      text += fmt::format(", and {} in its worst part, index {} of axis {}", percent_text(part->error), part->index,
                          part->axis);
    }
    text += '\n';
  }
  return text;
}

Json precision_json(const PrecisionChange& change, ModelSizes sizes) {
  Json json = std::visit([](const auto& summary) { return summary_object(summary); }, change.summary);
  json.add("bytes_before", sizes.before);
  json.add("bytes_after", sizes.after);
  json.add("samples", change.samples);
  if (change.recovery) json.add("recovery", recovery_object(*change.recovery));
  json.add("outputs", Json::array(change.outputs, [](const OutputChange& output) {
             return Json::object({{"name", output.name},
                                  {"largest_value", output.largest_value},
                                  {"largest_difference", output.largest_difference},
                                  {"mean_difference", output.mean_difference},
                                  {"top_class_agreement", output.top_class_agreement},
                                  {"relative_error", output.relative_error},
                                  {"worst_part", output.worst_part ? part_object(*output.worst_part) : Json()}});
           }));
  return json;
}

}  // namespace circlet::app
