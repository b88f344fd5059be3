// Does nothing. Its time is the floor under every other measurement.
// Types: u32
#version 460

layout(local_size_x = 1) in;

void main() {}
