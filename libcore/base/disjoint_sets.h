// Union-find.
#pragma once

#include <numeric>
#include <vector>

namespace circlet {

// The numbers below a count, in groups that can be joined. Each group is known by one of them, its root.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  int root_of(int member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  // The first one's root stays.
  void join(int first, int second) { parent_[root_of(second)] = root_of(first); }

 private:
  std::vector<int> parent_;
};

}  // namespace circlet
