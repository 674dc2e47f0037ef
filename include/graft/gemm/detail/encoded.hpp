#pragma once

// An instruction by its encoding, from three vector registers. A mnemonic or an intrinsic would need a
// `target` attribute, which g++ cannot combine with every -march or -mcpu that a user may give.
#define GRAFT_ENCODED(opcode)                                                                      \
  ".ifndef .Lgraft_v0\n"                                                                           \
  ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" \
  ".set .Lgraft_v\\n, \\n\n"                                                                       \
  ".endr\n"                                                                                        \
  ".endif\n"                                                                                       \
  ".inst " #opcode " + .Lgraft_%0 + 0x20 * .Lgraft_%1 + 0x10000 * .Lgraft_%2"
