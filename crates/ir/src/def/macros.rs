//! The macros that declare ops and enumerations.

/// Declares ops. Each entry expands to an [`OpDef`](crate::OpDef) and a `Copy` view with an accessor for each
/// field, `build`, which makes the op, and `emit`, which makes it and returns its results.
///
/// ```
/// use spvlower_ir::{Dialect, Registry, def::Rule, op};
///
/// op! {
///     /// Scales a value.
///     pub Scale = "toy.scale" {
///         operands: [input: One(Rule::Any)],
///         results: [output: One = Rule::Same("input")],
///         attrs: [factor: i64],
///         traits: [PURE],
///         format: "$input `by` $factor attr-dict `:` type($input)",
///     }
/// }
/// static TOY: Dialect = Dialect::new("toy", &[Scale::DEF]);
///
/// let text = "%x = unrealized_conversion_cast to f32\n%y = toy.scale %x by 3 : f32";
/// let module = Registry::new().with(&TOY).parse("toy.mlir", text)?;
/// let scale: Scale = module.walk(module.root()).find_map(|op| module.cast(op)).unwrap();
/// assert_eq!(scale.factor(&module), 3);
/// # Ok::<(), spvlower_ir::Error>(())
/// ```
///
/// Every section may be left out; those given come in this order.
///
/// | Section | Holds |
/// |---|---|
/// | `operands` | `name: Arity(rule)`, where the arity is `One`, `Opt` or `Many` |
/// | `results` | `name: Arity(rule)`, whose type the builder takes, or `name: Arity = rule`, whose type is inferred |
/// | `attrs` | `name: T` or `name as "text": T`, for any [`AttrValue`](crate::def::AttrValue); the builder takes them |
/// | `options` | the same, for attributes that may be absent; the view's `set_options` sets them |
/// | `regions`, `successors` | `name: Arity`; the builder makes empty regions and takes the successors |
/// | `traits` | names of [`Traits`](crate::Traits) |
/// | `effects` | `operand: READ`, for any of the [`Effects`](crate::def::Effects) on the memory behind an operand field |
/// | `effects_by` | instead, `fn(View, &Module, usize) -> Option<Effects>`, for the operand at a position |
/// | `view` | `operand(Within)`: the result is a view of that operand, of this [`ViewKind`](crate::def::ViewKind) |
/// | `parents` | names of the ops that may hold this one |
/// | `terminator` | the view of the op that ends its blocks |
/// | `format`, `directives` | its syntax, and the [`Directive`](crate::def::Directive)s that this names |
/// | `syntax` | instead, `(parse, print)`: `fn(&mut Parser, &mut OpState) -> Result<()>` and `fn(View, &mut Printer)` |
/// | `upgrade` | `fn(&mut Parser, &mut OpState) -> Result<()>`: adapts a generic op's properties, once read |
/// | `prints_custom` | `fn(View, &Module) -> bool`: whether that syntax can hold the op |
/// | `generic_name` | `fn(View, &Module) -> Option<String>`: another name for it in the generic form |
/// | `passed_count` | `fn(View, &Module, usize) -> usize`: how many of its last operands go to that successor |
/// | `verify` | `fn(View, &Verifier) -> Verdict` |
/// | `fold` | `fn(View, &mut Module) -> Option<Folded>` |
/// | `range` | `fn(View, &RangeQuery) -> Option<IntRange>`: the bounds of an integer that it defines |
///
/// A function that serves several ops takes an [`Op`](crate::Op) in place of the view.
///
/// # Formats
///
/// | Element | Reads and writes |
/// |---|---|
/// | `` `text` `` | a keyword or punctuation; empty backquotes remove a space, and `` ` ` `` adds one |
/// | `$name` | a field of operands, regions or successors, or an attribute by its name in text |
/// | `bare($name)`, `quoted($name)` | an enumeration's case as a keyword, or as a string |
/// | `type($name)`, `type(operands)`, `type(results)` | types, separated by commas |
/// | `functional-type(a, b)` | `(types of a) -> types of b` |
/// | `attr-dict`, `attr-dict-with-keyword` | the attributes that no other element names |
/// | `(first ... $name^ ...)?` | a group that is written if the field marked `^` is there, and read if its first element is |
/// | `custom<Name>($a, $b)` | a directive; the attributes that it is given stay out of `attr-dict` |
///
/// An operand's type may be left out wherever no result's type depends on it.
#[macro_export]
macro_rules! op {
    ($(
        $(#[$meta:meta])*
        $vis:vis $view:ident = $name:literal {
            $(operands: [$($operand:ident: $operand_arity:ident($operand_rule:expr)),* $(,)?],)?
            $(results: [$($result:ident: $result_arity:ident $(($given:expr))? $(= $inferred:expr)?),* $(,)?],)?
            $(attrs: [$($attr:ident $(as $attr_text:literal)?: $attr_ty:ty),* $(,)?],)?
            $(options: [$($option:ident $(as $option_text:literal)?: $option_ty:ty),* $(,)?],)?
            $(regions: [$($region:ident: $region_arity:ident),* $(,)?],)?
            $(successors: [$($successor:ident: $successor_arity:ident),* $(,)?],)?
            $(traits: [$($trait:ident),* $(,)?],)?
            $(effects: [$($affected:ident: $effect:ident),* $(,)?],)?
            $(effects_by: $effects_by:expr,)?
            $(view: $viewed:ident($view_kind:ident),)?
            $(parents: $parents:expr,)?
            $(terminator: $terminator:ty,)?
            $(format: $format:expr,)?
            $(directives: $directives:expr,)?
            $(syntax: ($parse:expr, $print:expr),)?
            $(upgrade: $upgrade:expr,)?
            $(prints_custom: $prints_custom:expr,)?
            $(generic_name: $generic_name:expr,)?
            $(passed_count: $passed_count:expr,)?
            $(verify: $verify:expr,)?
            $(fold: $fold:expr,)?
            $(range: $range:expr,)?
        }
    )*) => {$(
        $(#[$meta])*
        #[doc = concat!("\n\nIn text: `", $name, "`.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis struct $view($crate::Op);

        #[allow(dead_code, missing_debug_implementations, non_camel_case_types, unused_imports, unused_parens, clippy::all)]
        const _: () = {
            use $crate::def::{Arity, AttrField, AttrValue, Field, arity};

            // The discriminants number the fields.
            enum OperandAt { $($($operand),*)? }
            enum ResultAt { $($($result),*)? }
            enum RegionAt { $($($region),*)? }
            enum SuccessorAt { $($($successor),*)? }

            static DEFINITION: $crate::OpDef = $crate::OpDef::new($name)
                $(.with_operands(&[$(Field::new(stringify!($operand), Arity::$operand_arity, $operand_rule)),*]))?
                $(.with_results(&[
                    $(Field::new(stringify!($result), Arity::$result_arity, $($given)? $($inferred)?)),*
                ]))?
                .with_attrs(&[
                    $($(AttrField::required($crate::op!(@name $attr $($attr_text)?), <$attr_ty>::CLASS),)*)?
                    $($(AttrField::optional($crate::op!(@name $option $($option_text)?), <$option_ty>::CLASS),)*)?
                ])
                $(.with_regions(&[
                    $(Field::new(stringify!($region), Arity::$region_arity, $crate::def::Rule::Any)),*
                ]))?
                $(.with_successors(&[
                    $(Field::new(stringify!($successor), Arity::$successor_arity, $crate::def::Rule::Any)),*
                ]))?
                $(.with_traits($crate::Traits::empty()$(.union($crate::Traits::$trait))*))?
                $(.with_effects(|op, m, position| {
                    $(if m.operand_field_range(op, OperandAt::$affected as usize).contains(&position) {
                        return Some($crate::def::Effects::$effect);
                    })*
                    None
                }))?
                $(.with_effects(|op, m, position| $effects_by($view(op).into(), m, position)))?
                $(.with_view((OperandAt::$viewed as usize, $crate::def::ViewKind::$view_kind)))?
                $(.with_parents(&$parents))?
                $(.with_terminator(<$terminator>::DEF))?
                $(.with_format($format))?
                $(.with_directives(&$directives))?
                $(.with_syntax(($parse, |op, printer| $print($view(op).into(), printer))))?
                $(.with_upgrade($upgrade))?
                $(.with_prints_custom(|op, m| $prints_custom($view(op).into(), m)))?
                $(.with_generic_name(|op, m| $generic_name($view(op).into(), m)))?
                $(.with_passed_count(|op, m, index| $passed_count($view(op).into(), m, index)))?
                $(.with_verify(|op, verifier| $verify($view(op).into(), verifier)))?
                $(.with_fold(|op, m| $fold($view(op).into(), m)))?
                $(.with_range(|op, query| $range($view(op).into(), query)))?;

            impl $crate::OpView for $view {
                const DEF: &'static $crate::OpDef = &DEFINITION;

                #[inline]
                fn wrap(op: $crate::Op) -> Self {
                    Self(op)
                }
            }

            $(
                /// Sets the optional attributes of one op.
                $vis struct Options<'m>(&'m mut $crate::Module, $view);

                impl Options<'_> {$(
                    #[doc = concat!("Sets `", $crate::op!(@name $option $($option_text)?), "`.")]
                    pub fn $option(self, value: $option_ty) -> Self {
                        self.0.set_attr(self.1.0, $crate::op!(@name $option $($option_text)?), value);
                        self
                    }
                )*}

                impl $view {
                    /// Gives a setter with a method for each optional attribute, which may be chained:
                    $(#[doc = concat!("`", stringify!($option), "`")])*
                    pub fn set_options(self, m: &mut $crate::Module) -> Options<'_> {
                        Options(m, self)
                    }
                }
            )?

            impl From<$view> for $crate::Op {
                #[inline]
                fn from(view: $view) -> Self {
                    view.0
                }
            }

            impl $view {
                /// The definition of this op.
                pub const DEF: &'static $crate::OpDef = &DEFINITION;

                /// The op that this views.
                #[inline]
                pub fn op(self) -> $crate::Op {
                    self.0
                }

                /// Makes the op from its operands, the result types that are not inferred, its required
                /// attributes and its successors.
                pub fn build(
                    b: &mut $crate::Builder<'_>,
                    $($($operand: arity::$operand_arity::Items<'_, $crate::Value>,)*)?
                    $($($($result: $crate::op!(@types $result_arity $given),)?)*)?
                    $($($attr: $attr_ty,)*)?
                    $($($successor: arity::$successor_arity::Items<'_, $crate::Block>,)*)?
                ) -> Self {
                    #[allow(unused_mut)]
                    let mut state = $crate::OpState::new(Self::DEF);
                    $($(state.add_operands(stringify!($operand), arity::$operand_arity::put(&$operand));)*)?
                    $($($(
                        let types: $crate::op!(@types $result_arity $given) = $result;
                        state.add_results(stringify!($result), arity::$result_arity::put(&types));
                    )?)*)?
                    $($(state.set_attr(b, $crate::op!(@name $attr $($attr_text)?), $attr);)*)?
                    $($(state.add_successors(arity::$successor_arity::put(&$successor));)*)?
                    Self(b.finish(state))
                }

                /// As [`build`](Self::build), but returns the results.
                pub fn emit(
                    b: &mut $crate::Builder<'_>,
                    $($($operand: arity::$operand_arity::Items<'_, $crate::Value>,)*)?
                    $($($($result: $crate::op!(@types $result_arity $given),)?)*)?
                    $($($attr: $attr_ty,)*)?
                    $($($successor: arity::$successor_arity::Items<'_, $crate::Block>,)*)?
                ) -> ($($(arity::$result_arity::Results),*)?) {
                    let _view = Self::build(
                        b,
                        $($($operand,)*)?
                        $($($($crate::op!(@first $result $given),)?)*)?
                        $($($attr,)*)?
                        $($($successor,)*)?
                    );
                    ($($(_view.$result(b)),*)?)
                }

                $($(
                    #[doc = concat!("The operand field `", stringify!($operand), "`.")]
                    #[inline]
                    pub fn $operand(self, m: &$crate::Module) -> arity::$operand_arity::Items<'_, $crate::Value> {
                        arity::$operand_arity::get(m.operand_field(self.0, OperandAt::$operand as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The result field `", stringify!($result), "`.")]
                    #[inline]
                    pub fn $result(self, m: &$crate::Module) -> arity::$result_arity::Results {
                        arity::$result_arity::results(m.result_field(self.0, ResultAt::$result as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The attribute `", $crate::op!(@name $attr $($attr_text)?), "`.")]
                    #[inline]
                    pub fn $attr(self, m: &$crate::Module) -> $attr_ty {
                        arity::required(m.attr_as(self.0, $crate::op!(@name $attr $($attr_text)?)))
                    }
                )*)?
                $($(
                    #[doc = concat!("The attribute `", $crate::op!(@name $option $($option_text)?), "`, if set.")]
                    #[inline]
                    pub fn $option(self, m: &$crate::Module) -> Option<$option_ty> {
                        m.attr_as(self.0, $crate::op!(@name $option $($option_text)?))
                    }
                )*)?
                $($(
                    #[doc = concat!("The region field `", stringify!($region), "`.")]
                    pub fn $region(self, m: &$crate::Module) -> arity::$region_arity::Items<'_, $crate::Region> {
                        arity::$region_arity::get(m.region_field(self.0, RegionAt::$region as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The successor field `", stringify!($successor), "`.")]
                    pub fn $successor(self, m: &$crate::Module) -> arity::$successor_arity::Items<'_, $crate::Block> {
                        arity::$successor_arity::get(m.successor_field(self.0, SuccessorAt::$successor as usize))
                    }
                )*)?
            }
        };
    )*};
    (@name $name:ident) => { stringify!($name) };
    (@name $name:ident $text:literal) => { $text };
    // The rule is there only so that the caller repeats once for each result that has one in parentheses.
    (@types $arity:ident $rule:expr) => { $crate::def::arity::$arity::Items<'_, $crate::Type> };
    (@first $name:ident $rule:expr) => { $name };
}

/// Declares an enumeration, or a set of flags, that is an attribute. List its `DEF` in the dialect.
///
/// ```
/// use spvlower_ir::{def::EnumForm, enum_attr};
///
/// enum_attr! {
///     /// A direction.
///     pub enum Side = "toy.side", EnumForm::Dotted { Left = 0 "left", Right = 1 "right" }
/// }
/// enum_attr! {
///     /// Some edges.
///     pub flags Edges = "toy.edges", ", " { NONE = 0 "none", TOP = 1 "top", BOTTOM = 2 "bottom" }
/// }
/// assert!((Edges::TOP | Edges::BOTTOM).contains(Edges::TOP));
/// ```
#[macro_export]
macro_rules! enum_attr {
    (
        $(#[$meta:meta])*
        $vis:vis enum $ty:ident = $name:literal, $form:path $(: $storage:path)? {
            $($case:ident = $value:literal $text:literal),* $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $ty {
            $(#[doc = concat!("`", $text, "`")] $case = $value,)*
        }

        $crate::enum_attr!(
            @value $ty,
            $crate::def::EnumDef::new($name, $form $(($storage))?, &[$(($text, $value)),*]),
            |value| match value { $($value => Some($ty::$case),)* _ => None },
            |case| case as u32
        );
    };
    (
        $(#[$meta:meta])*
        $vis:vis flags $ty:ident = $name:literal, $separator:literal {
            $($case:ident = $value:literal $text:literal),* $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        $vis struct $ty(u32);

        impl $ty {
            $(#[doc = concat!("`", $text, "`")] pub const $case: Self = Self($value);)*

            /// Whether all of `flags` are set.
            pub fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }
        }

        impl std::ops::BitOr for $ty {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        $crate::enum_attr!(
            @value $ty,
            $crate::def::EnumDef::new($name, $crate::def::EnumForm::Dotted, &[$(($text, $value)),*]).flags($separator),
            |value| Some($ty(value)),
            |flags| flags.0
        );
    };
    (@value $ty:ident, $def:expr, |$number:ident| $read:expr, |$case:ident| $write:expr) => {
        impl $ty {
            /// The definition of this enumeration.
            pub const DEF: &'static $crate::def::EnumDef = {
                static DEFINITION: $crate::def::EnumDef = $def;
                &DEFINITION
            };
        }

        impl $crate::def::AttrValue for $ty {
            const CLASS: $crate::def::AttrClass = $crate::def::AttrClass::Enum(Self::DEF);

            #[inline]
            fn from_attr(m: &$crate::Module, attr: $crate::Attr) -> Option<Self> {
                let $number = Self::DEF.read(m, attr)?;
                $read
            }

            fn into_attr(self, m: &mut $crate::Module) -> $crate::Attr {
                let $case = self;
                Self::DEF.attr(m, $write)
            }
        }
    };
}
