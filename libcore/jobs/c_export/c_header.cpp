#include "jobs/c_export/c_header.h"

#include <fmt/ranges.h>

#include "backends/c/spelling.h"
#include "edit/data_metadata.h"
#include "jobs/export/export.h"

namespace circlet {
namespace {

std::string port_macros(const std::string& macro, std::string_view side, std::span<const Port> ports) {
  const std::string stem = macro + "_" + c::in_capitals(std::string(side));
  std::string text = fmt::format("\n#define {}_COUNT {}\n", stem, ports.size());
  for (std::size_t position = 0; position < ports.size(); ++position) {
    const Port& port = ports[position];
    const Index count = element_count(port.shape);
    text += c_comment({fmt::format("{}s[{}]: '{}', {} [{}]{}", side, position,
                                   port.signature_name.empty() ? port.name : port.signature_name, to_string(port.type),
                                   fmt::join(port.shape, ", "),
                                   port.qparams ? "; a code stands for (code - ZERO_POINT) * SCALE" : "")});
    const auto define = [&](std::string_view fact, const std::string& value) {
      text += fmt::format("#define {}{}_{} {}\n", stem, position, fact, value);
    };
    define("TYPE", std::string(c::type_name(port.type)));
    define("ELEMENTS", c::literal(count));
    define("BYTES", c::literal(count * bits_per_element(port.type) / 8));
    if (!port.qparams) continue;
    define("SCALE", c::literal(port.qparams->scale));
    define("ZERO_POINT", "(" + c::literal(port.qparams->zero_point) + ")");
  }
  return text;
}

std::string scaling_text(const Scaling& scaling) {
  std::vector<std::string> maps;
  maps.reserve(scaling.size());
  for (const Rescale& map : scaling) maps.push_back(fmt::format("x * {:.9g} + {:.9g}", map.scale, map.offset));
  return fmt::format("{}{}", fmt::join(maps, "; "), maps.size() > 1 ? " (one for each channel or column)" : "");
}

std::vector<std::string> remembered_lines(const CProgram& program, const Warn& warn) {
  const StoredMetadata stored = read_stored_metadata(program.model, program.entry, ignore_warning);
  const DataRecord& record = stored.record;
  std::vector<std::string> lines;
  const auto note = [&](std::string_view fact, auto value) {
    lines.push_back(fmt::format("  {}: {}", fact, std::move(value)));
  };
  if (!stored.preprocessing.empty())
    note("Turn each pixel x of 0..255 into", scaling_text(stored_picture_scaling(program.model, warn)));
  if (!record.arrays.scaling.empty()) note("Turn each raw number x into", scaling_text(record.arrays.scaling));
  if (!lines.empty() && !program.entry.inputs.empty() && program.entry.inputs[0].qparams)
    note("The input takes that number y as its code", "round(y / SCALE) + ZERO_POINT");
  if (!record.folded.empty()) note("The model itself turns each x into", scaling_text(record.folded));
  if (!record.columns.empty()) note("Columns of the input", fmt::join(record.columns, ", "));
  if (const auto& window = record.signals.window)
    note("Window", fmt::format("{} rows, every {} rows", window->rows, window->hop));
  if (record.signals.sample_rate) note("Samples a second", *record.signals.sample_rate);
  if (record.signals.features) note("Features, which the caller computes", *record.signals.features);
  if (record.signals.skip_calls) note("First calls that only fill the state", *record.signals.skip_calls);
  if (!record.label_columns.empty()) note("Columns of the output", fmt::join(record.label_columns, ", "));
  if (record.ignore_label) note("To train, pass -1 in place of the label", *record.ignore_label);
  if (record.error_threshold) note("An anomaly has a reconstruction error above", *record.error_threshold);
  if (!lines.empty()) lines.insert(lines.begin(), "What the model remembers of its data:");
  return lines;
}

std::vector<std::string> class_lines(const CProgram& program, const Warn& warn) {
  const Subgraph& main = program.model.subgraphs[0];
  if (program.entry.subgraph != 0 || tensors_of(program.outputs) != main.outputs) return {};
  std::vector<std::string> lines = labels_for_apps(program.model, warn);
  for (std::size_t index = 0; index < lines.size(); ++index)
    lines[index] = fmt::format("  {}: {}", index, lines[index]);
  if (!lines.empty()) lines.insert(lines.begin(), "Classes:");
  return lines;
}

}  // namespace

std::string c_comment(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "/* " : "\n * ") + c::comment_text(line);
  return text.empty() ? text : text + " */\n";
}

std::string init_signature(std::string_view prefix) { return fmt::format("void {}_init(void* arena)", prefix); }

std::string predict_signature(std::string_view prefix) {
  return fmt::format("int {}_predict(void* arena, const void* const* inputs, void* const* outputs)", prefix);
}

std::string c_header_text(const CProgram& program, const std::string& prefix, std::string_view training,
                          const Warn& warn) {
  const std::string macro = c::in_capitals(prefix);
  std::string text =
      fmt::format(R"(/* A model as C99, written by circlet export. Link with -lm. Do not compile it with -ffast-math. */
#ifndef CIRCLET_EXPORTED_{0}_H
#define CIRCLET_EXPORTED_{0}_H

#include <stdint.h>

/* All the RAM that the model needs, besides 2 KiB of stack. Align it to 16 bytes. */
#define {0}_ARENA_BYTES {1}
/* The arena's first bytes, which last from call to call. Between calls, the rest is free for other uses. */
#define {0}_STATE_BYTES {2}
)",
                  macro, std::max<Index>(program.arena_bytes(), 1), program.state_bytes);
  text += port_macros(macro, "input", program.entry.inputs) + port_macros(macro, "output", program.outputs);
  for (const auto& lines : {remembered_lines(program, warn), class_lines(program, warn)}) {
    if (!lines.empty()) text += "\n" + c_comment(lines);
  }
  text += "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  text += program.entry.streams
              ? "/* Call it first, and again to start a new stream: each call goes on from the last. */\n"
              : "/* Call it first. */\n";
  text += init_signature(prefix) + ";\n\n";
  text += c_comment({"One run of the model. Each buffer is aligned for its type, and overlaps no other, nor the arena.",
                     "Returns 0, or 1 where an index is out of range or a NaN has to become a code."});
  text += predict_signature(prefix) + ";\n";
  return text.append(training).append("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

}  // namespace circlet
