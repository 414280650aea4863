#include "primitives/packing.h"

#include <algorithm>
#include <array>

#include "graph/primitive.h"
#include "primitives/constant.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

std::optional<kernels::Packing> narrow_packing(TensorType type, bool has_qparams) {
  if (type == TensorType::Float16 && !has_qparams) return kernels::Packing::Float16;
  if (!has_qparams) return std::nullopt;
  if (type == TensorType::Int8) return kernels::Packing::Int8;
  if (type == TensorType::UInt8) return kernels::Packing::UInt8;
  if (type == TensorType::Int4) return kernels::Packing::Int4;
  if (type == TensorType::UInt4) return kernels::Packing::UInt4;
  if (type == TensorType::Int2) return kernels::Packing::Int2;
  return std::nullopt;
}

std::optional<Packed> as_packed_blocks(kernels::Packing type, const Shape& shape, Index blocks) {
  const Index count = element_count(shape), block = count / blocks;
  if (shape.size() < 2) return std::nullopt;
  const Index columns = shape.back() % block == 0 ? shape.back() : block;
  return Packed{{type, count / columns, columns, columns / block, block}, blocks};
}

}  // namespace

std::optional<Packed> as_packed(kernels::Packing type, const Shape& shape, const ChannelQuantParams& channels) {
  const Index count = element_count(shape), groups = std::ssize(channels.qparams_list);
  if (shape.size() < 2 || count == 0) return std::nullopt;
  if (channels.are_blocks) return as_packed_blocks(type, shape, groups);
  if (groups <= 1) return Packed{{type, count / shape.back(), shape.back(), 0, shape.back()}, groups};
  if (channels.run == 1) return Packed{{type, count / groups, groups, 0, 1}, groups};
  if (groups * channels.run == count) return Packed{{type, groups, channels.run, 1, channels.run}, groups};
  return std::nullopt;
}

std::optional<Packed> as_packed_weights(const Node& node) {
  const auto* round = node.as<prim::RoundWeights>();
  if (round == nullptr || round->channels.qparams_list.empty() || !round->channels.qparams_list[0].codes.fits_byte())
    return std::nullopt;
  std::optional<Packed> packed = as_packed(kernels::Packing::UInt8, node.shape, round->channels);
  if (packed) packed->has_zero_points = packed->scales_lead = true;
  return packed;
}

Value add_packed_scales(Graph& graph, const ChannelQuantParams& channels, Packed& packed) {
  packed.has_zero_points =
      std::ranges::any_of(channels.qparams_list, [](const QuantParams& qparams) { return qparams.zero_point != 0; });
  const Shape rows{packed.has_zero_points ? 2 : 1, packed.groups};
  std::vector<float> scales(element_count(rows));
  for (Index group = 0; group < packed.groups; ++group) {
    scales[group] = channels.qparams_list[group].scale;
    if (packed.has_zero_points)
      scales[packed.groups + group] = static_cast<float>(channels.qparams_list[group].zero_point);
  }
  return constant(graph, std::move(scales), rows);
}

std::optional<Value> unpacked_constant(Graph& graph, const Bytes& bytes, TensorType type, const Shape& shape,
                                       const ChannelQuantParams& channels) {
  const std::optional<kernels::Packing> packing = narrow_packing(type, !channels.qparams_list.empty());
  std::optional<Packed> packed = packing ? as_packed(*packing, shape, channels) : std::nullopt;
  const bool is_aligned = type != TensorType::Float16 || reinterpret_cast<std::uintptr_t>(bytes.data()) % 2 == 0;
  if (!packed || !is_aligned) return std::nullopt;

  std::vector<NodeId> inputs{graph.add(mapped_bytes(bytes)).id};
  if (packed->groups > 0) inputs.push_back(add_packed_scales(graph, channels, *packed).id);
  return graph.add({make_primitive(prim::Unpack{*packed}), std::move(inputs), shape});
}

std::optional<Value> unpacked_blocks(const Bytes& bytes, TensorType type, const Shape& shape, Value scales,
                                     Value zero_points) {
  const std::optional<kernels::Packing> packing = narrow_packing(type, true);
  std::optional<Packed> packed = packing ? as_packed_blocks(*packing, shape, scales.count()) : std::nullopt;
  if (!packed) return std::nullopt;
  packed->has_zero_points = static_cast<bool>(zero_points);
  const Value numbers = zero_points ? concatenate(std::array{scales, zero_points}, 0) : scales;
  Graph& graph = *scales.graph;
  return graph.add({make_primitive(prim::Unpack{*packed}), {graph.add(mapped_bytes(bytes)).id, numbers.id}, shape});
}

Node mapped_bytes(Bytes bytes) {
  const auto size = static_cast<Index>(bytes.size());
  return {.primitive = make_primitive(prim::Constant{std::move(bytes), TensorType::UInt8, true}),
          .shape = {size},
          .element = Element::Integer,
          .stored_as = TensorType::UInt8};
}

}  // namespace circlet
