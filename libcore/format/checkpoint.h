// circlet's own checkpoint file. docs/checkpoints.md gives its layout.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/output_file.h"
#include "model/model.h"

namespace circlet {

struct Checkpoint {
  // Something that a resumed training has to share: a setting, or what follows from the model and the data.
  struct Fact {
    std::string name, value;

    bool operator==(const Fact&) const = default;
  };
  struct Epoch {
    double loss = 0;
    std::optional<double> accuracy, val_loss, val_accuracy;
    double seconds = 0;
  };
  struct Progress {
    Index step = 0;
    std::vector<Epoch> epochs;  // the finished ones
    // Of the epoch after those: the samples done, and sums over them.
    Index position = 0;
    double loss_sum = 0, correct_sum = 0, seconds = 0;
    double ignored_sum = 0;  // the samples' worth of labels that did not count
  };
  // Float32 values that last from step to step, such as "0:12/moment1", in the order of the file's tensor. They are
  // made on demand, so that saving holds one tensor at a time.
  struct State {
    std::string name;
    Index count = 0;
    std::function<Bytes()> values;
  };

  std::uint32_t source_checksum = 0;  // model_checksum() of the model that the training was given
  std::vector<Fact> identity;
  Progress progress;
  std::vector<State> state;
  Model result;  // what the training would write if it ended here
};

// The model that training was given, which outlives this. Its checksum reads every weight, so it is worked out when it
// is first needed, and kept.
class CheckpointSource {
 public:
  explicit CheckpointSource(const Model& model) : model_(model) {}

  const Model& model() const { return model_; }
  std::uint32_t checksum() const;

 private:
  const Model& model_;
  mutable std::optional<std::uint32_t> checksum_;
};

bool is_circlet_checkpoint(const Bytes& file);

// `source` is the model that the training was given. The file does not repeat its buffers, and opens with no other
// model. Writes without committing.
void write_checkpoint(const Checkpoint& checkpoint, const Model& source, OutputFile& file);
// Throws at damage and at another model. Messages name `path`.
Checkpoint parse_checkpoint(const Bytes& file, const std::string& path, const CheckpointSource& source);

}  // namespace circlet
