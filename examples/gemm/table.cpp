// An MLGO table, read by the compiler and again at run time. Usage: table OUT.mlgo

#include <graft/mlgo.hpp>

using namespace graft;

constexpr auto table = mlgo::compile<R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, avx2, 1, f32, best-performance, static, gemm-config-native, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <, num, 2.0, 1, 2
l, 1, gemm-config-native, [1,64,1]
l, 2, gemm-config-native, [6,16,1]
</heuristic>)">;

constexpr auto answer = table.query(mlgo::TreeType::config_native, "avx2", mlgo::DataType::f32, {1, 64, 64});
static_assert(answer->n0 == 64);

int main(int argc, char** argv) {
  const std::string path = argc > 1 ? argv[1] : "table.mlgo";
  mlgo::write(table, path);
  const mlgo::Table loaded = mlgo::read(path);
  return loaded == table.view() ? 0 : 1;
}
