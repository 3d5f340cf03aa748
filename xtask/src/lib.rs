//! The manual's Rust examples, as doctests. The commands themselves start in `main.rs`.

macro_rules! pages {
    ($($path:literal),* $(,)?) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            const _: () = ();
        )*
    };
}

pages!["README.md", "docs/mil-pi.md", "docs/solver.md"];
