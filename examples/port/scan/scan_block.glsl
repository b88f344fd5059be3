layout(local_size_x = THREADS) in;

shared uint sums[THREADS];

// The running sum of `value` across the workgroup.
uint scan_block(uint value) {
  const uint t = gl_LocalInvocationID.x;
  for (uint distance = 1; distance < THREADS; distance *= 2) {
    sums[t] = value;
    barrier();
    if (t >= distance) value += sums[t - distance];
    barrier();
  }
  return value;
}
