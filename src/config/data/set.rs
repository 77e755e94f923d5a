//! `<set>`.

use crate::config::element::Element;
use crate::model::set::{Assignment, Set};

pub fn read(set: &Element<'_>) -> Set {
    let params = set.children("param").filter_map(|param| assignment(&param)).collect();
    Set { title: set.template("title"), params }
}

fn assignment(param: &Element<'_>) -> Option<Assignment> {
    let name = param.required("name");
    let value = param.template("value").or_else(|| param.template_of(&param.content()));
    let secret = param.boolean("secret").unwrap_or(false);
    if let Some(literal) = value.as_ref().and_then(|value| value.as_literal()).filter(|_| secret) {
        param.conceal(literal);
    }
    Some(Assignment { name: name?.trim().to_owned(), value: value?, secret })
}
