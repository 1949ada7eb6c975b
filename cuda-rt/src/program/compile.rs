//! A program from CUDA source.

use super::Program;
use super::container::{self, Container};
use crate::context::Device;
use crate::error::Result;
use crate::nvrtc::{self, Compilation, CudaSource};

impl Program {
    /// Compiles CUDA source for `device` with NVRTC, or takes its code from the cache on disk. It needs the
    /// feature `nvrtc`.
    ///
    /// ```no_run
    /// # use cuda_rt::{Device, Launch, Program, args};
    /// let stream = Device::new(0)?.stream()?;
    /// let mut v = stream.zeros::<f32>(32)?;
    /// let source = "__global__ void add(float* v, float c) { v[threadIdx.x] += c; }";
    /// let add = Program::compile(stream.device(), source)?.inferred_kernel("add")?;
    /// // SAFETY: there is an element for each thread.
    /// unsafe { add.launch(&stream, Launch::grid(1).block(32), args![&mut v, 2.0f32]) }?;
    /// # Ok::<(), cuda_rt::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Program`](crate::Error::Program) if there is no NVRTC, or with the compiler's messages.
    pub fn compile(device: Device, source: impl Into<CudaSource>) -> Result<Self> {
        let source = source.into();
        let (code, cache) = nvrtc::compile(&source, device.compute_capability())?;
        let outline = match container::identify(&code.ptx, &source.name)? {
            Container::Ptx(_, outline) => Some(outline),
            Container::Binary => None,
        };
        let image = if code.cubin.is_empty() { &code.ptx } else { &code.cubin };
        let origin = format!("NVRTC {}", code.version);
        // SAFETY: NVRTC wrote the code, and a checksum has shown that the cache did not damage it.
        let mut program =
            unsafe { Self::with_outline(device, image, outline, &source.name, &origin) }?;
        for symbol in &mut program.symbols {
            if let Some(list) = code.parameter_lists.get(&symbol.mangled) {
                symbol.set_parameters(list);
            }
        }
        program.instances = code.instances;
        program.compilation = Some(Compilation { warnings: code.warnings, cache });
        Ok(program)
    }

    /// The compiler's warnings and what the cache did, if it came from [`compile`](Self::compile).
    pub fn compilation(&self) -> Option<&Compilation> {
        self.compilation.as_ref()
    }
}
