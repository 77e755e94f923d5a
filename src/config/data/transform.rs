//! `<convert>` and `<transform>`.

use crate::config::element::Element;
use crate::model::transform::{Format, Output, Transform};

pub fn read_convert(convert: &Element<'_>) -> Option<Format> {
    convert.need_choice("to", &[("xml", Format::Xml), ("json", Format::Json)])
}

pub fn read(transform: &Element<'_>) -> Option<Transform> {
    let output = transform.choice("output", &[("payload", Output::Payload), ("params", Output::Params)]);
    let stylesheet = transform.need("stylesheet", Element::stylesheet)?;
    Some(Transform { stylesheet, output: output.unwrap_or(Output::Payload) })
}
