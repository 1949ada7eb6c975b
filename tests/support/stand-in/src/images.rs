//! Texture objects.

use super::*;

driver! {
    cuTexObjectCreate(texture: *mut usize, _resource: usize, _sampling: usize, _view: usize) { *texture = new_handle() }
    cuTexObjectDestroy(_texture: usize) { log!("destroy a texture") }
}
