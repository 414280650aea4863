#include <array>

#include "commands/commands.h"
#include "mpi_cluster.h"
#include "program.h"

int main(int argc, char** argv) {
  using namespace circlet::app;
  MpiCluster cluster;
  return run_program({argv + 1, argv + argc}, std::array{train_command()}, cluster);
}
