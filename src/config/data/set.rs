//! `<set>`.

use crate::config::element::Element;
use crate::model::set::{Assignment, Set};

pub fn read(set: &Element<'_>) -> Set {
    let params = set.children("param").filter_map(|param| assignment(&param)).collect();
    Set { title: set.template("title"), params }
}

fn assignment(param: &Element<'_>) -> Option<Assignment> {
    let name = param.required("name");
    let secret = param.boolean("secret").unwrap_or(false);
    let value = if secret { param.secret_template("value") } else { param.template("value") };
    let value = value.or_else(|| {
        let text = param.content();
        if secret && !text.is_empty() {
            param.conceal(&text);
        }
        param.template_of(&text)
    });
    Some(Assignment { name: name?.trim().to_owned(), value: value?, secret })
}
