//! What several instances cost, and how long a change of the active one takes.
//!
//! `cargo bench --bench failover -- 0 500000` measures at those depths, with every instance on this
//! machine. Half a million messages take 4 GB under Cargo's target folder.

#[allow(dead_code, reason = "these servers are started in another way")]
mod common;

use std::{
    fs,
    net::TcpListener,
    path::PathBuf,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use client::{Get, Queue, Target, blocking::Connection};
use mqi::{Descriptor, GetOptions, OpenOptions, PutOptions, consts::MQPER_PERSISTENT};
use rustix::process::{Pid, Signal, kill_process};

use common::{sizes, spread};

const BODY: Bytes = Bytes::from_static(&[7; 2048]);
const DEEP: &str = "DEV.QUEUE.1";
const PROBED: &str = "DEV.QUEUE.2";
const BUSY: &str = "DEV.QUEUE.3";
const MQSC: &str = "ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(999999999)";
const REPEATS: usize = 3;
const SAMPLE: Duration = Duration::from_secs(4);
const BUSY_TIME: Duration = Duration::from_secs(20);
/// Long enough for the group to have noticed that an instance was restarted.
const SETTLING: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(300);

/// A data root, and the `dev` process that runs in it. Dropping it is a `kill -9`.
struct Instance {
    root: PathBuf,
    address: String,
    process: Option<std::process::Child>,
}

fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// Repeats `attempt` until it gives something.
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        match attempt() {
            Some(found) => return Ok(found),
            None => thread::sleep(Duration::from_millis(3)),
        }
    }
    bail!("it did not happen")
}

impl Instance {
    fn new(root: PathBuf) -> Result<Self> {
        fs::create_dir(&root)?;
        fs::write(root.join("bench.mqsc"), MQSC)?;
        Ok(Self { root, address: format!("127.0.0.1:{}", free_port()?), process: None })
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quaymaster"));
        command.args(["--data", "."]).args(arguments.split(' ')).current_dir(&self.root);
        command.stdout(Stdio::null());
        command
    }

    fn run(&self, arguments: &str) -> Result<String> {
        let output = self.command(arguments).stdout(Stdio::piped()).output()?;
        ensure!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    fn start(&mut self) -> Result<()> {
        self.kill();
        self.process = Some(
            self.command(&format!(
                "dev --web off --metrics off --mqsc bench.mqsc --listen {}",
                self.address
            ))
            .spawn()?,
        );
        Ok(())
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill().and_then(|()| process.wait());
        }
    }

    fn pid(&self) -> Pid {
        Pid::from_child(self.process.as_ref().expect("it is running"))
    }

    fn open(&self, queue: &str) -> Result<Application> {
        let (address, channel) = (self.address.clone(), "DEV.APP.SVRCONN".into());
        let target = Target::Tcp { address, channel, queue_manager: "QM1".into() };
        let mut connection = Connection::connect(&target, "benchmark")?;
        let queue = connection.open(queue, OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED)?;
        Ok(Application { connection, queue })
    }

    /// Whether a new connection can commit.
    fn serves(&self) -> bool {
        self.open(PROBED).and_then(|mut application| application.put(1)).is_ok()
    }

    /// The processor time of all its threads so far.
    fn cpu(&self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid().as_raw_nonzero()))?;
        let times = stat.rsplit(") ").next().context("no times")?.split(' ').skip(11).take(2);
        Ok(Duration::from_millis(10 * times.map(str::parse::<u64>).sum::<Result<u64, _>>()?))
    }

    /// Gives the processor time of each round trip, and how long each took.
    fn load(&self, applications: usize, length: Duration) -> Result<(Duration, Vec<Duration>)> {
        let mut all = (0..applications).map(|_| self.open(BUSY)).collect::<Result<Vec<_>>>()?;
        let (before, end) = (self.cpu()?, Instant::now() + length);
        let times = thread::scope(|scope| {
            let threads: Vec<_> =
                all.iter_mut().map(|it| scope.spawn(move || it.trips_until(end))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("it does not panic"))
                .collect::<Result<Vec<_>>>()
        });
        let times = times?.concat();
        Ok(((self.cpu()? - before) / times.len() as u32, times))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.kill();
    }
}

struct Application {
    connection: Connection,
    queue: Queue,
}

impl Application {
    fn put(&mut self, count: u32) -> Result<()> {
        for _ in 0..count {
            let descriptor =
                &mut Descriptor { persistence: MQPER_PERSISTENT, ..Descriptor::default() };
            self.connection.put(&self.queue, descriptor, PutOptions::SYNCPOINT, BODY)?;
        }
        Ok(self.connection.commit()?)
    }

    /// A trip is a put and a get, each with its commit.
    fn trips_until(&mut self, end: Instant) -> Result<Vec<Duration>> {
        let (mut times, get) =
            (Vec::new(), Get { options: GetOptions::SYNCPOINT, ..Get::default() });
        while Instant::now() < end {
            let began = Instant::now();
            self.put(1)?;
            self.connection.get(&self.queue, &get)?.context("a message is missing")?;
            self.connection.commit()?;
            times.push(began.elapsed());
        }
        Ok(times)
    }
}

struct Group(Vec<Instance>);

impl Group {
    fn start(folder: &tempfile::TempDir) -> Result<Self> {
        let (mut instances, mut stanzas) = (Vec::new(), String::new());
        for index in 0..3 {
            instances.push(Instance::new(folder.path().join(index.to_string()))?);
            stanzas += &format!(
                "NativeHAInstance:\nName={index}\nReplicationAddress=127.0.0.1({})\n",
                free_port()?
            );
        }
        instances[0].run("ha keys ../key.pem")?;
        for (index, instance) in instances.iter_mut().enumerate() {
            instance.run(&format!("crtmqm -lr {index} QM1"))?;
            let ini = instance.root.join("qmgrs/QM1/qm.ini");
            fs::write(&ini, fs::read_to_string(&ini)? + &stanzas)?;
            fs::copy(folder.path().join("key.pem"), ini.with_file_name("replication.pem"))?;
            instance.start()?;
        }
        Ok(Self(instances))
    }

    /// Waits until all are in sync, and gives the active instance.
    fn whole(&self) -> Result<usize> {
        let leads_all = |instance: &Instance| {
            instance.run("dspmq -o nativeha").is_ok_and(|status| status.contains("QUORUM(3/3)"))
                && instance.serves()
        };
        eventually(|| self.0.iter().position(leads_all))
    }

    /// The times from an `act` on the active instance until another has committed for a new connection.
    fn time(&mut self, act: fn(&Instance) -> Result<()>) -> Result<String> {
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            thread::sleep(SETTLING);
            let active = self.whole()?;
            let others = || (1..3).map(|step| &self.0[(active + step) % 3]);
            let began = Instant::now();
            thread::scope(|scope| {
                let acting = scope.spawn(|| act(&self.0[active]));
                eventually(|| others().find(|other| other.serves()))?;
                times.push(began.elapsed());
                acting.join().expect("it does not panic")
            })?;
            self.0[active].start()?;
        }
        times.sort();
        Ok(format!("{times:.2?}"))
    }

    fn elections(&self) -> Result<usize> {
        let log = |instance: &Instance| {
            fs::read_to_string(instance.root.join("qmgrs/QM1/errors/AMQERR01.LOG"))
        };
        self.0.iter().map(|instance| Ok(log(instance)?.matches("AMQ3201I").count())).sum()
    }
}

fn costs(single: &Instance, group: &mut Group) -> Result<()> {
    let active = group.whole()?;
    for applications in [1, 32] {
        let (alone, alone_times) = single.load(applications, SAMPLE)?;
        let (leader, times) = group.0[active].load(applications, SAMPLE)?;
        let ratio = leader.div_duration_f64(alone);
        println!(
            "{applications} applications: CPU for a trip {alone:.1?} alone, {leader:.1?} as leader, ratio {ratio:.2}"
        );
        println!("  alone: {} trips, {}", alone_times.len(), spread(alone_times));
        println!("  replicated: {} trips, {}", times.len(), spread(times));
    }
    group.0[(active + 1) % 3].kill();
    println!("1 application, one replica dead: {}", spread(group.0[active].load(1, SAMPLE)?.1));
    group.0[(active + 1) % 3].start()
}

/// Four spinning threads for each core, beside the applications.
fn busy_machine(group: &Group) -> Result<()> {
    let (active, before, is_over) = (group.whole()?, group.elections()?, AtomicBool::new(false));
    let spinners = 4 * thread::available_parallelism()?.get();
    let outcome = thread::scope(|scope| {
        (0..spinners).for_each(|_| {
            _ = scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            })
        });
        let outcome = group.0[active].load(32, BUSY_TIME);
        is_over.store(true, Ordering::Relaxed);
        outcome
    });
    group.whole()?;
    println!("Elections in {BUSY_TIME:?} on a busy machine: {}", group.elections()? - before);
    outcome.map(drop)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (mut single, mut group) =
        (Instance::new(folder.path().join("single"))?, Group::start(&folder)?);
    single.start()?;
    eventually(|| single.serves().then_some(()))?;
    costs(&single, &mut group)?;
    drop(single);
    busy_machine(&group)?;

    let mut depth = 0;
    for wanted in Some(sizes()).filter(|sizes| !sizes.is_empty()).unwrap_or(vec![0, 500_000]) {
        let mut application = group.0[group.whole()?].open(DEEP)?;
        while depth < wanted {
            application.put(100)?;
            depth += 100;
        }
        drop(application);
        println!("With {depth} messages, the time until another instance serves:");
        println!("  endmqm -s: {}", group.time(|active| active.run("endmqm -s -i QM1").map(drop))?);
        println!("  ha switch: {}", group.time(|active| active.run("ha switch").map(drop))?);
        println!(
            "  killed: {}",
            group.time(|active| Ok(kill_process(active.pid(), Signal::KILL)?))?
        );
        println!(
            "  silent: {}",
            group.time(|active| Ok(kill_process(active.pid(), Signal::STOP)?))?
        );
    }
    Ok(())
}
