use cuda_rt::kernel;

#[kernel("kernels/sized.cu")]
mod sized {}

fn main() {
    sized::clear::<64>::kernel();
    unsafe { sized::take_tile::launch() };
}
