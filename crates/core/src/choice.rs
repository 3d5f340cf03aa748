//! Settings whose value is one of a few names.

/// Declares an enum whose variants users choose by name, under the given name of the setting.
///
/// It parses from, prints as and serialises to those names, and a wrong name's error lists the
/// right ones. The crate that uses it must depend on `serde`.
#[macro_export]
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident, $setting:literal {
        $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            /// The name of every choice.
            pub const NAMES: &[&str] = &[$($text),+];
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err($crate::Error::setting($setting, concat!("one of", $(" `", $text, "`"),+), text)),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(Self::NAMES[*self as usize])
            }
        }
    };
}
