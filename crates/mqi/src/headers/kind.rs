//! The table of headers: what announces each, and where it keeps its link to the next part.

use std::ops::RangeInclusive;

use crate::{Format, Reason, consts::*};

/// A structure that is followed by more data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// MQRFH2, which carries properties.
    Rfh2,
    /// MQRFH, the first rules and formatting header.
    Rfh,
    /// MQDLH.
    DeadLetter,
    /// MQXQH.
    Transmission,
    /// MQMDE.
    Extension,
    /// MQDH.
    Distribution,
    /// MQRMH.
    Reference,
    /// MQWIH.
    Work,
    /// MQEPH.
    EmbeddedPcf,
    /// MQCIH.
    Cics,
    /// MQIIH.
    Ims,
}

pub(super) struct Shape {
    kind: Kind,
    format: Format,
    pub(super) identifier: &'static str,
    pub(super) versions: RangeInclusive<i32>,
    pub(super) length_min: usize,
    /// Where Encoding, CodedCharSetId and Format are.
    pub(super) link_offset: usize,
    /// The reason when the identifier is not there.
    pub(super) missing: Reason,
    /// The reason when the version or the length is wrong.
    pub(super) malformed: Reason,
}

/// In the order of [`Kind`].
static SHAPES: [Shape; 11] = [
    Shape {
        missing: Reason::HEADER_ERROR,
        ..shape(Kind::Rfh2, MQFMT_RF_HEADER_2, "RFH ", 2..=2, 36, Reason::RFH_ERROR)
    },
    shape(Kind::Rfh, MQFMT_RF_HEADER, "RFH ", 1..=1, 32, Reason::RFH_ERROR),
    Shape {
        link_offset: 108,
        ..shape(Kind::DeadLetter, MQFMT_DEAD_LETTER_HEADER, "DLH ", 1..=1, 172, Reason::DLH_ERROR)
    },
    Shape {
        link_offset: 128,
        ..shape(Kind::Transmission, MQFMT_XMIT_Q_HEADER, "XQH ", 1..=1, 428, Reason::XQH_ERROR)
    },
    shape(Kind::Extension, MQFMT_MD_EXTENSION, "MDE ", 2..=2, 72, Reason::MDE_ERROR),
    shape(Kind::Distribution, MQFMT_DIST_HEADER, "DH  ", 1..=1, 48, Reason::DH_ERROR),
    shape(Kind::Reference, MQFMT_REF_MSG_HEADER, "RMH ", 1..=1, 108, Reason::RMH_ERROR),
    shape(Kind::Work, MQFMT_WORK_INFO_HEADER, "WIH ", 1..=1, 120, Reason::WIH_ERROR),
    shape(Kind::EmbeddedPcf, MQFMT_EMBEDDED_PCF, "EPH ", 1..=1, 68, Reason::EPH_ERROR),
    shape(Kind::Cics, MQFMT_CICS, "CIH ", 1..=2, 164, Reason::HEADER_ERROR),
    shape(Kind::Ims, MQFMT_IMS, "IIH ", 1..=1, 84, Reason::IIH_ERROR),
];

/// A header whose first 32 bytes have the common shape.
const fn shape(
    kind: Kind,
    format: &str,
    identifier: &'static str,
    versions: RangeInclusive<i32>,
    length_min: usize,
    malformed: Reason,
) -> Shape {
    let (format, link_offset, missing) = (Format::literal(format), 12, malformed);
    Shape { kind, format, identifier, versions, length_min, link_offset, missing, malformed }
}

impl Kind {
    /// The header that a format announces. The format may be padded with NULs.
    pub fn of(format: Format) -> Option<Self> {
        let format = format.normalized();
        SHAPES.iter().find(|shape| shape.format == format).map(|shape| shape.kind)
    }

    /// Whether this is the header of the CICS or the IMS bridge. Their Encoding and CodedCharSetId
    /// are reserved: the next part is written as the header itself is.
    pub fn is_bridge(self) -> bool {
        matches!(self, Self::Cics | Self::Ims)
    }

    pub(super) fn shape(self) -> &'static Shape {
        &SHAPES[self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_kinds() {
        for shape in &SHAPES {
            assert_eq!(shape.kind.shape().format, shape.format);
        }
    }
}
