use cuda_rt::DeviceRepr;

#[derive(Clone, Copy, DeviceRepr)]
struct NoRepr {
    a: u8,
}

#[derive(Clone, Copy, DeviceRepr)]
enum NoSize {
    A,
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(u8)]
enum WithData {
    A(u8),
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
union Either {
    a: u8,
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
struct HostReference {
    text: &'static str,
}

fn main() {}
