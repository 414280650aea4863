#include "jobs/c_export/micro_array.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "backends/c/spelling.h"
#include "format/flatbuffer/model_file.h"
#include "format/metadata/class_means.h"
#include "format/metadata/metadata.h"
#include "validate/runtimes/check_runtime.h"

namespace circlet {
namespace {

// The method of MicroMutableOpResolver for an operator that it has. Most are its name in camel case.
std::string registration_of(const OperatorCode& code) {
  static const std::map<std::string_view, std::string_view> irregular{
      {"BATCH_MATMUL", "BatchMatMul"},
      {"CUMSUM", "CumSum"},
      {"PADV2", "PadV2"},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"},
      {"BasicClassifier", "BasicClassifier"},
      {"ethos-u", "EthosU"},
      {"TFLite_Detection_PostProcess", "DetectionPostprocess"},
      {"TFLM_DECODE", "Decode"}};
  constexpr std::string_view signal = "Signal";
  const std::string_view name = code.type == "CUSTOM" ? std::string_view(code.custom_code) : code.type;
  if (const auto found = irregular.find(name); found != irregular.end()) return fmt::format("Add{}", found->second);
  if (name.starts_with(signal)) return fmt::format("Add{}", name.substr(signal.size()));
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  std::string method = "Add";
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_lowered = at > 0 && is_capital(name[at]) && is_capital(name[at - 1]);
    if (name[at] != '_') method += is_lowered ? static_cast<char>(name[at] - 'A' + 'a') : name[at];
  }
  return method;
}

// After this, every operator's name is one of the runtime's own, and so no text of the model's.
void check_for_micro(const Model& model, const Warn& warn) {
  const std::vector<Diagnostic> faults = check_runtime(model, Runtime::TfliteMicro, Purpose::Run);
  if (const auto lack = std::ranges::find(faults, Code::RuntimeOperator, &Diagnostic::code); lack != faults.end()) {
    fail(Code::RuntimeOperator, "{}; cut the model ahead of it, or write NAME.c, which needs no runtime",
         lack->message);
  }
  if (faults.empty()) return;
  Diagnostic first = faults.front();
  first.severity = Severity::Warning;
  if (faults.size() > 1) {
    first.message = compose("{}; validating it for tflite-micro lists {} more", first.message, faults.size() - 1);
  }
  warn(first);
}

void append_text(OutputFile& file, std::string_view text) { file.append(std::as_bytes(std::span(text))); }

// The source includes nothing, so that it compiles anywhere. Returns the array's size.
Index write_array(const Model& model, const std::string& prefix, OutputFile& file) {
  constexpr Index bytes_per_line = 16;
  constexpr std::size_t most_held = 1 << 16;
  std::string text = fmt::format(
      "// A .tflite model, written by circlet. The header beside this file declares it.\n"
      "alignas(16) extern const unsigned char {}_data[] = {{",
      prefix);
  Index count = 0;
  write_model(model, Format::Tflite, [&](std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) {
      constexpr std::string_view digits = "0123456789abcdef";
      const auto value = std::to_integer<std::size_t>(byte);
      text += count++ % bytes_per_line == 0 ? "\n  0x" : " 0x";
      text += {digits[value / 16], digits[value % 16], ','};
      if (text.size() < most_held) continue;
      append_text(file, text);
      text.clear();
    }
  });
  append_text(file, text + "\n};\n");
  return count;
}

std::string micro_header_text(const MicroArray& array) {
  std::string calls;
  for (const std::string& method : array.registrations) {
    calls += fmt::format("  if (resolver.{}() != kTfLiteOk) return kTfLiteError;\n", method);
  }
  return fmt::format(
      R"(// A model for TFLite Micro, written by circlet:
//
//   static {name}_resolver resolver;
//   {name}_add_operators(resolver);
//   tflite::MicroInterpreter interpreter(tflite::GetModel({name}_data), resolver, arena, sizeof arena);
#ifndef CIRCLET_{NAME}_DATA_H
#define CIRCLET_{NAME}_DATA_H

#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"

#define {NAME}_DATA_BYTES {bytes}
#define {NAME}_OPERATORS {count}

// The .tflite file, aligned to 16 bytes.
extern const unsigned char {name}_data[{NAME}_DATA_BYTES];

using {name}_resolver = tflite::MicroMutableOpResolver<{room}>;

// Registers each of the model's operators. The resolver has none of them yet, and may have room for others.
template <unsigned int Room>
TfLiteStatus {name}_add_operators(tflite::MicroMutableOpResolver<Room>& resolver) {{
  static_assert(Room >= {NAME}_OPERATORS, "the resolver is too small for this model");
{calls}  return kTfLiteOk;
}}

#endif
)",
      fmt::arg("name", array.prefix), fmt::arg("NAME", c::in_capitals(array.prefix)), fmt::arg("bytes", array.bytes),
      fmt::arg("count", array.registrations.size()),
      fmt::arg("room", std::max<std::size_t>(array.registrations.size(), 1)),
      fmt::arg("calls", calls.empty() ? "  (void)resolver;\n" : calls));
}

}  // namespace

MicroArray write_micro_array(const Model& model, OutputFile& source, OutputFile& header, const Warn& warn) {
  check_for_micro(model, warn);
  std::set<std::string> methods;
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Operator& op : subgraph.operators) methods.insert(registration_of(model.operator_codes[op.code]));
  }
  MicroArray array{.prefix = c::identifier_from(std::filesystem::path(source.path()).stem().string()),
                   .registrations = {methods.begin(), methods.end()}};
  Model for_flash = model;
  drop_metadata(for_flash, class_means_entry);  // only training reads them, and they may outweigh the weights
  array.bytes = write_array(for_flash, array.prefix, source);
  append_text(header, micro_header_text(array));
  return array;
}

}  // namespace circlet
