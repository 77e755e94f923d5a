//! Finds the stylesheet that a service or one of its jobs names: a file, or else a stock one.

use std::fs;

use crate::config::{Code, Element};
use crate::model::service::stylesheet::{STOCK_REQUEST, STOCK_RESPONSE, ServiceStylesheet};

pub(super) fn read(element: &Element<'_>, attribute: &'static str) -> Option<ServiceStylesheet> {
    load(element, &element.expanded(attribute)?)
}

pub(super) fn load(element: &Element<'_>, written: &str) -> Option<ServiceStylesheet> {
    let path = written.trim().replace('\\', "/");
    let file = element.find_file(&path);
    let file_name = path.rsplit('/').next().unwrap_or_default();
    let stock = [&STOCK_REQUEST, &STOCK_RESPONSE].into_iter().find(|stock| stock.file_name == file_name);
    let path = Some(written.to_owned());
    // A copy that nobody has changed is still the stock stylesheet.
    let is_unchanged = |text: &str| {
        file.as_ref()
            .is_none_or(|file| fs::read_to_string(file).is_ok_and(|copy| copy.lines().eq(text.lines())))
    };
    if let Some(stock) = stock.filter(|stock| is_unchanged(stock.text)) {
        return Some(ServiceStylesheet { path, ..stock.stylesheet().clone() });
    }
    let Some(file) = file else {
        element.error(
            Code::Missing,
            format!("there is no stylesheet `{written}`; create it, or correct the path"),
        );
        return None;
    };
    Some(ServiceStylesheet { compiled: element.compile_stylesheet(&file)?, path, is_stock: false })
}
