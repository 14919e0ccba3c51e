//! The netcat source: each line that a client sends is an event, answered with `OK` once it is in
//! the channel.
//!
//! After a line that is too long, Flume closes the connection and drops whatever follows; we answer
//! `FAILED` for that line alone. We also keep a last line that has no newline.

use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};

use super::contract::Source;
use super::inbox::{Inbox, forward};
use crate::base::parallel::lock;
use crate::flume::config::Scope;
use crate::flume::event::Event;
use crate::home::Workbench;

const MOST_CLIENTS: usize = 256;
/// For `--until-idle`.
const QUIET: Duration = Duration::from_secs(1);

struct Netcat {
    address: (String, u16),
    longest: usize,
    acknowledges: bool,
    inbox: Inbox<(Event, Arc<TcpStream>)>,
    /// `None` once the source has stopped.
    clients: Arc<Mutex<Option<Vec<Weak<TcpStream>>>>>,
    /// The clients whose lines are in the batch under way.
    owed: Vec<Arc<TcpStream>>,
    /// The thread that accepts clients, and the address at which it waits.
    listening: Option<(JoinHandle<()>, SocketAddr)>,
    refused: u64,
}

pub fn build(scope: &Scope) -> Option<Box<dyn Source>> {
    Some(Box::new(Netcat::new(scope)))
}

impl Netcat {
    fn new(scope: &Scope) -> Self {
        scope.accept(&["encoding"]);
        scope.required("port");
        Self {
            address: (
                scope.required("bind").to_string(),
                scope.number("port", 0, 0),
            ),
            longest: scope.number("max-line-length", 512, 1),
            acknowledges: scope.flag("ack-every-event", true),
            inbox: Inbox::new().1,
            clients: Arc::new(Mutex::new(Some(Vec::new()))),
            owed: Vec::new(),
            listening: None,
            refused: 0,
        }
    }
}

/// A client that does not read its answers must not hold up the others, so it gets no more of them.
fn answer(mut client: &TcpStream, text: &str) {
    if client.write_all(text.as_bytes()).is_err() {
        let _ = client.shutdown(Shutdown::Write);
    }
}

impl Source for Netcat {
    fn start(&mut self, workbench: &Workbench) -> Result<()> {
        let (host, port) = &self.address;
        let listener = TcpListener::bind((host.as_str(), *port)).with_context(|| {
            format!("cannot listen on {host}:{port}. Is another agent using the port?")
        })?;
        let address = listener.local_addr()?;
        workbench.log.info(format_args!("Listening on {address}"));
        let (sender, inbox) = Inbox::new();
        let clients = self.clients.clone();
        self.inbox = inbox;
        let acceptor = std::thread::spawn(move || {
            for client in listener.incoming().flatten().map(Arc::new) {
                let mut clients = lock(&clients);
                let Some(clients) = clients.as_mut() else {
                    return;
                };
                clients.retain(|client| client.strong_count() > 0);
                if clients.len() >= MOST_CLIENTS
                    || client
                        .set_write_timeout(Some(QUIET))
                        .and_then(|()| client.set_nodelay(true))
                        .is_err()
                {
                    answer(&client, "FAILED: too many connections\n");
                    continue;
                }
                clients.push(Arc::downgrade(&client));
                let sender = sender.clone();
                std::thread::spawn(move || {
                    forward(&*client, false, &sender, |event| (event, client.clone()))
                });
            }
        });
        self.listening = Some((acceptor, address));
        Ok(())
    }

    fn poll(&mut self, _: usize) -> Result<Vec<Event>> {
        // One line at a time keeps each client's answers in the order of its lines.
        while let Some((event, client)) = self.inbox.take(1).pop() {
            if event.body.len() < self.longest
                || String::from_utf8_lossy(&event.body).chars().count() < self.longest
            {
                self.owed.push(client);
                return Ok(vec![event]);
            }
            self.refused += 1;
            answer(
                &client,
                &format!(
                    "FAILED: Event exceeds the maximum length ({} chars, including newline)\n",
                    self.longest
                ),
            );
        }
        Ok(Vec::new())
    }

    fn commit(&mut self) -> Result<()> {
        for client in self.owed.drain(..) {
            if self.acknowledges {
                answer(&client, "OK\n");
            }
        }
        Ok(())
    }

    fn refuse(&mut self, reason: &str) {
        let reason = reason
            .split_once(": ")
            .map_or(reason, |(_exception, message)| message);
        for client in self.owed.drain(..) {
            answer(&client, &format!("FAILED: {reason}\n"));
        }
    }

    fn is_idle(&self) -> bool {
        self.inbox.is_idle(if lock(&self.clients).is_some() {
            QUIET
        } else {
            QUIET / 5
        })
    }

    fn wait(&mut self) {
        self.inbox.wait();
    }

    fn stop(&mut self) -> bool {
        let clients = lock(&self.clients).take().unwrap_or_default();
        for client in clients.iter().filter_map(Weak::upgrade) {
            let _ = client.shutdown(Shutdown::Read);
        }
        true
    }

    fn refused(&self) -> u64 {
        self.refused
    }
}

/// Frees the port for the next agent. The thread that holds it is waiting for a client, so we call
/// on it as one.
impl Drop for Netcat {
    fn drop(&mut self) {
        self.stop();
        let Some((acceptor, mut address)) = self.listening.take() else {
            return;
        };
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        if TcpStream::connect_timeout(&address, QUIET).is_ok() {
            let _ = acceptor.join();
        }
    }
}
