//! The built-in functions, which are evaluated without a solver.

macro_rules! built_ins {
    ($($variant:ident $name:literal ($($parameter:literal),*),)*) => {
        /// A built-in function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BuiltIn {
            $($variant,)*
        }

        /// Each built-in function with its name and its parameter names.
        pub const BUILT_INS: &[(BuiltIn, &str, &[&str])] =
            &[$((BuiltIn::$variant, $name, &[$($parameter),*]),)*];
    };
}

built_ins! {
    Uniform "uniform" ("xs"),
    Flip "flip" ("p"),
    Abs "abs" ("x"),
    Floor "floor" ("x"),
    Ceil "ceil" ("x"),
    Sqrt "sqrt" ("x"),
    Ln "ln" ("x"),
    Exp "exp" ("x"),
    SolveLinear "solve_linear" ("A", "b"),
    Len "len" ("xs"),
    Binomial "binomial" ("n", "k"),
    Factorial "factorial" ("n"),
    Sum "sum" ("xs"),
    Product "product" ("xs"),
    All "all" ("xs"),
    Any "any" ("xs"),
    Min "min" ("xs"),
    Max "max" ("xs"),
    Argmin "argmin" ("table"),
    Argmax "argmax" ("table"),
    TotalVariation "tv" ("d1", "d2"),
    Always "always" ("action"),
    Sequence "sequence" ("actions"),
    Stationary "stationary" ("table"),
    Markov "markov" ("table"),
    Merit "merit" ("observation"),
    IsObservation "is_observation" ("x"),
}

impl BuiltIn {
    /// The function's name in the language.
    pub fn name(self) -> &'static str {
        BUILT_INS[self as usize].1
    }
}
