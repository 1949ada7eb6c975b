enum class Edge : unsigned char { Stop, Bounce };

struct Range { float low, high; };
struct alignas(32) World {
    Edge edge;
    Range walls[2];
    const float* wind;
    double seconds;
};
struct Particle { float2 position, velocity; bool hit_wall; };
struct Verbose {};

__device__ bool move(float& position, float& velocity, float push, Range wall, const World& world) {
    position += (velocity + push) * world.seconds;
    float inside = fminf(fmaxf(position, wall.low), wall.high);
    if (inside == position) return false;
    position = inside;
    velocity = world.edge == Edge::Bounce ? -velocity : 0.0f;
    return true;
}

__global__ void step(Particle* particles, const __grid_constant__ World world, Verbose, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    Particle& p = particles[i];
    p.hit_wall = move(p.position.x, p.velocity.x, world.wind[0], world.walls[0], world)
               | move(p.position.y, p.velocity.y, world.wind[1], world.walls[1], world);
}
