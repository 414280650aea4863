// A model file as plain data, with the file's own numbering and everything that a rewrite has to keep.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/shape.h"
#include "model/options.h"
#include "model/tensor_type.h"

namespace circlet {

enum class Format { Circle, Tflite };

struct Quantization {
  std::vector<float> min, max;
  std::vector<float> scale;
  std::vector<std::int64_t> zero_point;
  int quantized_dimension = 0;
  Options details;  // custom, blockwise, multi-axis or MX
  Index block = 0;  // not 0 while the scales above are those of its blocks; see quantize/scheme/block_scales.h
};

struct Sparsity {
  struct IndexVector {
    std::optional<TensorType> stored_as;  // Int32, UInt16 or UInt8; nothing if the vector is absent
    std::vector<std::int32_t> values;
  };
  struct Dimension {
    bool compressed = false;
    int dense_size = 0;
    IndexVector segments, indices;
  };
  std::vector<int> traversal_order;
  std::vector<int> block_map;
  std::vector<Dimension> dimensions;
};

struct Tensor {
  struct Variant {
    Shape shape;
    TensorType type = TensorType::Float32;
    bool has_rank = false;
  };

  std::string name;
  TensorType type = TensorType::Float32;
  Shape shape;
  Shape shape_signature;  // empty, or the shape with -1 for each unknown dimension
  std::uint32_t buffer = 0;
  std::optional<Quantization> quantization;
  std::optional<Sparsity> sparsity;
  bool is_variable = false;
  bool has_rank = false;
  std::vector<Variant> variants;
  int compression = 0;
  std::uint32_t external_buffer = 0;  // the id of one of Model::external_buffers while that is unread, or 0
  bool name_absent = false;           // rather than empty
  bool declared_unsigned = false;     // INT8 here and UINT8 in the file; see quantize/simulate/normalize.h

  bool quantized() const { return quantization && !quantization->scale.empty() && is_integer(type); }
  bool has_block_scales() const {
    return has_quantization_scheme() && quantization->details.table == "BlockwiseQuantization";
  }
  // Its codes stand for real numbers, in a way that circlet can run.
  bool has_scales() const { return quantized() || has_block_scales(); }
  // Blockwise, multi-axis, MX or custom: its scales are not in `quantization->scale`.
  bool has_quantization_scheme() const {
    return quantization && !quantization->details.table.empty() && is_integer(type);
  }
};

struct OperatorCode {
  std::string type;  // as the schema spells it, "CONV_2D"; "UNKNOWN_<number>" for a code that is not in it
  std::string custom_code;
  int version = 1;
};

struct Operator {
  std::uint32_t code = 0;   // index into Model::operator_codes
  std::vector<int> inputs;  // -1 is an absent operand
  std::vector<int> outputs;
  Options options;
  Options options2;  // the second union, which StableHLO uses
  Bytes custom_options;
  bool custom_options_by_offset = false;
  std::vector<std::uint8_t> mutating_variable_inputs;
  std::vector<int> intermediates;
  int debug_metadata_index = -1;
};

struct Subgraph {
  std::string name;
  std::vector<Tensor> tensors;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<Operator> operators;
  int debug_metadata_index = -1;
  bool channels_first = false;  // circle's retired data_format
  bool name_absent = false;
};

struct Buffer {
  Bytes data;
  bool by_offset = false;    // stored behind the FlatBuffer
  bool is_external = false;  // read from another file; a written model has it inside
};

// A constant's bytes in another file.
struct ExternalBuffer {
  std::uint32_t id = 0;
  std::string file;
  std::uint64_t bytes = 0;
  bool is_packed = false;  // in a layout of some runtime's own
  std::uint64_t offset = 0;
  std::string path;   // where the file was looked for
  std::string fault;  // why it could not be read
};

struct Metadata {
  std::string name;
  std::uint32_t buffer = 0;
};

struct Signature {
  struct Entry {
    std::string name;
    std::uint32_t tensor = 0;
  };
  std::string key;
  std::uint32_t subgraph = 0;
  std::vector<Entry> inputs, outputs;
  std::optional<std::string> retired_tag;
};

struct Model {
  Format format = Format::Circle;
  std::uint32_t version = 0;
  std::string description;
  std::vector<OperatorCode> operator_codes;
  std::vector<Subgraph> subgraphs;
  std::vector<Buffer> buffers;
  std::vector<ExternalBuffer> external_buffers;
  std::vector<int> metadata_buffers;  // the retired list without names
  std::vector<Metadata> metadata;
  std::vector<Signature> signatures;

  Bytes appended_zip;
  std::uint64_t zip_position = 0;  // where the zip began in the file that it came from
  Bytes bundle;                    // the whole .litertlm file that it came from, if it did

  // Each table or field of the file that circlet's schema lacks. Such a model can be read, but not written.
  std::vector<std::string> unknown_parts;
  std::uint64_t file_bytes = 0;

  const std::string& type_of(const Operator& op) const { return operator_codes[op.code].type; }

  // Empty unless the tensor is a constant.
  Bytes data_of(const Tensor& tensor) const {
    return tensor.buffer < buffers.size() ? buffers[tensor.buffer].data : Bytes{};
  }
};

// The fields of a quantization's details that number a tensor of its subgraph, or hold -1.
inline constexpr std::string_view scale_tensor_fields[] = {"scales", "zero_points"};

// Arm's Vela compiles operators into this one, with the addresses of its operands built in.
bool is_vela_operator(const OperatorCode& code);

// What keeps the bytes of a tensor with an `external_buffer` from being read.
std::string external_fault(const Model& model, const Tensor& tensor);

// How many tensors and metadata entries point at each buffer.
std::vector<int> count_buffer_users(const Model& model);

// How messages name things: "operator 3 (CONV_2D)" and "tensor 7 ('conv/bias')", with " of subgraph 2" beyond the
// first.
std::string operator_label(const Model& model, int subgraph, int op);
std::string tensor_label(const Model& model, int subgraph, int tensor);

}  // namespace circlet
