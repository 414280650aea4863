#include "jobs/new_model/new_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/files/words.h"
#include "data/input_scaling.h"
#include "data/sources/source.h"
#include "data/standardizing.h"
#include "data/whole_numbers.h"
#include "edit/data_metadata.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/session/prepare.h"
#include "settings/values.h"

namespace circlet {
namespace {

void settle_reconstruction(NewModelSettings& settings) {
  bool& reconstructs = settings.run.data.signals.reconstructs;
  if (reconstructs && settings.architecture.value_or(Architecture::Autoencoder) != Architecture::Autoencoder)
    fail(Code::Usage, "@reconstruct makes an autoencoder: ask for no other architecture with it");
  if (reconstructs) settings.architecture = Architecture::Autoencoder;
  reconstructs = settings.architecture == Architecture::Autoencoder;
}

SampleForm form_of_input(const RunSettings& run) {
  constexpr double most_values = 1 << 24;
  SampleForm form = find_sample_form(run.data);
  std::vector<double> sizes(form.shape.begin(), form.shape.end());
  for (const std::string& text : run.entry.input_shapes) {
    sizes = parse_reals(text.substr(text.find('=') + 1), RealRange::Positive);
    if (sizes.size() < 2 || sizes.size() > 4 || sizes[0] != 1)
      fail(Code::Usage, "@input_shape: expected 2 to 4 sizes of which the first is 1, as in 1,64,64,3; found {}", text);
  }
  double values = 1;
  for (const double size : sizes) values *= size;
  if (values > most_values)
    fail(Code::LimitExceeded, "a new model takes at most {} values a sample, found {}", most_values, values);
  form.shape.assign(sizes.begin(), sizes.end());
  return form;
}

// Labels that are whole numbers name their classes if they are far apart, and else number them from 0.
bool are_many_or_large_numbers(const Classes& classes) {
  constexpr Index most_classes = 20, largest_label = 99;
  const auto is_number = [](const std::string& name) { return as_numeral(name).has_value(); };
  const auto is_large = [](const std::string& name) { return as_numeral(name).value_or(0) > largest_label; };
  return classes.kind == Classes::Kind::OneOf && std::ranges::all_of(classes.names, is_number) &&
         (classes.count > most_classes || std::ranges::any_of(classes.names, is_large));
}

// Labels of -1 and 1, and perhaps 0, name their classes.
std::optional<Classes> classes_of_signs(const DataRequest& request) {
  const GivenData given(request);
  const FoundTargets found = source_of(given).find_targets(given);
  if (!found.numbers || found.numbers->is_raw()) return std::nullopt;
  const Array& array = found.numbers->array;
  if (array.shape.empty() || element_count(array.shape) != array.shape[0]) return std::nullopt;
  const std::optional<NumberCounts> labels = count_whole_numbers(array, 3);
  if (!labels || labels->begin()->first != -1 || labels->rbegin()->first != 1) return std::nullopt;
  Classes classes{.count = std::ssize(*labels)};
  for (const auto& [label, count] : *labels) classes.names.push_back(std::to_string(label));
  return classes;
}

// Whole numbers that may be classes or values are values, unless the user has spoken of classes.
Classes classes_or_values(const RunSettings& run, const SampleForm& form) {
  const DataRequest& data = run.data;
  const std::optional<kernels::Loss> loss = run.losses.empty() ? run.loss : run.losses[0].kind;
  if (data.class_names || data.ignore_label || (loss && !kernels::classifies(*loss))) return find_classes(data, loss);
  if (std::optional<Classes> signs = classes_of_signs(data)) return std::move(*signs);
  if (loss) return find_classes(data, loss);
  const auto as_values = [&] { return find_classes(data, kernels::Loss::MeanSquaredError); };
  Classes found;
  try {
    found = find_classes(data);
  } catch (const Error&) {
    return as_values();  // which meets any other fault again
  }
  return form.kind == SampleForm::Kind::Table && are_many_or_large_numbers(found) ? as_values() : found;
}

Classes targets_of_new_model(const RunSettings& run, const SampleForm& form) {
  if (!run.data.may_have_targets())
    fail(Code::Usage, "@input needs @target, or @reconstruct for a model that finds anomalies");
  Classes targets = classes_or_values(run, form);
  if (targets.kind == Classes::Kind::OneOf && targets.count < 2)
    fail(Code::BadData, "the data has one class; give two or more, or @reconstruct to learn what is normal");
  targets.names = with_every_class(std::move(targets.names), targets.count);
  return targets;
}

// From a mean of 0 and a deviation of 1 to those of each value.
Scaling scaling_to_targets(const Dataset& data, Index values) {
  std::vector<double> means(values), squares(values);
  std::vector<float> row(values);
  for (Index sample = 0; sample < data.size(); ++sample) {
    data.read_target(0, sample, row);
    for (Index i = 0; i < values; ++i) {
      const double distance = row[i] - means[i];
      means[i] += distance / static_cast<double>(sample + 1);
      squares[i] += distance * (row[i] - means[i]);
    }
  }
  Scaling scaling(values);
  for (Index i = 0; i < values; ++i)
    scaling[i] = {squares[i] > 0 ? std::sqrt(squares[i] / static_cast<double>(data.size())) : 1, means[i]};
  return scaling;
}

Shape shape_of_scaling(const Shape& input, const Scaling& scaling) {
  const Index maps = std::ssize(scaling);
  if (maps > 1 && maps == element_count(input)) return {input.begin() + 1, input.end()};
  const bool has_channels_first = maps > 1 && channel_axis_of({.shape = input}, 1).stride > 1;
  return has_channels_first ? Shape{maps, 1, 1} : Shape{maps};
}

bool predicts_values(const NewModel& made) { return made.targets && made.targets->kind == Classes::Kind::Values; }

// Fills in the model and its count of parameters.
void build_network(NewModel& made, const Scaling& of_input, const Scaling& of_values, std::uint64_t seed) {
  NetworkBuilder network(made.form.shape, seed);
  network.scale_input(of_input, shape_of_scaling(made.form.shape, of_input));
  add_layers(network, made.architecture, made.size, made.form);
  if (made.targets) {
    network.dense("head", made.targets->count, LayerEnd::Output);
    switch (made.targets->kind) {
      case Classes::Kind::OneOf: network.softmax(); break;
      case Classes::Kind::Several: network.logistic(); break;
      case Classes::Kind::Values: network.scale_output(of_values); break;
    }
  }
  made.parameters = network.parameters();
  made.model = std::move(network).finish(!made.targets           ? "reconstruction"
                                         : predicts_values(made) ? "values"
                                                                 : "scores");
  if (made.targets && !made.targets->names.empty()) store_class_names(made.model, made.targets->names, ignore_warning);
}

void remember_data(Model& model, const Dataset& data, const DataRequest& request, const Scaling& of_input,
                   const Warn& warn) {
  const Entry entry = main_entry(model);
  store_training_metadata(model, entry, data, warn);
  store_label_columns(model, entry, data, request);
  if (request.ignore_label) store_ignored_label(model, entry, request.ignore_label);
  DataRecord record = stored_record(model, warn);
  record.folded = of_input;
  store_record(model, record);
}

}  // namespace

NewModel make_new_model(NewModelSettings settings, const Warn& warn) {
  RunSettings& run = settings.run;
  if (!run.data.path && run.data.inputs.empty())
    fail(Code::Usage, "a new model is made for data: pass @data, or both @input and @target");
  settle_reconstruction(settings);
  NewModel made{.form = form_of_input(run)};
  SignalSettings& signals = run.data.signals;
  if (made.form.kind == SampleForm::Kind::Clips && !signals.features) signals.features = usual_features;
  if (!signals.reconstructs) made.targets = targets_of_new_model(run, made.form);
  made.architecture = settings.architecture.value_or(usual_architecture(made.form));
  const NetworkSize usual = usual_size(made.architecture, made.form);
  made.size = {settings.width.value_or(usual.width), settings.depth.value_or(usual.depth)};

  // The data is read as it is, for a draft that has the right ports and scales nothing.
  const Preprocessing of_flags = std::exchange(run.data.preprocessing, {});
  run.data.standardizes = false;
  build_network(made, Scaling(1), Scaling(1), settings.seed);
  const Prepared draft = prepare(made.model, run, nullptr, warn);
  const Dataset& data = *draft.data;
  const Port& input = draft.entry.inputs[0];
  InputScaling::check(of_flags, input, 1);
  data.check_values();

  const Scaling of_input = as_scaling(of_flags.empty() ? standardizing_of(data, input, std::nullopt) : of_flags);
  const Index values = element_count(draft.entry.outputs[0].shape);
  build_network(made, of_input, predicts_values(made) ? scaling_to_targets(data, values) : Scaling{}, settings.seed);
  remember_data(made.model, data, run.data, of_input, warn);
  made.samples = data.size();
  return made;
}

}  // namespace circlet
