//! Serves every counter and gauge to Prometheus.

use std::{collections::BTreeMap, io, net::SocketAddr, sync::Arc};

use hyper::StatusCode;
use prometheus_client::{encoding::text::encode, metrics::family::Family, registry::Registry};
use tokio::net::TcpListener;

use super::{Runner, State};
use crate::{
    http::{self, response},
    meters::{Counter, Gauge, Meters},
};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Families<M> = BTreeMap<String, (&'static str, Family<[(&'static str, String); 1], M>)>;

#[derive(Default)]
struct Scrape {
    counters: Families<Counter>,
    gauges: Families<Gauge>,
}

pub(super) async fn serve(runner: &Arc<Runner>, address: SocketAddr) -> io::Result<http::Server> {
    let socket = TcpListener::bind(address).await?;
    runner
        .services
        .log
        .info(format_args!("metrics are at http://{}/metrics", socket.local_addr()?));
    let runner = Arc::clone(runner);
    Ok(http::Server::start(socket, None, http::Sockets::default(), move |request| {
        std::future::ready(match request.uri().path() {
            "/metrics" => response(StatusCode::OK, CONTENT_TYPE, scrape(&runner)),
            _ => http::refusal(StatusCode::NOT_FOUND, "The metrics are at /metrics."),
        })
    }))
}

fn scrape(runner: &Runner) -> String {
    let mut scrape = Scrape::default();
    let running = runner.running.lock();
    let named = running.endpoints.values().map(|(_, endpoint)| Arc::clone(endpoint));
    for endpoint in named.chain(runner.services.dynamic_endpoints.all()) {
        let state = super::report(&endpoint, "");
        scrape.add("endpoint", &endpoint.name, endpoint.meters(), state.enabled, state.state);
    }
    for (name, slot) in &running.jobs {
        let state = slot.report();
        scrape.add(
            slot.entry.definition.kind().word(),
            name,
            &slot.meters,
            state.enabled,
            state.state,
        );
    }
    let mut registry = Registry::with_prefix("quaymaster");
    scrape.counters.into_iter().for_each(|(name, (help, it))| registry.register(name, help, it));
    scrape.gauges.into_iter().for_each(|(name, (help, it))| registry.register(name, help, it));
    let mut text = String::new();
    _ = encode(&mut text, &registry);
    text
}

impl Scrape {
    /// The names of things have no character that a label would have to escape.
    fn add(
        &mut self,
        kind: &'static str,
        name: &str,
        meters: &Meters,
        is_enabled: bool,
        state: State,
    ) {
        let labels = [(kind, name.to_owned())];
        for (meter, (help, counter)) in meters.counters.lock().iter() {
            let (_, family) =
                self.counters.entry(format!("{kind}_{meter}")).or_insert((help, Family::default()));
            family.get_or_create(&labels).inc_by(counter.get());
        }
        let is_up = matches!(state, State::Up | State::Running);
        let states = [
            ("enabled", "The administrative state", i64::from(is_enabled)),
            ("up", "Whether it is able to work", i64::from(is_up)),
        ];
        let gauges = meters.gauges.lock();
        let gauges = gauges.iter().map(|(meter, (help, gauge))| (*meter, *help, gauge.get()));
        for (meter, help, value) in gauges.chain(states) {
            let (_, family) =
                self.gauges.entry(format!("{kind}_{meter}")).or_insert((help, Family::default()));
            family.get_or_create(&labels).set(value);
        }
    }
}
