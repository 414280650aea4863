// The kernels of attention: the loops over samples and heads, and each thread's share of them.
#include "kernels/attention.h"

#include "backends/cpu/kernels.h"

namespace circlet::cpu {
namespace {

using prim::Attention;

kernels::Attention head_shape(const Attention& a, Index scratch_goal) {
  using enum Attention::Role;
  return {.queries = a.queries.extent,
          .keys = a.keys.extent,
          .depth = a.depth.extent,
          .value_depth = a.value_depth.extent,
          .q_stride = a.queries.stride[Query],
          .mask_stride = a.queries.stride[Mask],
          .out_stride = a.queries.stride[Out],
          .k = {a.keys.stride[Key], a.depth.stride[Key]},
          .v = {a.keys.stride[Val], a.value_depth.stride[Val]},
          .scale = a.scale,
          .masking = a.masking,
          .fill = a.fill,
          .scratch_goal = scratch_goal};
}

Attention::PerRole head_offsets(const Attention& a, Index head) {
  Attention::PerRole offset = a.offset;
  for (auto axis = a.heads.rbegin(); axis != a.heads.rend(); head /= (axis++)->extent) {
    for (int role = 0; role < Attention::Roles; ++role) offset[role] += head % axis->extent * axis->stride[role];
  }
  return offset;
}

kernels::AttentionInputs head_inputs(const Attention& a, const Call& call, Index sample,
                                     const Attention::PerRole& offset) {
  const auto input = [&](Attention::Role role) { return call.in(role, sample) + offset[role]; };
  return {input(Attention::Query), input(Attention::Key), input(Attention::Val),
          a.masking == Attention::Masking::None ? nullptr : input(Attention::Mask)};
}

void attend(const Attention& a, const Call& call) {
  const kernels::Attention shape = head_shape(a, call.scratch_goal);
  const Index heads = a.head_count();
  // Threads take runs of queries, which may begin and end within a head.
  const Index grain = kernels::cache_line_floats;
  const Index span = (shape.queries + grain - 1) / grain * grain;
  const auto [begin, end] = call.part.of(call.samples * heads * span, grain);
  for (Index head = begin / span; head * span < end; ++head) {
    const Attention::PerRole offset = head_offsets(a, head % heads);
    kernels::attention(shape, head_inputs(a, call, head / heads, offset),
                       {std::max<Index>(begin - head * span, 0), std::min(end - head * span, shape.queries)},
                       call.out(head / heads) + offset[Attention::Out], call.scratch);
  }
}

void attend_backward(const prim::AttentionGradient& gradient, const Call& call) {
  const Attention& a = gradient.of;
  const kernels::Attention shape = head_shape(a, call.scratch_goal);
  const Index heads = a.head_count();
  const Index sharers = a.sharing_heads();
  // Heads that share k and v add into one gradient, so a thread takes them all. Spare threads join others.
  const Index groups = call.samples * heads / sharers;
  const int together = static_cast<int>(std::max<Index>(call.part.count / groups, 1));
  const kernels::Part team{call.part.index / together, call.part.count / together};
  if (team.index >= team.count) return;
  const auto [begin, end] = team.of(groups);
  for (Index head = begin * sharers; head < end * sharers; ++head) {
    const Index sample = head / heads;
    const Attention::PerRole offset = head_offsets(a, head % heads);
    const Attention::PerRole place = head_offsets(gradient.places, head % heads);
    const auto rows = [&](Attention::Role role, const Attention::Axis& axis) {
      float* const data = gradient.wanted[role] ? call.out(sample) + place[role] : nullptr;
      return kernels::AttentionGradients::Rows{data, axis.stride[role]};
    };
    kernels::attention_gradient(
        shape, head_inputs(a, call, sample, offset),
        call.in(static_cast<int>(call.inputs.size()) - 1, sample) + offset[Attention::Out],
        {rows(Attention::Query, gradient.places.queries), rows(Attention::Key, gradient.places.keys),
         rows(Attention::Val, gradient.places.keys), head % sharers > 0},
        call.scratch, {call.part.index % together, together});
  }
}

}  // namespace

Kernel kernel_for(const Attention& attention, Site /*site*/) {
  return [&attention](const Call& call) { attend(attention, call); };
}

Kernel kernel_for(const prim::AttentionGradient& gradient, Site /*site*/) {
  return [&gradient](const Call& call) { attend_backward(gradient, call); };
}

Index scratch_for(const Attention& attention, Index goal) { return attention_scratch(head_shape(attention, goal)); }

Index scratch_for(const prim::AttentionGradient& gradient, Index goal) {
  return attention_gradient_scratch(head_shape(gradient.of, goal));
}

}  // namespace circlet::cpu
