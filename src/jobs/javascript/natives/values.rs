//! What crosses between a script and a native function.

use std::str::FromStr;

use bytes::Bytes;
use rquickjs::function::Rest;
use rquickjs::{Coerced, Ctx, Exception, FromJs, Function, IntoJs, TypedArray, Value};

use crate::jobs::javascript::script_error;
use crate::model::task::Failure;

pub type Reply = Result<Datum, Failure>;
type Handler = dyn Fn(&str, Arguments) -> Reply;

/// What a script gets.
pub enum Datum {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    Bytes(Bytes),
    List(Vec<Datum>),
    /// A native function that owns something, for as long as the script keeps it.
    Handle(Box<Handler>),
}

/// What a script gives. All but `null`, `undefined` and a `Uint8Array` arrives as its text.
pub enum Argument {
    Null,
    Text(String),
    Bytes(Vec<u8>),
}

/// They are taken in their order.
pub struct Arguments(std::vec::IntoIter<Argument>);

impl Arguments {
    pub fn any(&mut self) -> Argument {
        self.0.next().unwrap_or(Argument::Null)
    }

    pub fn is_empty(&self) -> bool {
        self.0.as_slice().is_empty()
    }

    pub fn text(&mut self) -> String {
        match self.any() {
            Argument::Null => String::new(),
            Argument::Text(text) => text,
            Argument::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        }
    }

    /// `None` if it is empty.
    pub fn filled(&mut self) -> Option<String> {
        Some(self.text()).filter(|text| !text.is_empty())
    }

    pub fn flag(&mut self) -> bool {
        self.text() == "true"
    }

    pub fn number<T: FromStr>(&mut self, what: &str) -> Result<T, Failure> {
        let text = self.text();
        text.trim()
            .parse()
            .map_err(|_| script_error(format_args!("`{text:.40}` is no valid number for `{what}`")))
    }

    /// The rest, as names and values.
    pub fn pairs(mut self) -> impl Iterator<Item = (String, String)> {
        std::iter::from_fn(move || (!self.is_empty()).then(|| (self.text(), self.text())))
    }
}

pub fn native_function<'js>(
    context: &Ctx<'js>,
    native: impl Fn(&str, Arguments) -> Reply + 'js,
) -> rquickjs::Result<Function<'js>> {
    Function::new(context.clone(), move |context: Ctx<'js>, member: String, rest: Rest<Argument>| {
        native(&member, Arguments(rest.0.into_iter()))
            .map_err(|failure| Exception::throw_message(&context, &failure.to_string()))
    })
}

impl<'js> FromJs<'js> for Argument {
    fn from_js(context: &Ctx<'js>, value: Value<'js>) -> rquickjs::Result<Self> {
        if value.is_null() || value.is_undefined() {
            return Ok(Self::Null);
        }
        if let Some(array) = value.as_object().and_then(|object| object.as_typed_array::<u8>()) {
            // SAFETY: no script runs before the bytes are copied.
            return Ok(Self::Bytes(unsafe { array.as_bytes() }.unwrap_or_default().to_vec()));
        }
        Coerced::<rquickjs::String<'js>>::from_js(context, value)?.0.to_string_lossy().map(Self::Text)
    }
}

impl<'js> IntoJs<'js> for Datum {
    fn into_js(self, context: &Ctx<'js>) -> rquickjs::Result<Value<'js>> {
        match self {
            Self::Null => Ok(Value::new_null(context.clone())),
            Self::Bool(value) => value.into_js(context),
            Self::Number(value) => Ok(Value::new_number(context.clone(), value)),
            Self::Text(text) => text.into_js(context),
            Self::Bytes(bytes) => Ok(TypedArray::<u8>::new_copy(context.clone(), bytes)?.into_value()),
            Self::List(items) => items.into_js(context),
            Self::Handle(native) => Ok(native_function(context, native)?.into_value()),
        }
    }
}

impl From<()> for Datum {
    fn from((): ()) -> Self {
        Self::Null
    }
}

impl From<bool> for Datum {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Datum {
    fn from(value: i64) -> Self {
        Self::Number(value as f64)
    }
}

impl From<String> for Datum {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Datum {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Self>> From<Option<T>> for Datum {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Datum {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
