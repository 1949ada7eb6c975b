use cuda_rt::launcher;

macro_rules! declare {
    ($name:ident($($ty:ty),*)) => {
        fn $name($(_: $ty),*);
    };
}

macro_rules! renamed {
    () => {
        #[link_name = "counted"]
        fn other_name(n: f32);
    };
}

#[launcher("ops")]
unsafe extern "C" {
    declare!(convert(*const f32, i8, bool, f64));
    declare!(untyped(*const f32));
    declare!(by_union(f32));
    renamed!();
    static COUNT: i32;
    #[cfg(any())]
    static NOT_IN_THIS_BUILD: i32;
}

fn main() {}
