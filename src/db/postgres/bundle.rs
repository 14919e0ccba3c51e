//! Hands the driver a `COPY`'s rows many at a time.
//!
//! The server sends each row as a message of its own, and the driver's work for a message costs more than ours for
//! the row. [`Bundled`] lies between the socket and the driver. It wraps each run of `CopyData` messages in one
//! more, which [`rows`] opens again. Every other message passes unchanged.
//!
//! ```text
//! message   u8 tag ('d' for CopyData), u32 length (counting itself), body
//! ```

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::{Buf, BufMut, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsStream};

const COPY_DATA: u8 = b'd';
const HEAD_BYTES: usize = 5;
const READ_BYTES: usize = 256 << 10;
/// The driver's own buffer is this size.
const BUNDLE_BYTES: usize = 8 << 10;

/// The first message, if all of it is there.
#[inline(always)]
fn first_message(bytes: &[u8]) -> Option<&[u8]> {
    let [_, length @ ..] = *bytes.first_chunk::<HEAD_BYTES>()?;
    // A length too short to count itself is the driver's to refuse.
    bytes.get(..HEAD_BYTES.max(1 + u32::from_be_bytes(length) as usize))
}

fn messages(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || first_message(bytes).inspect(|message| bytes = &bytes[message.len()..]))
}

pub fn rows(bundle: &[u8]) -> impl Iterator<Item = &[u8]> {
    messages(bundle).map(|message| &message[HEAD_BYTES..])
}

pub struct Bundled<S> {
    socket: S,
    received: BytesMut,
    /// What the driver gets next: this head, and then so many of the bytes received.
    head: BytesMut,
    released: usize,
}

impl<S> Bundled<S> {
    pub fn new(socket: S) -> Self {
        Self { socket, received: BytesMut::new(), head: BytesMut::new(), released: 0 }
    }

    fn release(&mut self) {
        for row in messages(&self.received).take_while(|message| message[0] == COPY_DATA) {
            self.released += row.len();
            if self.released >= BUNDLE_BYTES {
                break;
            }
        }
        if self.released > 0 {
            self.head.put_u8(COPY_DATA);
            self.head.put_u32(4 + self.released as u32);
        } else {
            self.released = first_message(&self.received).map_or(0, <[u8]>::len);
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Bundled<S> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, out: &mut ReadBuf) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        while this.released == 0 {
            this.release();
            if this.released == 0 {
                this.received.reserve(READ_BYTES);
                if ready!(pin!(this.socket.read_buf(&mut this.received)).poll(context))? == 0 {
                    return Poll::Ready(Ok(()));
                }
            }
        }
        let length = this.head.len().min(out.remaining());
        out.put_slice(&this.head.split_to(length));
        let length = this.released.min(out.remaining());
        out.put_slice(&this.received[..length]);
        this.received.advance(length);
        this.released -= length;
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Bundled<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}

impl<S: TlsStream + Unpin> TlsStream for Bundled<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.socket.channel_binding()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_message_arrives_in_order_however_the_bytes_are_cut() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let message = |_| {
                let longest = if random.u8(..50) == 0 { 20_000 } else { 60 };
                let body: Vec<u8> = (0..random.usize(..longest)).map(|_| random.u8(b'c'..b'f')).collect();
                (if random.u8(..10) == 0 { b'N' } else { COPY_DATA }, body)
            };
            let sent: Vec<_> = (0..300).map(message).collect();
            let framed = |(tag, body): &(u8, Vec<u8>)| {
                [&[*tag], &(4 + body.len() as u32).to_be_bytes()[..], body].concat()
            };
            let bytes: Vec<u8> = sent.iter().flat_map(framed).collect();
            let (mut server, socket) = tokio::io::duplex(random.usize(1..5_000));
            runtime.spawn(async move { tokio::io::AsyncWriteExt::write_all(&mut server, &bytes).await });
            let (mut bundled, mut received, mut piece) = (Bundled::new(socket), Vec::new(), [0; 64]);
            while let length @ 1.. =
                runtime.block_on(bundled.read(&mut piece[..random.usize(1..64)])).unwrap()
            {
                received.extend(&piece[..length]);
            }
            let opened = messages(&received).flat_map(|message| match message.split_at(HEAD_BYTES) {
                ([COPY_DATA, ..], bundle) => rows(bundle).map(|row| (COPY_DATA, row.to_vec())).collect(),
                (head, body) => vec![(head[0], body.to_vec())],
            });
            assert!(opened.eq(sent), "seed {seed}");
        }
    }
}
