#include "data/sources/source.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <utility>

#include "base/byte_order_mark.h"
#include "data/files/port_files.h"
#include "data/port_columns.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

// The bytes of a pipe or a gzipped file are those of an unpacked copy.
void require_plain_file(const GivenData& given) {
  std::error_code no_size;
  if (!given.bytes || std::cmp_equal(given.bytes->size(), std::filesystem::file_size(given.path(), no_size))) return;
  fail(Code::BadData, "{}: pictures, clips and .npz archives cannot be read from {}; save the content as a plain file",
       given.path(), names_pipe(given.request) ? "a pipe" : "a gzipped file");
}

}  // namespace

bool names_pipe(const DataRequest& request) {
  std::error_code missing;
  return request.path && std::filesystem::is_other(*request.path, missing);
}

GivenData::GivenData(const DataRequest& given) : request(given) {
  if (!request.path) return;
  std::error_code missing;
  is_folder = std::filesystem::is_directory(path(), missing);
  if (is_folder) return;
  bytes = open_bytes(path());
  start = first_bytes(*bytes, 512);
  detected = detect_format(start);
}

bool GivenData::is_text() const {
  return bytes && detected.format == FileFormat::Unknown &&
         (is_marked_as_utf16(start) || start.find('\0') == start.npos);
}

const Port& DataUser::only_input(const std::string& path) const {
  if (inputs.size() != 1) {
    fail(Code::BadData, "{}: @data feeds one input, and the model has {}; give an @input for each", path,
         describe_ports(inputs));
  }
  require_numbers(path, inputs[0]);
  return inputs[0];
}

OpenedData::OpenedData(const DataUser& user)
    : targets(user.outputs.size()), class_names(user.context.stored.class_names) {}

void OpenedData::set_named_labels(const DataUser& user, const Array& labels, const ClassNumbers& classes) {
  const Shape sample = sample_shape(user.outputs[0].shape, user.batch);
  if (!sample.empty() && element_count(sample) != sample.back()) {
    fail(Code::BadData, "{}: a label for each sample needs an output of [1,CLASSES]; the model has {}", labels.name,
         describe_port(user.outputs[0]));
  }
  targets[0] = {renumbered(labels, [&](Index found) { return classes.of_found[found]; })};
  has_named_labels = true;
  class_names = classes.names;
}

DataSource source_of(const GivenData& given) {
  std::vector<std::string_view> kinds;
  for (const DataSource& source : {
#define SOURCE(name) name##_source(),
#include "data/sources/sources.def"
#undef SOURCE
       }) {
    if (source.recognizes(given)) {
      if (source.reopens_file) require_plain_file(given);
      return source;
    }
    if (!source.described.empty()) kinds.push_back(source.described);
  }
  const auto [format, description] = given.detected;
  fail(Code::BadData, "{}: @data takes {} or {}, found {}{}", given.path(),
       fmt::join(kinds.begin(), kinds.end() - 1, ", "), kinds.back(),
       description.empty() ? "other content" : description,
       format == FileFormat::Other ? "" : compose("; arrays go to @input and @target"));
}

}  // namespace circlet
