//! Enums whose variants have a spelling.

/// Declares an enum from rows of `Variant = "spelling"`, with `ALL`, `name`, `from_name` and `Display`. Each
/// variant's documentation ends with its spelling, so a variant that only stands for a name needs none of its own.
#[macro_export]
macro_rules! named_enum {
    ($($(#[$meta:meta])* $visibility:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+
    })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility enum $name {
            $(
                $(#[$variant_meta])*
                #[doc = concat!("Spelled `", $text, "`.")]
                $variant,
            )+
        }

        #[allow(dead_code)]
        impl $name {
            /// Every variant, such that `ALL[variant as usize] == variant`.
            $visibility const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// Its spelling.
            $visibility const fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($text),+];
                NAMES[self as usize]
            }

            /// The variant with exactly this spelling.
            $visibility fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.name())
            }
        }
    )+};
}
