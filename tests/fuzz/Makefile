# `run` builds a fuzzer with this, in a folder of its own.
here := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH = $(here):$(here)../../examples/package/compiled
CXX = clang++-19
# -O0 runs three times slower than -O1, and -O2 is hardly faster. The largest parts still get -O0, for the time
# that they take to compile. They are linked last, so that they use the others' copies of inline functions.
level = -O1
large = runtime.o conversion.o catalogue.o toolkit.o kernels.o
$(large): level = -O0
CXXFLAGS = -std=c++20 $(level) -Wall -Wextra -Wpedantic -MD -MP -I$(here)../../include -D_GLIBCXX_ASSERTIONS \
  -DGRAFT_COMPILED -Dmmap=map_to_heap -Dmunmap=unmap_from_heap
checks = -gline-tables-only -fsanitize=address,undefined,fuzzer -fno-sanitize=vptr,function \
  -fsanitize-address-use-after-return=never \
  -fsanitize-ignorelist=$(here)unwatched.txt -fsanitize-coverage-ignorelist=$(here)unwatched.txt
# Tracing comparisons finds keywords, but slows the rest down more than it helps where a mutator knows them.
tracing = -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls
npy.o mlgo.o: tracing =
mutate_%.o: checks =
kernels.o: checks =

pipeline = models.o conversions.o sessions.o passes.o evaluators.o $(large)
onnx: mutate_onnx.o $(pipeline)
tflite: chefs.o mutate_tflite.o $(pipeline)
openvino: mutate_text.o $(pipeline)
recipe: chefs.o tflite.o mutate_text.o $(pipeline)
onnx tflite openvino recipe: libraries = -lpugixml

onnx tflite openvino recipe mlgo npy: %: %.o harness.o
	$(CXX) $(checks) $^ $(libraries) -o $@ -Wl,--defsym=LLVMFuzzerTestOneInput=fuzz_$@ \
	  $(patsubst %.o,-Xlinker --defsym=LLVMFuzzerCustomMutator=%,$(filter mutate_%,$^))

%.o: %.cpp
	$(CXX) $(CXXFLAGS) $(checks) $(tracing) -c $< -o $@

-include *.d
