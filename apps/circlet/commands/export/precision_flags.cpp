#include "commands/export/precision_flags.h"

#include "cli/choices.h"
#include "commands/export/export_flags.h"
#include "settings/values.h"

namespace circlet::app {
namespace {

void choose_precision(Request& request, Precision precision) {
  request.converts = true;
  request.conversion.precision = precision;
}

Flag quantize_flag() {
  Choices<Precision> forms;
  for (const Precision form : {Precision::Int8, Precision::Int16, Precision::Int4, Precision::Int8Weights,
                               Precision::Int4Weights, Precision::Float16}) {
    forms.emplace_back(to_string(form), form);
  }
  return choice_flag({.name = "--quantize",
                      .value_name = "TYPE",
                      .help = "Compute in integers, with ranges from the data below: int16 has 16-bit activations, and "
                              "int4 has 4-bit weights. The other types only store the weights so, and need no data."},
                     forms, choose_precision);
}

Flag io_flag() {
  return choice_flag({.name = "--io",
                      .value_name = "TYPE",
                      .help = "The type of the quantized model's inputs and outputs.",
                      .default_value = "float32"},
                     Choices<TensorType>{{"float32", TensorType::Float32},
                                         {"int8", TensorType::Int8},
                                         {"uint8", TensorType::UInt8},
                                         {"int16", TensorType::Int16}},
                     [](Request& r, TensorType type) { r.conversion.io = type; });
}

void check_precision_flags(const Request& request) {
  if (request.given("--quantize") && request.given("--dequantize")) {
    fail(Code::Usage, "give either --quantize or --dequantize, not both");
  }
  const Conversion& conversion = request.conversion;
  const bool calibrates = request.converts && has_integer_activations(conversion.precision);
  const bool rounds_only_weights = request.converts && has_only_integer_weights(conversion.precision);
  if (request.given("--int8-tolerance") && !calibrates && !request.config_path) {
    fail(Code::Usage, "--int8-tolerance is for --quantize int8, int16 or int4");
  }
  if (conversion.io == TensorType::Int16 && (!calibrates || conversion.precision != Precision::Int16)) {
    fail(Code::Usage, "--io int16 is for --quantize int16");
  }
  if (bits_per_element(conversion.io) == 8 && (!calibrates || conversion.precision == Precision::Int16)) {
    fail(Code::Usage, "--io int8 and --io uint8 are for --quantize int8 or int4, whose activations have 8 bits");
  }
  if (conversion.block && (!rounds_only_weights || conversion.precision != Precision::Int4Weights)) {
    fail(Code::Usage, "--block is for --quantize int4-weights: LiteRT runs blocks in no other form");
  }
  if (conversion.block && *conversion.block % 2 != 0) {
    fail(Code::Usage, "--block expects an even number, since a byte holds two codes; found {}", *conversion.block);
  }
  if (!calibrates && !rounds_only_weights) {
    const char* const forms = "--quantize int8, int16, int4, int8-weights or int4-weights";
    if (!conversion.keep_float.empty()) fail(Code::Usage, "--keep-float is for {}", forms);
    if (conversion.recovers) fail(Code::Usage, "--recover is for {}", forms);
  }
  if (conversion.recovers && request.settings.run.data.empty()) {
    fail(Code::Usage, "--recover needs samples to tune on: pass --data or --input");
  }
  // A config file may hold the data of a training run, which a plain export has no use for.
  if (request.converts || request.config_path) return;
  for (const char* flag : {"--data", "--input", "--input-shape", "--rescale", "--mean", "--std"}) {
    if (flag == std::string_view("--input-shape") && writes_c(request)) continue;
    if (request.given(flag)) fail(Code::Usage, "export reads {} only for --quantize or --dequantize", flag);
  }
}

}  // namespace

FlagGroup precision_flags() {
  return {
      "Precision",
      {quantize_flag(),
       io_flag(),
       {"--block", "N", "With int4-weights, give each N weights of a large dense layer's rows a scale of their own.",
        [](Request& r, const std::string& text) { r.conversion.block = parse_count(text); }},
       repeatable({"--keep-float", "SELECTOR",
                   "Leave these operators in float: 3, 3-7, CONV_2D, or a glob on the name of a constant or of a "
                   "result. Numbers are those of MODEL.",
                   [](Request& r, const std::string& text) { r.conversion.keep_float.push_back(text); }}),
       {"--recover", "",
        "Tune the quantized model on the data below, toward the float model's outputs. It needs no labels, and "
        "never gives a worse model.",
        [](Request& r, const std::string&) { r.conversion.recovers = true; }},
       {.name = "--int8-tolerance",
        .value_name = "SHARE",
        .help = "An operator stays float if integers there move any part of an output by more than this share. A "
                "large one, such as 1e9, quantizes every operator that can be.",
        .set = [](Request& r,
                  const std::string& text) { r.conversion.tolerance = parse_real(text, RealRange::Positive); },
        .default_value = fmt::format("{}", default_int8_tolerance)},
       {"--dequantize", "", "Turn a quantized or float16 model into float32, its inputs and outputs too.",
        [](Request& r, const std::string&) { choose_precision(r, Precision::Float32); }}},
      check_precision_flags};
}

}  // namespace circlet::app
