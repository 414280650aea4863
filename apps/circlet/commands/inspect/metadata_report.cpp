#include "commands/inspect/metadata_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "format/metadata/metadata.h"
#include "format/zip/zip_files.h"
#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

// However a file is made, these bound what is inflated.
constexpr std::size_t label_files_read = 8, label_bytes_read = std::size_t{256} << 10;
constexpr std::size_t labels_shown = 10;

// One decoded entry in both formats, so that neither can lack something. The text leaves out empty values.
struct Facts {
  Json json = Json::object({});
  std::vector<std::string> lines;

  void say(std::string_view key, std::string_view value) {
    if (!value.empty()) lines.push_back(fmt::format("{}: {}", key, value));
  }
  template <class T>
  Facts& add(std::string_view key, const T& value) {
    json.add(key, value);
    say(key, fmt::format("{}", value));
    return *this;
  }
  template <class T>
  Facts& add(std::string_view key, const std::vector<T>& values) {
    json.add(key, values);
    say(key, fmt::format("{}", fmt::join(values, ", ")));
    return *this;
  }
  template <class T>
  Facts& add(std::string_view key, const std::optional<T>& value) {
    return value ? add(key, *value) : *this;
  }
  // An array of objects, each a line of text.
  template <class T, class Describe>
  Facts& add_each(std::string_view key, const std::vector<T>& items, Describe describe) {
    json.add(key, Json::indexed(items.size(), [&](std::size_t i) {
               const Facts item = describe(items[i]);
               say(fmt::format("{}[{}]", key, i), join(item.lines, "; "));
               return item.json;
             }));
    return *this;
  }
};

Facts file_facts(const ModelCard::File& file) { return Facts().add("name", file.name).add("role", file.role); }

Facts port_facts(const ModelCard::Port& port) {
  return Facts()
      .add("name", port.name)
      .add("description", port.description)
      .add("mean", port.mean)
      .add("std", port.deviation)
      .add("sample_rate", port.sample_rate)
      .add_each("files", port.files, file_facts);
}

Facts label_facts(const ZipLines& file) {
  Facts facts = Facts().add("file", file.file).add("damaged", file.damage);
  if (file.complete) facts.add("count", file.lines.size());
  if (file.damage) return facts;
  return facts.add("first",
                   std::vector(file.lines.begin(), file.lines.begin() + std::min(labels_shown, file.lines.size())));
}

std::vector<std::string> label_files(const ModelCard& card) {
  std::vector<std::string> names;
  const auto add = [&](const std::vector<ModelCard::File>& files) {
    for (const ModelCard::File& file : files) {
      const bool is_new = std::ranges::count(names, file.name) == 0;
      if (file.holds_labels() && is_new && names.size() < label_files_read) names.push_back(file.name);
    }
  };
  for (const ModelCard::Port& port : card.outputs) add(port.files);
  for (const ModelCard::Port& port : card.inputs) add(port.files);
  add(card.files);
  return names;
}

struct Describe {
  const Model& model;

  Facts operator()(const UnknownMetadata&) const { return {}; }
  Facts operator()(const DamagedMetadata& entry) const { return Facts().add("damaged", entry.reason); }
  Facts operator()(const RuntimeVersion& entry) const { return Facts().add("version", entry.version); }
  Facts operator()(const OneTable& table) const { return Facts().add("entries", table.entries); }

  Facts operator()(const ConverterRecord& conversion) const {
    return Facts()
        .add("tensorflow_version", conversion.tensorflow_version)
        .add("source", conversion.source)
        .add("optimizations", conversion.optimizations);
  }

  Facts operator()(const OfflinePlan& plan) const {
    Facts facts;
    facts.json.add("offsets", plan.offsets);
    return facts.add("version", plan.version)
        .add("subgraph", plan.subgraph)
        .add("tensors", plan.offsets.size())
        .add("placed", std::ranges::count_if(plan.offsets, [](Index offset) { return offset >= 0; }));
  }

  Facts operator()(const StoredTraining& training) const {
    return Facts()
        .add("version", training.version)
        .add("optimizer", training.optimizer)
        .add("learning_rate", training.learning_rate)
        .add("beta1", training.beta1)
        .add("beta2", training.beta2)
        .add("epsilon", training.epsilon)
        .add("loss", training.loss)
        .add("from_logits", training.from_logits)
        .add("reduction", training.reduction)
        .add("epochs", training.epochs)
        .add("batch_size", training.batch_size)
        .add("trainable_operators", training.trainable_operators);
  }

  Facts operator()(const DataRecord& record) const {
    const auto all = [](const auto& items, auto member) {
      std::vector<double> values;
      values.reserve(items.size());
      for (const auto& item : items) values.push_back(item.*member);
      return values;
    };
    const SignalSettings& signals = record.signals;
    return Facts()
        .add("subgraph", record.subgraph)
        .add("columns", record.columns)
        .add("scale", all(record.arrays.scaling, &Rescale::scale))
        .add("offset", all(record.arrays.scaling, &Rescale::offset))
        .add("raw_type", record.arrays.raw_type)
        .add("raw_lowest", all(record.arrays.raw_ranges, &ValueRange::low))
        .add("raw_highest", all(record.arrays.raw_ranges, &ValueRange::high))
        .add("folded_scale", all(record.folded, &Rescale::scale))
        .add("folded_offset", all(record.folded, &Rescale::offset))
        .add("label_columns", record.label_columns)
        .add("features", signals.features)
        .add("sample_rate", signals.sample_rate)
        .add("skip_calls", signals.skip_calls)
        .add("window_rows", signals.window ? std::optional(signals.window->rows) : std::nullopt)
        .add("window_hop", signals.window ? std::optional(signals.window->hop) : std::nullopt)
        .add("reconstructs", signals.reconstructs ? std::optional(true) : std::nullopt)
        .add("error_threshold", record.error_threshold)
        .add("ignore_label", record.ignore_label)
        .add("keypoints", record.keypoints > 0 ? std::optional(record.keypoints) : std::nullopt);
  }

  Facts operator()(const ModelCard& card) const {
    return Facts()
        .add("name", card.name)
        .add("description", card.description)
        .add("version", card.version)
        .add("author", card.author)
        .add("license", card.license)
        .add_each("inputs", card.inputs, port_facts)
        .add_each("outputs", card.outputs, port_facts)
        .add_each("files", card.files, file_facts)
        .add_each("labels", read_zip_lines(model.appended_zip, label_files(card), label_bytes_read), label_facts);
  }
};

// Only the first entry of a name is decoded, as runtimes do. Many could point at one large buffer.
std::vector<Facts> entry_facts(const Model& model) {
  std::set<std::string_view> seen;
  std::vector<Facts> all;
  all.reserve(model.metadata.size());
  for (const Metadata& entry : model.metadata) {
    all.push_back(seen.insert(entry.name).second ? std::visit(Describe{model}, decode_metadata(model, entry))
                                                 : Facts());
  }
  return all;
}

Facts zip_facts(const Model& model) {
  const ZipListing zip = list_zip(model.appended_zip);
  return Facts().add("damaged", zip.damage).add_each("files", zip.files, [](const ZipListing::File& file) {
    return Facts().add("name", file.name).add("bytes", file.bytes);
  });
}

}  // namespace

std::string metadata_text(const Model& model) {
  Table table({{"", Table::Label}, {"", Table::Number}, {"", Table::Wrapped}});
  const auto add = [&](const std::string& name, const Bytes& bytes, const Facts& facts) {
    table.add({name, size_text(bytes.size()), facts.lines.empty() ? "" : facts.lines[0]});
    for (std::size_t i = 1; i < facts.lines.size(); ++i) table.add({"", "", facts.lines[i]});
  };
  if (!model.description.empty()) table.add({"description", "", model.description});
  const std::vector<Facts> facts = entry_facts(model);
  for (std::size_t i = 0; i < facts.size(); ++i) {
    add(model.metadata[i].name, model.buffers[model.metadata[i].buffer].data, facts[i]);
  }
  if (!model.appended_zip.empty()) add("appended zip", model.appended_zip, zip_facts(model));
  for (const std::string& part : model.unknown_parts) table.add({"unknown to circlet", "", part});
  return heading("Metadata") + table.render();
}

Json metadata_json(const Model& model) {
  const std::vector<Facts> facts = entry_facts(model);
  return Json::indexed(facts.size(), [&](std::size_t i) {
    const Metadata& entry = model.metadata[i];
    return Json::object(
        {{"name", entry.name}, {"bytes", model.buffers[entry.buffer].data.size()}, {"content", facts[i].json}});
  });
}

Json appended_zip_json(const Model& model) { return model.appended_zip.empty() ? Json() : zip_facts(model).json; }

}  // namespace circlet::app
