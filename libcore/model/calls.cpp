#include "model/calls.h"

namespace circlet {

std::vector<SubgraphCall> calls_of(const Operator& op) {
  const Options& options = op.options;
  if (options.table == "WhileOptions") {
    return {{options.integer("cond_subgraph_index")}, {options.integer("body_subgraph_index"), 0, true}};
  }
  if (options.table == "IfOptions") {
    return {{options.integer("then_subgraph_index"), 1}, {options.integer("else_subgraph_index"), 1}};
  }
  if (options.table == "CallOptions") return {{options.integer("subgraph")}};
  if (options.table == "CallOnceOptions") return {{options.integer("init_subgraph_index")}};
  if (op.options2.table == "StableHLOCompositeOptions") return {{op.options2.integer("decomposition_subgraph_index")}};
  return {};
}

}  // namespace circlet
