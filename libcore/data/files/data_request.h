// The data flags, and what else decides how data is read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/cluster.h"
#include "base/diagnostic.h"
#include "format/metadata/data_record.h"
#include "model/quant_params.h"

namespace circlet {

// Takes `first` to the lowest code, and so on.
inline Rescale as_codes_of(const QuantParams& qparams, Index first) {
  return {qparams.scale, qparams.real(qparams.codes.least - first)};
}
inline Rescale as_codes_of(const QuantParams& qparams) { return as_codes_of(qparams, qparams.codes.least); }

// Real inputs get (x * scale + offset - mean) / deviation. Those two are empty, one value, or one a channel.
struct Preprocessing {
  std::optional<Rescale> rescale;
  std::vector<double> mean, deviation;

  bool empty() const { return !rescale && mean.empty() && deviation.empty(); }
};

struct DataRequest {
  // "PATH", in the ports' order, or "NAME=PATH", by a port's signature or tensor name.
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  // In their place: a folder of images, one image, an .npz file, or CSV whose targets are in the column `label`.
  std::optional<std::string> path;
  std::optional<std::string> label;        // several columns are separated by commas
  std::optional<std::string> images;       // the folder of a COCO file's pictures
  std::optional<std::string> class_names;  // for numbered classes: "A,B,...", or a text file with one a line
  std::optional<Index> ignore_label;
  Preprocessing preprocessing;
  bool standardizes = false;           // the preprocessing is each column's mean and deviation in this data
  std::optional<std::string> columns;  // the input's, of a table or a log: "A,B,..."
  std::optional<std::string> noise;    // a folder of recordings to mix into clips
  SignalSettings signals;
  std::optional<std::string> tokenizer;  // a path
  std::optional<Index> context;          // the most tokens of a row

  bool empty() const { return inputs.empty() && targets.empty() && !path; }
  bool may_have_targets() const { return !targets.empty() || path; }
};

// What a model knows of the data that it was trained on.
struct StoredMetadata {
  std::vector<std::string> class_names;  // of its first output; they win over the data's own order
  Preprocessing preprocessing;           // for image files, unless the request has its own
  DataRecord record;                     // for arrays and tables, likewise
  Bytes bundle;                          // the .litertlm around the model, which has its tokenizer
};

// Called on the thread that opens the data, while images are decoded, or with a total of 0 while text is tokenized.
// Throwing from it gives up.
using DecodeProgress = std::function<void(Index done, Index total)>;

// What an output and its loss make of the targets.
struct TargetUse {
  enum Loss { FollowsTargets, Regression, CrossEntropy };
  Loss loss = FollowsTargets;
  bool is_probability = false;  // the output
  bool is_categorical = false;  // the loss takes a row as a whole
};

enum class DataPurpose { Training, Validation, Evaluation };

struct TextReading;

struct DataContext {
  StoredMetadata stored;
  bool reads_targets = true;  // without, `path` needs no classes, and any that it has are ignored
  int threads = 1;
  DecodeProgress progress;  // may be null, and so may `warn`
  Warn warn;
  std::vector<TargetUse> target_uses;  // one an output, or none
  DataPurpose purpose = DataPurpose::Training;
  bool keeps_state = false;              // the model is a streaming one, so a clip is as many calls as it fills
  bool streams = false;                  // each call's result is wanted, so a recording is taken whole for any model
  Index detector_classes = 0;            // without the background; 0 if the model is no detector
  Cluster* cluster = &Cluster::alone();  // its processes open the same data at once, and share the decoding
  const TextReading* text = nullptr;     // for a decoder, whose data is then JSONL under any name
};

}  // namespace circlet
