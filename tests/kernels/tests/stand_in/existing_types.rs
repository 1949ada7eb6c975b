use crate::driver::{log, stream};
use cuda_rt::{DeviceRepr, Launch, Result, kernel};

#[kernel("kernels/brush.cu")]
mod first {}

#[kernel("kernels/brush.cu")]
mod second {
    use super::first::{Brush, Tip};
}

/// Zero is none of its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceRepr)]
#[repr(i32)]
pub enum OwnTip {
    Round = 1,
    #[default]
    Flat = 2,
}

#[kernel("kernels/brush.cu")]
mod with_own_tip {
    use super::OwnTip as Tip;
}

#[kernel("kernels/brush.cu")]
mod without_default {
    #[derive(Clone, Copy, Debug, PartialEq, cuda_rt::DeviceRepr)]
    #[repr(i32)]
    pub enum Tip {
        Round = 1,
    }
}

#[test]
fn two_mods_share_values_and_buffers() -> Result<()> {
    let a = stream(0);
    let brush = first::Brush { tip: first::Tip::Flat, ..Default::default() };
    let mut out = a.upload(&[brush])?;
    log(&[]);
    unsafe {
        first::tools::paint::launch(&a, Launch::threads(1), brush, &mut out)?;
        second::tools::paint::launch(&a, Launch::threads(1), brush, &mut out)?;
    }
    assert_eq!(log(&[&a]).iter().filter(|line| line.starts_with("a: launch")).count(), 2);
    Ok(())
}

#[test]
fn a_generated_struct_takes_the_default_of_an_existing_type() {
    let brush = with_own_tip::Brush::default();
    assert_eq!((brush.tip, brush.width), (OwnTip::Flat, 0.0));
}
