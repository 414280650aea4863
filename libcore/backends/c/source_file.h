// NAME.c: a program's nodes as small functions, called steps, and the public functions that run lists of them. Lists
// keep the stack and the compiler's time small, however long the program is.
#pragma once

#include <array>
#include <bitset>

#include "backends/c/c_backend.h"
#include "backends/c/node_site.h"

namespace circlet::c {

// What a list of steps does.
enum Task { Start, Predict, Train, Finish, Tasks };

class SourceFile {
 public:
  // Writes all steps. Throws at a node that has no C form.
  SourceFile(FileScope& scope, const CBackend& backend);

  // For statements that belong to no node.
  NodeSite site() const { return site(scope_.compiled.program.order.front()); }
  NodeSite site(NodeId id) const { return {scope_, id}; }
  // Appends what runs the task's steps.
  void run(Task task, Site& site);
  // A public function whose first parameter is `void* arena`. `members` initialize its ModelCall, if it needs one.
  void define(const std::string& signature, const std::string& members, const NodeSite& body);

  Index multiply_adds(Task task) const { return multiply_adds_[task]; }
  std::string text(std::string_view header_file) const;

 private:
  using TaskSet = std::bitset<Tasks>;

  std::string block_of(NodeId id) const;
  void add_step(const std::string& title, TaskSet tasks, const std::string& body);

  FileScope& scope_;
  const CBackend& backend_;
  int steps_ = 0;
  std::array<std::vector<std::string>, Tasks> lists_;
  std::array<Index, Tasks> multiply_adds_{};
  std::string functions_;
};

}  // namespace circlet::c
