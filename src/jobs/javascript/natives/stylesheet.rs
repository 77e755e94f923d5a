//! XSLT for scripts.

use std::path::PathBuf;

use super::order::parse_xml;
use super::values::{Arguments, Datum, Reply};
use super::{Caller, unknown};
use crate::document::xml::{Error, Stylesheet};
use crate::jobs::javascript::script_error;
use crate::model::javascript::JavaScript;

pub fn call(caller: &Caller, member: &str, mut arguments: Arguments) -> Reply {
    let compiled = match member {
        "load_file" => load(&caller.script, &arguments.text()),
        "load_xml" => Stylesheet::embedded(&arguments.text()),
        _ => return unknown(member),
    };
    let (stylesheet, stage) = (compiled.map_err(script_error)?, caller.stage.clone());
    Ok(Datum::Handle(Box::new(move |_apply, mut arguments| {
        let scene = stage.scene();
        let mut input = parse_xml(&scene, &arguments.text())?;
        let output = stylesheet.transform(&mut input, &[]).map_err(script_error)?;
        output.messages().iter().for_each(|message| scene.log.info(message));
        output.text().map(Datum::from).map_err(script_error)
    })))
}

/// The path may come from an order, so it must lie where any stylesheet may read.
fn load(script: &JavaScript, path: &str) -> Result<Stylesheet, Error> {
    let places: Vec<PathBuf> = script.folders.iter().map(|folder| folder.join(path)).collect();
    let place = places.iter().find(|place| place.is_file()).or(places.first());
    let file = script.sandbox.resolve(place.map_or(path.as_ref(), PathBuf::as_path))?;
    Stylesheet::from_file(&file, &script.sandbox)
}
