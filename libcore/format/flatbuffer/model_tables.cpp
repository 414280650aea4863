#include "format/flatbuffer/model_tables.h"

#include <algorithm>
#include <set>

#include "format/flatbuffer/operator_names.h"
#include "format/flatbuffer/operator_versions.h"

namespace circlet {
namespace {

constexpr int tflite_version = 3;

void write_option(TableWriter& table, std::string_view name, const Options::Value& value) {
  const bool is_real = is_float(table.type().at(name).number_type);
  const auto write = [&]<class T>(const T& held) {
    if constexpr (std::is_same_v<T, std::string>) {
      table.text(name, held);
    } else if constexpr (std::is_arithmetic_v<T>) {
      is_real ? table.real(name, held) : table.integer(name, held);
    } else {
      is_real ? table.reals(name, std::vector<float>(held.begin(), held.end())) : table.integers(name, held);
    }
  };
  std::visit(write, value);
}

class ModelTables {
 public:
  ModelTables(const Model& model, Format format, bool all_by_offset, WireDraft& draft)
      : model_(model), format_(format), all_by_offset_(all_by_offset), draft_(draft) {
    for (const Metadata& entry : model.metadata) metadata_buffers_.insert(entry.buffer);
  }

  TableOffset root(std::uint32_t version) {
    TableWriter table(draft_, "Model");
    table.integer("version", version);
    table.text("description", model_.description);
    write_all(table, "operator_codes", model_.operator_codes);
    write_all(table, "subgraphs", model_.subgraphs);
    write_all(table, "buffers", model_.buffers);
    if (!model_.metadata_buffers.empty()) table.integers("metadata_buffer", model_.metadata_buffers);
    if (!model_.metadata.empty()) write_all(table, "metadata", model_.metadata);
    if (!model_.signatures.empty()) write_all(table, "signature_defs", model_.signatures);
    return table.finish();
  }

 private:
  template <class T>
  void write_all(TableWriter& table, std::string_view name, const std::vector<T>& items) {
    table.each(name, items, [this](const T& item) { return write(item); });
  }

  int number_of(TensorType type) const {
    return type == TensorType::UInt4 && format_ == Format::Tflite ? tflite_uint4 : static_cast<int>(type);
  }

  void write_options(TableWriter& parent, std::string_view name, const Options& options) {
    if (options.table.empty()) return;
    TableWriter table(draft_, options.table);
    for (const Options::Field& field : options.fields) write_option(table, field.name, field.value);
    parent.member(name, options.table, table.finish());
  }

  void write_index_vector(TableWriter& parent, std::string_view name, const Sparsity::IndexVector& vector) {
    if (!vector.stored_as) return;
    const std::string_view type = vector.stored_as == TensorType::UInt8    ? "Uint8Vector"
                                  : vector.stored_as == TensorType::UInt16 ? "Uint16Vector"
                                                                           : "Int32Vector";
    TableWriter table(draft_, type);
    table.integers("values", vector.values);
    parent.member(name, type, table.finish());
  }

  TableOffset write(const Quantization& quantization) {
    TableWriter table(draft_, "QuantizationParameters");
    if (!quantization.min.empty()) table.reals("min", quantization.min);
    if (!quantization.max.empty()) table.reals("max", quantization.max);
    if (!quantization.scale.empty()) table.reals("scale", quantization.scale);
    if (!quantization.zero_point.empty()) table.integers("zero_point", quantization.zero_point);
    table.integer("quantized_dimension", quantization.quantized_dimension);
    write_options(table, "details", quantization.details);
    return table.finish();
  }

  TableOffset write(const Sparsity::Dimension& dimension) {
    TableWriter table(draft_, "DimensionMetadata");
    table.integer("format", dimension.compressed);
    table.integer("dense_size", dimension.dense_size);
    write_index_vector(table, "array_segments", dimension.segments);
    write_index_vector(table, "array_indices", dimension.indices);
    return table.finish();
  }

  TableOffset write(const Sparsity& sparsity) {
    TableWriter table(draft_, "SparsityParameters");
    table.integers("traversal_order", sparsity.traversal_order);
    table.integers("block_map", sparsity.block_map);
    write_all(table, "dim_metadata", sparsity.dimensions);
    return table.finish();
  }

  TableOffset write(const Tensor::Variant& variant) {
    TableWriter table(draft_, "VariantSubType");
    table.integers("shape", variant.shape);
    table.integer("type", number_of(variant.type));
    table.integer("has_rank", variant.has_rank);
    return table.finish();
  }

  TableOffset write(const Tensor& tensor) {
    TableWriter table(draft_, "Tensor");
    if (!tensor.name_absent || !tensor.name.empty()) table.text("name", tensor.name);
    table.integer("type", number_of(tensor.type));
    table.integers("shape", tensor.shape);
    if (!tensor.shape_signature.empty()) table.integers("shape_signature", tensor.shape_signature);
    table.integer("buffer", tensor.buffer);
    if (tensor.quantization) table.table("quantization", write(*tensor.quantization));
    if (tensor.sparsity) table.table("sparsity", write(*tensor.sparsity));
    table.integer("is_variable", tensor.is_variable);
    table.integer("has_rank", tensor.has_rank);
    if (!tensor.variants.empty()) write_all(table, "variant_tensors", tensor.variants);
    if (tensor.compression != 0) table.integer("compression_type", tensor.compression);
    return table.finish();
  }

  TableOffset write(const OperatorCode& code) {
    const int number = operator_number(code.type);
    TableWriter table(draft_, "OperatorCode");
    table.integer("deprecated_builtin_code", number < INT8_MIN || number > INT8_MAX ? INT8_MAX : number);
    table.integer("builtin_code", number);
    if (!code.custom_code.empty()) table.text("custom_code", code.custom_code);
    table.integer("version", format_ == Format::Tflite ? tflite_operator_version(code) : code.version);
    return table.finish();
  }

  TableOffset write(const Operator& op) {
    TableWriter table(draft_, "Operator");
    table.integer("opcode_index", op.code);
    table.integers("inputs", op.inputs);
    table.integers("outputs", op.outputs);
    write_options(table, "builtin_options", op.options);
    write_options(table, "builtin_options_2", op.options2);
    if (op.custom_options_by_offset || (all_by_offset_ && !op.custom_options.empty())) {
      table.blob("large_custom_options_offset", op.custom_options);
      table.integer("large_custom_options_size", op.custom_options.size());
    } else if (!op.custom_options.empty()) {
      table.blob("custom_options", op.custom_options);
    }
    if (!op.mutating_variable_inputs.empty()) table.integers("mutating_variable_inputs", op.mutating_variable_inputs);
    if (!op.intermediates.empty()) table.integers("intermediates", op.intermediates);
    table.integer("debug_metadata_index", op.debug_metadata_index);
    return table.finish();
  }

  TableOffset write(const Subgraph& graph) {
    TableWriter table(draft_, "SubGraph");
    if (!graph.name_absent || !graph.name.empty()) table.text("name", graph.name);
    write_all(table, "tensors", graph.tensors);
    table.integers("inputs", graph.inputs);
    table.integers("outputs", graph.outputs);
    write_all(table, "operators", graph.operators);
    table.integer("debug_metadata_index", graph.debug_metadata_index);
    if (graph.channels_first) table.integer("deprecated_data_format", 1);
    return table.finish();
  }

  TableOffset write(const Buffer& buffer) {
    const bool must_move = all_by_offset_ && !metadata_buffers_.contains(&buffer - model_.buffers.data());
    TableWriter table(draft_, "Buffer");
    if (buffer.by_offset || (must_move && !buffer.data.empty())) {
      table.blob("offset", buffer.data);
      table.integer("size", buffer.data.size());
    } else if (!buffer.data.empty()) {
      table.blob("data", buffer.data);
    }
    return table.finish();
  }

  TableOffset write(const Metadata& entry) {
    TableWriter table(draft_, "Metadata");
    table.text("name", entry.name);
    table.integer("buffer", entry.buffer);
    return table.finish();
  }

  TableOffset write(const Signature::Entry& entry) {
    TableWriter table(draft_, "TensorMap");
    table.text("name", entry.name);
    table.integer("tensor_index", entry.tensor);
    return table.finish();
  }

  TableOffset write(const Signature& signature) {
    TableWriter table(draft_, "SignatureDef");
    table.text("signature_key", signature.key);
    if (signature.retired_tag) table.text("deprecated_tag", *signature.retired_tag);
    table.integer("subgraph_index", signature.subgraph);
    write_all(table, "inputs", signature.inputs);
    write_all(table, "outputs", signature.outputs);
    return table.finish();
  }

  const Model& model_;
  Format format_;
  bool all_by_offset_;
  WireDraft& draft_;
  std::set<std::uint32_t> metadata_buffers_;
};

}  // namespace

void build_model_tables(const Model& model, Format format, bool all_by_offset, WireDraft& draft) {
  // ONE's own converter gives circle files version 0.
  const std::uint32_t circle_version = model.format == Format::Circle ? model.version : 0;
  const std::uint32_t version = format == Format::Tflite ? tflite_version : circle_version;
  draft.builder.Finish(ModelTables(model, format, all_by_offset, draft).root(version), draft.schema.identifier);
}

}  // namespace circlet
