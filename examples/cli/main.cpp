#include <graft/command.hpp>

int main(int argc, char** argv) { return graft::command(argc, argv); }
