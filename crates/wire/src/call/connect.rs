//! MQCONN and MQCONNX.

use mqi::{
    Chars, Id, Name,
    codec::{Error, Field, Reader, Writer},
    consts::MQAT_UNIX,
    layout,
};

/// The arguments of MQCONN. The reply must have the size of the call, so it is an edited copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Connect {
    /// The one wanted. Blank, or a name that begins with `*`, accepts any.
    pub queue_manager: Name,
    /// What the application calls itself.
    pub application_name: Chars<28>,
    /// `MQAT_*`.
    pub application_type: i32,
    /// The default for the application's messages.
    pub accounting_token: [u8; 32],
    /// How the call was made.
    pub call_options: i32,
    /// `MQCNO_*`.
    pub options: i32,
    /// Only the oldest clients lack it.
    pub extension: Option<ConnectExtension>,
}

/// FCNO. Which of its parts are there depends on its size, which its version does not tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectExtension {
    /// 1 to 4.
    pub version: i32,
    /// Bit 4 says that the client uses a channel table.
    pub capabilities: i32,
    /// In the call, the connection tag or zeros. In the reply, the connection id and then zeros.
    pub tag_or_id: [u8; 128],
    /// The connection tag, given or generated.
    pub tag: Option<[u8; 128]>,
    /// When the application may be moved.
    pub balancing: Option<Balancing>,
    /// The rest, which on a reconnection ends with the start of the earlier connection id.
    pub tail: Vec<u8>,
}

/// MQBNO: when an application may be moved to another queue manager.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Balancing {
    /// `MQBNO_BALTYPE_*`.
    pub application_type: i32,
    /// Seconds, or `MQBNO_TIMEOUT_*`.
    pub timeout: i32,
    /// `MQBNO_OPTIONS_*`.
    pub options: i32,
}

layout!(Balancing: [application_type, timeout, options]);

impl Connect {
    /// The call options that IBM's clients send.
    const CALL_OPTIONS: i32 = 0x07;

    /// A call in the size that suits a socket of this protocol `level`.
    pub fn new(queue_manager: Name, application_name: Chars<28>, level: u8) -> Self {
        let version = match level {
            ..=11 => 1,
            12..=13 => 2,
            14 => 3,
            15.. => 4,
        };
        let extension = ConnectExtension {
            version,
            capabilities: 0,
            tag_or_id: [0; 128],
            tag: (version >= 3).then_some([0; 128]),
            balancing: (version >= 4).then_some(Balancing { timeout: -1, ..Balancing::default() }),
            tail: vec![0; if level >= 10 { ConnectExtension::TAIL_BYTES } else { 0 }],
        };
        Self {
            queue_manager,
            application_name,
            application_type: MQAT_UNIX,
            accounting_token: [0; 32],
            call_options: Self::CALL_OPTIONS,
            options: 0,
            extension: Some(extension),
        }
    }

    /// The connection tag, unless there is none.
    pub fn tag(&self) -> Option<[u8; 128]> {
        self.extension.as_ref()?.tag.filter(|tag| *tag != [0; 128])
    }

    /// Gives the call a tag in IBM's form, if it has room for one and has none.
    pub fn generate_tag(&mut self, unique: u64, queue_manager_id: &str) {
        let text = format!("MQCT{unique:016X}{queue_manager_id}{}", self.application_name.text());
        let slot = self.extension.as_mut().and_then(|extension| extension.tag.as_mut());
        if let Some(tag) = slot.filter(|tag| **tag == [0; 128]) {
            tag.iter_mut().zip(text.bytes()).for_each(|(byte, given)| *byte = given);
        }
    }

    /// Turns the call into the reply that accepts it. The call's tag is kept.
    pub fn accept(&mut self, connection_id: Id) {
        let Some(extension) = &mut self.extension else { return };
        extension.version = extension.version.min(3);
        extension.capabilities |= 1;
        extension.tag_or_id = [0; 128];
        extension.tag_or_id[..24].copy_from_slice(&connection_id.0);
        extension.balancing = extension.balancing.map(|_| Balancing::default());
        extension.tail.fill(0);
    }

    /// In a reply, the id of the new connection.
    pub fn connection_id(&self) -> Option<Id> {
        self.extension.as_ref()?.tag_or_id.first_chunk().copied().map(Id)
    }

    /// In a call that reconnects, the first 20 bytes of the earlier connection id.
    pub fn earlier_connection(&self) -> Option<[u8; 20]> {
        self.extension.as_ref()?.tail.last_chunk().copied().filter(|id| *id != [0; 20])
    }
}

impl Field for Connect {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            queue_manager: reader.read()?,
            application_name: reader.read()?,
            application_type: reader.read()?,
            accounting_token: reader.read()?,
            call_options: reader.read()?,
            options: reader.read()?,
            extension: (!reader.rest().is_empty()).then(|| reader.read()).transpose()?,
        })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write(&self.queue_manager);
        writer.write(&self.application_name);
        writer.write(&self.application_type);
        writer.write(&self.accounting_token);
        writer.write(&[self.call_options, self.options]);
        writer.list(self.extension.as_slice());
    }
}

impl ConnectExtension {
    const TAIL_BYTES: usize = 72;
}

impl Field for ConnectExtension {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        /// Later versions put their fields in front of the tail.
        fn before_tail<T: Field>(reader: &mut Reader<'_>) -> Result<Option<T>, Error> {
            let there = reader.rest().len() >= size_of::<T>() + ConnectExtension::TAIL_BYTES;
            there.then(|| reader.read()).transpose()
        }
        let version = reader.version("FCNO", i32::MAX)?;
        let (capabilities, tag_or_id) = (reader.read()?, reader.read()?);
        let tag = before_tail(reader)?;
        let balancing = if tag.is_some() { before_tail(reader)? } else { None };
        let tail = reader.bytes(reader.rest().len())?.to_vec();
        Ok(Self { version, capabilities, tag_or_id, tag, balancing, tail })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.version("FCNO", self.version);
        writer.write(&self.capabilities);
        writer.write(&self.tag_or_id);
        writer.list(self.tag.as_slice());
        writer.list(self.balancing.as_slice());
        writer.bytes(&self.tail);
    }
}
