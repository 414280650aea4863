#include "data/anomaly_labels.h"

#include <algorithm>
#include <array>
#include <limits>

#include "data/files/npz_file.h"
#include "data/files/odd_data.h"
#include "data/files/port_files.h"
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/files/words.h"
#include "data/given_class_names.h"

namespace circlet {
namespace {

bool holds_anomaly_labels(const GivenData& given) {
  if (given.is_folder) return given.request.label || !subfolders_of(given.path()).empty();
  if (given.detected.format == FileFormat::Zip) return NpzFile(given.path()).has_plain_targets();
  return given.request.path ? given.request.label.has_value() : !given.request.targets.empty();
}

std::optional<Index> find_normal_class(std::span<const std::string> names) {
  constexpr std::array words{"normal", "good", "ok", "healthy", "nominal", "baseline", "benign", "0"};
  for (const std::string_view word : words) {
    const auto found = std::ranges::find(names, word, folded_case);
    if (found != names.end()) return found - names.begin();
  }
  return std::nullopt;
}

// Nothing where one class of another name is all that there is, which then tells nothing.
std::optional<Index> choose_normal_class(const std::string& source, std::span<const std::string> names,
                                         std::span<const std::string> given_names, const DataContext& context) {
  if (const auto normal = find_normal_class(names)) return normal;
  if (!given_names.empty()) {
    if (const Index first = positions_among(names, given_names)[0]; first >= 0) return first;
  }
  if (names.size() > 1 || context.purpose == DataPurpose::Validation) {
    fail(Code::BadData,
         "{}: expected a class named 'normal' to tell the anomalies from, found {}; rename the normal one, or name it "
         "with @class_names",
         source, list_some(names));
  }
  if (context.purpose == DataPurpose::Training)
    warn_of_odd_data(context.warn, "{}: the only class, {}, is taken as normal", source, list_some(names));
  return std::nullopt;
}

Column column_of_labels(const Array& labels, std::optional<Index> ignored) {
  const Index count = element_count(labels.shape);
  if (count > 0 && !labels.shape.empty() && count != labels.shape[0]) {
    fail(Code::BadData,
         "{}: an autoencoder's target is its input, so expected one label a sample or none, found the shape {}; leave "
         "these targets out",
         labels.name, to_string(labels.shape));
  }
  return {labels, count, 1, WholeRange{0, std::numeric_limits<int>::max(), "a class label"}, IgnoredLabels{ignored}};
}

}  // namespace

std::optional<bool> AnomalyLabels::is_anomaly(Index sample) const {
  std::int64_t label = 0;
  column.read_whole(sample, std::span(&label, 1));
  return label < 0 ? std::nullopt : std::optional(label != normal);
}

bool can_reconstruct(std::span<const Port> inputs, std::span<const Port> outputs) {
  return !inputs.empty() && !outputs.empty() && inputs[0].takes_reals() && outputs[0].takes_reals() &&
         element_count(inputs[0].shape) == element_count(outputs[0].shape);
}

OpenedData open_to_reconstruct(const GivenData& given, const DataUser& user, std::optional<AnomalyLabels>& labels) {
  if (!can_reconstruct(user.inputs, user.outputs)) {
    fail(Code::BadData,
         "@reconstruct needs an output with as many real numbers as the input; the model takes {} and gives {}",
         describe_ports(user.inputs), describe_ports(user.outputs));
  }
  DataContext context = user.context;
  context.stored.class_names.clear();
  context.stored.record.label_columns.clear();
  DataRequest request = given.request;
  request.class_names.reset();
  std::optional<GivenData> part;
  if (given.is_folder && context.reads_targets && !request.label) {
    request.path = folder_of_classes(given.path(), context.purpose, context.warn);
    part.emplace(request);
  }
  const GivenData& data = part ? *part : given;
  context.reads_targets = context.reads_targets && holds_anomaly_labels(data);
  const std::array labelled{Port{.name = "label", .shape = {user.batch, any_classes}}};
  OpenedData opened = source_of(data).open(data, {user.inputs, labelled, user.batch, context});

  if (const std::optional<ArrayFile>& file = opened.targets[0]) {
    const std::vector<std::string> given_names = given_class_names(given.request);
    if (!opened.has_named_labels) {
      const Index normal = find_normal_class(given_names).value_or(0);
      labels = {column_of_labels(file->array, request.ignore_label), normal, fmt::format("class {}", normal)};
    } else if (const auto normal = choose_normal_class(data.path(), opened.class_names, given_names, context)) {
      labels = {column_of_labels(file->array, std::nullopt), *normal, in_quotes(opened.class_names[*normal])};
    }
  }
  opened.targets.assign(user.outputs.size(), std::nullopt);
  opened.class_names.clear();
  return opened;
}

}  // namespace circlet
