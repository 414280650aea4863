// What a model stores of its data that standard TFLite metadata has no place for: a JSON object in an entry of its
// own. A new fact is a member here that is empty by default, and a line each in the reader and the writer.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/scaling.h"
#include "model/model.h"

namespace circlet {

inline constexpr std::string_view record_entry = "CIRCLET_DATA";

// Of a log, in rows.
struct LogWindow {
  Index rows = 0, hop = 0;

  bool operator==(const LogWindow&) const = default;
};

// How recordings and logs become samples. Flags give these, and a model remembers them.
struct SignalSettings {
  std::optional<std::string> features;  // "NAME[,KEY=VALUE...]"; without them, the input takes the waveform
  std::optional<int> sample_rate;
  std::optional<Index> skip_calls;
  std::optional<LogWindow> window;
  bool reconstructs = false;  // the target is the preprocessed input

  bool operator==(const SignalSettings&) const = default;
  // With what these leave open taken from `stored`.
  SignalSettings over(const SignalSettings& stored) const;
};

struct DataRecord {
  // The preprocessing that arrays or tables taught. That of pictures is in the standard metadata.
  struct Arrays {
    Scaling scaling;
    std::string raw_type;                // of the numbers in the file: "UINT8"
    std::vector<ValueRange> raw_ranges;  // of the first input of real numbers; one for each map of `scaling`, or none

    bool operator==(const Arrays&) const = default;
  };

  int subgraph = 0;  // whose inputs this is about
  Arrays arrays;
  std::vector<std::string> columns;  // of the first input, in its order
  Scaling folded;                    // what the operators that circlet put behind the first input compute

  std::vector<std::string> label_columns;  // that taught the first output, where they were several or held values
  Index keypoints = 0;                     // of a model that learned them
  std::optional<Index> ignore_label;       // that training was given

  SignalSettings signals;
  std::optional<double> error_threshold;  // of an autoencoder: a larger error is an anomaly

  bool operator==(const DataRecord&) const = default;
  bool empty() const { return *this == DataRecord{.subgraph = subgraph}; }
};

// Throws Error at damage.
DataRecord parse_record(const Bytes& bytes);

// Empty if the model has none; a damaged one also draws a warning.
DataRecord stored_record(const Model& model, const Warn& warn);
// An empty record leaves no entry. Column names are UTF-8.
void store_record(Model& model, const DataRecord& record);

}  // namespace circlet
