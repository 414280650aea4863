#include "format/one/onert_slots.h"

#include <algorithm>
#include <list>
#include <map>
#include <numeric>
#include <set>

#include "base/diagnostic.h"

namespace circlet {
namespace {

using Keys = std::vector<int>;

// The order in which a libstdc++ hash table lists integers: a key goes ahead of the others of its bucket, or ahead of
// all if there are none.
class HashOrder {
 public:
  explicit HashOrder(const Keys& keys) {
    for (const int key : keys) add(key);
  }

  void add(int key) {
    if (keys_.size() == buckets_) grow();
    const auto bucket = first_in_bucket_.try_emplace(key % buckets_, keys_.begin()).first;
    bucket->second = keys_.insert(bucket->second, key);
  }

  Keys keys() const { return {keys_.begin(), keys_.end()}; }

 private:
  void grow() {
    constexpr std::size_t sizes[] = {13, 29, 59, 127, 257, 541, 1109, 2357, 5087, 10273, 20753, 42043, 85229, 172933};
    const auto* next = std::ranges::upper_bound(sizes, buckets_);
    if (next == std::end(sizes)) {
      fail(Code::LimitExceeded, "an onert checkpoint can be applied to a model of at most {} tensors", buckets_);
    }
    buckets_ = *next;
    const Keys old = keys();
    keys_.clear();
    first_in_bucket_.clear();
    for (const int key : old) add(key);
  }

  std::size_t buckets_ = 0;
  std::list<int> keys_;
  std::map<std::size_t, std::list<int>::iterator> first_in_bucket_;
};

// onert copies a table by adding its keys to a new one, which changes their order.
Keys rehashed(const Keys& keys) { return HashOrder(keys).keys(); }

Keys keys_below(std::size_t count) {
  Keys keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  return rehashed(keys);
}

// Without the loss, which is one more operator in the table.
Keys visiting_order(const Subgraph& graph) {
  const int loss = static_cast<int>(graph.operators.size());
  HashOrder operators(keys_below(graph.operators.size()));
  operators.add(loss);
  Keys order = rehashed(operators.keys());
  std::erase(order, loss);
  return order;
}

// The first operator that is visited keeps a shared constant, and the others' copies take keys from `next_key` on.
std::map<int, OperatorConstant> constants_by_key(const Model& model, int next_key) {
  const Subgraph& graph = model.subgraphs[0];
  std::map<int, Keys> users;
  for (int op = 0; op < std::ssize(graph.operators); ++op) {
    for (const int input : graph.operators[op].inputs) {
      if (input < 0 || model.data_of(graph.tensors[input]).empty()) continue;
      if (users[input].empty() || users[input].back() != op) users[input].push_back(op);
    }
  }
  std::map<int, OperatorConstant> constants;
  for (const int op : visiting_order(graph)) {
    for (const int input : graph.operators[op].inputs) {
      if (!users.contains(input) || !constants.try_emplace(input, OperatorConstant{op, input}).second) continue;
      for (const int user : rehashed(users[input])) {
        if (user != op) constants[next_key++] = {user, input};
      }
    }
  }
  return constants;
}

Keys used_tensors(const Subgraph& graph) {
  std::set<int> used(graph.inputs.begin(), graph.inputs.end());
  for (const Operator& op : graph.operators) {
    used.insert(op.inputs.begin(), op.inputs.end());
    used.insert(op.outputs.begin(), op.outputs.end());
  }
  Keys keys = keys_below(graph.tensors.size());
  std::erase_if(keys, [&](int key) { return !used.contains(key); });
  return keys;
}

}  // namespace

std::vector<OperatorConstant> onert_slots(const Model& model) {
  const Subgraph& graph = model.subgraphs[0];
  const int expected = static_cast<int>(graph.tensors.size()), loss = expected + 1;
  HashOrder with_loss(used_tensors(graph));
  with_loss.add(expected);
  with_loss.add(loss);

  HashOrder lowered(with_loss.keys());
  int next_key = loss + 1;
  const std::map<int, OperatorConstant> constants = constants_by_key(model, next_key);
  while (constants.contains(next_key)) lowered.add(next_key++);

  // Each input and output gets a twin. The outer one of each pair is not the training backend's.
  std::set<int> inputs(graph.inputs.begin(), graph.inputs.end());
  inputs.insert(expected);
  std::set<int> outer = inputs;
  for (const int key : lowered.keys()) {
    if (inputs.contains(key)) lowered.add(next_key++);
    if (std::ranges::count(graph.outputs, key) > 0) {
      outer.insert(next_key);
      lowered.add(next_key++);
    }
  }
  Keys keys = lowered.keys();
  std::erase_if(keys, [&](int key) { return outer.contains(key); });
  keys = rehashed(rehashed(keys));
  std::erase_if(keys, [&](int key) { return !constants.contains(key); });

  std::vector<OperatorConstant> slots;
  slots.reserve(keys.size());
  for (const int key : rehashed(keys)) slots.push_back(constants.at(key));
  return slots;
}

}  // namespace circlet
