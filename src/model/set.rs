//! `<set>`.

use super::template::Template;

#[derive(Clone, Debug, Default)]
pub struct Set {
    pub title: Option<Template>,
    pub params: Vec<Assignment>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Template,
    pub secret: bool,
}
