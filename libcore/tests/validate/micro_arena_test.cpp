#include "validate/arena/micro_arena.h"

#include "catch.h"
#include "format/metadata/metadata.h"
#include "support/model_builder.h"

namespace circlet::test {
namespace {

MicroArena wide_arena(ModelBuilder& net) { return plan_micro_arena(net.model(), 8); }

void store_offline_plan(Model& model, const std::vector<std::int64_t>& offsets) {
  std::vector<std::int64_t> words{1, 1, std::ssize(offsets)};
  words.insert(words.end(), offsets.begin(), offsets.end());
  std::vector<std::byte> bytes(4 * words.size());
  encode(TensorType::Int32, words, bytes.data());
  set_metadata(model, "OfflineMemoryAllocation", Bytes(std::move(bytes)));
}

TEST_CASE("micro arena: a kernel's scratch lies beside its operands") {
  ModelBuilder net;
  net.output(net.op("MEAN", {net.input({4, 64}, TensorType::Int8), net.indexes({0})}, {}, {.shape = Shape{64}}));
  CHECK(wide_arena(net).tensors == 256 + 64 + 4 * 64 + 16 + 16);
}

TEST_CASE("micro arena: a matrix product keeps its transposed operand") {
  const auto kernels = [](bool is_transposed) {
    ModelBuilder net;
    net.output(net.op("BATCH_MATMUL", {net.input({8, 8}), net.input({8, 8})},
                      {"BatchMatMulOptions", {{"adjoint_rhs", is_transposed}}}));
    return wide_arena(net).kernels;
  };
  CHECK(kernels(false) - kernels(true) == 32 + 16 + 256);
}

TEST_CASE("micro arena: an offline plan is kept, and may place a variable") {
  ModelBuilder net;
  net.output(net.op("ADD", {net.input({16}), net.variable({16})}, {"AddOptions"}));
  CHECK(wide_arena(net).tensors == 128);
  CHECK(wide_arena(net).variables == 64);
  store_offline_plan(net.model(), {-1, -1, 1024});
  CHECK(wide_arena(net).tensors == 1024 + 64);
  store_offline_plan(net.model(), {0, 64, 128});
  CHECK(wide_arena(net).tensors == 192);
  CHECK(wide_arena(net).variables == 0);
  store_offline_plan(net.model(), {0});
  CHECK_THROWS_AS(wide_arena(net), Error);
}

TEST_CASE("micro arena: a resource variable gets memory once, and a callee's tensors join its caller's") {
  ModelBuilder net;
  const auto assign = [&](int value) {
    const int handle = net.op("VAR_HANDLE", {}, {"VarHandleOptions", {{"shared_name", std::string("state")}}},
                              {.type = TensorType::Resource, .shape = Shape{}});
    net.op_with_outputs("ASSIGN_VARIABLE", {handle, value}, {}, {});
  };
  const int x = net.input({64});
  const Index callee =
      net.add_subgraph([&] { assign(net.op("NEG", {net.constant({{64}, std::vector<double>(64)})})); });
  net.op_with_outputs("CALL_ONCE", {}, {"CallOnceOptions", {{"init_subgraph_index", callee}}}, {});
  assign(x);
  const MicroArena arena = wide_arena(net);
  CHECK(arena.tensors == 256 + 256);
  CHECK(arena.variables == 16 + 48 + 256);  // with the table of variables
}

TEST_CASE("micro arena: the planner's own records can set the peak") {
  ModelBuilder net;
  int x = net.input({1});
  for (int i = 0; i < 100; ++i) x = net.op("NEG", {x});
  net.output(x);
  const MicroArena arena = wide_arena(net);
  CHECK(arena.tensors == 32);
  CHECK(arena.startup > Index{100} * (32 + 40) - 32);
}

TEST_CASE("micro arena: an unknown kernel draws a warning, and a buffer past 2 GiB an error") {
  ModelBuilder net;
  const int x = net.input({4});
  net.output(net.op("GELU", {x}));
  const std::vector<Diagnostic> found = check_micro_arena(wide_arena(net), std::nullopt);
  REQUIRE(found.size() == 1);
  CHECK(found[0].severity == Severity::Warning);
  CHECK(wide_arena(net).uncounted == std::vector<std::string>{"GELU"});
  net.tensor(x).shape = {Index{1} << 29};
  CHECK_THROWS_AS(wide_arena(net), Error);
}

}  // namespace
}  // namespace circlet::test
