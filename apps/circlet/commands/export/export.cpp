#include "jobs/export/export.h"

#include <filesystem>

#include "commands/commands.h"
#include "commands/export/c_output.h"
#include "commands/export/export_flags.h"
#include "commands/export/precision_report.h"
#include "commands/inspect/model_report.h"
#include "data/files/content_error.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/nnpackage.h"
#include "format/metadata/stored_metadata.h"
#include "io/file_watch.h"
#include "jobs/c_export/micro_array.h"
#include "jobs/export/weights_archive.h"
#include "render/diagnostics.h"
#include "render/json.h"
#include "term/log.h"
#include "term/progress.h"
#include "term/signals.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

// What -o got.
struct Written {
  std::string format;
  std::optional<Index> arrays, classes;
  std::optional<CFiles> c;
  std::optional<MicroArray> micro;
};

Index write_class_names(const Model& model, OutputFile& file, const Warn& warn) {
  const std::vector<std::string> names = labels_for_apps(model, warn);
  if (names.empty()) {
    throw ContentError(
        Error(Code::NothingToExport, compose("expected class names to write to '{}', found none", file.path())),
        compose("Look for a labels file that came with the model. Training stores the names of class folders, of "
                "labelled boxes, of a table's words, or of @class_names."));
  }
  file.append(labels_file(names).span());
  return std::ssize(names);
}

Written write_export(const Model& model, OutputFile& file, const Warn& warn) {
  const ExportKind kind = export_kind_of(file.path());
  if (kind == ExportKind::Weights) return {.format = "npz", .arrays = write_weights_archive(model, file, warn)};
  if (kind == ExportKind::ClassNames) return {.format = "labels", .classes = write_class_names(model, file, warn)};
  const Format format = format_of_path(file.path());
  require_writable_at(model, file.path(), warn);
  write_model(model, format, file);
  return {is_bundle_path(file.path()) ? format_name(model) : format_name(format)};
}

CFiles exported_c(const Model& model, const Request& request, const Warn& warn) {
  CRequest wanted = c_request_of(model, request, request.with_training);
  wanted.settings.run.adapter.reset();                            // it has been merged
  if (!wanted.trains) wanted.settings.run.entry.outputs.clear();  // the model has been cut
  return export_c(model, wanted, request.outputs[0], warn);
}

// Where -o is no model, the size that one would have.
ModelSizes sizes_of(const Model& model, const std::string& path) {
  ModelSizes sizes{static_cast<Index>(model.file_bytes)};
  write_model(model, export_kind_of(path) == ExportKind::Model ? format_of_path(path) : model.format,
              [&](std::span<const std::byte> bytes) { sizes.after += std::ssize(bytes); });
  return sizes;
}

std::string export_text(const Request& request, const Exported& exported, const Written& written, ModelSizes sizes) {
  const std::string content = written.arrays ? counted(*written.arrays, "array")
                              : written.classes
                                  ? counted(*written.classes, "class name")
                                  : written.format + (request.circle_plus ? " with training settings" : "");
  std::string text = fmt::format("Wrote {} ({}, from {}", styled(printable(request.outputs[0]), Style::Bold), content,
                                 format_name(exported.model));
  if (const auto& checkpoint = request.settings.checkpoint.path)
    text += " and the checkpoint " + printable(*checkpoint);
  if (const auto& adapter = request.settings.run.adapter) text += " and the adapters in " + printable(*adapter);
  text += ")\n";
  if (written.c || written.micro)
    text += "Wrote " + styled(printable(c_header_path(request.outputs[0])), Style::Bold) + "\n";
  if (exported.precision) text += precision_text(*exported.precision, exported.model, sizes);
  if (written.c) text += c_files_text(*written.c);
  if (written.micro) text += micro_array_text(*written.micro);
  if (exported.offline_plan_bytes) {
    text += fmt::format(
        "Its offline plan places {} of tensors. TFLite Micro's arena also holds variables, kernels' "
        "scratch and its own bookkeeping.\n",
        size_text(*exported.offline_plan_bytes));
  }
  return text;
}

std::string export_json(const Request& request, const Exported& exported, const Written& written, ModelSizes sizes) {
  const Json precision = exported.precision ? precision_json(*exported.precision, sizes) : Json();
  return document(
      {{"output", request.outputs[0]},
       {"format", written.format},
       {"source_format", format_name(exported.model)},
       {"checkpoint", request.settings.checkpoint.path},
       {"adapter", request.settings.run.adapter},
       {"arrays", written.arrays},
       {"classes", written.classes},
       {"precision", precision},
       {"c", written.c ? c_files_json(*written.c, c_header_path(request.outputs[0])) : Json()},
       {"tflite_micro", written.micro ? micro_array_json(*written.micro, c_header_path(request.outputs[0])) : Json()},
       {"offline_plan_bytes", exported.offline_plan_bytes}});
}

int run_export(const Request& request) {
  const Warn warn = warnings_about(request.models[0]);
  ExportSettings settings{.checkpoint = request.settings.checkpoint.path,
                          .run = request.settings.run,
                          .offline_plan = request.offline_plan};
  settings.run.memory_budget.reset();  // it is the device's
  // A device's state goes back into the whole model, so --output only says where training ends.
  if (request.with_training) settings.run.entry.outputs.clear();
  if (request.converts) {
    settings.conversion = request.conversion;
    settings.conversion->progress = stage_display();
  }
  if (request.circle_plus) {
    settings.circle_plus = request.settings;
    settings.circle_plus->run.entry = {};  // they are for the model after its cut
  }
  FileWatch source(model_file_at(request.models[0]));
  Model model = load_model(request.models[0]);
  const std::string& path = request.outputs[0];
  if (is_bundle_path(path)) require_writable_at(model, path, warn);  // ahead of any long run
  if (std::error_code later; request.converts && !std::filesystem::is_fifo(path, later)) {
    const OutputFile trial(path);  // finds an unwritable path ahead of a long run
  }
  const Exported exported = export_model(std::move(model), settings, warn);
  show_status("");
  const ModelSizes sizes = exported.precision ? sizes_of(exported.model, path) : ModelSizes{};
  Written written{.format = "c"};
  if (writes_c(request)) written.c = exported_c(exported.model, request, warn);

  const DeferredInterrupts deferred;  // outlives the files, so that a signal lets them clean up
  OutputFile file(path);
  std::optional<OutputFile> header;
  std::vector<OutputFile*> files{&file};
  if (written.c) {
    file.append(std::as_bytes(std::span(written.c->source)));
    files.push_back(&header.emplace(c_header_path(path)));
    header->append(std::as_bytes(std::span(written.c->header)));
  } else if (export_kind_of(path) == ExportKind::MicroArray) {
    files.push_back(&header.emplace(c_header_path(path)));
    written = {.format = "tflite-micro", .micro = write_micro_array(exported.model, file, *header, warn)};
  } else {
    written = write_export(exported.model, file, warn);
  }
  file.sync();
  source.require_unchanged();
  throw_if_interrupted();
  const std::string report = request.format == ReportFormat::Json ? export_json(request, exported, written, sizes)
                                                                  : export_text(request, exported, written, sizes);
  OutputFile::commit_together(files, [&] { print(report); });
  return 0;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "convert or quantize a model, apply a checkpoint, or write its weights",
      .description =
          "Writes a model as circle or tflite and loses nothing: options, signatures, metadata and an "
          "appended zip are kept. Whatever the new format cannot hold is an error that names it. It "
          "also converts models that circlet cannot run. With --quantize or --dequantize it reports the size "
          "before and after and, given data, how far the outputs moved.",
      .groups = export_flags(),
      .examples = {{"Convert a tflite model to circle", "circlet export model.tflite -o model.circle"},
                   {"Take the weights from a checkpoint of circlet, onert or onert-micro",
                    "circlet export model.tflite --checkpoint run.ckpt -o tuned.tflite"},
                   {"Quantize to int8, with ranges from a folder of images",
                    "circlet export model.tflite --quantize int8 --data photos -o int8.tflite"},
                   {"Get a float model back", "circlet export int8.tflite --dequantize -o float.tflite"},
                   {"Store training settings for ONE's runtimes",
                    "circlet export model.tflite --circle-plus --lr 0.01 --train-last 1 -o plus.circle"},
                   {"Write C for a microcontroller", "circlet export model.tflite -o model.c"},
                   {"Let it learn there, in 200 KiB",
                    "circlet export model.tflite --with-training --optimizer sgd --train-last 1 --memory-budget 200KiB "
                    "-o model.c"},
                   {"Write an array and a resolver for TFLite Micro", "circlet export model.tflite -o net.cc"},
                   {"Give the weights to NumPy", "circlet export model.tflite -o weights.npz"},
                   {"Plan the arena for TFLite Micro", "circlet export model.tflite --offline-plan -o planned.tflite"},
                   {"Keep a classifier's embedding, tensor 12, and drop its head",
                    "circlet export model.tflite --output 12 -o embed.tflite"}},
      .run = run_export};
}

}  // namespace circlet::app
