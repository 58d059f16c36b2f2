#include "cli/commands.hpp"

int main(int argc, char** argv) { return cudaci::run_cuda_ci({argv + 1, argv + argc}); }
