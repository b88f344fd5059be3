// For tests of pairs whose CUDA sides compile anywhere, and run where there is a GPU.
#pragma once

#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {

/// Both sides must have run if there is a GPU.
inline void check_both_correct(const Judgement& judgement) {
  check_verdict(judgement, Verdict::correct,
                {test::cuda_device() != nullptr ? "CUDA and Vulkan match" : "Vulkan matches"});
}

/// Checks the verdict again after each side has run as it is timed, with all of its steps in one plan.
inline void check_correct_when_timed(const Texts& texts) {
  Folder folder;
  Loaded loaded(texts.write(folder));
  Programs programs = loaded.programs();
  PairCheck check(loaded.context, loaded.sized, std::move(programs));
  Judgement judgement = check.judge();
  Timer timer({.hot = true, .max_seconds = 0.002}, 0);
  for (size_t i = 0; i < check.sides().size(); ++i) {
    Side& side = *check.sides()[i].side;
    const Timed timed = side.prepare_timing(timer, check.sides()[i].changed);
    timer.time({&timed, 1});
    check.judge_after_timing(i, side.snapshot(), judgement);
  }
  check_both_correct(judgement);
}

inline const std::string over_x_and_y = R"(layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
)";

}  // namespace twinbench::port::fixture
