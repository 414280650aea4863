// The values that follow from frozen constants, computed on this machine when they are first asked for.
#pragma once

#include <map>
#include <span>

#include "base/bytes.h"
#include "graph/graph.h"

namespace circlet::c {

class KnownValues {
 public:
  explicit KnownValues(const Graph& graph) : graph_(graph) {}

  // Of a node that follows_from_constants(). The bytes last as long as this object.
  std::span<const std::byte> of(NodeId id);

 private:
  // Its operands have been.
  Bytes compute(const Node& node) const;

  const Graph& graph_;
  std::map<NodeId, Bytes> values_;
};

}  // namespace circlet::c
