// Samples for a model's inputs and outputs, read by number.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "data/files/augmentation.h"
#include "data/files/data_request.h"
#include "data/files/labelling.h"
#include "data/preprocessing_choice.h"
#include "model/port.h"

namespace circlet {

// The inputs' shapes, with each -1 of a shape signature taken from the data where a file tells it. A batch of -1 is 1,
// unless the array can only be one run of the model.
std::vector<Shape> input_shapes_from_data(const DataRequest& request, std::span<const Port> inputs);

// With what it leaves open taken from the model. Dataset does this itself.
DataRequest with_remembered(DataRequest request, const StoredMetadata& stored);

// As Dataset::labelling(), from a quick look.
Labelling labelling_of(const DataRequest& request);

// Whether its path has the extension of JSONL.
bool names_jsonl(const DataRequest& request);

// The model's fixed batch: the first dimension that all inputs share, if every output's is a multiple of it; else 1.
Index fixed_batch(std::span<const Port> inputs, std::span<const Port> outputs);

enum class TargetKind { None, Labels, Values };

class TokenTable;

// The runs of a decoder, as data/text_runs.h fills them.
struct TextLayout {
  Index positions = 0;
  bool packs_rows = false;  // the decoder's second input takes each token's place in its row
};

// Data files matched to a model's ports. A run of the model holds samples_per_run() samples, so a sample is that
// share of each port's elements. Reading is safe from several threads at once, and allocates nothing.
class Dataset {
 public:
  // Checks shapes and sample counts, and throws Error. A model without inputs has one sample.
  Dataset(const DataRequest& request, std::span<const Port> inputs, std::span<const Port> outputs,
          const DataContext& context = {});
  Dataset(Dataset&&) noexcept;
  ~Dataset();

  Index size() const;
  // The sample's own number, unless a split has left some out.
  Index number_in_files(Index sample) const;
  // fixed_batch(), or 1 where each sample of the files is a whole input tensor.
  Index samples_per_run() const;
  // Every array had exactly its input tensor's shape.
  bool is_one_run() const;
  TargetKind target_kind(int output) const;

  // Of the first output: those that the model stores, or else the data's own. Empty where labels are numbers.
  const std::vector<std::string>& class_names() const;
  // How many labels each class of an output has. A row of values counts for its largest, or for 0 or 1 if it is alone.
  std::vector<Index> class_counts(int output) const;
  // What image files went through; nothing for other data.
  std::optional<Preprocessing> image_preprocessing() const;
  // Of the first input that takes real numbers.
  const std::optional<InputReading>& reading() const;
  // Of a table that feeds the first input, if each of the input's has one of its own.
  const std::vector<std::string>& column_names() const;
  // The first input gets image files as they are, for want of any preprocessing, given or stored.
  bool has_plain_pictures() const;
  // The same samples, with this preprocessing for the input of reading().
  Dataset with_preprocessing(const Preprocessing& preprocessing) const;
  // That input's numbers, ahead of any preprocessing.
  void read_raw(Index sample, std::span<double> out) const;
  // Whether samples come from files of their own: pictures, clips or logs.
  bool names_files() const;
  bool holds_clips() const;
  // That file's path, or else the sample's number in its file.
  std::string sample_name(Index sample) const;
  // A checksum of the inputs and targets as they are stored, whatever their files are called. Reads everything.
  std::uint32_t checksum() const;

  // What recordings or logs went through, which is what a model remembers of them.
  const SignalSettings& signals() const;
  // Whether a sample is a whole recording, of as many of the model's calls as it fills. See DataContext::keeps_state.
  bool holds_calls() const;
  // Then these tell a sample's calls, and how far apart they begin.
  Index calls(Index sample) const;
  Index most_calls() const;
  double seconds_per_call() const;
  // The first input's values for successive calls, as many as `out` holds. Past the sample's last call they are zeros.
  void read_calls(Index sample, Index first_call, std::span<float> out,
                  const EpochAugmentation& augmentation = {}) const;

  // Whether samples are windows of logs. Then sample_name() is a window's log, and this is where it begins, from 0.
  bool holds_logs() const;
  Index first_row(Index sample) const;

  // Null unless the samples are rows of text. Those have no columns, and are read through data/text_runs.h.
  const TokenTable* text() const;
  const TextLayout& text_layout() const;
  Dataset with_text_layout(const TextLayout& layout) const;

  // Of an autoencoder's sample, if it has a label. Data to train or validate on holds only the normal ones.
  std::optional<bool> is_anomaly(Index sample) const;
  // These samples, and all the anomalies of their files.
  Dataset with_anomalies() const;

  // Of the files, even where targets are not read.
  Labelling labelling() const;
  // For data of image files.
  PictureFacts picture(Index sample) const;
  // For each class, its id in the COCO file. Empty for other data.
  const std::vector<Index>& category_ids() const;
  // The rows of target_part::objects, at least 1, and of target_part::points.
  Index most_objects() const;
  Index keypoints() const;
  std::vector<LabelledObject> objects(Index sample) const;

  // The samples to train on, and a seeded `fraction` of each class to validate on. Throws if either would be empty.
  std::pair<Dataset, Dataset> split(double fraction, std::uint64_t seed) const;
  // Throws unless the samples can be changed in these ways.
  void check_augmentation(const Augmentation& kinds) const;
  // The same clips, ready to be changed, with the recordings in `noise` to mix in. Decodes them again.
  Dataset with_waveforms(const std::optional<std::string>& noise, const DataContext& context) const;

  // Reads everything once, and throws at a value that is not finite or a label out of range, naming file and sample.
  void check_values() const;
  // The same for the targets alone.
  void check_targets() const;

  // Float and bool ports are read as floats, and integer ports as integers.
  void read_input(int input, Index sample, std::span<float> out, const EpochAugmentation& augmentation = {}) const;
  void read_input(int input, Index sample, std::span<std::int64_t> out) const;
  // Whether an input is stored as bytes whose 256 values stand for the steps of this span. If so, they can be read as
  // they are, counted from the lowest.
  bool holds_codes(int input, ValueRange span) const;
  void read_codes(int input, Index sample, std::span<std::uint8_t> out) const;
  // In the output's layout: labels come one-hot along its last axis, or as 0 and 1 where that axis has one element.
  // A target with a value for each pixel moves with its image. An ignored label gives kernels::ignored_target all over.
  void read_target(int output, Index sample, std::span<float> out, const EpochAugmentation& augmentation = {}) const;
  // Whether the files have such labels, and their share of a sample's. That allocates if the sample is shifted.
  bool ignores_labels(int output) const;
  double ignored_share(int output, Index sample, const EpochAugmentation& augmentation = {}) const;

  // Whether reads have lately waited for a disk. Then read_ahead() asks for a sample's inputs and targets, and returns.
  bool is_slow() const;
  void read_ahead(Index sample) const;
  // What opening the files took, with any decoding and parsing.
  double opening_seconds() const;
  // One of target_part.
  void read_part(std::string_view part, Index sample, std::span<float> out,
                 const EpochAugmentation& augmentation = {}) const;

 private:
  struct Columns;
  struct Subset;

  Dataset(std::shared_ptr<const Columns> columns, std::unique_ptr<const Subset> subset);
  void keep_normal_samples(const Warn& warn);

  std::shared_ptr<const Columns> columns_;
  std::unique_ptr<const Subset> subset_;  // null for all samples
};

}  // namespace circlet
