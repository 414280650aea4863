#include "program.h"

int main(int argc, char** argv) { return circlet::app::run_program({argv + 1, argv + argc}); }
