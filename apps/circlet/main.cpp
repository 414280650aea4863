#include "commands/commands.h"
#include "program.h"

int main(int argc, char** argv) {
  using namespace circlet;
  return app::run_program({argv + 1, argv + argc}, app::all_commands(), Cluster::alone());
}
