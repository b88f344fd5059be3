// Empty on purpose: clang includes this header of cuRAND, which the linter does not need.
