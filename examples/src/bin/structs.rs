//! Structs and enums: your own, checked against C++, or those that a `mod` generates.

use cuda_rt::types::Float2;
use cuda_rt::{Device, DevicePtr, DeviceRepr, Launch, Result, kernel};
use examples::structs as generated;

#[derive(Clone, Copy, DeviceRepr)]
#[repr(u8)]
enum Edge {
    Bounce = 1,
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
struct Range(f32, f32);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(transparent)]
struct Seconds(f64);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(32))]
struct World {
    edge: Edge,
    walls: [Range; 2],
    wind: DevicePtr<f32>,
    #[device(name = "seconds")]
    step: Seconds,
}

#[derive(Clone, Copy, DeviceRepr)]
struct Verbose;

#[kernel("kernels/structs.cu")]
unsafe fn step(particles: &mut [generated::Particle], world: World, verbose: Verbose, count: u32);

fn main() -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let particle = |position: [f32; 2], velocity: [f32; 2], hit_wall| {
        let [position, velocity] = [position, velocity].map(|[x, y]| Float2 { x, y });
        generated::Particle { position, velocity, hit_wall }
    };
    let mut particles = stream.upload(&[particle([0.0, 0.0], [1.0, 8.0], false)])?;
    let wind = stream.upload(&[1.0f32, 0.0])?;

    let world = World {
        edge: Edge::Bounce,
        walls: [Range(-9.0, 9.0), Range(-2.0, 2.0)],
        wind: wind.as_ptr(),
        step: Seconds(0.5),
    };
    // SAFETY: there is one particle, and `wind` has two elements and outlives the launch.
    unsafe { step::launch(&stream, Launch::threads(1), &mut particles, world, Verbose, 1) }?;
    assert_eq!(stream.download(&particles)?, [particle([1.0, 2.0], [1.0, -8.0], true)]);

    let walls = [generated::Range { low: -3.0, high: 3.0 }; 2];
    let world =
        generated::World { edge: generated::Edge::Stop, walls, wind: wind.as_ptr(), seconds: 0.75 };
    // SAFETY: as above.
    unsafe {
        generated::step::launch(
            &stream,
            Launch::threads(1),
            &mut particles,
            world,
            Default::default(),
            1,
        )
    }?;
    assert_eq!(stream.download(&particles)?, [particle([2.5, -3.0], [1.0, 0.0], true)]);
    println!("The particle bounced, then stopped at the wall.");
    Ok(())
}
