// The options of the library's algorithms. Each algorithm lists those that it has in `Algorithm::options`.
#pragma once

#include "twinbench/task.hpp"

namespace twinbench::option {

inline const Option<Op> op{{"op", "LIST", "Of sum (the default), min, max", Op::sum}};
inline const Option<bool> exclusive{{"exclusive", "", "Leave each element out of its own prefix", false}};
inline const Option<std::array<double, 2>> weights{
    {"weights", "C,N", "Of the centre and of each neighbour (default: the mean)", std::array<double, 2>{}, false}};
inline const Option<Boundary> boundary{{"boundary", "RULE", "clamp (the default), zero or periodic", Boundary::clamp}};
inline const Option<uint32_t> steps{{"steps", "N", "How often it is applied (default 1)", uint32_t{1}}};
inline const Option<Type> value_type{{"values", "TYPE", "Carry values of this type with the keys", Type::u32, false}};
inline const Option<uint32_t> bins{{"bins", "N", "Count the values below this (default 256)", uint32_t{256}}};
inline const Option<Type> index_type{{"index-type", "TYPE", "Of the indices or offsets (default u32)", Type::u32}};
/// The length of the result. By default, it is the number of values.
inline const Option<uint64_t> length{{"length", "N", "Of the result", uint64_t{0}, false}};
inline const Option<Shape> filter{
    {"filter", "RxC", "The generated filter's size (default 5x5)", Shape{5, 5}, true, WithOwnData::implied}};
inline const Option<double> radius{
    {"radius", "R", "How far apart neighbours may be", 0.0, false, WithOwnData::required}};
/// The first input's size is then a capacity, and one more input, after the others, holds the count.
inline const Option<uint64_t> count{{"count", "N", "Work on the first N elements, and read N from device memory",
                                     uint64_t{0}, false, WithOwnData::unchanged, false}};
inline const Option<bool> in_place{{"in-place", "",
                                    "Copy the input to the output, and work there; the copy is timed too", false, true,
                                    WithOwnData::unchanged, false}};
inline const Option<bool> descending{{"descending", "", "Largest first", false, true, WithOwnData::unchanged, false}};
inline const Option<uint64_t> begin_bit{{"begin-bit", "N", "Ignore the bits of integer keys below this one (default 0)",
                                         uint64_t{0}, false, WithOwnData::unchanged, false}};
inline const Option<uint64_t> end_bit{
    {"end-bit", "N", "Ignore their bits from this one up", uint64_t{0}, false, WithOwnData::unchanged, false}};
inline const Option<uint64_t> rows{{"rows", "N", "Of the generated offsets (default: rows of 1 to 10^6 elements)",
                                    uint64_t{0}, false, WithOwnData::implied}};
/// The indices that neighbors has room for. It follows from the data, so the algorithm does not list it.
inline const Option<uint64_t> capacity{{"capacity", "", "", uint64_t{0}}};

}  // namespace twinbench::option
