//! Random frames of every type, holding only what travels in their direction.

use bytes::Bytes;
use fastrand::Rng;
use mqi::{
    codec::{Field, Form, Reader},
    *,
};
use wire::*;

pub(crate) struct Samples(pub(crate) Rng);

impl Samples {
    pub(crate) fn frame(&mut self) -> Frame {
        let (conversation, request_id) = match self.0.u8(..4) {
            0 => (Conversation::Plain, 0),
            1 => (Conversation::Socket, 0),
            _ => (Conversation::Shared(self.0.u32(..)), self.0.u32(..)),
        };
        let flags = Flags::from_bits_retain(self.0.u8(..)) | Flags::WHOLE;
        Frame { conversation, request_id, flags, body: self.body() }
    }

    fn body(&mut self) -> Body {
        match self.0.u8(..32) {
            0 => Body::InitialData(Box::new(self.initial_data())),
            1 => Body::UserId(UserId {
                user: self.any(),
                password: Secret(self.any()),
                long: self.0.bool().then(|| (self.any(), self.any())),
            }),
            2 => Body::Credentials(Credentials {
                authentication_type: self.any(),
                user: self.bytes(20),
                password: Secret(self.bytes(20)),
                token: Secret(self.bytes(200)),
            }),
            3 => Body::Status(
                self.0.bool().then(|| ChannelStatus { code: self.any(), value: self.maybe() }),
            ),
            4 => Body::Heartbeat,
            5 => Body::SocketAction(SocketAction { queue_manager: self.maybe(), ..self.any() }),
            6 => Body::SecurityData(Secret(self.bytes(50))),
            7 => Body::RequestMessages(self.starting(&[1])),
            8 => Body::Notification(self.starting(&[1])),
            9 | 10 => Body::AsyncMessage(Box::new(self.async_message())),
            11 => Body::XaCall(self.xa_call()),
            12 => {
                let mut reply = self.xa_call().reply(self.any());
                if reply.call == Kind::XA_RECOVER {
                    reply.recovered = self.several(30, Self::xid);
                }
                Body::XaReply(reply)
            }
            13 => {
                let (status, verb) = (Status::failed(self.any()), Verb::Omitted(Kind::MQSUB));
                Body::Reply(Reply { status, handle: -1, verb })
            }
            14..23 => Body::Call(Call { handle: self.any(), verb: self.verb(true) }),
            _ => Body::Reply(Reply {
                status: Status::OK,
                handle: self.any(),
                verb: self.verb(false),
            }),
        }
    }

    fn initial_data(&mut self) -> InitialData {
        let tail = self.bytes(9);
        InitialData { tail, ccsid: 819, ..self.starting(&[i32::from_le_bytes(*b"ID  ")]) }
    }

    fn async_message(&mut self) -> AsyncMessage {
        let (descriptor, descriptor_version) = self.descriptor();
        AsyncMessage {
            handle: self.any(),
            message_index: self.any(),
            global_index: self.any(),
            selection_index: self.any(),
            reason: self.any(),
            message_length: self.count(),
            token: self.any(),
            status: self.any(),
            resolved_queue: self.name(),
            descriptor_version,
            descriptor,
            data: self.data(),
        }
    }

    fn xa_call(&mut self) -> XaCall {
        use BranchVerb::*;
        let step = self.0.choice([Start, End, Prepare, Commit, Rollback, Forget, Complete]);
        let verb = match self.0.u8(..5) {
            0 => XaVerb::Open(self.name()),
            1 => XaVerb::Close(self.name()),
            2 => XaVerb::Recover { room: self.count() },
            _ => XaVerb::Branch(step.unwrap(), self.xid()),
        };
        XaCall { flags: self.any(), resource_manager: self.any(), verb }
    }

    fn xid(&mut self) -> Xid {
        Xid { format_id: self.any(), global: self.bytes(64), branch: self.bytes(64) }
    }

    fn verb(&mut self, call: bool) -> Verb {
        match self.0.u8(..20) {
            0 => {
                let mut connect = Connect::new(self.any(), self.any(), self.0.u8(9..=17));
                if !call {
                    connect.accept(self.any());
                }
                Verb::Connect(Box::new(connect))
            }
            1 => Verb::Disconnect,
            2 => Verb::Open(Box::new(Open { private_options: 0, ..self.open(call) })),
            3 if call => Verb::Close(Close { options: self.any(), message_index: self.any() }),
            3 => Verb::Close(Close::default()),
            4 | 5 => Verb::Get(Box::new(self.get(call))),
            6 | 7 => Verb::Put(Box::new(self.put(call))),
            8 => Verb::Put1(Box::new(self.object()), Box::new(self.put(call))),
            9 => Verb::Set(if call { self.values() } else { Attributes::default() }),
            10 if call => Verb::Inquire(Attributes {
                selectors: self.several(300, Self::any),
                integer_room: self.count(),
                character_room: self.count(),
                ..Attributes::default()
            }),
            10 => Verb::Inquire(self.values()),
            11 => Verb::Commit,
            12 => Verb::Backout,
            13 => Verb::Stat(Box::new(Stat { status_type: self.any(), report: self.report() })),
            14 => Verb::Subscribe(Box::new(Subscribe {
                subscription_handle: self.any(),
                read_ahead: self.any(),
                descriptor: self.subscription(),
            })),
            15 => Verb::SubscriptionRequest(SubscriptionRequest {
                action: self.any(),
                options: self.structure(b"SRO ", 1),
            }),
            _ => Verb::Spi(Box::new(self.spi(call))),
        }
    }

    fn spi(&mut self, call: bool) -> Spi {
        let verb = match self.0.u8(..7) {
            0 => SpiVerb::Query(if call { Vec::new() } else { SpiOffer::TABLE.into() }),
            1 if call => {
                SpiVerb::Put(SpiPut { put: self.put(call), options: 1, delay_ms: self.any() })
            }
            1 => {
                let put = Put { data_length: 0, ..self.put(call) };
                SpiVerb::Put(SpiPut { put, options: 0, delay_ms: 0 })
            }
            2 => {
                let mut reserve = Reserve { count: self.any(), ..Reserve::default() };
                if !call {
                    reserve.grant(self.any());
                }
                SpiVerb::Reserve(reserve)
            }
            3 => SpiVerb::Subscribe(SpiSubscribe {
                subscription_handle: self.any(),
                extension: self.structure(b"LSD ", 1),
                descriptor: self.subscription(),
            }),
            4 => SpiVerb::Notify(if call { self.any() } else { Notify::default() }),
            5 => SpiVerb::Open(self.open(call)),
            _ => SpiVerb::Unknown { verb: 3, blocks: self.any::<[u8; 24]>().into() },
        };
        let known = !matches!(verb, SpiVerb::Unknown { .. });
        let (shared_version, input_version) = (known.into(), if known && call { 3 } else { 0 });
        Spi { output_version: 2, reply_size: self.any(), shared_version, input_version, verb }
    }

    fn open(&mut self, call: bool) -> Open {
        let protection = self.0.bool().then(|| Protection {
            error_queue: self.any(),
            policy_room: if call { self.count() } else { 0 },
            policy: if call { Vec::new() } else { self.bytes(300) },
        });
        Open {
            object: self.object(),
            options: self.any(),
            extension_version: 2,
            private_options: self.any(),
            defaults: self.any(),
            protection,
        }
    }

    fn put(&mut self, call: bool) -> Put {
        let (descriptor, descriptor_version) = self.descriptor();
        let mut options = PutMessageOptions {
            version: self.0.i32(1..=3),
            options: self.any(),
            context: self.any(),
            resolved_q_name: self.any(),
            ..PutMessageOptions::default()
        };
        if options.version >= 2 && self.0.bool() {
            options.put_msg_rec_fields = consts::MQPMRF_CORREL_ID | consts::MQPMRF_FEEDBACK;
            options.put_records = self.several(80, |samples| PutRecord {
                correl_id: samples.any(),
                feedback: samples.any(),
                ..PutRecord::default()
            });
            options.response_records = options.put_records.iter().map(|_| self.any()).collect();
        }
        let put = Put { descriptor_version, ..Put::new(descriptor, options, self.data()) };
        if call { put } else { Put { data: Bytes::new(), ..put } }
    }

    fn get(&mut self, call: bool) -> Get {
        let (descriptor, descriptor_version) = self.descriptor();
        let get = Get::new(descriptor, self.structure(b"GMO ", 4), 0);
        let (buffer_length, data) =
            if call { (self.count(), Bytes::new()) } else { (0, self.data()) };
        Get { descriptor_version, buffer_length, message_length: data.len(), data, ..get }
    }

    fn object(&mut self) -> ObjectDescriptor {
        let version = self.0.i32(1..=4);
        let mut object =
            ObjectDescriptor { version, object_name: self.any(), ..Default::default() };
        if version >= 2 && self.0.bool() {
            object.object_records = self.several(30, Self::any);
            object.response_records = object.object_records.iter().map(|_| self.any()).collect();
        }
        if version == 4 {
            object.object_string = self.string();
            object.selection_string = self.string();
            object.res_object_string = self.string();
        }
        object
    }

    fn subscription(&mut self) -> SubscriptionDescriptor {
        SubscriptionDescriptor {
            options: self.any(),
            object_string: self.string(),
            sub_name: self.string(),
            sub_user_data: self.string(),
            sub_correl_id: self.any(),
            selection_string: self.string(),
            res_object_string: self.string(),
            ..SubscriptionDescriptor::default()
        }
    }

    fn report(&mut self) -> StatusReport {
        let old =
            StatusReport { reason: self.any(), object_name: self.any(), ..Default::default() };
        if self.0.bool() {
            old
        } else {
            StatusReport { version: 2, sub_name: self.string(), ..old }
        }
    }

    fn values(&mut self) -> Attributes {
        Attributes {
            selectors: self.several(20, Self::any),
            integers: self.several(20, Self::any),
            characters: self.bytes(1500),
            ..Attributes::default()
        }
    }

    fn descriptor(&mut self) -> (Descriptor, i32) {
        let bytes = [b"MD  ", &self.0.i32(1..=2).to_le_bytes(), &self.noise(356)[..]].concat();
        Descriptor::read(&mut Reader::new(&bytes, Form::NATIVE)).unwrap()
    }

    fn string(&mut self) -> VariableString {
        VariableString { bytes: self.bytes(300), buffer_size: self.any(), ccsid: self.any() }
    }

    fn name(&mut self) -> Name {
        Name::new(&self.several(48, |samples| samples.0.alphanumeric()).iter().collect::<String>())
    }

    /// Empty, small, or several segments long.
    fn data(&mut self) -> Bytes {
        let most = self.0.choice([0, 8, 700, 5000]).unwrap();
        self.bytes(most).into()
    }

    /// A value with every field random, read from noise that begins as it must.
    fn starting<T: Field>(&mut self, start: &[i32]) -> T {
        let mut bytes: Vec<u8> = start.iter().flat_map(|number| number.to_le_bytes()).collect();
        bytes.extend(self.noise(240));
        Reader::new(&bytes, Form::NATIVE).read().unwrap()
    }

    fn structure<T: Field>(&mut self, identifier: &[u8; 4], latest: i32) -> T {
        let version = self.0.i32(1..=latest);
        self.starting(&[i32::from_le_bytes(*identifier), version])
    }

    fn any<T: Field>(&mut self) -> T {
        self.starting(&[])
    }

    fn maybe<T: Field>(&mut self) -> Option<T> {
        self.0.bool().then(|| self.any())
    }

    fn count(&mut self) -> usize {
        self.0.usize(..=i32::MAX as usize)
    }

    fn several<T>(&mut self, most: usize, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.0.usize(..=most)).map(|_| one(self)).collect()
    }

    pub(crate) fn bytes(&mut self, most: usize) -> Vec<u8> {
        let length = self.0.usize(..=most);
        self.noise(length)
    }

    fn noise(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.0.fill(&mut bytes);
        bytes
    }
}
