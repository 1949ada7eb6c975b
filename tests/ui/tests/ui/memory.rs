use cuda_rt::{Buffer, Pinned, RawStream, Replay, Stream};

fn read_during_a_download(stream: &Stream, x: &Buffer<f32>, mut host: Pinned<f32>) {
    let before = host.as_slice().unwrap();
    _ = stream.download_pinned(x, &mut host, ..);
    _ = before[0].abs();
}

fn written_during_an_upload(stream: &Stream, x: &mut Buffer<f32>, mut host: Pinned<f32>) {
    let elements = host.as_mut_slice().unwrap();
    _ = stream.upload_pinned(&host, .., x);
    elements[0] = 1.0;
}

fn written_by_two_threads(a: &Stream, b: &Stream, mut x: Buffer<f32>) {
    std::thread::scope(|scope| {
        scope.spawn(|| a.clear(&mut x));
        scope.spawn(|| b.download(&x));
    });
}

fn copied_onto_itself(stream: &Stream, mut x: Buffer<f32>) {
    _ = stream.copy(&x, &mut x);
}

fn replayed_within_itself(stream: &Stream, mut replay: Replay) {
    _ = replay.run(stream, || replay.run(stream, || Ok(())));
}

fn not_vouched_for(stream: &Stream) {
    _ = stream.uninit::<f32>(1);
    _ = RawStream::new(stream.device(), std::ptr::null_mut());
}

fn main() {}
