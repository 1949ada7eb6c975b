//! Memory and copies.

use super::*;

/// The start and length of each piece of page-locked memory.
static PINNED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

const OUT_OF_MEMORY: u32 = 2;

thread_local!(static RELEASE_THRESHOLD: Cell<u64> = const { Cell::new(0) });

/// Memory that is never freed, filled so that a missing write shows.
pub fn allocate(bytes: usize) -> u64 {
    (vec![0xabu8; bytes + 256].leak().as_mut_ptr() as u64).next_multiple_of(256)
}

driver! {
    cuMemAllocAsync(address: *mut u64, bytes: usize, stream: usize) in stream {
        log!("{stream}: allocate {bytes}");
        *address = allocate(bytes);
    }
    cuMemPoolCreate(pool: *mut usize, _properties: *const u8) { *pool = new_handle() }
    cuMemPoolSetAttribute(_pool: usize, _which: u32, threshold: &u64) { RELEASE_THRESHOLD.set(*threshold) }
    stand_in_release_threshold(threshold: *mut u64) { *threshold = RELEASE_THRESHOLD.get() }
    cuMemPoolTrimTo(_pool: usize, bytes: usize) { log!("trim to {bytes}") }
    cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, _pool: usize, stream: usize) in stream {
        if is_captured(stream) || is_restricted() {
            return CAPTURE_UNSUPPORTED;
        }
        if bytes >= 1 << 40 {
            return OUT_OF_MEMORY;
        }
        log!("{stream}: allocate {bytes}");
        *address = allocate(bytes);
    }
    cuMemFreeAsync(_address: u64, stream: usize) in stream {
        if is_captured(stream) {
            return INVALID_VALUE;
        }
        if is_restricted() {
            return CAPTURE_UNSUPPORTED;
        }
        log!("{stream}: free");
    }
    cuMemsetD8Async(to: *mut u8, value: u8, bytes: usize, stream: usize) in stream {
        log!("{stream}: clear {bytes}");
        to.write_bytes(value, bytes);
    }
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: usize) in stream {
        log!("{stream}: upload {bytes}");
        to.copy_from(from, bytes);
    }
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: usize) in stream {
        log!("{stream}: download {bytes}");
        to.copy_from(from, bytes);
    }
    cuMemcpyDtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: usize) in stream {
        log!("{stream}: copy {bytes}");
        to.copy_from(from, bytes);
    }
    cuMemcpyPeerAsync(to: *mut u8, to_context: usize, from: *const u8, from_context: usize, bytes: usize, stream: usize) in stream {
        log!("{stream}: copy {bytes} from GPU {} to {}", from_context - 1, to_context - 1);
        to.copy_from(from, bytes);
    }
    cuMemPoolSetAccess(pool: usize, access: &[u32; 3], _count: usize) { log!("open GPU {} to {}", pool % 8 - 1, access[1]) }
    cuMemAlloc_v2(address: *mut u64, bytes: usize) {
        log!("allocate {bytes}");
        *address = allocate(bytes);
    }
    cuMemFree_v2(_address: u64) { log!("free") }
    cuMemHostAlloc(address: *mut u64, bytes: usize, _flags: u32) {
        *address = allocate(bytes);
        PINNED.lock().unwrap().insert(*address as usize, bytes);
    }
    cuMemFreeHost(_address: u64) {
        if is_restricted() {
            return CAPTURE_UNSUPPORTED;
        }
        log!("free pinned memory");
    }
    cuPointerGetAttributes(_count: u32, _which: *const u32, values: *const *mut u32, address: usize) {
        **values = PINNED.lock().unwrap().iter().any(|(&start, len)| (start..start + len).contains(&address)).into();
    }
    cuTensorMapEncodeTiled(
        _map: *mut u8, data_type: u32, rank: u32, _address: u64, shape: *const u64, strides: *const u64,
        tile: *const u32, steps: *const u32, _interleave: u32, swizzle: u32, l2: u32, fill: u32
    ) {
        use std::slice::from_raw_parts as list;
        let rank = rank as usize;
        let geometry = (list(shape, rank), list(strides, rank - 1), list(tile, rank), list(steps, rank));
        log!("map {geometry:?} with {:?}", [data_type, swizzle, l2, fill]);
    }
}
