// What a node computes, as plain data. Include this to look at a node's attributes or traits; graph.h leaves it out,
// since nearly every file includes that.
#pragma once

#include <memory>

#include "graph/attributes.h"
#include "graph/graph.h"

namespace circlet {

// Never changed, so that copies of a graph share it: the planner makes many.
struct Primitive {
  prim::Attributes attributes;
  Traits traits;  // follow from the attributes
};

std::shared_ptr<const Primitive> make_primitive(prim::Attributes attributes);

// The attributes, to print.
Fields fields_of(const Primitive& primitive);

template <class P>
const P* Node::as() const {
  return std::get_if<P>(&primitive->attributes);
}

// A constant's bytes, if they are its value as they lie; else null.
const std::byte* stored_in_place(const Node& node);

}  // namespace circlet
