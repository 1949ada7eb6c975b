enum class Tip : int { Round = 1, Flat = 2 };
struct Brush { Tip tip; float width; const Brush* next; };

namespace tools {
__global__ void paint(Brush brush, Brush* out) { *out = brush; }
}
