// The Site of a node in a planned program.
#pragma once

#include "backends/c/flash.h"
#include "backends/c/known_values.h"
#include "backends/c/routines.h"
#include "backends/c/site.h"
#include "memory/plan_search.h"

namespace circlet::c {

// What the nodes of one file share.
struct FileScope {
  const Model& model;
  const Compiled& compiled;
  TrainingRule training{};
  KnownValues known{compiled.program.graph};
  Flash flash{};
  UsedRoutines routines{};
};

// Its statements belong in a function that has `arena`, and a pointer `call` to the file's ModelCall.
class NodeSite : public Site {
 public:
  NodeSite(FileScope& scope, NodeId id);

  std::string read(NodeId id) override;
  std::string out() override { return read(id_); }
  std::string scratch() override;
  std::string model_input(int port) override;
  std::string model_output(int port) override;
  std::string model_target(int output) override;
  std::string train_call() override { return "&call->training"; }
  const TrainingRule& training() const override { return scope_.training; }
  bool accumulates() const override;
  std::optional<std::span<const std::byte>> known(NodeId id) override;
  std::string table(std::string_view role, TensorType type, std::span<const std::byte> elements) override;
  std::string record(std::string_view type, const std::string& initializer) override;
  std::string routine(std::string_view name) override;
  void line(std::string statement) override { lines.push_back(std::move(statement)); }

  std::vector<std::string> lines;

 private:
  std::string address(std::string_view type, int buffer) const;

  FileScope& scope_;
  NodeId id_;
};

// The node's operator or else its tensor, for comments and errors. Empty if it has neither.
std::string origin_of(const Model& model, const Node& node);

}  // namespace circlet::c
