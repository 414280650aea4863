#include "format/checkpoint.h"

#include <array>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "base/as_characters.h"
#include "format/checksum.h"
#include "format/flatbuffer/model_file.h"
#include "format/json_nesting.h"
#include "model/structure.h"

namespace circlet {
namespace {

constexpr std::string_view checkpoint_magic = "CIRCLETC";
constexpr std::uint32_t checkpoint_version = 1;
constexpr std::size_t section_alignment = 16;

struct CheckpointPreamble {
  std::array<char, checkpoint_magic.size()> magic{};
  std::uint32_t version = checkpoint_version;
  std::uint32_t header_bytes = 0;
};

std::size_t padding_after(std::size_t bytes) { return -bytes % section_alignment; }

nlohmann::json header_of(const Checkpoint& checkpoint, const std::vector<std::size_t>& source_buffers) {
  using nlohmann::json;
  json identity = json::array();
  for (const auto& [name, value] : checkpoint.identity) identity.push_back({{"name", name}, {"value", value}});
  json epochs = json::array();
  for (const Checkpoint::Epoch& epoch : checkpoint.progress.epochs) {
    json& entry = epochs.emplace_back(json{{"loss", epoch.loss}, {"seconds", epoch.seconds}});
    if (epoch.accuracy) entry["accuracy"] = *epoch.accuracy;
    if (epoch.val_loss) entry["val_loss"] = *epoch.val_loss;
    if (epoch.val_accuracy) entry["val_accuracy"] = *epoch.val_accuracy;
  }
  json state = json::array();
  for (const Checkpoint::State& values : checkpoint.state) {
    state.push_back({{"name", values.name}, {"count", values.count}});
  }
  const Checkpoint::Progress& progress = checkpoint.progress;
  json header = {{"source_checksum", checkpoint.source_checksum},
                 {"source_buffers", source_buffers},
                 {"identity", identity},
                 {"step", progress.step},
                 {"epochs", epochs},
                 {"position", progress.position},
                 {"loss_sum", progress.loss_sum},
                 {"correct_sum", progress.correct_sum},
                 {"seconds", progress.seconds},
                 {"state", state}};
  if (progress.ignored_sum != 0) header["ignored_sum"] = progress.ignored_sum;
  return header;
}

// The library would cast any number, whatever its range.
Index count_in(const nlohmann::json& value) {
  constexpr std::uint64_t most = std::uint64_t{1} << 60;
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) {
    throw std::range_error("its header has something else in place of a count");
  }
  return value.get<Index>();
}

Checkpoint::Progress progress_in(const nlohmann::json& header) {
  Checkpoint::Progress progress{.step = count_in(header.at("step")),
                                .position = count_in(header.at("position")),
                                .loss_sum = header.at("loss_sum"),
                                .correct_sum = header.at("correct_sum"),
                                .seconds = header.at("seconds"),
                                .ignored_sum = header.value("ignored_sum", 0.0)};
  for (const nlohmann::json& epoch : header.at("epochs")) {
    const auto figure = [&](const char* key) {
      return epoch.contains(key) ? std::optional(epoch.at(key).get<double>()) : std::nullopt;
    };
    progress.epochs.push_back(
        {epoch.at("loss"), figure("accuracy"), figure("val_loss"), figure("val_accuracy"), epoch.at("seconds")});
  }
  return progress;
}

class CheckpointParser {
 public:
  CheckpointParser(const Bytes& file, const std::string& path) : rest_(file), path_(path) {
    if (!is_circlet_checkpoint(file)) fail(Code::BadCheckpoint, "'{}' is not a circlet checkpoint", path);
    CheckpointPreamble preamble;
    std::memcpy(&preamble, take(sizeof preamble).data(), sizeof preamble);
    if (preamble.version != checkpoint_version) {
      fail(Code::BadCheckpoint, "the checkpoint '{}' has format version {}; this circlet reads version {}", path,
           preamble.version, checkpoint_version);
    }
    header_bytes_ = preamble.header_bytes;
    std::uint32_t stored = 0;
    if (rest_.size() < sizeof stored) damaged("it is cut short");
    std::memcpy(&stored, file.span().last(sizeof stored).data(), sizeof stored);
    if (stored != crc32_of(file.span().first(file.size() - sizeof stored))) damaged("its checksum does not match");
    rest_ = rest_.slice(0, rest_.size() - sizeof stored);
  }

  Checkpoint parse(const CheckpointSource& source) {
    const Bytes text = take(header_bytes_);
    const std::string_view json = as_characters(text);
    if (!is_shallow(json)) damaged("its header is nested too deeply");
    const auto header = nlohmann::json::parse(json);
    Checkpoint checkpoint{.source_checksum = static_cast<std::uint32_t>(count_in(header.at("source_checksum"))),
                          .progress = progress_in(header)};
    if (checkpoint.source_checksum != source.checksum()) {
      fail(Code::CheckpointMismatch, "the checkpoint '{}' comes from a run on another model", path_);
    }
    for (const nlohmann::json& fact : header.at("identity")) {
      checkpoint.identity.push_back({fact.at("name"), fact.at("value")});
    }
    for (const nlohmann::json& state : header.at("state")) {
      const std::size_t count = count_in(state.at("count"));
      if (count > rest_.size()) damaged("it is cut short");
      checkpoint.state.push_back(
          {state.at("name"), static_cast<Index>(count), [values = take(count * sizeof(float))] { return values; }});
    }
    Model& result = checkpoint.result = parse_model(rest_);
    result.bundle = source.model().bundle;
    for (const nlohmann::json& number : header.at("source_buffers")) {
      const std::size_t buffer = count_in(number);
      if (buffer >= std::min(result.buffers.size(), source.model().buffers.size()))
        damaged("it names a missing buffer");
      result.buffers[buffer] = source.model().buffers[buffer];
    }
    for (const Diagnostic& fault : check_structure(result)) {
      if (fault.severity == Severity::Error) damaged(fault.message.text());
    }
    return checkpoint;
  }

  [[noreturn]] void damaged(std::string_view cause) const {
    fail(Code::BadCheckpoint, "the checkpoint '{}' is damaged: {}", path_, cause);
  }

 private:
  Bytes take(std::size_t count) {
    const std::size_t padded = count + padding_after(count);
    if (padded > rest_.size()) damaged("it is cut short");
    Bytes section = rest_.slice(0, count);
    rest_ = rest_.slice(padded, rest_.size() - padded);
    return section;
  }

  Bytes rest_;
  const std::string& path_;
  std::size_t header_bytes_ = 0;
};

}  // namespace

bool is_circlet_checkpoint(const Bytes& file) { return as_characters(file).starts_with(checkpoint_magic); }

void write_checkpoint(const Checkpoint& checkpoint, const Model& source, OutputFile& file) {
  Model changes = checkpoint.result;
  std::vector<std::size_t> source_buffers;
  for (std::size_t index = 0; index < std::min(changes.buffers.size(), source.buffers.size()); ++index) {
    const Bytes& given = source.buffers[index].data;
    const Bytes& now = changes.buffers[index].data;
    if (given.empty() || now.data() != given.data() || now.size() != given.size()) continue;
    source_buffers.push_back(index);
    changes.buffers[index] = {};
  }

  std::uint32_t crc = 0;
  const AppendBytes append = [&](std::span<const std::byte> bytes) {
    crc = crc32_of(bytes, crc);
    file.append(bytes);
  };
  const auto append_section = [&](std::span<const std::byte> bytes) {
    static constexpr std::array<std::byte, section_alignment> zeros{};
    append(bytes);
    append(std::span(zeros).first(padding_after(bytes.size())));
  };
  const std::string header = header_of(checkpoint, source_buffers).dump();
  CheckpointPreamble preamble{.header_bytes = static_cast<std::uint32_t>(header.size())};
  std::ranges::copy(checkpoint_magic, preamble.magic.begin());
  append_section(std::as_bytes(std::span(&preamble, 1)));
  append_section(std::as_bytes(std::span(header)));
  for (const Checkpoint::State& state : checkpoint.state) append_section(state.values().span());
  write_model(changes, changes.format, append);
  file.append(std::as_bytes(std::span(&crc, 1)));
}

std::uint32_t CheckpointSource::checksum() const {
  if (!checksum_) checksum_ = model_checksum(model_);
  return *checksum_;
}

Checkpoint parse_checkpoint(const Bytes& file, const std::string& path, const CheckpointSource& source) {
  CheckpointParser parser(file, path);
  try {
    return parser.parse(source);
  } catch (const nlohmann::json::exception& error) {
    parser.damaged(error.what());
  } catch (const std::range_error& error) {
    parser.damaged(error.what());
  }
}

}  // namespace circlet
