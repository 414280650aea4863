// The metadata entries that circlet knows, as plain data. Enums go by their names in schema/metadata.fbs, or by their
// numbers where that has none.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "format/metadata/data_record.h"
#include "model/model.h"

namespace circlet {

inline constexpr std::string_view card_entry = "TFLITE_METADATA", training_entry = "CIRCLE_TRAINING";

// min_runtime_version
struct RuntimeVersion {
  std::string version;
};

// CONVERSION_METADATA
struct ConverterRecord {
  std::string tensorflow_version;
  std::string source;
  std::vector<std::string> optimizations;
};

// ONE_source_table, ONE_op_table and ONE_execution_plan_table
struct OneTable {
  Index entries = 0;
};

// OfflineMemoryAllocation
struct OfflinePlan {
  Index version = 0;
  Index subgraph = 0;
  std::vector<Index> offsets;  // one a tensor; -1 leaves it to the interpreter
};

// CIRCLE_TRAINING. Numbers are as stored: writers leave 0 for a default.
struct StoredTraining {
  Index version = 0;
  std::string optimizer;
  std::optional<float> learning_rate, beta1, beta2, epsilon;
  std::string loss;
  bool from_logits = false;
  std::string reduction;
  Index epochs = 0;
  Index batch_size = 0;
  std::vector<Index> trainable_operators;
};

// TFLITE_METADATA
struct ModelCard {
  struct File {
    std::string name;  // in the appended zip
    std::string role;

    bool holds_labels() const { return role.ends_with("_labels"); }
  };
  struct Port {
    std::string name, description;
    std::vector<float> mean, deviation;  // the model takes (x - mean) / deviation: a value, or one a channel
    std::vector<File> files;
    std::optional<Index> sample_rate;  // if it holds sound
  };
  std::string name, description, version, author, license;
  std::vector<Port> inputs, outputs;  // of subgraph 0, by position
  std::vector<File> files;            // of the model or the subgraph as a whole
};

struct UnknownMetadata {};
struct DamagedMetadata {
  std::string reason;
};

using DecodedMetadata = std::variant<UnknownMetadata, DamagedMetadata, RuntimeVersion, ConverterRecord, OneTable,
                                     OfflinePlan, StoredTraining, ModelCard, DataRecord>;

// Never throws at damage. The entry's buffer exists.
DecodedMetadata decode_metadata(const Model& model, const Metadata& entry);

// For a CIRCLE_TRAINING entry. Its enums go by name.
Bytes encode_training(const StoredTraining& training);

// The first entry of that name, as runtimes take it, or null.
const Metadata* find_metadata(const Model& model, std::string_view name);

// Replaces the entries of that name. The old buffer is reused unless something else points at it.
void set_metadata(Model& model, std::string_view name, const Bytes& bytes);
void drop_metadata(Model& model, std::string_view name);

}  // namespace circlet
