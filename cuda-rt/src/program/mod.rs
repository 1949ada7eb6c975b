//! Code that is loaded at run time.

#[cfg(feature = "nvrtc")]
mod compile;
mod container;

use crate::context::{AsStream, Device, Stream, drop_postponed};
use crate::error::{Error, Result};
use crate::launch::{Arg, DeclaredBlock, Function, Launch, LoadedModule, Parameter};
use crate::memory::ViewMut;
use crate::repr::DeviceRepr;
use container::Container;
use cuda_model::layout::LayoutCache;
use cuda_model::prototype::{self, Prototype, Symbol};
use cuda_model::{Resources, names, ptx};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// The types of all prototypes. A [`Parameter`] can outlive its program.
static LAYOUTS: LayoutCache = LayoutCache::new();

/// PTX, a cubin or a fatbin, loaded on one GPU. It needs no toolkit and no build script.
///
/// ```no_run
/// # use cuda_rt::{Device, Launch, Program, args};
/// let stream = Device::new(0)?.stream()?;
/// let mut v = stream.zeros::<f32>(1000)?;
/// // SAFETY: the file is nvcc's, and the kernel touches `n` elements.
/// unsafe {
///     let add = Program::open(stream.device(), "add.ptx")?.kernel(None, "float *, float, int")?;
///     add.launch(&stream, Launch::threads(1000), args![&mut v, 2.0f32, 1000])?;
/// }
/// # Ok::<(), cuda_rt::Error>(())
/// ```
///
/// Dropping the last of it and its kernels waits for the GPU. A graph that has captured one of its
/// kernels keeps the code loaded.
pub struct Program {
    module: Arc<LoadedModule>,
    symbols: Vec<Symbol>,
    /// Where its PTX is known: the entry for each symbol.
    entries: Option<Vec<ptx::Entry>>,
    /// The symbol of each kernel that was instantiated at run time, by the user's name for it.
    instances: BTreeMap<String, String>,
    #[cfg(feature = "nvrtc")]
    compilation: Option<crate::nvrtc::Compilation>,
}

/// A kernel of a [`Program`], with the parameters that its prototype gave it.
#[derive(Debug)]
pub struct ProgramKernel {
    name: String,
    parameters: Vec<Parameter>,
    function: Function,
}

impl Program {
    /// Loads PTX, a cubin or a fatbin.
    ///
    /// # Safety
    /// The driver trusts the offsets inside a cubin or fatbin, so one must be as a toolkit wrote it,
    /// or merely cut short. Anything else is sound.
    pub unsafe fn load(device: Device, code: impl AsRef<[u8]>) -> Result<Self> {
        // SAFETY: the caller's duty is the same.
        unsafe { Self::named(device, code.as_ref(), "the code") }
    }

    /// Loads a file.
    ///
    /// # Safety
    /// As [`load`](Self::load).
    pub unsafe fn open(device: Device, path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let code = std::fs::read(path)
            .map_err(|error| Error::Program { problem: format!("cannot read {name}: {error}") })?;
        // SAFETY: the caller's duty is the same.
        unsafe { Self::named(device, &code, &name) }
    }

    unsafe fn named(device: Device, code: &[u8], name: &str) -> Result<Self> {
        let (code, outline) = match container::identify(code, name)? {
            Container::Ptx(text, outline) => (Cow::Owned(text), Some(outline)),
            Container::Binary => (Cow::Borrowed(code), None),
        };
        let origin = outline
            .as_ref()
            .map_or("compiled".to_owned(), |it| format!("PTX {} (sm_{})", it.version, it.target));
        // SAFETY: the caller's duty is the same.
        unsafe { Self::with_outline(device, &code, outline, name, &origin) }
    }

    /// Loads `code`, which is PTX or a whole binary as a toolkit wrote it. `outline` is that of its PTX.
    unsafe fn with_outline(
        device: Device,
        code: &[u8],
        outline: Option<ptx::Module>,
        name: &str,
        origin: &str,
    ) -> Result<Self> {
        drop_postponed();
        let has_variables = outline.as_ref().is_none_or(|it| !it.variables.is_empty());
        // Headers are read in place, so they must be aligned; the spare word ends a text.
        let mut words = vec![0u64; code.len() / 8 + 1];
        // SAFETY: `words` is longer than `code`, which is PTX or a binary that the caller vouches for.
        let module = unsafe {
            words.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            LoadedModule::new(device, words.as_ptr().cast(), has_variables, name, origin)?
                .owning(words)
        };
        let entries = outline.map(|outline| outline.entries);
        let symbols = match &entries {
            Some(entries) => entries.iter().map(|entry| Symbol::new(&entry.name)).collect(),
            None => module.symbols()?.iter().map(|symbol| Symbol::new(symbol)).collect(),
        };
        Ok(Self {
            module: Arc::new(module),
            symbols,
            entries,
            instances: BTreeMap::new(),
            #[cfg(feature = "nvrtc")]
            compilation: None,
        })
    }

    /// The C++ names of its kernels.
    pub fn kernel_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.symbols.iter().map(|symbol| &*symbol.name)
    }

    /// The kernel with this plain or mangled name, or with `None` the only one.
    ///
    /// `prototype` is a C parameter list, or [`Prototype::Source`]. It is held against the code's
    /// parameters and its mangled name.
    pub fn kernel<'a>(
        &self,
        name: impl Into<Option<&'a str>>,
        prototype: impl Into<Prototype<'a>>,
    ) -> Result<ProgramKernel> {
        self.bind(name.into(), Some(prototype.into()))
    }

    /// As [`kernel`](Self::kernel), with the parameters that the compiler gave it. Those are known for a
    /// mangled name, and for an `extern "C"` kernel of a program that was compiled at run time.
    pub fn inferred_kernel<'a>(&self, name: impl Into<Option<&'a str>>) -> Result<ProgramKernel> {
        self.bind(name.into(), None)
    }

    fn bind(&self, name: Option<&str>, prototype: Option<Prototype<'_>>) -> Result<ProgramKernel> {
        let wanted = name.map(names::compact);
        let instance = self.instances.iter().find(|(it, _)| Some(names::compact(it)) == wanted);
        let index = prototype::pick(&self.symbols, instance.map(|(_, symbol)| &**symbol).or(name))
            .map_err(|problem| Error::Name { problem: problem.to_string() })?;
        let symbol = &self.symbols[index];
        let entry = self.entries.as_ref().map(|entries| &entries[index]);
        let mangled = c_string(&symbol.mangled)?;
        let untyped = |size| ptx::Param { class: ptx::Class::Bits, size, align: 1 };
        let storage = match entry {
            Some(entry) => entry.params.clone(),
            None => self.module.parameter_sizes(&mangled)?.into_iter().map(untyped).collect(),
        };
        let params = match prototype {
            Some(prototype) => symbol.signature(prototype, &storage),
            None => symbol.inferred_signature(&storage),
        };
        let params = params.map_err(|problem| Error::Program { problem: problem.to_string() })?;
        let parameters = params
            .iter()
            .map(|it| Parameter { declaration: it.to_string().into(), layout: LAYOUTS.of(&it.ty) });
        let block = match entry {
            Some(entry) => DeclaredBlock::Known { limit: entry.block, declared: None },
            None => DeclaredBlock::Unknown { parameters: storage.len() },
        };
        let module = self.module.clone();
        let function = Function::new(module, &symbol.name, &mangled, block, Resources::NONE);
        let function = function.map_err(|error| error.in_kernel(&symbol.name))?;
        Ok(ProgramKernel { name: symbol.name.clone(), parameters: parameters.collect(), function })
    }

    /// Sets the start of a `__constant__` or `__device__` variable, after every launch so far.
    pub fn write<T: DeviceRepr>(&self, stream: &Stream, name: &str, data: &[T]) -> Result<()> {
        self.module.with_variable(stream, &variable_symbol(name)?, |memory: ViewMut<'_, T>| {
            let problem = format!(
                "`{name}` holds {} elements of `{}`, not {}",
                memory.len(),
                T::LAYOUT,
                data.len()
            );
            stream.upload_into(
                data,
                memory.slice_mut(..data.len()).map_err(|_| Error::Memory { problem })?,
            )
        })
    }

    /// A copy of a variable, after every launch so far.
    pub fn read<T: DeviceRepr>(&self, stream: &Stream, name: &str) -> Result<Vec<T>> {
        self.module
            .with_variable(stream, &variable_symbol(name)?, |memory| stream.download(&memory))
    }
}

impl ProgramKernel {
    /// Its C++ name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parameters, which tell their types and whether they are outputs.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Its limits and resources.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Checks the number and types of `args`, and queues the kernel.
    ///
    /// # Safety
    /// With this shape and these arguments the kernel must stay within its memory and have no data race.
    #[inline]
    pub unsafe fn launch(
        &self,
        stream: &impl AsStream,
        launch: Launch,
        args: &mut [&mut dyn Arg],
    ) -> Result<()> {
        let stream = &stream.stream_ref()?;
        self.function
            .device()
            .ensure_same(stream.device)
            .map_err(|error| error.in_kernel(&self.name))?;
        if stream.is_capturing()? {
            stream.keep_for_graph(Box::new(self.function.module.clone()));
        }
        // SAFETY: the stream is on its GPU, the parameters agree with its code, and the caller vouches for the rest.
        unsafe { self.function.launch_checked(&self.name, &self.parameters, stream, &launch, args) }
    }
}

fn variable_symbol(name: &str) -> Result<CString> {
    c_string(&cuda_model::mangling::variable_symbol(name))
}

fn c_string(name: &str) -> Result<CString> {
    CString::new(name)
        .map_err(|_| Error::Name { problem: format!("the name {name:?} holds a NUL") })
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Program")?;
        f.debug_list().entries(self.kernel_names()).finish()
    }
}
