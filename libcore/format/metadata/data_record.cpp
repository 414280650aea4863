#include "format/metadata/data_record.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/as_characters.h"
#include "format/metadata/metadata.h"

namespace circlet {
namespace {

template <class T>
T record_field(const nlohmann::json& record, const char* key) {
  const auto found = record.find(key);
  return found == record.end() ? T{} : found->get<T>();
}

// Two lists of numbers, as one of pairs.
template <class Pair>
std::vector<Pair> read_pairs(const nlohmann::json& record, const char* first_key, const char* second_key) {
  const auto first = record_field<std::vector<double>>(record, first_key);
  const auto second = record_field<std::vector<double>>(record, second_key);
  if (first.size() != second.size()) {
    fail(Code::BadMetadata, "expected as many values in '{}' as in '{}', found {} and {}", first_key, second_key,
         first.size(), second.size());
  }
  std::vector<Pair> pairs(first.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {first[i], second[i]};
  return pairs;
}

template <class Pair>
void write_pairs(nlohmann::json& record, const char* first_key, const char* second_key,
                 const std::vector<Pair>& pairs) {
  for (const auto& [first, second] : pairs) {
    record[first_key].push_back(first);
    record[second_key].push_back(second);
  }
}

Scaling read_scaling(const nlohmann::json& record, const char* scale_key, const char* offset_key) {
  Scaling scaling = read_pairs<Rescale>(record, scale_key, offset_key);
  for (const Rescale& map : scaling) {
    if (!std::isnormal(map.scale)) fail(Code::BadMetadata, "expected a scale in '{}', found {}", scale_key, map.scale);
  }
  return scaling;
}

Index read_count(const nlohmann::json& record, const char* key) {
  const auto count = record_field<double>(record, key);
  if (count < 0 || count > std::numeric_limits<int>::max() || count != std::trunc(count)) {
    fail(Code::BadMetadata, "expected a count in '{}', found {}", key, count);
  }
  return static_cast<Index>(count);
}

std::optional<Index> read_label(const nlohmann::json& record, const char* key) {
  if (!record.contains(key)) return std::nullopt;
  const auto label = record_field<double>(record, key);
  if (std::abs(label) > std::numeric_limits<int>::max() || label != std::trunc(label)) {
    fail(Code::BadMetadata, "expected a label in '{}', found {}", key, label);
  }
  return static_cast<Index>(label);
}

template <class T>
std::optional<T> optional_field(const nlohmann::json& record, const char* key) {
  return record.contains(key) ? std::optional(record_field<T>(record, key)) : std::nullopt;
}

SignalSettings read_signals(const nlohmann::json& record) {
  SignalSettings signals{.features = optional_field<std::string>(record, "features"),
                         .reconstructs = record_field<bool>(record, "reconstructs")};
  if (const Index rate = read_count(record, "sample_rate"); rate > 0) signals.sample_rate = static_cast<int>(rate);
  if (record.contains("skip_calls")) signals.skip_calls = read_count(record, "skip_calls");
  if (const Index rows = read_count(record, "window_rows"); rows > 0) {
    const Index hop = read_count(record, "window_hop");
    signals.window = {rows, hop > 0 ? hop : rows};
  }
  return signals;
}

void write_signals(nlohmann::json& record, const SignalSettings& signals) {
  if (signals.features) record["features"] = *signals.features;
  if (signals.sample_rate) record["sample_rate"] = *signals.sample_rate;
  if (signals.skip_calls) record["skip_calls"] = *signals.skip_calls;
  if (signals.window) record.update({{"window_rows", signals.window->rows}, {"window_hop", signals.window->hop}});
  if (signals.reconstructs) record["reconstructs"] = true;
}

Bytes serialize_record(const DataRecord& record) {
  nlohmann::json json{{"subgraph", record.subgraph}};
  write_pairs(json, "scale", "offset", record.arrays.scaling);
  if (!record.arrays.raw_type.empty()) json["raw_type"] = record.arrays.raw_type;
  write_pairs(json, "raw_lowest", "raw_highest", record.arrays.raw_ranges);
  if (!record.columns.empty()) json["columns"] = record.columns;
  write_pairs(json, "folded_scale", "folded_offset", record.folded);
  if (!record.label_columns.empty()) json["label_columns"] = record.label_columns;
  if (record.keypoints > 0) json["keypoints"] = record.keypoints;
  if (record.ignore_label) json["ignore_label"] = *record.ignore_label;
  write_signals(json, record.signals);
  if (record.error_threshold) json["error_threshold"] = *record.error_threshold;
  const std::string text = json.dump();
  return Bytes(std::vector(text.begin(), text.end()));
}

}  // namespace

SignalSettings SignalSettings::over(const SignalSettings& stored) const {
  return {features ? features : stored.features, sample_rate ? sample_rate : stored.sample_rate,
          skip_calls ? skip_calls : stored.skip_calls, window ? window : stored.window,
          reconstructs || stored.reconstructs};
}

DataRecord parse_record(const Bytes& bytes) try {
  const nlohmann::json json = nlohmann::json::parse(as_characters(bytes));
  if (!json.is_object()) fail(Code::BadMetadata, "expected a JSON object, found a JSON {}", json.type_name());
  return {
      .subgraph = json.contains("subgraph") && json["subgraph"].is_number_integer() ? json["subgraph"].get<int>() : 0,
      .arrays = {.scaling = read_scaling(json, "scale", "offset"),
                 .raw_type = record_field<std::string>(json, "raw_type"),
                 .raw_ranges = read_pairs<ValueRange>(json, "raw_lowest", "raw_highest")},
      .columns = record_field<std::vector<std::string>>(json, "columns"),
      .folded = read_scaling(json, "folded_scale", "folded_offset"),
      .label_columns = record_field<std::vector<std::string>>(json, "label_columns"),
      .keypoints = read_count(json, "keypoints"),
      .ignore_label = read_label(json, "ignore_label"),
      .signals = read_signals(json),
      .error_threshold = optional_field<double>(json, "error_threshold")};
} catch (const nlohmann::json::exception& error) {
  fail(Code::BadMetadata, "{}", error.what());
}

DataRecord stored_record(const Model& model, const Warn& warn) try {
  const Metadata* entry = find_metadata(model, record_entry);
  return entry != nullptr ? parse_record(model.buffers[entry->buffer].data) : DataRecord{};
} catch (const Error& error) {
  warn({.code = Code::BadMetadata,
        .message = fmt::format("metadata '{}': it is ignored, since it is damaged: {}", record_entry, error.what()),
        .severity = Severity::Warning});
  return {};
}

void store_record(Model& model, const DataRecord& record) {
  if (!record.empty()) return set_metadata(model, record_entry, serialize_record(record));
  drop_metadata(model, record_entry);
}

}  // namespace circlet
