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

}  // namespace circlet
