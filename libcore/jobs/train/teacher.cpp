#include "jobs/train/teacher.h"

#include <filesystem>
#include <utility>

#include "compile/distillation_loss.h"
#include "compile/runnable.h"
#include "compile/scored_outputs.h"
#include "compile/streaming.h"
#include "data/files/npz_file.h"
#include "data/files/odd_data.h"
#include "data/files/port_files.h"
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/files/words.h"
#include "data/sources/source.h"
#include "edit/data_metadata.h"
#include "format/checkpoint.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/budget_errors.h"
#include "jobs/session/load_model.h"
#include "jobs/train/second_reading.h"

namespace circlet {
namespace {

bool takes_files_its_own_way(const Dataset& data) { return data.image_preprocessing() || data.holds_clips(); }

// What makes real numbers of an array, for a teacher that knows nothing of it. A student's own habits are not that.
std::optional<Preprocessing> shared_preprocessing(const Dataset& of_student, const DataRequest& given) {
  using enum InputReading::Origin;
  if (!given.preprocessing.empty()) return given.preprocessing;
  const std::optional<InputReading>& reading = of_student.reading();
  if (given.standardizes || !reading || (reading->origin != AsCodes && reading->origin != StoredForPictures)) return {};
  return reading->preprocessing;
}

void require_rereadable(const DataRequest& request) {
  std::vector<std::string> paths = request.inputs;
  if (request.path) paths.push_back(*request.path);
  for (const std::string& path : paths) {
    if (std::error_code missing; std::filesystem::is_other(path, missing))
      fail(Code::BadData, "{}: with @teacher the data is read twice, which a pipe does not allow; give a file", path);
  }
}

}  // namespace

std::unique_ptr<const Teacher> Teacher::of(const TrainSettings& settings) {
  if (!settings.distillation.teacher) return nullptr;
  if (settings.add_classes)
    fail(Code::Usage, "a student has its teacher's classes, so @add_classes does not go with @teacher; use @new_head");
  return std::make_unique<const Teacher>(*settings.distillation.teacher);
}

Teacher::Teacher(std::string path) : path_(std::move(path)) {
  named_in_errors([&] {
    model_ = load_model(path_);
    const Entry whole = choose_entry(model_, {});
    require_runnable(model_, whole);
    if (find_streaming_operator(model_, whole))
      fail(Code::Usage, "it keeps state between calls, so it has no one answer for a sample; give another model");
    entry_ = ahead_of_decisions(model_, ahead_of_post_processing(model_, whole).value_or(whole));
    if (entry_.outputs.empty()) fail(Code::BadData, "expected an output to learn, found none");
    stored_ = read_stored_metadata(model_, entry_, ignore_warning);
    stored_.record.signals.reconstructs = false;
  });
}

void Teacher::named_in_errors(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() == Code::Interrupted) throw;
    Message text = compose("the teacher '{}': {}", path_, error.message());
    if (error.code() == Code::OverBudget) throw TeacherOverBudget(std::move(text));
    throw Error(error.code(), std::move(text));
  }
}

std::uint32_t Teacher::checksum() const { return CheckpointSource(model_).checksum(); }

Classes Teacher::classes() const {
  Prepared prepared = prepared_for({}, nullptr, {});
  const Value output = prepared.output(0);
  Classes classes{output.rank() == 0 ? 1 : output.shape().back(), class_names(), Classes::Kind::Values};
  if (const auto kind = score_kind_of(output)) {
    classes.kind = *kind == ScoreKind::OneOf ? Classes::Kind::OneOf : Classes::Kind::Several;
  } else if (!class_names().empty()) {
    classes.kind = Classes::Kind::OneOf;
  }
  return classes;
}

Model Teacher::naming_classes_of(Model student, const EntryRequest& request, const Warn& warn) const {
  if (class_names().empty() || !request.outputs.empty()) return student;
  const Entry entry = choose_entry(student, request);
  if (entry.subgraph != 0) return student;
  const std::vector<std::string> own = read_stored_metadata(student, entry, ignore_warning).class_names;
  if (own == class_names()) return student;
  if (!own.empty()) {
    warn_of_odd_data(warn, "the model's classes were {}, and will be the teacher's: {}", list_some(own),
                     list_some(class_names()));
  }
  store_class_names(student, class_names(), warn);
  return student;
}

DataRequest Teacher::own_request(const Workload& student, const Dataset& data, const DataRequest& given) const {
  DataRequest request{.path = given.path, .label = given.label, .images = given.images};
  // The names in NAME=FILE are the student's.
  for (const auto& path : assign_to_ports(given.inputs, student.entry.inputs, "input")) {
    if (path) request.inputs.push_back(*path);
  }
  if (stored_.record.columns.empty()) request.columns = given.columns;
  if (data.holds_logs()) request.signals.window = data.signals().window;
  const bool has_same_input = !entry_.inputs.empty() && entry_.inputs[0].shape == student.entry.inputs[0].shape;
  if (data.holds_clips() && has_same_input && !stored_.record.signals.sample_rate) request.signals = data.signals();
  request.signals.reconstructs = false;
  return request;
}

Prepared Teacher::prepared_for(const Workload& student, const Dataset* data, const RunSettings& settings) const {
  RunSettings own{.threads = settings.threads,
                  .memory_budget = settings.memory_budget,
                  .decode_progress = for_second_reading(settings.decode_progress),
                  .cluster = settings.cluster};
  std::optional<Prepared> result;
  named_in_errors([&] {
    if (data != nullptr) own.data = own_request(student, *data, settings.data);
    Prepared prepared =
        prepare(Workload{.model = model_, .entry = with_input_shapes(entry_, with_remembered(own.data, stored_))});
    if (data != nullptr) {
      prepared.data = open_data(prepared, own, stored_, {DataPurpose::Evaluation, false}, ignore_warning);
      const std::optional<InputReading>& reading = prepared.data->reading();
      const bool knows_no_way = reading && reading->origin == InputReading::Origin::None;
      const std::optional<Preprocessing> shared = shared_preprocessing(*data, settings.data);
      if (knows_no_way && shared && !takes_files_its_own_way(*prepared.data))
        prepared.data = std::make_shared<Dataset>(prepared.data->with_preprocessing(*shared));
    }
    result.emplace(with_picture_range(std::move(prepared), own));
  });
  return std::move(*result);
}

DataAim settle_lesson_data(DataRequest& request, DataPurpose purpose, const Distillation& distillation,
                           const Warn& warn) {
  require_rereadable(request);
  if (!request.path || labelling_of(request) != Labelling::Plain) return {purpose};
  const GivenData given(request);
  if (!given.is_folder) {
    const bool is_archive = given.detected.format == FileFormat::Zip;
    return {purpose, is_archive ? NpzFile(*request.path).has_plain_targets() : request.label.has_value()};
  }
  const std::vector<std::string> folders = subfolders_of(*request.path);
  if (!folders.empty()) {
    request.path = std::ranges::all_of(folders, names_a_part) ? part_of_split(*request.path, purpose, warn)
                                                              : folder_of_classes(*request.path, purpose, warn);
  }
  // Subfolders need not be classes where labels count for nothing. Those to validate on still give an accuracy.
  const bool wants_classes = distillation.label_weight > 0 || purpose != DataPurpose::Training;
  return {purpose, request.label || (wants_classes && !subfolders_of(*request.path).empty())};
}

}  // namespace circlet
