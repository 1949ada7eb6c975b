//! Compiles a source, and learns from the compiler the parameters of its `extern "C"` kernels.
//!
//! The symbol of such a kernel has no types. But NVRTC mangles any instance of a kernel template on request,
//! also one whose argument is the type of another kernel. A template that is only declared adds no code.
//! The requests must be made before the kernels are known, so their names are guessed from the text. A wrong
//! or missing guess costs another run.

use super::code::CompiledCode;
use super::compiler::{CompilerOutput, Invocation};
use crate::error::Result;
use cuda_model::cpp::lexer::{Directives, group_end, lex};
use cuda_model::{mangling, ptx};
use std::collections::{BTreeMap, BTreeSet};

const TEMPLATE: &str = "__cuda_rt_type_of";

pub fn compile(invocation: &Invocation<'_>) -> Result<CompiledCode> {
    let source = invocation.source;
    let mut guessed = likely_plain_kernels(&source.text);
    let mut output = run(invocation, &[], &guessed)?;
    if output.failure.is_some() && !guessed.is_empty() {
        guessed.clear();
        output = run(invocation, &[], &guessed)?;
    }
    if let Some(failure) = output.failure {
        return Err(invocation.error(format_args!("{failure}\n{}", output.log)));
    }
    let outline = ptx::Module::parse(&output.ptx).map_err(|error| {
        let fix = "remove any option that asks for other output, such as `-dlto`";
        invocation.error(format_args!("NVRTC gave no PTX ({error}); {fix}"))
    })?;
    let mut parameter_lists = parameter_lists(invocation, &guessed, &output);
    let symbols = outline.entries.into_iter().map(|entry| entry.name);
    let missed =
        symbols.filter(|it| mangling::name(it).is_none() && !parameter_lists.contains_key(it));
    parameter_lists.extend(ask_again(invocation, missed.collect())?);
    Ok(CompiledCode {
        version: invocation.nvrtc.version.clone(),
        warnings: output.log,
        ptx: output.ptx,
        cubin: output.cubin,
        instances: source.instances.iter().cloned().zip(output.symbols).collect(),
        parameter_lists,
    })
}

/// Runs the front end alone for the parameters of `kernels`. One in a namespace is not found, and stays unknown.
fn ask_again(
    invocation: &Invocation<'_>,
    mut kernels: BTreeSet<String>,
) -> Result<BTreeMap<String, String>> {
    let mut options = &["--fdevice-syntax-only"][..];
    while !kernels.is_empty() {
        let output = run(invocation, options, &kernels)?;
        if output.failure.is_none() {
            return Ok(parameter_lists(invocation, &kernels, &output));
        }
        let before = kernels.len();
        kernels.retain(|name| !output.log.contains(&format!("\"{name}\"")));
        if kernels.len() == before {
            // An older NVRTC lacks the option.
            let [_, rest @ ..] = options else { break };
            options = rest;
        }
    }
    Ok(BTreeMap::new())
}

/// Compiles with the user's instances, and after them a request for the type of each of `kernels`.
fn run(
    invocation: &Invocation<'_>,
    options: &[&str],
    kernels: &BTreeSet<String>,
) -> Result<CompilerOutput> {
    let ending = match kernels.is_empty() {
        true => String::new(),
        false => format!("\n\ntemplate <class> __global__ void {TEMPLATE}();\n"),
    };
    let requests = kernels.iter().map(|name| format!("{TEMPLATE}<decltype(::{name})>"));
    let expressions = Vec::from_iter(invocation.source.instances.iter().cloned().chain(requests));
    invocation.run(&ending, options, &expressions)
}

fn parameter_lists(
    invocation: &Invocation<'_>,
    kernels: &BTreeSet<String>,
    output: &CompilerOutput,
) -> BTreeMap<String, String> {
    let list = |(kernel, symbol): (&String, &String)| {
        // The name reads `__cuda_rt_type_of<void (float*, int)>`.
        let name = mangling::name(symbol)?;
        Some((kernel.clone(), name.split_once('(')?.1.rsplit_once(')')?.0.to_owned()))
    };
    let symbols = &output.symbols[invocation.source.instances.len()..];
    kernels.iter().zip(symbols).filter_map(list).collect()
}

/// The names of the kernels in `text` that seem to be `extern "C"`.
fn likely_plain_kernels(text: &str) -> BTreeSet<String> {
    let lexed = lex(text.as_bytes(), Directives::Whole).tokens;
    let words =
        Vec::from_iter(lexed.iter().map(|token| text.get(token.span()).unwrap_or_default()));
    let mut names = BTreeSet::new();
    // The token after the declaration or the block that the last `extern "C"` applies to.
    let mut linkage_end = 0;
    for at in 0..words.len() {
        match words[at..] {
            ["extern", "\"C\"", "{", ..] => linkage_end = group_end(&lexed, at + 2),
            ["extern", "\"C\"", ref rest @ ..] => {
                let len = rest.iter().take_while(|word| !matches!(**word, "{" | ";")).count();
                linkage_end = linkage_end.max(at + 2 + len);
            }
            ["__global__", ref rest @ ..] if at < linkage_end => {
                // Attributes such as `__launch_bounds__(256)` have parentheses too.
                let is_name = |pair: &&[&str]| pair[1] == "(" && !pair[0].starts_with("__");
                names.extend(rest.windows(2).find(is_name).map(|pair| pair[0].to_owned()));
            }
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_kernels_need_no_second_run() {
        let text = r#"
            extern "C" __global__ void __launch_bounds__(64) one(int* p) {}
            template <class T> __global__ void generic(T* p) {}
            extern "C" { __global__ void two() {} __global__ void three() {} }
            __global__ void mangled() {}"#;
        assert_eq!(Vec::from_iter(likely_plain_kernels(text)), ["one", "three", "two"]);
    }
}
