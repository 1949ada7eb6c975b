//! The attention of Llama 3 8B: 32 heads of 128 bf16 values, which share 8 heads of keys and values.

use anyhow::Result;
use candle::{D, DType, Device, Tensor};

/// Compares the attention of the last `queries` of `tokens` with plain matrix products.
fn attend(queries: usize, tokens: usize) -> Result<()> {
    let device = Device::new_cuda(0)?;
    let random = |length, heads| {
        Tensor::randn(0f32, 1.0, (1, length, heads, 128), &device)?.to_dtype(DType::BF16)
    };
    let q = random(queries, 32)?;
    let k = random(tokens, 8)?;
    let v = random(tokens, 8)?;
    let scale = 128f32.powf(-0.5);
    let result = candle_flash_attn::flash_attn(&q, &k, &v, scale, queries > 1)?;

    let by_head = |it: &Tensor| {
        let copies = 32 / it.dim(2)?;
        let it = it.to_dtype(DType::F32)?.transpose(1, 2)?.squeeze(0)?.unsqueeze(1)?;
        it.repeat((1, copies, 1, 1))?.flatten(0, 1)?.contiguous()
    };
    let is_future = |at: usize| at % tokens > at / tokens + tokens - queries;
    let mask = (0..queries * tokens).map(|at| if is_future(at) { f32::MIN } else { 0.0 });
    let mask = Tensor::from_iter(mask, &device)?.reshape((queries, tokens))?;
    let scores = (by_head(&q)?.matmul(&by_head(&k)?.t()?)? * f64::from(scale))?;
    let weights = candle_nn::ops::softmax(&scores.broadcast_add(&mask)?, D::Minus1)?;
    let error = (by_head(&result)? - weights.matmul(&by_head(&v)?)?)?.abs()?;
    let error = error.flatten_all()?.max(0)?.to_scalar::<f32>()?;
    assert!(error < 0.03, "{error}");
    Ok(())
}

#[test]
fn a_prompt_of_whole_tiles() -> Result<()> {
    attend(512, 512)
}

#[test]
fn a_prompt_of_any_length() -> Result<()> {
    attend(300, 300)
}

#[test]
fn one_more_token() -> Result<()> {
    attend(1, 301)
}
