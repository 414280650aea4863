#include "data/given_class_names.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "data/class_numbers.h"
#include "data/files/file_format.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "data/labelled/text_files.h"

namespace circlet {
namespace {

// Empty lines at either end are an editor's.
std::vector<std::string> names_in_file(const std::string& path) {
  constexpr Index most_bytes = Index{64} << 20;
  const std::shared_ptr<const ByteSource> bytes = open_bytes(path);
  if (bytes->size() > most_bytes) fail(Code::LimitExceeded, "{}: expected at most {} bytes of names", path, most_bytes);
  const std::string text = text_in(bytes, path);
  if (text.find('\0') != text.npos || !is_utf8(text)) {
    fail(Code::BadData, "{}: expected a class name on each line, in UTF-8; save the file as that", path);
  }
  std::vector<std::string> lines;
  for_each_line(text, [&](std::string_view line, Index) {
    if (!line.empty() || !lines.empty()) lines.emplace_back(line);
  });
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  if (lines.empty()) fail(Code::BadData, "{}: expected a class name on each line, found an empty file", path);
  return lines;
}

}  // namespace

std::vector<std::string> given_class_names(const DataRequest& request) {
  if (!request.class_names) return {};
  const std::string& text = *request.class_names;
  std::error_code missing;
  const bool is_file = std::filesystem::is_regular_file(text, missing) ||
                       (text.find(',') == text.npos && (extension_of(text) == ".txt" || text.starts_with("/dev/")));
  std::vector<std::string> names = is_file ? names_in_file(text) : split_at_commas(text);
  const Message source = is_file ? compose("{}", text) : Message::naming("class_names");
  for (std::size_t i = 0; i < names.size(); ++i) {
    names[i] = composed(names[i]);
    if (names[i].empty()) fail(Code::BadData, "{}: expected a name for class {}, found nothing", source, i);
  }
  // Published files repeat names, as ImageNet's does 'crane'.
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!is_file && !seen.insert(name).second) fail(Code::BadData, "{} has {} twice", source, in_quotes(name));
  }
  return names;
}

GivenClassNames::GivenClassNames(const DataRequest& request, const DataContext& context)
    : given_(given_class_names(request)), known_(context.stored.class_names) {}

DataContext GivenClassNames::context_for(DataContext context) const {
  if (!given_.empty()) context.stored.class_names = given_;
  return context;
}

void GivenClassNames::apply(const Port& output, Target& target, std::vector<std::string>& class_names) const {
  if (given_.empty() || given_ == known_) return;
  const std::vector<Index> numbers = positions_among(known_, given_);
  if (std::ranges::count(numbers, -1) > 0) {
    const Index classes = std::max<Index>(2, output.shape.empty() ? 1 : output.shape.back());
    const bool fits_channels_first = output.shape.size() == 4 && output.shape[1] == std::ssize(given_);
    if (std::ssize(given_) == classes || (fits_channels_first && target.kind == TargetKind::None)) return;
    fail(Code::BadData,
         "@class_names: expected a name for each of the {} classes of output {}, from 0 on, found {}: {}; @new_head "
         "makes an output for these",
         classes, describe_port(output), given_.size(), list_some(given_));
  }
  class_names = known_;
  const bool keeps_numbers =
      std::ranges::equal(given_, std::span(known_).first(std::min(given_.size(), known_.size())));
  if (keeps_numbers || target.kind == TargetKind::None) return;
  if (target.kind != TargetKind::Labels) {
    fail(Code::BadData, "@class_names: expected the model's order, {}, since the targets have a number for each class",
         list_some(known_));
  }
  Array& labels = target.column.array;
  target.column.check_values();
  std::optional<IgnoredLabels>& ignored = target.column.ignored;
  labels = renumbered(labels, [&](Index label) -> Index {
    if (ignored && ignored->contain(label)) return -1;
    if (label < std::ssize(numbers)) return numbers[label];
    fail(Code::BadData, "{}: expected the {} classes that @class_names names, from 0 on, found {}", labels.name,
         numbers.size(), label);
  });
  if (ignored) ignored->given.reset();
}

}  // namespace circlet
