// One triangle, so large that it covers the whole target: the fragment shader then runs once for each pixel.
#version 460

void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }
