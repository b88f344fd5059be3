// Both languages include this.
struct Step {
  int n;
  float dt;
  float softening;
};
