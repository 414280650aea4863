#include "primitives/state.h"

#include "graph/primitive.h"

namespace circlet {

Value state_room(Value first) {
  return first.graph->add(
      {make_primitive(prim::State{}), {first.id}, first.shape(), first.node().element, Phase::Step});
}

Value recall(Value room) {
  return room.graph->add({make_primitive(prim::Recall{}), {room.id}, room.shape(), room.node().element, Phase::Pass});
}

void carry(Value value, Value room) {
  room.graph->add({make_primitive(prim::Carry{}), {value.id, room.id}, {0}, Element::Real, Phase::Pass});
}

Node carrying_part(Value value, Value room, Value start, Place place) {
  return {.primitive = make_primitive(prim::Carry{}),
          .inputs = {value.id, room.id, start.id},
          .shape = {0},
          .phase = Phase::Pass,
          .place = place};
}

bool carries_part(const Node& node) { return node.as<prim::Carry>() != nullptr && node.inputs.size() == 3; }

}  // namespace circlet
