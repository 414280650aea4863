// What pays follows from the time of a packed product over that of one with floats that were decoded and transposed
// beforehand, as CPU time on a Xeon with AVX-512 and 2 MiB of second-level cache:
//
//                               128 x 640 weights         2048 x 2048
//   rows                       1     16    32    128      1     16    32    128
//   int8                       1.7   1.4   1.3   1.0      0.3   0.6   0.9   0.9
//   float16                    1.0   2.0   1.6   1.1      0.2   0.7   1.2   1.0
//   float32                    4.4   1.7   1.5   1.0      1.3   1.2   1.5   1.0
//   int8, the input's gradient 0.9   1.0   0.9   1.0      0.2   0.4   0.4   0.7
//
// So narrow weights are read packed once their floats would not stay in the cache, and float32 only if a sample also
// brings many rows. Training reads codes at any size: it is what memory is short for, and its backward pass loses
// nothing. Generation has each plan for a few tokens, and reads large float32 weights where they lie, with no copy.
#include "passes/read_packed.h"

#include <algorithm>

#include "graph/primitive.h"
#include "passes/readers.h"
#include "primitives/packing.h"
#include "primitives/state.h"

namespace circlet {
namespace {

constexpr Index cached_elements = 1 << 20;  // of all the weights together
constexpr Index many_rows = 128;
constexpr Index panel_elements = 128 * 64;   // of a product's scratch: smaller weights would save nothing
constexpr Index least_picked_elements = 16;  // a lookup of fewer would spend its time on calls

std::optional<Packed> packed_form(const Node& node) {
  if (const auto* unpack = node.as<prim::Unpack>()) return unpack->packed;
  const bool is_float_tensor = node.storage() == TensorType::Float32 && node.place.tensor >= 0;
  if (is_float_tensor && stored_in_place(node) != nullptr) return as_packed(kernels::Packing::Float32, node.shape);
  return as_packed_weights(node);
}

bool transposes_matrix(const Strided& window, const kernels::PackedMatrix& matrix) {
  Shape sizes_and_strides;
  for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
    if (window.shape[axis] != 1)
      sizes_and_strides.insert(sizes_and_strides.end(), {window.shape[axis], window.strides[axis]});
  }
  return window.offset == 0 && sizes_and_strides == Shape{matrix.columns, 1, matrix.rows, matrix.columns};
}

// The same product, if its right operand is the whole matrix, which it now reads in the transposed layout or not.
std::optional<prim::MatMul> packed_product(prim::MatMul product, const Packed& packed, bool reads_transposed) {
  using prim::MatMul;
  const Index rows = packed.matrix.rows, columns = packed.matrix.columns;
  const auto moves = [](const MatMul::Axis& axis) { return axis.extent > 1 && axis.stride[MatMul::Right] != 0; };
  if (rows == 1 || columns == 1 || std::ranges::any_of(product.batch, moves)) return std::nullopt;
  for (const auto& [down, across] : {std::pair{&product.k, &product.n}, std::pair{&product.n, &product.k}}) {
    const Shape walk{down->extent, down->stride[MatMul::Right], across->extent, across->stride[MatMul::Right]};
    if (walk != (reads_transposed ? Shape{rows, 1, columns, rows} : Shape{rows, columns, columns, 1})) continue;
    down->stride[MatMul::Right] = columns;
    across->stride[MatMul::Right] = 1;
    product.packed = packed;
    return product;
  }
  return std::nullopt;
}

// Weights whose readers can all take them packed.
struct PackableWeights {
  struct Reader {
    NodeId id = no_node;
    int position = 0;
    prim::Attributes attributes;  // that it would have
  };

  NodeId id = no_node;
  Packed packed;
  std::vector<Reader> readers;
  std::optional<Index> fewest_rows;  // that a sample brings to a product, if any reads them
};

class PackedReading {
 public:
  PackedReading(Graph& graph, bool prefers_codes)
      : graph_(graph), prefers_codes_(prefers_codes), readers_(list_readers(graph)) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (readers_[id].empty() && !graph[id].primitive->traits.has_effect) continue;
      trains_ = trains_ || graph[id].backward;
      generates_ = generates_ || carries_part(graph[id]);
    }
  }

  void run() {
    std::vector<PackableWeights> found;
    Index multiplied = 0;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (readers_[id].empty() || graph_[id].phase >= Phase::Pass) continue;
      const std::optional<Packed> packed = packed_form(graph_[id]);
      if (!packed) continue;
      PackableWeights weights{id, *packed};
      if (!add_readers(weights, id, false)) continue;
      if (weights.fewest_rows) multiplied += packed->elements();
      found.push_back(std::move(weights));
    }
    for (const PackableWeights& weights : found) {
      if (pays(weights, multiplied > cached_elements)) rewrite(weights);
    }
  }

 private:
  // Those of `value`, which is the weights behind reshapes and at most one transposition. False if one needs floats.
  bool add_readers(PackableWeights& weights, NodeId value, bool is_transposed) const {
    const kernels::PackedMatrix& matrix = weights.packed.matrix;
    for (const NodeId id : readers_[value]) {
      const Node& node = graph_[id];
      int reads = 0;
      Node::for_each_operand(node, [&](NodeId operand) { reads += operand == value ? 1 : 0; });
      if (reads > 1) return false;
      const auto* view = node.as<prim::View>();
      if (node.primitive->traits.is_alias || (view && !is_transposed && transposes_matrix(view->window, matrix))) {
        if (!add_readers(weights, id, is_transposed || view != nullptr)) return false;
      } else if (const auto* product = node.as<prim::MatMul>(); product && node.inputs[1] == value) {
        // As a sequence's first step, from a constant state: a device gets only the result.
        if (prefers_codes_ && node.phase == Phase::Once && graph_[weights.id].as<prim::Unpack>() != nullptr) continue;
        const std::optional<prim::MatMul> packed = packed_product(*product, weights.packed, is_transposed);
        if (!packed || !node.per_sample()) return false;
        weights.readers.push_back({id, 1, *packed});
        const Index rows = node.primitive->traits.macs / weights.packed.elements();
        weights.fewest_rows = std::min(weights.fewest_rows.value_or(rows), rows);
      } else if (const auto* gather = node.as<prim::Gather>(); gather && !gather->scatters && !is_transposed) {
        if (gather->inner % matrix.columns != 0 || gather->inner < least_picked_elements) return false;
        prim::Gather packed = *gather;
        packed.packed = weights.packed;
        weights.readers.push_back({id, 0, packed});
      } else {
        return false;
      }
    }
    return true;
  }

  bool pays(const PackableWeights& weights, bool exceeds_cache) const {
    if (graph_[weights.id].phase == Phase::Step) return true;  // dense() has left these in the file's layout for it
    const int bits = bits_of(weights.packed.matrix.type);
    if (prefers_codes_ && bits <= 8) return true;
    if (weights.packed.elements() <= panel_elements) return false;
    if (!weights.fewest_rows) return true;
    if (bits == 32) return exceeds_cache && (generates_ || *weights.fewest_rows >= many_rows);
    return exceeds_cache || (trains_ && bits <= 8);
  }

  void rewrite(const PackableWeights& weights) {
    Node& node = graph_[weights.id];
    const std::vector<NodeId> sources = node.as<prim::Unpack>() != nullptr ? node.inputs : std::vector{weights.id};
    if (const auto* round = node.as<prim::RoundWeights>()) {
      node.primitive = make_primitive(prim::PackWeights{*round, weights.packed});
      node.shape = {weights.packed.bytes()};
      node.element = Element::Integer;
      node.stored_as = TensorType::UInt8;
    } else if (const auto* floats = node.as<prim::Constant>()) {
      const Place place = node.place;
      node = mapped_bytes(floats->bytes);
      node.place = place;
    }
    for (const PackableWeights::Reader& reader : weights.readers) {
      Node& reading = graph_[reader.id];
      reading.primitive = make_primitive(reader.attributes);
      reading.inputs[reader.position] = sources[0];
      reading.inputs.insert(reading.inputs.end(), sources.begin() + 1, sources.end());
    }
  }

  Graph& graph_;
  bool prefers_codes_;
  ReaderLists readers_;
  bool trains_ = false, generates_ = false;
};

}  // namespace

void read_packed(Graph& graph, bool prefers_codes) {
  PackedReading(graph, prefers_codes).run();
  graph.forget_shared();
}

}  // namespace circlet
