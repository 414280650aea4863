// A file for each port, each with one array.
#include <algorithm>
#include <filesystem>

#include "data/files/port_files.h"
#include "data/input_shapes.h"
#include "data/port_columns.h"
#include "data/sources/sample_forms.h"
#include "data/sources/source.h"

namespace circlet {
namespace {

bool has_no_path(const GivenData& given) { return !given.request.path; }

std::vector<Shape> arrays_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  const auto paths = assign_to_ports(given.request.inputs, inputs, "input");
  return shapes_for_arrays(inputs, [&](std::size_t input) -> std::optional<Shape> {
    if (!paths[input] || !data_may_decide(inputs, inputs[input])) return std::nullopt;
    const ArrayFile file = open_array_file(*paths[input], inputs[input], ArrayUse::Input);
    return file.is_raw() ? std::nullopt : std::optional(file.array.shape);
  });
}

// With no ports to tell the name in "NAME=PATH" by, the path is the longest ending that exists.
std::string without_port_name(const std::string& argument) {
  std::error_code unreadable;
  std::string path = argument;
  while (!std::filesystem::exists(path, unreadable) && path.find('=') != path.npos) path.erase(0, path.find('=') + 1);
  return path;
}

FoundTargets find_arrays_targets(const GivenData& given) {
  return {open_array_file(without_port_name(given.request.targets.at(0)), Port{}, ArrayUse::Target)};
}

std::vector<std::optional<std::string>> target_paths(const DataRequest& request, std::span<const Port> ports) {
  auto paths = assign_to_ports(request.targets, ports, "target");
  // Only an unnamed argument reaches its port unchanged.
  const auto is_unnamed = [&](const std::string& argument) { return std::ranges::count(paths, argument) > 0; };
  if (request.targets.size() < ports.size() && std::ranges::any_of(request.targets, is_unnamed)) {
    fail(Code::BadData,
         "expected {} @target files, found {}; give one for each output, or name them as NAME=FILE to leave the "
         "others out of the loss. The model's outputs are {}",
         ports.size(), request.targets.size(), describe_ports(ports));
  }
  return paths;
}

OpenedData open_arrays(const GivenData& given, const DataUser& user) {
  const std::span<const Port> inputs = user.inputs, outputs = user.outputs;
  OpenedData opened(user);
  const auto targets = target_paths(given.request, outputs);
  const auto paths = assign_to_ports(given.request.inputs, inputs, "input");
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!paths[i]) {
      fail(Code::BadData, "no @input for {}; the model's inputs are {}", describe_port(inputs[i]),
           describe_ports(inputs));
    }
    require_numbers(*paths[i], inputs[i]);
    const WantedColumns columns = wanted_columns(given.request.columns, user.context.stored.record.columns);
    const ArrayFile file = open_array_file(*paths[i], inputs[i], ArrayUse::Input, i == 0 ? columns : WantedColumns{});
    if (i == 0) {
      opened.column_names = file.column_names;
      opened.is_table = file.form == ArrayForm::Table;
    }
    opened.inputs.push_back({input_array(file, inputs[i], user.batch)});
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (targets[i]) opened.targets[i] = open_array_file(*targets[i], outputs[i], ArrayUse::Target);
  }
  return opened;
}

SampleForm array_files_form(const GivenData& given) {
  const DataRequest& request = given.request;
  if (request.inputs.size() != 1 || request.targets.size() > 1)
    fail(Code::Usage, "a new model has one input and one output: give one @input and one @target");
  const ArrayFile file = open_array_file(without_port_name(request.inputs[0]), Port{}, ArrayUse::Input,
                                         wanted_columns(request.columns, {}));
  if (file.is_raw())
    fail(Code::BadData, "{}: raw bytes do not tell their shape; save the array as .npy", file.array.name);
  return form_of_array(file.array);
}

}  // namespace

DataSource array_files_source() {
  return {.recognizes = has_no_path,
          .input_shapes = arrays_input_shapes,
          .find_targets = find_arrays_targets,
          .open = open_arrays,
          .sample_form = array_files_form};
}

}  // namespace circlet
