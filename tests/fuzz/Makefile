# `run` builds a fuzzer with this, in a folder of its own.
here := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH = $(here):$(here)../../examples/package/compiled
CXX = clang++-19
# -O0 runs three times slower than -O1, and -O2 is hardly faster.
CXXFLAGS = -std=c++20 -O1 -Wall -Wextra -Wpedantic -MD -MP -I$(here)../../include -D_GLIBCXX_ASSERTIONS \
  -DGRAFT_EXTERN_EVALUATORS -DGRAFT_EXTERN_PASSES -DGRAFT_EXTERN_CHEFS -Dmmap=map_to_heap -Dmunmap=unmap_from_heap
checks = -gline-tables-only -fsanitize=address,undefined,fuzzer -fno-sanitize=vptr,function \
  -fsanitize-address-use-after-return=never \
  -fsanitize-ignorelist=$(here)unwatched.txt -fsanitize-coverage-ignorelist=$(here)unwatched.txt
# Tracing comparisons finds keywords, but slows the rest down more than it helps where a mutator knows them.
tracing = -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls
npy.o mlgo.o: tracing =
mutate_%.o: checks =

pipeline = models.o passes.o evaluators.o
onnx: $(pipeline) mutate_onnx.o
tflite: $(pipeline) chefs.o mutate_tflite.o
openvino: $(pipeline) mutate_text.o
recipe: $(pipeline) chefs.o tflite.o mutate_text.o
openvino: libraries = -lpugixml

onnx tflite openvino recipe mlgo npy: %: %.o harness.o
	$(CXX) $(checks) $^ $(libraries) -o $@ -Wl,--defsym=LLVMFuzzerTestOneInput=fuzz_$@ \
	  $(patsubst %.o,-Xlinker --defsym=LLVMFuzzerCustomMutator=%,$(filter mutate_%,$^))

%.o: %.cpp
	$(CXX) $(CXXFLAGS) $(checks) $(tracing) -c $< -o $@

-include *.d
