#include "commands/train/tensorboard_log.h"

#include <bit>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <protozero/pbf_writer.hpp>
#include <string_view>

namespace circlet::app {
namespace {

// The numbers of the fields in TensorBoard's messages.
namespace event_field {
constexpr protozero::pbf_tag_type wall_time = 1, step = 2, file_version = 3, summary = 5, session_log = 7;
constexpr protozero::pbf_tag_type summary_value = 1, value_tag = 1, simple_value = 2, session_status = 1;
}  // namespace event_field

// CRC-32C, rotated and offset as TFRecord stores it. By hand: zlib has only the other polynomial, and ISA-L or Boost
// would be a dependency for some dozens of bytes a step.
std::uint32_t masked_crc(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82f63b78U);
  }
  return std::rotr(~crc, 15) + 0xa282ead8U;
}

std::string low_bytes_first(std::uint64_t number, int count) {
  std::string bytes;
  for (int byte = 0; byte < count; ++byte) bytes += static_cast<char>(number >> (8 * byte));
  return bytes;
}

// A TFRecord: the event's length and then the event, each followed by its checksum.
std::string event_record(Index step, protozero::pbf_tag_type field, const std::string& content) {
  std::string event;
  protozero::pbf_writer writer(event);
  writer.add_double(event_field::wall_time, unix_time());
  writer.add_int64(event_field::step, step);
  writer.add_bytes(field, content);
  const std::string length = low_bytes_first(event.size(), 8);
  return length + low_bytes_first(masked_crc(length), 4) + event + low_bytes_first(masked_crc(event), 4);
}

struct TaggedFigure {
  const char* tag;
  std::optional<double> value;
};

std::string figures_record(Index step, std::initializer_list<TaggedFigure> figures) {
  std::string summary;
  protozero::pbf_writer writer(summary);
  for (const TaggedFigure& figure : figures) {
    if (!figure.value) continue;
    protozero::pbf_writer value(writer, event_field::summary_value);
    value.add_string(event_field::value_tag, figure.tag);
    value.add_float(event_field::simple_value, static_cast<float>(*figure.value));
  }
  return event_record(step, event_field::summary, summary);
}

// TensorBoard reads the files that have "tfevents" in their names, in the order of those.
std::string new_event_file(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(Code::Io, "cannot write into the folder '{}': {}", folder, error.message());
  return std::filesystem::path(folder) / fmt::format("events.out.tfevents.{:.6f}.circlet", unix_time());
}

}  // namespace

TensorBoardLog::TensorBoardLog(const std::string& folder, Index resumed_step)
    : file_(new_event_file(folder), /*appends=*/true), step_(resumed_step) {
  constexpr int session_starts = 1;
  std::string session;
  protozero::pbf_writer writer(session);
  writer.add_enum(event_field::session_status, session_starts);
  file_.write(event_record(0, event_field::file_version, "brain.Event:2"));
  file_.write(event_record(resumed_step + 1, event_field::session_log, session));
}

void TensorBoardLog::write(const StepReport& step) {
  step_ = step.step;
  file_.write(figures_record(step_, {{"step/loss", step.loss}, {"step/lr", step.learning_rate}}));
}

void TensorBoardLog::write(const EpochReport& epoch) {
  file_.write(figures_record(step_, {{"epoch/epoch", epoch.epoch},
                                     {"epoch/loss", epoch.loss},
                                     {"epoch/accuracy", epoch.accuracy},
                                     {"epoch/agreement", epoch.agreement},
                                     {"epoch/val_loss", epoch.val_loss},
                                     {"epoch/val_accuracy", epoch.val_accuracy},
                                     {"epoch/val_agreement", epoch.val_agreement},
                                     {"epoch/samples_per_second", epoch.samples_per_second},
                                     {"epoch/tokens_per_second", epoch.tokens_per_second}}));
}

}  // namespace circlet::app
