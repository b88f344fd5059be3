// The product of matrices whose elements are spread over a subgroup's registers.
#include "simulator/checks/definedness.hpp"
#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/execute.hpp"
#include "simulator/machine/floats.hpp"

namespace twinbench::sim {
namespace {

struct MatrixValues {
  std::vector<double> values;   ///< Exact, for floats and for integers of up to 32 bits.
  std::vector<Origin> origins;  ///< Empty if all are defined.

  [[nodiscard]] Origin origin(size_t i) const { return origins.empty() ? Origin{} : origins[i]; }
};

MatrixValues gather_matrix(Subgroup& subgroup, uint32_t step, const std::vector<MatrixProduct::Element>& elements,
                           Scalar type) {
  MatrixValues matrix;
  matrix.values.reserve(elements.size());
  const uint64_t all = low_bits(bits_of(type));
  for (const auto& [value, lane] : elements) {
    const uint32_t slot = value.is_constant() ? Steps::first_constant + value.index()
                                              : subgroup.group->state.steps.lasting_slots[value.index()];
    const Shadow shadow = shadow_of(subgroup, step, slot, lane);
    if ((shadow.bits & all) != 0) {
      matrix.origins.resize(elements.size());
      matrix.origins[matrix.values.size()] = shadow.origin;
    }
    const uint64_t bits = subgroup.values(slot)[lane] & all;
    matrix.values.push_back(is_float(type)    ? decode_float(bits, type)
                            : is_signed(type) ? static_cast<double>(sign_extend(bits, bits_of(type)))
                                              : static_cast<double>(bits));
  }
  return matrix;
}

}  // namespace

// Neither API says in which order or precision the products are summed. Here the sum is rounded once.
void multiply_matrices(Subgroup& subgroup, uint32_t step) {
  const LaunchState& state = subgroup.group->state;
  const MatrixProduct& product = state.program.matrix_products[state.steps.list[step].instruction->index];
  const MatrixValues a = gather_matrix(subgroup, step, product.a, product.a_type);
  const MatrixValues b = gather_matrix(subgroup, step, product.b, product.b_type);
  const MatrixValues c = gather_matrix(subgroup, step, product.c, product.c_type);
  const uint64_t all = low_bits(bits_of(product.d_type));
  subgroup.group->worker.outcome.instructions += product.d.size() * product.k / 16;  // as many as take this long
  for (size_t i = 0; i < product.d.size(); ++i) {
    const size_t row = i / product.n;
    const size_t column = i % product.n;
    double sum = c.values[i];
    uint64_t wrapped = is_float(product.d_type) ? 0 : static_cast<uint64_t>(static_cast<int64_t>(sum));
    Origin origin = c.origin(i);
    for (size_t k = 0; k < product.k; ++k) {
      const size_t in_a = row * product.k + k;
      const size_t in_b = k * product.n + column;
      if (is_float(product.d_type)) {
        sum += a.values[in_a] * b.values[in_b];
      } else {
        wrapped += static_cast<uint64_t>(static_cast<int64_t>(a.values[in_a])) *
                   static_cast<uint64_t>(static_cast<int64_t>(b.values[in_b]));
      }
      if (origin.cause == nullptr) origin = a.origin(in_a).cause != nullptr ? a.origin(in_a) : b.origin(in_b);
    }
    write_register(subgroup, state.steps.lasting_slots[product.d[i].value.index()], product.d[i].lane,
                   is_float(product.d_type) ? encode_float(sum, product.d_type) : wrapped & all,
                   {origin.cause != nullptr ? all : 0, origin});
  }
}

}  // namespace twinbench::sim
