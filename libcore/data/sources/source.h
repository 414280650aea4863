// What a kind of data has to answer. Outside this folder, nothing asks which kind it has.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "data/class_numbers.h"
#include "data/files/array_file.h"
#include "data/files/data_request.h"
#include "data/files/file_format.h"
#include "data/files/labelling.h"
#include "data/files/path_list.h"
#include "data/preprocessing_choice.h"
#include "data/sample_form.h"

namespace circlet {

class CsvTable;
class LogWindows;
class ClipCalls;
class PictureObjects;
class TokenTable;

// Whether its path is a pipe or a device, which can be read only once.
bool names_pipe(const DataRequest& request);

// A request, with a first look at what its path holds, if it has one.
struct GivenData {
  explicit GivenData(const DataRequest& given);

  const std::string& path() const { return *request.path; }
  // A file in UTF-8 or UTF-16, by its start.
  bool is_text() const;

  const DataRequest& request;
  bool is_folder = false;
  // Of a file:
  std::shared_ptr<const ByteSource> bytes;
  std::string start;
  DetectedFormat detected;
};

// The model that data is opened for.
struct DataUser {
  std::span<const Port> inputs, outputs;
  Index batch = 1;  // fixed_batch()
  const DataContext& context;

  bool reads_targets() const { return context.reads_targets && !outputs.empty(); }
  // Throws unless there is just one, and it takes numbers.
  const Port& only_input(const std::string& path) const;
};

// An array for each port. Dataset cuts them into samples, checks them, and gives each its transform.
struct OpenedData {
  struct Input {
    Array array;
    std::optional<InputReading> reading;  // from its numbers to the input's; without one, as array_reading() says
  };

  // With no inputs yet, no targets, and the model's own class names.
  explicit OpenedData(const DataUser& user);

  // Makes these the first output's targets. Each label is a position among the names that `classes` was found for.
  void set_named_labels(const DataUser& user, const Array& labels, const ClassNumbers& classes);

  std::vector<Input> inputs;
  std::vector<std::optional<ArrayFile>> targets;  // one an output
  bool has_named_labels = false;
  bool is_table = false;  // the first input comes from the columns of CSV
  // As Dataset gives them:
  std::vector<std::string> class_names, column_names;
  std::optional<Preprocessing> image_preprocessing;
  std::optional<PathList> sample_names;           // without them, samples go by number
  std::shared_ptr<const PictureObjects> objects;  // boxes or keypoints
  std::shared_ptr<const LogWindows> windows;      // if the samples are cut from logs
  std::shared_ptr<const ClipCalls> calls;         // of whole recordings; the input's array then has just one of each
  std::shared_ptr<const TokenTable> text;         // in place of all arrays
  SignalSettings signals;                         // those that applied, with their defaults
};

// The first targets, as far as they can be read without a model: numbers, or else the names of classes.
struct FoundTargets {
  std::optional<ArrayFile> numbers;
  std::vector<std::string> names;
  Index keypoints = 0;     // of each object
  bool are_cells = false;  // the names were typed, so they may be numbers with a slip
  // If `numbers` are several columns of a table: their names, or none.
  std::optional<std::vector<std::string>> columns;
  std::optional<std::set<int>> mask_classes;  // in place of all that
  std::optional<Index> object_classes;        // of boxes; `names` are then in their order, or none
};

// Each function throws Error at data that is damaged or does not fit.
struct DataSource {
  std::string_view described;  // "an .npz file", among what a path may hold; empty if it is not to be listed
  bool (*recognizes)(const GivenData& given);
  // As input_shapes_from_data().
  std::vector<Shape> (*input_shapes)(const GivenData& given, std::span<const Port> inputs);
  FoundTargets (*find_targets)(const GivenData& given);
  OpenedData (*open)(const GivenData& given, const DataUser& user);
  SampleForm (*sample_form)(const GivenData& given) = nullptr;  // if a new model can learn it
  Labelling (*labelling)(const GivenData& given) = nullptr;     // unless it is Plain
  // If its rows are the samples: as it is read for a model with this metadata.
  CsvTable (*table)(const GivenData& given, const StoredMetadata& stored, bool reads_targets) = nullptr;
  bool applies_class_names = false;  // the request's; or else Dataset does, to the first output
  bool reopens_file = false;         // by its path, so it can be no pipe and not gzipped
};

#define SOURCE(name) DataSource name##_source();
#include "data/sources/sources.def"
#undef SOURCE

// Throws Error if none recognizes the data, or if the one that does cannot reopen it.
DataSource source_of(const GivenData& given);

}  // namespace circlet
