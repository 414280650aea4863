#include "invocation.h"

#include <algorithm>
#include <filesystem>

#include "cli/config_file.h"
#include "commands/commands.h"
#include "format/flatbuffer/model_file.h"
#include "jobs/session/batch_poll.h"
#include "jobs/session/load_model.h"
#include "select/entry.h"
#include "term/signals.h"
#include "term/text.h"

namespace circlet::c_api {
namespace {

std::string dashed(std::string key) {
  std::ranges::replace(key, '_', '-');
  return key;
}

const app::Command* command_named(const std::string& name) {
  const app::Command* command = app::split_command(app::all_commands(), {dashed(name)}).command;
  if (command == nullptr) app::reject_missing_command(app::all_commands(), {name});
  return command;
}

std::string output_name(std::size_t position) { return fmt::format("<output {}>.npy", position); }

}  // namespace

Invocation::Invocation(const std::string& command, const HeldModel* model) : command_(command_named(command)) {
  if (model == nullptr) return;
  models_.push_back(model->name);
  files_.mapped[model->name] = model->file;
  extension_ = model->extension;
}

const app::Flag* Invocation::flag(const std::string& key) const { return app::flag_for_key({command_, 1}, key); }

const app::Flag* Invocation::switch_undone_by(const std::string& key) const {
  const std::string name = dashed(key);
  const app::Flag* opposite = flag(name.starts_with("no-") ? name.substr(3) : "no-" + name);
  return opposite != nullptr && opposite->is_switch() ? opposite : nullptr;
}

bool Invocation::sets(std::string_view name) const {
  return std::ranges::any_of(flags_, [&](const app::Assignment& given) { return given.flag->name == name; });
}

void Invocation::set(const std::string& key, const std::string& value) {
  if (key.empty() || value.empty()) fail(Code::Usage, "expected a key and a value, found '{}' and '{}'", key, value);
  if (key == "model") {
    if (value.ends_with(".circle") || is_bundle_path(value))
      extension_ = std::filesystem::path(value).extension().string();
    return models_.push_back(value);
  }
  const app::Flag* named = flag(key);
  if (named != nullptr && !named->is_switch()) return flags_.push_back({named, named->canonical(value)});
  const app::Flag* switched = named != nullptr ? named : switch_undone_by(key);
  if (switched == nullptr) app::reject_flag(app::all_commands(), *command_, "--" + dashed(key));
  if (value != "true" && value != "false") fail(Code::Usage, "{} expects true or false, found '{}'", key, value);
  const bool is_on = (value == "true") == (switched == named);
  flags_.push_back({.flag = switched, .value = is_on ? "true" : "false", .turns_off = !is_on});
}

void Invocation::set_list(const std::string& key, const std::vector<std::string>& values) {
  const app::Flag* named = flag(key);
  if (named != nullptr && named->takes_list()) {
    for (const std::string& value : values) {
      if (value.find(',') != std::string::npos) fail(Code::Usage, "{} takes no item with a comma: '{}'", key, value);
    }
    return set(key, app::join(values, ","));
  }
  if (named != nullptr && !named->repeats()) fail(Code::Usage, "{} takes one value, found a list", key);
  for (const std::string& value : values) set(key, value);
}

void Invocation::set_array(const std::string& key, const circlet_array& array) {
  std::string name = fmt::format("<{}>", key);
  for (int number = 2; files_.sources.contains(name); ++number) name = fmt::format("<{} {}>", key, number);
  files_.sources.emplace(name, as_npy_file(array));
  set(key, array.name == nullptr ? name : fmt::format("{}={}", array.name, name));
}

void Invocation::set_model(const std::string& key, const HeldModel& model) {
  // Two models may have come from one path at different times.
  const std::string name = files_.mapped.contains(model.name) ? fmt::format("{} ({})", model.name, key) : model.name;
  files_.mapped[name] = model.file;
  set(key, name);
}

void Invocation::keep_output() {
  if (flag("o") == nullptr) fail(Code::Usage, "{} has no output but its report", command_->name);
  keeps_output_ = true;
}

void Invocation::parse() { request_ = app::make_request(app::all_commands(), *command_, flags_, models_); }

// Training stops by itself, between steps, where it can save its checkpoint. An exit status tells nothing that the
// report does not.
void Invocation::run_command() {
  parse();
  if (command_->name != "train") poll_between_batches(app::throw_if_interrupted);
  command_->run(request_);
}

HeldModel Invocation::run_for_model() {
  const std::string name = "<output>" + extension_;
  files_.add_output(name);
  set("o", name);
  run_command();
  return hold_model(files_.take_output(name));
}

HeldModel Invocation::written(const Model& model) {
  const std::string name = "<model so far>" + extension_;
  files_.add_output(name);
  OutputFile file(name);
  write_model(model, format_of_path(name), file);
  file.commit();
  return hold_model(files_.take_output(name));
}

// The settings say how many outputs there are. The rules between flags then have to see those too.
std::vector<KeptArray> Invocation::run_for_arrays() {
  parse();
  const Entry entry = choose_entry(load_model(request_.models[0]), request_.settings.run.entry);
  for (std::size_t position = 0; position < entry.outputs.size(); ++position) {
    files_.add_output(output_name(position));
    set("o", output_name(position));
  }
  run_command();
  std::vector<KeptArray> arrays;
  arrays.reserve(entry.outputs.size());
  for (const Port& port : entry.outputs) {
    const Bytes file = files_.take_output(output_name(arrays.size()));
    arrays.emplace_back(port.signature_name.empty() ? port.name : port.signature_name, file);
  }
  return arrays;
}

Invocation::Kept Invocation::run() {
  MemoryFiles::use(&files_);
  if (!sets("--format")) set("json", "true");
  Kept kept;
  if (!keeps_output_) {
    run_command();
  } else if (sets("-o")) {
    fail(Code::Usage, "the output stays in memory here, so leave the key o out");
  } else if (command_->name == "predict") {
    kept.arrays = run_for_arrays();
  } else {
    kept.model = run_for_model();
  }
  return kept;
}

}  // namespace circlet::c_api
