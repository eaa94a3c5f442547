//! Numbers with names, of which a peer may also send ones that have none.

/// Declares a wrapper for a number, with a constant for each known value and a `Display` that
/// gives both number and name.
macro_rules! codes {
    (
        $(#[$doc:meta])*
        $type:ident($number:ty) { $($(#[$constant_doc:meta])* $name:ident = $value:literal,)+ }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $type(pub $number);

        #[allow(missing_docs, reason = "most names say it all")]
        impl $type {
            $($(#[$constant_doc])* pub const $name: Self = Self($value);)+

            /// The name of the constant with this value.
            pub fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some(stringify!($name)),)+
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.name() {
                    Some(name) => write!(formatter, "{} ({name})", self.0),
                    None => write!(formatter, "{}", self.0),
                }
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }

        mqi::transparent_layout!($type);
    };
}

pub(crate) use codes;
