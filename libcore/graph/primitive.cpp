#include "graph/primitive.h"

namespace circlet {

std::shared_ptr<const Primitive> make_primitive(prim::Attributes attributes) {
  const Traits traits = std::visit([](const auto& known) { return known.traits(); }, attributes);
  return std::make_shared<const Primitive>(Primitive{std::move(attributes), traits});
}

Fields fields_of(const Primitive& primitive) {
  return std::visit(
      [](const auto& known) {
        if constexpr (requires { known.fields(); }) return known.fields();
        return Fields{};
      },
      primitive.attributes);
}

const std::byte* stored_in_place(const Node& node) {
  const auto* constant = node.as<prim::Constant>();
  if (constant == nullptr || constant->type != node.storage()) return nullptr;
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(constant->bytes.data()) % node.element_bytes() == 0;
  return is_aligned ? constant->bytes.data() : nullptr;
}

}  // namespace circlet
