#include "data/sources.h"

#include <algorithm>

#include "data/class_numbers.h"
#include "data/files/csv_table.h"
#include "data/files/data_path.h"
#include "data/files/npz_file.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "data/images/image_decoding.h"
#include "data/images/image_folder.h"
#include "data/images/split_folder.h"
#include "data/input_scaling.h"
#include "data/port_columns.h"
#include "data/preprocessing_choice.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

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

struct SourceOpener {
  const DataRequest& request;
  std::span<const Port> inputs, outputs;
  const DataContext& context;
  Index batch = fixed_batch(inputs, outputs);
  bool reads_targets = context.reads_targets && !outputs.empty();
  Sources sources{.targets = std::vector<std::optional<ArrayFile>>(outputs.size()),
                  .class_names = context.remembered.class_names};

  void open_port_files() {
    const auto targets = target_paths(request, outputs);
    const auto paths = assign_to_ports(request.inputs, inputs, "input");
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!paths[i]) {
        fail(Code::BadData, "no @input for {}; the model's inputs are {}", describe_port(inputs[i]),
             describe_ports(inputs));
      }
      require_numbers(*paths[i], inputs[i]);
      const std::span<const std::string> columns = context.remembered.record.columns;
      const ArrayFile file =
          open_array_file(*paths[i], inputs[i], ArrayUse::Input, i == 0 ? columns : columns.first(0));
      if (i == 0) sources.column_names = file.column_names;
      sources.inputs.push_back(input_array(file, inputs[i], batch));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (targets[i]) sources.targets[i] = open_array_file(*targets[i], outputs[i], ArrayUse::Target);
    }
  }

  void open_npz(const std::string& path) {
    const NpzFile file(path);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      require_numbers(path, inputs[i]);
      sources.inputs.push_back(file.input(inputs[i], i == 0));
    }
    for (std::size_t i = 0; reads_targets && i < outputs.size(); ++i) {
      if (const auto array = file.target(outputs[i], i == 0)) sources.targets[i] = {*array};
    }
  }

  void open_csv(const std::string& path, const std::shared_ptr<const ByteSource>& bytes) {
    const Port& input = only_input(path);
    const CsvTable table(path, bytes, request.label, context.remembered.record.columns);
    sources.column_names = table.value_names();
    if (reads_targets) table.require_label();
    const Index elements = element_count(sample_shape(input.shape, batch));
    if (table.value_columns() != elements && table.value_columns() != element_count(input.shape)) {
      fail(Code::BadData, "{}: expected {} columns for input {}{}, found {}{}{}", path, elements, describe_port(input),
           request.label ? " besides the label" : "", table.value_columns(),
           table.header().empty() ? "" : "; the header has " + list_some(table.header()),
           request.label ? "" : compose("; @label leaves a column out"));
    }
    sources.inputs = {input_array({table.read_values(input.takes_reals()), ArrayForm::Table}, input, batch)};
    if (!reads_targets) return;
    // Numerals are matched to names as they are in arrays.
    std::vector<std::string> names = context.remembered.class_names;
    std::erase_if(names, [](const std::string& name) { return as_numeral(name).has_value(); });
    const auto [labels, words] = table.read_labels(names, context.warn);
    if (words.empty()) {
      sources.targets[0] = {labels};
    } else {
      set_labels(labels, number_classes(path, words, outputs[0], context));
    }
  }

  // Decoding takes long, so all that can be refused without it comes first.
  void open_images(const std::string& path, bool is_folder) {
    const Port& input = only_input(path);
    const Shape sample = sample_shape(input.shape, batch);
    const auto layout = image_layout(sample);
    if (!layout) {
      fail(Code::BadData, "{}: images need an input of [1,H,W,C] or [1,C,H,W] with up to 4 channels; the model has {}",
           path, describe_port(input));
    }
    InputScaling::check(request.preprocessing, input, batch);
    sources.preprocessing = picture_preprocessing(request.preprocessing, context.remembered, input);
    if (input.takes_reals()) InputScaling::check(sources.preprocessing, input, batch);
    if (reads_targets) {
      if (!is_folder)
        fail(Code::BadData, "{}: one image has no label; give a folder with a subfolder for each class", path);
      const std::string folder = folder_of_classes(path, context.purpose, context.warn);
      const std::vector<std::string> classes = class_folders(folder);
      const auto [paths, labels] = list_images_by_class(folder, classes, context.warn);
      set_labels(labels, number_classes(folder, classes, outputs[0], context));
      sources.images = paths;
    } else {
      sources.images = list_images(path, context.warn);
    }
    // 8 bits hold no more detail, unless flags spread a part of the range over them.
    const bool keeps_detail =
        input.takes_reals() && (bits_per_element(input.type) > 8 || !request.preprocessing.empty());
    Array& pixels = sources.inputs.emplace_back(decode_images(*sources.images, *layout, keeps_detail, context));
    pixels.name = path;
    pixels.shape = joined_shape(sample, sources.images->size());
  }

  const Port& only_input(const std::string& path) const {
    if (inputs.size() != 1) {
      fail(Code::BadData, "{}: @data feeds one input, and the model has {}; give an @input for each", path,
           describe_ports(inputs));
    }
    require_numbers(path, inputs[0]);
    return inputs[0];
  }

  void set_labels(const Array& labels, const ClassNumbers& classes) {
    const Shape sample = sample_shape(outputs[0].shape, batch);
    if (!sample.empty() && element_count(sample) != sample.back()) {
      fail(Code::BadData, "{}: a label for each sample needs an output of [1,CLASSES]; the model has {}", labels.name,
           describe_port(outputs[0]));
    }
    sources.targets[0] = {renumbered(labels, [&](Index found) { return classes.of_found[found]; })};
    sources.has_named_labels = true;
    sources.class_names = classes.names;
  }
};

}  // namespace

Sources open_sources(const DataRequest& request, std::span<const Port> inputs, std::span<const Port> outputs,
                     const DataContext& context) {
  SourceOpener opener{request, inputs, outputs, context};
  if (!request.path) {
    opener.open_port_files();
    return std::move(opener.sources);
  }
  switch (const DataPath data = open_data_path(*request.path); data.kind) {
    case DataPath::Kind::Folder: opener.open_images(*request.path, true); break;
    case DataPath::Kind::Image: opener.open_images(*request.path, false); break;
    case DataPath::Kind::Npz: opener.open_npz(*request.path); break;
    case DataPath::Kind::Csv: opener.open_csv(*request.path, data.bytes); break;
  }
  return std::move(opener.sources);
}

}  // namespace circlet
