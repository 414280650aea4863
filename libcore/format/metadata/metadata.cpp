#include "format/metadata/metadata.h"

#include <algorithm>

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "format/flatbuffer/table_reader.h"
#include "format/flatbuffer/table_tree.h"
#include "format/flatbuffer/word_tables.h"
#include "model/drop_unused.h"

namespace circlet {
namespace {

using namespace word_tables;

OneTable read_one_table(const Bytes& bytes, std::size_t unit) { return {std::ssize(read_table(bytes.span(), unit))}; }

OfflinePlan read_offline_plan(const Bytes& bytes) {
  Rest rest = bytes.span();
  OfflinePlan plan{.version = take_word(rest), .subgraph = take_word(rest)};
  const std::size_t count = take_word(rest);
  const Rest offsets = take(rest, count * word_bytes);
  plan.offsets.resize(count);
  decode(TensorType::Int32, offsets.data(), plan.offsets);
  return plan;
}

RuntimeVersion read_runtime_version(const Bytes& bytes) {
  constexpr std::size_t longest = 64;
  const std::string_view text = as_characters(bytes).substr(0, longest);
  return {std::string(text.substr(0, text.find('\0')))};
}

template <class Read>
auto read_nested(const Bytes& bytes, std::string_view root, std::string_view identifier, Read read) {
  WireFile file(nested_flatbuffer(bytes, identifier));
  return read(TableReader::root(file, schema::of_metadata().tables.at(root)));
}

std::string name_of_choice(const TableReader& table, std::string_view field, std::int64_t value) {
  const schema::Enum::Member* member = table.type().at(field).choices->find(value);
  return member != nullptr ? std::string(member->name) : std::to_string(value);
}

std::string chosen(const TableReader& table, std::string_view field) {
  return name_of_choice(table, field, table.integer(field));
}

ConverterRecord read_conversion(const TableReader& root) {
  ConverterRecord conversion;
  if (const auto converter = root.table("converter")) {
    conversion.tensorflow_version = converter->text("tensorflow_version");
    conversion.source = chosen(*converter, "source");
  }
  if (const auto options = root.table("options")) {
    for (const std::int64_t mode : options->integers("optimizations")) {
      conversion.optimizations.push_back(name_of_choice(*options, "optimizations", mode));
    }
  }
  return conversion;
}

StoredTraining read_training(const TableReader& root) {
  const auto optimizer = root.member("optimizer_options"), loss = root.member("loss_options");
  const auto setting = [&](std::string_view name) {
    return optimizer && optimizer->type().find(name) != nullptr ? std::optional(optimizer->real(name)) : std::nullopt;
  };
  return {.version = root.integer("version"),
          .optimizer = chosen(root, "optimizer"),
          .learning_rate = setting("learning_rate"),
          .beta1 = setting("beta1"),
          .beta2 = setting("beta2"),
          .epsilon = setting("epsilon"),
          .loss = chosen(root, "loss"),
          .from_logits = loss && loss->has("from_logits") && loss->flag("from_logits"),
          .reduction = chosen(root, "reduction"),
          .epochs = root.integer("epochs"),
          .batch_size = root.integer("batch_size"),
          .trainable_operators = root.integers("trainable_operators")};
}

ModelCard::File read_file_reference(const TableReader& file) { return {file.text("name"), chosen(file, "role")}; }

ModelCard::Port read_port(const TableReader& tensor) {
  ModelCard::Port port{.name = tensor.text("name"),
                       .description = tensor.text("description"),
                       .files = tensor.each("files", read_file_reference)};
  for (const auto& normalization : tensor.each("steps", [](const TableReader& s) { return s.member("options"); })) {
    if (!normalization || normalization->type().name != "Normalization") continue;
    port.mean = normalization->reals("mean");
    port.deviation = normalization->reals("std");
  }
  const auto content = tensor.table("content");
  const auto meaning = content ? content->member("meaning") : std::nullopt;
  if (meaning && meaning->type().name == "Sound") port.sample_rate = meaning->integer("hertz");
  return port;
}

ModelCard read_card(const TableReader& root) {
  ModelCard card{.name = root.text("name"),
                 .description = root.text("description"),
                 .version = root.text("version"),
                 .author = root.text("author"),
                 .license = root.text("license"),
                 .files = root.each("files", read_file_reference)};
  const std::vector<TableReader> subgraphs = root.each("subgraphs", [](const TableReader& table) { return table; });
  if (subgraphs.empty()) return card;
  card.inputs = subgraphs[0].each("inputs", read_port);
  card.outputs = subgraphs[0].each("outputs", read_port);
  std::ranges::move(subgraphs[0].each("files", read_file_reference), std::back_inserter(card.files));
  return card;
}

}  // namespace

DecodedMetadata decode_metadata(const Model& model, const Metadata& entry) try {
  const Bytes& bytes = model.buffers[entry.buffer].data;
  const std::string& name = entry.name;
  if (name == "min_runtime_version") return read_runtime_version(bytes);
  if (name == "ONE_source_table") return read_one_table(bytes, 1);
  if (name == "ONE_op_table" || name == "ONE_execution_plan_table") return read_one_table(bytes, word_bytes);
  if (name == "OfflineMemoryAllocation") return read_offline_plan(bytes);
  if (name == "CONVERSION_METADATA") return read_nested(bytes, "Conversion", "", read_conversion);
  if (name == training_entry) return read_nested(bytes, "Training", "CTR0", read_training);
  if (name == card_entry) return read_nested(bytes, "ModelCard", "M001", read_card);
  if (name == record_entry) return parse_record(bytes);
  return UnknownMetadata{};
} catch (const Error& error) {
  return DamagedMetadata{error.what()};
}

Bytes encode_training(const StoredTraining& training) {
  TableTree optimizer{"Sgd", {{"learning_rate", training.learning_rate.value_or(0)}}};
  if (training.optimizer == "adam") {
    optimizer.type = "Adam";
    optimizer.edit<float>("beta1") = training.beta1.value_or(0);
    optimizer.edit<float>("beta2") = training.beta2.value_or(0);
    optimizer.edit<float>("epsilon") = training.epsilon.value_or(0);
  }
  TableTree loss{"Mse"};
  if (training.loss != "mse") {
    loss.type = training.loss == "cross_entropy" ? "CrossEntropy" : "SparseCrossEntropy";
    loss.edit<std::int64_t>("from_logits") = training.from_logits ? 1 : 0;
  }
  const TableTree root{"Training",
                       {{"version", training.version},
                        {"optimizer", enum_value("Optimizer", training.optimizer)},
                        {"optimizer_options", TableTree::Tables{optimizer}},
                        {"loss", enum_value("Loss", training.loss)},
                        {"loss_options", TableTree::Tables{loss}},
                        {"epochs", training.epochs},
                        {"batch_size", training.batch_size},
                        {"reduction", enum_value("Reduction", training.reduction)},
                        {"trainable_operators", training.trainable_operators}}};
  return serialize_tree(root, "CTR0");
}

const Metadata* find_metadata(const Model& model, std::string_view name) {
  const auto entry = std::ranges::find(model.metadata, name, &Metadata::name);
  return entry != model.metadata.end() ? &*entry : nullptr;
}

void drop_metadata(Model& model, std::string_view name) {
  if (find_metadata(model, name) == nullptr) return;
  const std::vector<int> users_before = count_buffer_users(model);
  std::erase_if(model.metadata, [&](const Metadata& entry) { return entry.name == name; });
  empty_abandoned_buffers(model, users_before);
}

void set_metadata(Model& model, std::string_view name, const Bytes& bytes) {
  const Metadata* old = find_metadata(model, name);
  auto buffer = static_cast<std::uint32_t>(std::max<std::size_t>(model.buffers.size(), 1));  // buffer 0 stays empty
  if (old != nullptr && old->buffer != 0 && count_buffer_users(model)[old->buffer] == 1) {
    buffer = old->buffer;
  } else {
    model.buffers.resize(buffer + 1);
  }
  model.buffers[buffer] = {bytes};
  std::erase_if(model.metadata, [&](const Metadata& entry) { return entry.name == name; });
  model.metadata.push_back({std::string(name), buffer});
}

}  // namespace circlet
