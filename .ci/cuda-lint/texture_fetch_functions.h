// Empty on purpose: clang includes this header, which later toolkits have dropped.
