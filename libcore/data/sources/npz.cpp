// NumPy's zip of arrays, which are matched to ports by name.
#include "data/files/npz_file.h"
#include "data/input_shapes.h"
#include "data/port_columns.h"
#include "data/sources/sample_forms.h"
#include "data/sources/source.h"

namespace circlet {
namespace {

bool is_zip(const GivenData& given) { return given.detected.format == FileFormat::Zip; }

std::vector<Shape> npz_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  const NpzFile file(given.path());
  return shapes_for_arrays(inputs, [&](std::size_t input) { return file.input(inputs[input], input == 0).shape; });
}

FoundTargets find_npz_targets(const GivenData& given) { return {ArrayFile{*NpzFile(given.path()).target({}, true)}}; }

OpenedData open_npz(const GivenData& given, const DataUser& user) {
  const NpzFile file(given.path());
  OpenedData opened(user);
  for (std::size_t i = 0; i < user.inputs.size(); ++i) {
    require_numbers(given.path(), user.inputs[i]);
    opened.inputs.push_back({file.input(user.inputs[i], i == 0)});
  }
  for (std::size_t i = 0; user.reads_targets() && i < user.outputs.size(); ++i) {
    if (const auto array = file.target(user.outputs[i], i == 0)) opened.targets[i] = {*array};
  }
  return opened;
}

SampleForm npz_form(const GivenData& given) { return form_of_array(NpzFile(given.path()).input({}, true)); }

}  // namespace

DataSource npz_source() {
  return {.described = "an .npz file",
          .recognizes = is_zip,
          .input_shapes = npz_input_shapes,
          .find_targets = find_npz_targets,
          .open = open_npz,
          .sample_form = npz_form,
          .reopens_file = true};
}

}  // namespace circlet
